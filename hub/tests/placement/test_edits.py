"""Ordinary edits that need more than the simulator plays: volumes, autoscalers, nodes and restores."""

from dataclasses import replace

import pytest

from hub.tests.placement.world import WEB, World, cluster, override, web
from pennant_common.protocol.work_state import Report, Verdict

YES = Verdict(True, "", "")
ONE = {"placementType": "PickN", "numberOfClusters": 1, "failover": {"afterSeconds": 300}}
CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"namespace": "app", "name": "data"},
}
CANARY = {"name": "canary", "labelSelector": {"matchLabels": {"env": "canary"}}}
AUTOSCALER = {
    "apiVersion": "autoscaling/v2",
    "kind": "HorizontalPodAutoscaler",
    "metadata": {"namespace": "app", "name": "web"},
    "spec": {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
        "minReplicas": 4,
        "maxReplicas": 20,
    },
}


def fixed(*names):
    return {"placementType": "PickFixed", "clusterNames": list(names)}


def weighted(**weights):
    entries = [{"clusterNames": [name], "weight": weight} for name, weight in weights.items()]
    return {"replicas": {"type": "Divided", "weights": entries}}


def ready(names, more=(), replicas=3, **spec):
    world = World(map(cluster, names), **spec)
    world.revisions.clear()
    world.publish("v0", replicas, more)
    assert world.settle() == "Ready"
    return world


def entries(world):
    status = world.summary.status(world.placement, world.now)
    return {entry["clusterName"]: entry for entry in status["placementStatuses"]}


def ranges(world):
    """What each cluster's Work gives its autoscaler."""
    found = {}
    for name, copy in world.decision.plan.inputs.observed.items():
        given = copy.assignment
        manifests = world.revisions[given.revision].manifests(
            world.fleet[name], given.settings, given.replicas
        )
        for autoscaler in manifests[1:]:
            found[name] = autoscaler["spec"]["minReplicas"], autoscaler["spec"]["maxReplicas"]
    return found


def test_cluster_without_nodes_counts_as_failed_for_a_placement_with_pods():
    world = ready("a", policy=ONE)
    world.fleet |= {"b": replace(cluster("b"), nodes_lost_at=0), "c": cluster("c")}
    world.change("a", nodes_lost_at=world.now)
    assert world.settle() == "NoReadyNode"
    assert (world.settle(after=301), world.up) == ("Ready", {"c"})


def test_cluster_without_nodes_still_takes_a_placement_without_pods():
    world = World([replace(cluster("a"), nodes_lost_at=0)], policy=ONE)
    world.publish("v1", replicas=0)
    assert (world.settle(), world.up) == ("Ready", {"a"})


def test_dead_nodes_do_not_roll_a_revision_back():
    world = ready("ab", strategy={"autoRollback": True})
    world.publish("v1")
    world.settle()
    world.change("a", nodes_lost_at=world.now)
    assert world.settle(after=601) == "ProgressDeadlineExceeded"
    assert set(world.running.values()) == {"v1"}


def test_autoscalers_range_is_divided_and_status_shows_real_counts():
    world = ready("abc", [AUTOSCALER], 4, policy=weighted(a=3, b=1))
    assert ranges(world) == {"a": (3, 15), "b": (1, 5)}
    world.say("a", Report(YES, YES, ready_replicas={WEB: 9}))
    world.reconcile()
    assert entries(world)["a"]["replicas"] == {WEB: 9}


def test_handover_with_an_autoscaler_waits_for_as_many_pods_as_really_run():
    world = ready("ab", [AUTOSCALER], 4, policy=weighted(a=1, b=1))
    world.say("a", Report(YES, YES, ready_replicas={WEB: 8}))
    world.drain("a")
    world.reconcile()
    world.say("b", Report(YES, YES, ready_replicas={WEB: 4}))
    world.reconcile()
    assert (ranges(world)["b"], "a" in world.copies) == ((10, 20), True)
    world.say("b", Report(YES, YES, ready_replicas={WEB: 10}))
    world.reconcile()
    assert "a" not in world.copies


@pytest.mark.parametrize("runs", "abcd")
def test_restored_hub_picks_the_cluster_that_runs_the_copy(runs):
    world = World(map(cluster, "abcd"), policy=ONE)
    world.change(runs, orphans=frozenset({"app"}))
    assert (world.settle(), world.up) == ("Ready", {runs})


def test_failed_update_counts_one_failing_and_two_serving():
    world = ready("abc")
    world.publish("bad")
    world.settle()
    assert world.settle(after=602) == "ProgressDeadlineExceeded"
    assert world.message == "a: it is not available; 2 clusters still serve an earlier revision"
    counts = world.summary.status(world.placement, world.now)["clusters"]
    assert (counts["failed"], counts["serving"], counts["updated"]) == (1, 2, 1)


def test_failure_that_waiting_will_not_end_stalls_at_once():
    world = ready("a")
    world.say("a", Report(YES, Verdict(False, "JobFailed", "the Job has failed")))
    world.reconcile()
    assert (world.summary.problem.why.reason, world.summary.problem.stalled) == ("ObjectFailed", True)


@pytest.mark.parametrize(
    ("policy", "doubt"),
    [
        (fixed("a", "typo"), "no member has the name typo"),
        (fixed("a", "c"), "would start with empty volumes"),
    ],
)
def test_held_removal_says_what_would_go_and_clears_when_undone(policy, doubt):
    world = ready("abc", [CLAIM], policy=fixed("a", "b"))
    world.edit(policy=policy)
    assert (world.settle(), world.up) == ("RemovalHeld", {"a", "b"})
    assert doubt in world.message and "remove 2 objects from b" in world.message
    assert entries(world)["b"]["state"] == "Removing"
    world.edit(policy=fixed("a", "b"))
    assert (world.settle(), world.up) == ("Ready", {"a", "b"})


@pytest.mark.parametrize("way", ["approve", "moveVolumes", "failover"])
def test_copy_with_a_volume_stays_in_a_drain_unless_told_or_failed_over(way):
    world = ready("a", [CLAIM], policy=ONE)
    world.fleet |= {"b": cluster("b"), "c": cluster("c", cpu=0)}
    world.drain("a")
    assert (world.settle(), world.up) == ("RemovalHeld", {"a"})
    if way == "approve":
        world.approve()
    elif way == "moveVolumes":
        world.edit(policy={**ONE, "moveVolumes": True})
    else:
        world.silence("a")
    assert (world.settle(after=301), world.up) == ("Ready", {"b"})


def test_rollback_keeps_a_workload_that_has_been_available_everywhere():
    world = ready("a", strategy={"autoRollback": True})
    database = web("db") | {"metadata": {"namespace": "app", "name": "db"}}
    world.publish("v1", more=[database])
    world.settle()
    world.publish("v2", more=[database])
    world.settle()
    world.publish("bad", more=[database])
    world.settle()
    assert (world.settle(after=602), world.running) == ("RolledBack", {"a": "v1"})


def test_shares_do_not_depend_on_the_placements_name(monkeypatch):
    first = ready("abc", replicas=1, policy=weighted(a=1, b=1, c=1)).shares
    for name in ("renamed", "other", "third"):
        monkeypatch.setattr(World, "name", name)
        assert ready("abc", replicas=1, policy=weighted(a=1, b=1, c=1)).shares == first


@pytest.mark.parametrize("applied", [YES, Verdict(False, "Conflict", "it is someone else's")])
def test_first_copy_that_never_became_available_replaces_nothing(applied):
    world = ready("ab", policy=fixed("a"))
    world.edit(policy=fixed("b"))
    world.reconcile()
    world.say("b", Report(applied, Verdict(False, "NotAvailable", "1 of 3"), ready_replicas={WEB: 1}))
    world.now += 602
    world.reconcile()
    assert world.up == {"a"}


def test_handover_with_an_idle_autoscaler_waits_for_the_whole_share():
    world = ready("ab", [AUTOSCALER], 12, policy=weighted(a=1, b=1))
    world.drain("a")
    world.reconcile()
    world.say("b", Report(YES, YES, ready_replicas={WEB: 6}))
    world.reconcile()
    assert (ranges(world)["b"], "a" in world.copies) == ((12, 20), True)


def deleting_on(name):
    there = {"clusterSelectorTerms": [{"labelSelector": {"matchLabels": {"name": name}}}]}
    return override(overrideType="Delete", clusterSelector=there)


def test_drain_does_not_move_to_a_cluster_where_an_override_deletes_the_workload():
    world = World([cluster("a")], policy=ONE)
    world.publish("v1", more=[CLAIM | {"kind": "ConfigMap"}], overrides=[deleting_on("b")])
    world.settle()
    world.fleet["b"] = cluster("b")
    world.change("b", labels={"name": "b"})
    world.drain("a")
    world.settle()
    assert (world.up, world.decision.plan.schedule.blocked["a"].reason) == ({"a"}, "NowhereToGo")


def test_override_that_deletes_an_autoscaled_workload_hands_its_part_over():
    world = ready("ab", [AUTOSCALER], 6, policy=weighted(a=1, b=1))
    world.change("a", labels={"name": "a"})
    world.publish("v0", 6, [AUTOSCALER], [deleting_on("a")])
    assert world.settle() == "Ready"
    assert (world.copies["a"].stamp.shares, world.copies["b"].stamp.ranges) == ({}, {WEB: (4, 20)})


def test_cluster_dropped_for_one_that_only_compares_keeps_its_objects():
    world = ready("ab", policy=fixed("a"))
    world.edit(policy=fixed("b"), strategy={"applyStrategy": {"type": "ReportDiff"}})
    world.reconcile()
    world.answer("b")
    world.reconcile()
    assert world.rehearsal.works["a"].head.withdraw == "Orphan"


def test_comparison_passes_no_stage_for_the_apply_that_follows():
    stages = [CANARY | {"soakSeconds": 600}, {"name": "prod", "requireApproval": True}]
    comparing = {"stages": stages, "applyStrategy": {"type": "ReportDiff"}}
    world = World([cluster("a", env="canary"), cluster("b")], strategy=comparing)
    world.settle()
    world.approve()
    assert world.settle(after=601) == "Ready"
    world.edit(strategy={"stages": stages})
    assert (world.settle(), world.settle(after=602)) == ("Soaking", "NeedsApproval")


def test_relabelling_is_held_when_stages_came_together_with_the_revision():
    world = World([cluster("a", env="canary"), cluster("b", env="prod")])
    world.settle()
    world.edit(strategy={"stages": [CANARY, {"name": "prod", "requireApproval": True}]})
    world.publish("v1")
    world.settle()
    world.change("b", labels={"env": "canary"})
    assert (world.settle(), world.running["b"]) == ("LabelChangeHeld", "v0")


def test_withdrawal_that_stays_blocked_stalls_at_the_deadline():
    world = ready("ab", policy=fixed("a", "b"))
    world.edit(policy=fixed("a"))
    world.reconcile()
    world.say("b", Report(withdrawn=Verdict(False, "RemovalBlocked", "a finalizer holds it")))
    world.rehearsal.works["b"].head.blocked_at = world.now
    stalled = []
    for seconds in (599, 1):
        world.now += seconds
        world.reconcile()
        stalled.append(world.summary.problem.stalled)
    assert stalled == [False, True] and "a finalizer holds it" in world.message and "=Orphan" in world.message
