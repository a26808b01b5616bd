"""The status of a Work and of a ManifestWork, bounded in size."""

import heapq
from collections.abc import Callable, Iterable, Sequence

from pennant_agent.work.model.outcome import COMPLETED
from pennant_agent.work.model.packing import canonical
from pennant_agent.work.status.report import Report
from pennant_agent.work.status.summary import Row, applied_of, conditions_of, counts_of, rows_to_list
from pennant_common.api.conditions import condition, find, settle
from pennant_common.api.limits import KIB, STATUS_ENTRIES
from pennant_common.api.work import APPLIED, AVAILABLE, DIFF_REPORTED
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.work_state import MOST_WORKLOADS, workload_key

_STORED_BYTES = 1500 * KIB  # what etcd takes for spec and status together, less some room
_MOST_BYTES = 256 * KIB
_MOST_DIFFERENCES = 20
_MOST_MANIFEST_STATUSES = 600  # more do not fit in _MOST_BYTES

Settle = Callable[[list[Obj], Obj], list[Obj]]


def status_of(report: Report, rows: Sequence[Row], previous: Obj, now: float) -> Obj:
    def settled(conditions: list[Obj], before: Obj) -> list[Obj]:
        return settle(conditions, before.get("conditions") or (), report.order.generation, now)

    status: Obj = {"conditions": settled(conditions_of(report, rows), previous)}
    room = min(_MOST_BYTES, _STORED_BYTES - report.order.content.size - 16 * KIB)
    if report.order.key.kind == "ManifestWork":
        before = _by(dig(previous, "resourceStatus", "manifests", default=()), "resourceMeta")
        worst = heapq.nsmallest(_MOST_MANIFEST_STATUSES, rows, key=lambda row: row.rank)
        entries = _fitting((_manifest_status(row, report, before, settled) for row in worst), room)
        entries.sort(key=lambda entry: entry["resourceMeta"]["ordinal"])
        return status | ({"resourceStatus": {"manifests": entries}} if entries else {})
    listed = rows_to_list(report, rows)
    worst = heapq.nsmallest(STATUS_ENTRIES, listed, key=lambda row: row.rank)
    serving = _serving(status, rows, previous, report.order.generation)
    room -= len(canonical(serving))
    protections = _fitting(report.protections, room // 4)
    room -= len(canonical(protections))
    kept = _fitting(({"identifier": i.dump(), "message": why} for i, why in report.kept.items()), room // 3)
    before = _by(previous.get("manifestConditions") or (), "identifier")
    entries = _fitting(
        (_manifest_condition(row, report, before, settled) for row in worst), room - len(canonical(kept))
    )
    parts = {
        "counts": counts_of(report, rows),
        "manifestConditions": entries,
        "kept": kept,
        "protections": protections,
        "hook": report.hook,
    }
    status |= {name: part for name, part in parts.items() if part} | serving
    strategy = report.order.spec.report_back_strategy
    if strategy and strategy.type == "Mirror" and len(entries) < len(listed):
        return _with_mirrored(status, rows, _STORED_BYTES - report.order.content.size - 16 * KIB)
    return status


def _serving(status: Obj, rows: Sequence[Row], previous: Obj, generation: int) -> Obj:
    """What still runs. It is left out while the manifests say the same, which spares the hub memory."""
    now, before = (find(each.get("conditions"), AVAILABLE) or {} for each in (status, previous))
    counted = [(row.item.identity, found) for row in rows if (found := row.assessment.replicas)]
    is_available = now.get("status") == "True"
    if not now or (is_available and not any(found.is_scaled for _, found in counted)):
        return {}
    ready = {workload_key(identity): found.ready for identity, found in counted[:MOST_WORKLOADS]}
    was_available = before.get("observedGeneration") == generation and (
        before.get("status") == "True" or previous.get("wasAvailable")
    )
    return ({"readyReplicas": ready} if ready else {}) | (
        {"wasAvailable": True} if was_available and not is_available else {}
    )


def _with_mirrored(status: Obj, rows: Sequence[Row], room: int) -> Obj:
    """Adds, in short, the mirrored objects that `manifestConditions` has no room for."""
    listed = {entry["identifier"]["ordinal"] for entry in status.get("manifestConditions", ())}
    rest = [
        {"identifier": row.item.identity.dump(), "available": bool(row.assessment.health.available)}
        | ({"status": row.assessment.mirrored.brief} if row.assessment.mirrored else {})
        for row in rows
        if row.ordinal not in listed and row.is_mirrored
    ]
    fitting = _fitting(rest, room - len(canonical(status)))
    counts = status["counts"] | {"unmirrored": len(rest) - len(fitting)}
    return status | {"counts": counts} | ({"mirrored": fitting} if fitting else {})


def _fitting(entries: Iterable[Obj], room: int) -> list[Obj]:
    fitting = []
    for entry in entries:
        if (size := len(canonical(entry))) <= room:
            fitting.append(entry)
            room -= size
    return fitting


def _by(entries: Iterable[Obj], field: str) -> dict[tuple[str, ...], Obj]:
    return {_name(entry.get(field) or {}): entry for entry in entries}


def _name(identifier: Obj) -> tuple[str, ...]:
    return tuple(identifier.get(part, "") for part in ("group", "kind", "namespace", "name"))


def _common(row: Row, report: Report, before: dict[tuple[str, ...], Obj], settled: Settle) -> tuple[Obj, Obj]:
    item, found = row.item, row.assessment
    identifier = {**item.identity.dump(), "ordinal": row.ordinal, "version": item.manifest.version[:63]}
    if item.resource:
        identifier["resource"] = item.resource.plural
    if report.order.only_diffs:
        judged = {DIFF_REPORTED: applied_of(row, report)}
    else:
        judged = {APPLIED: applied_of(row, report), AVAILABLE: found.health, **found.conditions}
    conditions = [condition(type_, *health) for type_, health in judged.items()]
    entry: Obj = {"conditions": settled(conditions, before.get(_name(identifier), {}))}
    if found.feedback:
        entry["statusFeedback"] = {"values": list(found.feedback)}
    return identifier, entry


def _manifest_status(row: Row, report: Report, before: dict[tuple[str, ...], Obj], settled: Settle) -> Obj:
    identifier, entry = _common(row, report, before, settled)
    was = before.get(_name(identifier), {})
    if row.outcome is COMPLETED and not row.assessment.health.available and "statusFeedback" in was:
        entry.setdefault("statusFeedback", was["statusFeedback"])  # the result outlasts the object
    return {"resourceMeta": identifier, **entry}


def _manifest_condition(row: Row, report: Report, before: dict[tuple[str, ...], Obj], settled: Settle) -> Obj:
    identifier, entry = _common(row, report, before, settled)
    if drifts := row.outcome.drifts[:_MOST_DIFFERENCES]:
        entry["driftDetails"] = {"observedDrifts": [drift.dump() for drift in drifts]}
    if diffs := row.outcome.diffs[:_MOST_DIFFERENCES]:
        entry["diffDetails"] = {"observedDiffs": [diff.dump() for diff in diffs]}
    if row.assessment.mirrored:
        entry["mirroredStatus"] = row.assessment.mirrored.whole
    return {"identifier": identifier, **entry}
