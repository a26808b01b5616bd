"""One placement as the controller would see it, from objects that a command has read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.model import Environment, Goal
from pennant_hub.placement.plan.progress import aim
from pennant_hub.placement.plan.schedule.failover import FailoverLimits, mostly_silent
from pennant_hub.placement.revisions.revision import Revision, Settings
from pennant_hub.placement.tenancy.model import Tenancies
from pennant_hub.placement.view import PlacementView
from pennant_hub.placement.works.reservations import Reservations
from pennant_hub.placement.works.view import WorkSet, WorkView


@dataclass(frozen=True, kw_only=True)
class PlacementState:
    placement: PlacementView
    fleet: Mapping[str, ClusterView]
    hub_id: str
    tenancies: Tenancies
    latest: int | None
    now: float
    reserving: Iterable[WorkView] = ()
    """The Works of any placement that hold a reservation."""
    works: Mapping[str, WorkSet] = field(default_factory=dict)
    revisions: dict[int, Revision] = field(default_factory=dict)
    """The latest, and those that a cluster has or could be given."""

    @property
    def settings(self) -> Settings:
        return Settings.of(self.placement.spec, self.hub_id, self.tenancies)

    @property
    def env(self) -> Environment:
        reservations, limits = (
            Reservations(self.reserving),
            FailoverLimits(frozen=mostly_silent(self.fleet.values())),
        )
        return Environment(self.fleet, self.now, limits, lambda cluster: reservations.room(cluster, self.now))

    def goal(self) -> Goal | None:
        """None while there is no revision to roll out."""
        rollout = aim(self.placement.rollout, self.placement.spec.strategy, self.latest, self.revisions)
        if rollout.target_revision not in self.revisions:
            return None
        return Goal(self.placement.verified_by_status(), rollout, self.revisions, self.settings)
