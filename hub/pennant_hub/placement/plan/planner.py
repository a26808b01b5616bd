"""One whole plan for a placement: schedule, open the stages, divide the replicas, admit."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from pennant_common.api.base import LabelSelector
from pennant_common.api.conditions import seconds_of
from pennant_common.api.placement_status import RolloutStatus
from pennant_hub.placement.plan import application_failover, holds, unschedulable
from pennant_hub.placement.plan.admit import Step, admit
from pennant_hub.placement.plan.exemptions import is_unreleased_for, restricted, waiting_for_restrictions
from pennant_hub.placement.plan.model import Inputs, Observed, Slot, State, with_labels
from pennant_hub.placement.plan.progress import prove, to_blame
from pennant_hub.placement.plan.rebalance import Rebalance, rebalance
from pennant_hub.placement.plan.replicas import Desired, assign
from pennant_hub.placement.plan.restrictions import Waiting
from pennant_hub.placement.plan.schedule.failover import (
    CopyFailure,
    Schedule,
    is_drained,
    schedule_with_failover,
)
from pennant_hub.placement.plan.schedule.request import Choice, Request
from pennant_hub.placement.plan.stages import Gates, Options, open_gates, revisions_for, stage_of
from pennant_hub.placement.problem import Problem


@dataclass(frozen=True)
class Plan:
    inputs: Inputs
    choice: Choice
    """What the policy asks for. While that is held, the schedule has other clusters."""
    schedule: Schedule
    slots: Sequence[Slot]
    gates: Gates
    desired: Desired
    step: Step
    held: Mapping[str, Problem]
    """The clusters whose new labels wait for approval."""
    approvals: Sequence[Problem]
    rollout: RolloutStatus
    blamed: str | None
    """The cluster that this plan rolls the target back for."""
    recheck_at: float
    rebalance: Rebalance
    restricted: Waiting
    """What waits for a window or an approver."""

    @property
    def request(self) -> Request:
        """What the policy asks the scheduler, even while that is held."""
        return replace(self.schedule.request, stays=False)


def make_plan(inputs: Inputs) -> Plan:
    failing = application_failover.failing_copies(inputs)
    request = _request(inputs, failing)
    draft, rebalanced = _draft(inputs, request, failing)
    if rebalanced.takes_request and request.avoided:
        # The command says that clusters where a copy failed work again. That counts once, when it is taken.
        anew = _draft(inputs, replace(request, avoided={}), failing)
        draft, rebalanced = anew if anew[1].takes_request else (draft, rebalanced)
    choice, hold = draft.schedule.choice, holds.removal_hold(inputs, draft.schedule, draft.desired.present)
    if hold:
        staying = replace(request, in_use=frozenset(inputs.observed), stays=True)
        draft, rebalanced = _draft(inputs, staying, failing)
    schedule, slots, gates = draft.schedule, draft.slots, draft.gates
    step = admit(inputs, schedule, slots, gates, draft.options, draft.desired)

    drains = (
        holds.volume_hold(inputs, name)
        for name, why in sorted(schedule.blocked.items())
        if why.reason == "RemovalHeld"
    )
    approvals = [*filter(None, [hold, *drains]), *draft.held.values(), *step.approvals, *gates.approvals]
    waiting = waiting_for_restrictions(inputs, slots, step.waits)
    approvals += waiting.approvals
    # Replicas that have yet to follow an edit are still in doubt of it.
    is_held = hold is not None or bool(rebalanced.status and rebalanced.status.edited)
    rollout, blamed = _rollout(inputs, draft, step, is_held=is_held), to_blame(inputs, slots)
    failed = application_failover.failed_copies(inputs, failing, schedule.request.evicting, rebalanced)
    rollout = rollout.model_copy(update={"rebalance": rebalanced.status, "failed_copies": failed or None})
    deadlines = [
        rebalanced.recheck_at,
        *application_failover.retry_times(failed),
        schedule.recheck_at,
        gates.soak_ends_at,
        waiting.recheck_at,
        *unschedulable.deadlines(request.policy, slots),
        *(copy.recheck_at for copy in inputs.observed.values()),
    ]
    if _is_complete(inputs, draft, step):
        rollout, stable_at = prove(
            inputs,
            slots,
            rollout.model_copy(
                update={"shortage": draft.desired.updated.shortage, "unapproved": gates.unapproved or None}
            ),
        )
        deadlines.append(stable_at)
    if blamed:
        cause = f"{blamed}: {inputs.observed[blamed].trouble}"
        given_up = {"rolled_back_from": inputs.goal.target.index, "rollback_cause": cause}
        rollout, step = rollout.model_copy(update=given_up), Step(waits=step.waits, is_giving_up=True)
    if step.handover_since:
        deadlines.append(
            seconds_of(step.handover_since) + inputs.goal.spec.strategy.progress_deadline_seconds
        )
    if step.awaits_others_window:
        deadlines.append(inputs.env.now + inputs.goal.spec.strategy.progress_deadline_seconds)
    recheck_at = min((at for at in deadlines if at > inputs.env.now), default=math.inf)
    return Plan(
        inputs,
        choice,
        schedule,
        slots,
        gates,
        draft.desired,
        step,
        draft.held,
        approvals,
        rollout,
        blamed,
        recheck_at,
        rebalanced,
        waiting,
    )


@dataclass(frozen=True)
class _Draft:
    """Where everything should be."""

    schedule: Schedule
    slots: Sequence[Slot]
    held: Mapping[str, Problem]
    gates: Gates
    options: Mapping[str, Options]
    desired: Desired


def _draft(inputs: Inputs, request: Request, failing: Mapping[str, CopyFailure]) -> tuple[_Draft, Rebalance]:
    def shortage(tried: Schedule) -> str | None:
        present = _lay_out(inputs, tried).desired.present
        return present.shortage or present.unschedulable

    schedule = schedule_with_failover(
        request,
        inputs.env.fleet,
        inputs.env.limits,
        inputs.env.now,
        copies=failing,
        volume_hold=lambda name: (hold := holds.volume_hold(inputs, name)) and hold.why,
        shortage=shortage,
    )
    rebalanced = rebalance(inputs, schedule, lambda tried: _lay_out(inputs, tried).desired.present)
    return _lay_out(inputs, rebalanced.schedule), rebalanced


def _lay_out(inputs: Inputs, schedule: Schedule) -> _Draft:
    slots, held = _slots(inputs, schedule.choice.selected)
    gates = open_gates(inputs, slots)
    options: Mapping[str, Options] = revisions_for(
        inputs, slots, gates, moving=bool(schedule.request.evicting)
    )
    options = restricted(inputs, slots, options, schedule.request.evicting)
    return _Draft(schedule, slots, held, gates, options, assign(inputs, schedule.request, slots, options))


def _slots(inputs: Inputs, chosen: Sequence[str]) -> tuple[list[Slot], dict[str, Problem]]:
    goal, fleet, slots, held = inputs.goal, inputs.env.fleet, [], {}
    stages = goal.spec.strategy.stages or ()
    drained = {name for name in chosen if fleet[name].taints and is_drained(fleet[name])}
    if len(drained) == len(chosen):  # then there is no other cluster to go by
        drained.clear()
    for name in chosen:
        cluster, copy = fleet[name], inputs.observed.get(name)
        if copy and copy.assignment.labels and (hold := holds.label_hold(inputs, cluster, copy)):
            cluster, held[name] = with_labels(cluster, copy.assignment.labels), hold
        known = inputs.known_slots.get(name)
        if known and known.cluster is cluster and known.drained == (name in drained):
            slots.append(known)
            continue
        target = goal.assignment(goal.target, cluster)
        current = (
            copy is not None
            and copy.content == target.content.hash
            and copy.assignment.replicas.totals == target.replicas.totals
            and not target.content.error
        )
        slots.append(Slot(cluster, stage_of(stages, cluster.labels), copy, target, current, name in drained))
    return slots, held


def _request(inputs: Inputs, failing: Mapping[str, CopyFailure]) -> Request:
    goal, target, observed = inputs.goal, inputs.goal.target, inputs.observed
    stages, policy = goal.spec.strategy.stages, goal.spec.policy
    empty, divides = inputs.policies.keys() - observed.keys(), policy.divides
    return Request(
        str(goal.placement.key),
        policy,
        kinds=target.kinds,
        in_use=frozenset(inputs.policies),
        sticky=frozenset(name for name, hash_ in inputs.policies.items() if hash_ == goal.policy_hash),
        unavailable=frozenset(name for name, copy in observed.items() if _is_unavailable(copy, divides)),
        evicting=frozenset(goal.rollout.evicting or ()),
        replacements=frozenset(empty | {name for name, copy in observed.items() if copy.replacement}),
        demand=lambda cluster: target.demand(cluster, goal.settings),
        room=inputs.env.room,
        renders=lambda cluster: not target.fingerprint(cluster, goal.settings).error,
        has_pods=any(workload.replicas for workload in target.workloads.values()),
        first_stage=(stages[0].label_selector or LabelSelector()) if stages else None,
        tenancy=goal.settings.tenancies.of(goal.placement.key.namespace),
        totals=target.totals if divides else {},
        is_unreleased=lambda cluster: is_unreleased_for(inputs, cluster.name),
        avoided=application_failover.avoided(inputs),
        failing=frozenset(name for name, copy in failing.items() if copy.due_at <= inputs.env.now),
    )


def _is_unavailable(copy: Observed, divides: bool) -> bool:
    """A divided copy starts again with each new share, and the choice must not turn on its own effect."""
    return copy.state in (State.FAILING, State.UNREACHABLE) if divides else not copy.available


def _is_complete(inputs: Inputs, draft: _Draft, step: Step) -> bool:
    """Whether the target is available everywhere, and has been through all stages."""
    if not draft.slots or draft.gates.approvals or draft.gates.soak_ends_at < math.inf:
        return False
    # Or a team could prove any revision elsewhere, and then bring it to that cluster as a rollback.
    if any(map(inputs.restrictions.approver, inputs.observed.keys() - draft.options.keys())):
        return False
    resized = (
        after.replicas != copy.assignment.replicas
        for name, after in step.writes.items()
        if (copy := inputs.observed.get(name))
    )
    return all(slot.done or slot.drained for slot in draft.slots) and not any(resized)


def _rollout(inputs: Inputs, draft: _Draft, step: Step, *, is_held: bool) -> RolloutStatus:
    before, policy = inputs.goal.rollout, inputs.goal.spec.policy
    return before.model_copy(
        update={
            "stages": draft.gates.statuses or None,
            "evicting": sorted(draft.schedule.request.evicting) or None,
            "stranded": sorted(draft.schedule.blocked) or None,
            "shortage": draft.desired.updated.shortage or before.shortage,
            "moving_from": step.moving_from,
            "handover_since": step.handover_since,
            "unmatched": before.unmatched if is_held else holds.unmatched(policy, inputs.env.fleet) or None,
        }
    )
