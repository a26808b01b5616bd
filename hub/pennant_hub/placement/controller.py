"""The one reconciler of both kinds of placement: revise, decide, write Works, report."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Identity, Key
from pennant_common.protocol.reasons import Why, some
from pennant_common.runtime.controller import DONE, Controller, Result
from pennant_common.runtime.queue import Priority
from pennant_hub.context import Hub
from pennant_hub.placement.approval_policy import ApprovalPolicy
from pennant_hub.placement.deletion import Deletion
from pennant_hub.placement.delivery import RECHECK_SECONDS, Delivery
from pennant_hub.placement.fleet import FleetState
from pennant_hub.placement.mirror import setup as mirror
from pennant_hub.placement.mirror.feed import feed
from pennant_hub.placement.options import PlacementOptions
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.revisions.collateral import Collateral
from pennant_hub.placement.revisions.reviser import Reviser, Revisions
from pennant_hub.placement.revisions.snapshots.store import SnapshotStore
from pennant_hub.placement.status.deadlines import next_deadline
from pennant_hub.placement.status.summary import Summary
from pennant_hub.placement.status.writer import StatusWriter
from pennant_hub.placement.store import PlacementStore
from pennant_hub.placement.tenancy.source import TenancySource
from pennant_hub.placement.view import PlacementView
from pennant_hub.placement.works.dispatch import Dispatcher
from pennant_hub.placement.works.store import WorkStore
from pennant_hub.placement.works.view import WorkView

_GATHER_SECONDS = 0.05  # lets the reports of many clusters share one pass
_GATHER_SECONDS_A_WORK = 0.0002  # a pass may look at each Work of the placement, so a wide one makes fewer


class PlacementReconciler:
    def __init__(self, hub: Hub, options: PlacementOptions) -> None:
        self._hub, self.placements = hub, PlacementStore(hub)
        self.controller: Controller[Key] = Controller("placement", self.reconcile, workers=options.workers)
        self.works, self.snapshots = WorkStore(hub), SnapshotStore(hub)
        self.tenancy = TenancySource(hub, self.wake)
        self.informers: list[Informer[Any]] = [
            self.tenancy.informer,
            hub.clusters,
            self.works.informer,
            *self.placements.informers.values(),
            *self.snapshots.informers.values(),
        ]
        collateral = Collateral(hub)
        self._fleet = FleetState(hub, self.placements, self.works, options.moves_per_minute, self.wake)
        self._reviser = Reviser(hub, options, self.snapshots, collateral, self.wake, self._fleet.changed)
        self._listed_by = hub.clock.monotonic() + hub.manager.cache_sync_timeout
        dispatcher = Dispatcher(self.works, options.write_concurrency)
        self._deletion = Deletion(
            self._fleet,
            self.works,
            self.snapshots,
            dispatcher,
            collateral,
            self._reviser.charts,
            self.tenancy,
        )
        self._approval_policy = ApprovalPolicy(hub, self.wake)
        self._status = StatusWriter(hub, self.placements, self._approval_policy)
        self._seen: set[Key] = set()
        """Those whose objects this process has compared with their latest revision."""
        self._mirror = mirror.install(hub, self.wake)
        self._delivery = Delivery(
            hub,
            placements=self.placements,
            works=self.works,
            snapshots=self.snapshots,
            reviser=self._reviser,
            fleet=self._fleet,
            tenancy=self.tenancy,
            collateral=collateral,
            dispatcher=dispatcher,
            status=self._status,
            stale=self._stale_caches,
            wake=self.wake,
        )

    def wake(self, key: Key, after: float = _GATHER_SECONDS) -> None:
        self.controller.enqueue(key, after=after)

    def stand_by(self) -> None:
        """Follows the objects that placements select, so that a takeover need not list them."""

        def follow(old: PlacementView | None, new: PlacementView | None) -> None:
            if self._hub.manager.leading:
                return
            if new and not (new.invalid or new.terminating):
                self._reviser.watch(new, is_standby=True)
            elif gone := new or old:
                self._reviser.forget(gone.key)

        for informer in self.placements.informers.values():
            informer.on_change(follow)

    def clusters_given(self, identity: Identity) -> set[str]:
        """The clusters that have a Work of a placement with this object."""
        return {name for key in self._reviser.carriers_of(identity) for name in self.works.of(key)}

    def placement_changed(self, old: PlacementView | None, new: PlacementView | None) -> None:
        if new and (old is None or old.generation != new.generation):
            self._fleet.claims.changed(new.key)

    def work_changed(self, old: WorkView | None, new: WorkView | None) -> None:
        works = self.works.informer
        if old == new or works.initial or not works.synced:
            return
        for key in {work.placement for work in (old, new) if work}:
            self.wake(key, max(_GATHER_SECONDS_A_WORK * works.count("placement", key), _GATHER_SECONDS))

    async def reconcile(self, key: Key) -> Result:
        placement = self.placements.get(key)
        if placement and not self.works.informer.synced:
            return await self._wait_for_works(placement)
        placement = placement and await self._approval_policy.verified(placement)
        if placement is None or placement.terminating:
            return await self._finalize(key, placement)
        if placement.invalid:
            self._fleet.forget(key)
            stall = Summary(Problem(Why("InvalidSpec", placement.invalid), stalled=True), sync=placement.sync)
            return _after(await self._status.report(placement, stall))
        can_wait = False
        try:
            if not placement.has_finalizer:
                await self.placements.add_finalizer(placement)
            revisions = await self._reviser.advance(placement, self.works.revisions_of(key))
            if revisions is None:
                return DONE
            if can_wait := self._can_wait(placement, revisions):
                return Result(after=0, priority=Priority.RESYNC)
            return await self._roll_out(placement, revisions)
        finally:
            if not (can_wait or self._has_changed(placement)):
                self._fleet.claims.decided(key)

    def _can_wait(self, placement: PlacementView, revisions: Revisions) -> bool:
        """A new leader must decide on every placement once. Those that were edited meanwhile go first."""
        if placement.key in self._seen:
            return False
        self._seen.add(placement.key)
        latest = self.snapshots.history(placement.key).latest
        return latest is not None and revisions.problem is None and placement.was_ready_on(latest.index)

    async def _roll_out(self, placement: PlacementView, revisions: Revisions) -> Result:
        summary, failures = await self._delivery.advance(placement, revisions)
        if not self._has_changed(placement):
            self._fleet.dependencies.declare(
                placement.key, summary.decision, summary.problem, is_whole=not revisions.missing
            )
        summary = feed(self._mirror, placement, summary)
        report_in = await self._status.report(placement, summary)
        await self._delivery.prune(placement, revisions)
        wait = min(report_in, self._next_look(summary, revisions))
        for error in failures.values():
            self.wake(placement.key, min(wait, 60))
            raise error
        return _after(wait)

    def _has_changed(self, placement: PlacementView) -> bool:
        """Whether there is a change that this pass has not taken in."""
        now = self.placements.get(placement.key)
        return (
            now is None or now.generation != placement.generation or self._reviser.is_gathering(placement.key)
        )

    async def _wait_for_works(self, placement: PlacementView) -> Result:
        if not (placement.invalid or placement.terminating):
            self._reviser.watch(placement)
        listing = Problem(Why("Stale", "the hub is still listing its Works; the last decision stands"))
        stale = self._stale_caches() or (listing if self._hub.clock.monotonic() > self._listed_by else None)
        if stale:
            await self._status.report(placement, Summary(stale, only_conditions=True))
        return Result(after=RECHECK_SECONDS)

    def _next_look(self, summary: Summary, revisions: Revisions) -> float:
        clock, plan = self._hub.clock, summary.decision and summary.decision.plan
        waits = [revisions.again_at - clock.monotonic()]
        if plan:
            waits.append(plan.recheck_at - clock.now().timestamp())
        if summary.decision:
            waits.append(next_deadline(summary.decision, summary.rows) - clock.now().timestamp())
        if plan and plan.schedule.blocked:
            waits.append(RECHECK_SECONDS)  # reservations lapse
        return min(waits)

    def _stale_caches(self) -> Problem | None:
        failing = [informer.name for informer in self.informers if informer.last_error]
        why = Why("Stale", f"cannot watch {some(failing)}; the last decision stands")
        return Problem(why) if failing else None

    async def _finalize(self, key: Key, placement: PlacementView | None) -> Result:
        for part in (self._reviser, self._delivery, self._fleet, self._mirror, self.tenancy):
            part.forget(key)
        self._seen.discard(key)
        if placement is None or not placement.has_finalizer:
            self._status.forget(key)
            self._approval_policy.forget(key)
            self._deletion.forget(key)
            self._fleet.claims.drops_nothing(key)
            return DONE
        if waiting := await self._deletion.advance(placement):
            report_in = await self._status.report(placement, replace(waiting.summary, sync=placement.sync))
            return _after(min(report_in, waiting.recheck_in))
        await self.placements.remove_finalizer(placement)
        return DONE


def _after(seconds: float) -> Result:
    return DONE if seconds == math.inf else Result(after=max(seconds, 0))
