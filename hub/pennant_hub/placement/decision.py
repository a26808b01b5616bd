"""The one decision for a placement, from stored objects and the clock. The hub and previews share it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from pennant_common.api.placement_status import RolloutStatus
from pennant_common.kube.objects import Identity
from pennant_common.protocol.work_state import NO_REPORT
from pennant_hub.placement.plan.model import Environment, Goal
from pennant_hub.placement.plan.planner import Plan, make_plan
from pennant_hub.placement.plan.progress import revisions_named
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.works.observe import Reading, heads_of, is_member, observe
from pennant_hub.placement.works.orders import Deliver, Order, hook_orders, orders_for, restore_hold
from pennant_hub.placement.works.view import WorkSet, WorkView


@dataclass(frozen=True)
class Decision:
    goal: Goal
    env: Environment
    works: Mapping[str, WorkSet]
    heads: Mapping[str, WorkView]
    """The Works in force."""
    plan: Plan
    orders: list[Order]
    approvals: list[Problem]
    """All that waits for `pennant approve`."""

    @cached_property
    def delivering(self) -> set[str]:
        """The clusters whose members get something to do."""
        return {order.cluster for order in self.orders if isinstance(order, Deliver)}

    def reading(self) -> Reading:
        """For the next decision. It must be taken before any await, while the fleet is as it was."""
        return Reading(self.plan.inputs, self.works, dict(self.env.fleet), self.plan.slots)

    def must_be_stored(self, stored: RolloutStatus) -> bool:
        """Whether to write the status before the orders, since a restarted hub would decide otherwise."""
        return bool(self.plan.blamed) or (
            bool(self.orders) and _lasting(self.plan.rollout) != _lasting(stored)
        )

    def wants(self) -> dict[str, frozenset[Identity]]:
        """The objects that it is going to put on each cluster. Other placements leave them there for it."""
        if self.goal.only_compares:
            return {}
        wanted = {}
        for slot in self.plan.slots:
            objects = slot.target.content.objects
            if slot.copy and self.heads[slot.name].report is not NO_REPORT:
                has = slot.copy.assignment.content.objects
                objects = frozenset() if objects is has else objects - has
            if objects:
                wanted[slot.name] = objects
        return wanted

    @cached_property
    def drops_objects(self) -> bool:
        step, observed = self.plan.step, self.plan.inputs.observed
        return bool(step.withdrawals & observed.keys()) or any(
            not observed[name].assignment.content.objects <= given.content.objects
            for name, given in step.writes.items()
            if name in observed
        )


def revisions_needed(rollout: RolloutStatus, delivered: Iterable[int]) -> set[int]:
    """Those that a goal must hold, as far as they can be read."""
    return {*revisions_named(rollout), *delivered}


def decide(
    goal: Goal, env: Environment, works: Mapping[str, WorkSet], last: Reading | None = None
) -> Decision:
    heads = heads_of(works, env)
    plan = make_plan(observe(goal, env, works, heads, last))
    of_members = [each.head for name, each in works.items() if each.head and is_member(env, name)]
    restore, released = restore_hold(goal.placement, of_members, plan.inputs.restrictions)
    released += hook_orders(goal.placement, of_members)
    orders = [] if plan.blamed else orders_for(plan, works, heads, released)
    return Decision(goal, env, works, heads, plan, orders, [*filter(None, [restore]), *plan.approvals])


def _lasting(rollout: RolloutStatus) -> object:
    """What later decisions read, and cannot work out again from the Works."""
    stages = [(stage.name, stage.state, stage.available_since) for stage in rollout.stages or ()]
    proven = rollout.stable_revision, rollout.available_revision, rollout.rollback_revision
    moves = rollout.evicting, rollout.moving_from, rollout.rebalance, rollout.failed_copies
    return proven, rollout.rolled_back_from, moves, rollout.unapproved, stages
