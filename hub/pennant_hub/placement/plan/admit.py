"""The one guard between what is desired and what is written."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pennant_common.api.conditions import seconds_of, timestamp
from pennant_common.kube.objects import Identity
from pennant_common.protocol.reasons import Why, some
from pennant_hub.placement.plan.budget import Budget
from pennant_hub.placement.plan.dependencies import HAS_DEPENDENTS
from pennant_hub.placement.plan.floor import ReplicaFloor
from pennant_hub.placement.plan.holds import claimed, floor_hold, handover_hold, handover_token, is_waived
from pennant_hub.placement.plan.model import Assignment, Goal, Inputs, Observed, Slot, State, amount
from pennant_hub.placement.plan.replicas import Desired
from pennant_hub.placement.plan.schedule.failover import Schedule
from pennant_hub.placement.plan.stages import Gates, Options
from pennant_hub.placement.plan.unschedulable import pending
from pennant_hub.placement.problem import Problem

_BELOW_FLOOR = ("WaitingForReplacement", "WaitingForReplicas")


@dataclass
class Step:
    writes: dict[str, Assignment] = field(default_factory=dict)
    withdrawals: set[str] = field(default_factory=set)
    waits: dict[str, Why] = field(default_factory=dict)
    approvals: list[Problem] = field(default_factory=list)
    moving_from: int | None = None
    """While copies are leaving, how many there were before."""
    handover_since: str | None = None
    awaits_others_window: bool = False
    is_giving_up: bool = False
    """Whether a copy or a replica is still to leave a cluster."""


def admit(
    inputs: Inputs,
    schedule: Schedule,
    slots: Sequence[Slot],
    gates: Gates,
    options: Mapping[str, Options],
    desired: Desired,
) -> Step:
    """Adds before it takes away, and moves before it updates."""
    guard = _Guard(inputs, schedule, slots, Budget(inputs, slots, gates), options, desired)
    for slot in guard.slots:
        if slot.copy is None:
            guard.add(slot)
    guard.withdraw()
    for slot in guard.slots:
        if slot.copy and not guard.update(slot, slot.copy):
            guard.resize(slot, slot.copy)
    return guard.finish(gates)


def gains(before: Assignment, after: Assignment) -> dict[str, int]:
    if not after.replicas.shares:
        return {}
    had = {**before.pods, **before.replicas.shares}
    return {key: n - had.get(key, 0) for key, n in after.replicas.shares.items() if n > had.get(key, 0)}


class _Guard:
    def __init__(
        self,
        inputs: Inputs,
        schedule: Schedule,
        slots: Sequence[Slot],
        budget: Budget,
        options: Mapping[str, Options],
        desired: Desired,
    ) -> None:
        self.inputs, self.goal, self.budget, self.options = inputs, inputs.goal, budget, options
        self.present, self.updated = desired.present.assignments, desired.updated.assignments
        self.evicting = schedule.request.evicting
        self.slots = sorted(slots, key=_urgency)
        self.leaving = {name: copy for name, copy in inputs.observed.items() if name not in options}
        self.step = Step(withdrawals=inputs.policies.keys() - options.keys() - self.leaving.keys())
        self.floor = ReplicaFloor(inputs, self.present, self.updated)
        self.unschedulable, self.rescheduled = desired.present.unschedulable, desired.present.rescheduled
        is_emptied = not slots or self.unschedulable is not None
        self.is_waived = schedule.choice.wanted == 0 or is_waived(inputs, is_emptied=is_emptied)
        self.totals = _totals_to_come(self.goal, slots)
        self.pause = None if self.evicting else self.goal.pause
        if self.leaving:
            self.step.moving_from = self.goal.rollout.moving_from or sum(
                not copy.replacement for copy in inputs.observed.values()
            )
        self.max_surge = amount(self.goal.spec.strategy.rolling_update.max_surge, len(slots))
        self.surge_room = self._surge_room()
        self.without_room: set[str] = set()
        self.arrivals = {slot.name: slot for slot in slots if self._is_arriving(slot)}

    def add(self, slot: Slot) -> None:
        """Where the target may not come yet, the cluster gets what its stage is on."""
        option = self.options[slot.name]
        wait = option.wait or (self.budget.wait_of(slot) if option.update else None)
        first = (
            self.updated[slot.name]
            if option.update and not wait
            else option.present and self.present[slot.name]
        )
        if first and self.surge_room <= 0:
            self.without_room.add(slot.name)
            message = f"waits for a copy to leave {some(self.leaving)}, since maxSurge is {self.max_surge}"
            self.step.waits[slot.name] = Why("MaxSurge", message)
        elif first:
            self.surge_room -= 1
            self.budget.spend(slot, on_target=first.revision == self.goal.target.index)
            self.step.writes[slot.name] = first
        elif wait:
            self.step.waits[slot.name] = wait

    def withdraw(self) -> None:
        serving = sum(map(self._counts_as_serving, self.inputs.observed.values())) if self.leaving else 0
        for name, copy in sorted(self.leaving.items(), key=lambda entry: (entry[1].serves, entry[0])):
            is_move = name in self.evicting or copy.replacement
            wait = None if is_move else self.goal.pause
            wait = (
                wait
                or (None if name in self.evicting else self.inputs.restrictions.wait_of(name))
                or self._needed(name, copy, serving - self._counts_as_serving(copy))
                or self._claimed(name, copy, None)
                or self._has_dependents(name)
            )
            if wait:
                self.step.waits[name] = wait
            else:
                serving -= self._counts_as_serving(copy)
                self.floor.take(name, None)
                self.step.withdrawals.add(name)
        self.step.is_giving_up = bool(self.leaving)

    def update(self, slot: Slot, copy: Observed) -> bool:
        name, option = slot.name, self.options[slot.name]
        wait = option.wait
        if option.update:
            after = self.updated[name]
            wait = self.budget.wait_of(slot) or self._claimed(name, copy, after)
            short = [] if wait or self.is_waived else self.floor.short_of(name, after, self.totals)
            if dropped := [key for key in short if key not in after.replicas.shares]:
                wait = _keeps_replicas(dropped)
            if not wait:
                self.budget.spend(slot, on_target=True)
                self._write(name, _keeping(copy.assignment, after, short))
                return True
        if wait:
            self.step.waits[name] = wait
        return False

    def resize(self, slot: Slot, copy: Observed) -> None:
        """A gain waits for no stage. A shrink waits until the replicas run elsewhere."""
        name, before, after = slot.name, copy.assignment, self.present[slot.name]
        if after.replicas != before.replicas:
            shrinks = [
                key for key, n in after.replicas.shares.items() if n < before.replicas.shares.get(key, 0)
            ]
            short = [] if self.is_waived else self.floor.short_of(name, after)
            short = shrinks if shrinks and self._awaited_by(slot) else short
            self.step.is_giving_up |= bool(shrinks)
            if self.pause and (gains(before, after) or not copy.gained):
                self.step.waits.setdefault(name, self.pause)
                return
            is_exempt = (self.evicting and not shrinks) or self._only_reschedules(name, before, after)
            if not is_exempt and (wait := self.inputs.restrictions.wait_of(name)):
                self.step.waits.setdefault(name, wait)
                if not self.evicting:
                    return
                short = shrinks  # a failover needs only the gains
            if short:
                self.step.waits.setdefault(name, _keeps_replicas(short))
            after = _keeping(before, after, short)
        if after.replicas.shares != before.replicas.shares and gains(before, after):
            self.budget.spend(slot, on_target=False)
        if (after.revision, after.replicas, after.labels, after.settings) != (
            before.revision,
            before.replicas,
            before.labels,
            before.settings,
        ):
            self._write(name, after)

    def finish(self, gates: Gates) -> Step:
        """A wait that nothing under way will end becomes a request for approval."""
        step, waits = self.step, self.step.waits
        step.approvals += self.budget.approvals
        handovers = {name: why for name, why in waits.items() if why.reason in ("Handover", HAS_DEPENDENTS)}
        # The deadline does not run while the other placement waits for its window.
        step.awaits_others_window = any(map(self.inputs.env.others_await_window, handovers))
        if handovers and not step.awaits_others_window:
            now = self.inputs.env.now
            step.handover_since = self.goal.rollout.handover_since or timestamp(math.ceil(now))
            waited = now - seconds_of(step.handover_since)
            if hold := handover_hold(self.goal.placement, handovers, waited, self.goal.target.index):
                step.approvals.append(hold)
        below = [name for name, why in waits.items() if why.reason in _BELOW_FLOOR]
        if below and not gates.approvals and self._is_at_rest():
            step.approvals.append(floor_hold(self.inputs, below))
        return step

    def _only_reschedules(self, name: str, before: Assignment, after: Assignment) -> bool:
        """Replicas that find no node are down, so their move is a failover."""
        if not self.rescheduled:
            return False
        changed = after.replicas.shares.items() - before.replicas.shares.items()
        return bool(changed) and all(self.rescheduled.get(key, {}).get(name) == n for key, n in changed)

    def _is_at_rest(self) -> bool:
        """Whether all copies are well, and all that is left to do waits for the floor."""
        step, behind = self.step, (*_BELOW_FLOOR, "WaitingForStage")
        return (
            not (step.writes or step.withdrawals)
            and all(why.reason in behind for why in step.waits.values())
            and all(
                slot.done or slot.drained or (slot.name in step.waits and slot.copy and slot.copy.available)
                for slot in self.slots
            )
        )

    def _write(self, name: str, assignment: Assignment) -> None:
        self.floor.take(name, assignment)
        self.step.writes[name] = assignment

    def _counts_as_serving(self, copy: Observed) -> bool:
        """Once each cluster is to run all replicas, one that has a share of none stands in for no other."""
        shares = copy.assignment.replicas.shares
        return copy.serves and (self.goal.settings.divides or not shares or any(shares.values()))

    def _surge_room(self) -> float:
        """A leaving copy takes no room if it does not serve, or is on a failed or drained cluster."""
        if self.goal.settings.divides or not self.leaving:
            return float("inf")
        staying = sum(slot.copy is not None for slot in self.slots)
        going = sum(
            name not in self.evicting and (copy.serves or copy.state is State.STARTING)
            for name, copy in self.leaving.items()
        )
        return max(self.step.moving_from or 0, len(self.slots)) + self.max_surge - staying - going

    def _is_arriving(self, slot: Slot) -> bool:
        """Whether it has yet to run a first copy, or replicas that it gains."""
        copy = slot.copy
        return copy is None or copy.arriving or bool(gains(copy.assignment, self.present[slot.name]))

    def _coming(self, besides: str = "") -> list[str]:
        """The arrivals that are on their way. One that is held back or has failed is not waited for."""
        return [
            name
            for name, slot in self.arrivals.items()
            if name != besides
            and (
                slot.copy.state in (State.STARTING, State.SERVING) if slot.copy else name in self.step.writes
            )
        ]

    def _awaited_by(self, slot: Slot) -> list[str]:
        """Two clusters with unschedulable replicas would otherwise each wait for the other to run them."""
        coming = self._coming(besides=slot.name)
        return [name for name in coming if not pending(self.arrivals[name])] if pending(slot) else coming

    def _needed(self, name: str, copy: Observed, others_serving: int) -> Why | None:
        """New before old, and never below the floor."""
        making_room = (
            len(self.step.withdrawals & self.leaving.keys()) < len(self.without_room)
            and name not in self.evicting
        )
        stays = Why(
            "WaitingForReplacement",
            f"stays until the new copy is available on {some(self.arrivals)}"
            if self.arrivals
            else "stays until enough other clusters serve",
        )
        if self._coming() and not making_room:
            return stays
        if self.is_waived or copy.idle:
            return None
        wanted = min(self.step.moving_from or 0, len(self.slots))
        has_no_surge = making_room and not self.max_surge
        is_replaced = self.arrivals.keys() <= self.without_room or has_no_surge
        least = max(wanted - (self.budget.max_unavailable if is_replaced else 0), 0 if has_no_surge else 1)
        is_short = self.unschedulable or (not has_no_surge and self.floor.short_of(name, None))
        return stays if others_serving < least or is_short else None

    def _has_dependents(self, name: str) -> Why | None:
        goal = self.goal
        is_approved = handover_token(goal.placement, goal.target.index) in goal.placement.approved
        return (
            None if is_approved or goal.only_compares else self.inputs.env.dependencies.wait_to_withdraw(name)
        )

    def _claimed(self, name: str, copy: Observed, after: Assignment | None) -> Why | None:
        """An object stays for another placement that wants it, even if that one's turn has not come."""
        claims = self.inputs.env.claims(name)
        if (
            not claims
            or handover_token(self.goal.placement, self.goal.target.index) in self.goal.placement.approved
        ):
            return None
        dropped = copy.assignment.content.objects - (
            after.content.objects if after else frozenset[Identity]()
        )
        return claimed(dropped, claims)


def _totals_to_come(goal: Goal, slots: Sequence[Slot]) -> Mapping[str, int]:
    """A workload that the target leaves to no chosen cluster is meant to go."""
    contents = {slot.target.content for slot in slots} if goal.settings.divides else set()
    return {
        key: n
        for key, n in goal.target.totals.items()
        if any(c.error or key in c.workloads for c in contents)
    }


def _urgency(slot: Slot) -> tuple[int, bool, int, str]:
    """Failing clusters first, since they have the least to lose."""
    copy = slot.copy
    return copy.state.value if copy else 0, bool(copy and copy.available), slot.stage, slot.name


def _keeping(before: Assignment, after: Assignment, keys: Sequence[str]) -> Assignment:
    """`after`, but with as many replicas of these workloads as `before` has."""
    if not keys:
        return after
    had, old, new = {**before.pods, **before.replicas.shares}, before.replicas, after.replicas
    ranges = {
        key: old.ranges.get(key, (had[key], max(had[key], high)))
        for key, (_, high) in new.ranges.items()
        if key in keys
    }
    shares = {**new.shares, **{key: had[key] for key in keys}}
    return after._replace(replicas=new._replace(shares=shares, ranges={**new.ranges, **ranges}))


def _keeps_replicas(keys: Sequence[str]) -> Why:
    return Why("WaitingForReplicas", f"keeps its replicas of {some(keys)} until other clusters run them")
