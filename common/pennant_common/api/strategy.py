"""The part of a placement that says how a change travels through the fleet."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from pennant_common.api.applying import ApplyStrategy, ReportBackStrategy
from pennant_common.api.base import Count, IntOrPercent, LabelSelector, Model, rules
from pennant_common.api.window import PlacementWindow


def _is_zero(field: str) -> str:
    return f"(type(self.{field}) == int ? self.{field} == 0 : self.{field} in ['0', '0%', '00%'])"


class RollingUpdate(Model):
    """How many clusters a change may disturb at once. Percentages round up."""

    model_config = rules(
        (
            f"!({_is_zero('maxUnavailable')} && {_is_zero('maxSurge')})",
            "maxUnavailable and maxSurge cannot both be 0",
        )
    )

    max_unavailable: IntOrPercent = "25%"
    """How many clusters may be unavailable through updates and removals."""
    max_surge: IntOrPercent = "25%"
    """How many extra clusters may hold a copy while the placement moves. Divided replicas ignore it."""
    unavailable_period_seconds: Count = 0
    """How long after they are applied objects count as available, if nothing tells their health."""


class Stage(Model):
    """A group of clusters that takes a revision before the next group does."""

    model_config = rules((f"!{_is_zero('maxConcurrency')}", "maxConcurrency must be at least 1"))

    name: Annotated[str, Field(max_length=63, pattern=r"^[a-zA-Z0-9]([-a-zA-Z0-9_.]*[a-zA-Z0-9])?$")]
    """The stage's name."""
    label_selector: LabelSelector | None = None
    """Its clusters. A cluster belongs to the first stage that matches. Absent: all that are left."""
    max_concurrency: IntOrPercent = 1
    """How many of its clusters take the revision at once, within `maxUnavailable`."""
    require_approval: bool = False
    """Each revision waits for `pennant approve` before this stage starts."""
    soak_seconds: Count = 0
    """How long its clusters must stay Available before the next stage starts."""


Stages = Annotated[
    list[Stage],
    Field(
        max_length=31,
        json_schema_extra={"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]},
    ),
]


class DeleteStrategy(Model):
    """What deleting the placement does."""

    propagation_policy: Literal["Delete", "Abandon"] = "Delete"
    """Remove the objects from the members, or leave them running."""


class Strategy(Model):
    """How a change travels through the fleet."""

    type: Literal["RollingUpdate"] = "RollingUpdate"
    """The kind of rollout."""
    rolling_update: RollingUpdate = Field(default_factory=RollingUpdate)
    """How many clusters a change may disturb at once."""
    stages: Stages | None = None
    """The order of the rollout. Clusters in no stage go last."""
    windows: Annotated[list[PlacementWindow], Field(max_length=20)] | None = None
    """When changes may start on a cluster, besides the windows of its MemberCluster."""
    progress_deadline_seconds: Annotated[int, Field(ge=1, le=2**31 - 1)] = 600
    """How long a cluster may take to become Available before the placement is Stalled."""
    auto_rollback: bool = False
    """Past the deadline, return to the stable revision."""
    stable_after_seconds: Count = 120
    """How long a revision must be Available everywhere to become the stable one."""
    paused: bool = False
    """Send no changes."""
    revision: Count | None = None
    """Roll out this revision in place of the latest."""
    apply_strategy: ApplyStrategy = Field(default_factory=ApplyStrategy)
    """How objects are put on a member."""
    delete_strategy: DeleteStrategy = Field(default_factory=DeleteStrategy)
    """What deleting the placement does."""
    report_back_strategy: ReportBackStrategy = Field(default_factory=ReportBackStrategy)
    """Whether the members' status is brought back to the hub."""
