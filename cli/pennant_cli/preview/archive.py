"""A placement's revisions, as far as the caller can read them."""

from collections.abc import Mapping
from typing import NamedTuple

from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Identity, Key, Obj
from pennant_common.protocol import sealing
from pennant_hub.preview import (
    History,
    is_envelope,
    snapshot_names,
    snapshot_resource,
    snapshot_view,
    stored_in,
    unpack,
)
from pennant_hub.stored import Keyring, Unreadable, is_encrypted, owner_selector


class Contents(NamedTuple):
    objects: list[Obj]
    overrides: list[Obj]
    closed: frozenset[Identity] = frozenset()
    """Those that stay encrypted. They are present by name alone."""

    @property
    def everything(self) -> list[Obj]:
        return [*self.objects, *self.overrides]

    def completed(self, stand_ins: Mapping[Identity, Obj]) -> "Contents":
        """With stand-ins for what is encrypted. An override without one is left out."""
        found = {identity: stand_ins[identity] for identity in self.closed & stand_ins.keys()}
        closed = self.closed - found.keys()
        return Contents(
            [found.get(Identity.of(obj), obj) for obj in self.objects],
            [found.get(Identity.of(obj), obj) for obj in self.overrides if Identity.of(obj) not in closed],
            closed,
        )


class Archive:
    def __init__(self, hub: Client, key: Key, history: History, keys: Keyring | None) -> None:
        self._hub, self._key, self._keys = hub, key, keys
        self.history = history

    @classmethod
    async def of(cls, hub: Client, key: Key, keys: Keyring | None) -> "Archive":
        found = await hub.list(
            snapshot_resource(key), key.namespace, labels=owner_selector(key), metadata_only=True
        )
        return cls(hub, key, History(map(snapshot_view, found)), keys)

    def absence(self, index: int) -> str:
        kept = ", ".join(map(str, sorted(self.history.whole))) or "none"
        return f"{self._key} has no revision {index}; its history holds {kept}"

    async def contents(self, index: int) -> Contents:
        """Raises Unreadable for a revision that is not there."""
        if (master := self.history.whole.get(index)) is None:
            raise Unreadable(self.absence(index))
        key, resource = self._key, snapshot_resource(self._key)
        try:
            parts = [await self._hub.get(resource, name, key.namespace) for name in snapshot_names(master)]
        except NotFound:
            raise Unreadable(f"revision {index} of {key} has just been pruned") from None
        try:
            if self._keys:
                return Contents(*unpack(parts, self._keys))
        except Unreadable:
            pass  # written under a key that is lost, so it is read as by anyone who lacks the key
        objects, overrides = stored_in(parts)
        closed = frozenset(Identity.of(obj) for obj in (*objects, *overrides) if is_encrypted(obj))
        return Contents([*map(_by_name, objects)], [*map(_by_name, overrides)], closed)


def _by_name(stored: Obj) -> Obj:
    if not is_encrypted(stored):
        return stored
    name = {field: stored[field] for field in ("apiVersion", "kind", "metadata")}
    return name | {"data": {}} if is_envelope(name) or sealing.is_secret(name) else name
