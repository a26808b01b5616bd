"""What the hub reports about a placement."""

from __future__ import annotations

from typing import Literal

from pennant_common.api.base import Condition, Count, Model, Timestamp
from pennant_common.api.work import Difference, HookStatus, Identifier, KeptObject


class FailedPlacement(Identifier):
    """An object that is not applied or not available on a cluster."""

    condition: Condition
    """The member's word on it. Applied is False for a failure and Unknown for a wait."""


class DriftedPlacement(Identifier):
    """An object that was changed on a cluster."""

    observed_drifts: list[Difference] = []
    """The fields."""


class DiffedPlacement(Identifier):
    """An object on a cluster that differs from its manifest and was not applied."""

    observed_diffs: list[Difference] = []
    """The fields."""


ClusterState = Literal["Failed", "Unreachable", "Removing", "Progressing", "Waiting", "Available"]


class ClusterPlacementStatus(Model):
    """How the placement is doing on one cluster."""

    cluster_name: str
    """The cluster."""
    state: ClusterState
    """The short of it."""
    message: str | None = None
    """What is wrong or awaited."""
    stage: str | None = None
    """The stage that the cluster is in."""
    observed_resource_index: str | None = None
    """The revision that the cluster was given."""
    replicas: dict[str, int] | None = None
    """The cluster's share of each divided workload, by `Kind/namespace/name`. For one with an
    autoscaler, the replicas that are ready."""
    ready_replicas: dict[str, int] | None = None
    """The ready replicas of each divided workload, where they differ from `replicas`."""
    conditions: list[Condition] = []
    """Scheduled, RolloutStarted, Overridden, WorkSynchronized, Applied and Available."""
    hook: HookStatus | None = None
    """The hook that the cluster waits for."""
    failed_placements: list[FailedPlacement] | None = None
    """Objects that are not applied or not available."""
    drifted_placements: list[DriftedPlacement] | None = None
    """Objects that were changed on the cluster."""
    diffed_placements: list[DiffedPlacement] | None = None
    """Objects that differ and were not applied."""
    kept_placements: list[KeptObject] | None = None
    """Objects that are no longer wanted, and that a protection kept."""


class ClusterCounts(Model):
    """Counts over all clusters, since `placementStatuses` is capped."""

    selected: Count = 0
    """Chosen by the policy."""
    updated: Count = 0
    """Given the target revision."""
    applied: Count = 0
    """With the target revision applied."""
    available: Count = 0
    """With the target revision available."""
    serving: Count = 0
    """With any revision available. The rest of these wait for their turn."""
    failed: Count = 0
    """With an object that could not be rendered or applied, or that has failed."""
    removing: Count = 0
    """No longer chosen, and still holding a copy."""


class StageStatus(Model):
    """How far one stage is with the target revision."""

    name: str
    """The stage. Clusters in no stage are listed as `(rest)`."""
    state: Literal["Waiting", "NeedsApproval", "Progressing", "Soaking", "Complete"]
    """Where it stands."""
    clusters: Count = 0
    """Its clusters."""
    available: Count = 0
    """Those with the target revision available."""
    available_since: Timestamp | None = None
    """Since when all of them have been, from which the soak counts."""


class FailedCopy(Model):
    """A healthy cluster on which a copy has failed."""

    cluster_name: str
    """The cluster."""
    failures: Count = 1
    """How often. Each failure doubles the wait, and a day after `retryAt` they are forgotten."""
    retry_at: Timestamp | None = None
    """When the cluster may be chosen again. Absent while the placement is moving off it."""


class RebalanceMove(Model):
    """A rebalance that is under way."""

    basis: str
    """A hash of the policy and the replicas that it was decided for. A change of them cancels it."""
    gaining: list[str]
    """The clusters that get a copy or replicas."""
    leaving: list[str] | None = None
    """The clusters that give up their copy."""
    replicas: dict[str, dict[str, int]] | None = None
    """The shares to reach, by workload and cluster."""


class RebalanceStatus(Model):
    """How far copies and replicas are with moving to better clusters."""

    request: str | None = None
    """The last value of the `pennant.dev/rebalance` annotation that the hub has acted on."""
    moved: bool | None = None
    """Whether that request found anything to move."""
    edited: bool | None = None
    """Whether divided replicas have yet to follow an edit of the policy's `clusterGroups`."""
    preferred: dict[str, Timestamp] | None = None
    """The better clusters, each with the time from which `rebalance.afterSeconds` counts."""
    move: RebalanceMove | None = None
    """The move that is under way."""
    cancelled: str | None = None
    """Why the last move was given up."""


class RolloutStatus(Model):
    """The state of the rollout, from which a restarted hub resumes."""

    latest_revision: int | None = None
    """The revision that holds the hub's present content."""
    target_revision: int | None = None
    """The revision that is being rolled out: the latest, a pinned one, or the one rolled back to."""
    stable_revision: int | None = None
    """The last revision that stayed Available everywhere for `stableAfterSeconds`."""
    available_revision: int | None = None
    """The last revision that was Available everywhere, while that is not the stable one."""
    available_since: Timestamp | None = None
    """When it first was, from which `stableAfterSeconds` counts."""
    rollback_revision: int | None = None
    """Where a rollback goes, while the stable revision lacks a workload that has run everywhere."""
    rolled_back_from: int | None = None
    """The revision that was given up."""
    rollback_cause: str | None = None
    """Why it was given up."""
    stages: list[StageStatus] | None = None
    """The stages, in order."""
    evicting: list[str] | None = None
    """The clusters that the placement is moving off."""
    stranded: list[str] | None = None
    """The clusters that it should move off, but cannot."""
    failed_copies: list[FailedCopy] | None = None
    """The clusters that application failover has left, or on which a rebalance has failed."""
    rebalance: RebalanceStatus | None = None
    """How far copies and replicas are with moving to better clusters."""
    unapproved: list[str] | None = None
    """Stages that had no cluster when the last rollout ended. One that arrives there waits for approval."""
    shortage: str | None = None
    """Replicas that were given out with no room for them."""
    moving_from: int | None = None
    """While copies are leaving, how many there were before. `maxSurge` and `maxUnavailable` count from it."""
    handover_since: Timestamp | None = None
    """Since when it has kept objects for another placement."""
    selectors: list[str] | None = None
    """Hashes of the resource selectors in force, which tell the ones that an edit adds."""
    unmatched: list[str] | None = None
    """Cluster names and labels in the policy that no member has, and that hold no removal."""

    @property
    def last_available(self) -> int | None:
        return self.stable_revision if self.available_revision is None else self.available_revision

    @property
    def rollback_to(self) -> int | None:
        return self.stable_revision if self.rollback_revision is None else self.rollback_revision


class PendingApproval(Model):
    """Something that waits for `pennant approve`."""

    type: Literal["Stage", "Removal", "Restore", "Release", "Window"]
    """What waits."""
    token: str
    """Grants it when added to the placement's `pennant.dev/approved` annotation. One that starts with
    `approver:` counts only in `pennant.dev/approvers`, and takes the verb `approve`."""
    message: str
    """What approving would do."""
    nonce: str | None = None
    """For the line `TOKEN NONCE USER` in `pennant.dev/approvers`. Absent while none can be verified."""


class Approval(Model):
    """An approval that was given."""

    token: str
    """Its token."""
    revision: int | None = None
    """The revision that was being rolled out."""
    message: str | None = None
    """What it allowed."""
    approver: str | None = None
    """Who gave it. Absent unless the API server has verified the name."""
    time: Timestamp | None = None
    """When the hub saw it."""


class PlacementStatus(Model):
    """What the hub reports about a placement."""

    observed_generation: int | None = None
    """The generation that this status describes."""
    observed_resource_index: str | None = None
    """The revision that this status describes."""
    observed_sync: str | None = None
    """The last value of the `pennant.dev/sync` annotation that this status reflects."""
    selected_resources: list[Identifier] | None = None
    """At most 100 of the selected objects."""
    selected_resource_count: int | None = None
    """How many objects are selected."""
    conditions: list[Condition] | None = None
    """Scheduled, RolloutStarted, Overridden, WorkSynchronized, Applied and Available, then Ready,
    Reconciling and Stalled."""
    clusters: ClusterCounts | None = None
    """Counts over all clusters."""
    placement_statuses: list[ClusterPlacementStatus] | None = None
    """At most 100 clusters, worst first."""
    rollout: RolloutStatus | None = None
    """The state of the rollout."""
    pending_approvals: list[PendingApproval] | None = None
    """What waits for `pennant approve`."""
    approvals: list[Approval] | None = None
    """The last 40 approvals that took the verb `approve`, and the last 40 others, oldest first."""
    next_window: Timestamp | None = None
    """When the first window opens that a change waits for."""
