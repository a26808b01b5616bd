"""The names that the hub, the agent and users agree on."""

from __future__ import annotations

import hashlib

GROUP = "pennant.dev"
VERSION = "v1beta1"
API_VERSION = f"{GROUP}/{VERSION}"

SYSTEM_NAMESPACE = "pennant-system"
CLUSTER_NAMESPACE_PREFIX = "pennant-cluster-"
PROPERTIES_CONFIG_MAP = "pennant-properties"
MEMBERSHIP_WORK = "membership"
PROFILES_WORK = "pennant-kind-profiles"
OPEN_NAMESPACES_WORK = "pennant-open-namespaces"
# A field selector that leaves out the reserved Works, which deliver no objects.
UNRESERVED_WORKS = ",".join(
    f"metadata.name!={name}" for name in (MEMBERSHIP_WORK, PROFILES_WORK, OPEN_NAMESPACES_WORK)
)
HEARTBEAT_LEASE = "pennant-heartbeat"
FINALIZER = "pennant.dev/cleanup"

# Labels on snapshots and on the Works of a placement. A long name is cut in the label, so the
# annotation of the same key holds the whole `name` or `namespace/name`.
PLACEMENT = "pennant.dev/placement"
PLACEMENT_NAMESPACE = "pennant.dev/placement-namespace"
RESOURCE_INDEX = "pennant.dev/resource-index"
RESERVED_UNTIL = "pennant.dev/reserved-until"

# A label on the short-lived Works that carry a question, and a label selector that leaves them out.
LOOKUP = "pennant.dev/lookup"
NO_LOOKUPS = f"!{LOOKUP}"

# Annotations that users put on placed objects.
KEEP = "pennant.dev/keep"
RECREATE = "pennant.dev/recreate"
WAVE = "pennant.dev/wave"
HOOK = "pennant.dev/hook"
RESTART_ON_CHANGE = "pennant.dev/restart-on-change"

# On a placement: orders for hooks, split by commas. Each is `retry:` or `skip:` and a hook's `attempt`
# from the status. On a Work: the one that is meant for it.
RETRY = "pennant.dev/retry"

# On a Work or ManifestWork: the order to withdraw. `Delete` follows the Work's delete option,
# and `Orphan` lets go of every object.
WITHDRAW = "pennant.dev/withdraw"
WITHDRAW_DELETE = "Delete"
WITHDRAW_ORPHAN = "Orphan"

# On a placement: the tokens of `status.pendingApprovals` that were granted, split by commas.
# On a Work: `<uid>/<generation>`, which releases a hold after a hub restore.
APPROVED = "pennant.dev/approved"
# On a placement: a line `TOKEN NONCE USER` for each approval, which an admission policy checks.
APPROVERS = "pennant.dev/approvers"

# On a placement: any new value makes the hub read the selected objects afresh, and then echo
# the value in `status.observedSync`.
SYNC = "pennant.dev/sync"

# On a placement: any new value makes the hub rebalance it once, and echo the value in
# `status.rollout.rebalance.request`.
REBALANCE = "pennant.dev/rebalance"

# On a MemberCluster that is being deleted: do not wait for its agent.
FORCE_LEAVE = "pennant.dev/force-leave"

# A label on every object that an agent has applied.
MANAGED = "pennant.dev/managed"

# A label on a hub Namespace: with "true", no pod can be created in it on the hub.
HUB_NO_PODS = "pennant.dev/no-pods"

# Annotations on a hub Namespace: the clusters that its ResourcePlacements may use, and the
# ServiceAccount that applies its objects on members. Either opens the members' namespace to them.
ALLOWED_CLUSTERS = "pennant.dev/allowed-clusters"
SERVICE_ACCOUNT = "pennant.dev/service-account"
# On a hub Namespace: a label selector of the clusters on which a change of its objects needs an approver.
REQUIRE_APPROVAL = "pennant.dev/require-approval"
# On a hub Namespace: the repositories that its ChartReleases may fetch from, split by commas.
ALLOWED_REPOSITORIES = "pennant.dev/allowed-chart-repositories"

# A label that selectors see on every member, though its MemberCluster does not store it: its name.
CLUSTER_NAME = "pennant.dev/name"
# KubeFleet's label for the same, which its users' selectors name.
KUBEFLEET_CLUSTER_NAME = "kubernetes-fleet.io/member-name"

TAINT_UNREACHABLE = "pennant.dev/unreachable"
TAINT_NOT_READY = "pennant.dev/not-ready"
TAINT_CORDONED = "pennant.dev/cordoned"
TAINT_DRAINED = "pennant.dev/drained"


def cluster_namespace(cluster: str) -> str:
    return CLUSTER_NAMESPACE_PREFIX + cluster


def cluster_of(namespace: str) -> str | None:
    """The cluster that a hub namespace belongs to, if any."""
    is_ours = namespace.startswith(CLUSTER_NAMESPACE_PREFIX)
    return namespace.removeprefix(CLUSTER_NAMESPACE_PREFIX) if is_ours else None


def short_hash(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:10]


def bounded(name: str, limit: int = 63) -> str:
    """The name if it fits, and otherwise its start with a hash of the whole."""
    return name if len(name) <= limit else f"{name[: limit - 11].rstrip('.-')}-{short_hash(name)}"


def cluster_labels(name: str, stored: dict[str, str]) -> dict[str, str]:
    """A member's labels as selectors see them. One that was renamed may store its name in KubeFleet."""
    return {KUBEFLEET_CLUSTER_NAME: name, **stored, CLUSTER_NAME: name}
