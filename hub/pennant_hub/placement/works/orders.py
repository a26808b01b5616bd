"""The writes that carry out a plan. Pure."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass

from pennant_common.api import names
from pennant_common.api.placement_status import PendingApproval
from pennant_common.kube.objects import Obj
from pennant_common.protocol.approvals import FOR_APPROVERS
from pennant_common.protocol.reasons import some
from pennant_hub.placement.plan.admit import gains
from pennant_hub.placement.plan.exemptions import earlier_contents
from pennant_hub.placement.plan.model import Assignment, Observed, with_labels
from pennant_hub.placement.plan.planner import Plan
from pennant_hub.placement.plan.restrictions import Restrictions
from pennant_hub.placement.plan.unschedulable import overestimates
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.revisions.revision import Revision
from pennant_hub.placement.view import PlacementView
from pennant_hub.placement.works.builder import Addressee, pending_work, sealing_key, works_for
from pennant_hub.placement.works.observe import is_member, needs_repair
from pennant_hub.placement.works.reservations import reservation_for
from pennant_hub.placement.works.view import Stamp, WorkSet, WorkView

_FIELDS_BYTES = 100_000  # all annotations of an object share 256 KiB


@dataclass(frozen=True)
class Deliver:
    cluster: str
    to: Addressee
    stamp: Stamp
    content: tuple[Revision, Assignment] | None = None
    """None only records that the cluster is chosen."""

    def works(self, stored: Container[str] = ()) -> list[Obj]:
        """The head comes first, and must be written last. Raises RenderError or SealError."""
        return (
            works_for(self.to, *self.content, self.stamp, stored)
            if self.content
            else [pending_work(self.to, self.stamp)]
        )


@dataclass(frozen=True)
class Restamp:
    """Leaves the spec alone, so the agent has nothing to do."""

    cluster: str
    head: WorkView
    stamp: Stamp
    revision: int | None


@dataclass(frozen=True)
class Annotate:
    cluster: str
    head: WorkView
    key: str
    value: str


@dataclass(frozen=True)
class Discard:
    cluster: str
    works: list[WorkView]


Order = Deliver | Restamp | Annotate | Discard


def orders_for(
    plan: Plan, works: Mapping[str, WorkSet], heads: Mapping[str, WorkView], released: Iterable[Order]
) -> list[Order]:
    """At most one for each cluster, since each is guarded by the Work as it was seen."""
    env, writer = plan.inputs.env, _Writer(plan, works)
    spent_works = (spent(name, each) for name, each in works.items() if is_member(env, name))
    chosen = set(plan.schedule.choice.selected)
    changes = (
        writer.order(name, heads.get(name), is_chosen=name in chosen)
        for name in sorted(chosen | heads.keys())
    )
    return list({order.cluster: order for order in (*spent_works, *released, *changes) if order}.values())


def spent(cluster: str, works: WorkSet) -> Discard | None:
    """Parts that no head needs, and a whole set whose withdrawal the member has confirmed."""
    if works.head and works.head.withdrawn:
        return Discard(cluster, [*works.parts.values(), works.head])
    return Discard(cluster, works.leftovers) if works.parts and works.leftovers else None


def restore_hold(
    placement: PlacementView, heads: Iterable[WorkView], restrictions: Restrictions
) -> tuple[Problem | None, list[Annotate]]:
    """Either the approval that members wait for after a restore of the hub, or the orders that pass it on."""
    held = [head for head in heads if head.needs_approval]
    # The restored Work may undo what an approver has released since the backup.
    is_admins = any(restrictions.is_held_by_admin(head.cluster) for head in held)
    works = names.short_hash(",".join(sorted(head.approval for head in held)))
    token = held and f"{FOR_APPROVERS * is_admins}restore:{works}"
    if not token or token in placement.approved:
        return None, [Annotate(head.cluster, head, names.APPROVED, head.approval) for head in held]
    message = (
        f"the hub looks restored, and would change or remove what runs on {some(h.cluster for h in held)}"
    )
    message += ", which takes an approver" * is_admins
    return Problem.held(PendingApproval(type="Restore", token=token, message=message)), []


def hook_orders(placement: PlacementView, heads: Iterable[WorkView]) -> list[Annotate]:
    """Passes on `pennant rollout retry`. An order names one attempt, so it cannot count for a later one."""
    orders = {
        attempt: f"{verb}:{attempt}"
        for verb, _, attempt in (each.partition(":") for each in placement.retries)
        if verb in ("retry", "skip")
    }
    return [
        Annotate(head.cluster, head, names.RETRY, order)
        for head in (heads if orders else ())
        if head.report.hook and (order := orders.get(head.report.hook.attempt)) and order != head.retry
    ]


class _Writer:
    def __init__(self, plan: Plan, works: Mapping[str, WorkSet]) -> None:
        self.step, self.works, self.inputs = plan.step, works, plan.inputs
        self.goal, self.env = plan.inputs.goal, plan.inputs.env
        self.is_held = plan.schedule.request.stays
        # A held edit may be undone, and then the choice under the earlier policy must stand.
        self.policy = (
            min(plan.inputs.policies.values(), default="") if self.is_held else self.goal.policy_hash
        )

    def order(self, name: str, head: WorkView | None, *, is_chosen: bool) -> Order | None:
        copy = self.inputs.observed.get(name)
        if head and name in self.step.withdrawals:
            # A copy that only compares replaces nothing, so what was applied stays.
            mode = names.WITHDRAW_ORPHAN if self.goal.only_compares else names.WITHDRAW_DELETE
            return Annotate(name, head, names.WITHDRAW, mode)
        if head is None and name in self.works and self.works[name].head and name not in self.step.writes:
            return None
        stamp = head.stamp if head else Stamp(self.policy)
        if is_chosen and not self.is_held and stamp.policy != self.policy:
            stamp = stamp._replace(policy=self.policy)
        if (stamp.replacement or stamp.gained) and not (self.step.is_giving_up or self.is_held):
            stamp = stamp._replace(replacement=False, gained={})
        if assignment := self.step.writes.get(name):
            return self._write(name, head, stamp, assignment, copy)
        if head is None:
            return Deliver(name, Addressee(self.goal.placement.key, self.env.fleet[name]), stamp)
        if copy and not copy.assignment.content.error:
            lacks_fields = not stamp.fields and _fields_of(copy.assignment)
            if lacks_fields or copy.is_damaged or self._has_hub_tokens(name, copy):
                return self._write(name, head, stamp, copy.assignment, copy)
        if copy and copy.assignment.labels != stamp.labels:
            stamp = stamp._replace(labels=copy.assignment.labels)
        return None if stamp is head.stamp else Restamp(name, head, stamp, None)

    def _has_hub_tokens(self, name: str, copy: Observed) -> bool:
        """Taking those out changes nothing else, so like a repair it waits for no stage."""
        had = copy.assignment
        if copy.content == had.content.hash:
            return False
        cluster = with_labels(self.env.fleet[name], had.labels)
        return self.goal.revisions[had.revision].was_written_as(copy.content, cluster, had.settings)

    def _write(
        self, name: str, head: WorkView | None, old: Stamp, given: Assignment, copy: Observed | None
    ) -> Order | None:
        cluster, replicas = with_labels(self.env.fleet[name], given.labels), given.replicas
        stamp = old._replace(
            content=given.content.hash,
            shares=replicas.shares,
            totals=replicas.totals,
            ranges=replicas.ranges,
            key=sealing_key(cluster) if given.content.has_secrets else "",
            fields=_fields_of(given),
            labels=given.labels,
            earlier=earlier_contents(self.goal, cluster, copy, given),
        )
        if head and copy and _payload(stamp) == _payload(old) and not needs_repair(self.works[name], cluster):
            is_news = (stamp, given.revision) != (head.stamp, head.revision)
            return Restamp(name, head, stamp, given.revision) if is_news else None
        is_same = copy is not None and copy.content == stamp.content
        stamp = stamp._replace(
            changed_in=old.changed_in if is_same else given.revision,
            changed_at=int(self.env.now) + 1,  # rounded up, so that no wait is cut short
            arriving=copy is None or copy.arriving or bool(gains(copy.assignment, given)),
            reservation=reservation_for(self.env, cluster, given, copy, old.reservation),
            overestimates=overestimates(self.inputs, cluster, given),
            without_hooks=old.without_hooks if is_same else _without_hooks(head, copy, given),
        )
        if self.step.is_giving_up:
            changes = {
                key: n - old.shares.get(key, 0) + old.gained.get(key, 0) for key, n in stamp.shares.items()
            }
            gained = {key: n for key, n in changes.items() if n > 0}
            stamp = stamp._replace(replacement=old.replacement or copy is None, gained=gained)
        to = Addressee(self.goal.placement.key, cluster, cluster.reads_packed and not (head and head.refused))
        return Deliver(name, to, stamp, (self.goal.revisions[given.revision], given))


def _without_hooks(head: WorkView | None, copy: Observed | None, given: Assignment) -> int:
    if head is None or copy is None:
        return 0
    counts = head.report.applied.holds and not copy.assignment.content.change
    highest = max(head.stamp.without_hooks, copy.changed_in if counts else 0)
    # A higher revision without hooks takes its place, so most Works need no note.
    return highest if given.content.change or highest > given.revision else 0


def _payload(stamp: Stamp) -> object:
    return stamp.content, stamp.shares, stamp.ranges, stamp.key


def _fields_of(assignment: Assignment) -> str:
    fields = assignment.settings.work_fields
    return fields.decode() if len(b"{}") < len(fields) < _FIELDS_BYTES else ""
