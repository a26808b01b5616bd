"""Deletes a question whose asker has stopped renewing it. Only the hub's own clock counts."""

from contextlib import suppress
from typing import NamedTuple

from pennant_common.api import names
from pennant_common.api.resources import WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Key, Obj, finalizers_of, generation_of, key_of, uid_of
from pennant_common.kube.resources import Resource
from pennant_common.kube.sparse import SparseInformer
from pennant_common.protocol.lookups import LIFE_SECONDS, WORK_PREFIX
from pennant_common.runtime.clock import Clock
from pennant_common.runtime.controller import DONE, Controller, Result


class _Seen(NamedTuple):
    key: Key
    uid: str
    generation: int
    is_held: bool
    since: float


class ExpiryController:
    def __init__(self, client: Client, clock: Clock, kind: Resource) -> None:
        self._client, self._clock, self._kind = client, clock, kind
        labels = names.LOOKUP if kind == WORKS else ""
        self.informer: SparseInformer[_Seen] = SparseInformer(
            client, kind, labels=labels, metadata_only=True, transform=self._seen
        )
        self.controller: Controller[Key] = Controller(f"expire-lookup-{kind.plural}", self.reconcile)
        self.controller.watch(self.informer, lambda seen: [seen.key], changed=lambda a, b: a != b)

    def _seen(self, obj: Obj) -> _Seen:
        key, version = key_of(obj), (uid_of(obj), generation_of(obj))
        known = self.informer.get(key)
        since = known.since if known and (known.uid, known.generation) == version else self._clock.monotonic()
        return _Seen(key, *version, names.FINALIZER in finalizers_of(obj), since)

    async def reconcile(self, key: Key) -> Result:
        seen = self.informer.get(key)
        if seen is None or (self._kind == WORKS and not key.name.startswith(WORK_PREFIX)):
            return DONE
        if (left := seen.since + LIFE_SECONDS - self._clock.monotonic()) > 0:
            return Result(after=left)
        with suppress(NotFound):
            if seen.is_held and self._kind == WORKS:  # an older hub took it for a hand-written Work
                await self._client.patch(WORKS, key.name, key.namespace, {"metadata": {"finalizers": None}})
            await self._client.delete(self._kind, key.name, key.namespace, uid=seen.uid)
        return DONE
