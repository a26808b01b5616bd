"""Carries out orders. One cluster's failure does not hold up the others."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence

from pennant_common.kube.errors import KubeError
from pennant_common.protocol.sealing import SealError
from pennant_hub.placement.revisions.rendering.model import RenderError
from pennant_hub.placement.works.orders import Annotate, Deliver, Discard, Order, Restamp
from pennant_hub.placement.works.store import WorkStore
from pennant_hub.placement.works.view import WorkSet

Failures = dict[str, Exception]


class Dispatcher:
    def __init__(self, works: WorkStore, concurrency: int) -> None:
        self._works = works
        self._concurrency = concurrency

    async def send(self, orders: Sequence[Order], seen: Mapping[str, WorkSet]) -> Failures:
        """`seen` are the Works that the orders rest on."""
        failures: Failures = {}
        waiting = iter(orders)

        async def work() -> None:
            for order in waiting:
                try:
                    await self._carry_out(order, seen.get(order.cluster) or WorkSet())
                except (KubeError, RenderError, SealError) as error:
                    failures[order.cluster] = error

        async with asyncio.TaskGroup() as group:
            for _ in range(min(self._concurrency, len(orders))):
                group.create_task(work())
        return failures

    async def _carry_out(self, order: Order, existing: WorkSet) -> None:
        match order:
            case Deliver():
                await self._works.write(order.works(existing.intact), existing)
            case Restamp():
                await self._works.restamp(order.head, order.stamp, order.revision)
            case Annotate():
                await self._works.annotate(order.head, order.key, order.value)
            case Discard():
                await self._works.delete(order.works, existing.head)
