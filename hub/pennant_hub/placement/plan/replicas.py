"""Divides the replicas of each workload between the chosen clusters."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pennant_common.api.policy import ReplicaWeight
from pennant_common.protocol.reasons import counted
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.apportion import fill, trim
from pennant_hub.placement.plan.groups import Member, by_group, group_totals, rebalanced
from pennant_hub.placement.plan.model import Assignment, Inputs, Slot
from pennant_hub.placement.plan.room import UNLIMITED, Room
from pennant_hub.placement.plan.schedule.request import Request, group_of, tie_break
from pennant_hub.placement.plan.stages import Options
from pennant_hub.placement.plan.unschedulable import Moves, has_fallen_short, pending, trusted_fits
from pennant_hub.placement.revisions.pods import Replica
from pennant_hub.placement.revisions.workloads import Range, Replicas

_NO_TAKER = "an override deletes or fails for {} on every other cluster"
# What the Kubernetes scheduler assumes when it ranks nodes for a pod without requests.
_DEFAULT_MILLICORES = 100


@dataclass(frozen=True)
class Division:
    assignments: Mapping[str, Assignment] = field(default_factory=dict)
    shortage: str | None = None
    """Shares always sum to the total, so some may have been given out with no room for them."""
    unschedulable: str | None = None
    """Replicas that run now, and that overrides keep from every chosen cluster."""
    rebalanced: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """The shares of each workload for which the request's search has found better ones."""
    rescheduled: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """By workload, the shares that the move of unschedulable replicas would give by itself."""


@dataclass(frozen=True)
class Desired:
    present: Division
    """If no cluster changes its revision. A move follows this, so it carries no edit past a gate."""
    updated: Division
    """If all do that may."""


def assign(
    inputs: Inputs, request: Request, slots: Sequence[Slot], options: Mapping[str, Options]
) -> Desired:
    present = {name: found for name, each in options.items() if (found := each.present or each.update)}
    updates = {name: each.update for name, each in options.items() if each.update}
    now = _Divider(inputs, request, slots, present, updates).divide()
    return Desired(now, _Divider(inputs, request, slots, present | updates, {}).divide() if updates else now)


def weight_of(weights: Sequence[ReplicaWeight], cluster: ClusterView) -> int:
    for entry in weights:
        selector = entry.label_selector
        if selector.matches(cluster.labels) if selector else cluster.name in (entry.cluster_names or ()):
            return entry.weight
    return 0


class _Divider:
    """Each cluster's share comes from the total of its own revision, as if all clusters had that revision."""

    def __init__(
        self,
        inputs: Inputs,
        request: Request,
        slots: Sequence[Slot],
        given: Mapping[str, Assignment],
        upcoming: Mapping[str, Assignment],
    ) -> None:
        self.goal, self.observed, self.request = inputs.goal, inputs.observed, request
        self.slots, self.given, self.upcoming = {slot.name: slot for slot in slots}, given, upcoming
        self.fleet, policy = inputs.env.fleet, request.policy
        self.weights = policy.replicas.weights if policy.replicas and not request.stays else None
        self.room: dict[str, Room] = {}
        self.moves = Moves(inputs, request, slots if policy.divides else (), given)
        self.shortages: list[str] = []
        self.unschedulable: str | None = None
        self.rebalanced: dict[str, dict[str, int]] = {}
        self.rescheduled: dict[str, dict[str, int]] = {}

    def divide(self) -> Division:
        if not self.request.policy.divides:
            return Division(self.given, unschedulable=self._left_behind())
        for name, slot in self.slots.items():
            self.room[name] = (
                Room() if self.request.is_closed(slot.cluster) else self.request.room(slot.cluster)
            )
        shares: dict[str, dict[str, int]] = {name: {} for name in self.given}
        ranges: dict[str, dict[str, Range]] = {name: {} for name in self.given}
        for key in sorted({key for each in self.given.values() for key in each.replicas.totals}):
            split = self._split(key)
            for name, range_ in self._ranges(key, split).items():
                ranges[name][key] = range_
            for name, share in split.items():
                shares[name][key] = share
        assignments = {
            name: each
            if each.content.error
            else each._replace(replicas=Replicas(shares[name], each.replicas.totals, ranges[name]))
            for name, each in self.given.items()
        }
        shortage = "; ".join(self.shortages[:5]) or None
        return Division(assignments, shortage, self.unschedulable, self.rebalanced, self.rescheduled)

    def _left_behind(self) -> str | None:
        """A workload that the target would keep on a leaving cluster, and that no chosen one gets."""
        for name in self.observed.keys() - self.slots.keys() if self.slots else ():
            stays = self.goal.target.fingerprint(self.fleet[name], self.goal.settings).workloads
            for key, pods in self.observed[name].assignment.pods.items():
                if pods and key in stays and not any(self._gets(other, key) for other in self.slots):
                    return _NO_TAKER.format(key)
        return None

    def _gets(self, name: str, key: str) -> bool:
        given = self.given.get(name)
        return key in self.slots[name].target.content.workloads or bool(given and key in given.pods)

    def _split(self, key: str) -> dict[str, int]:
        held = {name: copy.assignment.replicas.shares.get(key, 0) for name, copy in self.observed.items()}
        names = sorted(
            (name for name, each in self.given.items() if _divides(each, key)),
            key=lambda n: tie_break(key, n),
        )
        # A cluster whose update drops the workload keeps its share until the others have taken it over.
        leaving = {name for name in names if name in self.upcoming and not _divides(self.upcoming[name], key)}
        takers = [name for name in names if name not in leaving] or names
        if not takers:
            if any(share for name, share in held.items() if name not in self.slots):
                self.unschedulable = _NO_TAKER.format(key)
            return {}
        # A copy whose revision does not render any more cannot be written, and so keeps what it has.
        fixed = sum(held.get(name, 0) for name, each in self.given.items() if each.content.error)
        newest = self.given[max(takers, key=lambda name: self.given[name].revision)]
        shares: dict[str, int] = {}
        for index in {self.given[name].revision for name in takers}:
            group = [name for name in takers if self.given[name].revision == index]
            total = self.given[group[0]].replicas.totals[key]
            if (self.weights and not self.request.policy.groups) or total == newest.replicas.totals[key]:
                among = [
                    name for name in self.slots if name not in leaving and self._would_run(index, name, key)
                ]
                whole = self._share_out(
                    key,
                    max(total - fixed, 0),
                    sorted({*among, *group}, key=lambda n: tie_break(key, n)),
                    held,
                    group,
                )
                shares |= {name: whole[name] for name in group}
            else:
                shares |= {name: held.get(name, 0) for name in group}
        whole_copies = sum(
            each.pods.get(key, 0) for each in self.given.values() if key not in each.replicas.totals
        )
        shares = self._make_up(key, shares, held, self._least(key) - fixed - whole_copies)
        self._spend_room(key, shares, held)
        return {name: held.get(name, 0) for name in names} | shares

    def _would_run(self, index: int, name: str, key: str) -> bool:
        given, revision = self.given.get(name), self.goal.revisions.get(index)
        if given and (given.content.error or given.revision == index or revision is None):
            return _divides(given, key) or (not given.content.error and key in given.content.workloads)
        content = revision.fingerprint(self.slots[name].cluster, self.goal.settings) if revision else None
        if content is None or content.error:
            return given is not None and _divides(given, key)
        return key in content.workloads

    def _least(self, key: str) -> int:
        """What must keep running: the smallest total that any cluster has, as far as it is handed out."""
        copies = [copy.assignment for copy in self.observed.values()]
        totals = [a.replicas.totals.get(key, 0) for a in (*copies, *self.given.values()) if a.replicas.totals]
        running = sum(
            a.replicas.shares[key] if key in a.replicas.shares else a.pods.get(key, 0) for a in copies
        )
        return min([running, *totals])

    def _share_out(
        self, key: str, total: int, among: list[str], held: Mapping[str, int], peers: Sequence[str]
    ) -> dict[str, int]:
        """A rebalance's shares stand. Otherwise the groups get their parts, and each divides its own."""
        request, by_weight = self.request, bool(self.weights)
        decided = request.shares.get(key)
        if decided and sum(decided.get(name, 0) for name in among) == total:
            return {name: decided.get(name, 0) for name in among}
        shares: dict[str, int] = {}
        has = self.moves.applied_to(held, among, key, total, peers, self.room)
        if has is not held:
            self.rescheduled.setdefault(key, {}).update((name, has.get(name, 0)) for name in peers)
        for part, group in self._parts(key, total, among, has, held):
            shares |= self._apportion(key, part, group, has)
        if request.search:
            better = rebalanced(
                self._members(key, total, among, shares, held), request.search, by_weight=by_weight
            )
            if better != shares:
                shares = self.rebalanced[key] = better
        return shares

    def _parts(
        self, key: str, total: int, among: list[str], has: Mapping[str, int], held: Mapping[str, int]
    ) -> list[tuple[int, list[str]]]:
        """How many replicas each group runs, with its clusters."""
        if not self.request.policy.groups:
            return [(total, among)]
        members = self._members(key, total, among, has, held)
        totals = group_totals(total, members, by_weight=bool(self.weights))
        return [(totals.get(index, 0), list(group)) for index, group in by_group(members).items()]

    def _members(
        self, key: str, total: int, among: list[str], has: Mapping[str, int], held: Mapping[str, int]
    ) -> dict[str, Member]:
        weights, members = self._weights(key, among, held), {}
        for name in among:
            slot, share = self.slots[name], has.get(name, 0)
            is_closed = self.request.is_closed(slot.cluster)
            fits = self._fits(name, key)
            is_boundless = fits == UNLIMITED or (self.room[name].can_grow and not has_fallen_short(slot, key))
            limit = max(share, total if is_boundless else fits + held.get(name, 0))
            gained = min(slot.copy.gained.get(key, 0), share) if slot.copy else 0
            group = group_of(self.request.policy, slot.cluster)
            members[name] = Member(group, share, limit, weights[name], gained, is_closed)
        return members

    def _apportion(self, key: str, total: int, among: list[str], held: Mapping[str, int]) -> dict[str, int]:
        """By capacity only the difference to the total moves, so a wobble in capacity moves nothing."""
        if self.weights:
            return fill(total, self._weights(key, among, held), {}, held)
        has = {name: held.get(name, 0) for name in among}
        if sum(has.values()) < total:
            return self._hand_out(key, total, has)
        excess = sum(has.values()) - total
        gained = {name: min(self.observed[name].gained.get(key, 0), has[name]) for name in has if has[name]}
        kept = trim(max(sum(gained.values()) - excess, 0), gained)
        return trim(total, {name: n - gained.get(name, 0) + kept.get(name, 0) for name, n in has.items()})

    def _hand_out(self, key: str, total: int, has: Mapping[str, int]) -> dict[str, int]:
        """What fits on no present node goes to the clusters that may still find one."""
        limits = {name: share + self._fits(name, key) for name, share in has.items()}
        if sum(limits.values()) < total:
            hopeful = {
                name: int(self.room[name].may_hold(self._replica(name, key), limits[name] - share + 1))
                for name, share in has.items()
                if key not in pending(self.slots[name]) or self.room[name].can_grow
            }
            if any(hopeful.values()):
                return fill(total, dict.fromkeys(has, 0) | hopeful, limits)
        return fill(total, self._weights(key, list(has), has), has)

    def _make_up(
        self, key: str, shares: dict[str, int], held: Mapping[str, int], least: int
    ) -> dict[str, int]:
        """Where revisions disagree on who runs the workload, the clusters that do run it cover the gap."""
        if (gap := least - sum(shares.values())) <= 0:
            return shares
        spare = {name: max(held.get(name, 0) - share, 0) for name, share in shares.items()}
        kept = trim(min(gap, sum(spare.values())), spare)
        floors = {name: share + kept[name] for name, share in shares.items()}
        for part, group in self._parts(key, least, sorted(shares), floors, held):
            if part > sum(floors[name] for name in group):
                floors |= fill(part, self._weights(key, group, held), floors)
        return floors

    def _weights(self, key: str, among: Sequence[str], held: Mapping[str, int]) -> dict[str, int]:
        """What a cluster holds counts as room, so the weights do not shift while the gains roll out."""
        weights = {}
        for name in among:
            if self.weights:
                weights[name] = weight_of(self.weights, self.slots[name].cluster)
            elif (fits := self._fits(name, key)) == UNLIMITED:
                weights[name] = max(self.room[name].available.get("cpu", 0), 0) // _DEFAULT_MILLICORES
            else:
                weights[name] = fits + held.get(name, 0)
        return weights if any(weights.values()) else dict.fromkeys(weights, 1)

    def _spend_room(self, key: str, shares: Mapping[str, int], held: Mapping[str, int]) -> None:
        short = 0
        for name, share in shares.items():
            if (gain := share - held.get(name, 0)) > 0:
                room, each = self.room[name], self._replica(name, key)
                if not room.can_grow:
                    short += gain - room.holds(each, gain, possibly=True)
                self.room[name] = room.without(each, gain)
        if self.weights and not any(weight_of(self.weights, slot.cluster) for slot in self.slots.values()):
            self.shortages.append(f"no chosen cluster has a weight, so {key} is split evenly")
        elif short:
            self.shortages.append(f"no room for {counted(short, 'replica')} of {key}")

    def _fits(self, name: str, key: str) -> int:
        return trusted_fits(self.slots[name], key, self.room[name].holds(self._replica(name, key)))

    def _replica(self, name: str, key: str) -> Replica:
        """After the cluster's overrides, which may change its requests, tolerations or node selector."""
        for given in (self.given.get(name), self.slots[name].target):
            if given and (workload := given.content.workloads.get(key)):
                return workload.each
        return ()

    def _ranges(self, key: str, shares: Mapping[str, int]) -> dict[str, Range]:
        """An autoscaler's range is divided like the replicas. A cluster with no share gets no autoscaler."""
        scaled = {
            name: range_
            for name in shares
            if (revision := self.goal.revisions.get(self.given[name].revision))
            and (range_ := revision.workloads[key].range)
        }
        if not scaled:
            return {}
        # A cluster whose update drops the workload hands its part over, and keeps its autoscaler meanwhile.
        dropping = {n for n in scaled if n in self.upcoming and not _divides(self.upcoming[n], key)}
        shares = {name: 0 if name in dropping else share for name, share in shares.items()}
        running = sorted((name for name, share in shares.items() if share), key=lambda n: tie_break(key, n))
        weights = (
            self._weights(key, running, {}) if self.weights else {name: shares[name] for name in running}
        )
        bounds = {
            total: fill(max(total, len(running)), weights, dict.fromkeys(running, 1)) if running else {}
            for total in {bound for range_ in scaled.values() for bound in range_}
        }
        least = self._handover_minimums(key, shares)
        ranges = {}
        for name, (low, high) in scaled.items():
            most = bounds[high].get(name, 0)
            ranges[name] = min(max(bounds[low].get(name, 0), least.get(name, 0)), most), most
        held = (
            (name, self.observed[name].assignment.replicas.ranges)
            for name in dropping
            if name in self.observed
        )
        return ranges | {name: had[key] for name, had in held if key in had}

    def _handover_minimums(self, key: str, shares: Mapping[str, int]) -> dict[str, int]:
        """An autoscaler ignores a share. So while replicas change clusters, the gaining one's minimum is
        raised by as many pods as really run for the part that it takes over."""
        held = {name: copy.assignment.replicas.shares.get(key, 0) for name, copy in self.observed.items()}
        real = {name: self.observed[name].reported.get(key, share) for name, share in held.items()}
        givers = [name for name, share in held.items() if share > shares.get(name, 0)]
        if not givers:
            return {}
        load = sum(real[name] for name in givers) / sum(held[name] for name in givers)
        return {
            name: real.get(name, 0) + math.ceil(load * gain)
            if (gain := share - held.get(name, 0)) > 0
            else self.observed[name].assignment.replicas.ranges.get(key, (0, 0))[0]
            for name, share in shares.items()
            if share and name not in givers
        }


def _divides(assignment: Assignment, key: str) -> bool:
    workload = assignment.content.workloads.get(key)
    return workload is not None and workload.divided
