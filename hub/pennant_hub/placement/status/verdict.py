"""Whether a placement is Ready, and if not, the one thing that matters most."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pennant_common.api.conditions import condition
from pennant_common.api.placement_status import RolloutStatus
from pennant_common.api.work import HOOK_FAILED
from pennant_common.kube.objects import Obj
from pennant_common.protocol.reasons import Why, counted, some
from pennant_hub.placement.decision import Decision
from pennant_hub.placement.plan.dependencies import BLOCKED
from pennant_hub.placement.plan.restrictions import WINDOW_CLOSED
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.status.deadlines import blocked_removal, expiring_certificate
from pennant_hub.placement.status.rows import Row

_AT_REST = ("Waiting", "Removing", "Available")


def obstacle(decision: Decision, rows: Sequence[Row], missing: Sequence[str]) -> Problem | None:
    """`rows` come worst first."""
    if stall := _stall(decision, rows):
        return stall
    if not decision.goal.target.objects:
        return nothing_selected(missing)
    # Nobody need act on a closed window, so whatever is under way or wrong on a cluster matters more.
    for approval in decision.approvals:
        if approval.why.reason != WINDOW_CLOSED or all(row.state in _AT_REST for row in rows):
            return approval
    # A copy that only waits for a dead cluster to return and drop it is no fault of the placement.
    busy = [
        r
        for r in rows
        if r.state != "Available" and (r.selected or r.reachable or r.cluster in decision.heads)
    ]
    if busy:
        first = min(busy, key=lambda row: not row.selected)
        return Problem(_about([first, *(r for r in busy if r.state == first.state and r is not first)], rows))
    if why := unscheduled(decision):
        return Problem(why)
    if soaking := next((stage for stage in decision.plan.gates.statuses if stage.state == "Soaking"), None):
        return Problem(Why("Soaking", f"stage {soaking.name} is soaking"))
    if missing:
        return Problem(
            Why("ObjectNotFound", f"waits for {some(missing)} on the hub; create it, or drop its selector")
        )
    return expiring_certificate(decision)


def nothing_selected(missing: Sequence[str]) -> Problem:
    detail = (
        f"{some(missing)} does not exist on the hub" if missing else "the selectors match nothing on the hub"
    )
    return Problem(Why("NothingSelected", detail))


def unscheduled(decision: Decision) -> Why | None:
    choice, shortage = decision.plan.choice, decision.plan.rollout.shortage
    if choice.fulfilled:
        return Why("InsufficientCapacity", shortage) if shortage else None
    found = (
        "no cluster matches"
        if choice.wanted is None
        else f"found {len(choice.selected)} of {counted(choice.wanted, 'cluster')}"
    )
    refusals = [
        f"{some((name for name, other in choice.refused.items() if other == why), 3)}: {why.message}"
        for why, _ in sorted(
            Counter(choice.refused.values()).items(), key=lambda entry: (-entry[1], entry[0])
        )[:5]
    ]
    return Why("Unfulfilled", f"{found} ({'; '.join(refusals) or 'the fleet has no other member'})")


def kstatus(problem: Problem | None, success: Why) -> list[Obj]:
    why, stalled = (problem.why, problem.stalled) if problem else (success, False)
    reconciling = problem is not None and not stalled
    return [
        condition("Ready", problem is None, *why),
        condition("Reconciling", reconciling, why.reason, why.message if reconciling else ""),
        condition("Stalled", stalled, why.reason, why.message if stalled else ""),
    ]


def _stall(decision: Decision, rows: Sequence[Row]) -> Problem | None:
    rollout = decision.plan.rollout
    if held := next((each for each in decision.approvals if each.stalled), None):
        return held
    if invalid := decision.env.dependencies.invalid:
        return Problem(invalid, stalled=True)
    if rollout.rolled_back_from is not None:
        return Problem(rolled_back(rollout), stalled=True)
    if unreadable := decision.plan.restricted.invalid:
        return unreadable
    if broken := [row for row in rows if row.render_error]:
        return Problem(_about(broken, rows), stalled=True)
    if failed := failed_hooks(rows):
        return failed
    if late := _overdue(decision):
        about = _about([row for row in rows if row.cluster in late], rows)
        return Problem(Why("ProgressDeadlineExceeded", about.message), stalled=True)
    if broken := [row for row in rows if row.has_failed_object]:
        return Problem(Why("ObjectFailed", _about(broken, rows).message), stalled=True)
    waits = decision.plan.step.waits
    if blocked := [
        replace(r, why=why) for r in rows if (why := waits.get(r.cluster)) and why.reason == BLOCKED
    ]:
        return Problem(_about(blocked, rows), stalled=True)
    return blocked_removal(decision.goal.placement, rows, decision.env.now)


def rolled_back(rollout: RolloutStatus) -> Why:
    message = (
        f"revision {rollout.rolled_back_from} was rolled back to {rollout.rollback_to}, since it"
        f" missed its deadline on {rollout.rollback_cause}; a change on the hub starts a new rollout"
    )
    return Why("RolledBack", message)


def failed_hooks(rows: Sequence[Row]) -> Problem | None:
    failed = [row for row in rows if row.has_failed_hook]
    return Problem(Why(HOOK_FAILED, _about(failed, rows).message), stalled=True) if failed else None


def _overdue(decision: Decision) -> set[str]:
    """An earlier revision counts only once nothing else moves, since the rollout may be its cure.

    So does a drained cluster, which the rollout does not wait for.
    """
    plan, fleet = decision.plan, decision.env.fleet
    ailing = [(slot, slot.copy) for slot in plan.slots if slot.copy and not slot.copy.available]
    late = [slot for slot, copy in ailing if copy.overdue and slot.name not in decision.delivering]
    if not late:
        return set()
    is_moving = (
        decision.delivering
        or any(each.why.reason != WINDOW_CLOSED for each in decision.approvals)
        or any(why.reason == WINDOW_CLOSED and fleet[name].ready for name, why in plan.step.waits.items())
        or plan.gates.soak_ends_at < math.inf
        or any(slot.current and not (copy.overdue or slot.drained) for slot, copy in ailing)
    )
    return {slot.name for slot in late if (slot.current and not slot.drained) or not is_moving}


def _about(alike: Sequence[Row], rows: Sequence[Row]) -> Why:
    first = alike[0]
    why = first.why or Why(first.state, "")
    more = f" (and {counted(len(alike) - 1, 'other cluster')})" if len(alike) > 1 else ""
    earlier = sum(row.selected and row.serving and not row.updated for row in rows)
    if earlier and first.state in ("Failed", "Progressing") and first.updated:
        serve = "serves" if earlier == 1 else "serve"
        more += f"; {counted(earlier, 'cluster')} still {serve} an earlier revision"
    return Why(why.reason, f"{first.cluster}: {why.message}{more}")
