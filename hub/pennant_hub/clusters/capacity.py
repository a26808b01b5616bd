"""What a member says of the room on its nodes, checked, and in the compact form that the hub caches."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import orjson

from pennant_common.kube.objects import Obj
from pennant_common.kube.quantity import parse_quantity
from pennant_common.protocol import nodes as bounds

Row = tuple[int, ...]
"""A number of nodes, and then the least that each of them has free, by resource."""

_WORD = re.compile(r"[-A-Za-z0-9_./*]{0,317}")
_NOTHING: Mapping[str, int] = {}


class NodeTaint(NamedTuple):
    key: str
    value: str
    effect: str


class NodeGroup(NamedTuple):
    labels: Mapping[str, str]
    taints: tuple[NodeTaint, ...]
    rows: tuple[Row, ...]


class Nodes(NamedTuple):
    columns: Mapping[str, int] = _NOTHING
    """Where in a row each resource is."""
    groups: tuple[NodeGroup, ...] = ()
    labels: Mapping[str, str] = {}
    """Those of every group."""
    unlisted: frozenset[str] = frozenset()
    """The keys of the labels that nodes have, and that the summary does not show."""


class Capacity(NamedTuple):
    nodes: Nodes | None = None
    """None if the agent reports only sums."""
    available: Mapping[str, int] = _NOTHING
    """The exact sums of the resources in `nodes`."""
    unschedulable: Mapping[str, int] = _NOTHING
    """The pods that the member's scheduler found no node for, by `workload_key`."""


NOT_REPORTED = Capacity()


def capacity_of(resources: Obj) -> Capacity:
    """From `status.resourceSummary`."""
    if "byNode" not in resources:
        return NOT_REPORTED
    nodes, sums, available = nodes_of(resources["byNode"]) or Nodes(), resources.get("available") or {}, {}
    for name in nodes.columns:
        with suppress(ValueError):
            available[name] = int(bounds.in_units(name, parse_quantity(sums.get(name, 0))))
    return Capacity(nodes, available, resources.get("unschedulable") or _NOTHING)


def nodes_of(summary: Obj) -> Nodes | None:
    """None if any part is malformed or past its bound. Cutting a taint or a label would add room."""
    try:
        resources, groups = summary.get("resources") or (), summary.get("groups") or ()
        _require(len(orjson.dumps(summary)) <= bounds.MOST_BYTES)
        _require(len(set(resources)) == len(resources) <= bounds.MOST_RESOURCES)
        _require(len(groups) <= bounds.MOST_GROUPS)
        _require(sum(len(group["nodes"]) for group in groups) <= bounds.MOST_ROWS)
        return Nodes(
            {_word(name): column for column, name in enumerate(resources, start=1)},
            tuple(_group(group, len(resources)) for group in groups),
            _labels(summary),
            frozenset(map(_word, summary.get("unlistedLabels") or ())),
        )
    except (ValueError, TypeError, KeyError, AttributeError):
        return None


def _group(group: Obj, width: int) -> NodeGroup:
    taints = [NodeTaint(*(_word(t.get(f, "")) for f in NodeTaint._fields)) for t in group.get("taints") or ()]
    rows = tuple((row["count"], *row["free"]) for row in group["nodes"])
    _require(len(taints) <= bounds.MOST_TAINTS)
    _require(all(len(row) == width + 1 and min(row) >= 0 and max(row) <= bounds.MOST_FREE for row in rows))
    return NodeGroup(_labels(group), tuple(taints), rows)


def _labels(holder: Obj) -> dict[str, str]:
    return {_word(key): _word(value) for key, value in (holder.get("labels") or {}).items()}


def _word(text: str) -> str:
    """Most members use the same keys and values, so each is held once."""
    _require(_WORD.fullmatch(text) is not None)
    return sys.intern(text)


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError
