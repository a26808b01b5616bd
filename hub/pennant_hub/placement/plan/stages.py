"""Which revision each cluster may have. Stages, approvals, dependencies and the pause act here."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pennant_common.api.conditions import seconds_of, timestamp
from pennant_common.api.placement_status import PendingApproval, StageStatus
from pennant_common.api.strategy import Stage
from pennant_common.protocol.reasons import Why, counted, some
from pennant_hub.placement.plan.model import Assignment, Inputs, Slot, amount, with_labels
from pennant_hub.placement.problem import Problem

_REST = Stage.model_construct(name="(rest)", max_concurrency="100%")


def stage_at(stages: Sequence[Stage], index: int) -> Stage:
    return stages[index] if index < len(stages) else _REST


def stage_of(stages: Sequence[Stage], labels: dict[str, str]) -> int:
    for index, stage in enumerate(stages):
        if stage.label_selector is None or stage.label_selector.matches(labels):
            return index
    return len(stages)


class Gate(NamedTuple):
    wait: Why | None = None
    """An earlier stage that has not passed the target, or this stage's approval."""
    room: float = math.inf
    """How many more of its clusters may start."""


@dataclass
class Gates:
    by_stage: list[Gate] = field(default_factory=list)
    statuses: list[StageStatus] = field(default_factory=list)
    approvals: list[Problem] = field(default_factory=list)
    soak_ends_at: float = math.inf
    unapproved: list[str] = field(default_factory=list)
    """The stages that were not asked for their approval, since they have no cluster."""


class Options(NamedTuple):
    """What a cluster may run, before replicas are divided."""

    present: Assignment | None
    """What it has, or can be given whatever becomes of the target."""
    update: Assignment | None = None
    """The target, if it lacks that and may have it."""
    wait: Why | None = None
    """Why it may not."""


def open_gates(inputs: Inputs, slots: Sequence[Slot]) -> Gates:
    stages = inputs.goal.spec.strategy.stages
    return _Stages(inputs, stages, slots).judge() if stages else Gates([Gate()])


def revisions_for(inputs: Inputs, slots: Sequence[Slot], gates: Gates, *, moving: bool) -> dict[str, Options]:
    """`moving` says that a failover or a drain is under way. A pause does not stop its new copies."""
    goal, options = inputs.goal, {}
    trying = [slot for slot in slots if slot.current]
    is_suspect = bool(trying) and not any(slot.done for slot in trying)
    earlier = _serving_by_stage(inputs) if any(slot.copy is None for slot in slots) else {}
    has_dependencies = inputs.env.dependencies.needed or inputs.env.dependencies.invalid
    for slot in slots:
        gate, target = gates.by_stage[slot.stage].wait, None if slot.target.content.error else slot.target
        dependency = _dependency(inputs, slot) if has_dependencies and not slot.current else None
        wait = goal.pause or gate or dependency
        if slot.copy and slot.current:
            is_open = gate is None or slot.copy.assignment.revision == goal.target.index
            options[slot.name] = Options(slot.target if is_open else slot.copy.assignment)
        elif slot.copy:
            options[slot.name] = Options(slot.copy.assignment, None if wait else target, wait)
        elif target is None or dependency or (goal.pause and not moving):
            options[slot.name] = Options(None, None, wait)
        elif known := _known_good(inputs, slot, earlier.get(slot.stage)):
            options[slot.name] = Options(known, None if wait or is_suspect else target, wait)
        else:
            options[slot.name] = Options(None, None if gate else target, gate)
    return options


def _dependency(inputs: Inputs, slot: Slot) -> Why | None:
    """A rollback does not wait, since a broken dependency may be the reason for it."""
    goal = inputs.goal
    is_rollback = slot.copy is not None and slot.copy.is_newer_than(goal.target.index)
    return None if is_rollback or goal.only_compares else inputs.env.dependencies.wait_to_change(slot.name)


def _serving_by_stage(inputs: Inputs) -> Mapping[int, int]:
    """The newest revision besides the target that is available in each stage."""
    goal, found = inputs.goal, dict[int, int]()
    for name, copy in inputs.observed.items():
        if copy.available and copy.assignment.revision != goal.target.index:
            labels = with_labels(inputs.env.fleet[name], copy.assignment.labels).labels
            stage = stage_of(goal.spec.strategy.stages or (), labels)
            found[stage] = max(found.get(stage, -1), copy.assignment.revision)
    return found


def _known_good(inputs: Inputs, slot: Slot, of_stage: int | None) -> Assignment | None:
    """A revision that has been through this cluster's stage."""
    goal = inputs.goal
    way = (goal.spec.strategy.stages or ())[: slot.stage + 1]
    is_approved = not any(stage.name in (goal.rollout.unapproved or ()) for stage in way)
    for index in (of_stage, goal.rollout.last_available if is_approved else None):
        revision = None if index in (None, goal.rollout.rolled_back_from) else goal.revisions.get(index or 0)
        if revision and not (found := goal.assignment(revision, slot.cluster)).content.error:
            return found
    return None


class _Stages:
    def __init__(self, inputs: Inputs, stages: Sequence[Stage], slots: Sequence[Slot]) -> None:
        self.goal, self.now, self.gates = inputs.goal, inputs.env.now, Gates()
        self.stages = [*stages, _REST]
        self.slots: list[list[Slot]] = [[] for _ in self.stages]
        for slot in slots:
            self.slots[slot.stage].append(slot)
        self.before = {status.name: status for status in self.goal.rollout.stages or ()}
        self.lacking = [[slot for slot in each if not slot.current] for each in self.slots]

    def judge(self) -> Gates:
        rollout, turn = self.goal.rollout, None
        has_passed = rollout.rolled_back_from is not None or rollout.last_available == self.goal.target.index
        unapproved = () if rollout.rolled_back_from is not None else rollout.unapproved or ()
        self.gates.unapproved = [
            stage.name
            for stage, slots in zip(self.stages, self.slots, strict=True)
            if stage.require_approval
            and not slots
            and (stage.name in unapproved or not has_passed)
            and self.goal.token("stage", stage.name) not in self.goal.placement.approved
        ]
        for index, stage in enumerate(self.stages):
            members = [slot for slot in self.slots[index] if not slot.drained]
            if has_passed:
                turn = turn or (self._approval(index) if stage.name in unapproved else None)
                self.gates.by_stage.append(Gate(turn))
                self._record(
                    stage,
                    members,
                    "NeedsApproval" if turn else "Complete",
                    self._soaked_since(stage),
                    always=False,
                )
                continue
            approval = None if turn else self._approval(index)
            in_flight = sum(slot.current and not slot.done for slot in members)
            room = max(amount(stage.max_concurrency, len(members)), 1) - in_flight
            self.gates.by_stage.append(Gate(turn or approval, room))
            if turn or approval:
                self._keep_waiting(stage, members, "Waiting" if turn else "NeedsApproval")
            behind = approval and Why(
                "WaitingForStage", f"waits for stage {stage.name}, which needs approval"
            )
            turn = turn or behind or self._trial(index, members)
        return self.gates

    def _approval(self, index: int) -> Why | None:
        """It is asked for even if this stage is empty or unchanged, since it guards the later ones too."""
        stage, token = self.stages[index], self.goal.token("stage", self.stages[index].name)
        changing = next(filter(None, self.lacking[index:]), None)
        if not (stage.require_approval and changing) or token in self.goal.placement.approved:
            return None
        clusters = f"{counted(len(changing), 'cluster')}: {some(slot.name for slot in changing)}"
        way = "to" if self.lacking[index] else "past"
        message = f"send revision {self.goal.target.index} {way} stage {stage.name} ({clusters})"
        approval = PendingApproval(type="Stage", token=token, message=message)
        self.gates.approvals.append(
            Problem(Why("NeedsApproval", f"run `pennant approve` to {message}"), False, approval)
        )
        return Why("NeedsApproval", f"stage {stage.name} waits for `pennant approve`")

    def _trial(self, index: int, members: list[Slot]) -> Why | None:
        """Why later stages must wait for this one, whose turn it is."""
        stage, since = self.stages[index], self._soaked_since(self.stages[index])
        if lagging := [slot.name for slot in members if not slot.done]:
            self._record(stage, members, "Progressing", since)
            return Why("WaitingForStage", f"waits for stage {stage.name}, on {some(lagging)}")
        before = self.before.get(stage.name)
        has_passed = before is not None and before.state == "Complete"
        if not has_passed and (hold := self._without_proof(index, members)):
            self._record(stage, members, "NeedsApproval", None)
            return hold
        if not (members or has_passed):
            return None
        # A comparison runs nothing, so it must not count as the soak of the apply that follows it.
        if members and not (has_passed or since or self.goal.only_compares):
            began = before.available_since if before and before.state == "Soaking" else None
            # A lapse that the hub was not there to see starts the time again, too.
            recovered = min(max(slot.copy.since for slot in members if slot.copy), self.now)
            since = timestamp(math.ceil(max(seconds_of(began) if began else self.now, recovered)))
            if stage.soak_seconds and self.now < (ends := seconds_of(since) + stage.soak_seconds):
                self.gates.soak_ends_at = ends
                self._record(stage, members, "Soaking", since)
                return Why("Soaking", f"waits for stage {stage.name} to soak until {timestamp(ends)}")
        self._record(stage, members, "Complete", since)
        return None

    def _without_proof(self, index: int, members: list[Slot]) -> Why | None:
        """A stage passes only by running the revision, which may be what made it lose its clusters."""
        stage, goal = self.stages[index], self.goal
        later = [slot for each in self.lacking[index + 1 :] for slot in each]
        if not later or (token := goal.token("skip", stage.name)) in goal.placement.approved:
            return None
        if not members and _was_on_trial(self.before.get(stage.name)):
            gap = "has no cluster left to try it"
        elif index or (goal.rollout.last_available is None and not any(slot.copy for slot in later)):
            return None
        elif not members:
            gap = "has no cluster left to try it"
        elif untried := _untried_workloads(members, later):
            gap = f"runs no pod of {some(untried)}"
        else:
            return None
        message = f"send revision {goal.target.index} on, though stage {stage.name} {gap}"
        why = Why(
            "NoCanary", f"stage {stage.name} {gap}; give it one, or run `pennant approve` to go on without"
        )
        self.gates.approvals.append(
            Problem(why, True, PendingApproval(type="Stage", token=token, message=message))
        )
        return why

    def _soaked_since(self, stage: Stage) -> str | None:
        """A stage that has soaked once need not do so again after a lapse."""
        before = self.before.get(stage.name)
        return before.available_since if before and before.state != "Soaking" else None

    def _keep_waiting(
        self, stage: Stage, members: list[Slot], state: Literal["Waiting", "NeedsApproval"]
    ) -> None:
        before = self.before.get(stage.name)
        if not members and before and _was_on_trial(before):
            self._record(stage, members, "NeedsApproval", None)
        else:
            self._record(stage, members, state, self._soaked_since(stage), always=False)

    def _record(
        self,
        stage: Stage,
        members: list[Slot],
        state: Literal["Waiting", "NeedsApproval", "Progressing", "Soaking", "Complete"],
        since: str | None,
        *,
        always: bool = True,
    ) -> None:
        if members or always:
            done = sum(slot.done for slot in members)
            self.gates.statuses.append(
                StageStatus(
                    name=stage.name, state=state, clusters=len(members), available=done, available_since=since
                )
            )


def _was_on_trial(status: StageStatus | None) -> bool:
    return status is not None and (status.state in ("Progressing", "Soaking") or lacks_proof(status))


def lacks_proof(status: StageStatus) -> bool:
    return status.state == "NeedsApproval" and not status.clusters


def _untried_workloads(canaries: list[Slot], later: list[Slot]) -> set[str]:
    """Those that the target changes on a later cluster, and of which no canary runs a pod."""
    changed = set()
    for old, new in {(slot.copy.assignment.content, slot.target.content) for slot in later if slot.copy}:
        for key, workload in new.workloads.items():
            before = old.workloads.get(key)
            if (workload.divided or workload.replicas) and (
                before is None or before.digest != workload.digest
            ):
                changed.add(key)
    totals = canaries[0].target.replicas.totals
    tried = {key for slot in canaries if slot.copy for key, n in slot.copy.assignment.pods.items() if n}
    return {key for key in changed - tried if totals.get(key) != 0}
