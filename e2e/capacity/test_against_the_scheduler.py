"""The count of how many pods fit, against the real kube-scheduler. The nodes are only objects."""

import random

import pytest

from e2e.support.node_sets import pod_spec, random_node, random_pod_spec, view_of_nodes
from e2e.support.objects import condition, manifest
from e2e.support.waiting import eventually
from pennant_hub.placement.plan.room import reported_room
from pennant_hub.placement.revisions.pods import pod_of

# Without a controller manager, nothing would make the default account or lift a new node's taint.
NO_CONTROLLERS = ("--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",)


@pytest.fixture(scope="module")
def cluster(start_cluster):
    cluster = start_cluster(scheduler=True, audit=False, api_server_flags=NO_CONTROLLERS)
    yield cluster
    cluster.plane.kill()


def counts(cluster, seed, size):
    """The estimate, and how many pods the scheduler binds when it is offered more than could fit."""
    rng, name = random.Random(seed), f"set-{size}-{seed}"
    nodes = [random_node(rng, f"{name}-{number}") for number in range(size)]
    for node in nodes:
        node["metadata"]["labels"]["set"] = name
        cluster.create(node)
    for number, node in enumerate(rng.sample(nodes, size // 3)):
        running = pod_spec("700m", "1Gi", nodeName=node["metadata"]["name"])
        cluster.create(manifest("v1", "Pod", f"{name}-old-{number}", labels={"old": name}, spec=running))
    spec = random_pod_spec(rng)
    spec["nodeSelector"] = {**spec.get("nodeSelector", {}), "set": name}
    view = view_of_nodes(
        name, cluster.list("Node", labels=f"set={name}"), cluster.list("Pod", labels=f"old={name}")
    )
    estimate = reported_room(view).holds((pod_of(spec),))

    def all_are_judged():
        pods = cluster.list("Pod", labels=f"new={name}")
        bound = sum("nodeName" in pod["spec"] for pod in pods)
        refused = sum(condition(pod, "PodScheduled").get("reason") == "Unschedulable" for pod in pods)
        # A pod may be refused before the scheduler has seen every node, and is then tried again.
        assert bound + refused == len(pods) and bound >= estimate, (seed, estimate, bound, spec)
        return bound, refused

    offered, refused = 0, 0
    while not refused:
        for _ in range(estimate + 2):
            offered += 1
            cluster.create(manifest("v1", "Pod", f"{name}-{offered}", labels={"new": name}, spec=spec))
        bound, refused = eventually(all_are_judged, 60)
    return estimate, bound


def test_the_count_is_exact_for_a_few_nodes(cluster):
    found = [counts(cluster, seed, 8) for seed in range(16)]
    assert [estimate for estimate, _ in found] == [bound for _, bound in found]
    assert sum(bool(bound) for _, bound in found) >= 8


def test_the_count_never_overstates_for_more_nodes_than_the_summary_lists(cluster):
    found = [counts(cluster, seed, 70) for seed in (1, 2, 3)]
    print("estimated and bound:", found)
    assert all(estimate <= bound for estimate, bound in found)
    assert any(estimate for estimate, _ in found)
