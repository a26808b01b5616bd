"""A hub that has just started: each pass reads stored objects, and runs the controller's own decision."""

from dataclasses import replace
from functools import lru_cache

import orjson

from pennant_common.kube.objects import Identity, Key
from pennant_hub.clusters.capacity import capacity_of
from pennant_hub.clusters.view import view_of
from pennant_hub.placement.decision import decide
from pennant_hub.placement.plan.dependencies import Dependencies, Dependency
from pennant_hub.placement.plan.model import Claim, Environment, Goal
from pennant_hub.placement.plan.progress import aim
from pennant_hub.placement.plan.schedule.failover import FailoverLimits, mostly_silent
from pennant_hub.placement.revisions.revision import Revision, Settings
from pennant_hub.placement.revisions.snapshots.codec import revision_hash
from pennant_hub.placement.revisions.snapshots.encryption import Keyring
from pennant_hub.placement.status.summary import summarize
from pennant_hub.placement.tenancy.model import NO_TENANCIES, Tenancies
from pennant_hub.placement.view import placement_view
from pennant_hub.placement.works.builder import in_stored_form
from pennant_hub.placement.works.orders import Annotate, Deliver, Restamp
from pennant_hub.placement.works.view import STAMP, by_cluster, work_view

from . import stored
from .world import PLACEMENT, Status

KEY = Key("", "app")
_KEYS = Keyring.of(Keyring.new_data())
_GATED = Tenancies.read([stored.GATED])
_CLAIMS = [Claim(Key("", "other"), frozenset({Identity("apps", "Deployment", "app", "web")}))]


def decision_for(world):
    limits = world.restrictions
    placement = _placement(
        limits, world.policy, world.strategy, world.generation, world.approved, world.status, world.asked
    )
    revisions = {index: _revision(index, content) for index, content in enumerate(world.revisions)}
    rollout = aim(placement.rollout, placement.spec.strategy, max(revisions), revisions)
    fleet = {
        m.name: _cluster(limits, m.name, m.env, m.drained, m.silent, m.ready_since) for m in world.members
    }
    fleet |= {m.name: _crowded(fleet[m.name], m) for m in world.members if m.room is not None}
    env = Environment(
        fleet,
        world.now,
        FailoverLimits(frozen=mostly_silent(fleet.values())),
        claims=lambda name: _CLAIMS if world.member(name).claimed else [],
        dependencies=Dependencies(
            [Dependency(Key("", "base"), {m.name for m in world.members if not m.lagging})],
            dependents=lambda name: [Key("", "addon")] * world.member(name).needed,
        ),
    )
    works = by_cluster([_work(member.work) for member in world.members if member.work])
    settings = Settings.of(placement.spec, "hub", _GATED if limits and limits.gated else NO_TENANCIES)
    return decide(Goal(placement, rollout, revisions, settings), env, works)


def one_pass(world):
    """The Works that it writes, by cluster; its status; and whether it stores the status first."""
    decision = decision_for(world)
    writes = {order.cluster: _carry_out(order, world) for order in decision.orders}
    summary = summarize(decision, {})
    problem, was_ready = summary.problem, world.status.reason == "Ready"
    status = Status(
        orjson.dumps(decision.plan.rollout.dump()),
        problem.why.reason if problem else "Ready",
        bool(problem and problem.stalled),
        world.status.ready_since if was_ready == (problem is None) else world.now,
        tuple((each.why.reason, each.approval.token) for each in decision.approvals),
        frozenset(row.cluster for row in summary.rows if not row.selected),
        any(why.reason == "WaitingForDependency" for why in decision.plan.step.waits.values()),
    )
    return writes, status, decision.must_be_stored(decision.goal.placement.rollout)


def _crowded(cluster, member):
    return replace(cluster, capacity=capacity_of(stored.resource_summary(member)))


def _carry_out(order, world):
    old = world.member(order.cluster).work
    if isinstance(order, Deliver):
        (work,) = order.works()
        return stored.replaced(old, in_stored_form(work), world)
    if isinstance(order, Restamp):
        return stored.annotated(old, {STAMP: order.stamp.encode()}, order.revision)
    return stored.annotated(old, {order.key: order.value}) if isinstance(order, Annotate) else b""


@lru_cache(maxsize=20_000)
def _placement(limits, *parts):
    obj = stored.placement(*parts)
    return placement_view(stored.restricted(obj, PLACEMENT, limits) if limits else obj).verified(stored.NONCE)


@lru_cache(maxsize=1000)
def _revision(index, content):
    objects, overrides = stored.objects(content)
    return Revision(KEY, index, revision_hash(objects, overrides, _KEYS), objects, overrides, _KEYS)


@lru_cache(maxsize=1000)
def _cluster(limits, name, *parts):
    obj = stored.cluster(name, *parts)
    return view_of(stored.restricted(obj, name, limits) if limits else obj)


@lru_cache(maxsize=50_000)
def _work(work):
    return work_view(orjson.loads(work))
