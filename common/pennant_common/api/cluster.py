"""MemberCluster: one cluster of the fleet."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from pennant_common.api.base import Condition, Count, Model, Object, Quantity, Timestamp, rules
from pennant_common.api.window import TimeZone, Window


class Taint(Model):
    """Keeps away the placements that do not tolerate it."""

    key: Annotated[str, Field(min_length=1, max_length=317)]
    """What the taint is about."""
    value: str | None = None
    """A value that a toleration may have to match."""
    effect: Literal["NoSchedule", "NoExecute"]
    """NoSchedule refuses new placements. NoExecute also moves the ones that have failover."""
    time_added: Timestamp | None = None
    """When a NoExecute taint was added, from which `tolerationSeconds` counts. The hub fills it in."""

    def __str__(self) -> str:
        return f"{self.key}{f'={self.value}' if self.value else ''}:{self.effect}"


class Identity(Model):
    """Who the member is. The hub pins it at join."""

    cluster_id: str = Field(alias="clusterID")
    """The UID of the member's `kube-system` namespace."""
    public_key: str
    """The key that the agent's tokens and Secrets are sealed to."""


class JoinRequest(Model):
    """Opens the cluster's name to one agent. The hub removes it when that agent is in, or time is up."""

    id: Annotated[str, Field(min_length=1, max_length=63)]
    """Tells this request from earlier ones, whose join tokens stop working."""
    ttl_seconds: Annotated[int, Field(ge=1, le=7 * 86400)] = 3600
    """How long the join token works."""
    cluster_id: str | None = Field(default=None, alias="clusterID")
    """The only cluster that may use it, by the UID of its `kube-system` namespace. Absent: any."""
    claimed: bool | None = None
    """Set by the hub when it pins an identity for this request."""


class Hosted(Model):
    """Runs a cluster's agent on another member, so that no pod runs on the cluster itself."""

    hosting_cluster: Annotated[str, Field(max_length=47, pattern=r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$")]
    """The member that runs the agent. Changing it moves the agent, and leaves workloads alone."""


class HostTenure(Model):
    """One stay of a hosted agent on one host."""

    host: str
    """The host."""
    number: int
    """Rises with each move. An agent gives way to one with a higher number."""
    previous_key: str = ""
    """The fingerprint of the key that was pinned before this stay."""


class NodeAutoscaling(Model):
    """Says that the cluster adds nodes when pods need them."""

    scale_up_seconds: Count = 300
    """How long a new node may take. Until then, replicas that wait for one stay on this cluster."""


class MemberClusterSpec(Model):
    """How the fleet treats a member."""

    model_config = rules(
        (
            "has(self.hosted) == has(oldSelf.hosted)",
            "hosted cannot be added or removed; let the cluster leave, and join or import it again",
        )
    )

    taints: Annotated[list[Taint], Field(max_length=100)] | None = None
    """Reasons for placements to keep away."""
    identity: Identity | None = None
    """Who the member is. The hub pins it at join, and only a fresh join changes it."""
    join_request: JoinRequest | None = None
    """A join that is under way. `pennant join` and `pennant token create` set it."""
    lease_duration_seconds: Annotated[int, Field(ge=1, le=86400)] | None = None
    """How long the member may be silent before it is Unknown. Absent: the hub's setting."""
    leave_policy: Literal["Keep", "Cleanup"] = "Keep"
    """Whether placed objects stay on the member when it leaves."""
    suspend: bool = False
    """The agent reports drift and changes nothing."""
    time_zone: TimeZone | None = None
    """The zone of each window that names none, such as `Europe/Berlin`. Absent: UTC."""
    windows: Annotated[list[Window], Field(max_length=20)] | None = None
    """When any placement may start a change on the cluster. Rollbacks, failover and repairs go on."""
    node_autoscaling: NodeAutoscaling | None = None
    """Set it if the cluster adds nodes when pods need them. It is then never passed over for lack of room."""
    hosted: Hosted | None = None
    """Set for hosted import. It cannot be added to a cluster, or taken from it."""
    host_tenure: HostTenure | None = None
    """Where the hub last sent a hosted agent. Only the hub sets it."""


class NodeSummary(Model):
    """The member's nodes."""

    total_num: int = 0
    """All nodes."""
    ready_num: int = 0
    """Nodes that are Ready."""


class NodeTaint(Model):
    """A taint that keeps pods off a node."""

    key: str
    """Its key."""
    value: str | None = None
    """Its value."""
    effect: str
    """NoSchedule or NoExecute."""


class NodeRoom(Model):
    """Nodes with similar room."""

    count: int
    """How many nodes these are."""
    free: list[int]
    """The least that each of them has free, in the order of `resources`. CPU is in thousandths."""


class NodeGroup(Model):
    """Nodes with the same taints and the same listed labels."""

    labels: dict[str, str] | None = None
    """Their labels, besides those that all groups have."""
    taints: list[NodeTaint] | None = None
    """Their taints."""
    nodes: list[NodeRoom]
    """Their room. All groups together have at most 64 entries."""


class RoomByNode(Model):
    """The room on ready, schedulable nodes. It may understate that room, and never overstates it."""

    resources: list[str] | None = None
    """The names of at most 12 resources."""
    labels: dict[str, str] | None = None
    """The labels that all groups have."""
    unlisted_labels: list[str] | None = None
    """The keys of labels that some nodes have, and that are left out here. `*` stands for any key."""
    groups: list[NodeGroup] = []
    """At most 16 groups of nodes."""


class ResourceSummary(Model):
    """The member's capacity, by resource name."""

    allocatable: dict[str, Quantity] | None = None
    """What ready, schedulable nodes offer."""
    capacity: dict[str, Quantity] | None = None
    """What those nodes have, before the system's share is taken off."""
    available: dict[str, Quantity] | None = None
    """What those nodes offer beyond the requests of their pods."""
    allocated: dict[str, Quantity] | None = None
    """What the pods on nodes request."""
    allocating: dict[str, Quantity] | None = None
    """What the pods that wait for a node request."""
    by_node: RoomByNode | None = None
    """Where the free room is. Absent if the agent reports only sums."""
    unschedulable: dict[str, int] | None = None
    """How many pods the scheduler found no node for, for at most 100 Deployments and ReplicaSets."""


class ApiResource(Model):
    """A kind that a member serves."""

    name: str
    """The plural name."""
    kind: str
    """The kind."""
    cluster_scoped: bool | None = None
    """True for a cluster-scoped kind that is not built into Kubernetes."""


class ApiEnablement(Model):
    """The kinds that a member serves in one version of an API group."""

    group_version: str
    """Such as `v1` or `apps/v1`."""
    resources: list[ApiResource] = []
    """The kinds."""


class Orphan(Model):
    """Objects that still run on the member although their Work is gone."""

    kind: str
    """Work or ManifestWork."""
    name: str
    """The name that the Work had."""
    placement: str | None = None
    """The placement that it came from, if any."""
    objects: Count = 0
    """How many objects it left."""
    sample: list[str] | None = None
    """At most 20 of them, by kind and name."""


class LeftBehind(Model):
    """A workload or volume that no Work wants any more, and that a protection kept."""

    group: str = ""
    """Its API group."""
    kind: str
    """Its kind."""
    namespace: str = ""
    """Its namespace."""
    name: str
    """Its name."""
    placement: str | None = None
    """The placement that it came from, if any."""
    message: str = ""
    """Why it stays."""


class Pinned(Model):
    """What the hub stored in the spec and the annotations, which `kubectl replace` overwrites."""

    identity: Identity | None = None
    """Who the member is. It outranks `spec.identity`."""
    host_tenure: HostTenure | None = None
    """The highest `spec.hostTenure` so far."""
    virtual_cluster: str | None = None
    """The VirtualCluster that this member is, as `namespace/name`."""


class MemberClusterStatus(Model):
    """What the hub concludes from the agent's report and heartbeat."""

    conditions: list[Condition] | None = None
    """Joined, Ready, Reconciling, Stalled, and for a hosted cluster ImportSucceeded."""
    observed_generation: int | None = None
    """The generation that this status describes."""
    agent_version: str | None = None
    """The agent's version."""
    agent_abilities: list[str] | None = None
    """What the agent says it can read in a Work. With `packed`, the hub packs the Works that it writes."""
    kubernetes_version: str | None = None
    """The member's Kubernetes version."""
    api_enablements: list[ApiEnablement] | None = None
    """The APIs that the member serves."""
    credential_expiry: Timestamp | None = None
    """When the agent's token for the hub expires."""
    has_recovery_token: bool | None = None
    """Whether the agent can get back in by itself after that."""
    pinned: Pinned | None = None
    """The hub's record of the member, from which it restores what an edit has removed."""
    hub_authorities: list[str] | None = None
    """The certificate authorities that the agent trusts for the hub, by 16 hex digits of their SHA-256."""
    node_summary: NodeSummary | None = None
    """Node counts."""
    resource_summary: ResourceSummary | None = None
    """Capacity and its use."""
    properties: dict[str, Quantity] | None = None
    """Quantities that placements can select and sort by: Pennant's, and those that the member offers."""
    ignored_properties: dict[str, str] | None = None
    """The properties that the member offers in vain, each with the reason."""
    orphans: list[Orphan] | None = None
    """At most 100 vanished Works whose objects still run."""
    orphan_count: Count | None = None
    """How many such Works there are in all."""
    left_behind: list[LeftBehind] | None = None
    """At most 100 workloads and volumes that a removal left on the member, and that are still there."""
    left_behind_count: Count | None = None
    """How many of those are known."""


class MemberCluster(Object):
    """One cluster of the fleet."""

    spec: MemberClusterSpec = Field(default_factory=MemberClusterSpec)
    status: MemberClusterStatus | None = None
