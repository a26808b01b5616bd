"""The hooks of a withdrawal: pre-delete before anything goes, and post-delete before the last does."""

from collections.abc import Sequence
from dataclasses import replace

from pennant_agent.work.apply.applier import Applier
from pennant_agent.work.apply.openapi import Schemas
from pennant_agent.work.apply.tenancy import TeamAccess
from pennant_agent.work.context import Context, follow
from pennant_agent.work.inventory import Entry, Inventory
from pennant_agent.work.model.marks import Revision
from pennant_agent.work.model.orders import Order
from pennant_agent.work.model.outcome import Superseded
from pennant_agent.work.model.plan import Item
from pennant_agent.work.ordering import runs
from pennant_agent.work.ordering.hooks import Hooks
from pennant_agent.work.planner import current_plan
from pennant_agent.work.pruner import prune
from pennant_agent.work.state import Tracked, WorkState
from pennant_agent.work.status.report import Report
from pennant_common.api.applying import DeleteOption
from pennant_common.kinds.builtin import NAMESPACE, built_in


async def run_delete_hooks(
    context: Context, schemas: Schemas, state: WorkState, order: Order, option: DeleteOption | None
) -> Report | None:
    """Gives what the withdrawal waits for, or None once all that is left may go."""
    inventory = _inventory(context, order)
    items = await _delete_hooks(context, state, order, inventory, option)
    if not items:
        return None
    revision = Revision(order.key.inventory_name, inventory.epoch, order.generation)
    team = TeamAccess.of(context, order)
    hooks = Hooks(context, state, order, lambda: Applier(context, schemas, state, order, revision, team))
    await hooks.begin_withdrawal()
    if not any(runs.hooks_of(items, event) for event in hooks.run.events):
        return None
    inventory = _inventory(context, order)
    admitted = (item for item in items if team is None or team.admits(item))
    entries = {item.identity: Entry(item.settings.executor) for item in admitted if item.identified}
    await context.inventories.save(replace(inventory, entries={**entries, **inventory.entries}))
    state.objects = {item.identity: Tracked(item, may_exist=True) for item in items if not item.problem}
    state.leaving = state.leaving.union(entries)
    await follow(context, state)
    if runs.is_before(hooks.run) and not await hooks.advance(items):
        return _waiting(state, order, hooks)
    if hooks.run.events and runs.hooks_of(items, "post-delete"):
        state.leaving = frozenset(
            i for i in state.leaving - entries.keys() if built_in(i.group_kind).holds != "objects"
        )
        await context.inventories.save(await prune(context, state, order, _inventory(context, order), option))
        if state.blockers:
            return Report(order, blockers=state.blockers)
        state.leaving = frozenset(_inventory(context, order).entries)
        if not await hooks.advance(items):
            return _waiting(state, order, hooks)
    state.objects = {}
    return None


async def _delete_hooks(
    context: Context, state: WorkState, order: Order, inventory: Inventory, option: DeleteOption | None
) -> Sequence[Item]:
    if order.delivery.change is None or (option and option.propagation_policy == "Orphan"):
        return []
    changes = [run for run in inventory.hook_runs if run.change != runs.WITHDRAWAL]
    if changes and "pre-install" in changes[-1].events:
        return []  # it was never installed
    plan = await current_plan(context, state, order)
    has_begun = len(changes) < len(inventory.hook_runs)
    if not has_begun and _is_handed_over(context, order, plan.items):
        return []
    items = list(dict.fromkeys(item for event in runs.DELETE for item in runs.hooks_of(plan.items, event)))
    # A team that has lost its namespace on this member must not keep its objects there by a hook.
    team = TeamAccess.of(context, order)
    return [item for item in items if team is None or team.is_open is None or team.admits(item)]


def _is_handed_over(context: Context, order: Order, items: Sequence[Item]) -> bool:
    """A hook that tears an application down must not run while another Work keeps that running."""

    def stays(item: Item) -> bool:
        others = filter(None, context.inventories.others(item.identity, order.key))
        return any(not (other and other.withdraw) for other in map(context.orders.get, others))

    objects = [i for i in items if not i.hook and i.identity.group_kind != NAMESPACE]
    workloads = [item for item in objects if built_in(item.identity.group_kind).is_workload]
    return bool(objects) and all(map(stays, workloads or objects))


def _inventory(context: Context, order: Order) -> Inventory:
    if (inventory := context.inventories.get(order.key)) is None:
        raise Superseded
    return inventory


def _waiting(state: WorkState, order: Order, hooks: Hooks) -> Report:
    assert hooks.active is not None
    item, outcome = hooks.active
    hooks.schedule_retry()
    state.blockers = []
    state.removal.reset()
    options = "--skip" if hooks.run.failure else "--skip --force"
    way_out = f"`pennant rollout retry {order.placement} {options}` goes on without it"
    blockers = [f"{item.identity}: {outcome.message}; {way_out}"]
    return Report(
        order, blockers=blockers, hook=hooks.status(), blocking_hook=None if hooks.run.failure else item
    )
