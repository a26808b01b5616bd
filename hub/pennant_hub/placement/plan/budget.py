"""How many clusters an update may disturb at once."""

from __future__ import annotations

from collections.abc import Sequence

from pennant_common.api.placement_status import PendingApproval
from pennant_common.protocol.reasons import Why, some
from pennant_hub.placement.plan.model import Inputs, Observed, Slot, State, amount
from pennant_hub.placement.plan.stages import Gates, stage_at
from pennant_hub.placement.problem import Problem


class Budget:
    """`maxUnavailable`, and each stage's `maxConcurrency`. A drained cluster is in neither count."""

    def __init__(self, inputs: Inputs, slots: Sequence[Slot], gates: Gates) -> None:
        self._goal, self._observed = inputs.goal, inputs.observed
        self.max_unavailable = amount(self._goal.spec.strategy.rolling_update.max_unavailable, len(slots))
        self.approvals: list[Problem] = []
        self._room = [gate.room for gate in gates.by_stage]
        self._is_proven = any(slot.done for slot in slots)
        down = [
            (slot, slot.copy)
            for slot in slots
            if slot.copy and not slot.drained and _is_down(slot, slot.copy)
        ]
        self._down = {slot.name for slot, _ in down}
        self._failing = {slot.name for slot, copy in down if copy.state is State.FAILING}
        self._in_flight = {slot.name for slot, _ in down if slot.current}
        self._exceeded: Why | None = None

    def wait_of(self, slot: Slot) -> Why | None:
        """Why the cluster cannot be given the target now."""
        copy, rollout = slot.copy, self._goal.rollout
        if copy is None:
            return self._stage_is_full(slot)
        is_broken = copy.trouble and copy.is_newer_than(rollout.stable_revision)
        if (copy.state is State.UNREACHABLE or slot.drained) and not (self._is_proven or is_broken):
            # Nothing would stop an untried revision from reaching all such clusters at once.
            return Why(
                "Unproven", f"waits for revision {self._goal.target.index} to be available on another cluster"
            )
        if copy.state is State.UNREACHABLE or (slot.drained and not copy.serves):
            return None
        if copy.state is State.FAILING and (copy.idle or copy.is_newer_than(rollout.stable_revision)):
            return None
        # An update is made in place, so no surge can cover for it: 0 means one at a time.
        most = max(self.max_unavailable, 1)
        if _is_on_trial(copy, rollout.last_available) and len(self._in_flight) < most:
            return self._stage_is_full(slot)
        if len(self._down) - (slot.name in self._down) < most:
            return self._stage_is_full(slot)
        if not self._in_flight and self._down - self._failing <= {slot.name}:
            return self._stage_is_full(slot) or self._last_serving(slot, copy)
        return self._no_room()

    def spend(self, slot: Slot, *, on_target: bool) -> None:
        if not slot.drained:
            self._down.add(slot.name)
            self._failing.discard(slot.name)
            self._exceeded = None
        if on_target and not slot.drained:
            self._in_flight.add(slot.name)
            self._room[slot.stage] -= 1

    def _no_room(self) -> Why:
        if self._exceeded is None:
            message = f"waits for {some(self._down)}, since maxUnavailable is {self.max_unavailable}"
            if stuck := self._down - self._in_flight:
                message += (
                    f"; if {min(stuck)} does not recover, `pennant drain {min(stuck)}` is the way past it"
                )
            self._exceeded = Why("MaxUnavailable", message)
        return self._exceeded

    def _stage_is_full(self, slot: Slot) -> Why | None:
        if self._room[slot.stage] > 0 or slot.drained:
            return None
        stage = stage_at(self._goal.spec.strategy.stages or (), slot.stage)
        return Why("MaxConcurrency", f"waits for its turn in stage {stage.name}")

    def _last_serving(self, slot: Slot, copy: Observed) -> Why | None:
        """Failing clusters have used up the budget, and still one cluster may try the revision."""
        others = (other for name, other in self._observed.items() if name != slot.name)
        token = self._goal.token("last")
        if not copy.serves or any(other.serves for other in others) or token in self._goal.placement.approved:
            return None
        message = (
            f"send revision {self._goal.target.index} to {slot.name}, the only cluster that still serves"
        )
        why = Why(
            "LastServingCopy",
            f"{some(self._failing - {slot.name})} failed; run `pennant approve` to {message}",
        )
        self.approvals.append(Problem(why, True, PendingApproval(type="Stage", token=token, message=message)))
        return why


def _is_down(slot: Slot, copy: Observed) -> bool:
    """A copy that is short of a pod still serves. On the target it counts, since that may be the cause."""
    return copy.state is not State.SERVING or (slot.current and not copy.available)


def _is_on_trial(copy: Observed, last_available: int | None) -> bool:
    """Whether an update has taken it down, so that it holds a place that a newer revision can use.

    One that is only resized or repaired took no place.
    """
    is_updating = bool(copy.trouble) and not copy.arriving and copy.is_newer_than(last_available)
    return copy.state is State.STARTING and (copy.idle or is_updating or last_available is None)
