"""Adds the controllers of lookups to the hub."""

from pennant_common.api.resources import LOOKUPS, WORKS
from pennant_hub.context import Hub
from pennant_hub.lookups.expiry import ExpiryController
from pennant_hub.lookups.relay import RelayController
from pennant_hub.placement.controller import PlacementReconciler

_QPS, _BURST = 200, 400


def install(hub: Hub, placements: PlacementReconciler) -> None:
    """They have a rate limit of their own, so a delivery never queues behind a question."""
    client = hub.client.throttled(_QPS, _BURST)
    relay = RelayController(hub, client, placements.tenancy, placements.clusters_given)
    hub.manager.add_informer(relay.lookups, required=False)
    hub.manager.add_informer(relay.works, required=False)
    hub.manager.add_controller(relay.controller)
    for kind in (WORKS, LOOKUPS):
        expiry = ExpiryController(client, hub.clock, kind)
        hub.manager.add_informer(expiry.informer, required=False)
        hub.manager.add_controller(expiry.controller)
