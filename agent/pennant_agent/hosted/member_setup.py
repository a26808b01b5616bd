"""What the agent's chart would have installed on the member. A test holds the two together."""

import asyncio
from contextlib import suppress

from pennant_agent.membership.failure_log import Complaint
from pennant_common import __version__
from pennant_common.api.generate.crds import crd
from pennant_common.api.generate.kinds import KINDS
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.api.resources import APPLIED_WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import AlreadyExists, KubeError
from pennant_common.kube.objects import Obj, name_of
from pennant_common.kube.pacing import backoff
from pennant_common.kube.resources import CLUSTER_ROLE_BINDINGS, CLUSTER_ROLES, CRDS, NAMESPACES, Resource

_RBAC = CLUSTER_ROLES.group
_LABELS = {
    "app.kubernetes.io/name": "pennant-agent",
    "app.kubernetes.io/part-of": "pennant",
    "app.kubernetes.io/version": __version__,
}
_TENANT_KINDS = {
    "": "configmaps persistentvolumeclaims pods replicationcontrollers secrets serviceaccounts services",
    "apps": "daemonsets deployments replicasets statefulsets",
    "autoscaling": "horizontalpodautoscalers",
    "batch": "cronjobs jobs",
    "networking.k8s.io": "ingresses",
    "policy": "poddisruptionbudgets",
}
_EXTENSIONS = {
    "matchLabels": {f"{_RBAC}/aggregate-to-edit": "true"},
    "matchExpressions": [
        {"key": "kubernetes.io/bootstrapping", "operator": "DoesNotExist"},
        {"key": "app.kubernetes.io/part-of", "operator": "NotIn", "values": ["pennant"]},
    ],
}


def equipment() -> list[tuple[Resource, Obj]]:
    verbs = ["get", "list", "create", "update", "patch", "delete"]
    rules = [
        {"apiGroups": [g], "resources": kinds.split(), "verbs": verbs} for g, kinds in _TENANT_KINDS.items()
    ]
    rules += [
        {"apiGroups": ["", "events.k8s.io"], "resources": ["events"], "verbs": ["get", "list"]},
        {"apiGroups": [""], "resources": ["pods/log"], "verbs": ["get"]},
    ]
    roles: dict[str, Obj] = {
        "pennant-tenant": {"rules": rules},
        "pennant-tenant-extensions": {"aggregationRule": {"clusterRoleSelectors": [_EXTENSIONS]}},
    }
    found = [(CRDS, crd(next(kind for kind in KINDS if kind.resource == APPLIED_WORKS)))]
    for name, role in roles.items():
        metadata = {"name": name, "labels": _LABELS}
        binding = {
            "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": "pennant-tenant", "namespace": SYSTEM_NAMESPACE}],
        }
        found += [(CLUSTER_ROLES, {"metadata": metadata, **role})]
        found += [(CLUSTER_ROLE_BINDINGS, {"metadata": metadata, **binding})]
    return found


async def provide(member: Client) -> None:
    """Creates what the election and the inventory need. It changes nothing, so any replica may."""
    client, namespace = member.unfenced(), {"metadata": {"name": SYSTEM_NAMESPACE}}
    if await client.find(NAMESPACES, SYSTEM_NAMESPACE, metadata_only=True) is None:
        with suppress(AlreadyExists):
            await client.create(NAMESPACES, namespace)
    for resource, obj in equipment():
        if await client.find(resource, name_of(obj), metadata_only=True) is None:
            await client.apply(resource, _adoptable(obj), field_manager="helm", metadata_only=True)


async def upgrade(member: Client) -> None:
    """Tries until it works."""
    complaint = Complaint("bring the AppliedWork CRD and the tenant roles up to date")
    while True:
        try:
            for resource, obj in equipment():
                await member.apply(
                    resource, _adoptable(obj), field_manager="helm", force=True, metadata_only=True
                )
        except KubeError as error:
            complaint.make(error)
            await asyncio.sleep(backoff(complaint.failures, 1, 60))
        else:
            complaint.settle()
            return


def _adoptable(obj: Obj) -> Obj:
    """Marked as the chart's release would mark it, so that a later `pennant join` can install over it."""
    metadata = obj["metadata"]
    release = {
        "meta.helm.sh/release-name": "pennant-agent",
        "meta.helm.sh/release-namespace": SYSTEM_NAMESPACE,
    }
    marks = {
        "labels": metadata["labels"] | {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": metadata.get("annotations", {}) | release,
    }
    return obj | {"metadata": metadata | marks}
