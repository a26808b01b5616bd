"""Keeps a placement's charts, renderings and generated values in snapshots of their own, encrypted."""

import asyncio
import base64
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import orjson

from pennant_common.api import snapshot
from pennant_common.api.limits import KIB
from pennant_common.api.names import PLACEMENT, bounded, short_hash
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Key, Obj, annotations_of, dig, name_of
from pennant_common.protocol.sealing import secret_data
from pennant_hub.placement.revisions.snapshots.codec import snapshot_resource
from pennant_hub.placement.revisions.snapshots.encryption import Keyring, Unreadable

_CHUNK_BYTES = 600 * KIB


class Name(NamedTuple):
    role: Literal["chart", "rendering", "values"]
    owner: str
    """What a revision refers to it by."""
    key: str = ""


@dataclass
class Entry:
    parts: int
    size: int
    note: Obj
    """Not encrypted."""
    unsaved: bytes | None = field(default=None, repr=False)


class ChartStore:
    """Only the leading hub writes these, so one list keeps `entries` true. A preview writes to memory."""

    def __init__(self, client: Client, placement: Key, keys: Keyring, *, writes: bool = True) -> None:
        self.entries: dict[Name, Entry] = {}
        self._client, self._placement, self._keys, self._writes = client, placement, keys, writes
        self._resource, self._is_listed, self._lock = snapshot_resource(placement), False, asyncio.Lock()

    async def open(self) -> None:
        async with self._lock:
            if not self._is_listed:
                found = await _listed(self._client, self._placement)
                described = (orjson.loads(annotations_of(obj)[snapshot.CHART_DATA]) for obj in found)
                self.entries = {Name(*name): Entry(*rest) for name, *rest in described}
                self._is_listed = True

    async def get(self, name: Name) -> bytes | None:
        """What a crash left in part counts as absent. So does what needs another key, which may come back."""
        if (entry := self.entries.get(name)) is None or entry.unsaved is not None:
            return entry.unsaved if entry else None
        try:
            chunks = [await self._chunk(name, part) for part in range(entry.parts)]
            return await asyncio.to_thread(zlib.decompress, b"".join(chunks))
        except Unreadable:
            return None
        except zlib.error:
            await self.delete([name])
            return None

    async def put(self, name: Name, data: bytes, note: Obj | None = None) -> None:
        if not self._writes:
            self.entries[name] = Entry(0, 0, note or {}, data)
            return
        packed = await asyncio.to_thread(zlib.compress, data)
        chunks = [packed[start : start + _CHUNK_BYTES] for start in range(0, len(packed), _CHUNK_BYTES)]
        await self.delete([name])
        entry = Entry(len(chunks), len(packed), note or {})
        try:
            for part, chunk in enumerate(chunks):
                await self._client.create(
                    self._resource, self._snapshot(name, entry, part, chunk), metadata_only=True
                )
        finally:
            self.entries[name] = entry  # even after a failure, since some of its parts may exist

    async def delete(self, names: Iterable[Name]) -> None:
        for name in [name for name in names if name in self.entries]:
            for part in range(self.entries[name].parts if self._writes else 0):
                await self._client.delete(
                    self._resource, self._name(name, part), self._placement.namespace, missing_ok=True
                )
            self.entries.pop(name, None)

    async def _chunk(self, name: Name, part: int) -> bytes:
        found = await self._client.find(self._resource, self._name(name, part), self._placement.namespace)
        if (stored := dig(found, "spec", "selectedResources", 0)) is None:
            return b""  # the whole then fails to decompress
        return secret_data(self._keys.reveal(stored)).get("chunk", b"")

    def _snapshot(self, name: Name, entry: Entry, part: int, chunk: bytes) -> Obj:
        metadata: Obj = {"name": self._name(name, part)}
        data = {"chunk": base64.b64encode(chunk).decode()}
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}
        described = orjson.dumps([list(name), entry.parts, entry.size, entry.note]).decode()
        marks = {
            **({"namespace": self._placement.namespace} if self._placement.namespace else {}),
            "labels": {snapshot.CHART_DATA: _label(self._placement)},
            "annotations": {PLACEMENT: str(self._placement), snapshot.CHART_DATA: described},
        }
        spec = {"format": snapshot.FORMAT, "selectedResources": [self._keys.protect(secret)]}
        return {"metadata": metadata | marks, "spec": spec}

    def _name(self, name: Name, part: int) -> str:
        return f"{bounded(self._placement.name, 200)}-{name.role}-{short_hash(name.owner + name.key)}.{part}"


async def delete_all(client: Client, placement: Key) -> None:
    for obj in await _listed(client, placement):
        await client.delete(snapshot_resource(placement), name_of(obj), placement.namespace, missing_ok=True)


async def _listed(client: Client, placement: Key) -> list[Obj]:
    labels = f"{snapshot.CHART_DATA}={_label(placement)}"
    return await client.list(
        snapshot_resource(placement), placement.namespace, labels=labels, metadata_only=True
    )


def _label(placement: Key) -> str:
    return bounded(placement.name)
