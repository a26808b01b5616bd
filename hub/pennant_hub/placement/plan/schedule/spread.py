"""Picks the best clusters one at a time, within the topology spread constraints."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pennant_common.api.policy import SpreadConstraint
from pennant_hub.clusters.view import ClusterView

Domains = tuple[str | None, ...]
Penalty = Callable[[ClusterView], int]
"""Is added to `Rank.group`, and is never negative. It is asked only of clusters that could win a round."""


class Rank(NamedTuple):
    """Lower is better. Keeping to the constraints comes between `group` and `merit`, and evenness after."""

    tier: int
    group: int
    merit: tuple[int, ...]
    tie: bytes


class _Entry(NamedTuple):
    rank: Rank
    is_final: bool
    """Whether the rank includes the cluster's penalty."""
    name: str
    cluster: ClusterView


class Spread:
    def __init__(self, constraints: Sequence[SpreadConstraint], eligible: Iterable[ClusterView]) -> None:
        self._constraints = constraints
        self._counts: list[Counter[str | None]] = [Counter() for _ in constraints]
        for cluster in eligible if constraints else ():
            for counts, domain in zip(self._counts, self.domains(cluster), strict=True):
                if domain is not None:
                    counts[domain] = 0
        self._lowest = [0] * len(constraints)

    def domains(self, cluster: ClusterView) -> Domains:
        return tuple([cluster.labels.get(constraint.topology_key) for constraint in self._constraints])

    def add(self, cluster: ClusterView) -> None:
        for index, domain in enumerate(self.domains(cluster)):
            if domain is not None:
                self._counts[index][domain] += 1
                self._lowest[index] = min(self._counts[index].values())

    def broken_by(self, domains: Domains) -> list[SpreadConstraint]:
        """The constraints that one more cluster in these domains would break."""
        return [
            constraint
            for constraint, counts, lowest, domain in zip(
                self._constraints, self._counts, self._lowest, domains, strict=True
            )
            if domain is None or counts[domain] + 1 - lowest > constraint.max_skew
        ]

    def pick(
        self,
        pool: Iterable[ClusterView],
        count: int,
        rank: Callable[[ClusterView], Rank],
        *,
        strict: bool,
        penalty: Penalty = lambda _: 0,
    ) -> list[ClusterView]:
        """Only the best cluster of each set of domains can win a round, so rounds compare only those."""
        heaps: dict[Domains, list[_Entry]] = {}
        for cluster in pool if count else ():
            entry = _Entry(rank(cluster), False, cluster.name, cluster)
            heaps.setdefault(self.domains(cluster), []).append(entry)
        for heap in heaps.values():
            heapq.heapify(heap)
        picked: list[ClusterView] = []
        while len(picked) < count and (best := self._best(heaps, penalty, strict)) is not None:
            picked.append(heapq.heappop(heaps[best]).cluster)
            self.add(picked[-1])
            if not heaps[best]:
                del heaps[best]
        return picked

    def _best(self, heaps: dict[Domains, list[_Entry]], penalty: Penalty, strict: bool) -> Domains | None:
        best, lowest = None, None
        for domains, heap in heaps.items():
            rank = heap[0].rank
            if lowest and (rank.tier, rank.group, 0, rank.merit) > lowest:
                continue  # it would lose even with no penalty and no constraint broken
            broken = self.broken_by(domains)
            if strict and broken and any(c.when_unsatisfiable == "DoNotSchedule" for c in broken):
                continue
            rank = _best_rank(heap, penalty)
            crowd = sum([counts[domain] for counts, domain in zip(self._counts, domains, strict=True)])
            option = rank.tier, rank.group, len(broken), rank.merit, crowd, rank.tie
            if lowest is None or option < lowest:
                best, lowest = domains, option
        return best


def _best_rank(heap: list[_Entry], penalty: Penalty) -> Rank:
    """A penalty only makes a rank worse, so once the top of the heap has its own, no other can beat it."""
    while not heap[0].is_final:
        (tier, group, merit, tie), _, name, cluster = heap[0]
        heapq.heapreplace(heap, _Entry(Rank(tier, group + penalty(cluster), merit, tie), True, name, cluster))
    return heap[0].rank
