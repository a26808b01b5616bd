"""Sums of what nodes offer and pods request. Of a pod, little but its node and its requests is kept."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from pennant_agent.membership import node_groups
from pennant_common.api.conditions import find
from pennant_common.api.limits import STATUS_ENTRIES
from pennant_common.kube.objects import Identity, Obj, dig, labels_of, name_of, namespace_of
from pennant_common.kube.pods import pod_requests
from pennant_common.kube.quantity import format_quantity, parse_quantity
from pennant_common.protocol.nodes import in_units
from pennant_common.protocol.work_state import workload_key

Amounts = tuple[tuple[str, Decimal], ...]
Sums = dict[str, Decimal]

UNFINISHED_PODS = "status.phase!=Succeeded,status.phase!=Failed"
_BYTES = ("memory", "ephemeral-storage", "hugepages-")


class Node(NamedTuple):
    name: str
    ready: bool
    schedulable: bool
    capacity: Amounts
    allocatable: Amounts
    marks: node_groups.Marks


class Pod(NamedTuple):
    node: str  # empty while it waits for one
    requests: Amounts
    unschedulable_in: str = ""  # its workload, if the scheduler has found no node for it


def node_of(node: Obj) -> Node:
    def amounts(part: str) -> Amounts:
        return _amounts(
            {name: parse_quantity(q) for name, q in dig(node, "status", part, default={}).items()}
        )

    ready = (find(dig(node, "status", "conditions"), "Ready") or {}).get("status") == "True"
    schedulable = not dig(node, "spec", "unschedulable")
    return Node(name_of(node), ready, schedulable, amounts("capacity"), amounts("allocatable"), _marks(node))


def _marks(node: Obj) -> node_groups.Marks:
    labels = ((sys.intern(key), sys.intern(value)) for key, value in labels_of(node).items())
    taints = (
        (taint["key"], taint.get("value", ""), taint["effect"])
        for taint in dig(node, "spec", "taints", default=())
        if taint["effect"] != "PreferNoSchedule"
    )
    return node_groups.Marks(tuple(sorted(labels)), tuple(sorted(taints)))


def pod_of(pod: Obj) -> Pod:
    spec = pod.get("spec") or {}
    node, requests = (
        sys.intern(spec.get("nodeName") or ""),
        _amounts(pod_requests(spec) | {"pods": Decimal(1)}),
    )
    scheduling = {} if node else find(dig(pod, "status", "conditions"), "PodScheduled") or {}
    return Pod(node, requests, _workload_of(pod) if scheduling.get("reason") == "Unschedulable" else "")


def _workload_of(pod: Obj) -> str:
    """Only a ReplicaSet is known to delete its waiting pods first when it shrinks, so no other counts."""
    for owner in dig(pod, "metadata", "ownerReferences", default=()):
        if owner.get("controller") and (owner["apiVersion"], owner["kind"]) == ("apps/v1", "ReplicaSet"):
            name = owner["name"].removesuffix(f"-{labels_of(pod).get('pod-template-hash', '')}")
            kind = "ReplicaSet" if name == owner["name"] else "Deployment"
            return sys.intern(workload_key(Identity("apps", kind, namespace_of(pod), name)))
    return ""


def _amounts(sums: Sums) -> Amounts:
    return _shared(tuple(sorted(sums.items())))


@lru_cache(maxsize=4096)
def _shared(amounts: Amounts) -> Amounts:
    """Most pods ask for the same, so equal amounts are held once."""
    return amounts


class Usage:
    """What the pods on each node request, kept up to date one pod at a time."""

    def __init__(self) -> None:
        self.by_node: dict[str, Sums] = {}
        self.unschedulable = Counter[str]()

    def change(self, old: Pod | None, new: Pod | None) -> None:
        if old == new:
            return
        for pod, sign in ((old, -1), (new, 1)):
            if pod is not None:
                signed = [(name, amount * sign) for name, amount in pod.requests]
                if sums := _total([self.by_node.pop(pod.node, {}).items(), signed]):
                    self.by_node[pod.node] = sums
                if workload := pod.unschedulable_in:
                    self.unschedulable[workload] += sign
                    if not self.unschedulable[workload]:
                        del self.unschedulable[workload]


def summarize(nodes: list[Node], usage: Usage) -> Obj:
    """The report's `nodeSummary` and `resourceSummary`."""
    usable = [node for node in nodes if node.ready and node.schedulable]
    resources = {
        "capacity": _total(node.capacity for node in usable),
        "allocatable": _total(node.allocatable for node in usable),
        "available": _total(_room(node, usage.by_node.get(node.name, {})) for node in usable),
        "allocated": _total(sums.items() for node, sums in usage.by_node.items() if node),
        "allocating": usage.by_node.get("", {}),
    }
    return {
        "nodeSummary": {"totalNum": len(nodes), "readyNum": sum(node.ready for node in nodes)},
        "resourceSummary": {part: _written(sums) for part, sums in resources.items() if sums},
    }


def details(nodes: list[Node], usage: Usage) -> Obj:
    """The parts of `resourceSummary` that are no sums."""
    usable = sorted(node for node in nodes if node.ready and node.schedulable)
    free = [
        {name: int(in_units(name, amount)) for name, amount in _room(node, usage.by_node.get(node.name, {}))}
        for node in usable
    ]
    found: Obj = {"byNode": node_groups.summarize([node.marks for node in usable], free)}
    waiting = sorted(usage.unschedulable.items(), key=lambda entry: (-entry[1], entry[0]))[:STATUS_ENTRIES]
    return found | {"unschedulable": dict(waiting)} if waiting else found


def _room(node: Node, used: Sums) -> Amounts:
    return tuple((name, max(amount - used.get(name, 0), Decimal())) for name, amount in node.allocatable)


def _total(parts: Iterable[Iterable[tuple[str, Decimal]]]) -> Sums:
    sums: Sums = defaultdict(Decimal)
    for part in parts:
        for name, amount in part:
            sums[name] += amount
    return {name: amount for name, amount in sums.items() if amount}


def _written(sums: Sums) -> dict[str, str]:
    return {name: format_quantity(amount, binary=name.startswith(_BYTES)) for name, amount in sums.items()}
