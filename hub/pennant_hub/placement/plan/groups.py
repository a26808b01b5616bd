"""How many replicas of one workload each of the policy's `clusterGroups` runs."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from pennant_hub.placement.plan.apportion import fill, trim
from pennant_hub.placement.plan.schedule.request import ShareSearch


class Member(NamedTuple):
    """A chosen cluster, as one workload sees it."""

    group: int
    share: int
    limit: int
    """The largest share that it has room for. It is never below the one that it has."""
    weight: int
    gained: int
    """The part of its share that an unfinished move has added."""
    is_closed: bool
    """It has failed or is drained."""


Members = Mapping[str, Member]


def by_group(members: Members) -> dict[int, dict[str, Member]]:
    """In order of preference."""
    groups: dict[int, dict[str, Member]] = {
        group: {} for group in sorted({m.group for m in members.values()})
    }
    for name, member in members.items():
        groups[member.group][name] = member
    return groups


def group_totals(total: int, members: Members, *, by_weight: bool) -> dict[int, int]:
    """Only the difference to the total moves. It fills the groups in order, or empties them in reverse."""
    groups = by_group(members)
    if by_weight:  # a group with no weight runs nothing
        groups = {index: group for index, group in groups.items() if any(m.weight for m in group.values())}
    totals = {index: sum(m.share for m in group.values()) for index, group in groups.items()}
    missing = total - sum(totals.values())
    if missing > 0:
        for index, group in groups.items():
            given = min(missing, max(_limit(group, by_weight) - totals[index], 0))
            totals[index], missing = totals[index] + given, missing - given
        # What fits nowhere waits in the best group that could add nodes for it.
        usable = (index for index, group in groups.items() if not all(m.is_closed for m in group.values()))
        totals[next(usable, min(groups))] += missing
        return totals
    gained = {index: sum(m.gained for m in group.values()) for index, group in groups.items()}
    for removable in (gained, totals):  # a cancelled move takes back what it added
        for index in reversed(groups):
            taken = min(-missing, removable[index])
            totals[index], missing = totals[index] - taken, missing + taken
    return totals


def rebalanced(members: Members, search: ShareSearch, *, by_weight: bool) -> dict[str, int]:
    """The shares once replicas have gone to the best groups with room, and are even within each group."""
    groups, shares = by_group(members), {name: member.share for name, member in members.items()}
    for index, group in groups.items():
        gaining = _part(group, set(group) & search.gaining, by_weight)
        has = sum(shares[name] for name in gaining)
        room, taken = max(_limit(gaining, by_weight) - has, 0), 0
        for later in (groups[other] for other in reversed(groups) if other > index):
            giving = _part(later, set(later) - search.staying, by_weight)
            running = {name: shares[name] for name in giving}
            if count := min(room - taken, sum(running.values())):
                left, taken = sum(running.values()) - count, taken + count
                shares |= fill(left, _weights(giving), {}, shares) if by_weight else trim(left, running)
        if taken:
            shares |= fill(has + taken, _weights(gaining), {} if by_weight else shares, shares)
        if search.margin and not by_weight:
            shares |= _evened(group, shares, search)
    return shares


def _part(group: Members, names: set[str], by_weight: bool) -> Members:
    """Weights fix the proportions within a group, so it gains or gives as a whole, or not at all."""
    if by_weight and any(member.weight and name not in names for name, member in group.items()):
        return {}
    return {name: member for name, member in group.items() if name in names}


def _limit(group: Members, by_weight: bool) -> int:
    """By weight, a group is full as soon as one of its clusters is."""
    if not by_weight:
        return sum(member.limit for member in group.values())
    whole = sum(member.weight for member in group.values())
    return min((m.limit * whole // m.weight for m in group.values() if m.weight), default=0)


def _weights(group: Members) -> dict[str, int]:
    weights = {name: member.weight for name, member in group.items()}
    return weights if any(weights.values()) else dict.fromkeys(weights, 1)


def _evened(group: Members, shares: Mapping[str, int], search: ShareSearch) -> dict[str, int]:
    """Empty unless some cluster would gain even if the others had `margin` times their room."""
    among = {name: member for name, member in group.items() if name not in search.staying}
    while among:
        total, weights = sum(shares[name] for name in among), _weights(among)
        even = fill(total, weights, {}, shares)
        gaining = {name for name in among if even[name] > shares[name]}
        if gaining <= search.gaining:
            tilted = {name: w * (1 if name in gaining else search.margin) for name, w in weights.items()}
            cautious = fill(total, tilted, {}, shares)
            return even if any(cautious[name] > shares[name] for name in gaining) else {}
        among = {n: member for n, member in among.items() if n not in gaining or n in search.gaining}
    return {}
