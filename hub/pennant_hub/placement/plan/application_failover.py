"""Copies that stay unavailable on a healthy cluster: which may move, and when a cluster is tried again."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping

from pennant_common.api.conditions import seconds_of, timestamp
from pennant_common.api.placement_status import FailedCopy
from pennant_common.protocol.reasons import Why, some
from pennant_hub.placement.plan.model import Inputs, Observed
from pennant_hub.placement.plan.rebalance import Rebalance
from pennant_hub.placement.plan.schedule.failover import CopyFailure

_FIRST_BACKOFF = 600
_LONGEST_BACKOFF = 6 * 3600
_REMEMBERED = 24 * 3600
_MOST_TRIES = 3


def failing_copies(inputs: Inputs) -> dict[str, CopyFailure]:
    goal, failover = inputs.goal, inputs.goal.spec.policy.failover
    if failover is None or failover.application is None or goal.only_compares:
        return {}
    moving = {each.cluster_name for each in goal.rollout.failed_copies or () if each.retry_at is None}
    found, running = {}, _running_well(inputs)
    for name, copy in inputs.observed.items():
        if copy.available:
            continue
        cluster = inputs.env.fleet[name]
        if name in moving:
            found[name] = CopyFailure(inputs.env.now, is_moving=True)
        elif copy.trouble and cluster.ready and not (cluster.suspended or copy.is_held):
            due_at = max(copy.since, inputs.env.limits.watching_since) + failover.application.after_seconds
            found[name] = CopyFailure(due_at, _doubt(inputs, name, copy, running))
    return found


def avoided(inputs: Inputs) -> dict[str, Why]:
    """The clusters where a copy failed lately."""
    found = {}
    for each in inputs.goal.rollout.failed_copies or ():
        if inputs.env.now < _retry_time(each):
            until = f" before {each.retry_at}" if each.retry_at else " yet"
            found[each.cluster_name] = Why(
                "CopyFailed", f"a copy failed there, so it is not tried again{until}"
            )
    return found


def failed_copies(
    inputs: Inputs, failing: Mapping[str, CopyFailure], evicting: Collection[str], rebalanced: Rebalance
) -> list[FailedCopy]:
    """What the status remembers after this pass."""
    now, given_up = inputs.env.now, rebalanced.given_up
    moving = {name for name in evicting if name in failing and failing[name].is_due(now)}
    before = {each.cluster_name: each for each in inputs.goal.rollout.failed_copies or ()}
    after = []
    for name in sorted({*before, *moving, *given_up} & inputs.env.fleet.keys()):
        old = before.get(name) or FailedCopy(cluster_name=name, failures=0, retry_at=timestamp(now))
        is_new = name in given_up or (name in moving and old.retry_at is not None)
        failures, retry_at = old.failures + is_new, _retry_time(old)
        if name in moving:
            after.append(FailedCopy(cluster_name=name, failures=failures))
            continue
        if is_new or old.retry_at is None:
            retry_at = math.ceil(now) + min(_FIRST_BACKOFF << min(max(failures - 1, 0), 10), _LONGEST_BACKOFF)
        if rebalanced.takes_request and not is_new:
            retry_at = min(retry_at, math.floor(now))
        if now < retry_at + _REMEMBERED:
            after.append(FailedCopy(cluster_name=name, failures=failures, retry_at=timestamp(retry_at)))
    return after


def retry_times(failed: Collection[FailedCopy]) -> list[float]:
    return [_retry_time(each) for each in failed]


def _retry_time(failed: FailedCopy) -> float:
    return seconds_of(failed.retry_at) if failed.retry_at else math.inf


def _running_well(inputs: Inputs) -> dict[int, set[str]]:
    """For each revision that is available somewhere, the workloads that run a pod there.

    A share of none is available whatever its image, and so shows nothing.
    """
    running: dict[int, set[str]] = {}
    for copy in inputs.observed.values():
        if copy.available:
            workloads = (key for key, count in copy.assignment.pods.items() if count)
            running.setdefault(copy.assignment.revision, set()).update(workloads)
    return running


def _doubt(inputs: Inputs, name: str, copy: Observed, running: Mapping[int, set[str]]) -> Why | None:
    """Why the fault may lie in the revision, so that a move would only spread it."""
    rollout, revision = inputs.goal.rollout, copy.assignment.revision
    if revision in running and all(key in running[revision] for key, n in copy.assignment.pods.items() if n):
        return None
    if revision != rollout.stable_revision:
        message = f"revision {revision} is not stable and is available nowhere else, so it may be the cause"
        return Why("RevisionUnproven", message)
    tried = {each.cluster_name for each in rollout.failed_copies or ()} - {name}
    if copy.arriving and len(tried) >= _MOST_TRIES - 1:
        return Why("RevisionUnproven", f"it has failed on {some(tried)} too, and is available nowhere")
    return None
