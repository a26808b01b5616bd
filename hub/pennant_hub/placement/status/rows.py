"""How a placement stands on each cluster."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from pennant_common.api.conditions import timestamp
from pennant_common.api.placement_status import ClusterState
from pennant_common.api.work import HOOK_FAILED
from pennant_common.protocol.reasons import Why
from pennant_common.protocol.work_state import Report
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.decision import Decision
from pennant_hub.placement.plan.model import Slot, State
from pennant_hub.placement.plan.stages import stage_at
from pennant_hub.placement.revisions.charts.release import RENDERING
from pennant_hub.placement.works.observe import is_member
from pennant_hub.placement.works.view import WorkView

_HELD = Why("RemovalHeld", "its removal waits for `pennant approve`")


@dataclass(slots=True)
class Row:
    cluster: str
    state: ClusterState
    why: Why | None = None
    head: WorkView | None = None
    selected: bool = False
    updated: bool = False
    serving: bool = False
    reachable: bool = True
    stage: str | None = None
    render_error: str | None = None
    write_error: str | None = None

    @property
    def has_failed_hook(self) -> bool:
        """Whether it stops the target or a removal. A newer revision may be on its way to the others."""
        hook = self.head.report.hook if self.head and self.reachable else None
        return bool(hook and hook.failed and (self.updated or (self.head and self.head.withdraw)))

    @property
    def has_failed_object(self) -> bool:
        """Later waves are not applied then, and only wait."""
        report = self.head.report if self.head and self.updated and self.reachable else None
        return report is not None and report.has_failed and report.applied.holds is not False

    @property
    def applied(self) -> bool:
        return (
            self.updated
            and self.reachable
            and self.head is not None
            and self.head.report.applied.holds is True
        )


def rows_of(decision: Decision, failures: Mapping[str, Exception]) -> list[Row]:
    plan, fleet = decision.plan, decision.env.fleet
    kept = set(plan.choice.selected) | plan.schedule.request.evicting if plan.schedule.request.stays else None
    rows = {
        slot.name: _selected(decision, slot, failures.get(slot.name))
        if kept is None or slot.name in kept or slot.copy is None
        else Row(slot.name, "Removing", _HELD, decision.heads[slot.name], serving=slot.copy.available)
        for slot in plan.slots
    }
    for name, works in decision.works.items():
        if name in rows or not (works.head and is_member(decision.env, name)):
            continue
        if name in decision.heads:
            why = plan.step.waits.get(name, Why("Removing", "its copy is being withdrawn"))
            rows[name] = Row(name, "Removing", why, works.head, reachable=fleet[name].ready is True)
        else:
            rows[name] = withdrawing(works.head, fleet[name])
    return list(rows.values())


def withdrawing(head: WorkView, cluster: ClusterView) -> Row:
    if cluster.ready and not cluster.leaving:
        verdict = head.report.withdrawn
        why = Why("Removing", f"removing: {verdict.message}")
    else:
        state = "is leaving the fleet" if cluster.leaving else "is not Ready"
        way_out = f"if it is gone for good, run `pennant leave {cluster.name} --force`"
        why = Why("Unreachable", f"its copy cannot be removed while it {state}; {way_out}")
    return Row(head.cluster, "Removing", why, head, reachable=cluster.ready is True)


def _selected(decision: Decision, slot: Slot, failure: Exception | None) -> Row:
    stages, copy = decision.goal.stages, slot.copy
    head, write_error = decision.heads.get(slot.name), str(failure) if failure else None
    is_written = slot.name in decision.plan.step.writes and slot.name in decision.delivering
    state, why = _state(decision, slot, head, write_error, is_written=is_written)
    wanted = decision.plan.desired.present.assignments.get(slot.name)
    has_share = copy is not None and wanted is not None and copy.assignment.replicas == wanted.replicas
    return Row(
        slot.name,
        state,
        why,
        head,
        selected=True,
        updated=slot.current and has_share and not is_written,
        serving=copy is not None and copy.available,
        reachable=slot.cluster.ready is True,
        stage=stage_at(stages, slot.stage).name if stages else None,
        render_error=slot.target.content.error if state == "Failed" else None,
        write_error=write_error,
    )


def _state(
    decision: Decision, slot: Slot, head: WorkView | None, write_error: str | None, *, is_written: bool
) -> tuple[ClusterState, Why | None]:
    plan, name, copy = decision.plan, slot.name, slot.copy
    blocked = plan.schedule.blocked.get(name)
    wait = plan.held[name].why if name in plan.held else plan.step.waits.get(name)
    if error := slot.target.content.error:
        reason = slot.target.content.reason
        return "Waiting" if reason == RENDERING else "Failed", Why(reason, error)
    if write_error:
        return "Failed", Why("WorkNotWritten", write_error)
    if not slot.cluster.ready and (copy or not wait):
        return "Unreachable", _unreachable(slot, blocked)
    if is_written:
        return "Progressing", Why("RollingOut", f"is being given revision {plan.step.writes[name].revision}")
    if head is None or copy is None:
        return "Waiting", wait or Why("RollingOut", "waits for its first revision")
    if not copy.available and (wait is None or not head.report.healthy or copy.state is State.FAILING):
        why = _with_failover(_trouble(slot, head), blocked, plan.schedule.failing_over_at.get(name))
        return "Failed" if copy.state is State.FAILING else "Progressing", why
    if wait or not slot.current:
        return "Waiting", wait or Why("RollingOut", "waits for its turn")
    return "Available", blocked or plan.rebalance.notes.get(name) or _note(head.report)


def _note(report: Report) -> Why | None:
    if report.unpruned:
        return Why("RemovalBlocked", report.unpruned)
    return Why("Unverified", report.unverified) if report.unverified else None


def _with_failover(trouble: Why, blocked: Why | None, moves_at: float | None) -> Why:
    if blocked:
        return Why(trouble.reason, f"{trouble.message}, and the placement stays: {blocked.message}")
    moves = f"; it fails over at {timestamp(moves_at)} unless it is available by then" if moves_at else ""
    return Why(trouble.reason, trouble.message + moves)


def _trouble(slot: Slot, head: WorkView) -> Why:
    report, ready = head.report, {**head.stamp.shares, **(head.report.ready_replicas or {})}
    if slot.cluster.nodes_lost_at is not None and slot.copy and any(slot.copy.assignment.pods.values()):
        return Why("NoReadyNode", "none of its nodes is Ready")
    if report.hook and report.hook.failed:
        return Why(HOOK_FAILED, report.trouble)
    if report.applied.holds is False:
        return Why("ApplyFailed", "; ".join(filter(None, [report.trouble, report.unpruned])))
    if not report.healthy:
        return Why("NotAvailable" if report.applied.holds else "RollingOut", report.trouble)
    for key, (low, _) in head.stamp.ranges.items():
        if ready.get(key, low) < low:
            return Why(
                "NotAvailable", f"{key} has {ready[key]} of its autoscaler's minimum of {low} replicas"
            )
    if report.untracked:
        return Why(
            "NotAvailable",
            "waits out unavailablePeriodSeconds, since nothing tells the health of some objects",
        )
    return Why("RollingOut", "its Work is being repaired")


def _unreachable(slot: Slot, blocked: Why | None) -> Why:
    state = "is silent" if slot.cluster.ready is None else "is not Ready"
    if blocked and blocked.reason != "CannotMove":
        return Why(blocked.reason, f"{state}, and the placement stays: {blocked.message}")
    drain = "" if slot.drained else f"`pennant drain {slot.name}` or "
    return Why(
        "ClusterUnreachable", f"{state}; {drain}`pennant leave {slot.name} --force` is the way past it"
    )
