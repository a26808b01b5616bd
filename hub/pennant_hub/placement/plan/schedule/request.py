"""What the scheduler is asked, and what it answers."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from pennant_common.api.base import LabelSelector
from pennant_common.api.names import TAINT_DRAINED
from pennant_common.api.policy import Policy
from pennant_common.protocol.reasons import Why
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.room import Room, reported_room
from pennant_hub.placement.revisions.pods import Demand, Need
from pennant_hub.placement.revisions.revision import GroupVersionKind
from pennant_hub.placement.tenancy.model import UNLIMITED, Tenancy


class ShareSearch(NamedTuple):
    """Asks for the shares that a rebalance would give."""

    gaining: frozenset[str]
    """The clusters that may get replicas."""
    staying: frozenset[str]
    """The clusters that must keep theirs."""
    margin: int
    """How uneven the shares within a group must be to change. With 1 they always do, and with 0 never."""


@dataclass(frozen=True)
class Request:
    placement: str
    """Breaks ties, differently for each placement."""
    policy: Policy
    kinds: frozenset[GroupVersionKind] = frozenset()
    """What a cluster must serve."""
    in_use: frozenset[str] = frozenset()
    """Clusters that have a Work."""
    sticky: frozenset[str] = frozenset()
    """Those of them that were chosen under the present policy."""
    unavailable: frozenset[str] = frozenset()
    """Those of them whose copy is not available."""
    evicting: frozenset[str] = frozenset()
    """Those of them that the placement is moving off."""
    demand: Callable[[ClusterView], Demand] = lambda _: ()
    """What a new copy needs room for, with one replica of each divided workload."""
    room: Callable[[ClusterView], Room] = reported_room
    renders: Callable[[ClusterView], bool] = lambda _: True
    """Whether the overrides work for a cluster."""
    is_unreleased: Callable[[ClusterView], bool] = lambda _: False
    """Whether even a failover would wait for an approver there."""
    has_pods: bool = False
    replacements: frozenset[str] = frozenset()
    """Clusters in use that a move has added. They go first if it is cancelled."""
    first_stage: LabelSelector | None = None
    stays: bool = False
    """An edit is held, so the clusters in use stay, whatever the policy says."""
    tenancy: Tenancy = UNLIMITED
    """Of a ResourcePlacement's namespace."""
    totals: Mapping[str, int] = field(default_factory=dict)
    """The replicas of each workload that is divided."""
    avoided: Mapping[str, Why] = field(default_factory=dict)
    """Clusters on which a copy has failed lately."""
    failing: frozenset[str] = frozenset()
    """Clusters in use whose copy has been unavailable for long enough to fail over."""
    rebalancing: frozenset[str] = frozenset()
    """Clusters in use that a rebalance is leaving."""
    shares: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """What a rebalance has decided, by workload and cluster."""
    search: ShareSearch | None = None
    is_afresh: bool = False
    """Whether a cluster in use has no advantage in a tie."""

    def is_closed(self, cluster: ClusterView) -> bool:
        """Whether the placement would leave the cluster if it could, and so must not put replicas there."""
        policy = self.policy
        evicting = (
            t
            for t in cluster.taints
            if t.effect == "NoExecute" and (policy.failover or t.key == TAINT_DRAINED)
        )
        return (
            self.failed_since(cluster) is not None
            or cluster.name in self.failing
            or any(not any(each.tolerates(t) for each in policy.tolerations or ()) for t in evicting)
        )

    def fullness(self, cluster: ClusterView) -> int:
        """0 if a new copy fits, 1 if less than an even share of divided replicas does, and otherwise 2.

        A cluster in use is never full, since the pods that fill it may be the placement's own.
        """
        if cluster.name in self.in_use or not (demand := self.demand(cluster)):
            return 0
        room = self.room(cluster)
        if room.misfit(self._with_even_shares(demand)) is None:
            return 0
        return 1 if self.totals and room.misfit(demand) is None else 2

    def has_room(self, cluster: ClusterView) -> bool:
        return not self.fullness(cluster)

    def lack_of_room(self, cluster: ClusterView) -> Why | None:
        if self.has_room(cluster):
            return None
        return Why(
            "Capacity", f"it has {self.room(cluster).shortage(self._with_even_shares(self.demand(cluster)))}"
        )

    def _with_even_shares(self, demand: Demand) -> Demand:
        if not self.totals:
            return demand
        among = self.policy.number_of_clusters or 1
        return tuple(
            Need(key, each, -(-self.totals[key] // among) if key in self.totals else replicas)
            for key, each, replicas in demand
        )

    def failed_since(self, cluster: ClusterView) -> float | None:
        if not cluster.ready:
            return cluster.ready_since
        return cluster.nodes_lost_at if self.has_pods else None


@dataclass(frozen=True)
class Choice:
    selected: tuple[str, ...]
    wanted: int | None
    """How many clusters the policy asks for. PickAll asks for no number."""
    refused: Mapping[str, Why] = field(default_factory=dict)
    """Empty where the choice stood, and other clusters were not looked at."""

    @property
    def fulfilled(self) -> bool:
        return bool(self.selected) if self.wanted is None else len(self.selected) >= self.wanted


def policy_hash(policy: Policy) -> str:
    """Covers only the parts whose change re-opens a decision."""
    parts = policy.model_dump_json(
        include={
            "placement_type": True,
            "affinity": True,
            "topology_spread_constraints": True,
            "cluster_groups": {"__all__": {"label_selector"}},
        },
        exclude_none=True,
    )
    return hashlib.sha256(parts.encode()).hexdigest()[:12]


def can_move(policy: Policy) -> bool:
    return policy.placement_type == "PickN" or policy.divides or picks_one_group(policy)


def picks_one_group(policy: Policy) -> bool:
    """Whole copies on all clusters fill no group, so PickAll uses the first that it can."""
    return policy.placement_type == "PickAll" and bool(policy.groups) and not policy.divides


def group_of(policy: Policy, cluster: ClusterView) -> int:
    """One past the last group for a cluster in none. So without groups, all clusters are in group 0."""
    for index, group in enumerate(policy.groups):
        if group.label_selector is None or group.label_selector.matches(cluster.labels):
            return index
    return len(policy.groups)


def tie_break(subject: str, cluster: str) -> bytes:
    return hashlib.blake2b(f"{subject}\0{cluster}".encode(), digest_size=8).digest()
