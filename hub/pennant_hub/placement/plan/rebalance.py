"""When copies and replicas move to better clusters, although nothing drives them off those that they have.

A move is decided once and stored in the status, since it changes the free capacity that it was decided by.
It then only changes what the scheduler is asked. So it passes the same gates and the same guard as an edit.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from pennant_common.api.conditions import seconds_of, timestamp
from pennant_common.api.names import short_hash
from pennant_common.api.placement_status import RebalanceMove, RebalanceStatus
from pennant_common.protocol.reasons import Why, some
from pennant_hub.placement.plan import holds
from pennant_hub.placement.plan.model import Inputs, State
from pennant_hub.placement.plan.rebalance_start import Delay, delay_of
from pennant_hub.placement.plan.replicas import Division
from pennant_hub.placement.plan.schedule.failover import Schedule
from pennant_hub.placement.plan.schedule.filters import refusal_as_new
from pennant_hub.placement.plan.schedule.preference import better_choice, contenders
from pennant_hub.placement.plan.schedule.request import ShareSearch, can_move
from pennant_hub.placement.plan.schedule.scheduler import schedule

_MARGIN = 2  # how much more room a cluster must have than its share suggests, before replicas move unasked
_MOST_SHARES = 5000  # keeps the status far below etcd's limit; the next move takes the other workloads
_VOLUMES = Why("HasVolumes", "a rebalance leaves its copy alone, since it has volume claims")


class _Cause(Enum):
    COMMAND = auto()
    EDIT = auto()
    POLICY = auto()


@dataclass(frozen=True)
class Rebalance:
    schedule: Schedule
    status: RebalanceStatus | None = None
    notes: Mapping[str, Why] = field(default_factory=dict)
    """By cluster: what is going to move, or why it does not."""
    given_up: Collection[str] = ()
    """The clusters on which the move has failed."""
    recheck_at: float = math.inf
    is_automatic_start: bool = False
    takes_request: bool = False
    """Whether this pass carries out a `pennant rebalance`, which may have had to wait."""


def rebalance(inputs: Inputs, base: Schedule, divide: Callable[[Schedule], Division]) -> Rebalance:
    """`base` is the schedule with failover and drains, which go first."""
    goal, request = inputs.goal, base.request
    before, policy = goal.rollout.rebalance, request.policy
    if request.stays:
        return Rebalance(base, before)
    # Any edit that judges the clusters again may have reordered the groups.
    is_edited = bool(
        policy.divides
        and policy.groups
        and (request.in_use - request.sticky).intersection(base.choice.selected)
    )
    if before is None and not (policy.rebalance or goal.asks_to_rebalance or is_edited):
        return Rebalance(base)
    status = before or RebalanceStatus()
    if is_edited:
        status = status.model_copy(update={"edited": True, "move": None})
    planner = _Planner(inputs, base, divide, status)
    found = planner.follow(status.move) if status.move else planner.begin()
    if goal.asks_to_rebalance and found.status and found.status.request == goal.placement.rebalance:
        return replace(found, takes_request=True)
    return found if found.status and found.status.dump() else replace(found, status=None)


class _Planner:
    def __init__(
        self, inputs: Inputs, base: Schedule, divide: Callable[[Schedule], Division], status: RebalanceStatus
    ) -> None:
        self.inputs, self.goal, self.fleet, self.now = inputs, inputs.goal, inputs.env.fleet, inputs.env.now
        self.base, self.divide, self.status = base, divide, status
        self.request, self.policy = base.request, base.request.policy
        self.notes: dict[str, Why] = {}

    def follow(self, move: RebalanceMove) -> Rebalance:
        """Goes on with a move, or ends it. A cancelled move takes back what it added."""
        failed = [
            name
            for name in move.gaining
            if (copy := self.inputs.observed.get(name)) and copy.state is State.FAILING
        ]
        moved = self._with(move)
        if self._is_finished(move, moved):
            return self._ended(None)
        if why := self._obstacle(move, failed):
            return replace(self._ended(why), given_up=failed)
        waiting = {name: at for name, at in (self.status.preferred or {}).items() if not self._refusal(name)}
        return self._result(moved, preferred=waiting or None)

    def begin(self) -> Rebalance:
        if not (can_move(self.policy) and self.inputs.observed):
            return self._result(self.base, request=self._handled, moved=None, edited=None, preferred=None)
        if self.status.edited:
            return self._at_once(_Cause.EDIT, edited=None)
        if self.goal.asks_to_rebalance:
            return self._at_once(_Cause.COMMAND, request=self._handled, cancelled=None)
        if self.policy.rebalance is None or self._other_move():
            return self._result(self.base, preferred=None)
        return self._in_time(self.policy.rebalance.after_seconds)

    def _at_once(self, cause: _Cause, **done: object) -> Rebalance:
        # An edit may drop clusters too, and both are one move.
        if wait := self._unsettled() if cause is _Cause.EDIT else self._other_move():
            why = Why("RebalanceWaiting", f"a rebalance waits for {wait}")
            self.notes = dict.fromkeys(self.base.choice.selected, why)
            return self._result(self.base, preferred=None)
        move = self._search(cause, self.fleet.keys())
        if cause is _Cause.COMMAND:
            done["moved"] = bool(move)
        return self._result(self._with(move) if move else self.base, move=move, preferred=None, **done)

    def _in_time(self, after_seconds: int) -> Rebalance:
        """A cluster's time starts again whenever it is not healthy, or not the better one."""
        among = contenders(self.policy, self.base.choice.selected, self.fleet)
        best, known = self._search(_Cause.POLICY, among), self.status.preferred or {}
        since = {
            name: max(seconds_of(known[name]) if name in known else math.ceil(self.now), ready_since)
            for name, ready_since in ((n, self.fleet[n].ready_since) for n in (best.gaining if best else ()))
        }
        preferred = {name: timestamp(at) for name, at in since.items()}
        due = {name for name, at in since.items() if at + after_seconds <= self.now}
        if self.policy.topology_spread_constraints and due != since.keys():
            due = set()  # a part of the move could break the spread, and the next move would undo it
        wait = self._wait()
        move = self._due_move(best, due) if best and due and not wait else None
        delay = Delay(f"after {wait}") if wait else move and self._delay(move)
        for name in since:
            when = delay.when if delay and name in due else f"at {timestamp(since[name] + after_seconds)}"
            self.notes[name] = Why("Preferred", f"it is preferred, and a rebalance moves work to it {when}")
        if move and not delay:
            self.notes = {name: why for name, why in self.notes.items() if name not in move.gaining}
            rest = {name: at for name, at in preferred.items() if name not in move.gaining}
            started = self._result(self._with(move), move=move, preferred=rest or None, cancelled=None)
            return replace(started, is_automatic_start=True)
        times = [at + after_seconds for at in since.values()]
        if due:
            windows = filter(None, map(self.inputs.restrictions.window, due))
            times += [self.inputs.env.limits.next_move_at, *(each.recheck_at for each in windows)]
            times += [delay.recheck_at] if delay else []
        recheck_at = min((at for at in times if at > self.now), default=math.inf)
        return replace(self._result(self.base, preferred=preferred or None), recheck_at=recheck_at)

    def _due_move(self, best: RebalanceMove, due: set[str]) -> RebalanceMove | None:
        """A cluster that may change now does not wait for those that may not."""
        free = {name for name in due if self.inputs.restrictions.of(name) is None}
        is_divisible = free and free != due and not self.policy.topology_spread_constraints
        if is_divisible and (move := self._search(_Cause.POLICY, free)):
            return move
        return best if due == set(best.gaining) else self._search(_Cause.POLICY, due)

    def _delay(self, move: RebalanceMove) -> Delay | None:
        """PickAll takes a whole group, so a move may add more clusters than those that caused it."""
        others = set(self._with(move).choice.selected).difference(self.base.choice.selected, move.gaining)
        if unable := [
            name
            for name in others
            if not (self.request.has_room(self.fleet[name]) and self._may_gain(name, _Cause.POLICY))
        ]:
            return Delay(f"once {some(unable)} in the same group can run a copy too")
        return delay_of(self.inputs.restrictions, {*move.gaining, *others}, self._giving(move))

    def _search(self, cause: _Cause, among: Collection[str]) -> RebalanceMove | None:
        """Only a person can say that a copy may leave its volumes. For an edit, a hold asks them."""
        candidates = {name for name in among if self._may_gain(name, cause)}
        # Taking work off a cluster that has failed is failover, which has a field and a wait of its own.
        staying = {
            name
            for name in self.base.choice.selected
            if self.request.failed_since(self.fleet[name]) is not None
        }
        move = self._best_move(cause, candidates, staying)
        if move is None or cause is _Cause.EDIT:
            return move
        with_data = {
            name for name, copy in self.inputs.observed.items() if holds.leaves_data(self.inputs, copy)
        }
        if kept := with_data & self._giving(move):
            self.notes |= dict.fromkeys(kept, _VOLUMES)
            return self._best_move(cause, candidates, staying | with_data)
        return move

    def _best_move(self, cause: _Cause, candidates: set[str], staying: set[str]) -> RebalanceMove | None:
        chosen, leaving, arriving = set(self.base.choice.selected), set[str](), set[str]()
        if cause is not _Cause.EDIT:
            roomy = (self.fleet[n] for n in candidates if n in chosen or self.request.has_room(self.fleet[n]))
            clusters = [self.fleet[name] for name in chosen]
            leaving, arriving = better_choice(
                self.request, clusters, list(roomy), staying, by_command=cause is _Cause.COMMAND
            )
        if not (leaving or self.policy.divides):
            return None
        move = RebalanceMove(basis=self._basis, leaving=sorted(leaving) or None, gaining=sorted(arriving))
        margin = {_Cause.EDIT: 0, _Cause.COMMAND: 1, _Cause.POLICY: _MARGIN}[cause]
        moved, search = self._with(move), ShareSearch(frozenset(candidates), frozenset(staying), margin)
        division = self.divide(replace(moved, request=replace(moved.request, search=search)))
        if obstacle := leaving and (division.shortage or division.unschedulable):
            self.notes |= dict.fromkeys(leaving, Why("NowhereToGo", f"a rebalance leaves it: {obstacle}"))
            return self._best_move(cause, candidates & chosen, staying | leaving)
        shares: dict[str, dict[str, int]] = {}
        for key, split in division.rebalanced.items():
            if sum(map(len, shares.values())) < _MOST_SHARES:
                shares[key] = {name: share for name, share in split.items() if share}
                arriving |= {name for name, share in split.items() if share > self._share(name, key)}
        update = {"gaining": sorted(arriving), "replicas": shares or None}
        return move.model_copy(update=update) if leaving or shares else None

    def _with(self, move: RebalanceMove) -> Schedule:
        leaving = frozenset(move.leaving or ())
        request = replace(
            self.request,
            sticky=self.request.sticky.union(move.gaining) - leaving,
            rebalancing=leaving,
            shares=move.replicas or {},
        )
        choice = schedule(request, self.fleet) if leaving else self.base.choice
        blocked = {name: why for name, why in self.base.blocked.items() if name not in leaving}
        return replace(self.base, request=request, choice=choice, blocked=blocked)

    def _is_finished(self, move: RebalanceMove, moved: Schedule) -> bool:
        """Whether no cluster has anything left to give up."""
        if any(name in self.inputs.policies for name in move.leaving or ()):
            return False
        if not (move.replicas and self._giving(move)):
            return True
        desired = self.divide(moved).assignments
        return move.basis == self._basis and all(
            name in desired and desired[name].replicas.shares.get(key, 0) == self._share(name, key)
            for name in moved.choice.selected
            for key in move.replicas
        )

    def _obstacle(self, move: RebalanceMove, failed: Collection[str]) -> str | None:
        if self.request.evicting:
            return f"the placement had to move off {some(self.request.evicting)}"
        if move.basis != self._basis:
            return "the placement changed"
        if failed:
            return f"its copy failed on {some(failed)}"
        refused = (f"{name} was ruled out: {why}" for name in move.gaining if (why := self._refusal(name)))
        return next(refused, None)

    def _ended(self, cancelled: str | None) -> Rebalance:
        ended = self._result(self.base, move=None, cancelled=cancelled)
        return replace(ended, recheck_at=self.now + 1)  # another may be due

    def _result(self, schedule_: Schedule, **update: object) -> Rebalance:
        return Rebalance(schedule_, self.status.model_copy(update=update), self.notes)

    def _may_gain(self, name: str, cause: _Cause) -> bool:
        """Unasked, it goes only where nothing is known to be in its way."""
        copy = self.inputs.observed.get(name)
        if self._refusal(name) or (copy and copy.state is State.FAILING):
            return False
        if cause is not _Cause.POLICY:
            return True
        return copy.available if copy else self.inputs.env.dependencies.wait_to_change(name) is None

    def _refusal(self, name: str) -> str | None:
        cluster = self.fleet.get(name)
        if cluster is None or self.request.failed_since(cluster) is not None or cluster.suspended:
            return "it is not Ready, or is suspended"
        if why := refusal_as_new(self.request, cluster):
            return why.message
        return None if self.request.renders(cluster) else "an override or a chart fails for it"

    def _unsettled(self) -> str | None:
        """Replicas are rebalanced only while all clusters agree on how many there are."""
        if self.request.evicting:
            return f"the move off {some(self.request.evicting)}"
        totals = (copy.assignment.replicas.totals for copy in self.inputs.observed.values())
        is_scaling = self.policy.divides and any(each != self.goal.target.totals for each in totals)
        return "the rollout" if is_scaling else None

    def _other_move(self) -> str | None:
        observed = self.inputs.observed
        is_moving = not observed.keys() <= set(self.base.choice.selected) or any(
            copy.replacement or copy.gained for copy in observed.values()
        )
        return self._unsettled() or ("the move that is under way" if is_moving else None)

    def _wait(self) -> str | None:
        """What an automatic move waits for. In mid-rollout it could take a stage's clusters away."""
        goal, limits = self.goal, self.inputs.env.limits
        if goal.pause or goal.rollout.last_available != goal.target.index:
            return "the pause" if goal.spec.strategy.paused else "the rollout"
        if limits.frozen:
            return "most of the fleet is back"
        return "its turn under the hub's limit on moves" if self.now < limits.next_move_at else None

    def _giving(self, move: RebalanceMove) -> set[str]:
        shrinking = (
            name
            for key, split in (move.replicas or {}).items()
            for name in self.inputs.observed
            if self._share(name, key) > split.get(name, 0)
        )
        return {*(move.leaving or ()), *shrinking}

    def _share(self, name: str, key: str) -> int:
        copy = self.inputs.observed.get(name)
        return copy.assignment.replicas.shares.get(key, 0) if copy else 0

    @property
    def _handled(self) -> str | None:
        return self.goal.placement.rebalance

    @property
    def _basis(self) -> str:
        totals = sorted(self.goal.target.totals.items()) if self.policy.divides else ()
        return short_hash(f"{self.policy.model_dump_json(exclude_defaults=True)}{totals}")
