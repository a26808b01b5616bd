"""A pass that builds on the last one decides exactly as a hub that has just started."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from hub.tests.placement.world import NEEDS_REGION, World, cluster
from pennant_hub.placement.decision import decide
from pennant_hub.placement.status.summary import summarize
from pennant_hub.placement.works.view import WorkSet

NAMES = ("a", "b", "c")
STAGES = [{"name": "first", "labelSelector": {"matchLabels": {"region": "a"}}}, {"name": "second"}]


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
    return decision.plan.inputs.observed, decision.orders, decision.plan.recheck_at, status


@settings(max_examples=80, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(sorted(EVENTS)), st.sampled_from(NAMES)), min_size=5, max_size=15))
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
