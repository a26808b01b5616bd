"""Takes a placement one step toward its target revision: decides, and writes the Works."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace

from pennant_common.api.placement_status import RolloutStatus
from pennant_common.kube.errors import AlreadyExists, Conflict, NotFound
from pennant_common.kube.objects import Key
from pennant_common.protocol.reasons import Why
from pennant_hub.context import Hub
from pennant_hub.placement.decision import Decision, decide, revisions_needed
from pennant_hub.placement.fleet import FleetState
from pennant_hub.placement.plan.model import Goal
from pennant_hub.placement.plan.progress import aim
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.revisions.charts.release import RENDERING
from pennant_hub.placement.revisions.collateral import Collateral
from pennant_hub.placement.revisions.reviser import Reviser, Revisions
from pennant_hub.placement.revisions.revision import Settings
from pennant_hub.placement.revisions.snapshots.encryption import Unreadable
from pennant_hub.placement.revisions.snapshots.store import SnapshotStore
from pennant_hub.placement.status.approvals import is_unrecorded
from pennant_hub.placement.status.summary import Summary, summarize
from pennant_hub.placement.status.verdict import nothing_selected
from pennant_hub.placement.status.writer import StatusWriter
from pennant_hub.placement.store import PlacementStore
from pennant_hub.placement.tenancy.source import TenancySource
from pennant_hub.placement.view import PlacementView
from pennant_hub.placement.works.dispatch import Dispatcher, Failures
from pennant_hub.placement.works.observe import Reading
from pennant_hub.placement.works.store import WorkStore

RECHECK_SECONDS = 5.0
CLAIMS_SECONDS = 0.1


@dataclass
class Delivery:
    hub: Hub
    _: KW_ONLY
    placements: PlacementStore
    works: WorkStore
    snapshots: SnapshotStore
    reviser: Reviser
    fleet: FleetState
    tenancy: TenancySource
    collateral: Collateral
    dispatcher: Dispatcher
    status: StatusWriter
    stale: Callable[[], Problem | None]
    wake: Callable[[Key, float], None]
    _unwritten: dict[Key, tuple[str, RolloutStatus]] = field(default_factory=dict)
    """By UID. Writes of the status are coalesced, except before orders that rest on it."""
    _readings: dict[Key, Reading] = field(default_factory=dict)
    """Only of placements that are on their way, since one takes about as much memory as its Works."""

    def forget(self, key: Key) -> None:
        self._readings.pop(key, None)
        self._unwritten.pop(key, None)

    async def advance(self, placement: PlacementView, revisions: Revisions) -> tuple[Summary, Failures]:
        rollout, last = self._aim(placement, revisions), self._readings.pop(placement.key, None)
        found = await self._goal(placement, revisions, rollout)
        if isinstance(found, Problem):
            return Summary(found, rollout=rollout, sync=revisions.synced), {}
        goal, problem, missing = found
        env = self.fleet.environment(placement.key, revisions.created_at)
        decision = decide(goal, env, self.works.of(placement.key), last)
        if missing_rendering := self.reviser.charts.render_missing(placement.key, goal.revisions.values()):
            rendering = Problem(Why(RENDERING, f"{missing_rendering.release} is being rendered"))
            unfinished = summarize(decision, {}, problem, missing)
            return replace(unfinished, problem=rendering, rollout=rollout, sync=revisions.synced), {}
        self.fleet.note(decision)
        summary = replace(summarize(decision, {}, problem, missing), sync=revisions.synced)
        if not summary.settled:
            self._readings[placement.key] = decision.reading()
        if decision.drops_objects and not self.fleet.claims.are_complete(placement.key):
            self.wake(placement.key, CLAIMS_SECONDS)
            return summary, {}
        self.fleet.book(decision)
        unsent = {order.cluster for order in decision.orders}
        try:
            if obstacle := await self._prepare(decision, summary):
                return replace(summary, problem=obstacle), {}
            if self.placements.may_be_gone(placement):
                return summary, {}
            failures = await self.dispatcher.send(decision.orders, decision.works)
            unsent = set(failures)
        finally:
            for cluster in unsent:
                self.fleet.release(decision, cluster)
        lasting = {
            n: e for n, e in failures.items() if not isinstance(e, Conflict | AlreadyExists | NotFound)
        }
        if lasting:
            summary = replace(summarize(decision, lasting, problem, missing), sync=revisions.synced)
        return summary, failures

    async def prune(self, placement: PlacementView, revisions: Revisions) -> None:
        """Keeps the revisions that a cluster runs or a rollback may need, and the newest of the history."""
        rollout = self._aim(placement, revisions)
        if rollout.latest_revision is None:
            return
        in_use = {rollout.latest_revision, *revisions_needed(rollout, self.works.revisions_of(placement.key))}
        revisions.loaded = {index: each for index, each in revisions.loaded.items() if index in in_use}
        await self.snapshots.prune(placement.key, placement.spec.revision_history_limit, in_use)
        await self.reviser.charts.prune(placement.key, revisions.loaded.values())

    def _aim(self, placement: PlacementView, revisions: Revisions) -> RolloutStatus:
        uid, rollout = self._unwritten.get(placement.key) or ("", None)
        history = self.snapshots.history(placement.key)
        aimed = aim(
            rollout if rollout and uid == placement.uid else placement.rollout,
            placement.spec.strategy,
            history.latest.index if history.latest else None,
            history.whole.keys() - revisions.unreadable,
            history.latest.last_edit if history.latest else None,
        )
        return aimed.model_copy(update={"selectors": revisions.selectors})

    async def _goal(
        self, placement: PlacementView, revisions: Revisions, rollout: RolloutStatus
    ) -> tuple[Goal, Problem | None, list[str]] | Problem:
        """With what is wrong with the hub's objects, and those that are missing. Or why there is no goal."""
        key, problem = placement.key, revisions.problem or self.stale()
        if rollout.target_revision is None:
            return problem or nothing_selected(revisions.missing)
        pinned = placement.spec.strategy.revision is not None
        try:
            target = await self.reviser.load(key, revisions, rollout.target_revision)
        except Unreadable as error:
            if not pinned:
                revisions.again_at = self.hub.clock.monotonic() + (RECHECK_SECONDS if problem else 0)
            advice = "; change or remove spec.strategy.revision" if pinned else ""
            return problem or Problem(Why("RevisionUnavailable", f"{error}{advice}"), stalled=True)
        for index in revisions_needed(rollout, self.works.revisions_of(key)) - revisions.unreadable:
            with suppress(Unreadable):
                await self.reviser.load(key, revisions, index)
        loaded = dict(revisions.loaded)
        await self.reviser.charts.complete(key, loaded.values())
        tenancies = await self.tenancy.covering(
            key, frozenset().union(*(r.namespaces for r in loaded.values()))
        )
        if invalid := tenancies.problem_in(target.namespaces):
            return Problem(Why("InvalidTenancy", invalid), stalled=True)
        # What the hub holds now does not bear on a pinned revision, which may be the way out of just that.
        stands_alone = pinned and self.tenancy.knows(target.namespaces)
        problem, missing = (self.stale(), []) if stands_alone else (problem, revisions.missing)
        settings = Settings.of(placement.spec, self.hub.cluster_id, tenancies)
        return Goal(placement, rollout, loaded, settings, problem and problem.why), problem, missing

    async def _prepare(self, decision: Decision, summary: Summary) -> Problem | None:
        """Stores what the orders rest on. Gives what keeps them from being sent."""
        placement, plan = decision.goal.placement, decision.plan
        if decision.must_be_stored(placement.rollout) or (decision.orders and is_unrecorded(placement)):
            await self.status.write(placement, summary)
        self._unwritten[placement.key] = placement.uid, plan.rollout
        if plan.blamed:
            self.wake(placement.key, 0)
        if not plan.step.withdrawals:
            return None
        await self.collateral.confirm(placement)
        why = await self.collateral.uninstalling()
        if obstacle := Problem(why, stalled=True) if why else self.stale():
            self.wake(placement.key, RECHECK_SECONDS)
        return obstacle
