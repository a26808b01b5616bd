"""Picks the best clusters one at a time, within the topology spread constraints."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from pennant_common.api.policy import SpreadConstraint
from pennant_hub.clusters.view import ClusterView

Domains = tuple[str | None, ...]


class Rank(NamedTuple):
    """Lower is better. Keeping to the constraints comes between `group` and `merit`, and evenness after."""

    tier: int
    group: int
    merit: tuple[int, ...]
    tie: bytes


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
        self, pool: Iterable[ClusterView], count: int, rank: Callable[[ClusterView], Rank], *, strict: bool
    ) -> list[ClusterView]:
        """Only the best cluster of each set of domains can win a round, so rounds compare only those."""
        groups: dict[Domains, list[tuple[Rank, ClusterView]]] = {}
        for entry in sorted(((rank(cluster), cluster) for cluster in pool), key=lambda e: e[0], reverse=True):
            groups.setdefault(self.domains(entry[1]), []).append(entry)
        picked: list[ClusterView] = []
        while len(picked) < count and (best := self._best(groups, strict)) is not None:
            picked.append(groups[best].pop()[1])
            self.add(picked[-1])
            if not groups[best]:
                del groups[best]
        return picked

    def _best(self, groups: dict[Domains, list[tuple[Rank, ClusterView]]], strict: bool) -> Domains | None:
        options = []
        for domains, group in groups.items():
            broken = self.broken_by(domains)
            if not (strict and any(c.when_unsatisfiable == "DoNotSchedule" for c in broken)):
                rank = group[-1][0]
                crowd = sum([counts[domain] for counts, domain in zip(self._counts, domains, strict=True)])
                options.append((rank.tier, rank.group, len(broken), rank.merit, crowd, rank.tie, domains))
        return min(options)[-1] if options else None
