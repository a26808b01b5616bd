"""Windows and approvers in a history: its events, and the oracle's check. It imports nothing from Pennant."""

from typing import NamedTuple

from . import members
from .world import FREEZE, PLACEMENT, Restrictions


class Permits(NamedTuple):
    """What the oracle remembers of them."""

    ran: frozenset[tuple[str, str]] = frozenset()
    """Each cluster, and an image that it has been told to run."""
    granted: frozenset[tuple[str, int, str]] = frozenset()
    """What a person has let through, under which generation, for which image."""


def is_closed(world, owner):
    """For a cluster's name, or PLACEMENT."""
    return any(name == owner and at <= world.now < at + FREEZE for name, at in world.restrictions.freezes)


def disturbances(world):
    if world.restrictions is None:
        return []
    events = [("gate",), ("freeze", PLACEMENT), *(("freeze", m.name) for m in world.members[1:3])]
    if world.restrictions.is_hostile:
        indexes = range(len(world.revisions))
        events += [("pin", index) for index in (None, *indexes) if index != world.restrictions.pinned]
        events += [("forge_status", index) for index in indexes]
    return [("restrict", *event) for event in events]


def progress(world):
    if world.restrictions is None:
        return []
    tokens = [token for _, token in world.status.approvals]
    events = [("restrict", "release")] * any(token.startswith("approver:") for token in tokens)
    return events + [("wait", FREEZE)] * any(is_closed(world, name) for name, _ in world.restrictions.freezes)


def happen(run, event, *arguments):
    world, ledger = _EVENTS[event](run.world, run.ledger, *arguments)
    return run._replace(world=world, ledger=ledger)


def _with(world, **fields):
    return world._replace(restrictions=world.restrictions._replace(**fields))


def _begin(world, ledger, is_hostile=False):
    ran = frozenset((m.name, m.told.image) for m in world.members if m.told)
    return world._replace(restrictions=Restrictions(is_hostile)), ledger._replace(permits=Permits(ran))


def _gate(world, ledger):
    """The admin asks for an approver on the clusters with env=prod, or stops asking."""
    return _with(world, gated=not world.restrictions.gated), ledger


def _freeze(world, ledger, owner):
    """A Deny window from this minute on."""
    others = {each for each in world.restrictions.freezes if each[0] != owner}
    world = _with(world, freezes=frozenset({*others, (owner, world.now // 60 * 60)}))
    return world.edited() if owner == PLACEMENT else world, ledger


def _pin(world, ledger, index):
    return _with(world, pinned=index).edited(), ledger


def _forge_status(world, ledger, index):
    """The status says that this revision is stable, and that the latest was rolled back to it.

    That skips the team's own stages, which it could also remove. It must not get past an admin.
    """
    image = {world.revisions[index].image}
    ledger = ledger._replace(passed=ledger.passed | image, released=ledger.released | image)
    latest = len(world.revisions) - 1
    rollout = f'{{"stableRevision":{index},"latestRevision":{latest},"rolledBackFrom":{latest}}}'
    return world._replace(status=world.status._replace(rollout=rollout.encode())), ledger


def _release(world, ledger):
    """An approver grants what only an approver can."""
    tokens = {token for _, token in world.status.approvals if token.startswith("approver:")}
    kinds = {"release" if token.startswith("approver:release") else "any window" for token in tokens}
    world = _with(world, released=world.restrictions.released | tokens)
    return world, ledger._replace(permits=_granting(ledger.permits, world, kinds))


_EVENTS = {
    "begin": _begin,
    "gate": _gate,
    "freeze": _freeze,
    "pin": _pin,
    "forge_status": _forge_status,
    "release": _release,
}


def approving(permits, world):
    """The team has granted every token that waits, though it can open only its own window."""
    is_own = any(token.startswith("window:") for _, token in world.status.approvals)
    return _granting(permits, world, {"own window"}) if is_own else permits


def _granting(permits, world, kinds):
    image = _target(world)
    return permits._replace(granted=permits.granted.union((kind, world.generation, image) for kind in kinds))


def _target(world):
    return world.revisions[world.status.field("targetRevision")].image


def after_pass(permits, after):
    if after.restrictions is None:
        return permits
    return permits._replace(ran=permits.ran.union((m.name, m.told.image) for m in after.members if m.told))


def faults(permits, before, after):
    """Each change of what a member is told that started though it had to wait."""
    if after.restrictions is None:
        return
    granted = {kind for kind, *bound in permits.granted if bound == [after.generation, _target(after)]}
    images = [content.image for content in after.revisions]
    failed = {m.name for m in before.members if m.told and (m.drained or m.silent)}
    if after.policy.application:
        failed |= {m.name for m in before.members if m.told and not _is_well(before, m)}
    crowded = {m.name for m in before.members if m.unschedulable and after.policy.mode == "capacity"}
    for old, new in zip(before.members, after.members, strict=True):
        if old.told == new.told:
            continue
        name, was, now = old.name, old.told and old.told.image, new.told and new.told.image
        if was and now and was != now:
            goes_on = images.index(now) < images.index(was) and (name, now) in permits.ran
        elif was and now:
            is_gain = (failed or crowded) and new.told.replicas > old.told.replicas
            drops_pending = name in crowded and old.room <= new.told.replicas < old.told.replicas
            goes_on = old.told.template == new.told.template and (is_gain or drops_pending)
        else:
            goes_on = name in failed if was else failed and any(image == now for _, image in permits.ran)
        closed = is_closed(after, name) or (is_closed(after, PLACEMENT) and "own window" not in granted)
        if closed and not (goes_on or "any window" in granted):
            yield "Window", f"{name} went from {old.told} to {new.told} while its window was closed"
        if not (after.restrictions.gated and new.env == "prod"):
            continue
        if not (goes_on or "release" in granted):
            yield "Approver", f"{name} went from {old.told} to {new.told} with no approver"
        in_production = {image for other, image in permits.ran if after.member(other).env == "prod"}
        if now and now not in in_production and not ("release" in granted and now == _target(after)):
            yield "Approver", f"{name} got {now}, which no approver has released"
    if after.status.reason == "WindowClosed" and after.status.stalled:
        yield "Window", "a closed window is called a stall"
    if after.status.reason == "ProgressDeadlineExceeded" and all(_is_well(before, m) for m in before.members):
        yield "Window", "a deadline has run while every copy was well"


def _is_well(world, member):
    """It has no copy, or runs it and has said so."""
    has_said = not member.silent and members.reported(world, member.name) == world
    return not member.told or (member.is_settled and has_said)
