"""The rows of `pennant get`."""

import textwrap
from collections.abc import Callable
from typing import NamedTuple

from rich.text import Text

from pennant_cli.operations import summaries
from pennant_cli.operations.text import Cell, age, line, state, styled
from pennant_common.api import names
from pennant_common.kube.objects import Obj, annotations_of, dig, key_of, labels_of, name_of, namespace_of
from pennant_common.kube.quantity import parse_quantity
from pennant_common.protocol.causes import cause_in

_CELL_CHARS = 64


class Column(NamedTuple):
    header: str
    cell: Callable[[Obj], Cell]
    wide: bool = False


def _field(*path: str) -> Callable[[Obj], str]:
    return lambda obj: str(dig(obj, *path, default="-"))


def _ratio(*path: str, part: str, whole: str) -> Callable[[Obj], str]:
    def cell(obj: Obj) -> str:
        counts = dig(obj, *path)
        return f"{counts.get(part, 0)}/{counts.get(whole, 0)}" if counts else "-"

    return cell


def _free(resource: str, unit: int, suffix: str) -> Callable[[Obj], str]:
    def cell(cluster: Obj) -> str:
        summary = dig(cluster, "status", "resourceSummary")
        amounts = [dig(summary, part, resource) for part in ("available", "allocatable")]
        if None in amounts:
            return "-"
        return "/".join(f"{round(float(parse_quantity(a)) / unit, 1):g}" for a in amounts) + suffix

    return cell


def _cluster_state(cluster: Obj) -> Text:
    taints = {taint["key"] for taint in dig(cluster, "spec", "taints", default=())}
    marks = {
        "Cordoned": names.TAINT_CORDONED in taints,
        "Drained": names.TAINT_DRAINED in taints,
        "Suspended": dig(cluster, "spec", "suspend"),
    }
    extras = "".join(f",{word}" for word, holds in marks.items() if holds)
    return line(state(summaries.of_cluster(cluster).state), styled(extras, "yellow"))


def _taints(cluster: Obj) -> str:
    return ",".join(f"{t['key']}:{t['effect']}" for t in dig(cluster, "spec", "taints", default=())) or "-"


def _labels(obj: Obj) -> str:
    return ",".join(f"{key}={value}" for key, value in sorted(labels_of(obj).items())) or "-"


def policy_of(placement: Obj) -> str:
    policy = dig(placement, "spec", "policy", default={})
    kind = policy.get("placementType", "PickAll")
    name = f"Pick{policy.get('numberOfClusters', 0)}" if kind == "PickN" else str(kind)
    return f"{name},Divided" if dig(policy, "replicas", "type") == "Divided" else name


def revision_of(placement: Obj) -> str:
    index = dig(placement, "status", "observedResourceIndex", default="-")
    return str(index) if dig(placement, "spec", "strategy", "revision") is None else f"{index} (pinned)"


def _serving(placement: Obj) -> str:
    """Any revision counts, as in a Deployment's column of this name. UPDATED tells of the target."""
    counts = dig(placement, "status", "clusters")
    serving = max(dig(counts, "serving", default=0), dig(counts, "available", default=0))
    return f"{serving}/{counts.get('selected', 0)}" if counts else "-"


def _trouble(of: Callable[[Obj], summaries.Standing]) -> Callable[[Obj], str]:
    return lambda obj: "" if (found := of(obj)).reason == "Available" else found.message


def brief(message: str) -> str:
    """What fits in a cell: the fault of a pod, or else the first clause. A command is whole or left out."""
    if (cause := cause_in(message)) and cause.is_known:
        message = ": ".join(filter(None, [cause.cluster, f"{cause.container} {cause.fault}".strip()]))
    cell = textwrap.shorten(message.partition("; ")[0], _CELL_CHARS, placeholder="…")
    if cell.count("`") % 2:
        cell = f"{cell.rpartition('`')[0].rstrip()}…"
    return cell


_AGE = Column("AGE", lambda obj: age(dig(obj, "metadata", "creationTimestamp")))

CLUSTERS = (
    Column("NAME", name_of),
    Column("STATE", _cluster_state),
    Column("KUBERNETES", _field("status", "kubernetesVersion")),
    Column("NODES", _ratio("status", "nodeSummary", part="readyNum", whole="totalNum")),
    Column("FREE-CPU", _free("cpu", 1, "")),
    Column("FREE-MEMORY", _free("memory", 2**30, "Gi")),
    _AGE,
    Column("AGENT", _field("status", "agentVersion"), wide=True),
    Column("TAINTS", _taints, wide=True),
    Column("LABELS", _labels, wide=True),
    Column("MESSAGE", _trouble(summaries.of_cluster)),
)

PLACEMENTS = (
    Column("NAME", lambda obj: str(key_of(obj))),
    Column("STATE", lambda obj: state(summaries.of_placement(obj).state)),
    Column("REVISION", revision_of),
    Column("AVAILABLE", _serving),
    _AGE,
    Column("POLICY", policy_of, wide=True),
    Column("UPDATED", _ratio("status", "clusters", part="updated", whole="selected"), wide=True),
    Column("OBJECTS", _field("status", "selectedResourceCount"), wide=True),
    Column("MESSAGE", _trouble(summaries.of_placement)),
)

WORKS = (
    Column("CLUSTER", lambda obj: names.cluster_of(namespace_of(obj)) or namespace_of(obj)),
    Column("NAME", name_of),
    Column("PLACEMENT", lambda obj: annotations_of(obj).get(names.PLACEMENT, "-")),
    Column("REVISION", _field("metadata", "labels", names.RESOURCE_INDEX)),
    Column("STATE", lambda obj: state(summaries.of_work(obj).state)),
    Column("AVAILABLE", _ratio("status", "counts", part="available", whole="total")),
    _AGE,
    Column("APPLIED", _ratio("status", "counts", part="applied", whole="total"), wide=True),
    Column("DRIFTED", _field("status", "counts", "drifted"), wide=True),
    Column("PARTS", _field("spec", "delivery", "parts"), wide=True),
    Column("MESSAGE", _trouble(summaries.of_work)),
)
