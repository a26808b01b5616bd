"""What the reserved Work named `membership` carries."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from pennant_common.api.base import Count, Model, Timestamp
from pennant_common.api.cluster import (
    ApiEnablement,
    Identity,
    LeftBehind,
    NodeSummary,
    Orphan,
    ResourceSummary,
)

Milliseconds = Annotated[int, Field(ge=1)]


class Heartbeat(Model):
    """How often an agent speaks, and how it judges its cluster."""

    renew_millis: Milliseconds = 10_000
    """The time between renewals of the Lease."""
    report_millis: Milliseconds = 10_000
    """The time between looks at the cluster. A report is written only if it changed."""
    failure_millis: Milliseconds = 30_000
    """How long `/readyz` must fail before the cluster counts as unhealthy."""
    success_millis: Milliseconds = 10_000
    """How long it must then pass before the cluster counts as healthy again."""


class Credential(Model):
    """The agent's newest token for the hub."""

    key: str
    """The fingerprint of the key that opens it."""
    sealed: str
    """The token, sealed to that key."""
    issued: Timestamp
    """When the hub asked for it."""
    expires: Timestamp
    """When it stops working."""


class Recovery(Model):
    """A token that does not expire, and can only read this order, to fetch a missed renewal."""

    key: str
    """The fingerprint of the key that opens it."""
    sealed: str
    """The token, sealed to that key."""
    account: str
    """The ServiceAccount that it belongs to."""


class Refusal(Model):
    """Why the hub turned a claim down."""

    key: str
    """The fingerprint of the claim's key."""
    message: str
    """The cause and the fix."""


class Invitation(Model):
    """A join that is open."""

    account: str
    """The ServiceAccount whose tokens are join tokens."""
    expires: Timestamp
    """When the hub deletes that account."""
    claimed_by: str | None = None
    """The fingerprint of the key that the hub pinned. No other claim counts after that."""
    refusal: Refusal | None = None
    """The answer to a claim that was not accepted."""


class MembershipOrder(Model):
    """What the hub asks of an agent."""

    state: Literal["Join", "Leave"]
    """Whether the cluster is to be a member."""
    cleanup: bool = False
    """With Leave: delete the placed objects, and do not just let go of them."""
    suspend: bool = False
    """Report drift and change nothing."""
    heartbeat: Heartbeat = Field(default_factory=Heartbeat)
    """How often to speak."""
    credential: Credential | None = None
    """The agent's newest token."""
    recovery: Recovery | None = None
    """The agent's recovery token."""
    invitation: Invitation | None = None
    """A join that is open."""
    authorities: str | None = None
    """The certificate authorities that the hub publishes for its API server, as PEM."""


class Claim(Identity):
    """Who the holder of a join token says it is."""

    account: str
    """The invitation that this answers."""
    proof: str
    """Shows that the writer holds the join token, and is not merely the previous agent."""


class ClusterReport(Model):
    """What an agent sees of its cluster."""

    cluster_id: str | None = Field(default=None, alias="clusterID")
    """The cluster that this is about."""
    healthy: bool | None = None
    """Whether its API server is ready."""
    message: str | None = None
    """Why not."""
    agent_version: str | None = None
    """The agent's version."""
    abilities: list[str] | None = None
    """What the agent can read in a Work, by the names in `delivery.requires`."""
    abilities_version: str | None = None
    """The version that wrote `abilities`. They count only if that is `agentVersion`, since an older agent
    leaves in place the fields that it does not know."""
    kubernetes_version: str | None = None
    """The cluster's Kubernetes version."""
    credential_expiry: Timestamp | None = None
    """When the token that the agent holds expires."""
    has_recovery_token: bool | None = None
    """Whether the agent holds a recovery token that the hub has not rejected."""
    hub_authorities: list[str] | None = None
    """The certificate authorities that the agent trusts for the hub."""
    api_enablements: list[ApiEnablement] | None = None
    """The APIs that the cluster serves."""
    node_summary: NodeSummary | None = None
    """Node counts."""
    resource_summary: ResourceSummary | None = None
    """Capacity and its use."""
    own_properties: dict[str, str] | None = None
    """At most 100 entries of the ConfigMap `pennant-system/pennant-properties`."""
    orphans: list[Orphan] | None = None
    """At most 100 vanished Works whose objects still run."""
    orphan_count: Count | None = None
    """How many such Works there are in all."""
    left_behind: list[LeftBehind] | None = None
    """At most 100 workloads and volumes that a removal left on the member, and that are still there."""
    left_behind_count: Count | None = None
    """How many of those are known."""


class Departure(Model):
    """The agent's answer to Leave."""

    observed_generation: int
    """The generation of the order that this answers."""
    blockers: list[str] = []
    """What keeps the agent from finishing. None: it has let go of everything."""


class MembershipReport(Model):
    """What an agent says of itself and its cluster. The hub trusts none of it."""

    claim: Claim | None = None
    """Who the agent says it is."""
    cluster: ClusterReport | None = None
    """How the cluster is doing."""
    departure: Departure | None = None
    """How leaving is going."""
