"""Plays a rollout to its end with the hub's own decision, for members that do as they are told."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from pennant_common.api.conditions import timestamp
from pennant_common.api.names import WITHDRAW
from pennant_common.api.placement_status import PendingApproval
from pennant_common.protocol.approvals import needs_approver
from pennant_common.protocol.commands import addressed
from pennant_common.protocol.reasons import some
from pennant_hub.placement.decision import Decision, decide
from pennant_hub.placement.plan.model import Environment, Goal
from pennant_hub.placement.plan.progress import aim
from pennant_hub.placement.plan.restrictions import WINDOW_CLOSED
from pennant_hub.placement.plan.stages import stage_at
from pennant_hub.placement.preview.rehearsal import Rehearsal
from pennant_hub.placement.works.orders import Annotate
from pennant_hub.placement.works.view import WorkSet


@dataclass(frozen=True)
class Step:
    """Either something to wait for, or writes that the hub makes together."""

    wait: str = ""
    stage: str = ""
    add: list[str] = field(default_factory=list)
    update: list[str] = field(default_factory=list)
    withdraw: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Forecast:
    steps: list[Step]
    end: Decision
    """The one that leaves nothing more to do."""


def content_of(works: Mapping[str, WorkSet], cluster: str) -> object:
    """Equal for equal content. None for a cluster that has no copy."""
    head = works[cluster].live if cluster in works else None
    if head is None or head.revision is None:
        return None
    return head.stamp.content, *sorted(head.stamp.shares.items()), *sorted(head.stamp.ranges.items())


def forecast(goal: Goal, env: Environment, works: Mapping[str, WorkSet]) -> Forecast:
    """Approvals are given, a pause is ended, soaks pass and windows open, each as a step that waits."""
    return _Play(goal, env, works).to_the_end()


class _Play:
    def __init__(self, goal: Goal, env: Environment, works: Mapping[str, WorkSet]) -> None:
        self.goal, self.env, self.rehearsal = goal, env, Rehearsal(works)
        self.steps: list[Step] = []
        self.recovered: set[str] = set()
        self._answer(name for name, each in works.items() if each.head and each.head.withdraw)

    def to_the_end(self) -> Forecast:
        for _ in range(200 + 8 * len(self.env.fleet)):
            decision = decide(self.goal, self.env, dict(self.rehearsal.works))
            rollout = decision.plan.rollout
            rollout = aim(rollout, self.goal.spec.strategy, rollout.latest_revision, self.goal.revisions)
            self.goal = replace(self.goal, rollout=rollout)
            if decision.orders or decision.plan.blamed:
                self._carry_out(decision)
            elif not any(
                go_on(decision)
                for go_on in (self._approve, self._resume, self._pass_time, self._await_window)
            ):
                break
        while self.steps and self.steps[-1].wait:
            self.steps.pop()
        return Forecast(self.steps, decision)

    def _carry_out(self, decision: Decision) -> None:
        before, works, step = decision.works, self.rehearsal.works, Step()
        self.rehearsal.play(decision.orders)
        for name in sorted(order.cluster for order in decision.orders):
            old, new = content_of(before, name), content_of(works, name)
            if old != new:
                (step.add if old is None else step.withdraw if new is None else step.update).append(name)
        stages, changed = self.goal.spec.strategy.stages or (), {*step.add, *step.update}
        numbers = sorted({slot.stage for slot in decision.plan.slots if stages and slot.name in changed})
        if (
            changed
            and (needed := self.goal.spec.depends_on)
            and not any(s.add or s.update for s in self.steps)
        ):
            self._wait(f"{some(each.name for each in needed)} to be available, on each cluster in its turn")
        if changed or step.withdraw:
            self.steps.append(replace(step, stage=", ".join(stage_at(stages, n).name for n in numbers)))
        withdrawn = (o.cluster for o in decision.orders if isinstance(o, Annotate) and o.key == WITHDRAW)
        self._answer([*decision.delivering, *withdrawn])

    def _answer(self, clusters: Iterable[str]) -> None:
        for name in filter(self._listens, clusters):
            self.rehearsal.answer(name, self.env.now)

    def _listens(self, name: str) -> bool:
        cluster = self.env.fleet.get(name)
        return cluster is not None and cluster.ready is True and not cluster.suspended

    def _wait(self, what: str) -> None:
        what = addressed(what, self.goal.placement.key)
        if Step(wait=what) not in self.steps[-1:]:
            self.steps.append(Step(wait=what))

    def _approve(self, decision: Decision) -> bool:
        asked = (each.approval for each in decision.approvals if each.why.reason != WINDOW_CLOSED)
        return self._grant(next(filter(None, asked), None))

    def _await_window(self, decision: Decision) -> bool:
        """Where no window is in sight, an approval is the only way on."""
        plan = decision.plan
        if (at := plan.restricted.opens_at) is None:
            return self._grant(
                next(filter(None, (each.approval for each in plan.restricted.approvals)), None)
            )
        closed = (name for name, why in plan.step.waits.items() if why.reason == WINDOW_CLOSED)
        first = [name for name in closed if (w := plan.inputs.restrictions.window(name)) and w.opens_at == at]
        self._wait(f"the window of {some(first)}, which opens at {timestamp(at)}")
        self.env = replace(self.env, now=at)
        return True

    def _grant(self, approval: PendingApproval | None) -> bool:
        placement = self.goal.placement
        if approval is None or approval.token in placement.approved:
            return False
        by = " by an approver" if needs_approver(approval.token) else ""
        self._wait(f"`pennant approve`{by}: {approval.message}")
        self.goal = replace(
            self.goal, placement=replace(placement, approved=placement.approved | {approval.token})
        )
        return True

    def _resume(self, decision: Decision) -> bool:
        if not (self.goal.spec.strategy.paused and decision.plan.step.waits):
            return False
        self._wait("`pennant rollout resume`: the rollout is paused")
        self.goal = replace(self.goal, placement=self.goal.placement.with_strategy(paused=False))
        return True

    def _pass_time(self, decision: Decision) -> bool:
        """Copies that are not available recover, and then a soak runs out."""
        plan = decision.plan
        if not plan.step.waits:
            return False
        down = {
            name for name, copy in plan.inputs.observed.items() if not copy.available and self._listens(name)
        }
        if ailing := {name for name in down - self.recovered if not decision.heads[name].report.healthy}:
            self._wait(f"{some(ailing)} to become available")
            self.recovered |= ailing
            self._answer(ailing)
            return True
        if soaking := next((stage.name for stage in plan.gates.statuses if stage.state == "Soaking"), None):
            stages = self.goal.spec.strategy.stages or ()
            seconds = next(stage.soak_seconds for stage in stages if stage.name == soaking)
            self._wait(f"stage {soaking} to soak for {seconds}s")
            self.env = replace(self.env, now=plan.gates.soak_ends_at)
        return soaking is not None
