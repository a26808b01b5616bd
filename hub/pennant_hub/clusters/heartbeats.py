"""The members' Leases."""

import asyncio
from typing import NamedTuple

from pennant_common.api.names import HEARTBEAT_LEASE, cluster_of
from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError, NotFound
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig, namespace_of
from pennant_common.kube.resources import LEASES
from pennant_common.protocol.joining import fingerprint
from pennant_common.runtime.clock import Clock
from pennant_hub.clusters.liveness import TICK_SECONDS, Liveness, Pulse
from pennant_hub.clusters.view import ClusterView

_LOOK_SECONDS = 5


class Beat(NamedTuple):
    cluster: str
    holder: str  # the fingerprint of the agent's key
    stamp: str
    tracked: bool  # whether the Lease has the field that `Heartbeats.provide` sets


def beat_of(lease: Obj) -> Beat:
    holder, stamp = (str(dig(lease, "spec", key, default=""))[:64] for key in ("holderIdentity", "renewTime"))
    tracked = dig(lease, "spec", "leaseTransitions") is not None
    return Beat(cluster_of(namespace_of(lease)) or "", holder, stamp, tracked)


class Heartbeats:
    def __init__(self, client: Client, clock: Clock) -> None:
        self._client = client
        self._liveness = Liveness(clock)
        self.informer = Informer(client, LEASES, fields=f"metadata.name={HEARTBEAT_LEASE}", transform=beat_of)
        self.informer.on_change(self._changed)
        self.informer.on_health_change(self._liveness.restart_grace)

    def has_spoken(self, cluster: ClusterView) -> bool:
        """Whether the agent with the pinned key has ever renewed the Lease."""
        beat, key = self.informer.get(_key(cluster)), cluster.public_key
        return beat is not None and key is not None and beat.holder == fingerprint(key)

    async def judge(
        self, cluster: ClusterView, seconds: float, *, verify: bool
    ) -> tuple[Pulse, float | None]:
        """With `verify`, silence is checked against the server, since a watch can stall unnoticed."""
        if not self.informer.healthy:
            self._liveness.restart_grace()
        if verify and self._liveness.judge(cluster.name, seconds)[0] is Pulse.SILENT:
            await self._look(cluster)
        return self._liveness.judge(cluster.name, seconds)

    async def provide(self, cluster: ClusterView) -> None:
        """An agent may renew its Lease, but not create it.

        The API server keeps `managedFields` only once some field has a manager. With one, it records the
        time of each renewal by its own clock, so the CLI need not trust a member's.
        """
        beat = self.informer.get(_key(cluster))
        if beat is None or not beat.tracked:
            metadata = {"name": HEARTBEAT_LEASE, "namespace": cluster.namespace}
            lease = {"metadata": metadata, "spec": {"leaseTransitions": 0}}
            self.informer.observe(await self._client.apply(LEASES, lease, field_manager="pennant-hub"))

    async def unblock(self, cluster: ClusterView) -> None:
        """A hostile agent could hold up its namespace with a finalizer on the Lease."""
        try:
            patch = {"metadata": {"finalizers": None}}
            await self._client.patch(LEASES, HEARTBEAT_LEASE, cluster.namespace, patch)
        except NotFound:
            return

    async def keep_time(self) -> None:
        while True:
            self._liveness.tick()
            await asyncio.sleep(TICK_SECONDS)

    async def _look(self, cluster: ClusterView) -> None:
        try:
            lease = await self._client.unthrottled(_LOOK_SECONDS).find(
                LEASES, HEARTBEAT_LEASE, cluster.namespace
            )
        except KubeError:
            self._liveness.restart_grace()
            raise
        if lease:
            self.informer.observe(lease)

    def _changed(self, old: Beat | None, new: Beat | None) -> None:
        if new is None and old is not None:
            self._liveness.forget(old.cluster)
        elif new and new.stamp and not self.informer.initial and (old is None or old.stamp != new.stamp):
            self._liveness.hear(new.cluster)


def _key(cluster: ClusterView) -> Key:
    return Key(cluster.namespace, HEARTBEAT_LEASE)
