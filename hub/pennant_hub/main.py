"""The `pennant-hub` entry point."""

from typing import Any

import click

from pennant_common import __version__
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.api.resources import KIND_PROFILES, MEMBER_CLUSTERS
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.informer import Informer
from pennant_common.protocol.joining import cluster_id_of
from pennant_common.runtime.clock import Clock
from pennant_common.runtime.daemon import StartupError, run_daemon
from pennant_common.runtime.election import Election, SoleHolder
from pennant_common.runtime.flags import DaemonOptions, daemon_flags
from pennant_common.runtime.manager import Manager
from pennant_hub.clusters import settings as cluster_settings
from pennant_hub.clusters import setup as clusters
from pennant_hub.clusters.view import view_of
from pennant_hub.context import Hub
from pennant_hub.hosted import setup as hosted
from pennant_hub.inventory import controller as inventory
from pennant_hub.lookups import setup as lookups
from pennant_hub.placement import options as placement_options
from pennant_hub.placement import setup as placement
from pennant_hub.profiles import setup as profiles
from pennant_hub.virtual import setup as virtual


@click.command(
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 110,
        # As for Kubernetes' own controllers. An agent's is longer, since each renewal costs on every member.
        "default_map": {"leader_elect_lease_duration": "15s"},
    }
)
@click.version_option(__version__, message="pennant-hub %(version)s")
@daemon_flags
@cluster_settings.add_flags
@placement_options.add_flags
def main(options: DaemonOptions, **flags: Any) -> None:
    """Run the controllers of a Pennant hub. --kubeconfig and --context name the hub."""
    for_clusters = cluster_settings.ClusterSettings.take(flags)
    for_placement = placement_options.PlacementOptions.take(flags)

    async def setup(manager: Manager) -> None:
        hub = await _connect(manager)
        hosted.install(hub, clusters.install(hub, for_clusters))
        lookups.install(hub, placement.install(hub, for_placement))
        profiles.install(hub)
        inventory.install(hub)
        virtual.install(hub)
        if not options.leader_elect:
            lease = SoleHolder(manager.client, Election("pennant-hub", SYSTEM_NAMESPACE))
            manager.add_task("lease", lease.hold)
            manager.exit_stack.push_async_callback(lease.release)

    run_daemon("pennant-hub", options, setup)


async def _connect(manager: Manager) -> Hub:
    client, kind = manager.client, MEMBER_CLUSTERS
    discovery = Discovery(client)
    if await discovery.resolve(kind.group, kind.version, kind.kind) is None:
        raise StartupError(f"Pennant is not installed on {client.server}; run `pennant init` first")
    return Hub(
        client=client,
        discovery=discovery,
        manager=manager,
        events=manager.events,
        clock=Clock(),
        cluster_id=await cluster_id_of(client),
        clusters=manager.add_informer(Informer(client, kind, transform=view_of, page_size=50)),
        profiles=manager.add_informer(Informer(client, KIND_PROFILES), required=False),
    )


if __name__ == "__main__":
    main()
