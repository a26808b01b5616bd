"""Workloads of custom kinds in a revision: their demand, their autoscalers, and what is not divided."""

import pytest

from e2e.selection.samples import envelope
from e2e.support.objects import autoscaler, config_map, custom_kind, job, manifest, workload
from hub.tests.placement.world import KEY, KEYS, World, cluster, web
from pennant_common.api.conditions import find
from pennant_common.kinds.profiles import Profile, in_force
from pennant_common.kinds.registry import Registry
from pennant_hub.placement.revisions.holds import scaling_to_keep
from pennant_hub.placement.revisions.revision import Revision
from pennant_hub.placement.revisions.snapshots.codec import pack
from pennant_hub.placement.revisions.snapshots.history import snapshot_view
from pennant_hub.placement.revisions.workloads import DEFERRED_SCALING, Replicas, Scaling, with_replicas

POOL = "Pool.example.com/app/pool"
SCALE = {"specReplicasPath": ".spec.size", "statusReplicasPath": ".status.size"}
SCALED = custom_kind("Pool", "example.com", subresources={"scale": SCALE, "status": {}})
ONE_CPU = {"resources": {"requests": {"cpu": "1"}}}
PODS = {"spec": {"containers": [ONE_CPU]}}
DIVIDED = {"replicas": {"type": "Divided"}}


def pool(**spec):
    return manifest("example.com/v1", "Pool", "pool", "app", spec=spec)


def profile(**spec):
    return Registry(profiles=in_force([Profile("p", {"group": "example.com", "kind": "Pool", **spec})]))


def revision(*objects, kinds=None):
    return Revision(KEY, 0, "", list(objects), [], KEYS, kinds or Registry())


def test_a_custom_workload_is_divided_by_the_room_for_its_pods():
    world = World([cluster("a", cpu=1.9), cluster("b", cpu=1.1)], policy=DIVIDED)
    world.publish("v1", 0, more=[SCALED, pool(size=8, template=PODS)])
    world.settle()
    assert {name: head.stamp.shares[POOL] for name, head in world.copies.items()} == {"a": 4, "b": 4}


def test_demand_follows_an_edit_of_the_profile():
    before = revision(SCALED, pool(size=2, head=PODS, workers=[{"pods": PODS}], **ONE_CPU))
    assert [pod.requests for pod in before.workloads[POOL].each] == [(("cpu", 1000),)]
    after = before.with_kinds(profile(podTemplatePaths=[".spec.head", ".spec.workers[*].pods"]))
    assert [pod.requests for pod in after.workloads[POOL].each] == [(("cpu", 1000),)] * 2
    assert before.with_kinds(Registry()) is before


def test_an_autoscaler_counts_only_if_it_sets_the_count_that_is_divided():
    scaler = autoscaler("pool", "app", 4, 8)
    scaler["spec"]["scaleTargetRef"] |= {"apiVersion": "example.com/v1", "kind": "Pool"}
    objects = SCALED, pool(size=1, copies=2), scaler
    assert revision(*objects).totals == {POOL: 4}
    assert revision(*objects, kinds=profile(replicasPath=".spec.copies")).totals == {POOL: 2}


def test_all_that_would_be_multiplied_is_named():
    keda = manifest(
        "keda.sh/v1alpha1", "ScaledObject", "keda", "app", spec={"scaleTargetRef": {"name": "web"}}
    )
    whole = [pool(replicas=6), job("once", "app"), keda]
    fine = [
        web("v1"),
        autoscaler("web", "app", 1),
        workload("DaemonSet", "probe", "app"),
        config_map("c", "app"),
    ]
    assert {each.identity.name for each in revision(*whole, *fine).undivided} == {"pool", "once", "keda"}
    assert revision(pool(template=PODS)).undivided
    whole[1]["metadata"]["annotations"] = {"pennant.dev/hook": "pre-apply"}
    assert not revision(whole[1]).undivided
    assert not revision(pool(replicas=6), kinds=profile(replicasPath=".spec.replicas")).undivided


def test_status_says_what_is_not_divided():
    def conditions():
        assert world.settle() == "Ready"
        found = world.summary.status(world.placement, world.now)["conditions"]
        return find(found, "Divided"), find(found, "Ready")

    world = World([cluster("a"), cluster("b")], policy=DIVIDED)
    assert conditions()[0]["status"] == "True"
    world.publish("v1", more=[pool(replicas=6)])
    divided, ready = conditions()
    assert divided["status"] == "False" and "replicasPath" in divided["message"]
    assert "not divided: Pool app/pool" in ready["message"]


@pytest.mark.parametrize(
    ("spec", "is_named"),
    [
        ({"size": 6}, True),
        ({"worker": PODS}, True),
        ({"nodes": [{"instances": 3}]}, True),
        ({"values": {"replicaCount": 2}}, True),
        ({"replicas": 0, "worker": PODS}, False),
        ({"size": "10Gi", "disk": {"size": 20}, "minReplicas": 2}, False),
    ],
)
def test_an_unknown_kind_that_seems_to_run_pods_is_named(spec, is_named):
    assert bool(revision(pool(**spec)).undivided) == is_named


@pytest.mark.parametrize("spec", [{"sise": 6}, {"size": "6"}])
def test_a_custom_workload_without_a_count_is_left_as_it_is_and_named(spec):
    other = manifest("example.com/v1", "Pool", "other", "app", spec={"size": 4})
    found = revision(SCALED, pool(**spec), other)
    assert found.totals == {"Pool.example.com/app/other": 4}
    assert with_replicas(pool(**spec), Replicas(), found.scaling) == pool(**spec)
    assert [each.why.partition(";")[0] for each in found.undivided] == ["it has no number at .spec.size"]
    assert Scaling.decode(found.scaling.encode()) == found.scaling


def test_an_autoscaler_gives_the_count_that_a_custom_workload_leaves_out():
    scaler = autoscaler("pool", "app", 4, 8)
    scaler["spec"]["scaleTargetRef"] |= {"apiVersion": "example.com/v1", "kind": "Pool"}
    assert revision(SCALED, pool(image="a"), scaler).totals == {POOL: 4}


def test_after_an_upgrade_only_an_edit_of_what_would_be_divided_starts_to_divide_it():
    def snapshot(scaling):
        return snapshot_view(pack(KEY, 0, [], [], KEYS, "", scaling)[0])

    def kept(*objects, latest=None):
        return scaling_to_keep(placement, latest or snapshot(DEFERRED_SCALING), before, objects, Registry())

    placement = World([cluster("a")], policy=DIVIDED).placement
    same = SCALED, pool(size=6), autoscaler("web", "app", 4, 8)
    before = [*same, config_map("sh.helm.release.v1.a.v1", "app")]
    assert snapshot(DEFERRED_SCALING).scaling is None
    assert kept(*same) == kept(*same, manifest("v1", "ServiceAccount", "default", "app")) == DEFERRED_SCALING
    assert kept(SCALED, pool(size=8)) is None
    assert kept(SCALED, autoscaler("web", "app", 2, 8)) is None
    assert kept(SCALED, envelope("e", "app", one=pool(size=8))) is None
    assert kept(*same, manifest("pennant.dev/v1beta1", "ChartRelease", "a", "app")) is None
    assert kept(*same, latest=snapshot(Scaling())) is None
