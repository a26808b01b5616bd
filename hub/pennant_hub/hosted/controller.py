"""Imports or detaches each hosted cluster, and adds how that goes to its conditions."""

from collections.abc import Callable

from pennant_common.api.names import cluster_of
from pennant_common.kube.errors import AlreadyExists, Conflict, Fenced, KubeError, Unreachable
from pennant_common.kube.objects import Obj
from pennant_common.protocol.sealing import SealError
from pennant_common.runtime.controller import DONE, Controller, Result
from pennant_common.runtime.queue import Priority
from pennant_hub.clusters.view import ClusterView
from pennant_hub.context import Hub
from pennant_hub.hosted import condition
from pennant_hub.hosted.caches import Caches
from pennant_hub.hosted.detacher import Detacher
from pennant_hub.hosted.importer import Importer
from pennant_hub.hosted.installer import Installer
from pennant_hub.hosted.state import HostedState, host_of

# Image pull Secrets are read, not watched.
_RESYNC = Result(after=600, priority=Priority.RESYNC)


class HostedController:
    """`on_news(name)` hears of each cluster whose conditions may have to change."""

    def __init__(self, hub: Hub, caches: Caches, on_news: Callable[[str], None]) -> None:
        self._caches = caches
        self._on_news = on_news
        installer = Installer(hub.client, caches.works)
        self._importing = Importer(hub, caches, installer)
        self._detaching = Detacher(hub, caches, installer)
        self._troubles: dict[str, str] = {}
        self.controller = controller = Controller(
            "hosted-manifestwork-controller", self.reconcile, longest_retry=15
        )
        controller.watch(hub.clusters, self._concerned)
        controller.watch(caches.works.informer, lambda work: [work.cluster, work.host])
        controller.watch(caches.settings, lambda _: caches.hosted_clusters())
        for secrets in (caches.offers, caches.copies):
            controller.watch(secrets, lambda secret: [cluster_of(secret.key.namespace) or ""])
        controller.watch(
            caches.exchanges.informer, lambda e: [e.cluster], changed=lambda a, b: a.order != b.order
        )
        controller.watch(
            caches.heartbeats.informer, lambda b: [b.cluster], changed=lambda a, b: a.holder != b.holder
        )

    async def reconcile(self, name: str) -> Result:
        cluster = self._caches.cluster(name)
        if cluster is None:
            self._troubles.pop(name, None)
            self._detaching.forget(name)
            return DONE
        if not host_of(cluster):
            if cluster.leaving:
                self._on_news(name)  # its last guest may have gone
            return DONE
        if not self._caches.works.known:
            self._on_news(name)
            return Result(after=1)
        try:
            result = await self._advance(self._caches.state_of(cluster))
        except (KubeError, SealError) as error:
            if not isinstance(error, Conflict | AlreadyExists | Fenced | Unreachable):
                self._troubles[name] = str(error)
            raise
        else:
            self._troubles.pop(name, None)
        finally:
            self._on_news(name)
        return result

    def amend(self, cluster: ClusterView, conditions: list[Obj]) -> list[Obj]:
        """Adds what hosted import has to say to the conditions that membership found."""
        if host_of(cluster):
            said = self._judge(self._caches.state_of(cluster))
            conditions = condition.amended(conditions, said, outranks=cluster.leaving and said.stalls)
            conditions.append(condition.import_condition(said))
        if cluster.leaving and (guests := self.guests_that_hold(cluster)):
            return condition.amended(conditions, condition.judge_host(cluster.name, guests), outranks=True)
        return conditions

    def guests_that_hold(self, host: ClusterView) -> list[str]:
        return [] if host.stored.forced else self._caches.guests(host.name)

    async def _advance(self, now: HostedState) -> Result:
        if now.cluster.leaving:
            return await self._detaching.advance(now)
        await self._importing.advance(now)
        await self._detaching.retire_predecessors(now)
        return _RESYNC

    def _judge(self, now: HostedState) -> condition.Verdict:
        trouble = self._troubles.get(now.cluster.name, "")
        if not self._caches.works.known:
            return condition.unchanged(now.cluster, str(self._caches.works.informer.last_error or ""))
        if not now.cluster.leaving:
            return condition.judge(now, trouble)
        return condition.judge_detaching(
            now, {w.host: self._caches.cluster(w.host) for w in now.works}, trouble
        )

    def _concerned(self, cluster: ClusterView) -> list[str]:
        guests = self._caches.guests(cluster.name)
        return [cluster.name, host_of(cluster), *guests] if host_of(cluster) else guests
