"""The applying side of the agent, as membership sees it."""

import heapq
from collections.abc import Callable, Iterable
from typing import NamedTuple

from pennant_agent.work.apply.tenancy import is_opened
from pennant_agent.work.controller import ApplyWorkReconciler
from pennant_agent.work.informers.orders import Orders, list_orders
from pennant_agent.work.informers.pods import UnreadyPods
from pennant_agent.work.leave import leave_member
from pennant_agent.work.leftovers import Leftover, leftovers
from pennant_agent.work.model.bodies import Keyring
from pennant_agent.work.prune.execute import Remover
from pennant_common.api.limits import ORPHAN_SAMPLE, clip
from pennant_common.kube.client import Client
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.objects import Identity
from pennant_common.runtime.manager import Manager


class Orphan(NamedTuple):
    """An AppliedWork whose Work is gone."""

    kind: str
    name: str
    placement: str | None
    objects: int
    sample: list[str]


class WorkService:
    def __init__(
        self,
        *,
        hub: Client,
        member: Client,
        discovery: Discovery,
        manager: Manager,
        cluster: str,
        private_key: str,
        pods: UnreadyPods,
        workers: int = 8,
        concurrency: int = 8,
        on_orphans: Callable[[], None] | None = None,
    ) -> None:
        def new_session() -> ApplyWorkReconciler:
            return ApplyWorkReconciler(
                Orders(hub, cluster),
                member,
                discovery,
                manager,
                Keyring(private_key),
                self._remover,
                pods,
                workers=workers,
                concurrency=concurrency,
                on_orphans=on_orphans or (lambda: None),
            )

        self._hub, self._cluster, self._member = hub, cluster, member
        self._remover = Remover(member, discovery, concurrency)
        self._new_session = new_session
        self._session: ApplyWorkReconciler | None = None
        self._suspended = False

    async def join(self) -> None:
        """Start applying, unless that has started."""
        if self._session is None:
            self._session = self._new_session()
            self._session.suspend(self._suspended)
            self._session.start()

    async def stop(self) -> None:
        """Stop applying, and touch nothing."""
        session, self._session = self._session, None
        if session:
            await session.stop()

    async def leave(self, cleanup: bool) -> list[str]:
        """Stop, and let go of or remove every object. Call it again until nothing blocks."""
        await self.stop()
        orders = await list_orders(self._hub, self._cluster) if cleanup else []
        return await leave_member(self._member, self._remover, cleanup, orders)

    def suspend(self, suspended: bool) -> None:
        self._suspended = suspended
        if self._session:
            self._session.suspend(suspended)

    def orphans(self) -> list[Orphan] | None:
        """None until both the hub's Works and the member's inventories have been listed."""
        if self._session is None or not self._session.synced:
            return None
        context = self._session.context
        left = (
            i
            for i in context.inventories.informer.items()
            if i.entries and context.orders.get(i.work) is None
        )
        return sorted(
            Orphan(i.work.kind, i.work.name, i.placement, len(i.entries), _sample(i.entries)) for i in left
        )

    def left_behind(self) -> list[Leftover] | None:
        """None until the member's inventories have been listed."""
        if self._session is None or not self._session.synced:
            return None
        return leftovers(self._session.context.inventories)

    def is_opened(self, namespace: str) -> bool | None:
        """To its team. None until that is known."""
        if self._session is None or not self._session.synced:
            return None
        return is_opened(self._session.context, namespace)

    def objects_of(self, placement: str) -> set[Identity] | None:
        """None until the member's inventories have been listed."""
        if self._session is None or not self._session.synced:
            return None
        inventories = self._session.context.inventories.informer.items()
        return {identity for each in inventories if each.placement == placement for identity in each.entries}


def _sample(objects: Iterable[Identity]) -> list[str]:
    return [clip(str(identity), 150) for identity in heapq.nsmallest(ORPHAN_SAMPLE, objects)]
