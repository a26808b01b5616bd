"""One pass over a Work that carries a withdraw order."""

from dataclasses import replace

from pennant_agent.work import leftovers, restore
from pennant_agent.work.apply.openapi import Schemas
from pennant_agent.work.context import Context, follow
from pennant_agent.work.inventory import Inventory
from pennant_agent.work.model.orders import Order
from pennant_agent.work.model.outcome import Refused
from pennant_agent.work.model.packing import unpack
from pennant_agent.work.ordering.removal import run_delete_hooks
from pennant_agent.work.pruner import SUSPENDED, prune
from pennant_agent.work.restore import was_restored
from pennant_agent.work.state import WorkState
from pennant_agent.work.status.report import Report
from pennant_common.api import conditions
from pennant_common.api.applying import DeleteOption
from pennant_common.api.names import WITHDRAW_DELETE, WITHDRAW_ORPHAN
from pennant_common.api.work import WITHDRAWN

LET_GO = DeleteOption(propagation_policy="Orphan")


async def withdraw(context: Context, schemas: Schemas, state: WorkState, order: Order) -> Report | None:
    """Gives None where the echo needs no change."""
    if order.withdraw not in (WITHDRAW_DELETE, WITHDRAW_ORPHAN):
        known = f"{WITHDRAW_DELETE} and {WITHDRAW_ORPHAN}"
        raise Refused("UnknownOrder", f"this agent knows the withdraw orders {known}, not {order.withdraw!r}")
    inventory = context.inventories.get(order.key)
    state.plan, state.objects, state.leaving = None, {}, frozenset(inventory.entries if inventory else ())
    state.occupants, state.left_behind = [], []
    await context.new_kinds.need(order.key, False)
    if inventory is None:
        state.blockers = []
        state.removal.reset()
        await follow(context, state)
        return None if state.withdrawn == order.demand or _is_echoed(order) else Report(order)
    if context.suspended:
        raise Refused("Suspended", SUSPENDED)
    for group, kind in {identity.group_kind for identity in state.leaving}:
        await context.discovery.resolve(group, "", kind)
    await follow(context, state)
    option = delete_option_of(order, inventory)
    await _check_lineage(context, state, order, inventory, option)
    if waiting := await run_delete_hooks(context, schemas, state, order, option):
        return waiting
    inventory = await prune(context, state, order, context.inventories.get(order.key) or inventory, option)
    if state.blockers:
        await context.inventories.save(inventory)
    else:
        await leftovers.record(context.inventories, inventory)
        await context.inventories.delete(inventory)
        state.left_behind = []
        await follow(context, state)
        state.withdrawn = order.demand
    return Report(order, kept=inventory.kept, kept_count=inventory.kept_count, blockers=state.blockers)


def delete_option_of(order: Order, inventory: Inventory) -> DeleteOption | None:
    if order.withdraw == WITHDRAW_ORPHAN:
        return LET_GO
    if "deleteOption" in order.content.unreadable:
        raise Refused("InvalidWork", f"nothing is removed, since {order.content.problem}")
    is_empty = not order.content.manifests and order.delivery.parts == 1
    stands_in = order.uid != inventory.uid and is_empty  # as from `pennant prune`
    says_nothing = order.delivery.pending or stands_in
    return order.spec.delete_option or (inventory.delete_option if says_nothing else None)


async def _check_lineage(
    context: Context, state: WorkState, order: Order, inventory: Inventory, option: DeleteOption | None
) -> None:
    if order.approved or option == LET_GO or not was_restored(context, state, order, inventory):
        return
    if would := [f"remove {i}" for i, entry in sorted(inventory.entries.items()) if not entry.read_only]:
        await context.inventories.save(replace(inventory, held=True))
        raise restore.hold(order, would)


def _is_echoed(order: Order) -> bool:
    work = {"metadata": {"generation": order.generation}, "status": unpack(order.status)}
    return conditions.holds(work, WITHDRAWN)
