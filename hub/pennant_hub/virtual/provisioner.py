"""What the reconciler asks of a way to create clusters, and what it gets back."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from pennant_common.api.virtual import VirtualCluster, VirtualClusterApproval, VirtualClusterStatus
from pennant_common.kube.objects import Key


@dataclass(frozen=True)
class Access:
    """An administrator's way into a cluster. It is stored in a Secret, and handed to hosted import."""

    kubeconfig: bytes = field(repr=False)
    """Self-contained. Other bytes than last time count as a new credential."""
    endpoint: str
    expires: float | None = None
    """In seconds since the epoch. It is only stored, for the provisioner to decide on a refresh."""


@dataclass(frozen=True)
class Tenant:
    """A VirtualCluster, with what earlier passes left."""

    cluster: VirtualCluster
    access: Access | None
    """What the Secret holds now."""
    record_provider_id: Callable[[str, str], Awaitable[None]]
    """Writes `status.providerID` and `providerAccount`, and returns once they are stored."""

    @property
    def key(self) -> Key:
        return Key(self.cluster.metadata.namespace or "", self.cluster.metadata.name)

    @property
    def status(self) -> VirtualClusterStatus:
        return self.cluster.status or VirtualClusterStatus()

    @property
    def has_run(self) -> bool:
        """Then it must never be replaced by an empty cluster that looks healthy."""
        return bool(self.access or self.status.endpoint)


class State(Enum):
    DONE = auto()
    """The cluster serves as its spec asks or, from `delete`, nothing is left of it."""
    WAITING = auto()
    FAILED = auto()
    """Someone has to act. The provisioner is still called, so that a fix is noticed."""


@dataclass(frozen=True)
class Progress:
    state: State
    reason: str
    """One CamelCase word."""
    message: str = ""
    """What it waits for, or the cause and the fix. Never a credential."""
    recheck: float | None = None
    """Seconds until the next call, at the latest. Changes to the VirtualCluster bring one sooner."""
    access: Access | None = None
    """None keeps what is stored."""
    cluster_namespace: str | None = None
    approval: VirtualClusterApproval | None = None


def failed(reason: str, message: str) -> Progress:
    return Progress(State.FAILED, reason, message, 30)


class Provisioner(Protocol):
    """Its calls take one step and return without waiting. They are repeated, and may be cut off anywhere.

    A `KubeError` is shown in the status and retried with backoff.
    """

    @property
    def name(self) -> str:
        """The value of `spec.provisioner` that it serves."""

    async def create(self, tenant: Tenant) -> Progress:
        """Create the cluster, keep it as its spec asks, and check its health."""

    async def has_made(self, tenant: Tenant) -> bool:
        """Whether `delete` may have anything to remove."""

    async def delete(self, tenant: Tenant) -> Progress:
        """Remove all that `create` made, even if no provider ID was recorded."""
