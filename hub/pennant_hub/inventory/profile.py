"""What a member's ClusterProfile says. Pure."""

from typing import NamedTuple

from pennant_common.api.conditions import find, timestamp
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.kube.objects import Obj, dig, labels_of, name_of, uid_of
from pennant_common.kube.quantity import format_quantity
from pennant_hub.clusters.view import ClusterView

MANAGER = "pennant"
_MANAGER_LABEL = "x-k8s.io/cluster-manager"
_CONDITIONS = {"ControlPlaneHealthy": "Ready", "Joined": "Joined"}  # and the MemberCluster's of each
_CONDITION_FIELDS = ("type", "status", "reason", "message", "lastTransitionTime")
# These change with every pod, and each change would be one more write for each member.
_UNPUBLISHED = ("pennant.dev/available-cpu", "pennant.dev/available-memory")


class Status(NamedTuple):
    version: str
    properties: dict[str, str]
    conditions: list[Obj]

    def patch(self, now: float) -> Obj:
        """Some releases of the CRD require `lastObservedTime`, and the earliest drop it."""
        observed = {"lastObservedTime": timestamp(now)}
        properties = [{"name": name, "value": value, **observed} for name, value in self.properties.items()]
        version = {"kubernetes": self.version} if self.version else None
        return {"status": {"version": version, "properties": properties, "conditions": self.conditions}}


class Profile(NamedTuple):
    """The parts that Pennant writes. Others may add the rest, such as how to reach the cluster."""

    labels: dict[str, str]
    owner: str
    """The UID of the MemberCluster."""
    status: Status


class StoredProfile(NamedTuple):
    name: str
    uid: str
    manager: str
    profile: Profile


def profile_of(cluster: ClusterView) -> Profile:
    conditions = [
        _condition({**found, "type": type_})
        for type_, source in _CONDITIONS.items()
        if (found := find(cluster.stored.conditions, source))
    ]
    properties = {
        name: format_quantity(value, binary=name.endswith("memory"))
        for name, value in sorted(cluster.properties.items())
        if name not in _UNPUBLISHED
    }
    status = Status(cluster.version, properties, conditions)
    return Profile(cluster.labels | {_MANAGER_LABEL: MANAGER}, cluster.uid, status)


def manifest_of(cluster: ClusterView, labels: dict[str, str]) -> Obj:
    owner = {field: cluster.reference[field] for field in ("apiVersion", "kind")} | cluster.reference[
        "metadata"
    ]
    metadata = {
        "name": cluster.name,
        "namespace": SYSTEM_NAMESPACE,
        "labels": labels,
        "ownerReferences": [owner],
    }
    return {"metadata": metadata, "spec": {"displayName": cluster.name, "clusterManager": {"name": MANAGER}}}


def stored_profile(obj: Obj) -> StoredProfile:
    status = Status(
        dig(obj, "status", "version", "kubernetes", default=""),
        {each["name"]: each["value"] for each in dig(obj, "status", "properties", default=())},
        list(map(_condition, dig(obj, "status", "conditions", default=()))),
    )
    owner = next((each["uid"] for each in dig(obj, "metadata", "ownerReferences", default=())), "")
    manager = dig(obj, "spec", "clusterManager", "name", default="")
    return StoredProfile(name_of(obj), uid_of(obj), manager, Profile(labels_of(obj), owner, status))


def _condition(condition: Obj) -> Obj:
    return {field: condition.get(field, "") for field in _CONDITION_FIELDS}
