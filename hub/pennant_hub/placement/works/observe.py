"""Reads each cluster's copy from its Works alone. Pure."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pennant_common.protocol.work_state import NO_REPORT
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.model import (
    Assignment,
    Environment,
    Goal,
    Inputs,
    Observed,
    Slot,
    State,
    with_labels,
)
from pennant_hub.placement.revisions.revision import Fingerprint
from pennant_hub.placement.revisions.workloads import UNDIVIDED, Replicas, Shares
from pennant_hub.placement.works.builder import sealing_key
from pennant_hub.placement.works.view import WorkSet, WorkView

_UNREADABLE = Fingerprint(error="its revision cannot be read any more")


def is_member(env: Environment, cluster: str) -> bool:
    """A cluster that is leaving has its own orders, and is written nothing more."""
    return cluster in env.fleet and not env.fleet[cluster].leaving


def heads_of(works: Mapping[str, WorkSet], env: Environment) -> dict[str, WorkView]:
    """The Works in force."""
    return {name: head for name, each in works.items() if (head := each.live) and is_member(env, name)}


def needs_repair(works: WorkSet, cluster: ClusterView) -> bool:
    """A part is gone, someone edited the Work, or the member cannot read it.

    That follows a fresh join, which changes the member's key, or a downgrade of its agent.
    """
    head = works.head
    if head is None or head.refused or not works.whole:
        return True
    return bool(head.stamp.key and head.stamp.key != sealing_key(cluster))


class Reading(NamedTuple):
    """What an earlier pass over the same placement read, and from what."""

    inputs: Inputs
    works: Mapping[str, WorkSet]
    fleet: Mapping[str, ClusterView]
    """A copy, since the hub changes its own in place."""
    slots: Sequence[Slot]


def observe(
    goal: Goal,
    env: Environment,
    works: Mapping[str, WorkSet],
    heads: Mapping[str, WorkView],
    last: Reading | None = None,
) -> Inputs:
    """`last` only saves time. Most passes follow a report of one member, and the other copies stand."""
    known = _unchanged(last, goal, env, works) if last else {}
    observed = {
        name: known.get(name)
        or _observed(goal, env, head, _assignment(goal, env.fleet[name], head, head.revision), works[name])
        for name, head in heads.items()
        if head.revision is not None
    }
    slots = last.slots if last and last.inputs.goal.target is goal.target else ()
    policies = {name: head.stamp.policy for name, head in heads.items()}
    return Inputs(goal, env, observed, policies, {slot.name: slot for slot in slots if slot.name in known})


def _unchanged(
    last: Reading, goal: Goal, env: Environment, works: Mapping[str, WorkSet]
) -> dict[str, Observed]:
    """A copy follows from its Works, its cluster, the goal, and whether its `recheck_at` has come."""
    before, now, fleet = last.inputs.goal, env.now, env.fleet
    is_same = (goal.spec, goal.settings, goal.revisions) == (before.spec, before.settings, before.revisions)
    # A revision with charts changes in place, and learns what to render by being asked for each cluster.
    if not is_same or now < last.inputs.env.now or any(r.charts.releases for r in goal.revisions.values()):
        return {}
    return {
        name: copy
        for name, copy in last.inputs.observed.items()
        if now < copy.recheck_at
        and fleet.get(name) is last.fleet[name]
        and works.get(name) == last.works[name]
    }


def _assignment(goal: Goal, cluster: ClusterView, head: WorkView, index: int) -> Assignment:
    stamp, revision = head.stamp, goal.revisions.get(index)
    replicas = Replicas(stamp.shares, stamp.totals, stamp.ranges) if stamp.totals else UNDIVIDED
    if revision is None:
        return Assignment(index, goal.settings, stamp.labels, _UNREADABLE, replicas)
    cluster = with_labels(cluster, stamp.labels)
    labels = {**present, **stamp.labels} if (present := goal.labels_of(cluster, revision)) else stamp.labels
    divides = bool(stamp.totals) if revision.totals else goal.settings.divides
    fields = stamp.fields.encode() or b"{}"
    settings = goal.settings
    if (fields, divides) != (settings.work_fields, settings.divides):
        settings = settings._replace(work_fields=fields, divides=divides)
    content = revision.fingerprint(cluster, settings)
    if content.hash != stamp.content and not stamp.fields:
        # A stamp may lack the fields, since they can be too large for an annotation.
        newest = settings._replace(work_fields=goal.settings.work_fields)
        if revision.was_written_as(stamp.content, cluster, newest):
            settings, content = newest, revision.fingerprint(cluster, newest)
    return Assignment(index, settings, labels, content, replicas)


def _observed(
    goal: Goal, env: Environment, head: WorkView, assignment: Assignment, works: WorkSet
) -> Observed:
    cluster, stamp, strategy = env.fleet[head.cluster], head.stamp, goal.spec.strategy
    is_damaged = needs_repair(works, cluster)
    report = NO_REPORT if is_damaged else head.report
    pods, reported = assignment.pods, report.ready_replicas or {}
    # A member gives no counts while it runs just what the manifests say.
    running = {**pods, **stamp.shares, **reported} if reported or stamp.ranges else pods
    is_scaling_up = any(running.get(key, low) < low for key, (low, _) in stamp.ranges.items())
    is_healthy = report.healthy and not is_scaling_up

    changed_at = trusted_at = max(stamp.changed_at, head.flipped_at)
    since = max(changed_at, cluster.ready_since)
    period = strategy.rolling_update.unavailable_period_seconds if is_healthy and report.untracked else 0
    if period and cluster.ready:
        trusted_at, since = changed_at + period, since + period
        is_healthy = trusted_at <= env.now
    lost_at = cluster.nodes_lost_at if any(pods.values()) else None

    copy = Observed(assignment, stamp.content, State.SERVING, max(since, lost_at or 0), stamp.changed_in)
    copy.uid, copy.replacement, copy.gained = head.uid, stamp.replacement, stamp.gained
    copy.earlier = stamp.earlier
    copy.overestimates, copy.is_damaged = stamp.overestimates, is_damaged
    copy.arriving = stamp.arriving and not (is_healthy or report.was_available)
    if is_healthy and cluster.ready and lost_at is None:
        copy.available = True
        if goal.only_compares or not report.diff_reported.holds:
            copy.serves, copy.ready, copy.reported = True, running, running
        return copy

    deadline = copy.since + strategy.progress_deadline_seconds
    copy.overdue = deadline <= env.now
    copy.recheck_at = min((at for at in (deadline, trusted_at) if at > env.now), default=math.inf)
    if lost_at is None and report is not NO_REPORT and not report.healthy:
        copy.trouble, copy.is_held = report.trouble or "it is not available", report.held
    if not cluster.ready:
        copy.state = State.UNREACHABLE
    elif lost_at is not None:
        copy.state, copy.idle, copy.reported = State.FAILING, True, dict.fromkeys(pods, 0)
    else:
        # A Work that is about to be repaired says nothing about how long its copy has been down.
        is_late = copy.overdue and not (is_damaged and not assignment.content.error)
        has_failed = is_late or report.applied.holds is False or report.has_failed
        # Objects that a first copy could not apply may be someone else's, and so may their pods.
        is_foreign = copy.arriving and report.applied.holds is False
        _count_pods(
            copy, {} if is_foreign else reported, has_failed=has_failed, was_available=report.was_available
        )
    return copy


def _count_pods(copy: Observed, reported: Shares, *, has_failed: bool, was_available: bool) -> None:
    pods = copy.assignment.pods
    counts = [ready for key, ready in reported.items() if pods.get(key, 1)]
    copy.reported, copy.idle = reported, bool(counts) and not any(counts)
    runs = bool(counts) and all(counts)
    copy.state = State.FAILING if has_failed else State.SERVING if was_available and runs else State.STARTING
    if copy.state is not State.STARTING:
        copy.serves, copy.ready = runs and not copy.arriving, reported
