"""A placement's whole status."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pennant_common.api import limits
from pennant_common.api.conditions import condition, settle, timestamp
from pennant_common.api.placement_status import ClusterCounts, RolloutStatus
from pennant_common.kube.objects import Key, Obj, name_of, namespace_of, split_api_version
from pennant_common.protocol.commands import addressed
from pennant_common.protocol.reasons import Why, counted, some
from pennant_hub.placement.decision import Decision
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.status.entries import entries, worst_first
from pennant_hub.placement.status.rows import Row, rows_of
from pennant_hub.placement.status.verdict import kstatus, obstacle, unscheduled
from pennant_hub.placement.view import PlacementView

_STEPS = ("Scheduled", "RolloutStarted", "Overridden", "WorkSynchronized", "Applied", "Available")
_USUAL = ("RollingOut", "NotAvailable")


@dataclass(frozen=True)
class Summary:
    """Cheap to make on every pass. `status` builds the wire form only when it is to be written."""

    problem: Problem | None
    rows: Sequence[Row] = ()
    decision: Decision | None = None
    rollout: RolloutStatus | None = None
    sync: str | None = None
    extra_conditions: Sequence[Obj] = field(default_factory=tuple)
    only_conditions: bool = False
    """Nothing else is known, so the rest of the stored status stays."""
    next_window: float | None = None

    @property
    def rolling_out(self) -> bool:
        """Whether a new revision is on its way, and nothing has failed."""
        rollout, reason = self.rollout, self.problem and self.problem.why.reason
        return rollout is not None and rollout.last_available != rollout.target_revision and reason in _USUAL

    @property
    def settled(self) -> bool:
        return self.problem is None or self.problem.stalled

    @property
    def approvals(self) -> list[Problem]:
        """All that waits for `pennant approve`."""
        found = self.decision.approvals if self.decision else []
        own = self.problem and self.problem.approval
        is_new = own and own not in (each.approval for each in found)
        return [self.problem, *found] if self.problem and is_new else found

    def status(self, placement: PlacementView, now: float) -> Obj:
        previous, decision = placement.status, self.decision
        diff_only = placement.spec.strategy.apply_strategy.type == "ReportDiff"
        if decision:
            steps = [*_steps(decision, self.rows, diff_only), *_division(decision)]
            success = _success(decision, self.rows, diff_only)
        else:
            success = self.problem.why if self.problem else Why("Pending", "")
            steps = [condition(type_, None, success.reason) for type_ in _STEPS]
        conditions = [*steps, *self.extra_conditions, *kstatus(self.problem, success)]
        conditions = settle(
            _addressed(conditions, placement.key), previous.get("conditions", ()), placement.generation, now
        )
        if self.only_conditions:
            return previous | {"conditions": conditions}
        listed = entries(self.rows, previous, placement.generation, now, diff_only=diff_only)
        status = {
            "observedGeneration": placement.generation,
            "observedSync": self.sync,
            "conditions": conditions,
            "clusters": _counts(self.rows).dump(),
            "placementStatuses": _addressed(listed, placement.key),
            "rollout": self.rollout.dump() if self.rollout else previous.get("rollout"),
            "pendingApprovals": [each.approval.dump() for each in self.approvals if each.approval],
            "approvals": previous.get("approvals"),
            "nextWindow": timestamp(self.next_window) if self.next_window else None,
            **(_selection(decision) if decision else {}),
        }
        return {key: value for key, value in status.items() if value not in (None, [], {})}


def summarize(
    decision: Decision,
    failures: Mapping[str, Exception],
    problem: Problem | None = None,
    missing: Sequence[str] = (),
) -> Summary:
    """`problem` is one with the revision itself, which outranks all but a stall."""
    rows = worst_first(rows_of(decision, failures))
    found = obstacle(decision, rows, missing)
    if problem and (problem.stalled or not (found and found.stalled)):
        found = problem
    plan = decision.plan
    return Summary(found, rows, decision, plan.rollout, next_window=plan.restricted.opens_at)


def _addressed(holders: list[Obj], key: Key) -> list[Obj]:
    return [
        each | {"message": limits.clip(addressed(each["message"], key))}
        if "`" in each.get("message", "")
        else each
        for each in holders
    ]


def _selection(decision: Decision) -> Obj:
    target = decision.goal.target
    return {
        "observedResourceIndex": str(target.index),
        "selectedResourceCount": len(target.objects),
        "selectedResources": [_identifier(obj) for obj in target.objects[: limits.STATUS_ENTRIES]],
    }


def _identifier(obj: Obj) -> Obj:
    group, version = split_api_version(obj["apiVersion"])
    fields = {
        "group": group,
        "version": version,
        "kind": obj["kind"],
        "namespace": namespace_of(obj),
        "name": name_of(obj),
    }
    return {name: value for name, value in fields.items() if value}


def _counts(rows: Sequence[Row]) -> ClusterCounts:
    return ClusterCounts(
        selected=sum(row.selected for row in rows),
        updated=sum(row.updated for row in rows),
        applied=sum(row.applied for row in rows),
        available=sum(row.applied and row.state == "Available" for row in rows),
        serving=sum(row.serving for row in rows),
        failed=sum(row.state == "Failed" for row in rows),
        removing=sum(row.state == "Removing" for row in rows),
    )


def _steps(decision: Decision, rows: Sequence[Row], diff_only: bool) -> list[Obj]:
    chosen = [row for row in rows if row.selected]
    why = unscheduled(decision)
    scheduled = condition(
        "Scheduled", why is None, *(why or ("Scheduled", f"chose {counted(len(chosen), 'cluster')}"))
    )

    doubt = decision.goal.frozen

    def step(type_: str, lagging: list[Row]) -> Obj:
        if doubt and not lagging:  # clusters have a revision that may not be what the hub holds
            return condition(type_, None, doubt.reason)
        if not lagging:
            return (
                condition(type_, True, type_)
                if chosen or why is None
                else condition(type_, None, "NoClusters")
            )
        first = lagging[0]
        unknown = first.state == "Unreachable" or (type_ != "Available" and first.state == "Progressing")
        reason, message = first.why or (first.state, "")
        counts = f"{len(chosen) - len(lagging)} of {counted(len(chosen), 'cluster')}"
        return condition(type_, None if unknown else False, reason, f"{counts}; {first.cluster}: {message}")

    outdated = [row for row in chosen if not row.updated]
    unavailable = [row for row in chosen if row.state != "Available"]
    return [
        scheduled,
        step("RolloutStarted", outdated),
        step("Overridden", [row for row in chosen if row.render_error]),
        step("WorkSynchronized", outdated),
        *(
            [step("DiffReported", unavailable)]
            if diff_only
            else [step("Applied", [row for row in chosen if not row.applied]), step("Available", unavailable)]
        ),
    ]


def _division(decision: Decision) -> list[Obj]:
    if not decision.goal.settings.divides:
        return []
    if not (whole := decision.goal.target.undivided):
        return [condition("Divided", True, "Divided", "every workload is divided")]
    more = f" (and {len(whole) - 1} more)" if len(whole) > 1 else ""
    message = f"{whole[0].identity}{more} runs in full on every cluster: {whole[0].why}"
    return [condition("Divided", False, "NotDivisible", message)]


def _success(decision: Decision, rows: Sequence[Row], diff_only: bool) -> Why:
    goal, clusters = decision.goal, counted(sum(row.selected for row in rows), "cluster")
    revision = f"revision {goal.target.index}"
    if diff_only:
        differing = [row.cluster for row in rows if row.head and row.head.report.diffed]
        found = f"it differs on {some(differing)}" if differing else "it differs on none"
        return Why("DiffReported", f"{revision} was compared on {clusters}, and not applied; {found}")
    notes = [f"{revision} is available on {clusters}"]
    if goal.placement.spec.strategy.revision is not None:
        notes.append("it is pinned by spec.strategy.revision")
    if goal.settings.divides and (whole := goal.target.undivided):
        notes.append(f"not divided: {some((str(each.identity) for each in whole), 3)}")
    if unverified := [row.cluster for row in rows if row.selected and row.head and row.head.report.untracked]:
        notes.append(f"the health of some objects is unverified on {some(unverified, 3)}")
    if removing := [row.cluster for row in rows if not row.selected]:
        notes.append(f"a copy on {some(removing)} goes when that cluster returns")
    return Why("Available", "; ".join(notes))
