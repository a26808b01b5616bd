"""The conditions and counts of a whole Work."""

from collections.abc import Sequence
from typing import NamedTuple

from pennant_agent.work.model.outcome import NO_CHANGE, QUEUED, Outcome
from pennant_agent.work.model.plan import Item
from pennant_agent.work.model.settings import FEEDBACK_SYNCED
from pennant_agent.work.status.assessment import Assessment
from pennant_agent.work.status.report import Report
from pennant_agent.work.status.verdict import UNTRACKED, Health, severity
from pennant_common.api.conditions import condition
from pennant_common.api.manifest_work import COMPLETE
from pennant_common.api.work import APPLIED, AVAILABLE, DIFF_REPORTED, PRUNED, WITHDRAWN
from pennant_common.kinds.builtin import is_built_in
from pennant_common.kube.objects import Obj

_MOST_CUSTOM_CONDITIONS = 8


class Row(NamedTuple):
    ordinal: int
    item: Item
    outcome: Outcome
    assessment: Assessment
    is_mirrored: bool  # whether Mirror covers its kind

    @property
    def rank(self) -> tuple[int, int]:
        """Worst first, then those with something to tell."""
        outcome, found = self.outcome, self.assessment
        tests = (
            outcome.applied is False,
            outcome.applied is None and outcome.reason not in QUEUED,
            found.health.has_failed and self.item.settings.mode != "ReportDiff",
            found.has_cause,
            not found.health.available
            and self.item.settings.mode != "ReportDiff"
            and outcome.reason not in QUEUED,
            outcome.reason in QUEUED,
            bool(outcome.drifts or outcome.diffs),
            bool(found.conditions or found.mirrored or found.health.reason == UNTRACKED.reason),
            True,
        )
        return tests.index(True), self.ordinal


def rows_to_list(report: Report, rows: Sequence[Row]) -> Sequence[Row]:
    """A packed Work lists only the objects of which there is more to say than the counts do."""
    order = report.order
    if not order.is_packed:
        return rows
    back = order.spec.report_back_strategy
    mirrors = back is not None and back.type == "Mirror"
    # Rules pick objects by their kind's plural name, which previews on the hub learn from these entries.
    has_rules = order.spec.manifest_configs or order.spec.delete_option
    samples = {row.item.identity.group_kind: row.ordinal for row in rows} if has_rules else {}
    return [
        row
        for row in rows
        if not _is_plain(row)
        or samples.get(row.item.identity.group_kind) == row.ordinal
        or (mirrors and (row.is_mirrored or not is_built_in(row.item.identity.group)))
    ]


def _is_plain(row: Row) -> bool:
    outcome, found = row.outcome, row.assessment
    details = outcome.message or outcome.drifts or outcome.diffs or found.conditions or found.feedback
    is_available = found.health.available is True and found.health.reason == AVAILABLE
    return (
        outcome.applied is True and not details and (is_available or row.item.settings.mode == "ReportDiff")
    )


def applied_of(row: Row, report: Report) -> Health:
    """The reason is the action that brought the object to this revision, which the object itself records."""
    outcome = row.outcome
    acted = outcome.stamp if outcome.stamp and outcome.stamp.revision == report.revision else None
    reason = acted.action if acted and outcome.reason == NO_CHANGE else outcome.reason
    return Health(outcome.applied, reason, outcome.message)


def conditions_of(report: Report, rows: Sequence[Row]) -> list[Obj]:
    if report.order.withdraw:
        deleting = [condition("Deleting", True, "WorkDeleting", "its objects are being removed")]
        return [_withdrawn(report), *(deleting if report.order.key.kind == "ManifestWork" else [])]
    first = DIFF_REPORTED if report.order.only_diffs else APPLIED
    if refusal := report.refusal:
        found = [condition(first, refusal.applied, refusal.reason, refusal.message)]
        unknown = condition(AVAILABLE, None, "NotApplied", "this revision is not applied")
        return found if report.order.only_diffs else [*found, unknown]
    found = (
        [_diff_reported(rows)]
        if report.order.only_diffs
        else [_applied(rows), _available(rows), *_custom(rows)]
    )
    return (
        [*found, condition(PRUNED, False, "RemovalBlocked", _listed(report.blockers))]
        if report.blockers
        else found
    )


def counts_of(report: Report, rows: Sequence[Row]) -> dict[str, int]:
    applied = [] if report.order.only_diffs else [row for row in rows if row.outcome.applied]
    return {
        "total": len(rows),
        "applied": len(applied),
        "available": sum(row.assessment.health.available is True for row in applied),
        "failed": sum(row.outcome.applied is False for row in rows),
        "pending": sum(row.outcome.applied is None for row in rows),
        "drifted": sum(bool(row.outcome.drifts) for row in rows),
        "diffed": sum(bool(row.outcome.diffs) for row in rows),
        "untracked": sum(row.assessment.health.reason == UNTRACKED.reason for row in applied),
        "kept": report.kept_count,
    }


def _withdrawn(report: Report) -> Obj:
    if report.refusal:
        return condition(WITHDRAWN, False, report.refusal.reason, report.refusal.message)
    if report.blockers:
        return condition(WITHDRAWN, False, "RemovalBlocked", _listed(report.blockers))
    kept = _listed([f"{identity} stays: {why}" for identity, why in report.kept.items()])
    return condition(WITHDRAWN, True, "Withdrawn", kept)


def _applied(rows: Sequence[Row], type_: str = APPLIED) -> Obj:
    for state, reason in ((False, "ApplyFailed"), (None, "ApplyPending")):
        if bad := [row for row in rows if row.outcome.applied is state]:
            return condition(type_, state, reason, _first_of(bad, bad[0].outcome.message))
    return condition(type_, True, "AllApplied", f"all {len(rows)} manifests are applied")


def _available(rows: Sequence[Row]) -> Obj:
    for state in (False, None):
        if bad := [row for row in rows if row.assessment.health.available is state]:
            bad.sort(key=lambda row: (severity(row.assessment.health), not row.assessment.has_cause))
            health = bad[0].assessment.health
            return condition(AVAILABLE, state, health.reason, _first_of(bad, health.message))
    if unverified := [row for row in rows if row.assessment.health.reason == UNTRACKED.reason]:
        why = _first_of(unverified, unverified[0].assessment.health.message)
        return condition(AVAILABLE, True, "AllAvailable", f"health is unverified for {why}")
    return condition(AVAILABLE, True, "AllAvailable", f"all {len(rows)} objects are available")


def _diff_reported(rows: Sequence[Row]) -> Obj:
    if not all(row.outcome.applied for row in rows):
        return _applied(rows, DIFF_REPORTED)
    if differing := [row for row in rows if row.outcome.diffs]:
        return condition(DIFF_REPORTED, True, "DiffFound", _first_of(differing, differing[0].outcome.message))
    return condition(DIFF_REPORTED, True, "NoDiffFound", "the member has exactly these objects")


def _custom(rows: Sequence[Row]) -> list[Obj]:
    """A rule's condition holds for the Work when it holds for every object that has the rule."""
    ruled = [row for row in rows if row.item.settings.rules]
    types = {type_ for row in ruled for type_ in row.assessment.conditions} - {FEEDBACK_SYNCED}
    found = []
    for type_ in sorted(types, key=lambda each: (each != COMPLETE, each))[:_MOST_CUSTOM_CONDITIONS]:
        judged = [
            (row, row.assessment.conditions.get(type_, row.assessment.health._replace(available=None)))
            for row in ruled
            if any(rule.condition == type_ for rule in row.item.settings.rules)
        ]
        row, health = min(judged, key=lambda pair: severity(pair[1]))
        message = health.message if health.available else _first_of([row], health.message)
        found.append(condition(type_, health.available, health.reason, message))
    return found


def _first_of(rows: Sequence[Row], message: str) -> str:
    more = f" (and {len(rows) - 1} more)" if len(rows) > 1 else ""
    return f"{rows[0].item.identity}{more}: {message}"


def _listed(lines: Sequence[str]) -> str:
    return "; ".join([*lines[:3], *([f"and {len(lines) - 3} more"] if len(lines) > 3 else [])])
