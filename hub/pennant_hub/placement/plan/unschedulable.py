"""Moves divided replicas that a cluster's own scheduler finds no node for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pennant_common.api.policy import Policy
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.apportion import fill, trim
from pennant_hub.placement.plan.model import Assignment, Inputs, Observed, Slot
from pennant_hub.placement.plan.room import UNLIMITED, Room, reported_room
from pennant_hub.placement.plan.schedule.filters import untolerated_taint
from pennant_hub.placement.plan.schedule.request import Request, group_of
from pennant_hub.placement.revisions.workloads import Shares

_WAIT_SECONDS = 60


def reschedules(policy: Policy) -> bool:
    """Weights say where replicas must run, so only those that are divided by capacity move."""
    return policy.replicas is not None and policy.divides and not policy.replicas.weights


def pending(slot: Slot) -> Shares:
    """The cluster's report may be older than the Work, so this is never more than the copy is short of."""
    copy, reported = slot.copy, slot.cluster.capacity.unschedulable
    if not reported or copy is None or copy.available:
        return {}
    shares = copy.assignment.replicas.shares
    short = {key: min(reported.get(key, 0), n - copy.reported.get(key, n)) for key, n in shares.items()}
    return {key: count for key, count in short.items() if count > 0}


def has_fallen_short(slot: Slot, key: str) -> bool:
    return slot.copy is not None and (key in slot.copy.overestimates or key in pending(slot))


def trusted_fits(slot: Slot, key: str, estimate: int) -> int:
    """The verdict of the cluster's own scheduler outranks the estimate."""
    if slot.copy is None or estimate == UNLIMITED:
        return estimate
    return 0 if key in pending(slot) else max(estimate - slot.copy.overestimates.get(key, 0), 0)


def due_at(policy: Policy, cluster: ClusterView, copy: Observed) -> float:
    wait = policy.replicas.reschedule_after_seconds if policy.replicas else None
    return copy.since + max(_WAIT_SECONDS if wait is None else wait, cluster.scale_up_seconds or 0)


def deadlines(policy: Policy, slots: Sequence[Slot]) -> list[float]:
    waiting = slots if reschedules(policy) else ()
    return [due_at(policy, slot.cluster, slot.copy) for slot in waiting if slot.copy and pending(slot)]


def movable(inputs: Inputs, slot: Slot) -> Shares:
    """An autoscaler ignores a share, and a volume's data would stay behind."""
    policy, copy = inputs.goal.spec.policy, slot.copy
    if copy is None or not reschedules(policy) or not (waiting := pending(slot)):
        return {}
    given, revision = copy.assignment, inputs.goal.revisions.get(copy.assignment.revision)
    return {
        key: count
        for key, count in waiting.items()
        if key not in given.replicas.ranges
        and (workload := revision.workloads.get(key) if revision else None)
        and (policy.move_volumes or not workload.has_volumes)
    }


def overestimates(inputs: Inputs, cluster: ClusterView, given: Assignment) -> Shares:
    """For each workload, how many replicas seemed to fit when the cluster gave up unschedulable ones.

    The estimate cannot see such causes as pod anti-affinity or host ports. A cluster takes further
    replicas only as far as its estimate has risen past this, so they cannot go back and forth.
    """
    copy = inputs.observed.get(cluster.name)
    if copy is None or copy.content != given.content.hash:
        return {}
    found, had = dict(copy.overestimates), copy.assignment.replicas.shares
    is_due = not copy.available and due_at(inputs.goal.spec.policy, cluster, copy) <= inputs.env.now
    for key, share in given.replicas.shares.items() if is_due else ():
        if share < had.get(key, 0) and key in cluster.capacity.unschedulable:
            fits = reported_room(cluster).holds(given.content.workloads[key].each)
            found[key] = max(found.get(key, 0), fits)
    return found


class Moves:
    def __init__(
        self, inputs: Inputs, request: Request, slots: Sequence[Slot], given: Mapping[str, Assignment]
    ) -> None:
        self._request, self._slots, self._given = request, {slot.name: slot for slot in slots}, given
        self._due = {
            slot.name: waiting
            for slot in slots
            if (waiting := movable(inputs, slot))
            and slot.copy
            and due_at(request.policy, slot.cluster, slot.copy) <= inputs.env.now
        }

    def applied_to(
        self,
        held: Shares,
        among: Sequence[str],
        key: str,
        total: int,
        peers: Sequence[str],
        room: Mapping[str, Room],
    ) -> Shares:
        """The shares that are `held`, after the moves between the clusters `among` which `total` is divided.

        Replicas beyond the total are those that another cluster has already taken over. The others move
        only between `peers`, which have one revision, so a revision that fits nowhere stays where it is.
        """
        stuck = {name: due[key] for name, due in self._due.items() if key in due and name in among}
        if not stuck or (excess := sum(held.get(name, 0) for name in among) - total) < 0:
            return held
        taken_over = trim(min(excess, sum(stuck.values())), stuck)
        unchanged = [
            slot
            for name in peers
            if (slot := self._slots[name]).copy and slot.copy.content == self._given[name].content.hash
        ]
        left = {
            slot.name: stuck[slot.name] - taken_over[slot.name] for slot in unchanged if slot.name in stuck
        }
        gains = self._gains(key, sum(left.values()), unchanged, room)
        losses = trim(sum(gains.values()), left)
        return {
            name: share - taken_over.get(name, 0) - losses.get(name, 0) + gains.get(name, 0)
            for name, share in held.items()
        }

    def _gains(self, key: str, count: int, slots: Sequence[Slot], room: Mapping[str, Room]) -> Shares:
        """The policy's groups fill in order. Within one, present nodes come before those to be added."""
        groups: dict[int, list[Slot]] = {}
        for slot in slots if count else ():
            if slot.copy and slot.copy.available and not untolerated_taint(self._request, slot.cluster):
                groups.setdefault(group_of(self._request.policy, slot.cluster), []).append(slot)
        gains: dict[str, int] = {}
        for _, takers in sorted(groups.items()):
            spare, growing, left = {}, {}, count - sum(gains.values())
            for slot in takers:
                name, each = slot.name, self._given[slot.name].content.workloads[key].each
                spare[name] = trusted_fits(slot, key, room[name].holds(each))
                growing[name] = int(room[name].can_grow and not has_fallen_short(slot, key))
            if any(growing.values()) and left > sum(spare.values()):
                gains |= fill(left, growing, spare)
            elif left and any(spare.values()):
                gains |= fill(min(left, sum(spare.values())), spare, {})
        return gains
