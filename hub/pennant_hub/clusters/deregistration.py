"""Leaving: order the agent to let go, wait for its answer, then clear the hub."""

import logging
from collections.abc import Callable
from contextlib import suppress

from pennant_common.api.conditions import seconds_of
from pennant_common.api.membership import MembershipOrder
from pennant_common.api.names import FINALIZER, MEMBERSHIP_WORK
from pennant_common.api.resources import MEMBER_CLUSTERS, WORKS
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Key, Obj, dig, finalizers_of, is_terminating, uid_of
from pennant_common.kube.paths import collection_path
from pennant_common.kube.resources import NAMESPACES
from pennant_common.runtime.controller import DONE, Result
from pennant_hub.clusters import access
from pennant_hub.clusters.collateral import RECHECK, kind_is_going, kind_was_deleted_since, namespace_is_going
from pennant_hub.clusters.credentials import AccessRevoked, current_credential
from pennant_hub.clusters.heartbeats import Heartbeats
from pennant_hub.clusters.membership_work import Exchanges
from pennant_hub.clusters.settings import ClusterSettings
from pennant_hub.clusters.view import ClusterView
from pennant_hub.clusters.writer import patch_cluster
from pennant_hub.context import Hub

log = logging.getLogger(__name__)


class Leaving:
    def __init__(
        self, hub: Hub, settings: ClusterSettings, exchanges: Exchanges, heartbeats: Heartbeats
    ) -> None:
        self._hub = hub
        self._settings = settings
        self._exchanges = exchanges
        self._heartbeats = heartbeats
        self.is_held: Callable[[ClusterView], bool] = lambda _: False
        """Whether the cluster must stay for now, as a host with guests must."""

    async def advance(self, cluster: ClusterView) -> Result:
        if FINALIZER not in cluster.stored.finalizers:
            return await self.revoke_if_released(cluster)
        if not await kind_is_going(self._hub.client, MEMBER_CLUSTERS):
            if self.is_held(cluster):
                await self._keep_in(cluster)
                return RECHECK
            if await self._waits_for_agent(cluster):
                await self._order_leave(cluster)
                return RECHECK
            await self._clear(cluster)
        rest = [finalizer for finalizer in cluster.stored.finalizers if finalizer != FINALIZER]
        with suppress(NotFound):
            await patch_cluster(self._hub, cluster, {"metadata": {"finalizers": rest}})
        return DONE

    async def revoke_if_released(self, cluster: ClusterView) -> Result:
        """For a MemberCluster that was deleted without its finalizer, which `kubectl replace` strips.

        Its membership Work is still there, also if the hub was down. The rest of its namespace stays.
        """
        client, key = self._hub.client, Key(cluster.namespace, MEMBERSHIP_WORK)
        if not (cluster.name and self._exchanges.informer.exists(key)):
            return DONE
        live = await client.find(MEMBER_CLUSTERS, cluster.name, metadata_only=True)
        if live and (not is_terminating(live) or FINALIZER in finalizers_of(live)):
            return DONE
        work = await client.find(WORKS, key.name, key.namespace)
        if work is None or await kind_was_deleted_since(client, MEMBER_CLUSTERS, _last_served(work)):
            return DONE
        await self._revoke(cluster)
        await client.delete(WORKS, key.name, key.namespace, uid=uid_of(work), missing_ok=True)
        self._exchanges.informer.forget(key, uid_of(work))
        log.warning("revoked the access of %s, whose MemberCluster was deleted without leaving", cluster.name)
        return DONE

    async def _revoke(self, cluster: ClusterView) -> None:
        for role in (access.MEMBER_ROLE, access.RECOVERY_ROLE, access.JOIN_ROLE):
            await access.revoke(self._hub.client, cluster, role)
        await self._heartbeats.unblock(cluster)

    async def _waits_for_agent(self, cluster: ClusterView) -> bool:
        has_agent = cluster.public_key and (cluster.joined or self._heartbeats.has_spoken(cluster))
        if cluster.stored.forced or not has_agent or self._exchanges.of(cluster).blockers == ():
            return False
        client = self._hub.client
        return not (await kind_is_going(client, WORKS) or await namespace_is_going(client, cluster.namespace))

    async def _order_leave(self, cluster: ClusterView) -> None:
        before = self._exchanges.of(cluster).order or MembershipOrder(state="Leave")
        if before.invitation:
            await access.revoke(self._hub.client, cluster, access.JOIN_ROLE)
        cleanup = cluster.stored.spec.leave_policy == "Cleanup"
        await self._send(cluster, before, state="Leave", cleanup=cleanup, invitation=None)

    async def _keep_in(self, cluster: ClusterView) -> None:
        before = self._exchanges.of(cluster).order
        if before and not await namespace_is_going(self._hub.client, cluster.namespace):
            await self._send(cluster, before)

    async def _send(self, cluster: ClusterView, before: MembershipOrder, **change: object) -> None:
        """A wait for guests or a blocked cleanup may outlast a token."""
        credential = before.credential
        with suppress(AccessRevoked):  # then the agent is silent, and status says so
            credential = await current_credential(self._hub, self._settings, cluster, credential)
        change |= {"credential": credential, "suspend": cluster.stored.spec.suspend}
        await self._exchanges.send(cluster, before.model_copy(update=change))

    async def _clear(self, cluster: ClusterView) -> None:
        """Access goes first. Hand-written Works lose their finalizer once the cluster is gone."""
        client = self._hub.client
        await self._revoke(cluster)
        if not await namespace_is_going(client, cluster.namespace):
            await client.delete(NAMESPACES, cluster.namespace, missing_ok=True)
        with suppress(NotFound):
            await client.request("DELETE", collection_path(WORKS, cluster.namespace))
        how = "without waiting for its agent" if cluster.stored.forced else "and its access is revoked"
        self._hub.events.normal(cluster.reference, "Left", f"The cluster has left, {how}.")


def _last_served(work: Obj) -> float:
    """When the hub is last known to have written this membership Work for a MemberCluster."""
    times = (
        dig(work, "metadata", "creationTimestamp"),
        dig(work, "spec", "membership", "credential", "issued"),
    )
    return max(map(seconds_of, filter(None, times)))
