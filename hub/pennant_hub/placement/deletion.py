"""Turns the deletion of a placement into withdraw orders, and lets it go once members have confirmed them."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from pennant_common.api import names
from pennant_common.api.placement_status import PendingApproval
from pennant_common.kube.objects import Identity, Key
from pennant_common.protocol.reasons import Why, counted, some
from pennant_hub.placement.delivery import CLAIMS_SECONDS, RECHECK_SECONDS
from pennant_hub.placement.fleet import FleetState
from pennant_hub.placement.plan.holds import claimed, handover_hold, handover_token
from pennant_hub.placement.plan.restrictions import Restrictions
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.revisions.charts.source import ChartSource
from pennant_hub.placement.revisions.collateral import Collateral
from pennant_hub.placement.revisions.snapshots.encryption import Unreadable
from pennant_hub.placement.revisions.snapshots.store import SnapshotStore
from pennant_hub.placement.status.deadlines import blocked_removal, next_removal_deadline
from pennant_hub.placement.status.rows import Row, withdrawing
from pennant_hub.placement.status.summary import Summary
from pennant_hub.placement.status.verdict import failed_hooks
from pennant_hub.placement.tenancy.source import TenancySource
from pennant_hub.placement.view import PlacementView
from pennant_hub.placement.works.dispatch import Dispatcher
from pennant_hub.placement.works.orders import Annotate, Order, hook_orders, restore_hold, spent
from pennant_hub.placement.works.store import WorkStore
from pennant_hub.placement.works.view import WorkSet, WorkView


class Waiting(NamedTuple):
    summary: Summary
    recheck_in: float = 30


class Deletion:
    def __init__(
        self,
        fleet: FleetState,
        works: WorkStore,
        snapshots: SnapshotStore,
        dispatcher: Dispatcher,
        collateral: Collateral,
        charts: ChartSource,
        tenancy: TenancySource,
    ) -> None:
        self._fleet, self._claims = fleet.clusters, fleet.claims
        self._works, self._snapshots, self._charts = works, snapshots, charts
        self._environment, self._note_windows = fleet.environment, fleet.note_windows
        self._tenancy = tenancy
        self._restricted_at: dict[Key, float] = {}
        """When each deletion last waited for a window or an approver. A handover's deadline starts then."""
        self._dispatcher, self._collateral = dispatcher, collateral

    def forget(self, key: Key) -> None:
        self._restricted_at.pop(key, None)

    async def advance(self, placement: PlacementView) -> Waiting | None:
        """What the deletion waits for, or None when the finalizer may go."""
        if await self._collateral.uninstalling():
            return None  # the Works stay, and a reinstall adopts them
        if not self._copies(placement):
            await self._works.refresh(placement.key)
        copies = self._copies(placement)
        if not copies:
            await self._charts.delete(placement)
            await self._snapshots.delete_all(placement.key)
            return None
        abandon = placement.spec.strategy.delete_strategy.propagation_policy == "Abandon" or bool(
            placement.invalid and not placement.spec.resource_selectors
        )
        mode = names.WITHDRAW_ORPHAN if abandon else names.WITHDRAW_DELETE
        heads = [works.head for name, works in copies.items() if works.head and not self._fleet[name].leaving]
        unordered = [
            head
            for head in heads
            if not head.withdrawn and head.withdraw not in (mode, names.WITHDRAW_ORPHAN)
        ]
        if not abandon and (hold := await self._namespace_hold(placement, unordered)):
            why = Why("RemovalHeld", "its removal waits for `pennant approve`")
            return Waiting(Summary(Problem.held(hold), [Row(h.cluster, "Removing", why, h) for h in heads]))
        if unordered and not abandon and not self._claims.are_complete(placement.key):
            return Waiting(
                Summary(Problem(Why("Deleting", "its copies are about to be withdrawn"))), CLAIMS_SECONDS
            )
        restrictions = await self._restrictions(placement, unordered)
        holding = [] if abandon else [head.cluster for head in unordered if head.revision is not None]
        waits = {name: wait for name in holding if (wait := restrictions.wait_of(name))}
        restricted = restrictions.waiting(waits, lambda clusters: f"remove its objects from {some(clusters)}")
        self._note_windows(placement.key, waits)
        free = [head for head in unordered if head.cluster not in waits]
        handovers = {} if abandon else await self._handovers(placement, free)
        kept = handovers | waits
        restore, released = restore_hold(placement, heads, restrictions)
        orders: list[Order] = [
            *(
                Annotate(head.cluster, head, names.WITHDRAW, mode)
                for head in unordered
                if head.cluster not in kept
            ),
            *released,
            *hook_orders(placement, heads),
            *(discard for name, works in copies.items() if (discard := spent(name, works))),
        ]
        for error in (await self._dispatcher.send(orders, copies)).values():
            raise error
        rows = [
            Row(name, "Removing", kept[name], works.head)
            if name in kept
            else withdrawing(works.head, self._fleet[name])
            for name, works in sorted(copies.items())
            if works.head
        ]
        env = self._environment(placement.key)
        if waits or any(map(env.others_await_window, handovers)):
            self._restricted_at[placement.key] = env.now
        since = max(placement.deleted_at, self._restricted_at.get(placement.key, 0))
        overdue = handover_hold(placement, handovers, env.now - since)
        problems = restore, overdue, failed_hooks(rows), restricted.invalid, *restricted.approvals
        is_late = env.now - since >= placement.spec.strategy.progress_deadline_seconds
        problem = (
            next(filter(None, problems), None)
            or blocked_removal(placement, rows, env.now)
            or Problem(_waiting_for(rows), stalled=is_late and not all(row.reachable for row in rows))
        )
        due = min(restricted.recheck_at, next_removal_deadline(placement, rows, env.now))
        recheck_in = min(RECHECK_SECONDS if handovers else 30, due - env.now)
        return Waiting(Summary(problem, rows, next_window=restricted.opens_at), recheck_in)

    async def _restrictions(self, placement: PlacementView, heads: list[WorkView]) -> Restrictions:
        """A ClusterResourcePlacement's namespaces are known only from its clusters' revisions."""
        key, revisions = placement.key, []
        if not key.namespace and self._tenancy.current.any_needs_approver:
            for index in {head.revision for head in heads if head.revision is not None}:
                with suppress(Unreadable):
                    revisions.append(await self._snapshots.load(key, index))
        namespaces = frozenset(filter(None, [key.namespace])).union(*(each.namespaces for each in revisions))
        tenancies = await self._tenancy.covering(key, namespaces if heads else frozenset())
        return Restrictions(placement, self._fleet, self._environment(key).now, tenancies, revisions)

    async def _handovers(self, placement: PlacementView, heads: list[WorkView]) -> dict[str, Why]:
        """The copies that stay for now, for a placement that depends on them or is taking them over."""
        claims, kept = self._claims.against(placement.key), {}
        dependencies = self._environment(placement.key).dependencies
        objects: dict[int, frozenset[Identity]] = {}
        for head in () if handover_token(placement) in placement.approved else heads:
            if head.revision is not None and (needed := dependencies.wait_to_withdraw(head.cluster)):
                kept[head.cluster] = needed
            elif head.revision is not None and (others := claims(head.cluster)):
                if head.revision not in objects:
                    objects[head.revision] = await self._objects_of(placement, head.revision)
                if why := claimed(objects[head.revision], others):
                    kept[head.cluster] = why
        self._claims.declare(placement.key, {}, is_waiting=bool(kept))
        return kept

    async def _objects_of(self, placement: PlacementView, index: int) -> frozenset[Identity]:
        try:
            return await self._charts.objects_of(
                placement.key, await self._snapshots.load(placement.key, index)
            )
        except Unreadable:
            return frozenset()

    def _copies(self, placement: PlacementView) -> dict[str, WorkSet]:
        """Works of a cluster that is no longer in the fleet have nobody to answer them."""
        return {name: works for name, works in self._works.of(placement.key).items() if name in self._fleet}

    async def _namespace_hold(
        self, placement: PlacementView, heads: list[WorkView]
    ) -> PendingApproval | None:
        """A ResourcePlacement that dies with its namespace was not deleted on purpose."""
        namespace, token = placement.key.namespace, f"namespace:{placement.uid[:8]}"
        holding = [head.cluster for head in heads if head.revision is not None]
        if (
            not (namespace and holding)
            or token in placement.approved
            or not await self._collateral.namespace_lost(namespace)
        ):
            return None
        message = (
            f"the namespace {namespace} was deleted on the hub, which would remove its objects from"
            f" {some(holding)} (deleteStrategy.propagationPolicy: Abandon would keep them)"
        )
        return PendingApproval(type="Removal", token=token, message=message)


def _waiting_for(rows: list[Row]) -> Why:
    first = min(rows, key=lambda row: row.reachable, default=None)
    detail = f"; {first.cluster}: {first.why.message}" if first and first.why else ""
    return Why("Deleting", f"waits for {counted(len(rows), 'cluster')} to let go{detail}")
