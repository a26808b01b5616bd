"""Hands the mirror what a pass over a placement has found, and gives the condition Mirrored."""

from dataclasses import replace

from pennant_common.api.conditions import condition, find
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.reasons import counted, some
from pennant_hub.placement.decision import Decision
from pennant_hub.placement.mirror.claims import Claims, Member, claims_of
from pennant_hub.placement.mirror.controller import MirrorController
from pennant_hub.placement.status.summary import Summary
from pennant_hub.placement.view import PlacementView

_MIRRORED = "Mirrored"


def feed(mirror: MirrorController, placement: PlacementView, summary: Summary) -> Summary:
    """Gives the summary with the condition Mirrored, if the placement mirrors."""
    key, back, decision = placement.key, placement.spec.strategy.report_back_strategy, summary.decision
    if back.type != "Mirror" or back.destination != "OriginalResource" or decision is None:
        mirror.forget(key)
        return summary
    rows = [row for row in summary.rows if row.selected]
    wanted = {slot.name: slot.target.content.objects for slot in decision.plan.slots}
    members = [
        Member(row.cluster, row.head.report.mirrored, wanted[row.cluster] if row.applied else ())
        for row in rows
        if row.head and row.reachable
    ]
    claims = claims_of(members, decision.goal.target, current=bool(rows) and all(row.applied for row in rows))
    mirror.report(key, claims.by_object)
    unheard = {row.cluster for row in rows if not (row.applied or (row.serving and row.reachable))}
    return replace(summary, extra_conditions=[_condition(mirror, decision, claims, unheard)])


def _condition(mirror: MirrorController, decision: Decision, claims: Claims, unheard: set[str]) -> Obj:
    placement, mirrored = decision.goal.placement, claims.by_object
    if problems := {**claims.problems, **mirror.problems(placement.key)}:
        more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
        return condition(_MIRRORED, False, "NotMirrored", f"{min(problems)}{more}: {problems[min(problems)]}")
    if not mirrored:
        return condition(_MIRRORED, False, "NothingToMirror", "no selected object has a status to add up")
    unheard |= {r.cluster for claim in mirrored.values() for r in claim.reports if r.status is None}
    if unheard:
        return condition(_MIRRORED, None, "Pending", f"the sums lack the status on {some(unheard)}")
    if mirror.is_starting(placement.key) and not _was_mirrored(decision):
        return condition(_MIRRORED, None, "Pending", "the first sums are being written")
    return condition(
        _MIRRORED, True, "Mirrored", f"the hub shows the status of {counted(len(mirrored), 'object')}"
    )


def _was_mirrored(decision: Decision) -> bool:
    """A hub that has restarted finds the sums written already."""
    status = decision.goal.placement.status
    is_same = status.get("observedResourceIndex") == str(decision.goal.target.index)
    return is_same and dig(find(status.get("conditions"), _MIRRORED), "status") == "True"
