"""Applies windows and approvers to what each cluster may run. Only a rollback and a failover are exempt.

A team can ask for either, so each may bring only what the Works show to have run already.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import orjson

from pennant_common.api.names import short_hash
from pennant_common.protocol.reasons import Why, some
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.model import Assignment, Goal, Inputs, Observed, Slot
from pennant_hub.placement.plan.restrictions import Waiting
from pennant_hub.placement.plan.stages import Options
from pennant_hub.placement.revisions.workloads import Shares

# The team sets `stableAfterSeconds`, so that field cannot be the only limit on a rollback with no approver.
_UNASKED_ROLLBACK_SECONDS = 3600


def restricted(
    inputs: Inputs, slots: Sequence[Slot], options: Mapping[str, Options], evicting: Collection[str]
) -> Mapping[str, Options]:
    restrictions, changed = inputs.restrictions, {}
    room = _replacements_due(inputs, slots, evicting)
    for slot in slots:
        option = options[slot.name]
        if slot.current or not restrictions.apply_to(slot.cluster):
            continue
        if slot.copy:
            if option.update and (wait := _wait_to_update(inputs, slot, slot.copy)):
                changed[slot.name] = Options(option.present, None, wait)
        elif (wait := restrictions.wait_of(slot.name)) is None:
            if option.present and not _is_released(inputs, slot, option.present):
                changed[slot.name] = Options(None, None if option.wait else slot.target, option.wait)
        elif room > 0 and (replacement := _replacement(inputs, slot, option)):
            changed[slot.name], room = replacement, room - 1
        elif option.present or option.update:
            changed[slot.name] = Options(None, None, option.wait or wait)
    return {**options, **changed} if changed else options


def earlier_contents(
    goal: Goal, cluster: ClusterView, copy: Observed | None, given: Assignment
) -> tuple[str, ...]:
    """Where a rollback may go afterwards: what the cluster has now, and proven revisions that it had."""
    if copy is None:
        return ()
    if (copy.content, copy.assignment.replicas.totals) == (given.content.hash, given.replicas.totals):
        return copy.earlier
    last = _identity(copy.content, copy.assignment.replicas.totals)
    indexes = {goal.rollout.rollback_to, goal.rollout.last_available} if copy.earlier else set()
    proven = (goal.assignment(goal.revisions[i], cluster) for i in goal.revisions if i in indexes)
    kept = {_identity(each.content.hash, each.replicas.totals) for each in proven}.intersection(copy.earlier)
    return tuple(sorted({last, *kept}))


def is_unreleased_for(inputs: Inputs, name: str) -> bool:
    """Whether a failover to it would wait, since it needs an approver and no such cluster has a copy."""
    restrictions = inputs.restrictions
    return bool(restrictions.approver(name)) and not any(map(restrictions.needs_approver, inputs.observed))


def waiting_for_restrictions(inputs: Inputs, slots: Sequence[Slot], waits: Mapping[str, Why]) -> Waiting:
    goal, lacking = inputs.goal, {slot.name for slot in slots if not slot.current} if waits else set()

    def describe(names: Sequence[str]) -> str:
        chosen = {slot.name for slot in slots}
        changes = {
            f"send revision {goal.target.index} to": [name for name in names if name in lacking],
            "change the replicas on": [name for name in names if name in chosen and name not in lacking],
            "withdraw from": [name for name in names if name not in chosen],
        }
        return " and ".join(f"{what} {some(clusters)}" for what, clusters in changes.items() if clusters)

    return inputs.restrictions.waiting(waits, describe, lacking)


def _wait_to_update(inputs: Inputs, slot: Slot, copy: Observed) -> Why | None:
    """Going back from a revision that has proven itself is a new decision, which an approver must share."""
    goal, restrictions = inputs.goal, inputs.restrictions
    is_rollback = (
        goal.target.index < copy.assignment.revision
        and _identity(slot.target.content.hash, slot.target.replicas.totals) in copy.earlier
    )
    if not is_rollback:
        return restrictions.wait_of(slot.name)
    has_lasted = copy.available and inputs.env.now - copy.since >= _UNASKED_ROLLBACK_SECONDS
    is_unproven = goal.target.index in (goal.rollout.rollback_to, goal.rollout.last_available)
    found = None if is_unproven and not has_lasted else restrictions.approver(slot.name)
    return found.why if found else None


def _replacements_due(inputs: Inputs, slots: Sequence[Slot], evicting: Collection[str]) -> int:
    """How many copies a failover has yet to add. Any more come of an edit that was made meanwhile."""
    if not evicting:
        return 0
    before = inputs.goal.rollout.moving_from or sum(not c.replacement for c in inputs.observed.values())
    return min(len(evicting), before - sum(slot.copy is not None for slot in slots))


def _replacement(inputs: Inputs, slot: Slot, option: Options) -> Options | None:
    if option.present and _is_released(inputs, slot, option.present):
        return Options(option.present, None, option.wait)
    target = option.update
    runs = target and any(copy.assignment.revision == target.revision for copy in inputs.observed.values())
    return Options(None, target) if target and runs and _is_released(inputs, slot, target) else None


def _is_released(inputs: Inputs, slot: Slot, given: Assignment) -> bool:
    """Whether a first copy needs no approver, has one, or is what another cluster that needs one runs."""
    goal, restrictions = inputs.goal, inputs.restrictions
    if not restrictions.needs_approver(slot.name):
        return True
    if given.revision == goal.target.index and restrictions.approver(slot.name) is None:
        return True
    # A cluster that a revision leaves unchanged takes its number unasked, so the number alone proves nothing.
    was_released = restrictions.was_released(goal.revisions[given.revision])
    return any(
        (copy.content, copy.assignment.replicas.totals) == (given.content.hash, given.replicas.totals)
        or (
            was_released
            and (copy.assignment.revision, copy.assignment.settings) == (given.revision, given.settings)
        )
        for name, copy in inputs.observed.items()
        if restrictions.needs_approver(name)
    )


def _identity(content: str, totals: Shares) -> str:
    return short_hash(content + orjson.dumps(sorted(totals.items())).decode()) if totals else content[:10]
