"""Seeded nodes and pods, and the way from them to the hub's count of how many pods fit."""

import json

from e2e.support.objects import manifest
from pennant_agent.membership import capacity
from pennant_hub.clusters.report import report_of
from pennant_hub.clusters.view import view_of

GPU = "example.com/gpu"
_TAINTS = [
    {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"},
    {"key": "team", "value": "a", "effect": "NoSchedule"},
    {"key": "team", "value": "b", "effect": "NoExecute"},
    {"key": "spot", "effect": "PreferNoSchedule"},
]
_TOLERATIONS = [
    {"operator": "Exists", "effect": "NoExecute"},
    {"key": "team", "operator": "Exists"},
    {"key": "team", "value": "a"},
    {"key": "team", "value": "b", "effect": "NoSchedule"},
]
_TESTS = [
    {"key": "zone", "operator": "In", "values": ["a", "b"]},
    {"key": "zone", "operator": "NotIn", "values": ["a"]},
    {"key": "disk", "operator": "NotIn", "values": ["ssd"]},
    {"key": "disk", "operator": "Exists"},
    {"key": "disk", "operator": "DoesNotExist"},
    {"key": "rack", "operator": "Gt", "values": ["3"]},
    {"key": "rack", "operator": "Lt", "values": ["9"]},
]


def node(name, cpu, memory="64Gi", pods=110, labels=None, taints=(), gpus=0, **spec):
    offered = {"cpu": str(cpu), "memory": memory, "pods": str(pods)} | ({GPU: str(gpus)} if gpus else {})
    status = {
        "capacity": offered,
        "allocatable": offered,
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    labels = {"kubernetes.io/hostname": name, **(labels or {})}
    return manifest("v1", "Node", name, labels=labels, spec={"taints": list(taints), **spec}, status=status)


def random_node(rng, name):
    labels = {"zone": rng.choice("abc"), "rack": str(rng.randrange(12))}
    return node(
        name,
        f"{rng.randrange(1000, 8000, 100)}m",
        f"{rng.randint(2, 16)}Gi",
        rng.choice([1, 2, 3, 110]),
        labels | ({"disk": rng.choice(["ssd", "hdd"])} if rng.random() < 0.6 else {}),
        [rng.choice(_TAINTS)] if rng.random() < 0.4 else [],
        rng.choice([0, 0, 1, 4]),
        unschedulable=rng.random() < 0.1,
    )


def pod_spec(cpu, memory="1Mi", gpus=0, **spec):
    extended = {GPU: str(gpus)} if gpus else {}
    resources = {"requests": {"cpu": str(cpu), "memory": memory}, "limits": extended}
    return {"containers": [{"name": "app", "image": "example.invalid/app", "resources": resources}], **spec}


def random_pod_spec(rng):
    spec = {"tolerations": rng.sample(_TOLERATIONS, rng.randint(0, 2))}
    if rng.random() < 0.3:
        spec["nodeSelector"] = {"zone": rng.choice("abc")}
    if rng.random() < 0.6:
        terms = [
            {"matchExpressions": rng.sample(_TESTS, rng.randint(1, 2))} for _ in range(rng.randint(1, 2))
        ]
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}
        spec["affinity"] = {"nodeAffinity": required}
    return pod_spec(
        f"{rng.randrange(900, 3000, 50)}m", f"{rng.randint(1, 4)}Gi", rng.choice([0, 0, 0, 1]), **spec
    )


def view_of_nodes(name, nodes, pods=(), labels=None):
    """Through the agent's summary and the hub's checks of it."""
    usage, nodes = capacity.Usage(), list(map(capacity.node_of, nodes))
    for pod in pods:
        usage.change(None, capacity.pod_of(pod))
    report = capacity.summarize(nodes, usage)
    report["resourceSummary"] |= capacity.details(nodes, usage)
    conditions = [{"type": type_, "status": "True"} for type_ in ("Joined", "Ready")]
    status = json.loads(report_of(report).facts) | {"conditions": conditions}
    return view_of({"metadata": {"name": name, "uid": name, "labels": labels}, "status": status})
