import pytest

from hub.tests.placement.world import NEEDS_REGION, WEB, World, cluster, override, web
from pennant_common.api.cluster import Taint
from pennant_common.api.conditions import timestamp
from pennant_hub.placement.works.reservations import Reservations

ONE = {"placementType": "PickN", "numberOfClusters": 1, "failover": {"afterSeconds": 300}}
DIVIDED = {"replicas": {"type": "Divided"}, "failover": {"afterSeconds": 300}}


def on_a(policy=ONE, room=100):
    world = World([cluster("a")], policy=policy)
    assert world.settle() == "Ready"
    world.fleet |= {"b": cluster("b", cpu=room), "c": cluster("c", cpu=0)}
    return world


def test_moves_after_the_set_time_and_cleans_up_on_return():
    world = on_a()
    world.silence("a")
    world.settle(after=299)
    assert set(world.copies) == {"a"}
    assert world.settle(after=2) == "Ready"
    assert set(world.copies) == {"b"}
    world.revive("a")
    world.settle()
    assert set(world.rehearsal.works) == {"b"}


def test_no_timeout_withdraws_the_old_copy_before_the_new_is_available():
    world = on_a()
    world.silence("a")
    for _ in range(5):
        world.now += 10_000
        world.reconcile()
    assert set(world.copies) == {"a", "b"}


def test_recovery_cancels_an_unfinished_move():
    world = on_a()
    world.silence("a")
    world.now += 301
    world.reconcile()
    world.revive("a")
    world.reconcile()
    assert set(world.copies) == {"a"}


@pytest.mark.parametrize("policy", [ONE, DIVIDED])
def test_with_nowhere_to_go_nothing_moves(policy):
    world = on_a(policy, room=2)
    world.settle()
    world.silence("a")
    assert world.settle(after=301) == "NowhereToGo"
    assert "a" in world.copies
    assert all(not any(head.stamp.shares.values()) for name, head in world.copies.items() if name != "a")
    assert world.rollout.stranded == ["a"]


def test_without_opt_in_only_a_drain_moves():
    world = on_a({"placementType": "PickN", "numberOfClusters": 1})
    world.silence("a")
    world.settle(after=10_000)
    assert set(world.copies) == {"a"}
    world.drain("a")
    world.settle()
    assert set(world.copies) == {"b"}


def test_freezes_when_most_of_the_fleet_is_silent():
    world = on_a()
    world.silence("a")
    world.silence("c")
    assert world.settle(after=301) == "FailoverFrozen"
    assert set(world.copies) == {"a"}


def test_time_that_the_hub_was_away_does_not_count():
    world = on_a()
    world.silence("a")
    world.watching_since = world.now + 1000
    world.settle(after=1200)
    assert set(world.copies) == {"a"}


def test_no_execute_taint_moves_when_its_toleration_runs_out():
    world = on_a({**ONE, "tolerations": [{"key": "heat", "operator": "Exists", "tolerationSeconds": 20}]})
    world.change("a", taints=(Taint(key="heat", effect="NoExecute", time_added=timestamp(world.now)),))
    world.settle(after=19)
    assert set(world.copies) == {"a"}
    world.settle(after=2)
    assert set(world.copies) == {"b"}


def test_replicas_move_even_while_a_rollout_is_paused():
    world = World([cluster(name) for name in "abc"], policy=DIVIDED)
    world.settle()
    world.edit(strategy={"paused": True})
    world.publish("v1")
    world.silence("a")
    world.settle(after=301)
    assert (sum(world.shares.values()), world.running) == (3, {"b": "v0", "c": "v0"})


def test_replicas_leave_a_cluster_only_after_another_runs_them():
    world = World(
        [cluster("a"), cluster("b")], policy=weighted(1, 0), strategy={"rollingUpdate": {"maxUnavailable": 2}}
    )
    world.settle()
    world.edit(policy=weighted(0, 1))
    world.reconcile()
    world.reconcile()
    assert world.shares == {"a": 3, "b": 3}
    world.settle()
    assert world.shares == {"a": 0, "b": 3}


def divided_over(names):
    world = World([cluster(name) for name in names], policy=DIVIDED)
    world.publish("v1", 12)
    assert world.settle() == "Ready"
    return world


def test_a_move_does_not_spread_a_stalled_revision():
    world = divided_over("abcd")
    world.publish("bad", 12)
    world.settle()
    world.silence("d")
    world.settle(after=301)
    assert [name for name, images in world.given.items() if "bad" in images] == ["a"]
    assert world.up == {"b", "c"}


def test_a_cluster_that_joins_is_spared_a_stalled_revision():
    world = World([cluster("a"), cluster("b")])
    world.settle()
    world.publish("bad")
    world.settle()
    world.fleet["c"] = cluster("c")
    world.settle()
    assert world.running == {"a": "bad", "b": "v0", "c": "v0"}


@pytest.mark.parametrize("edited_to", [3, 8, 90])
def test_a_move_replaces_what_ran_and_not_what_a_paused_edit_asks_for(edited_to):
    world = divided_over("abc")
    world.edit(strategy={"paused": True})
    world.publish("v2", edited_to)
    world.silence("c")
    world.settle(after=301)
    assert (world.shares, world.running) == ({"a": 6, "b": 6}, {"a": "v1", "b": "v1"})
    world.edit(strategy={})
    assert (world.settle(), sum(world.shares.values())) == ("Ready", edited_to)


def test_a_move_finishes_beside_a_revision_that_adds_a_workload():
    world, api = divided_over("abc"), web("v2", 6)
    api["metadata"]["name"] = "api"
    world.drain("c")
    world.publish("v2", 12, more=[api])
    assert world.settle() == "Ready"
    assert [sum(head.stamp.shares.values()) for head in world.copies.values()] == [9, 9]


def test_replicas_move_while_an_override_fails_everywhere():
    world = divided_over("abc")
    world.publish("v2", 12, overrides=[NEEDS_REGION])
    world.silence("c")
    assert (world.settle(after=301), world.shares) == ("OverrideFailed", {"a": 6, "b": 6})


@pytest.mark.parametrize("fit", "bc")
def test_replacement_is_a_cluster_that_overrides_render_for(fit):
    world = World([cluster("a", region="x")], policy=ONE)
    world.publish("v1", overrides=[NEEDS_REGION])
    world.settle()
    world.fleet |= {"b": cluster("b"), "c": cluster("c"), fit: cluster(fit, region="y")}
    world.silence("a")
    assert (world.settle(after=301), world.up) == ("Ready", {fit})


@pytest.mark.parametrize(
    "rule",
    [
        NEEDS_REGION,
        override(
            overrideType="Delete",
            clusterSelector={"clusterSelectorTerms": [{"labelSelector": {"matchLabels": {"new": "yes"}}}]},
        ),
    ],
)
def test_no_replicas_go_to_a_cluster_that_would_not_run_them(rule):
    weights = [{"clusterNames": ["a"], "weight": 1}, {"clusterNames": ["b"], "weight": 9}]
    world = World([cluster("a", region="x")], policy={"replicas": {"type": "Divided", "weights": weights}})
    world.publish("v1", 10, overrides=[rule])
    world.settle()
    world.fleet["b"] = cluster("b", new="yes")
    world.settle()
    assert [*world.copies["a"].stamp.shares.values()] == [10]


@pytest.mark.parametrize("others", ["", "bc"])
def test_drained_canary_holds_a_rollout_only_until_it_is_approved(others):
    stages = [{"name": "canary", "labelSelector": {"matchLabels": {"env": "canary"}}}]
    world = World([cluster("a", env="canary"), *map(cluster, others)], strategy={"stages": stages})
    world.settle()
    world.drain("a")
    world.publish("v1")
    if others:
        assert (world.settle(), set(world.running.values())) == ("NoCanary", {"v0"})
        world.approve()
    assert (world.settle(), set(world.running.values())) == ("Ready", {"v1"})


def test_reservation_is_read_from_the_work_counts_once_and_lapses():
    world = World([cluster("a", cpu=8)])
    world.settle()
    held = Reservations(world.copies.values())
    assert held.room(cluster("a", cpu=8), world.now).available["cpu"] == 5000
    assert held.room(cluster("a", cpu=6), world.now).available["cpu"] == 5000
    assert held.room(cluster("a", cpu=4), world.now).available["cpu"] == 4000
    assert held.room(cluster("a", cpu=8), world.now + 61).available["cpu"] == 8000


@pytest.mark.parametrize("loss", ["silence", "drain"])
def test_revision_that_a_lost_canary_was_trying_goes_no_further_without_approval(loss):
    stages = [{"name": "canary", "labelSelector": {"matchLabels": {"env": "canary"}}}]
    policy = {**ONE, "numberOfClusters": 2}
    world = World([cluster("a", env="canary"), cluster("b")], policy=policy, strategy={"stages": stages})
    world.settle()
    world.fleet["c"] = cluster("c")
    world.publish("bad")
    world.settle()
    getattr(world, loss)("a")
    assert (world.settle(after=301), world.running) == ("NoCanary", {"b": "v0", "c": "v0"})
    assert "stage canary has no cluster left" in world.message
    world.publish("bad too")
    assert (world.settle(), world.running) == ("NoCanary", {"b": "v0", "c": "v0"})
    world.approve()
    world.settle()
    assert "bad too" in world.running.values()


@pytest.mark.parametrize("lagging", [False, True])
@pytest.mark.parametrize("loss", ["silence", "drain"])
def test_replicas_stay_when_overrides_keep_them_from_every_other_cluster(loss, lagging):
    edge = {"clusterSelectorTerms": [{"labelSelector": {"matchLabels": {"edge": "yes"}}}]}
    world = World([cluster("a"), cluster("b", edge="yes")], policy=DIVIDED)
    not_on_b = [override(overrideType="Delete", clusterSelector=edge)]
    world.publish("v1", 6, overrides=not_on_b)
    world.settle()
    if lagging:
        world.edit(strategy={"paused": True})
        world.publish("v2", 6, overrides=not_on_b)
    getattr(world, loss)("a")
    world.settle(after=301)
    assert (world.rollout.stranded, world.copies["a"].stamp.shares) == (["a"], {WEB: 6})


def weighted(*weights):
    entries = [{"clusterNames": [name], "weight": w} for name, w in zip("abcd", weights, strict=False)]
    return {"replicas": {"type": "Divided", "weights": entries}}


def test_new_weights_lose_no_replica_while_the_gaining_stage_waits():
    canary = {"name": "canary", "labelSelector": {"matchLabels": {"env": "canary"}}}
    world = World([cluster("a", env="canary"), cluster("b")], policy=weighted(1, 0))
    world.settle()
    world.edit(strategy={"stages": [canary, {"name": "prod", "requireApproval": True}]})
    world.publish("v1")
    world.edit(policy=weighted(0, 1))
    world.reconcile()
    assert world.shares == {"a": 3, "b": 3}
    assert world.settle() == "NoCanary"
    assert (world.shares, world.running) == ({"a": 0, "b": 3}, {"a": "v1", "b": "v0"})


def test_degraded_cluster_keeps_its_replicas_until_another_runs_them():
    world = World([cluster("a"), cluster("b")], policy=weighted(1, 0))
    world.settle()
    world.fail("a", ready=2)
    world.edit(policy=weighted(0, 1))
    world.reconcile()
    world.reconcile()
    assert world.shares == {"a": 3, "b": 3}


def test_moving_weight_off_a_failing_cluster_does_not_spread_its_revision():
    world = World(map(cluster, "abcd"), policy=weighted(1, 1, 1, 1))
    for image in ("v1", "bad"):
        world.publish(image, 12)
        world.settle()
    world.edit(policy=weighted(0, 1, 1, 1))
    world.settle()
    assert world.up == {"b", "c", "d"}
    assert world.shares == {"a": 0, "b": 4, "c": 4, "d": 4}


def test_second_edit_does_not_undo_a_scale_down_on_the_canary():
    canary = {"name": "canary", "labelSelector": {"matchLabels": {"env": "canary"}}, "requireApproval": True}
    world = World([cluster("a", env="canary"), cluster("b")], policy=weighted(1, 1))
    world.publish("v1", 90)
    world.settle()
    world.edit(strategy={"stages": [canary, {"name": "prod", "requireApproval": True}]})
    world.publish("v2", 2)
    world.settle()
    world.approve()
    world.settle()
    world.publish("v3", 2)
    world.settle()
    assert world.shares == {"a": 1, "b": 45}
