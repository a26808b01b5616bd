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
from pennant_hub.placement.revisions.revision import GroupVersionKind
from pennant_hub.placement.revisions.workloads import Capacity, reported_room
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
    demand: Capacity | None = None
    """What a replacement must have room for."""
    room: Callable[[ClusterView], Capacity] = reported_room
    renders: Callable[[ClusterView], bool] = lambda _: True
    """Whether the overrides work for a cluster."""
    has_pods: bool = False
    replacements: frozenset[str] = frozenset()
    """Clusters in use that a move has added. They go first if it is cancelled."""
    first_stage: LabelSelector | None = None
    stays: bool = False
    """An edit is held, so the clusters in use stay, whatever the policy says."""
    tenancy: Tenancy = UNLIMITED
    """Of a ResourcePlacement's namespace."""
    has_room: Callable[[ClusterView], bool] = lambda _: True
    """Whether a new copy fits on a cluster, with an even share of any divided replicas."""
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
