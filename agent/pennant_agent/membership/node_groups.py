"""The room on each node, as a summary of bounded size.

Nodes are grouped by their taints and labels. Within a group, nodes with similar room share a row, which
gives the least that any of them has free. Whatever the summary leaves out, it never overstates.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from pennant_common.api.limits import KIB
from pennant_common.kube.objects import Obj
from pennant_common.protocol.nodes import (
    ANY_LABEL,
    MOST_FREE,
    MOST_GROUPS,
    MOST_RESOURCES,
    MOST_ROWS,
    MOST_TAINTS,
)

Labels = tuple[tuple[str, str], ...]
Taints = tuple[tuple[str, str, str], ...]  # key, value, effect
Free = tuple[int, ...]

_SHARED_LABEL_BYTES = 2 * KIB
_GROUP_LABEL_BYTES = 4 * KIB  # of all groups together
_UNLISTED_BYTES = 2 * KIB
_TAINT_BYTES = 512  # of one group
_JSON_BYTES = 6  # the quotes and separators around a label
_PLATFORM = ("kubernetes.io/os", "kubernetes.io/arch")
_SELDOM_SELECTED = ("beta.kubernetes.io/", "failure-domain.", "feature.node.kubernetes.io/")
_STANDARD = ("cpu", "memory", "pods")


class Marks(NamedTuple):
    """What decides which pods may run on a node."""

    labels: Labels
    taints: Taints


class _Grouping(NamedTuple):
    groups: Mapping[Marks, Sequence[int]]
    """The positions of each group's nodes."""
    shared: Labels
    unlisted: Sequence[str]


def summarize(marks: Sequence[Marks], free: Sequence[Mapping[str, int]]) -> Obj:
    """Both have one entry for each node that takes pods. `free` names all that the node offers."""
    grouping = _group(tuple(marks))
    offered = {name for node in free for name in node if not name.startswith("attachable-volumes-")}
    ranked = sorted(offered, key=lambda name: (name not in _STANDARD, name.startswith("hugepages-"), name))
    resources = ranked[:MOST_RESOURCES]
    # No pod fits on a node that is at its limit of pods. As an empty node, it spoils no other node's row.
    amounts = [
        tuple(min(node.get(name, 0), MOST_FREE) if node.get("pods") else 0 for name in resources)
        for node in free
    ]
    rows = _rows([[amounts[at] for at in nodes] for nodes in grouping.groups.values()], resources)
    groups = [
        _filled(labels=dict(labels), taints=[_filled(key=k, value=v, effect=e) for k, v, e in taints])
        | {"nodes": [{"count": count, "free": list(least)} for least, count in sorted(found, reverse=True)]}
        for (labels, taints), found in zip(grouping.groups, rows, strict=True)
    ]
    labels, unlisted = dict(grouping.shared), list(grouping.unlisted)
    return _filled(resources=resources, labels=labels, unlistedLabels=unlisted) | {"groups": groups}


def _filled(**fields: object) -> Obj:
    return {name: value for name, value in fields.items() if value}


@lru_cache(maxsize=1)
def _group(marks: tuple[Marks, ...]) -> _Grouping:
    """Splits the nodes by their taints, and then by one label after another while the bounds allow it."""
    groups = _by_taints(marks)
    labels = {at: dict(marks[at].labels) for nodes in groups.values() for at in nodes}
    values = {key: {each.get(key) for each in labels.values()} for key in set().union(*labels.values())}
    shared, unlisted, shared_bytes, width = [], [], 0, 0

    def importance(key: str) -> tuple[bool, bool, int, str]:
        return key not in _PLATFORM, key.startswith(_SELDOM_SELECTED), len(values[key]), key

    for key in sorted(values, key=importance):
        longest = max((value or "" for value in values[key]), key=len)
        size = len(key) + len(longest) + _JSON_BYTES
        if len(values[key]) == 1 and shared_bytes + size <= _SHARED_LABEL_BYTES:
            shared.append((key, longest))
            shared_bytes += size
        elif (
            1 < len(values[key]) <= MOST_GROUPS
            and len(finer := _by_label(groups, labels, key)) <= MOST_GROUPS
            and len(finer) * (width + size) <= _GROUP_LABEL_BYTES
        ):
            groups, width = finer, width + size
        else:
            unlisted.append(key)
    is_short = sum(len(key) + _JSON_BYTES for key in unlisted) <= _UNLISTED_BYTES
    return _Grouping(dict(sorted(groups.items())), tuple(shared), unlisted if is_short else [ANY_LABEL])


def _by_taints(marks: Sequence[Marks]) -> dict[Marks, list[int]]:
    """Leaving a taint out would overstate the room, so past the bounds the nodes themselves are left out."""
    groups: dict[Marks, list[int]] = defaultdict(list)
    for at, (_, taints) in enumerate(marks):
        if len(taints) <= MOST_TAINTS and sum(len(k) + len(v) for k, v, _ in taints) <= _TAINT_BYTES:
            groups[Marks((), taints)].append(at)
    ranked = sorted(groups, key=lambda each: (bool(each.taints), -len(groups[each]), each))
    return {each: groups[each] for each in ranked[:MOST_GROUPS]}


def _by_label(
    groups: Mapping[Marks, list[int]], labels: Mapping[int, Mapping[str, str]], key: str
) -> dict[Marks, list[int]]:
    finer: dict[Marks, list[int]] = defaultdict(list)
    for (known, taints), nodes in groups.items():
        for at in nodes:
            finer[Marks((*known, (key, labels[at][key])) if key in labels[at] else known, taints)].append(at)
    return finer


def _rows(groups: Sequence[list[Free]], resources: Sequence[str]) -> list[list[tuple[Free, int]]]:
    """Starts with one row for each group, and keeps making the split that shows the most further room."""
    largest = [
        most or 1 for most in map(max, zip(*(node for nodes in groups for node in nodes), strict=True))
    ]

    def shown(nodes: list[Free]) -> float:
        return len(nodes) * _worth(resources, _least(nodes), largest)

    def entry(group: int, nodes: list[Free]) -> tuple[float, int, Free, Sequence[list[Free]]]:
        halves = max(_splits(nodes), key=lambda parts: sum(map(shown, parts)), default=[nodes])
        return shown(nodes) - sum(map(shown, halves)), group, _least(nodes), halves

    queue = sorted(entry(group, nodes) for group, nodes in enumerate(groups))
    while queue and queue[0][0] < 0 and len(queue) < MOST_ROWS:
        _, group, _, halves = heapq.heappop(queue)
        for half in halves:
            heapq.heappush(queue, entry(group, half))
    rows: list[list[tuple[Free, int]]] = [[] for _ in groups]
    for _, group, least, halves in queue:
        rows[group].append((least, sum(map(len, halves))))
    return rows


def _splits(nodes: list[Free]) -> Iterator[list[list[Free]]]:
    """By each resource: at the median, and in the middle of its range, which sets an outlier apart."""
    for column, amounts in enumerate(map(sorted, zip(*nodes, strict=True))):
        for limit in sorted({amounts[len(amounts) // 2], (amounts[0] + amounts[-1]) // 2} - {amounts[-1]}):
            yield [[n for n in nodes if n[column] <= limit], [n for n in nodes if n[column] > limit]]


def _least(nodes: list[Free]) -> Free:
    return tuple(map(min, zip(*nodes, strict=True)))


def _worth(resources: Sequence[str], free: Free, largest: Sequence[int]) -> float:
    """How much of a node small, medium and large pods could use. Each needs CPU, memory and a slot."""
    share = {name: amount / most for name, amount, most in zip(resources, free, largest, strict=True)}
    slots = free[resources.index("pods")] if "pods" in resources else 0
    both = min(share.get("cpu", 1), share.get("memory", 1))
    singly = sum(part if "/" in name else part / 4 for name, part in share.items())
    return min(both, slots / 64) + min(both, slots / 8) + both**2 + singly
