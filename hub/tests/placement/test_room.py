"""How many pods fit, node by node. The same count is compared with the real scheduler in e2e/capacity."""

import random
from dataclasses import replace

import pytest

from e2e.support.node_sets import node, pod_spec, random_node, random_pod_spec, view_of_nodes
from hub.tests.placement.world import WEB, World, cluster, override, web
from pennant_common.kube.objects import Key
from pennant_hub.placement.plan.room import reported_room
from pennant_hub.placement.preview.capacity import room_note, shortages_after
from pennant_hub.placement.preview.refusals import left_out
from pennant_hub.placement.revisions.pods import Need, pod_of
from pennant_hub.placement.works.reservations import Reservations
from pennant_hub.placement.works.view import Stamp

CONTROL_PLANE = {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}
DIVIDED = {"replicas": {"type": "Divided"}}


def member(name, *cpus, **fields):
    return view_of_nodes(name, [node(f"n{n}", cpu, **fields) for n, cpu in enumerate(cpus)])


def fits(view, spec, **options):
    return reported_room(view).holds((pod_of(spec),), **options)


def world_with(clusters, replicas, spec, policy, overrides=()):
    world = World(clusters, policy=policy)
    world.revisions.clear()
    app = web("v", replicas)
    app["metadata"]["name"], app["spec"]["template"]["spec"] = "app", spec
    world.publish("v", 0, more=[app], overrides=overrides)
    return world


def shares(world):
    return {name: head.stamp.shares["Deployment/app/app"] for name, head in world.copies.items()}


def prefer(name):
    selector = {"labelSelector": {"matchLabels": {"pennant.dev/name": name}}}
    preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "preference": selector}]}
    return {"placementType": "PickN", "numberOfClusters": 1, "affinity": {"clusterAffinity": preferred}}


def test_a_pod_must_fit_on_one_node():
    view = member("a", *[1] * 10)
    assert [fits(view, pod_spec(cpu)) for cpu in (6, 1, "400m")] == [0, 10, 20]


def test_taints_labels_pod_limits_and_extended_resources_count():
    nodes = [
        node("a", 8, taints=[CONTROL_PLANE]),
        node("b", 8, pods=2),
        node("c", 3, labels={"x": "y"}, gpus=2),
    ]
    view = view_of_nodes("a", nodes)
    assert fits(view, pod_spec(1)) == 5
    assert fits(view, pod_spec(1, tolerations=[{"operator": "Exists"}])) == 13
    assert fits(view, pod_spec(1, nodeSelector={"x": "y"})) == 3
    assert fits(view, pod_spec(1, gpus=1)) == 2
    assert fits(view, {"containers": [{}]}) == 112
    assert reported_room(view).shortage((Need(WEB, (pod_of(pod_spec(1, gpus=1)),), 3),)) == (
        f"room for only 2 of 3 replicas of {WEB}: too little example.com/gpu on 2 nodes,"
        " the untolerated taint node-role.kubernetes.io/control-plane on 1 node"
    )


@pytest.mark.parametrize("seed", range(6))
def test_summary_of_many_nodes_never_overstates_and_shows_most_of_the_room(seed):
    rng = random.Random(seed)
    nodes = [random_node(rng, f"n{n}") for n in range(150)]
    whole, single = view_of_nodes("a", nodes), [view_of_nodes("a", [each]) for each in nodes]
    specs = [random_pod_spec(rng) for _ in range(20)] + [pod_spec("100m")]
    counts = [(fits(whole, spec), sum(fits(view, spec) for view in single)) for spec in specs]
    assert all(estimate <= exact for estimate, exact in counts)
    assert counts[-1][0] > counts[-1][1] / 2


def test_a_label_that_the_summary_lacks_gives_no_count_and_no_refusal():
    view, pinned = member("a", *[4] * 20), pod_spec(1, nodeSelector={"kubernetes.io/hostname": "n3"})
    assert (fits(view, pinned), reported_room(view).may_hold((pod_of(pinned),), 1)) == (0, True)
    assert not reported_room(view).may_hold((pod_of(pod_spec(1, nodeSelector={"no": "node"})),), 1)


def test_workloads_and_the_pods_of_one_replica_share_the_nodes():
    room, large, small = reported_room(member("a", 8, 8)), pod_of(pod_spec(6)), pod_of(pod_spec(3))
    assert room.holds((large, small)) == 1
    assert room.misfit((Need("a", (large,), 1), Need("b", (small,), 2))) is None
    assert room.misfit((Need("a", (large,), 2), Need("b", (small,), 1)))[0].workload == "b"


def test_pick_n_prefers_a_cluster_with_room_and_says_why():
    world = world_with([member("a", *[1] * 10), member("b", 8)], 1, pod_spec(6), prefer("a"))
    assert (world.settle(), set(world.copies)) == ("Ready", {"b"})
    assert left_out(world.decision.plan, world.fleet["a"], {}) == (
        "Capacity",
        "it has no room for 1 replica of Deployment/app/app: too little cpu on 10 nodes",
    )


def test_pick_n_takes_a_full_cluster_if_there_is_no_other_and_the_plan_says_so():
    world = world_with([member("a", 1), member("b", 1)], 1, pod_spec(6), prefer("a"))
    assert (world.settle(), set(world.copies)) == ("Ready", {"a"})
    assert shortages_after(world.decision, {}) == [
        "on a there is no room for 1 replica of Deployment/app/app: too little cpu on 1 node"
    ]
    assert shortages_after(world.decision, world.decision.works) == []


@pytest.mark.parametrize(
    "first", [cluster("a", 10), replace(member("a"), scale_up_seconds=300)], ids=["only sums", "adds nodes"]
)
def test_cluster_that_gives_no_summary_or_can_grow_gets_work(first):
    first = replace(first, labels={"pennant.dev/name": "a"})
    spec = pod_spec(6, gpus=1, nodeSelector={"x": "y"})
    world = world_with([first, member("b", 8, gpus=1, labels={"x": "y"})], 1, spec, prefer("a"))
    assert (world.settle(), set(world.copies)) == ("Ready", {"a"})


def test_copy_that_fills_its_cluster_stays_when_the_policy_is_judged_again():
    world = world_with([member("a", 8), member("b", 8)], 1, pod_spec(6), prefer("a"))
    world.settle()
    world.fleet["a"] = member("a", 2)
    world.edit(policy=prefer("a") | {"topologySpreadConstraints": [{"topologyKey": "pennant.dev/name"}]})
    assert (world.settle(), set(world.copies)) == ("Ready", {"a"})


def test_an_override_of_the_tolerations_counts():
    patch = {"op": "add", "path": "/spec/template/spec/tolerations", "value": [{"operator": "Exists"}]}
    world = World([member("a", 8, taints=[CONTROL_PLANE]), member("b", 8)], policy=prefer("a"))
    world.publish("v1", overrides=[override(jsonPatchOverrides=[patch])])
    assert (world.settle(), set(world.copies)) == ("Ready", {"a"})


def test_a_drain_waits_while_no_node_elsewhere_fits():
    world = world_with([member("a", 8), member("b", *[1] * 10)], 1, pod_spec(6), prefer("a"))
    world.settle()
    world.drain("a")
    world.settle()
    assert (set(world.copies), world.rollout.stranded) == ({"a"}, ["a"])


def test_replicas_are_divided_by_what_fits_and_the_rest_go_where_nodes_are_added():
    clusters = [member("a", *[1] * 10), member("b", 8, 8), member("c", 6)]
    world = world_with(clusters, 3, pod_spec(6), DIVIDED)
    assert (world.settle(), shares(world)) == ("Ready", {"a": 0, "b": 2, "c": 1})
    assert room_note(world.decision, world.decision.plan.slots[0]).startswith("it has no room for 1 replica")

    world = world_with([*clusters[:2], replace(clusters[2], scale_up_seconds=300)], 9, pod_spec(6), DIVIDED)
    world.reconcile()
    assert (shares(world), world.rollout.shortage) == ({"a": 0, "b": 2, "c": 7}, None)


def test_reservation_takes_whole_pods_off_their_nodes_until_the_report_shows_them():
    world, large = world_with([member("a", 8, 8)], 1, pod_spec(6), {}), (pod_of(pod_spec(6)),)
    world.settle()
    held = Reservations(world.copies.values())
    assert held.room(member("a", 8, 8), world.now).holds(large) == 1
    assert held.room(member("a", "2100m", 8), world.now).holds(large) == 1

    view, reservation = member("a", 8, 8), world.copies["a"].stamp.reservation
    held.room(view, world.now)
    held.set("a", Key("", "other"), reservation)
    assert held.room(view, world.now).holds(large) == 0
    held.set("a", Key("", "other"), None)
    assert held.room(view, world.now).holds(large) == 1
    assert held.room(view, world.now + 61).holds(large) == 2


def test_a_reservation_in_another_form_leaves_the_rest_of_the_stamp_readable():
    assert Stamp.decode('{"content":"c","reservation":[1000,0,60]}') == Stamp(content="c")
