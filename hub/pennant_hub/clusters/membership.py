"""Keeps each cluster's namespace, access and membership order in line with its MemberCluster."""

from collections.abc import Callable
from operator import ne

from pennant_common.api.conditions import seconds_of
from pennant_common.api.membership import MembershipOrder
from pennant_common.api.names import FINALIZER
from pennant_common.kube.errors import AlreadyExists, Conflict, Fenced, KubeError, Unreachable
from pennant_common.kube.objects import Key
from pennant_common.protocol.sealing import SealError
from pennant_common.runtime.controller import DONE, Controller, Result
from pennant_hub.clusters import access
from pennant_hub.clusters.admission import Admission
from pennant_hub.clusters.authorities import published_authorities
from pennant_hub.clusters.conditions import Problem
from pennant_hub.clusters.credentials import AccessRevoked, current_credential, renewal_time
from pennant_hub.clusters.deregistration import Leaving
from pennant_hub.clusters.heartbeats import Heartbeats
from pennant_hub.clusters.membership_work import Exchanges
from pennant_hub.clusters.recovery import RecoveryTokens
from pennant_hub.clusters.settings import ClusterSettings
from pennant_hub.clusters.view import ClusterView
from pennant_hub.clusters.writer import keep_pinned, patch_cluster
from pennant_hub.context import Hub

_REFUSAL_RECHECK_SECONDS = 5


class MembershipController:
    def __init__(
        self,
        hub: Hub,
        settings: ClusterSettings,
        exchanges: Exchanges,
        heartbeats: Heartbeats,
        on_problem: Callable[[str, Problem | None], None],
    ) -> None:
        self._hub = hub
        self._settings = settings
        self._exchanges = exchanges
        self._heartbeats = heartbeats
        self._on_problem = on_problem
        self._admission = Admission(hub, heartbeats)
        self._recovery = RecoveryTokens(hub)
        self.leaving = Leaving(hub, settings, exchanges, heartbeats)
        self._authorities = hub.manager.add_informer(published_authorities(hub.client))
        self.controller = controller = Controller(
            "membership", self.reconcile, workers=settings.cluster_workers, longest_retry=15
        )
        controller.watch(hub.clusters, lambda c: [c.name], changed=lambda a, b: _asked(a) != _asked(b))
        controller.watch(self._recovery.informer, lambda secret: [secret.cluster], changed=ne)
        controller.watch(self._authorities, lambda _: [c.name for c in hub.clusters.items()], changed=ne)
        controller.watch(
            heartbeats.informer, lambda b: [b.cluster], changed=lambda a, b: a.holder != b.holder
        )
        controller.watch(
            exchanges.informer,
            lambda exchange: [exchange.cluster],
            changed=lambda a, b: (a.order, a.claim, a.blockers) != (b.order, b.claim, b.blockers),
        )

    async def reconcile(self, name: str) -> Result:
        cluster = self._hub.clusters.get(Key("", name))
        if cluster is None:
            return await self.leaving.revoke_if_released(ClusterView(name))
        try:
            result = await (self.leaving.advance(cluster) if cluster.leaving else self._maintain(cluster))
        except access.NamespaceTerminating as wait:
            self._on_problem(name, Problem("NamespaceTerminating", str(wait), stalls=False))
            return Result(after=1)
        except SealError as error:
            self._on_problem(name, Problem("InvalidIdentity", str(error)))
            return DONE
        except KubeError as error:
            if not isinstance(error, Conflict | AlreadyExists | Fenced | Unreachable):
                self._on_problem(name, Problem("HubRequestFailed", str(error)))
            raise
        if cluster.leaving:
            self._on_problem(name, None)
        return result

    async def _maintain(self, cluster: ClusterView) -> Result:
        if FINALIZER not in cluster.stored.finalizers:
            patch = {"metadata": {"finalizers": [*cluster.stored.finalizers, FINALIZER]}}
            cluster = await patch_cluster(self._hub, cluster, patch)
        cluster = await keep_pinned(self._hub, cluster)
        exchange = self._exchanges.of(cluster)
        if exchange.order is None:
            await access.provide_namespace(self._hub.client, cluster)
        await self._heartbeats.provide(cluster)
        cluster, invitation = await self._admission.advance(cluster, exchange)
        credential, problem = exchange.order.credential if exchange.order else None, None
        try:
            credential = await current_credential(self._hub, self._settings, cluster, credential)
        except AccessRevoked as error:
            problem = Problem("AccessRevoked", str(error))
        is_admitted, held = credential and not problem, exchange.order.recovery if exchange.order else None
        order = MembershipOrder(
            state="Join",
            suspend=cluster.suspended,
            heartbeat=self._settings.heartbeat(cluster),
            credential=credential,
            recovery=self._recovery.sealed(cluster, held) if is_admitted else None,
            invitation=invitation,
            authorities=next(iter(self._authorities.items()), "") or None,
        )
        await self._exchanges.send(cluster, order)
        self._on_problem(cluster.name, problem)
        # Last, so that a hub that forbids such tokens still admits members and renews their tokens.
        waits = [self._next_deadline(order, renewable=problem is None)]
        if is_admitted:
            waits.append(await self._recovery.provide(cluster))
        else:
            await self._recovery.revoke(cluster)
        return Result(after=min(filter(None, waits), default=None))

    def _next_deadline(self, order: MembershipOrder, *, renewable: bool) -> float | None:
        now, deadlines = self._hub.clock.now().timestamp(), []
        if order.credential and renewable:
            deadlines.append(renewal_time(order.credential, self._settings.agent_token_renew_fraction))
        if order.invitation:
            deadlines.append(seconds_of(order.invitation.expires))
            if order.invitation.refusal:
                deadlines.append(now + _REFUSAL_RECHECK_SECONDS)
        # A timer does not follow the wall clock across a suspend, so none is long.
        return min(max(min(deadlines) - now, 0.05), 3600) if deadlines else None


def _asked(cluster: ClusterView) -> object:
    stored = cluster.stored
    return cluster.uid, stored.generation, cluster.leaving, stored.finalizers, stored.forced, stored.is_intact
