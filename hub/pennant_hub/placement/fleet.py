"""The fleet as all placements share it: its clusters, their spare room, and the limits on failover."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from pennant_common.kube.objects import Key
from pennant_common.protocol.reasons import Why
from pennant_hub.clusters.view import ClusterView
from pennant_hub.context import Hub
from pennant_hub.placement.claims import Claims
from pennant_hub.placement.decision import Decision
from pennant_hub.placement.dependencies import DependencyTracker
from pennant_hub.placement.plan.model import Environment
from pennant_hub.placement.plan.restrictions import WINDOW_CLOSED
from pennant_hub.placement.plan.schedule.failover import FailoverLimits, mostly_silent
from pennant_hub.placement.plan.schedule.request import group_of
from pennant_hub.placement.plan.unschedulable import pending, reschedules
from pennant_hub.placement.store import PlacementStore
from pennant_hub.placement.works.orders import Deliver
from pennant_hub.placement.works.reservations import Reservations
from pennant_hub.placement.works.store import WorkStore


class Wake(Protocol):
    def __call__(self, key: Key, after: float = ...) -> None: ...


class FleetState:
    def __init__(
        self, hub: Hub, placements: PlacementStore, works: WorkStore, moves_per_minute: int, wake: Wake
    ) -> None:
        self.clusters: dict[str, ClusterView] = {}
        self.claims = Claims(wake)
        self.dependencies = DependencyTracker(placements, works, self.clusters, hub.clock, wake)
        self._clock, self._works, self._wake = hub.clock, works, wake
        self._move_spacing = 60 / moves_per_minute
        self._limits = FailoverLimits()
        self._recount = True
        self._reservations = Reservations()
        self._open: dict[Key, bool] = {}
        """Placements that would take another cluster, and whether new properties could give them one."""
        self._closed: dict[Key, set[str]] = {}
        """The clusters on which each placement waits for a window."""
        self._unsettled: dict[Key, bool] = {}
        """Placements whose replicas could move for lack of a node, and whether some already lack one."""
        works.informer.on_change(self._reservations.follow)
        hub.clusters.on_change(self._changed)
        hub.clusters.on_health_change(self._restart_grace)
        hub.manager.add_task("failover grace", self._on_leading)

    def environment(self, key: Key, revised_at: float = -math.inf) -> Environment:
        if self._recount:
            frozen, self._recount = mostly_silent(self.clusters.values()), False
            if self._limits.frozen and not frozen:
                self._restart_grace()
            self._limits = replace(self._limits, frozen=frozen)
        now = self._clock.now().timestamp()
        return Environment(
            self.clusters,
            now,
            self._limits,
            lambda cluster: self._reservations.room(cluster, now),
            self.claims.against(key),
            self.dependencies.of(key, revised_at),
            awaits_window=lambda other, cluster: cluster in self._closed.get(other, ()),
        )

    def changed(self, key: Key) -> None:
        """A placement or its objects have changed, so others cannot go by its last decision."""
        self.claims.changed(key)
        self.dependencies.changed(key)

    def note(self, decision: Decision) -> None:
        """Takes in what a decision wants and waits for."""
        key, plan = decision.goal.placement.key, decision.plan
        is_waiting = any(why.reason == "Handover" for why in plan.step.waits.values())
        self.claims.declare(key, decision.wants(), is_waiting=is_waiting)
        self.note_windows(key, plan.step.waits)
        if not decision.drops_objects:
            self.claims.drops_nothing(key)
        self._unsettled.pop(key, None)
        if reschedules(decision.goal.spec.policy) and not all(slot.done for slot in plan.slots):
            self._unsettled[key] = any(map(pending, plan.slots))
        self._open.pop(key, None)
        is_open = decision.goal.spec.policy.placement_type == "PickAll" or not plan.choice.fulfilled
        if is_open or plan.schedule.blocked or plan.rollout.unmatched or decision.approvals:
            by_property = any(why.reason in ("Property", "Capacity") for why in plan.choice.refused.values())
            self._open[key] = by_property or bool(plan.schedule.blocked)
        if (policy := decision.goal.spec.policy).rebalance:
            # Room on a better cluster may be all that a rebalance waits for.
            is_behind = any(group_of(policy, slot.cluster) for slot in plan.slots)
            wants_room = policy.divides or is_behind or bool(policy.cluster_affinity.preferred)
            self._open[key] = self._open.get(key) or wants_room

    def note_windows(self, key: Key, waits: Mapping[str, Why]) -> None:
        self._closed.pop(key, None)
        if closed := {name for name, why in waits.items() if why.reason == WINDOW_CLOSED}:
            self._closed[key] = closed

    def book(self, decision: Decision) -> None:
        """Must follow the decision with no await between, so that the next decision sees what it spent."""
        evicted = decision.plan.schedule.request.evicting - set(decision.goal.rollout.evicting or ())
        if evicted or decision.plan.rebalance.is_automatic_start:
            self._limits = replace(self._limits, next_move_at=decision.env.now + self._move_spacing)
        for order in decision.orders:
            if isinstance(order, Deliver):
                self._reservations.set(order.cluster, decision.goal.placement.key, order.stamp.reservation)

    def release(self, decision: Decision, cluster: str) -> None:
        """For an order that was booked, and not carried out."""
        head = decision.heads.get(cluster)
        self._reservations.set(cluster, decision.goal.placement.key, head.stamp.reservation if head else None)

    def forget(self, key: Key) -> None:
        self._closed.pop(key, None)
        self._open.pop(key, None)
        self._unsettled.pop(key, None)
        self.claims.forget(key)
        self.dependencies.forget(key)

    async def _on_leading(self) -> None:
        self._restart_grace()

    def _restart_grace(self) -> None:
        self._limits = replace(self._limits, watching_since=self._clock.now().timestamp())

    def _waiting_for_room(self, old: ClusterView, new: ClusterView) -> set[Key]:
        """Capacity changes with every pod, so it wakes only the placements that could act on it."""
        is_news = old.capacity.unschedulable != new.capacity.unschedulable
        waiting = {key for key, lacks_node in self._unsettled.items() if lacks_node or is_news}
        return waiting & self._works.placements_on(new.name) if waiting and old != new else set()

    def _changed(self, old: ClusterView | None, new: ClusterView | None) -> None:
        if new is not None:
            name, self.clusters[new.name] = new.name, new
        elif old is not None:
            name = self.clusters.pop(old.name).name
        if old and new and replace(old, properties=new.properties, capacity=new.capacity) == new:
            concerned = {key for key, by_property in self._open.items() if by_property and old != new}
            concerned |= self._waiting_for_room(old, new)
        else:
            self._recount = True
            self.dependencies.fleet_changed()
            concerned = self._open.keys() | self._works.placements_on(name)
        for key in concerned:
            self._wake(key)
