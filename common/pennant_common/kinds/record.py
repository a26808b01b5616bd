"""What is known about one kind."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple

from pennant_common.kinds.paths import Path, values_at
from pennant_common.kube.objects import Obj

GroupKind = tuple[str, str]

HealthCheck = Literal[
    "conventions",
    "exists",
    "api_service",
    "claim",
    "crd",
    "daemon_set",
    "deployment",
    "disruption_budget",
    "ingress",
    "job",
    "pod",
    "replica_set",
    "service",
    "stateful_set",
]
StatusSum = Literal["daemon_set", "deployment", "job", "load_balancer", "replica_set", "stateful_set"]
Stripping = Literal[
    "claim",
    "cluster_role",
    "ingress",
    "injected_ca",
    "job",
    "namespace",
    "service",
    "service_account",
    "signing_request",
    "volume",
    "workload",
]


class ApplyOrder(IntEnum):
    """Objects are applied from the top, and deleted from the bottom. What can refuse others comes last."""

    DEFINITIONS = 0
    CONFIGURATION = 1
    BINDINGS = 2
    WORKLOADS = 3
    OTHERS = 4
    POLICIES = 5
    ADMISSION = 6


class CelRule(NamedTuple):
    """The `health` of a profile. An absent expression is empty."""

    profile: str
    """Its name, for messages."""
    healthy: str = ""
    failed: str = ""
    message: str = ""


@dataclass(frozen=True, slots=True)
class KindRecord:
    """The defaults describe a custom kind of which nothing is known. An empty path means none."""

    replicas_path: Path = ()
    """The count that `Divided` divides."""
    scale_path: Path = ()
    """The count that an autoscaler sets through the scale subresource."""
    ready_replicas_path: Path = ()
    running_replicas_path: Path = ()
    """The count of a custom kind's replicas that exist, whether ready or not."""
    selector_path: Path = ()
    """Where the scale subresource finds the selector of a custom kind's pods."""
    pod_template_paths: tuple[Path, ...] = (
        ("spec", "template"),
        ("spec", "jobTemplate", "spec", "template"),
        ("template",),
    )
    is_workload: bool = False
    """It keeps pods running, so another workload may be its replacement. A Job or a Pod ends by itself."""

    health: HealthCheck = "conventions"
    """Names the agent's check. `cel` comes before it."""
    cel: CelRule | None = None
    declares_status: bool = False
    status_raises_generation: bool = False
    """Its CRD has no status subresource, so the server counts a write of the status as a new spec."""
    reports: bool = False
    """Its controller is known to write a status, so an object without one is not available."""

    sums: StatusSum | None = None
    """Names the hub's way to add up the status of a built-in kind."""
    sum_paths: tuple[Path, ...] | None = None
    """The counts to add up for a custom kind. None if that is not known."""

    feedback: tuple[tuple[str, str], ...] = ()
    """Each name of `WellKnownStatus`, with a field of the status or, with a capital, a condition."""

    stripping: Stripping | None = None
    """Names the hub's way to take out the fields that its own server and controllers assigned."""
    assigned_paths: tuple[Path, ...] = ()
    """What a member fills in where the manifest does not, and a replacement must carry over."""

    order: ApplyOrder = ApplyOrder.OTHERS
    refuses_others: bool = False
    """It can keep other objects from being applied, as a quota does."""
    holds: Literal["data", "objects"] | None = None
    """What deleting it would lose, and so what protects it."""
    cluster_scoped: bool = False
    """Of a built-in kind. A member may serve more, so its agent checks again what a team wrote."""
    for_teams: bool = False
    """The agent's chart lets the default account of teams write it."""

    @property
    def is_mirrored(self) -> bool:
        return bool(self.sums or self.sum_paths)

    def pod_specs(self, obj: Obj) -> list[Obj]:
        found = (spec for path in self.pod_template_paths for spec in values_at(obj, (*path, "spec")))
        return [spec for spec in found if isinstance(spec, dict)]
