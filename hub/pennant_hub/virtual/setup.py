"""Adds the controller of VirtualClusters to the hub."""

from pennant_common.api.resources import VIRTUAL_CLUSTERS
from pennant_common.kube import objects
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj
from pennant_common.kube.resources import NAMESPACES, SECRETS
from pennant_hub.clusters.view import ClusterView
from pennant_hub.context import Hub
from pennant_hub.virtual.aliyun.provisioner import AliyunProvisioner
from pennant_hub.virtual.membership import allows_join
from pennant_hub.virtual.native import setup as native
from pennant_hub.virtual.ownership import MARKED, owners
from pennant_hub.virtual.reconciler import VirtualClusterReconciler


def install(hub: Hub) -> None:
    client, manager = hub.client, hub.manager
    indexes = {
        "name": lambda cluster: [objects.name_of(cluster)],
        "provisioner": lambda cluster: [objects.dig(cluster, "spec", "provisioner")],
        "namespace": lambda cluster: [objects.namespace_of(cluster)],
    }
    # Not required: placements must go on where an upgrade has yet to bring this CRD.
    clusters: Informer[Obj] = Informer(client, VIRTUAL_CLUSTERS, indexes=indexes)
    manager.add_informer(clusters, required=False)
    reconciler = VirtualClusterReconciler(hub, clusters)
    controller = manager.add_controller(reconciler.controller)

    def having(index: str, value: str) -> list[Key]:
        return [objects.key_of(cluster) for cluster in clusters.by_index(index, value)]

    reconciler.serve(native.install(hub, controller, lambda: having("provisioner", "native")))
    reconciler.serve(AliyunProvisioner(hub))

    secrets = Informer(client, SECRETS, labels=MARKED, metadata_only=True, transform=owners)
    namespaces = Informer(client, NAMESPACES, metadata_only=True, transform=_permission)
    controller.watch(clusters, lambda cluster: [objects.key_of(cluster)], changed=_orders_changed)
    controller.watch(hub.clusters, lambda member: having("name", member.name), changed=_standing_changed)
    controller.watch(manager.add_informer(secrets, required=False), list)
    controller.watch(manager.add_informer(namespaces, required=False), lambda n: having("namespace", n[0]))


def _permission(namespace: Obj) -> tuple[str, bool]:
    return objects.name_of(namespace), allows_join(namespace)


def _orders_changed(old: Obj, new: Obj) -> bool:
    """Not its own status writes, which would defeat a provisioner's pacing."""
    parts = (objects.uid_of, objects.generation_of, objects.annotations_of, objects.is_terminating)
    lost_finalizer = set(objects.finalizers_of(old)) - set(objects.finalizers_of(new))  # by `kubectl replace`
    return bool(lost_finalizer) or any(part(old) != part(new) for part in parts)


def _standing_changed(old: ClusterView, new: ClusterView) -> bool:
    """A member that is not intact has been replaced, and needs its labels again."""
    before, after = ((m.uid, m.leaving, m.stored.conditions, m.stored.is_intact) for m in (old, new))
    return before != after
