"""Takes an agent off a host: first its Deployment, and then its kubeconfig."""

from collections import defaultdict
from collections.abc import Iterable

from pennant_common.api import names
from pennant_common.api.resources import MEMBER_CLUSTERS
from pennant_common.kube.errors import NotFound
from pennant_common.protocol import hosting
from pennant_common.runtime.controller import DONE, Result
from pennant_hub.clusters.collateral import RECHECK, kind_is_going
from pennant_hub.clusters.writer import patch_cluster
from pennant_hub.context import Hub
from pennant_hub.hosted.caches import Caches
from pennant_hub.hosted.installer import Installer
from pennant_hub.hosted.state import HostedState
from pennant_hub.hosted.works import AGENT, HostedWork

# After --force, a host that seems alive has this long to clean up.
_COURTESY_SECONDS = 20


def next_to_go(works: Iterable[HostedWork]) -> list[HostedWork]:
    """One work for each host. An agent never runs without its kubeconfig."""
    return list({work.host: work for work in sorted(works, key=lambda work: work.part == AGENT)}.values())


class Detacher:
    def __init__(self, hub: Hub, caches: Caches, installer: Installer) -> None:
        self._hub = hub
        self._caches = caches
        self._installer = installer
        self._forced_at: dict[str, float] = {}
        self._skipped: dict[str, set[str]] = defaultdict(set)

    async def retire_predecessors(self, now: HostedState) -> None:
        """Only once the new agent is in, so that a move that cannot work stops nothing."""
        if now.is_in:
            for work in next_to_go(now.former_works):
                await self._caches.works.withdraw(work)

    async def advance(self, now: HostedState) -> Result:
        cluster = now.cluster
        if hosting.FINALIZER not in cluster.stored.finalizers:
            return DONE
        if await kind_is_going(self._hub.client, MEMBER_CLUSTERS):
            await self._release(now)
            return DONE
        if names.FINALIZER in cluster.stored.finalizers:
            if now.agent_work and now.has_identity:
                await self._installer.install(now)  # a new kubeconfig may be what it needs to finish
            return RECHECK
        if not now.works:
            if await self._release(now):
                self._announce(now)
            return DONE
        patience = self._patience(now)
        for work in next_to_go(now.works):
            host = self._caches.cluster(work.host)
            if host is None or (patience is not None and (patience <= 0 or host.ready is not True)):
                self._skipped[cluster.name].add(work.host)
                await self._caches.works.abandon(work)
            else:
                await self._caches.works.withdraw(work)
        return Result(after=min(patience, 10)) if patience and patience > 0 else RECHECK

    def forget(self, name: str) -> None:
        self._forced_at.pop(name, None)
        self._skipped.pop(name, None)

    def _patience(self, now: HostedState) -> float | None:
        if not now.cluster.stored.forced:
            return None
        clock = self._hub.clock.monotonic()
        return self._forced_at.setdefault(now.cluster.name, clock) + _COURTESY_SECONDS - clock

    async def _release(self, now: HostedState) -> bool:
        """False if the cluster was gone already, and only the cache still had it."""
        rest = [each for each in now.cluster.stored.finalizers if each != hosting.FINALIZER]
        try:
            await patch_cluster(self._hub, now.cluster, {"metadata": {"finalizers": rest}})
        except NotFound:
            return False
        return True

    def _announce(self, now: HostedState) -> None:
        cluster, tenure = now.cluster, now.cluster.stored.spec.host_tenure
        skipped, namespace = set(self._skipped.get(cluster.name, ())), hosting.hosted_namespace(cluster.name)
        if tenure and self._caches.cluster(tenure.host) is None:
            skipped.add(tenure.host)
        said = []
        if cluster.public_key is None:
            said.append(f"Skipped the clean-up on {cluster.name}, which no agent ever reached.")
        if skipped:
            said.append(
                f"Skipped the clean-up on {', '.join(sorted(skipped))}, which did not answer. The agent "
                f"and its kubeconfig may still be there: `kubectl delete namespace {namespace}` removes them."
            )
        else:
            said.append("The agent and its kubeconfig are removed from the host.")
        record = self._hub.events.warning if skipped else self._hub.events.normal
        record(cluster.reference, "Detached", " ".join(said))
