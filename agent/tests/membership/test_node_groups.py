import json
import random

import pytest

from pennant_agent.membership.capacity import Usage, details, node_of, pod_of
from pennant_common.protocol import nodes as bounds


def node(name, cpu="4", labels=None, taints=(), pods="110", **offered):
    allocatable = {"cpu": cpu, "pods": pods, **offered}
    status = {"allocatable": allocatable, "conditions": [{"type": "Ready", "status": "True"}]}
    return node_of(
        {"metadata": {"name": name, "labels": labels}, "spec": {"taints": taints}, "status": status}
    )


def by_node(nodes):
    return details(nodes, Usage())["byNode"]


def test_nodes_are_grouped_by_what_pods_select_and_tolerate():
    taints = [{"key": "a", "effect": "NoSchedule"}, {"key": "b", "effect": "PreferNoSchedule"}]
    linux = {"os": "linux"}
    nodes = [node("a", "1", linux), node("b", "1", linux), node("c", "8", linux | {"pool": "x"}, taints)]
    assert by_node(nodes) == {
        "resources": ["cpu", "pods"],
        "labels": linux,
        "groups": [
            {"nodes": [{"count": 2, "free": [1000, 110]}]},
            {
                "labels": {"pool": "x"},
                "taints": [{"key": "a", "effect": "NoSchedule"}],
                "nodes": [{"count": 1, "free": [8000, 110]}],
            },
        ],
    }


def test_one_empty_node_among_many_full_ones_stays_visible():
    nodes = [node(f"n{n}", f"{n}m", {"host": f"n{n}"}) for n in range(1, 1000)] + [node("empty", "64")]
    summary = by_node(nodes)
    assert summary["unlistedLabels"] == ["host"]
    assert summary["groups"][0]["nodes"][0] == {"count": 1, "free": [64_000, 110]}


@pytest.mark.parametrize("taints", [0, 1, 8, 9])
def test_summary_is_bounded_and_the_same_in_any_order(taints):
    rng = random.Random(taints)
    nodes = [
        node(
            f"n{n}",
            str(rng.randint(1, 64)),
            {f"{'k' * 200}/{k}": str(rng.randrange(k + 1)) * 20 for k in range(30)},
            [{"key": f"{'t' * 55}{t}-{n % 40}", "effect": "NoExecute"} for t in range(taints)],
            **{f"{'r' * 200}/{r}": str(rng.randrange(2**62)) for r in range(15)},
        )
        for n in range(100)
    ]
    summary = by_node(nodes)
    assert len(json.dumps(summary, separators=(",", ":"))) <= bounds.MOST_BYTES
    assert len(summary["groups"]) <= bounds.MOST_GROUPS and len(summary["resources"]) == bounds.MOST_RESOURCES
    assert sum(len(group["nodes"]) for group in summary["groups"]) <= bounds.MOST_ROWS
    assert all(len(group.get("taints", ())) == taints for group in summary["groups"])
    assert by_node(rng.sample(nodes, len(nodes))) == summary


def waiting(kind, owner, reason="Unschedulable", **labels):
    owners = [{"apiVersion": "apps/v1", "kind": kind, "name": owner, "controller": True}]
    metadata = {"namespace": "app", "labels": labels, "ownerReferences": owners}
    conditions = [{"type": "PodScheduled", "status": "False", "reason": reason}]
    return pod_of({"metadata": metadata, "spec": {}, "status": {"conditions": conditions}})


def test_unschedulable_pods_are_counted_by_workload_until_they_get_a_node():
    usage, web = Usage(), waiting("ReplicaSet", "web-abc", **{"pod-template-hash": "abc"})
    others = waiting("StatefulSet", "db"), waiting("ReplicaSet", "gated", "SchedulingGated")
    for pod in (web, web, waiting("ReplicaSet", "bare"), *others):
        usage.change(None, pod)
    assert details([], usage)["unschedulable"] == {"Deployment/app/web": 2, "ReplicaSet/app/bare": 1}
    for _ in range(2):
        usage.change(web, pod_of({"spec": {"nodeName": "a"}}))
    assert details([], usage)["unschedulable"] == {"ReplicaSet/app/bare": 1}
