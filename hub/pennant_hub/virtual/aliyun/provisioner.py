"""Orders a cluster once, keeps its kubeconfig fresh, and deletes it by its ID."""

import json
import shlex
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from pennant_common.api.names import FORCE_LEAVE
from pennant_common.api.resources import VIRTUAL_CLUSTERS
from pennant_common.kube.objects import Obj
from pennant_common.kube.pacing import backoff
from pennant_hub.context import Hub
from pennant_hub.virtual.aliyun import clusters
from pennant_hub.virtual.aliyun.cloud import Cloud
from pennant_hub.virtual.aliyun.errors import ClusterNotFound, NoAnswer, Refused, Throttled
from pennant_hub.virtual.aliyun.settings import NAME, NotConfigured, read_account
from pennant_hub.virtual.provisioner import Access, Progress, State, Tenant

# In polls: how long a new cluster may take to appear in lists, and the time between looks at a quiet one.
_SETTLING, _RESTING = 12, 30
_LONG_LIVED_MARGIN = 30 * 86400
_ORDERED_NOTHING = ("NotConfigured", "NamespaceNotServed")
_GONE = Progress(State.DONE, "Deleted", "the cloud has no such cluster")


@dataclass
class _Memory:
    """Losing it costs a wait, never a cluster."""

    ordered_at: float | None = None  # of an order that may have gone through
    refresh_at: float | None = None
    redelete_at: float = 0.0


class AliyunProvisioner:
    name = "aliyun"

    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._memories: dict[str | None, _Memory] = {}
        self._throttles = 0
        self._quiet_until = 0.0

    async def create(self, tenant: Tenant) -> Progress:
        progress = await self._attempt(self._provide, tenant)
        if (
            progress.reason == "Throttled"
            and tenant.status.phase == "Running"
            and self._is_valid(tenant.access)
        ):
            message = "it was running before the cloud throttled requests"
            return Progress(State.DONE, "Running", message, progress.recheck)
        return progress

    async def has_made(self, tenant: Tenant) -> bool:
        return bool(tenant.status.provider_id) or self._memory(tenant).ordered_at is not None

    async def delete(self, tenant: Tenant) -> Progress:
        progress = await self._attempt(self._remove, tenant) if await self.has_made(tenant) else _GONE
        metadata = tenant.cluster.metadata
        is_stuck = progress.state is State.FAILED or progress.reason == "CloudUnreachable"
        if is_stuck and (metadata.annotations or {}).get(FORCE_LEAVE) == "true":
            name = tenant.status.provider_id or clusters.name_in_cloud(tenant.cluster)
            progress = Progress(State.DONE, "Abandoned", f"{name} may still run and cost: {progress.message}")
            self._hub.events.warning(tenant.cluster.dump(), progress.reason, progress.message)
        if progress.state is State.DONE:
            self._memories.pop(metadata.uid, None)
        return progress

    async def _attempt(
        self, step: Callable[[Cloud, Tenant], Awaitable[Progress]], tenant: Tenant
    ) -> Progress:
        """Throttling is for the whole account, so it silences every cluster."""
        memory, clock, poll = self._memory(tenant), self._hub.clock, 10.0
        if self._quiet_until <= clock.monotonic():
            try:
                cloud = Cloud(await read_account(self._hub.client))
                poll = cloud.settings.poll_seconds
                progress = await step(cloud, tenant)
            except NotConfigured as error:
                reason = "NotConfigured" if memory.ordered_at is None else "ConfigurationLost"
                return Progress(State.FAILED, reason, str(error), poll)
            except Refused as error:
                return Progress(State.FAILED, "CloudRefused", f"the cloud refuses: {error}", poll * 3)
            except NoAnswer as error:
                return Progress(State.WAITING, "CloudUnreachable", str(error), poll)
            except Throttled as error:
                self._throttles += 1
                pause = max(min(error.retry_after, 3600), backoff(self._throttles, poll / 2, poll * _RESTING))
                self._quiet_until = clock.monotonic() + pause
            else:
                self._throttles = 0
                return progress
        wait = self._quiet_until - clock.monotonic()
        return Progress(State.WAITING, "Throttled", "the cloud throttles requests; trying less often", wait)

    async def _provide(self, cloud: Cloud, tenant: Tenant) -> Progress:
        poll, cluster_id = cloud.settings.poll_seconds, tenant.status.provider_id
        if not cluster_id:
            return await self._order(cloud, tenant)
        if (described := await _described(cloud, tenant, cluster_id)) is None:
            return _account_changed(cluster_id, poll)
        state, endpoint = described.get("state", "unknown"), clusters.endpoint_of(described)
        if state in clusters.BROKEN:
            fix = "see the cloud's console, or delete this VirtualCluster and create it again"
            return Progress(
                State.FAILED, "ClusterFailed", f"{cluster_id} is in the state {state}; {fix}", poll * 3
            )
        if state not in clusters.SERVING or endpoint is None:
            return Progress(
                State.WAITING, "Provisioning", f"waiting for {cluster_id}, in the state {state}", poll
            )
        return await self._keep_access(cloud, tenant, cluster_id, endpoint)

    async def _order(self, cloud: Cloud, tenant: Tenant) -> Progress:
        memory, poll = self._memory(tenant), cloud.settings.poll_seconds
        if memory.ordered_at is None and not cloud.settings.serves(tenant.key.namespace):
            message = f"an admin must add {tenant.key.namespace} to `namespaces` in the ConfigMap {NAME}"
            return Progress(State.FAILED, "NamespaceNotServed", message, poll)
        if _has_ordered_nothing(tenant):
            # Once this is stored, a successor knows that an order may be under way.
            return Progress(State.WAITING, "Ordering", "ordering the cluster", 0)
        cluster_id = None if memory.ordered_at is None else await self._search(cloud, tenant)
        if cluster_id is None:
            if settling := self._settling(cloud, tenant):
                return settling
            found = await cloud.search(clusters.name_before_uid(tenant.cluster))
            cluster_id = clusters.id_among(found, tenant.cluster)
            if cluster_id is None and (earlier := await self._earlier_cluster(found, tenant)):
                return _earlier_cluster_found(earlier, tenant, poll)
        if cluster_id is None:
            memory.ordered_at = self._hub.clock.monotonic()
            try:
                cluster_id = await cloud.create(clusters.order_for(tenant.cluster, cloud.settings))
            except Throttled:
                memory.ordered_at = None
                raise
            except Refused as error:
                memory.ordered_at = None
                message = f"the order is refused: {error}; check the ConfigMap {NAME}"
                return Progress(State.FAILED, "OrderRefused", message, poll * 6)
            except NoAnswer:
                memory.ordered_at = self._hub.clock.monotonic()
                raise
        await tenant.record_provider_id(cluster_id, cloud.fingerprint)
        return Progress(State.WAITING, "Provisioning", f"waiting for {cluster_id}", poll)

    async def _earlier_cluster(self, found: list[Obj], tenant: Tenant) -> str | None:
        """A VirtualCluster that is restored has a new UID, and may have lost its status."""
        namesakes = clusters.namesakes(found, tenant.cluster)
        owners = await self._hub.client.list(VIRTUAL_CLUSTERS) if namesakes else []
        return next(
            (str(each["cluster_id"]) for each in namesakes if not clusters.is_owned(each, owners)), None
        )

    async def _keep_access(
        self, cloud: Cloud, tenant: Tenant, cluster_id: str, endpoint: clusters.Endpoint
    ) -> Progress:
        memory, access, settings = self._memory(tenant), tenant.access, cloud.settings
        now, rest = self._hub.clock.now().timestamp(), settings.poll_seconds * _RESTING
        if memory.refresh_at is None and access and access.expires:
            minutes = settings.kubeconfig_minutes  # a third of its life is 20 s for each
            memory.refresh_at = access.expires - (minutes * 20 if minutes else _LONG_LIVED_MARGIN)
        is_due = memory.refresh_at is not None and memory.refresh_at <= now
        if access is None or access.endpoint != endpoint.url or is_due or not self._is_valid(access):
            access = clusters.access_of(
                await cloud.kubeconfig(cluster_id, private=endpoint.private), endpoint
            )
            memory.refresh_at = access.expires and now + (access.expires - now) * 2 / 3
        if not self._is_valid(access):
            message = f"the cloud gives only an expired kubeconfig for {cluster_id}; revoke it in the console"
            return Progress(State.FAILED, "KubeconfigExpired", message, rest)
        recheck = (
            min(rest, max(memory.refresh_at - now, settings.poll_seconds)) if memory.refresh_at else rest
        )
        return Progress(State.DONE, "Running", f"{cluster_id} is running", recheck, access)

    async def _remove(self, cloud: Cloud, tenant: Tenant) -> Progress:
        memory, poll, cluster_id = (
            self._memory(tenant),
            cloud.settings.poll_seconds,
            tenant.status.provider_id,
        )
        if not cluster_id:
            if (cluster_id := await self._search(cloud, tenant)) is None:
                return self._settling(cloud, tenant) or _GONE
            await tenant.record_provider_id(cluster_id, cloud.fingerprint)
        if (described := await _described(cloud, tenant, cluster_id)) is None:
            return _account_changed(cluster_id, poll)
        with suppress(ClusterNotFound):
            state, now = described.get("state"), self._hub.clock.monotonic()
            if state == "deleted":
                return _GONE
            if state != "deleting" and memory.redelete_at <= now:
                await cloud.delete(cluster_id, clusters.delete_options(described, cloud.settings))
                memory.redelete_at = now + poll * 6
            if state == "delete_failed":
                message = f"the cloud failed to delete {cluster_id}; see its console. The hub keeps trying"
                return Progress(State.FAILED, "DeleteFailed", message, poll)
            return Progress(State.WAITING, "Deleting", f"waiting for the cloud to delete {cluster_id}", poll)
        return _GONE

    async def _search(self, cloud: Cloud, tenant: Tenant) -> str | None:
        return clusters.id_among(await cloud.search(clusters.name_in_cloud(tenant.cluster)), tenant.cluster)

    def _settling(self, cloud: Cloud, tenant: Tenant) -> Progress | None:
        ordered_at, poll = self._memory(tenant).ordered_at, cloud.settings.poll_seconds
        if ordered_at is None or ordered_at + poll * _SETTLING <= self._hub.clock.monotonic():
            return None
        return Progress(
            State.WAITING, "OrderUnconfirmed", "waiting to see if an earlier order went through", poll
        )

    def _memory(self, tenant: Tenant) -> _Memory:
        """At first sight, any status but a few may hide an order whose answer was lost."""
        doubted = None if _has_ordered_nothing(tenant) else self._hub.clock.monotonic()
        return self._memories.setdefault(tenant.cluster.metadata.uid, _Memory(doubted))

    def _is_valid(self, access: Access | None) -> bool:
        return access is not None and (
            not access.expires or access.expires > self._hub.clock.now().timestamp()
        )


async def _described(cloud: Cloud, tenant: Tenant, cluster_id: str) -> Obj | None:
    """None if the cluster may be another account's, which the cloud reports like a deleted one."""
    # Without a stored ID, these credentials have only just found the cluster.
    has_seen = tenant.status.provider_account == cloud.fingerprint or not tenant.status.provider_id
    try:
        described = await cloud.describe(cluster_id)
    except ClusterNotFound:
        return {"state": "deleted"} if has_seen else None
    if not has_seen:
        await tenant.record_provider_id(cluster_id, cloud.fingerprint)
    return described


def _account_changed(cluster_id: str, poll: float) -> Progress:
    message = (
        f"the cloud does not know {cluster_id}, but this access key has never seen it at this endpoint,"
        f" so it may still run and cost; put its account back into the Secret and the ConfigMap {NAME}."
        " If the console shows that it is gone, annotate this VirtualCluster with"
        f' {FORCE_LEAVE}: "true" and delete it'
    )
    return Progress(State.FAILED, "AccountChanged", message, poll * 3)


def _earlier_cluster_found(cluster_id: str, tenant: Tenant, poll: float) -> Progress:
    namespace, name = tenant.key
    patch = json.dumps({"status": {"providerID": cluster_id}})
    message = (
        f"nothing is ordered, since {cluster_id} was made for a VirtualCluster of this name that is not"
        " on this hub. To get a new cluster, rename or delete that one in the cloud's console."
        f" To manage it again, run: kubectl patch virtualcluster {name} -n {namespace}"
        f" --subresource=status --type=merge -p {shlex.quote(patch)}"
    )
    return Progress(State.FAILED, "EarlierClusterFound", message, poll * 6)


def _has_ordered_nothing(tenant: Tenant) -> bool:
    conditions = tenant.status.conditions or []
    return all(each.reason in _ORDERED_NOTHING for each in conditions if each.type == "Ready")
