"""Reads and writes revisions."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from pennant_common.api import resources
from pennant_common.api.names import RESOURCE_INDEX
from pennant_common.api.snapshot import CHARTS
from pennant_common.kinds.registry import Registry
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj
from pennant_hub.context import Hub
from pennant_hub.placement.revisions.revision import NO_KINDS, Revision
from pennant_hub.placement.revisions.snapshots.codec import pack, snapshot_name, snapshot_resource, unpack
from pennant_hub.placement.revisions.snapshots.encryption import Keyring, Unreadable
from pennant_hub.placement.revisions.snapshots.history import History, SnapshotView, snapshot_view
from pennant_hub.placement.revisions.snapshots.keys import load_keyring
from pennant_hub.placement.revisions.workloads import BUILT_IN_SCALING


class SnapshotStore:
    def __init__(self, hub: Hub) -> None:
        self._client = hub.client
        self._keys: Keyring | None = None
        self._loading_keys = asyncio.Lock()
        self.informers: dict[bool, Informer[SnapshotView]] = {
            resource.namespaced: hub.manager.add_informer(
                Informer(
                    hub.client,
                    resource,
                    labels=RESOURCE_INDEX,
                    metadata_only=True,
                    transform=snapshot_view,
                    indexes={"placement": lambda view: [view.placement]},
                )
            )
            for resource in (resources.CLUSTER_SNAPSHOTS, resources.SNAPSHOTS)
        }

    async def keys(self) -> Keyring:
        async with self._loading_keys:
            self._keys = self._keys or await load_keyring(self._client)
        return self._keys

    def history(self, placement: Key) -> History:
        return History(self._informer(placement).by_index("placement", placement))

    async def load(self, placement: Key, index: int, kinds: Registry = NO_KINDS) -> Revision:
        master = self.history(placement).whole.get(index)
        if master is None:
            raise Unreadable(f"revision {index} is not in the history, or a part of it is missing")
        keys, parts = await self.keys(), await self._parts(placement, master)
        try:
            revision = Revision(
                placement,
                index,
                master.hash,
                *unpack(parts, keys),
                keys,
                kinds,
                master.scaling or BUILT_IN_SCALING,
            )
        except Unreadable as error:
            raise Unreadable(f"revision {index} cannot be read: {error}") from None
        revision.orphans = master.orphans
        return revision

    async def save(self, placement: Key, revision: Revision, last_edit: int | None = None) -> None:
        """Parts that a crash left without their master are replaced."""
        snapshots = pack(
            placement,
            revision.index,
            revision.objects,
            revision.overrides,
            await self.keys(),
            revision.hash,
            revision.scaling,
            revision.orphans,
            last_edit,
        )
        if references := revision.charts.references:
            snapshots[0]["metadata"]["annotations"][CHARTS] = " ".join(references)
        await self.delete(self.history(placement).at(revision.index))
        for part in reversed(snapshots):
            created = await self._client.create(snapshot_resource(placement), part, metadata_only=True)
            self._informer(placement).observe(created)

    async def delete(self, snapshots: Iterable[SnapshotView]) -> None:
        for view in snapshots:
            resource = snapshot_resource(view.placement)
            await self._client.delete(
                resource, view.key.name, view.key.namespace, uid=view.uid, missing_ok=True
            )
            self._informer(view.placement).forget(view.key, view.uid)

    async def stored_objects(self, placement: Key, master: SnapshotView) -> list[Obj]:
        """Objects and overrides, still encrypted: their names can be read even when the key is lost."""
        specs = [part["spec"] for part in await self._parts(placement, master)]
        return [
            obj
            for spec in specs
            for field in ("selectedResources", "overrides")
            for obj in spec.get(field, ())
        ]

    async def _parts(self, placement: Key, master: SnapshotView) -> list[Obj]:
        names = [snapshot_name(placement, master.index, part) for part in range(master.parts)]
        return [
            await self._client.get(snapshot_resource(placement), name, placement.namespace) for name in names
        ]

    def _informer(self, placement: Key) -> Informer[SnapshotView]:
        return self.informers[bool(placement.namespace)]
