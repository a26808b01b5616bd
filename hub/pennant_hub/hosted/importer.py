"""Takes an import forward: invite the agent, deliver it, and keep the kubeconfig once it is proven."""

import base64

from pennant_common.api.cluster import HostTenure
from pennant_common.kube.objects import Obj
from pennant_common.kube.resources import SECRETS
from pennant_common.protocol import hosting, joining
from pennant_hub.clusters.writer import patch_cluster
from pennant_hub.context import Hub
from pennant_hub.hosted.caches import Caches
from pennant_hub.hosted.installer import Installer
from pennant_hub.hosted.kubeconfigs import file_of
from pennant_hub.hosted.settings import Settings
from pennant_hub.hosted.state import HostedState


class Importer:
    def __init__(self, hub: Hub, caches: Caches, installer: Installer) -> None:
        self._hub = hub
        self._caches = caches
        self._installer = installer

    async def advance(self, now: HostedState) -> None:
        """A write to the MemberCluster ends the pass, and brings on the next."""
        if now.settings is None or now.host_key is None or not now.hub_url:
            return
        if hosting.FINALIZER not in now.cluster.stored.finalizers:
            patch = {"metadata": {"finalizers": [*now.cluster.stored.finalizers, hosting.FINALIZER]}}
            await patch_cluster(self._hub, now.cluster, patch)
        elif now.needs_tenure or now.needs_join:
            await self._invite(now, now.settings)
        else:
            await self._installer.install(now)
            await self._keep_what_is_proven(now)

    async def _invite(self, now: HostedState, settings: Settings) -> None:
        request = {"id": joining.new_join_id(), "ttlSeconds": settings.join_seconds, "claimed": None}
        spec: Obj = {"joinRequest": {**request, "clusterID": now.cluster.cluster_id}}
        if now.needs_tenure:
            number = now.next_tenure(self._hub.clock.now().timestamp())
            spec["hostTenure"] = HostTenure(host=now.host_name, number=number, previous_key=now.key).dump()
        await patch_cluster(self._hub, now.cluster, {"spec": spec})
        if not now.needs_tenure and now.kubeconfigs:
            self._hub.events.normal(
                now.cluster.reference, "JoinTokenRenewed", "The agent has a new join token."
            )

    async def _keep_what_is_proven(self, now: HostedState) -> None:
        """The copy is stored before the original goes."""
        client, offer = self._hub.client, now.offer
        if not (offer and offer.kubeconfig and now.is_proven):
            return
        if offer.kubeconfig != now.proven:
            copy = {
                "metadata": {"name": hosting.KEPT_SECRET, "namespace": now.cluster.namespace},
                "data": {"kubeconfig": base64.b64encode(file_of(offer.kubeconfig)).decode()},
            }
            self._caches.copies.observe(
                await client.apply(SECRETS, copy, field_manager="pennant-hub", force=True)
            )
        if not offer.keep:
            await client.delete(
                SECRETS,
                offer.key.name,
                offer.key.namespace,
                uid=offer.uid,
                resource_version=offer.resource_version,
                missing_ok=True,
            )
            self._caches.offers.forget(offer.key, offer.uid)
