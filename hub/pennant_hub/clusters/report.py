"""Turns what a member says of itself into bounded, well-formed facts. A member may be hostile."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

import orjson
from pydantic import TypeAdapter, ValidationError

from pennant_common.api import limits
from pennant_common.api.cluster import ApiEnablement, LeftBehind, NodeSummary, Orphan, ResourceSummary
from pennant_common.api.conditions import seconds_of, timestamp
from pennant_common.api.membership import ClusterReport
from pennant_common.kube.objects import Obj
from pennant_common.kube.quantity import parse_quantity
from pennant_hub.clusters import properties
from pennant_hub.clusters.apis import Apis, apis_of
from pennant_hub.clusters.capacity import nodes_of
from pennant_hub.clusters.view import facts_of

MOST_KINDS = 5000
_MOST_NODES = 2**31 - 1
_API_NAME = re.compile(r"[A-Za-z0-9][-A-Za-z0-9.]{0,62}")
_PATH = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_./]{0,316}")
_WORKLOAD = re.compile(r"(Deployment|ReplicaSet)/[-a-z0-9]{1,63}/[-a-z0-9.]{1,253}")
_ENABLEMENTS = TypeAdapter(list[ApiEnablement])


@dataclass(frozen=True, slots=True)
class Report:
    cluster_id: str
    healthy: bool | None
    message: str = ""
    credential_expiry: float | None = None
    facts: bytes = b"{}"  # for MemberCluster.status, in the form of `facts_of`
    apis: Apis | None = None
    has_recovery_token: bool = False


def plain(text: str, limit: int = 300) -> str:
    """One short line with no control characters."""
    return limits.clip("".join(c if c.isprintable() else " " for c in text[: limit + 1]), limit)


def report_of(said: object) -> Report | None:
    """None if it is absent or malformed."""
    if not isinstance(said, dict):
        return None
    try:
        apis = _apis(orjson.dumps(said.get("apiEnablements") or []))
        return _report(ClusterReport.parse({**said, "apiEnablements": None}), apis)
    except (ValidationError, orjson.JSONEncodeError):
        return None


def _report(said: ClusterReport, apis: Apis | None) -> Report:
    expiry = _seconds(said.credential_expiry)
    nodes = _nodes(said.node_summary) if said.node_summary else None
    resources = _resources(said.resource_summary) if said.resource_summary else None
    offered, ignored = properties.offered(said.own_properties or {})
    facts = {
        "agentVersion": plain(said.agent_version or "", 64),
        "agentAbilities": _abilities(said),
        "kubernetesVersion": plain(said.kubernetes_version or "", 64),
        "credentialExpiry": expiry and timestamp(expiry),
        "hasRecoveryToken": said.has_recovery_token,
        "hubAuthorities": [plain(key, 16) for key in (said.hub_authorities or [])[: limits.STATUS_ENTRIES]],
        "nodeSummary": nodes,
        "resourceSummary": resources,
        "properties": offered | properties.derived(nodes, resources or {}),
        "ignoredProperties": ignored,
        "orphans": [_orphan(orphan) for orphan in (said.orphans or [])[: limits.STATUS_ENTRIES]],
        "orphanCount": said.orphan_count,
        "leftBehind": [_left_behind(each) for each in (said.left_behind or [])[: limits.STATUS_ENTRIES]],
        "leftBehindCount": said.left_behind_count,
    }
    return Report(
        cluster_id=plain(said.cluster_id or "", 64),
        healthy=said.healthy,
        message=plain(said.message or ""),
        credential_expiry=expiry,
        facts=facts_of({key: value for key, value in facts.items() if value}),
        apis=apis,
        has_recovery_token=bool(said.has_recovery_token),
    )


def _abilities(said: ClusterReport) -> list[str]:
    is_current = said.abilities_version == said.agent_version
    return [plain(name, 32) for name in (said.abilities or [])[:32]] if is_current else []


def _seconds(stamp: str | None) -> float | None:
    with suppress(ValueError, OverflowError):
        if stamp and 0 < (seconds := seconds_of(stamp)) < 2**33:
            return seconds
    return None


def _nodes(summary: NodeSummary) -> Obj:
    total = min(max(summary.total_num, 0), _MOST_NODES)
    return {"totalNum": total, "readyNum": min(max(summary.ready_num, 0), total)}


def _resources(summary: ResourceSummary) -> Obj:
    parts = summary.dump()
    by_node, unschedulable = parts.pop("byNode", None), parts.pop("unschedulable", {})
    found: Obj = {part: kept for part, amounts in parts.items() if (kept := _quantities(amounts))}
    if by_node is not None:
        found["byNode"] = by_node if nodes_of(by_node) else {"groups": []}
    counts = islice(unschedulable.items(), limits.STATUS_ENTRIES)
    if waiting := {key: count for key, count in counts if _WORKLOAD.fullmatch(key) and 0 < count < 2**31}:
        found["unschedulable"] = waiting
    return found


def _quantities(amounts: Obj) -> dict[str, str]:
    standard_first = sorted(amounts, key=lambda name: (name not in ("cpu", "memory", "pods"), name))
    names = standard_first[: limits.STATUS_ENTRIES]
    return {name: str(amounts[name]) for name in names if _PATH.fullmatch(name) and _is_amount(amounts[name])}


def _is_amount(quantity: object) -> bool:
    try:
        return 0 <= parse_quantity(quantity) < 10**24
    except ValueError:
        return False


def _orphan(orphan: Orphan) -> Obj:
    placement = orphan.placement and plain(orphan.placement, 320)
    kind, name = plain(orphan.kind, 20), plain(orphan.name, 253)
    sample = [plain(line, 150) for line in (orphan.sample or [])[: limits.ORPHAN_SAMPLE]] or None
    return Orphan(kind=kind, name=name, placement=placement, objects=orphan.objects, sample=sample).dump()


def _left_behind(said: LeftBehind) -> Obj:
    return {field: plain(text, 400) for field, text in said.dump().items()}


@lru_cache(maxsize=8)
def _apis(said: bytes) -> Apis | None:
    """Checking this list is most of the cost of a report, and most members send the same one."""
    enablements = _enablements(_ENABLEMENTS.validate_json(said))
    return apis_of(enablements) if enablements else None


def _enablements(said: list[ApiEnablement]) -> list[Obj]:
    """None at all past the limit, since a part of the list would deny kinds that the member has."""
    kept = [
        {"groupVersion": entry.group_version, "resources": resources}
        for entry in said
        if _PATH.fullmatch(entry.group_version) and (resources := _api_resources(entry))
    ]
    kinds = sum(len(entry["resources"]) for entry in kept)
    return kept if kinds <= MOST_KINDS and len(str(kept)) <= 512 * limits.KIB else []


def _api_resources(entry: ApiEnablement) -> list[Obj]:
    valid = (r for r in entry.resources if _API_NAME.fullmatch(r.name) and _API_NAME.fullmatch(r.kind))
    return [resource.dump() for resource in valid]
