"""Wires the placement controller to what it watches."""

from __future__ import annotations

from dataclasses import replace

from pennant_common.runtime.queue import Priority
from pennant_hub.context import Hub
from pennant_hub.placement.controller import PlacementReconciler
from pennant_hub.placement.legacy import setup as legacy
from pennant_hub.placement.options import PlacementOptions
from pennant_hub.placement.tenancy.delivery import OpenNamespacesController
from pennant_hub.placement.view import PlacementView


def install(hub: Hub, options: PlacementOptions) -> PlacementReconciler:
    reconciler = PlacementReconciler(hub, options)
    controller = hub.manager.add_controller(reconciler.controller)

    def wake_all() -> None:
        for placement in reconciler.placements.all():
            controller.enqueue(placement.key, priority=Priority.RESYNC)

    for informer in reconciler.placements.informers.values():
        controller.watch(informer, lambda placement: [placement.key], changed=_edited)
        informer.on_change(reconciler.placement_changed)
    for snapshots in reconciler.snapshots.informers.values():
        controller.watch(snapshots, lambda snapshot: [snapshot.placement], after=1.0)
    reconciler.works.informer.on_change(reconciler.work_changed)
    for watched in reconciler.informers:
        watched.on_health_change(wake_all)
    hub.manager.on_standby(reconciler.stand_by)
    opener = OpenNamespacesController(hub, reconciler.tenancy)
    hub.manager.add_informer(opener.informer, required=False)
    hub.manager.add_controller(opener.controller)
    if options.legacy_api:
        legacy.install(hub)
    return reconciler


def _edited(old: PlacementView, new: PlacementView) -> bool:
    """The hub's own status writes need no pass."""
    return replace(old, resource_version=new.resource_version, stored_status=new.stored_status) != new
