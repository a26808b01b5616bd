"""What the parts of an agent share."""

from collections.abc import Callable
from dataclasses import dataclass

from pennant_agent.membership.secrets import Secrets
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.discovery import Discovery
from pennant_common.runtime.manager import Manager


@dataclass(frozen=True)
class Agent:
    manager: Manager
    secrets: Secrets
    """On the cluster where the agent runs, which need not be the member."""
    member: Client
    discovery: Discovery
    cluster_id: str
    """The UID of the member's `kube-system` namespace."""
    connect: Callable[[Credentials], Client]
    """Makes a client for the hub, which obeys the election."""
    work_workers: int
    apply_concurrency: int
    answers_lookups: bool
