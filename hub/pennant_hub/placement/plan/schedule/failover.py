"""When a placement moves off a cluster that has failed, is tainted or drained, or cannot run its copy."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from pennant_common.api.cluster import Taint
from pennant_common.api.conditions import seconds_of
from pennant_common.api.names import TAINT_DRAINED
from pennant_common.api.policy import Policy
from pennant_common.protocol.reasons import Why, some
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.schedule.request import Choice, Request, can_move
from pennant_hub.placement.plan.schedule.scheduler import Fleet, schedule

_FROZEN = Why("FailoverFrozen", "over half of the fleet is silent, so failover is frozen")
_QUEUED = Why("MoveQueued", "it waits for its turn under the hub's limit on moves")


@dataclass(frozen=True)
class FailoverLimits:
    """What the hub as a whole allows now."""

    watching_since: float = 0.0
    """Since when the hub has had a clear view of the fleet. Time before that does not count."""
    frozen: bool = False
    """Whether over half of the fleet is silent."""
    next_move_at: float = 0.0


@dataclass(frozen=True)
class CopyFailure:
    """A copy that is unavailable, under a policy with application failover."""

    due_at: float
    doubt: Why | None = None
    """Why a move would not help."""
    is_moving: bool = False

    def is_due(self, now: float) -> bool:
        return self.due_at <= now and self.doubt is None


@dataclass(frozen=True)
class Schedule:
    request: Request
    choice: Choice
    blocked: Mapping[str, Why] = field(default_factory=dict)
    """Clusters to move off, and why the placement is still there."""
    recheck_at: float = math.inf
    failing_over_at: Mapping[str, float] = field(default_factory=dict)
    """When each unavailable copy moves, unless it recovers."""


_WELL = CopyFailure(math.inf)


def is_drained(cluster: ClusterView) -> bool:
    return any(taint.key == TAINT_DRAINED for taint in cluster.taints)


def mostly_silent(clusters: Collection[ClusterView]) -> bool:
    """Then the fault is more likely at the hub, and moving would crowd the few that are left."""
    members = [cluster for cluster in clusters if cluster.joined and not cluster.leaving]
    return 2 * sum(cluster.ready is None for cluster in members) > len(members)


def schedule_with_failover(
    request: Request,
    fleet: Fleet,
    limits: FailoverLimits,
    now: float,
    *,
    copies: Mapping[str, CopyFailure],
    volume_hold: Callable[[str], Why | None],
    shortage: Callable[[Schedule], str | None],
) -> Schedule:
    """`request.evicting` are the moves under way. Those whose cause is gone are cancelled."""
    policy = request.policy
    ailing = (
        fleet[n]
        for n in request.in_use
        if fleet[n].taints or n in copies or request.failed_since(fleet[n]) is not None
    )
    deadlines = {cluster.name: _Deadlines.of(request, cluster, limits) for cluster in ailing}
    moving = {
        name
        for name in request.evicting & deadlines.keys()
        if deadlines[name].stands(now) or (name in copies and copies[name].is_moving)
    }
    current = _schedule(request, moving if can_move(policy) else set(), fleet)
    if current.request.evicting and _no_replacement(current):
        current = _schedule(request, set(), fleet)
    due, blocked, recheck_at = set(), dict[str, Why](), math.inf
    for name in deadlines.keys() & set(current.choice.selected):
        at, copy = deadlines[name], copies.get(name, _WELL)
        is_failover = at.taint <= now or (at.health <= now and not limits.frozen)
        recheck_at = min([recheck_at, *(t for t in (at.drain, at.taint, at.health, copy.due_at) if t > now)])
        if not (is_failover or at.drain <= now or copy.is_due(now)):
            doubt = copy.doubt if copy.due_at <= now else None
            why = _FROZEN if limits.frozen and at.health < math.inf else doubt
            blocked |= {name: why} if why else {}
        elif not can_move(policy):
            blocked[name] = Why("CannotMove", f"a {policy.placement_type} placement has nowhere else to be")
        elif not is_failover and (hold := volume_hold(name)):
            blocked[name] = hold
        elif now < limits.next_move_at:
            blocked[name], recheck_at = _QUEUED, min(recheck_at, limits.next_move_at)
        else:
            due.add(name)
    # All together first, since each alone might hand its replicas to another that has failed.
    for names in [due, *({name} for name in sorted(due))] if due else ():
        if names <= current.request.evicting:
            continue
        tried = _schedule(request, names | current.request.evicting, fleet)
        obstacle = _no_replacement(tried) or shortage(tried)
        if obstacle and request.avoided and not names & copies.keys():
            # A cluster on which a copy once failed is still better than one that has failed itself.
            tried = _schedule(replace(request, avoided={}), names | current.request.evicting, fleet)
            obstacle = _no_replacement(tried) or shortage(tried)
        if obstacle:
            blocked |= dict.fromkeys(names, Why("NowhereToGo", obstacle))
        else:
            current, blocked = tried, {name: why for name, why in blocked.items() if name not in names}
    later = {name: copy.due_at for name, copy in copies.items() if copy.due_at > now and not copy.doubt}
    return replace(current, blocked=blocked, recheck_at=recheck_at, failing_over_at=later)


@dataclass(frozen=True)
class _Deadlines:
    """When each cause moves the placement. A drain is an operator's order, and needs no opt-in."""

    drain: float
    taint: float
    health: float

    @classmethod
    def of(cls, request: Request, cluster: ClusterView, limits: FailoverLimits) -> _Deadlines:
        policy, since = request.policy, request.failed_since(cluster)
        ends = [(t.key, _tolerated_until(policy, t)) for t in cluster.taints if t.effect == "NoExecute"]
        drain = min((at for key, at in ends if key == TAINT_DRAINED), default=math.inf)
        if policy.failover is None:
            return cls(drain, math.inf, math.inf)
        taint = min((at for key, at in ends if key != TAINT_DRAINED), default=math.inf)
        failed_at = math.inf if since is None else max(since, limits.watching_since)
        return cls(drain, taint, failed_at + policy.failover.after_seconds)

    def stands(self, now: float) -> bool:
        """Whether a move that has begun still has its cause."""
        return min(self.drain, self.taint) <= now or self.health < math.inf


def _schedule(request: Request, evicting: set[str], fleet: Fleet) -> Schedule:
    request = replace(request, evicting=frozenset(evicting))
    return Schedule(request, schedule(request, fleet))


def _no_replacement(tried: Schedule) -> str | None:
    choice, request = tried.choice, tried.request
    if choice.selected and (request.policy.divides or choice.fulfilled):
        return None
    others = (
        f"{name}: {why.message}" for name, why in choice.refused.items() if name not in request.evicting
    )
    return f"no other cluster can take it ({some(others, 3) or 'there is none'})"


def _tolerated_until(policy: Policy, taint: Taint) -> float:
    spans = [t.toleration_seconds for t in policy.tolerations or () if t.tolerates(taint)]
    if not spans:
        return 0.0
    if None in spans or taint.time_added is None:
        return math.inf
    return seconds_of(taint.time_added) + max(span or 0 for span in spans)
