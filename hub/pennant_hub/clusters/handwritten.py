"""Puts the finalizer on hand-written Works and ManifestWorks, and turns their deletion into an order.

It also deletes a ManifestWork whose `ttlSecondsAfterFinished` has passed.
"""

from contextlib import suppress
from typing import NamedTuple

from pennant_common.api import conditions, names
from pennant_common.api.manifest_work import COMPLETE
from pennant_common.api.resources import MEMBER_CLUSTERS, WORKS
from pennant_common.api.work import WITHDRAWN
from pennant_common.kube import objects
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Key, Obj
from pennant_common.kube.resources import Resource
from pennant_common.kube.sparse import SparseInformer
from pennant_common.runtime.controller import DONE, Controller, Result
from pennant_hub.clusters.collateral import RECHECK, kind_is_going, namespace_is_going
from pennant_hub.clusters.view import ClusterView
from pennant_hub.context import Hub

# Some tools put OCM's finalizer on their ManifestWorks, and expect whoever cleans up to take it off.
_CLEANUP_FINALIZERS = (names.FINALIZER, "cluster.open-cluster-management.io/manifest-work-cleanup")
_LONGEST_WAIT = 86400.0


class Handwritten(NamedTuple):
    key: Key
    finalizers: tuple[str, ...]
    deleted: bool
    ordered: bool
    echoed: bool
    resource_version: str
    expires_at: float | None


def handwritten_of(work: Obj) -> Handwritten:
    return Handwritten(
        key=objects.key_of(work),
        finalizers=tuple(objects.finalizers_of(work)),
        deleted=objects.is_terminating(work),
        ordered=names.WITHDRAW in objects.annotations_of(work),
        echoed=conditions.holds(work, WITHDRAWN),
        resource_version=objects.resource_version_of(work),
        expires_at=_expiry(work),
    )


def _expiry(work: Obj) -> float | None:
    """Only a Complete of the present generation counts, since an edit may have added more to run."""
    ttl = objects.dig(work, "spec", "deleteOption", "ttlSecondsAfterFinished")
    since = objects.dig(conditions.current(work, COMPLETE), "lastTransitionTime")
    if not (isinstance(ttl, int) and since and conditions.holds(work, COMPLETE)):
        return None
    try:
        return conditions.seconds_of(since) + ttl
    except ValueError:  # the member wrote it
        return None


class WithdrawController:
    def __init__(self, hub: Hub, kind: Resource) -> None:
        self._hub = hub
        self._kind = kind
        self.informer: SparseInformer[Handwritten] = SparseInformer(
            hub.client,
            kind,
            labels=f"!{names.PLACEMENT},{names.NO_LOOKUPS}" if kind == WORKS else "",
            fields=names.UNRESERVED_WORKS if kind == WORKS else "",
            transform=handwritten_of,
            indexes={"namespace": lambda work: [work.key.namespace]},
            page_size=50,
        )
        self.controller = Controller(f"withdraw-{kind.plural}", self.reconcile)
        self.controller.watch(self.informer, lambda work: [work.key])
        self.controller.watch(hub.clusters, self._works_of, changed=lambda a, b: _agent(a) != _agent(b))

    async def reconcile(self, key: Key) -> Result:
        work, name = self.informer.get(key), names.cluster_of(key.namespace)
        if work is None or name is None:
            return DONE
        cluster, is_held = self._hub.clusters.get(Key("", name)), names.FINALIZER in work.finalizers
        if not work.deleted and not is_held and cluster and not cluster.leaving:
            await self._patch(work, {"finalizers": [*work.finalizers, names.FINALIZER]})
        if not work.deleted and is_held and work.expires_at is not None:
            return await self._expire(work, work.expires_at)
        if not (work.deleted and is_held):
            return DONE
        if (work.ordered and work.echoed) or not await self._can_order(cluster):
            await self._patch(
                work, {"finalizers": [f for f in work.finalizers if f not in _CLEANUP_FINALIZERS]}
            )
            return DONE
        if cluster and not cluster.leaving and not work.ordered:
            await self._patch(work, {"annotations": {names.WITHDRAW: names.WITHDRAW_DELETE}})
        return RECHECK

    async def _expire(self, work: Handwritten, expires_at: float) -> Result:
        if (left := expires_at - self._hub.clock.now().timestamp()) > 0:
            return Result(after=min(left, _LONGEST_WAIT))
        namespace, name = work.key
        await self._hub.client.delete(
            self._kind, name, namespace, resource_version=work.resource_version, missing_ok=True
        )
        return DONE

    async def _can_order(self, cluster: ClusterView | None) -> bool:
        """Only where there is an agent, and the deletion did not come with a CRD or the namespace."""
        client = self._hub.client
        if cluster is None or cluster.public_key is None:
            return False
        for kind in {self._kind, WORKS, MEMBER_CLUSTERS}:
            if await kind_is_going(client, kind):
                return False
        return not await namespace_is_going(client, cluster.namespace)

    async def _patch(self, work: Handwritten, metadata: Obj) -> None:
        patch = {"metadata": {**metadata, "resourceVersion": work.resource_version}}
        with suppress(NotFound):
            self.informer.observe(
                await self._hub.client.patch(self._kind, work.key.name, work.key.namespace, patch)
            )

    def _works_of(self, cluster: ClusterView) -> list[Key]:
        return [work.key for work in self.informer.by_index("namespace", cluster.namespace)]


def _agent(cluster: ClusterView) -> object:
    return cluster.uid, cluster.public_key, cluster.leaving
