"""One pass over a Work that is to be applied: record, apply in turn with its hooks, prune."""

from dataclasses import replace

from pennant_agent.work import restore
from pennant_agent.work.apply.applier import Applier, track
from pennant_agent.work.apply.openapi import Schemas
from pennant_agent.work.apply.tenancy import TeamAccess
from pennant_agent.work.completion import record_completions
from pennant_agent.work.context import Context, follow
from pennant_agent.work.inventory import Entry, Inventory, Run
from pennant_agent.work.model.keys import Account
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.marks import Revision
from pennant_agent.work.model.orders import Order
from pennant_agent.work.model.outcome import Outcome, Refused
from pennant_agent.work.model.plan import BAD_ANNOTATION, Item, Plan
from pennant_agent.work.ordering import gate
from pennant_agent.work.ordering.hooks import Hooks
from pennant_agent.work.ordering.runs import hooks_of, is_before
from pennant_agent.work.ordering.step import dropped_and_running
from pennant_agent.work.own_values import with_own_values
from pennant_agent.work.planner import awaited_kinds, current_plan, plan_with_new_kinds
from pennant_agent.work.pruner import prune
from pennant_agent.work.restore import require_sight, was_restored
from pennant_agent.work.state import WorkState
from pennant_agent.work.status.report import Report
from pennant_common.kinds.builtin import built_in
from pennant_common.kinds.record import ApplyOrder
from pennant_common.kube.objects import Identity


class Delivering:
    def __init__(self, context: Context, schemas: Schemas, state: WorkState, order: Order) -> None:
        self._schemas = schemas
        self._context, self._state, self._order = context, state, order
        self._inventory = context.inventories.get(order.key) or restore.first_inventory(order)
        self._team = TeamAccess.of(context, order)
        self._hooks = Hooks(context, state, order, self._applier)
        self._waits: dict[Item, Outcome] = {}

    async def run(self) -> Report:
        context, state, order = self._context, self._state, self._order
        plan = await current_plan(context, state, order)
        _check_annotations(plan)
        await self._take_up(plan)
        await self._save(record_completions(state, order, self._inventory))
        await self._hooks.begin_change(plan.items)
        self._reload()
        if awaited_kinds(plan) and await self._apply(plan, only_first_wave=True):
            plan = await plan_with_new_kinds(context, state, order, plan)
            await self._take_up(plan)
        await self._apply(plan)
        await self._run_hooks(plan)
        await self._save(replace(self._inventory, runs=self._runs()))
        await self._save(await prune(context, state, order, self._inventory, order.spec.delete_option))
        await follow(context, state)
        await context.new_kinds.need(order.key, bool(plan.missing_kinds))
        outcomes = self._waits | self._hooks.outcomes(plan.items)
        return Report(
            order,
            self._revision,
            [
                (item, outcomes.get(item) or item.problem or state.objects[item.identity].outcome)
                for item in plan.items
            ],
            kept=self._inventory.kept,
            kept_count=self._inventory.kept_count,
            blockers=state.blockers,
            hook=self._hooks.status(),
        )

    @property
    def _revision(self) -> Revision:
        return Revision(self._order.key.inventory_name, self._inventory.epoch, self._order.generation)

    async def _take_up(self, plan: Plan) -> None:
        """Watch the plan's objects, and put them in the inventory before any is created."""
        context, state, order = self._context, self._state, self._order
        if plan is not state.plan:
            track(state, plan, self._inventory)
            state.plan = plan
        elif state.recorded is self._inventory and state.recorded_for == (plan, self._team):
            return
        state.leaving = frozenset(self._inventory.entries.keys() - plan.identities)
        await follow(context, state)
        await self._check_lineage(plan)
        items = self._recordable(plan)
        await self._save(await with_own_values(context, _recorded(self._inventory, order, items), items))
        state.recorded, state.recorded_for = self._inventory, (plan, self._team)
        if not context.suspended:
            context.inventories.note_recorded(order.key, order.uid, order.generation)

    def _recordable(self, plan: Plan) -> list[Item]:
        """An entry lets the Work remove that object later, so a team gets none for a stranger's."""
        team, entries = self._team, self._inventory.entries
        return [
            item
            for item in plan.items
            if item.identified
            and (
                team is None
                or team.admits(item)
                or item.identity in entries
                or (item.resource and team.has_delivered(self._context, item.identity, self._live(item)))
            )
        ]

    async def _check_lineage(self, plan: Plan) -> None:
        order, inventory = self._order, self._inventory
        if not was_restored(self._context, self._state, order, inventory):
            return
        if not order.approved and (would := restore.changes(order, plan, inventory, self._live)):
            await self._save(replace(inventory, held=True), generation=inventory.generation)
            raise restore.hold(order, would)
        if not order.approved:
            require_sight(self._context, self._state)
        await self._save(restore.accepted(order, inventory))

    async def _apply(self, plan: Plan, *, only_first_wave: bool = False) -> bool:
        await self._find_waits(plan)
        objects = [
            t
            for i, t in self._state.objects.items()
            if not (t.item.hook or t.item in self._waits)
            if not only_first_wave or built_in(i.group_kind).order is ApplyOrder.DEFINITIONS
        ]
        return await self._applier().run(objects)

    def _applier(self) -> Applier:
        return Applier(self._context, self._schemas, self._state, self._order, self._revision, self._team)

    async def _find_waits(self, plan: Plan) -> None:
        context, state = self._context, self._state
        if is_before(self._hooks.run):
            hooks = hooks_of(plan.items, self._hooks.run.events[0])
            self._waits = await gate.waits_for_hooks(context, state, plan.items, hooks)
        else:
            self._waits = gate.waits_for_waves(context, state, plan.items) if plan.is_ordered else {}
        # A refusal changes nothing, and says more than a wait.
        self._waits = {
            item: replace(wait, only_uid=self._own_uid(item))
            for item, wait in self._waits.items()
            if self._team is None or self._team.admits(item)
        }
        for tracked in (t for t in state.objects.values() if t.item.hook or t.item in self._waits):
            tracked.outcome = tracked.retry = None

    def _own_uid(self, item: Item) -> str:
        """Nobody has checked yet that the Work may read an object that it did not place."""
        live = self._live(item) if item.resource else None
        return live.uid if live and live.stamp and live.stamp.work == self._order.key.inventory_name else ""

    async def _run_hooks(self, plan: Plan) -> None:
        hooks = self._hooks
        if is_before(hooks.run) and await hooks.advance(plan.items):
            await self._apply(plan)
        if hooks.run.events and not is_before(hooks.run):
            has_begun = hooks.run.done or hooks.run.started or hooks.run.failure
            if has_begun or not hooks.upcoming(plan.items) or not gate.unavailable(self._state, plan.items):
                await hooks.advance(plan.items)
        hooks.schedule_retry()
        running = dropped_and_running(self._context, self._state)
        blockers = tuple(f"{job}: it is a hook that has not ended; deleting it stops it" for job in running)
        self._state.held_for_hooks = blockers if blockers or is_before(hooks.run) else None
        self._reload()

    def _reload(self) -> None:
        """Hooks write their own part of the inventory."""
        self._inventory = self._context.inventories.get(self._order.key) or self._inventory

    async def _save(self, inventory: Inventory, generation: int | None = None) -> None:
        if self._context.suspended:
            return
        known = self._context.inventories.get(inventory.work)
        if inventory is known or (known is None and not (inventory.entries or inventory.kept)):
            return
        dated = replace(inventory, generation=generation or self._order.generation)
        self._inventory = await self._context.inventories.save(dated)

    def _runs(self) -> dict[Identity, Run]:
        objects = self._state.objects
        untracked = {i: run for i, run in self._inventory.runs.items() if i not in objects}
        return untracked | {identity: tracked.run for identity, tracked in objects.items() if tracked.run}

    def _live(self, item: Item) -> Live | None:
        assert item.resource is not None
        return self._context.watches.get(self._state.key, item.resource, item.identity)


def _check_annotations(plan: Plan) -> None:
    """A misspelt hook or wave must not let the other objects go ahead without it."""
    for item in plan.items:
        if item.problem and item.problem.reason == BAD_ANNOTATION:
            raise Refused(BAD_ANNOTATION, f"{item.identity}: {item.problem.message}")


def _recorded(inventory: Inventory, order: Order, items: list[Item]) -> Inventory:
    entries = dict(inventory.entries)
    shared: dict[tuple[Account | None, bool], Entry] = {}
    for item in items:
        only_reads = item.settings.only_reads
        if item.problem and item.identity in entries:
            continue  # what is known of it is better than what a broken manifest says
        if item.is_source or not only_reads or item.identity in entries:
            entry = Entry(item.settings.executor, only_reads)
            entries[item.identity] = shared.setdefault(entry, entry)
    named = {item.identity for item in items} if inventory.kept else set()
    kept = {identity: why for identity, why in inventory.kept.items() if identity not in named}
    return replace(
        inventory,
        placement=order.placement,
        delete_option=order.spec.delete_option,
        entries=entries,
        kept=kept,
        kept_by={identity: by for identity, by in inventory.kept_by.items() if identity in kept},
        kept_count=inventory.kept_count - len(inventory.kept) + len(kept),
    )
