"""Adds what the native provisioner watches, and keeps a default ClusterVersion."""

from collections.abc import Callable

from pennant_common.api.resources import CLUSTER_VERSIONS
from pennant_common.api.virtual import DEFAULT_CLUSTER_VERSION
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, name_of
from pennant_common.kube.resources import NAMESPACES, NODES, SERVICES, STATEFUL_SETS
from pennant_common.runtime.controller import Controller
from pennant_hub.context import Hub
from pennant_hub.virtual.native.default import keep_default
from pennant_hub.virtual.native.endpoints import node_view
from pennant_hub.virtual.native.provisioner import NativeProvisioner
from pennant_hub.virtual.ownership import MARKED, owners


def install(hub: Hub, controller: Controller[Key], clusters: Callable[[], list[Key]]) -> NativeProvisioner:
    """`clusters` gives the VirtualClusters that are native."""
    client, manager = hub.client, hub.manager
    versions = manager.add_informer(Informer(client, CLUSTER_VERSIONS), required=False)
    nodes = manager.add_informer(Informer(client, NODES, transform=node_view), required=False)
    controller.watch(versions, lambda _: clusters())
    controller.watch(nodes, lambda _: clusters(), changed=lambda old, new: old != new)
    for kind in (NAMESPACES, SERVICES, STATEFUL_SETS):
        made = Informer(client, kind, labels=MARKED, metadata_only=True)
        controller.watch(manager.add_informer(made, required=False), owners)

    async def keep(name: str) -> None:
        if name == DEFAULT_CLUSTER_VERSION:
            await keep_default(client)

    defaulting = manager.add_controller(Controller("default-cluster-version", keep, workers=1))
    defaulting.watch(versions, lambda version: [name_of(version)])
    defaulting.enqueue(DEFAULT_CLUSTER_VERSION)
    return NativeProvisioner(client, hub.clock, versions, nodes)
