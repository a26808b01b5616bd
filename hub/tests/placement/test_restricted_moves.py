"""Rebalances, failovers and restores, beside windows and approvers."""

import pytest

from hub.tests.placement.test_groups import DIVIDED, EVEN, FAILBACK, GROUPS, Fleet, pick
from hub.tests.placement.test_unschedulable import Crowded
from hub.tests.placement.world import World, cluster
from pennant_common.api.window import Window
from pennant_common.api.work import HELD_AFTER_RESTORE
from pennant_common.protocol.work_state import Report, Verdict
from pennant_hub.placement.tenancy.model import Tenancies

HOUR, DAY = 3600, 86400
MOVABLE = pytest.mark.parametrize("policy", [pick(1), {}, DIVIDED, EVEN])


def nightly(hour):
    return (Window.parse({"schedule": f"0 {hour} * * *", "durationMinutes": 60}),)


def gate(world, selector):
    namespace = {"metadata": {"name": "app", "annotations": {"pennant.dev/require-approval": selector}}}
    world.tenancies = Tenancies.read([namespace])


def in_the_cloud(policy, **cpus):
    """It is 00:16 UTC, and the home clusters have just become usable again."""
    world = Fleet(GROUPS | FAILBACK | policy, **cpus or {"home1": 100, "cloud1": 100})
    assert world.drain_and_uncordon(*(name for name in world.fleet if "home" in name)) == "Ready"
    assert world.pods == {"cloud1": 3}
    return world


def note(world, name="home1"):
    return world.decision.plan.rebalance.notes[name].message


@MOVABLE
@pytest.mark.parametrize("closed", ["home1", "cloud1"])
def test_automatic_rebalance_waits_for_a_window_before_it_starts(policy, closed):
    world = in_the_cloud(policy)
    world.change(closed, windows=nightly(2))
    assert (world.settle(after=601), world.pods) == ("Ready", {"cloud1": 3})
    assert "at 1970-01-01T02:00:00Z" in note(world) and world.decision.plan.recheck_at == 2 * HOUR
    assert (world.settle(after=2 * HOUR - world.now), world.pods) == ("Ready", {"home1": 3})


def test_new_revision_reaches_a_copy_that_a_rebalance_would_move_to_a_closed_cluster():
    world = in_the_cloud(pick(1))
    world.change("home1", windows=nightly(2))
    world.settle(after=601)
    world.publish("v2")
    assert (world.settle(), world.running) == ("Ready", {"cloud1": "v2"})


@MOVABLE
def test_automatic_rebalance_uses_each_window_in_turn_if_they_never_overlap(policy):
    world = in_the_cloud(policy)
    world.change("home1", windows=nightly(4))
    world.change("cloud1", windows=nightly(2))
    for at in (HOUR, 2 * HOUR):
        assert world.settle(after=at - world.now) == "Ready" and "at 1970-01-01T04:00:00Z" in note(world)
    assert (world.settle(after=2 * HOUR), world.pods) == ("WindowClosed", {"home1": 3, "cloud1": 3})
    assert (world.settle(after=DAY - 2 * HOUR), world.pods) == ("Ready", {"home1": 3})


def test_closed_cluster_does_not_keep_replicas_from_an_open_one():
    world = in_the_cloud(DIVIDED, home1=100, home2=100, cloud1=100)
    world.change("home1", windows=nightly(2))
    assert (world.settle(after=601), world.pods) == ("Ready", {"home2": 3})


@MOVABLE
@pytest.mark.parametrize("site", ["home", "cloud"])
def test_automatic_rebalance_does_not_ask_an_approver(policy, site):
    world = in_the_cloud(policy)
    gate(world, f"site={site}")
    assert (world.settle(after=601), world.pods) == ("Ready", {"cloud1": 3})
    assert "only by `pennant rebalance`" in note(world)
    assert world.rebalance() == "NeedsApproval"
    world.approve()
    assert (world.settle(), world.pods) == ("Ready", {"home1": 3})


def test_whole_group_is_taken_back_only_when_all_of_it_can_take_a_copy():
    world = in_the_cloud({}, home1=100, home2=100, cloud1=100)
    world.cpus["home2"] = 1
    assert (world.settle(after=601), world.pods) == ("Ready", {"cloud1": 3})
    assert "once home2 in the same group" in note(world)
    world.cpus["home2"] = 100
    world.change("home2", windows=nightly(2))
    assert (world.settle(after=601), world.pods) == ("Ready", {"cloud1": 3})
    assert (world.settle(after=2 * HOUR - world.now), world.pods) == ("Ready", {"home1": 3, "home2": 3})


@pytest.mark.parametrize("policy", [pick(1), pick(1) | DIVIDED])
def test_failover_prefers_a_cluster_that_needs_no_approver(policy):
    for gated, free in [("cloud1", "cloud2"), ("cloud2", "cloud1")]:
        world = Fleet(GROUPS | policy | {"failover": {}}, home1=100, cloud1=100, cloud2=100)
        world.change(gated, labels={"site": "cloud", "env": "prod"})
        gate(world, "env=prod")
        world.silence("home1")
        assert (world.settle(after=301), world.pods) == ("Ready", {free: 3})


@pytest.mark.parametrize("needs_approver", [False, True])
def test_unschedulable_replicas_move_like_a_failover(needs_approver):
    world = Crowded({"a": 10, "b": 10})
    world.settle()
    if needs_approver:
        gate(world, "")
    else:
        world.edit(strategy={"windows": [nightly(2)[0].dump()]})
    world.limits["a"] = 1
    world.settle()
    assert (world.settle(after=62), world.shares) == ("Ready", {"a": 1, "b": 5})


def on_two_clusters(**strategy):
    world = World([cluster("a", env="dev"), cluster("b", env="prod")], strategy=strategy)
    assert world.settle() == "Ready"
    return world


@pytest.mark.parametrize(
    ("seconds", "fails", "ends_on"), [(60, False, "v0"), (DAY, False, "v1"), (DAY, True, "v0")]
)
def test_team_cannot_extend_the_time_in_which_an_undo_needs_no_approver(seconds, fails, ends_on):
    world = on_two_clusters(stableAfterSeconds=7 * DAY)
    world.publish("v1")
    world.settle()
    gate(world, "env=prod")
    world.settle(after=seconds)
    if fails:
        world.fail("b")
    world.edit(strategy=world.spec["strategy"] | {"revision": 0})
    world.reconcile()
    world.settle()
    assert world.running == {"a": "v0", "b": ends_on}


@pytest.mark.parametrize(
    ("held", "closed", "takes_approver"), [("a", False, False), ("b", False, True), ("a", True, True)]
)
def test_team_cannot_confirm_a_restore_on_a_cluster_that_an_admin_holds(held, closed, takes_approver):
    world = on_two_clusters()
    gate(world, "env=prod")
    world.change("a", windows=nightly(2) * closed)
    world.say(held, Report(Verdict(False, HELD_AFTER_RESTORE, "")))
    world.reconcile()
    (hold,) = world.decision.approvals
    assert hold.approval.type == "Restore" and hold.approval.token.startswith("approver:") is takes_approver
    world.approve()
    world.reconcile()
    assert [order.cluster for order in world.decision.orders] == [held]
