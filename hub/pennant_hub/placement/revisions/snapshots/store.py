"""Reads and writes revisions."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Set
from contextlib import suppress
from itertools import chain

from pennant_common.api import resources
from pennant_common.api.names import PLACEMENT
from pennant_common.api.snapshot import PART_HASH
from pennant_common.kinds.registry import Registry
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, annotations_of
from pennant_hub.context import Hub
from pennant_hub.placement.ownership import owner_selector
from pennant_hub.placement.revisions.revision import NO_KINDS, Revision
from pennant_hub.placement.revisions.snapshots.codec import (
    opened,
    pack,
    snapshot_names,
    snapshot_resource,
    stored_in,
    unpack,
)
from pennant_hub.placement.revisions.snapshots.encryption import Keyring, Unreadable
from pennant_hub.placement.revisions.snapshots.history import History, SharedPart, SnapshotView, snapshot_view
from pennant_hub.placement.revisions.snapshots.keys import load_keyring
from pennant_hub.placement.revisions.workloads import BUILT_IN_SCALING


class SnapshotStore:
    def __init__(self, hub: Hub) -> None:
        self._client = hub.client
        self._keys: Keyring | None = None
        self._loading_keys = asyncio.Lock()
        self._suspect: dict[Key, set[str]] = {}
        """The parts of revisions that could not be read, by hash. Each is checked before it is shared."""
        self.informers: dict[bool, Informer[SnapshotView | SharedPart]] = {
            resource.namespaced: hub.manager.add_informer(
                Informer(
                    hub.client,
                    resource,
                    labels=PLACEMENT,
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
            self._suspect.setdefault(placement, set()).update(master.part_hashes)
            raise Unreadable(f"revision {index} cannot be read: {error}") from None
        revision.orphans = master.orphans
        return revision

    async def save(self, placement: Key, revision: Revision, last_edit: int | None = None) -> None:
        """Writes only the parts that are not stored yet."""
        history, suspect = self.history(placement), self._suspect.get(placement, set())
        master, parts = pack(
            placement,
            revision.index,
            revision.objects,
            revision.overrides,
            await self.keys(),
            revision.hash,
            revision.scaling,
            revision.orphans,
            last_edit,
            stored=history.shared.keys() - suspect,
            charts=revision.charts.references,
        )
        await self._delete(history.at(revision.index))
        for part in chain(parts, [master]):
            if known := history.shared.get(annotations_of(part).get(PART_HASH, "")):
                if await self._holds_the_same(known, part):
                    suspect.discard(known.hash)
                    continue
                await self._delete([known])
            created = await self._client.create(snapshot_resource(placement), part, metadata_only=True)
            self._informer(placement).observe(created)

    async def prune(self, placement: Key, limit: int, in_use: Set[int]) -> None:
        """Also deletes the parts that a crash left without a master. It must not run beside `save`."""
        history = self.history(placement)
        await self._delete(history.expired(limit, in_use))
        if history.shared and self.history(placement).unused_parts():
            # The cache may lack a master, as after a create whose answer was lost.
            await self.refresh(placement)
            await self._delete(self.history(placement).unused_parts())

    async def delete_all(self, placement: Key) -> None:
        history = self.history(placement)
        await self._delete([*history.snapshots, *history.shared.values()])
        self._suspect.pop(placement, None)

    async def stored_objects(self, placement: Key, master: SnapshotView) -> list[Obj]:
        """Objects and overrides, still encrypted: their names can be read even when the key is lost."""
        found: list[Obj] = []
        for name in snapshot_names(master):
            part = await self._client.find(snapshot_resource(placement), name, placement.namespace)
            with suppress(Unreadable):  # a lost or damaged part must not block the revision that replaces it
                objects, overrides = stored_in([part] if part else [])
                found += [*objects, *overrides]
        return found

    async def refresh(self, placement: Key) -> None:
        """Brings its snapshots in the cache up to date, without waiting for the informer."""
        informer, labels = self._informer(placement), owner_selector(placement)
        pages = self._client.pages(informer.resource, placement.namespace, labels=labels, metadata_only=True)
        await informer.catch_up(pages, lambda: [v.key for v in informer.by_index("placement", placement)])

    async def _holds_the_same(self, known: SharedPart, part: Obj) -> bool:
        resource, keys = snapshot_resource(known.placement), await self.keys()
        stored = await self._client.find(resource, known.key.name, known.key.namespace)
        with suppress(Unreadable):
            return stored is not None and opened([stored], keys) == opened([part], keys)
        return False

    async def _delete(self, snapshots: Iterable[SnapshotView | SharedPart]) -> None:
        for view in snapshots:
            resource = snapshot_resource(view.placement)
            await self._client.delete(
                resource, view.key.name, view.key.namespace, uid=view.uid, missing_ok=True
            )
            self._informer(view.placement).forget(view.key, view.uid)

    async def _parts(self, placement: Key, master: SnapshotView) -> list[Obj]:
        names = snapshot_names(master)
        return [
            await self._client.get(snapshot_resource(placement), name, placement.namespace) for name in names
        ]

    def _informer(self, placement: Key) -> Informer[SnapshotView | SharedPart]:
        return self.informers[bool(placement.namespace)]
