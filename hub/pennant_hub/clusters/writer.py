"""Writes to a MemberCluster. Each rests on the version that was read, and goes into the cache."""

from pennant_common.api.cluster import Identity
from pennant_common.api.resources import MEMBER_CLUSTERS
from pennant_common.api.virtual import VIRTUAL_CLUSTER
from pennant_common.kube.objects import Obj
from pennant_hub.clusters.view import ClusterView, view_of
from pennant_hub.context import Hub


async def patch_cluster(hub: Hub, cluster: ClusterView, patch: Obj, subresource: str = "") -> ClusterView:
    metadata = {**patch.get("metadata", {}), "resourceVersion": cluster.stored.resource_version}
    written = await hub.client.patch(
        MEMBER_CLUSTERS, cluster.name, "", {**patch, "metadata": metadata}, subresource=subresource
    )
    hub.clusters.observe(written)
    return view_of(written)


async def replace_status(hub: Hub, cluster: ClusterView, status: Obj) -> None:
    metadata = {"name": cluster.name, "resourceVersion": cluster.stored.resource_version}
    body = {"metadata": metadata, "status": status | {"pinned": cluster.stored.pinned.dump() or None}}
    hub.clusters.observe(await hub.client.update(MEMBER_CLUSTERS, body, subresource="status"))


async def pin_identity(hub: Hub, cluster: ClusterView, identity: Identity) -> ClusterView:
    """It counts from here on. The caller copies it to the spec."""
    return await patch_cluster(hub, cluster, {"status": {"pinned": {"identity": identity.dump()}}}, "status")


async def keep_pinned(hub: Hub, cluster: ClusterView) -> ClusterView:
    """Record what is pinned in the status, which outlasts `kubectl replace`, and restore from that."""
    pinned = cluster.stored.pinned.dump()
    if not cluster.stored.is_recorded:
        cluster = await patch_cluster(hub, cluster, {"status": {"pinned": pinned}}, "status")
    if cluster.stored.is_intact:
        return cluster
    annotations = {VIRTUAL_CLUSTER: pinned.pop("virtualCluster", None)}
    return await patch_cluster(hub, cluster, {"metadata": {"annotations": annotations}, "spec": pinned})
