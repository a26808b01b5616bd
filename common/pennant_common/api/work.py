"""Work: the hub's order to one member, and the member's answer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from pennant_common.api.applying import (
    ApplyStrategy,
    DeleteOption,
    Executor,
    ManifestConfig,
    ReportBackStrategy,
)
from pennant_common.api.base import Condition, Count, Manifest, Model, Object
from pennant_common.api.kind_profile import KindProfileSpec
from pennant_common.api.limits import REVISION_OBJECTS
from pennant_common.api.lookup import LookupOrder, SealedAnswer
from pennant_common.api.membership import MembershipOrder, MembershipReport

# A reserved top-level key of a manifest in a Work. It never reaches the member, and holds:
#   sealed:   a Secret's data, see `pennant_common.protocol.sealing`
#   readOnly: true, where the member is the hub and the object is the placement's source
#   executor: {namespace, name} of the ServiceAccount that applies this manifest
# An agent fails a manifest, by name, for a directive that it does not know.
DIRECTIVES = "x-pennant"

APPLIED = "Applied"
AVAILABLE = "Available"
DIFF_REPORTED = "DiffReported"
WITHDRAWN = "Withdrawn"
PRUNED = "Pruned"  # present, and False, only while an object that a revision left out cannot go

# The reasons of a False Available that waiting will not end. A custom object's is always the first.
FAILED = "Failed"
HOOK_FAILED = "HookFailed"
FAILURE_REASONS = frozenset(
    {FAILED, HOOK_FAILED, "JobFailed", "PodFailed", "ProgressDeadlineExceeded", "NamesNotAccepted"}
)
NOT_TRACKABLE = "NotTrackable"  # the reason of a True Available that nothing confirms

AGENT_TOO_OLD = "AgentTooOld"  # the reason for refusing an ability or a directive that the agent lacks

# The reason of Applied, or of Withdrawn, while a restored hub's order waits for approval.
HELD_AFTER_RESTORE = "HeldAfterRestore"


def part_name(head: str, part: int | str) -> str:
    """The name of a Work that carries a further part of the Work `head`, by its number or its hash."""
    return f"{head}.{part}" if part else head


def further_parts(head: str, hash_: str, parts: int, part_hashes: Sequence[str]) -> dict[str, str]:
    """The names of the Works that complete a head, in order, with the hash that each must have."""
    if part_hashes:
        return {part_name(head, each): each for each in part_hashes}
    return {part_name(head, number): hash_ for number in range(1, parts)}


class GeneratedField(Model):
    """An entry of the directive `generated`: a field that holds something which a chart generated."""

    path: Annotated[list[str | int], Field(min_length=1)]
    """The steps to the field."""
    id: Annotated[str, Field(pattern="^[0-9a-f]*$")] = ""
    """Changes when the field must be written anew, even over a value of the member's own."""
    series: Annotated[str, Field(pattern="^[0-9a-f]*$")] = ""
    """Set if a password is only a part of the field. It changes if the hub loses what it generated."""
    values: list[Annotated[str, Field(pattern="^[0-9a-f]{1,32}$")]] = []
    """A keyed hash of each password or certificate that the field holds, or is computed from."""


class Workload(Model):
    """The objects to put on the member."""

    manifests: list[Manifest] = []
    """Whole Kubernetes objects."""


class PackableWorkload(Workload):
    """The objects to put on the member. The hub packs them for an agent that can read that."""

    packed: str | None = None
    """In place of `manifests`: the same JSON, compressed with gzip, in base64. Only the hub sets it."""


class Delivery(Model):
    """Ties together the Works that carry one revision. Hand-written Works leave it out."""

    pending: bool | None = None
    """The cluster is chosen but has no revision yet. The agent does nothing."""
    hash: str | None = None
    """Identifies the content. A further part counts only if it has the hash that its head asks for."""
    part: Count = 0
    """0 in the head, which takes orders and has the status. 1 in each part of `partHashes`."""
    parts: Annotated[int, Field(ge=1, le=REVISION_OBJECTS + 1)] = 1
    """How many parts there are, with the head."""
    part_hashes: list[str] | None = None
    """In a packed head: the hashes of its further parts, in order. Each is the Work `<head>.<hash>`.
    Without this list, part N is the Work `<head>.N`, and has the head's hash."""
    serial: Count | None = None
    """Changes when a withdraw order is taken back, so that its echo cannot count for a later one."""
    requires: list[str] | None = None
    """Abilities that the agent must have. One that lacks any refuses the Work and names it."""
    change: str | None = None
    """With hooks: a hash of the manifests without their replicas. Hooks run once for each value."""
    revision: int | None = None
    """With hooks: the revision that brought these manifests. A lower one than before is a rollback."""
    revision_without_hooks: int | None = None
    """With hooks: a higher revision that the cluster has applied, and that had none to record it by."""

    def further_parts(self, head: str) -> dict[str, str]:
        return further_parts(head, self.hash or "", self.parts, self.part_hashes or ())


class WorkSpec(Model):
    """What a member is to hold, and how to put it there."""

    workload: PackableWorkload = Field(default_factory=PackableWorkload)
    """The objects."""
    delivery: Delivery | None = None
    """Set by the hub on the Works of a placement."""
    apply_strategy: ApplyStrategy | None = None
    """How objects are applied."""
    delete_option: DeleteOption | None = None
    """What happens to objects that are no longer wanted."""
    executor: Executor | None = None
    """The identity that applies the objects. Absent: the agent's own."""
    manifest_configs: list[ManifestConfig] | None = None
    """Settings for single objects."""
    report_back_strategy: ReportBackStrategy | None = None
    """Whether the agent copies the status of objects into this Work's."""
    membership: MembershipOrder | None = None
    """Only in the reserved Work named `membership`."""
    kind_profiles: dict[str, KindProfileSpec] | None = None
    """Only in the reserved Work named `pennant-kind-profiles`: the spec of each KindProfile, by name."""
    open_namespaces: list[str] | None = None
    """Only in the reserved Work named `pennant-open-namespaces`: the namespaces that a tenancy annotation
    opens to ResourcePlacements on this cluster."""
    lookup: LookupOrder | None = None
    """Only in a short-lived Work with the label `pennant.dev/lookup`: a read-only question."""


class Identifier(Model):
    """Which object a report is about."""

    ordinal: int | None = None
    """Its position among the manifests, counted through all parts."""
    group: str = ""
    """Its API group."""
    version: str = ""
    """Its API version."""
    kind: str = ""
    """Its kind."""
    resource: str | None = None
    """Its kind's plural name."""
    namespace: str | None = None
    """Its namespace."""
    name: str = ""
    """Its name."""


class Difference(Model):
    """One field that differs. Secret values are redacted."""

    path: str
    """A JSON pointer to the field."""
    value_in_hub: str | None = None
    """The wanted value. Absent if the field is not wanted."""
    value_in_member: str | None = None
    """The value on the member. Absent if the field is missing."""


class DriftDetails(Model):
    """How an object that Pennant applied has changed since."""

    observed_drifts: list[Difference] = []
    """The fields."""


class DiffDetails(Model):
    """How an object that Pennant has not applied differs from its manifest."""

    observed_diffs: list[Difference] = []
    """The fields."""


class FieldValue(Model):
    """A typed value."""

    type: Literal["Integer", "String", "Boolean", "JsonRaw"]
    """Which of the other fields is set."""
    integer: int | None = None
    """A whole number."""
    string: str | None = None
    """Text."""
    boolean: bool | None = None
    """True or false."""
    json_raw: str | None = None
    """Anything else, as JSON."""


class FeedbackValue(Model):
    """One value read from an object on the member."""

    name: str
    """The name that the feedback rule gave it."""
    field_value: FieldValue
    """The value."""


class StatusFeedback(Model):
    """The values that feedback rules asked for."""

    values: list[FeedbackValue] = []
    """The values."""


class ManifestCondition(Model):
    """How one object is doing."""

    identifier: Identifier
    """The object."""
    conditions: list[Condition] = []
    """Applied and Available. Applied is False for a failure and Unknown for a wait."""
    drift_details: DriftDetails | None = None
    """Changes made on the member that were left in place."""
    diff_details: DiffDetails | None = None
    """Differences that stopped a takeover, or that ReportDiff found."""
    status_feedback: StatusFeedback | None = None
    """The values that feedback rules asked for."""
    mirrored_status: Manifest | None = None
    """With the Mirror strategy, the status of a workload, Job, Service or Ingress, once it is current."""


class ManifestCounts(Model):
    """Counts over all manifests, since `manifestConditions` is capped."""

    total: Count = 0
    """All manifests."""
    applied: Count = 0
    """Those that are applied."""
    available: Count = 0
    """Those that are available."""
    failed: Count = 0
    """Those that could not be applied."""
    pending: Count = 0
    """Those that wait to be applied."""
    drifted: Count = 0
    """Those with drift details."""
    diffed: Count = 0
    """Those with diff details."""
    untracked: Count = 0
    """Those that count as available only because nothing tells their health."""
    kept: Count = 0
    """Objects that are no longer wanted, and were left in place."""
    unmirrored: Count | None = None
    """With Mirror, once `manifestConditions` is full: those for which `mirrored` has no room either."""


class MirroredObject(Model):
    """What the hub's sums need of one object."""

    identifier: Identifier
    """The object."""
    available: bool = False
    """Whether it is available."""
    status: Manifest | None = None
    """The counts, conditions and addresses of its status, once that is current."""


class KeptObject(Model):
    """An object that is no longer wanted, and was left in place."""

    identifier: Identifier
    """The object."""
    message: str = ""
    """Why it stays."""


class Protection(Model):
    """What the member knows of an object that bears on its removal, and its manifest does not tell."""

    identifier: Identifier
    """The object."""
    origin: str | None = None
    """Created, Taken or Adopted. Absent if Pennant has not taken it over."""
    keep: str | None = None
    """Its annotation `pennant.dev/keep`."""
    owner: str | None = None
    """The kind and name of its first owner reference."""


class HookStatus(Model):
    """The hook that has its turn, and has not passed."""

    identifier: Identifier
    """The hook."""
    state: Literal["Running", "Failed"]
    """Running includes waiting to start."""
    attempt: str
    """Names this try of it, for `pennant rollout retry`."""


class WorkStatus(Model):
    """The agent's answer."""

    conditions: list[Condition] | None = None
    """Applied, Available, DiffReported, and Withdrawn, which echoes a withdraw order."""
    counts: ManifestCounts | None = None
    """Counts over all manifests."""
    ready_replicas: dict[str, Count] | None = None
    """The ready pods of at most 500 workloads, by `Kind/namespace/name`. Absent while the Work is
    Available and each workload has the count in its manifest."""
    was_available: bool | None = None
    """True if the Work is not Available now, but has been at this generation."""
    hook: HookStatus | None = None
    """The hook that the Work waits for."""
    manifest_conditions: list[ManifestCondition] | None = None
    """At most 100 objects, worst first. A packed Work leaves out those that are simply available."""
    mirrored: list[MirroredObject] | None = None
    """With Mirror, the mirrored objects that `manifestConditions` leaves out."""
    kept: list[KeptObject] | None = None
    """At most 100 objects that a protection kept from deletion."""
    protections: list[Protection] | None = None
    """For previews: at most 100 objects whose manifests do not tell whether they would stay."""
    lookup: SealedAnswer | None = None
    """The answer to `spec.lookup`."""
    membership: MembershipReport | None = None
    """Only in the reserved Work named `membership`."""


class Work(Object):
    """Objects for the member whose hub namespace this is in, and how they are doing there."""

    spec: WorkSpec = Field(default_factory=WorkSpec)
    status: WorkStatus | None = None
