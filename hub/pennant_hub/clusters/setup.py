"""Adds the controllers of membership and cluster status to the hub."""

from typing import NamedTuple

from pennant_common.api.resources import MANIFEST_WORKS, WORKS
from pennant_hub.clusters.handwritten import WithdrawController
from pennant_hub.clusters.heartbeats import Heartbeats
from pennant_hub.clusters.membership import MembershipController
from pennant_hub.clusters.membership_work import Exchanges
from pennant_hub.clusters.settings import ClusterSettings
from pennant_hub.clusters.status import ClusterStatusController
from pennant_hub.context import Hub


class Clusters(NamedTuple):
    """What hosted import builds on."""

    exchanges: Exchanges
    heartbeats: Heartbeats
    status: ClusterStatusController
    membership: MembershipController


def install(hub: Hub, settings: ClusterSettings) -> Clusters:
    manager = hub.manager
    exchanges, heartbeats = Exchanges(hub.client), Heartbeats(hub.client, hub.clock)
    manager.add_informer(exchanges.informer)
    manager.add_informer(heartbeats.informer)
    manager.add_task("keep-time", heartbeats.keep_time, leader_only=False)

    status = ClusterStatusController(hub, settings, exchanges, heartbeats)
    membership = MembershipController(hub, settings, exchanges, heartbeats, status.note_problem)
    manager.add_controller(status.controller)
    manager.add_controller(membership.controller)

    for kind in (WORKS, MANIFEST_WORKS):
        withdraw = WithdrawController(hub, kind)
        # Another tool may own the ManifestWork CRD, and may take it away.
        manager.add_informer(withdraw.informer, required=kind == WORKS)
        manager.add_controller(withdraw.controller)
    return Clusters(exchanges, heartbeats, status, membership)
