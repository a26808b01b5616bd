"""The caches that hosted import reads."""

from collections.abc import Callable

from pennant_common.api.names import cluster_of, short_hash
from pennant_common.kube.credentials import in_pod
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, key_of, namespace_of
from pennant_common.kube.resources import CONFIG_MAPS, SECRETS
from pennant_common.protocol import hosting
from pennant_hub.clusters.heartbeats import Heartbeats
from pennant_hub.clusters.membership_work import Exchanges
from pennant_hub.clusters.view import ClusterView
from pennant_hub.context import Hub
from pennant_hub.hosted.kubeconfigs import Offer, copy_of, offer_of
from pennant_hub.hosted.settings import CONFIG_MAP, Settings, settings_of
from pennant_hub.hosted.state import HostedState, host_of
from pennant_hub.hosted.works import HostedWorks

_BY_HOST = "hosting-cluster"


class Caches:
    def __init__(self, hub: Hub, exchanges: Exchanges, heartbeats: Heartbeats) -> None:
        def secrets(name: str, read: Callable[[Obj], Offer]) -> Informer[Offer]:
            def read_if_ours(secret: Obj) -> Offer:
                """Any tenant can make a Secret of this name, and parsing one takes time."""
                is_ours = cluster_of(namespace_of(secret)) is not None
                return read(secret) if is_ours else Offer(key_of(secret), "", "", keep=True)

            return Informer(hub.client, SECRETS, fields=f"metadata.name={name}", transform=read_if_ours)

        self._hub = hub
        self.exchanges = exchanges
        self.heartbeats = heartbeats
        self.works = HostedWorks(hub.client)
        self.offers = secrets(hosting.AUTO_IMPORT_SECRET, offer_of)
        self.copies = secrets(hosting.KEPT_SECRET, copy_of)
        self.settings = Informer(
            hub.client,
            CONFIG_MAPS,
            CONFIG_MAP.namespace,
            fields=f"metadata.name={CONFIG_MAP.name}",
            transform=settings_of,
        )
        hub.clusters.add_index(_BY_HOST, lambda cluster: filter(None, [host_of(cluster)]))

    def state_of(self, cluster: ClusterView) -> HostedState:
        host, settings = self.cluster(host_of(cluster)), self.settings.get(CONFIG_MAP)
        copy = self.copies.get(Key(cluster.namespace, hosting.KEPT_SECRET))
        order = self.exchanges.of(cluster).order
        return HostedState(
            cluster=cluster,
            host=host,
            settings=settings,
            hub_url=self._hub_url(settings, host),
            lineage=short_hash(f"{self._hub.cluster_id}/{cluster.name}"),
            offer=self.offers.get(Key(cluster.namespace, hosting.AUTO_IMPORT_SECRET)),
            proven=copy.kubeconfig if copy else None,
            works=tuple(self.works.informer.by_index("cluster", cluster.name)),
            invitation=order.invitation if order else None,
            has_spoken=self.heartbeats.has_spoken(cluster),
        )

    def cluster(self, name: str) -> ClusterView | None:
        return self._hub.clusters.get(Key("", name))

    def hosted_clusters(self) -> list[str]:
        return [
            guest for host in self._hub.clusters.index_values(_BY_HOST) for guest in self.guests(str(host))
        ]

    def guests(self, host: str) -> list[str]:
        """The clusters that name this host, and those whose old agent is still on it."""
        named = {cluster.name for cluster in self._hub.clusters.by_index(_BY_HOST, host)}
        staying = {work.cluster for work in self.works.informer.by_index("host", host)}
        return sorted(named | set(filter(self.cluster, staying)))

    def _hub_url(self, settings: Settings | None, host: ClusterView | None) -> str:
        """The address that a pod knows for its own cluster is of no use on any other."""
        if settings and settings.hub_url:
            return settings.hub_url
        is_near = not in_pod() or (host is not None and host.cluster_id == self._hub.cluster_id)
        return self._hub.client.server if is_near else ""
