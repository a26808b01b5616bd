"""The nodes of a sandbox member."""

from typing import Any

NODES = ("simulated-node-1", "simulated-node-2")
CAPACITY = {"cpu": "8", "memory": "32Gi", "ephemeral-storage": "100Gi", "pods": "250"}
LABEL = "sandbox.pennant.dev/simulated"
LEASE_NAMESPACE = "kube-node-lease"
LEASE_RENEWAL_SECONDS = 300


def node(name: str, kubernetes_version: str, now: str) -> dict[str, Any]:
    """It has no address until its logs are served, so the API server dials nothing else."""
    labels = {
        LABEL: "true",
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
    }
    ready = {
        "type": "Ready",
        "status": "True",
        "reason": "Simulated",
        "message": "this node is simulated and runs no containers",
        "lastHeartbeatTime": now,
        "lastTransitionTime": now,
    }
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": labels},
        "status": {
            "capacity": CAPACITY,
            "allocatable": CAPACITY,
            "conditions": [ready],
            "nodeInfo": {
                "kubeletVersion": kubernetes_version,
                "operatingSystem": "linux",
                "architecture": "amd64",
            },
        },
    }


def endpoint(address: str, port: int) -> dict[str, Any]:
    """A patch that tells the API server where the node's kubelet is."""
    addresses = [{"type": "InternalIP", "address": address}]
    return {"status": {"addresses": addresses, "daemonEndpoints": {"kubeletEndpoint": {"Port": port}}}}


def lease(name: str, renewed: str) -> dict[str, Any]:
    return {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": name, "namespace": LEASE_NAMESPACE},
        "spec": {
            "holderIdentity": name,
            "leaseDurationSeconds": 4 * LEASE_RENEWAL_SECONDS,
            "renewTime": renewed,
        },
    }
