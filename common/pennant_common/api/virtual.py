"""VirtualCluster, a cluster that the hub creates, and ClusterVersion, what a native one is made of."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from pennant_common.api.base import Condition, Manifest, Model, Name, Object, rules
from pennant_common.api.limits import CLUSTER_NAME_CHARS

# On a hub Namespace: with "true", its VirtualClusters may join the fleet.
ALLOW_JOIN = "pennant.dev/allow-join"
# On what the hub makes for a VirtualCluster. The annotation holds its `namespace/name`, and the label "true".
VIRTUAL_CLUSTER = "pennant.dev/virtual-cluster"
KUBECONFIG_KEY = "kubeconfig"
DEFAULT_CLUSTER_VERSION = "default"

Phase = Literal["Pending", "Running", "Updating", "Error", "Deleting"]

_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_OCTET = r"(25[0-5]|2[0-4][0-9]|1[0-9]{2}|[1-9]?[0-9])"


class Join(Model):
    """How the cluster enters the fleet. It takes the VirtualCluster's name there."""

    hosting_cluster: Annotated[str, Field(max_length=CLUSTER_NAME_CHARS, pattern=f"^{_LABEL}$")]
    """The member that runs its agent. It must be able to reach `status.endpoint`."""
    labels: dict[str, str] | None = None
    """Labels for its MemberCluster."""


class VirtualClusterSpec(Model):
    """The cluster to create."""

    model_config = rules(
        ("self.provisioner == oldSelf.provisioner", "provisioner is immutable"),
        (
            "has(self.serviceCidr) == has(oldSelf.serviceCidr)"
            " && (!has(self.serviceCidr) || self.serviceCidr == oldSelf.serviceCidr)",
            "serviceCidr is immutable",
        ),
        ("self.clusterDomain == oldSelf.clusterDomain", "clusterDomain is immutable"),
    )

    provisioner: Literal["native", "aliyun"] = "native"
    """What creates it: pods on the hub, or Alibaba Cloud. Immutable."""
    cluster_version_name: Name | None = None
    """The ClusterVersion of a native cluster. Changing it upgrades. Absent: `default`."""
    cluster_domain: Annotated[str, Field(max_length=200, pattern=rf"^{_LABEL}(\.{_LABEL})*$")] = (
        "cluster.local"
    )
    """The DNS domain inside the cluster. Immutable."""
    service_cidr: (
        Annotated[str, Field(max_length=18, pattern=rf"^({_OCTET}\.){{3}}{_OCTET}/(1[2-9]|2[0-8])$")] | None
    ) = None
    """The IPv4 range of its Services, from /12 to /28. Absent: the provisioner's choice. Immutable."""
    pki_expire_days: Annotated[int, Field(ge=1, le=3650)] = 365
    """The life of a native cluster's certificates. They renew after two thirds of it."""
    join: Join | None = None
    """Makes it a member, if the namespace has the annotation `pennant.dev/allow-join: "true"`."""


class VirtualClusterApproval(Model):
    """Something that waits for `pennant approve --virtual-cluster`."""

    type: Literal["Removal", "ClusterVersion"]
    """What waits."""
    token: str
    """Grants it when added to the VirtualCluster's `pennant.dev/approved` annotation."""
    message: str
    """What approving would do."""


class VirtualClusterStatus(Model):
    """How far the cluster is."""

    phase: Phase | None = None
    """The state of the cluster itself, whether or not it has joined."""
    cluster_namespace: str | None = None
    """The hub namespace in which a native cluster's control plane runs."""
    provider_id: str | None = Field(default=None, alias="providerID")
    """The cluster's ID at its cloud provider."""
    provider_account: str | None = None
    """A hash of the access key's ID, endpoint and region with which the hub last saw the cluster."""
    endpoint: str | None = None
    """The address of its API server."""
    kubeconfig_secret: str | None = None
    """The Secret, in this namespace, whose key `kubeconfig` gives an administrator's access."""
    pending_approvals: list[VirtualClusterApproval] | None = None
    """A deletion that came with the namespace, a downgrade, or a ClusterVersion that was replaced."""
    observed_generation: int | None = None
    """The generation that this status describes."""
    conditions: list[Condition] | None = None
    """Ready, Reconciling, Stalled, and with `spec.join` also Joined."""


class VirtualCluster(Object):
    """A cluster that the hub creates, and deletes with this object."""

    spec: VirtualClusterSpec = Field(default_factory=VirtualClusterSpec)
    status: VirtualClusterStatus | None = None


class Component(Model):
    """One program of a control plane. The hub sets names, selectors and certificates."""

    statefulset: Manifest
    """A StatefulSet."""
    service: Manifest | None = None
    """A Service for its pods. etcd and the API server need one."""
    assign_user: bool | None = None
    """Fills in its pods' `runAsUser`, `runAsGroup` and `fsGroup`: OpenShift's choice, or else 65532."""


class ClusterVersionSpec(Model):
    """The programs of a control plane, in the order in which they start and upgrade."""

    etcd: Component
    """The store, with one or three replicas."""
    api_server: Component
    """The API server. Its Service's type decides how the cluster is reached."""
    controller_manager: Component | None = None
    """The controller manager. Without it, namespaces never finish deleting."""


class ClusterVersion(Object):
    """A template for the control planes of native VirtualClusters. An edit upgrades all that use it."""

    spec: ClusterVersionSpec
