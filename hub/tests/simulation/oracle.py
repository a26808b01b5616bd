"""Checks the hub's writes against what members really run. It shares no logic with the planner."""

from typing import NamedTuple

from . import moves, restrictions
from .moves import Moves
from .world import DEADLINE, STABLE_AFTER, Policy


class Violation(AssertionError):
    def __init__(self, invariant, detail):
        super().__init__(f"{invariant}: {detail}")
        self.invariant = invariant


class Ledger(NamedTuple):
    """What the oracle remembers of a history."""

    origin: frozenset[str] = frozenset()
    """The clusters with a copy when the placement was last Ready."""
    origin_policy: Policy = Policy()
    fewest: int = 0
    most: int = 0
    """The range of the number of clusters that has been asked for since."""
    permits: restrictions.Permits = restrictions.Permits()
    waived: bool = False
    """The user has approved a removal since."""
    passed: frozenset[str] = frozenset()
    """Images that the canary has run, or that the user let go on without."""
    released: frozenset[str] = frozenset()
    """Images that the user has approved for production."""
    aged: frozenset[tuple[str, str]] = frozenset()
    """Each cluster and image that have been available together for `stableAfterSeconds`."""
    has_given_up: bool = False
    """A copy has lost replicas, or has been withdrawn, since the placement was last Ready."""
    labels: frozenset[tuple[str, str]] = frozenset()
    """Each cluster and label that the user has approved."""
    updated_at: frozenset[tuple[str, int]] = frozenset()
    """When each cluster that has not run its new template yet was given it."""
    moves: Moves = Moves()


def wanted(world):
    policy = world.policy
    if policy.groups and policy.number is None and policy.mode == "Duplicated":
        return 1  # all that is left of one group
    return len(policy.names) or (len(world.members) if policy.number is None else policy.number)


def copies(world):
    return [member for member in world.members if member.told]


def taking_in(ledger, world):
    """After any event."""
    chosen = [m for m in copies(world) if m.name not in world.status.removing]
    labelled = [
        m for m in chosen if m.told.env == "canary" and (m.env == "canary" or _is_held(ledger, world, m))
    ]
    canaries = [m for m in labelled if not m.drained] or labelled
    images = {m.told.image for m in canaries}
    if len(images) == 1 and all(m.is_settled for m in canaries) and any(m.ready for m in canaries):
        ledger = ledger._replace(passed=ledger.passed | images)
    starting = frozenset(
        (name, at) for name, at in ledger.updated_at if (m := world.member(name)).told and not m.is_settled
    )
    count, ledger = wanted(world), ledger._replace(moves=moves.taking_in(ledger.moves, world))
    return ledger._replace(
        fewest=min(ledger.fewest, count), most=max(ledger.most, count), updated_at=starting
    )


def waited(ledger, world, seconds):
    """Before time passes."""
    settled = {(m.name, m.runs.image) for m in world.members if m.is_settled and seconds > STABLE_AFTER}
    return ledger._replace(aged=ledger.aged | settled)


def approving(ledger, world, reasons):
    image = {world.revisions[world.status.field("targetRevision")].image}
    return ledger._replace(
        permits=restrictions.approving(ledger.permits, world),
        waived=ledger.waived or "RemovalHeld" in reasons,
        passed=ledger.passed | image if "NoCanary" in reasons else ledger.passed,
        released=ledger.released | image if "NeedsApproval" in reasons else ledger.released,
        labels=ledger.labels.union((m.name, m.env) for m in world.members if "LabelChangeHeld" in reasons),
    )


def check_pass(ledger, before, after):
    """`after` has the hub's writes and status, and members have not seen them yet."""
    changes = [
        (old, new) for old, new in zip(before.members, after.members, strict=True) if old.told != new.told
    ]
    for fault in restrictions.faults(ledger.permits, before, after):
        raise Violation(*fault)
    ledger = ledger._replace(permits=restrictions.after_pass(ledger.permits, after))
    for old, new in changes:
        if old.told and not new.told:
            _check_withdrawal(ledger, before, after, old)
        elif not old.told or old.told.template != new.told.template:
            _check_update(ledger, before, after, old, new)
            others = {entry for entry in ledger.updated_at if entry[0] != new.name}
            ledger = ledger._replace(updated_at=frozenset({*others, (new.name, after.now)}))
    if changes and after.policy.mode != "Duplicated":
        _check_replicas(ledger, before, after)
    _check_capacity(before, after)
    _check_stable(ledger, before, after)
    for fault in moves.faults(ledger, before, after) if changes else ():
        raise Violation(*fault)
    for fault in moves.faults_at_rest(ledger.moves, after) if after.status.reason == "Ready" else ():
        raise Violation(*fault)
    ledger = ledger._replace(moves=moves.after_pass(ledger.moves, before, after))
    shrunk = (
        old for old, new in changes if old.told and (not new.told or new.told.replicas < old.told.replicas)
    )
    ledger = ledger._replace(has_given_up=ledger.has_given_up or any(m.name in ledger.origin for m in shrunk))
    if after.policy.mode != "Duplicated" and len(copies(after)) < len(copies(before)):
        # Their replicas run on the others now, so a later switch to whole copies starts from fewer.
        ledger = ledger._replace(fewest=min(ledger.fewest, len(copies(after))))
    if after.status.reason == "Ready":
        _check_green(after)
        count, names = wanted(after), frozenset(m.name for m in copies(after))
        image = {m.told.image for m in copies(after)}
        ledger = ledger._replace(
            origin=names,
            origin_policy=after.policy,
            fewest=count,
            most=count,
            waived=False,
            has_given_up=False,
        )
        ledger = ledger._replace(passed=ledger.passed | image, released=ledger.released | image)
    return ledger


def _is_held(ledger, world, member):
    """Whether it has been relabelled into or out of production, with no approval."""
    is_guarded = world.strategy.staged and world.strategy.approval and "prod" in (member.env, member.told.env)
    return is_guarded and member.env != member.told.env and (member.name, member.env) not in ledger.labels


def _lasting_pods(world, member):
    """Ready pods that users can reach, and that nothing the member has been told is going to stop."""
    told = member.told
    if (
        member.silent
        or not told
        or not member.runs
        or (world.recreates and told.template != member.runs.template)
    ):
        return 0
    return min(member.pods, told.replicas)


def _check_withdrawal(ledger, before, after, leaving):
    name, policy = leaving.name, after.policy
    if ledger.waived:
        return
    if leaving.claimed:
        raise Violation("Handover", f"{name} lost objects that another placement wants")
    if leaving.needed:
        raise Violation("Dependents", f"{name} was withdrawn while a dependent placement runs there")
    is_evicted = any(m.drained or m.silent for m in before.members)
    is_evicted |= policy.application and name in ledger.moves.failed
    regrouped = set().union(*policy.groups).difference(*ledger.origin_policy.groups)
    has_typo = not {*policy.names, *regrouped} <= {m.name for m in after.members}
    if has_typo and name in ledger.origin and not is_evicted:
        raise Violation("Doubt", f"{name} was withdrawn for a policy that names no such member")
    is_undone = policy == ledger.origin_policy and ledger.fewest == ledger.most and not is_evicted
    is_undone &= not (policy.rebalance or after.asked)
    if is_undone and name in ledger.origin and not ledger.has_given_up:
        raise Violation("NewBeforeOld", f"a cancelled move took the original copy from {name}")
    if policy.mode != "Duplicated" or not _lasting_pods(before, leaving) or not after.strategy.max_surge:
        return
    staying = [m for m in before.members if after.member(m.name).told]
    serving, least = (
        sum(bool(_lasting_pods(before, m)) for m in staying),
        min(ledger.fewest, len(ledger.origin)),
    )
    if serving < max(least - after.strategy.max_unavailable, 1):
        raise Violation("Floor", f"withdrawing {name} leaves {serving} of {least} copies serving")
    if serving < least and any(m.name not in ledger.origin and m.runs is None for m in copies(after)):
        raise Violation("NewBeforeOld", f"{name} was withdrawn before its replacement ran")


def _check_replicas(ledger, before, after):
    def kept(member):
        told = after.member(member.name).told
        return min(_lasting_pods(before, member), told.replicas if told else 0)

    had, left = sum(_lasting_pods(before, m) for m in before.members), sum(map(kept, before.members))
    images = {m.told.image for world in (before, after) for m in copies(world)}
    floor = min((content.total for content in after.revisions if content.image in images), default=0)
    if left < min(had, floor) and not ledger.waived:
        raise Violation("Floor", f"ready replicas go from {had} to {left}, below {floor}")


def _has_plenty(world, member):
    is_broken = any(content.broken_on for content in world.revisions)
    return member.room is None and not (member.silent or member.drained or is_broken)


def _takers(world, crowded):
    """The chosen members that run the same image well, and have room for more."""
    return [
        m
        for m in copies(world)
        if _has_plenty(world, m)
        and m.is_settled
        and not m.stuck
        and m.told.image == crowded.told.image
        and m.name not in world.status.removing
    ]


def _check_capacity(before, after):
    """Nothing new goes to a member that has no room for it, while another could take it."""
    for old, new in zip(before.members, after.members, strict=True):
        if new.room is None:
            continue
        if old.told and new.told and new.told.replicas > max(old.told.replicas, new.room):
            staying = {m.name for m in copies(after)} - after.status.removing
            stay = [m for m in _takers(before, new) if m.name in staying]
            # A larger total comes with a new revision, which the later groups have yet to get.
            able = {m.name for m in _takers(before, old)} & staying
            if after.policy.mode != "Duplicated" and (spare := moves.later_with_room(after, new.name, able)):
                raise Violation("Overflow", f"{new.name} is full and got replicas, and {spare[0]} has room")
            if after.policy.mode == "capacity" and stay:
                raise Violation(
                    "Capacity", f"{new.name} got {new.told.replicas} replicas, with room for {new.room}"
                )
        if after.policy.number and new.work and not old.work and not new.room:
            unused = [m for m in after.members if not m.work and m.env == new.env and _has_plenty(after, m)]
            if unused:
                raise Violation(
                    "Capacity", f"{new.name} was chosen with no room, and {unused[0].name} has some"
                )


def check_unschedulable(before, after):
    """Between the two, members have done all that they can, and the time for rescheduling has passed."""
    if after.policy.mode != "capacity" or after.strategy.paused or after.status.approvals:
        return
    if after.restrictions and after.restrictions.freezes:  # a move waits for its clusters' windows
        return
    for old, new in zip(before.members, after.members, strict=True):
        is_waiting = new.unschedulable and new.told and old.work == new.work and not new.silent
        if is_waiting and new.name not in after.status.removing and (takers := _takers(after, new)):
            raise Violation(
                "Rescheduling", f"{new.name} keeps unschedulable replicas, and {takers[0].name} has room"
            )


def _check_update(ledger, before, after, old, new):
    name, image, strategy = new.name, new.told.image, after.strategy
    images = [content.image for content in after.revisions]
    is_rollback = old.told and images.index(image) < images.index(old.told.image)
    if old.lagging and not is_rollback:
        raise Violation("Dependency", f"{name} got {image} before its dependency was available there")
    if old.told and old.told.env != new.told.env and _is_held(ledger, before, old):
        raise Violation("Doubt", f"a change of labels rewrote {name} with no approval")
    if strategy.staged and new.told.env != "canary" and (not old.told or old.told.image != image):
        if image not in ledger.passed:
            has_canary = any(
                m.told.env == "canary" and m.told.replicas and not m.drained for m in copies(after)
            )
            raise Violation(
                "Order" if has_canary else "Proof", f"{name} got {image}, which no canary has run"
            )
        if strategy.approval and new.told.env == "prod" and image not in ledger.released:
            raise Violation("Order", f"{name} got {image} with no approval")
    if not old.told or not old.is_settled or old.silent or old.drained:
        return
    starting = [
        other
        for other, at in ledger.updated_at
        if other != name
        and after.now - at < DEADLINE
        and other not in after.status.removing
        and not after.member(other).drained
        and after.member(other).told
    ]
    if len(starting) >= max(strategy.max_unavailable, 1):
        raise Violation("Budget", f"{name} was updated while {sorted(starting)} had yet to start")


def _check_stable(ledger, before, after):
    was, index = (world.status.field("stableRevision") for world in (before, after))
    if was in (None, index):
        return
    image = after.revisions[index].image
    running = [m for m in copies(before) if not m.drained and m.name not in after.status.removing]
    if not all((m.name, image) in ledger.aged for m in running):
        raise Violation(
            "Stable", f"revision {index} is called stable, and has not run everywhere for long enough"
        )


def _check_green(world):
    content, running = world.revisions[world.status.field("targetRevision")], copies(world)
    total = content.total * (len(running) if world.policy.mode == "Duplicated" else 1)
    if not all(m.is_settled and m.runs.image == content.image and not m.silent for m in running):
        raise Violation("Green", "it is Ready, and a member does not run the target")
    if sum(m.ready for m in running) != total:
        raise Violation("Green", f"it is Ready with {sum(m.ready for m in running)} of {total} replicas")
