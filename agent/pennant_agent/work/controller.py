"""Reconciles Works from a join until a leave, and decides what wakes each of them."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pennant_agent.work.apply.failures import interrupted
from pennant_agent.work.apply.openapi import Schemas
from pennant_agent.work.apply.tenancy import OPEN_NAMESPACES
from pennant_agent.work.completion import mark_complete
from pennant_agent.work.context import Context, follow
from pennant_agent.work.deliver import Delivering
from pennant_agent.work.informers.kinds import Kinds
from pennant_agent.work.informers.objects import Watches
from pennant_agent.work.informers.on_demand import Autoscalers, new_kinds
from pennant_agent.work.informers.orders import Orders
from pennant_agent.work.informers.pods import UnreadyPods
from pennant_agent.work.inventory import Inventories, Inventory
from pennant_agent.work.leftovers import is_record, review_record
from pennant_agent.work.model.bodies import Keyring
from pennant_agent.work.model.keys import WorkKey
from pennant_agent.work.model.orders import Order
from pennant_agent.work.model.outcome import CONFLICT, Refused, Superseded
from pennant_agent.work.model.plan import Item
from pennant_agent.work.protections import protections
from pennant_agent.work.prune.execute import Remover
from pennant_agent.work.pruner import still_kept
from pennant_agent.work.state import WorkState
from pennant_agent.work.status.controller import WorkStatusController
from pennant_agent.work.status.report import Report
from pennant_agent.work.withdraw import withdraw
from pennant_common.kube.client import Client
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.errors import AlreadyExists, Conflict, Fenced
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Identity, Key
from pennant_common.runtime.clock import Clock
from pennant_common.runtime.controller import DONE, Controller, Result
from pennant_common.runtime.manager import Manager
from pennant_common.runtime.queue import Priority


class ApplyWorkReconciler:
    def __init__(
        self,
        orders: Orders,
        member: Client,
        discovery: Discovery,
        manager: Manager,
        keyring: Keyring,
        remover: Remover,
        pods: UnreadyPods,
        *,
        workers: int,
        concurrency: int,
        on_orphans: Callable[[], None],
    ) -> None:
        self._manager, self._on_orphans = manager, on_orphans
        self._states: dict[WorkKey, WorkState] = {}
        self._contending: set[WorkKey] = set()  # Works that wait for what another Work does
        self._controller: Controller[WorkKey] = Controller("apply-work", self.reconcile, workers=workers)
        watches = Watches(member, manager, self._object_changed, lambda key: self._status.refresh(key))
        kinds = Kinds(member, orders, Clock(), lambda: self._status.refresh_all())
        self.context = Context(
            member,
            discovery,
            keyring,
            orders,
            Inventories(member, orders),
            watches,
            kinds,
            Autoscalers(member, manager, self._controller.enqueue),
            new_kinds(member, manager, self._kinds_changed),
            remover,
            Clock(),
            concurrency,
            suspended=False,
        )
        self._schemas = Schemas(member)
        self._status = WorkStatusController(
            orders,
            watches,
            kinds,
            pods,
            member,
            self.context.clock,
            workers=workers,
            on_complete=self._completed,
            on_judged=self._judged,
        )
        self._informers: list[Informer[Any]] = [*orders.informers.values(), self.context.inventories.informer]

    @property
    def synced(self) -> bool:
        return self.context.orders.synced and self.context.inventories.informer.synced

    def start(self) -> None:
        for informer in self.context.orders.informers.values():
            informer.on_change(self._order_changed)
        self.context.inventories.informer.on_change(self._inventory_changed)
        for each in self._informers:
            each.on_health_change(self.wake_all)
            self._manager.add_informer(each, required=False)
        self._manager.add_controller(self._controller)
        self._manager.add_controller(self._status.controller)

    async def stop(self) -> None:
        await self._manager.remove_controller(self._controller)
        await self._manager.remove_controller(self._status.controller)
        await self._status.close()
        for informer in self._informers:
            await self._manager.remove_informer(informer)
        for part in (self.context.watches, self.context.autoscalers, self.context.new_kinds):
            await part.stop()

    def wake_all(self) -> None:
        for informer in self.context.orders.informers.values():
            for order in informer.items():
                self._controller.enqueue(order.head, priority=Priority.RESYNC)
        for inventory in filter(is_record, self.context.inventories.informer.items()):
            self._controller.enqueue(inventory.work, priority=Priority.RESYNC)
        self._on_orphans()

    def suspend(self, suspended: bool) -> None:
        if suspended != self.context.suspended:
            self.context.suspended = suspended
            for state in self._states.values():
                state.recorded = None
            self.wake_all()

    async def reconcile(self, key: WorkKey) -> Result:
        order = self.context.orders.get(key)
        if order is None and await self._review_leftovers(key):
            return DONE
        if order is None or order.head != key or (order.delivery.pending and not order.withdraw):
            await self._forget(key)
            return DONE
        state = self._states.setdefault(key, WorkState(key))
        try:
            report = await self._pass(state, order)
            state.whole.reset()
        except Superseded:
            return DONE
        except Refused as refusal:
            return self._refuse(state, order, refusal)
        except (Conflict, AlreadyExists, Fenced):
            raise
        except Exception as error:
            self._status.publish_unless_reported(Report(order, refusal=interrupted(error)))
            raise
        if report:
            self._status.publish(report)
        if not (report and report.hook):
            state.hook_retry.reset()
        self._note_contention(state)
        return self._next_pass(state)

    async def _pass(self, state: WorkState, order: Order) -> Report | None:
        inventories = self.context.inventories.informer
        if inventories.last_error and not inventories.synced:
            message = f"the member's AppliedWorks cannot be listed: {inventories.last_error}"
            raise Refused("InventoryUnavailable", message, waiting=True)
        try:
            if not self.synced:
                raise Superseded
            if order.withdraw:
                return await withdraw(self.context, self._schemas, state, order)
            report = await Delivering(self.context, self._schemas, state, order).run()
            return replace(report, protections=protections(self.context, state))
        except Exception as error:
            if not isinstance(error, Superseded):
                self.context.inventories.note_tried(order)  # other Works must not wait for one that is stuck
            state.recorded = None  # what the pass did may not have reached the inventory
            raise

    async def _review_leftovers(self, key: WorkKey) -> bool:
        inventory = self.context.inventories.informer.get(Key("", key.inventory_name))
        if inventory is None or not is_record(inventory):
            return False
        if self.synced and not self.context.suspended:
            await review_record(self.context, self._states.setdefault(key, WorkState(key)), inventory)
        return True

    def _judged(self, key: WorkKey, available: frozenset[Item]) -> None:
        if (state := self._states.get(key)) and available != state.available:
            state.available = available
            if state.leaving or (state.plan and state.plan.is_ordered):
                self._controller.enqueue(key)

    def _refuse(self, state: WorkState, order: Order, refusal: Refused) -> Result:
        self._status.publish(Report(order, refusal=refusal.outcome))
        if refusal.outcome.retry is None:
            return DONE
        state.whole.failed(0.0, *refusal.outcome.retry)
        return Result(after=state.whole.due)

    def _next_pass(self, state: WorkState) -> Result:
        times = [t.retry.due for t in state.objects.values() if t.retry] + [state.removal.due]
        times.append(state.hook_retry.due)
        if state.plan:
            times.append(state.kinds.due)
        inventory = self.context.inventories.informer.get(Key("", state.key.inventory_name))
        if inventory and state.plan and not state.blockers and still_kept(inventory):
            times.append(state.look_at_kept_at)
        soonest = min((time for time in times if time is not None), default=None)
        return DONE if soonest is None else Result(after=max(soonest - self.context.clock.monotonic(), 0.01))

    async def _forget(self, key: WorkKey) -> None:
        """The Work is gone or empty. That is no order, so its objects stay as they are."""
        self._status.forget(key)
        self._contending.discard(key)
        self.context.inventories.forget(key)
        if self._states.pop(key, None):
            await follow(self.context, WorkState(key))
            await self.context.new_kinds.need(key, False)

    def _note_contention(self, state: WorkState) -> None:
        conflicts = any(t.outcome and t.outcome.reason == CONFLICT for t in state.objects.values())
        if not (conflicts or state.blockers):
            self._contending.discard(state.key)
        elif state.key not in self._contending:
            self._contending.add(state.key)
            self._controller.enqueue(state.key)  # the other Work may have moved during this pass

    def _order_changed(self, old: Order | None, new: Order | None) -> None:
        order = new or old
        assert order is not None
        if old and new and old.demand == new.demand:
            if old.status != new.status:
                self._status.refresh(order.key)
            return
        if order.key == OPEN_NAMESPACES:
            self.wake_all()
        for key in {each.head for each in (old, new) if each}:
            self._controller.enqueue(key, priority=Priority.FRESH if self.synced else Priority.RESYNC)
        if old is None or new is None:
            self._wake_contenders(order.key)
            self._on_orphans()

    def _inventory_changed(self, old: Inventory | None, new: Inventory | None) -> None:
        inventory = new or old
        assert inventory is not None
        self._controller.enqueue(inventory.work, priority=Priority.RESYNC)
        self._wake_contenders(inventory.work)
        if self.context.orders.get(inventory.work) is None or (old and old.kept != inventory.kept):
            self._on_orphans()

    def _wake_contenders(self, cause: WorkKey) -> None:
        for key in self._contending - {cause}:
            self._controller.enqueue(key)

    def _object_changed(self, key: WorkKey, identity: Identity | None) -> None:
        if (state := self._states.get(key)) and identity in state.leaving:
            state.removal.due = 0.0
        self._controller.enqueue(key)

    def _completed(self, key: WorkKey, item: Item) -> None:
        if (state := self._states.get(key)) and mark_complete(state, item):
            self._controller.enqueue(key)

    def _kinds_changed(self, key: WorkKey) -> None:
        if state := self._states.get(key):
            state.kinds.reset()
        self._controller.enqueue(key, after=0.05)
