"""Follows objects on the hub, through lost connections."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj
from pennant_common.kube.resources import Resource


class Followed:
    def __init__(self, informers: Sequence[Informer[Obj]], stirred: asyncio.Event) -> None:
        self._informers, self._stirred = informers, stirred
        for informer in informers:
            informer.on_change(lambda old, new: self._stirred.set())
            informer.on_health_change(self._stirred.set)

    @property
    def error(self) -> Exception | None:
        """Why the objects may be out of date."""
        return next((informer.last_error for informer in self._informers if informer.last_error), None)

    def items(self) -> list[Obj]:
        return [obj for informer in self._informers for obj in informer.items()]

    def get(self, key: Key) -> Obj | None:
        return next((obj for informer in self._informers if (obj := informer.get(key))), None)

    async def change(self, within: float | None = None) -> None:
        """Returns at the next change, or when the time is up."""
        with suppress(TimeoutError):
            async with asyncio.timeout(within):
                await self._stirred.wait()
        self._stirred.clear()

    async def listed(self) -> None:
        while not all(informer.synced for informer in self._informers):
            if self.error:
                raise KubeError(str(self.error))
            await self.change()


@asynccontextmanager
async def following(
    hub: Client,
    kinds: Sequence[Resource],
    namespace: str = "",
    *,
    labels: str = "",
    fields: str = "",
    stirred: asyncio.Event | None = None,
) -> AsyncIterator[Followed]:
    """Those that share `stirred` wake on each other's changes too."""
    informers = [Informer(hub, kind, namespace, labels=labels, fields=fields) for kind in kinds]
    followed = Followed(informers, stirred or asyncio.Event())
    async with AsyncExitStack() as stack:
        for informer in informers:
            await stack.enter_async_context(informer)
        await followed.listed()
        yield followed
