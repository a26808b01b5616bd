"""A pass that builds on the last one decides exactly as a hub that has just started."""

from dataclasses import replace

from hypothesis import example, given, settings
from hypothesis import strategies as st

from hub.tests.placement.world import NEEDS_REGION, World, cluster
from pennant_hub.placement.decision import decide
from pennant_hub.placement.status.summary import summarize
from pennant_hub.placement.works.view import WorkSet

NAMES = ("a", "b", "c")
STAGES = [{"name": "first", "labelSelector": {"matchLabels": {"region": "a"}}}, {"name": "second"}]
GUARDED = [STAGES[0], {"name": "second", "requireApproval": True}]


def strategy(**fields):
    return {"strategy": {"rollingUpdate": {"maxUnavailable": 1, "unavailablePeriodSeconds": 30}, **fields}}


def head_of(world, name, change):
    if works := world.rehearsal.works.get(name):
        world.rehearsal.works[name] = WorkSet(change(works.head), works.parts)


def untracked(head):
    return replace(head, report=replace(head.report, unverified="nothing tells its health"))


EVENTS = {
    "answer": World.answer,
    "fail": World.fail,
    "silence": World.silence,
    "revive": World.revive,
    "drain": World.drain,
    "relabel": lambda world, name: world.change(name, labels={"region": "x"}),
    "lose nodes": lambda world, name: world.change(name, nodes_lost_at=world.now),
    "tamper": lambda world, name: head_of(world, name, lambda h: replace(h, generation=h.generation + 1)),
    "untracked": lambda world, name: head_of(world, name, untracked),
    "publish": lambda world, name: world.publish(f"v{len(world.revisions)}", overrides=[NEEDS_REGION]),
    "hurry": lambda world, name: world.edit(**strategy(stages=STAGES, progressDeadlineSeconds=10)),
    "pin": lambda world, name: world.edit(**strategy(stages=STAGES, revision=0)),
    "guard": lambda world, name: world.edit(**strategy(stages=GUARDED)),
    "approve": lambda world, name: world.approve(),
    "compare": lambda world, name: world.edit(**strategy(applyStrategy={"type": "ReportDiff"})),
    "wait": lambda world, name: setattr(world, "now", world.now + {"a": 1, "b": 40, "c": 700}[name]),
    "set the clock back": lambda world, name: setattr(world, "now", world.now - 650),
}


def fleet():
    world = World([cluster(name, region=name) for name in NAMES], **strategy(stages=STAGES))
    world.settle()
    return world


def outcome(decision):
    status = summarize(decision, {}).status(decision.goal.placement, decision.env.now)
    plan = decision.plan
    return plan.inputs.observed, plan.slots, decision.orders, plan.recheck_at, status


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(sorted(EVENTS)), st.sampled_from(NAMES)), min_size=5, max_size=15))
@example([("drain", name) for name in NAMES])
@example([("guard", "a"), ("publish", "a"), ("wait", "a"), ("relabel", "a"), ("wait", "a"), ("approve", "a")])
def test_a_pass_that_builds_on_the_last_equals_a_cold_one(events):
    world = fleet()
    for event, name in events:
        EVENTS[event](world, name)
        world.reconcile()
        warm = world.decision
        assert outcome(warm) == outcome(decide(warm.goal, warm.env, warm.works))


def test_a_report_has_only_its_own_copy_read_again():
    world = fleet()
    before = world.decision.plan.inputs.observed
    world.fail("b")
    world.reconcile()
    after = world.decision.plan.inputs.observed
    assert [name for name in NAMES if after[name] is not before[name]] == ["b"]


def test_a_report_has_only_its_own_slot_made_again():
    world = fleet()
    before = {slot.name: slot for slot in world.decision.plan.slots}
    world.fail("b")
    world.reconcile()
    assert [slot.name for slot in world.decision.plan.slots if slot is not before[slot.name]] == ["b"]


def test_a_rollback_changes_the_target_of_copies_that_stand():
    world = fleet()
    world.publish("v1")
    world.reconcile()
    warm = world.decision
    goal = replace(warm.goal, rollout=warm.goal.rollout.model_copy(update={"target_revision": 0}))
    again = decide(goal, warm.env, warm.works, warm.reading())
    assert {slot.target.revision for slot in again.plan.slots} == {0}
