"""The oracle's checks of why and where work moves: groups, failback, application failover and drains."""

from typing import NamedTuple

from .world import APPLICATION_AFTER, BACKOFF, REBALANCE_AFTER


class Moves(NamedTuple):
    """What the oracle remembers. An episode lasts until the placement is Ready."""

    asked_for: tuple = ()
    """The generation and the rebalance command when the episode began."""
    prompted: bool = False
    """The user has edited the placement in this episode, or has asked for a rebalance."""
    unwell: frozenset[str] = frozenset()
    """Clusters that have been drained or silent in this episode."""
    had_silence: bool = False
    well_since: frozenset[tuple[str, int]] = frozenset()
    down_since: frozenset[tuple[str, int]] = frozenset()
    """Since when each copy has not been running what it was told."""
    failed: frozenset[str] = frozenset()
    """Clusters whose copy has been down for long enough in this episode, on an image that has worked."""
    left_at: frozenset[tuple[str, int]] = frozenset()
    """When each such copy was withdrawn."""
    worked: frozenset[str] = frozenset()
    """Images of which a pod has been ready."""
    in_first_group: int = 0
    """How many replicas that group had when the episode began."""


def taking_in(moves, world):
    unwell = {m.name for m in world.members if m.drained or m.silent}
    if world.status.reason == "Ready":  # it has done all that it had to about them
        moves = moves._replace(unwell=frozenset(), had_silence=False)
    moves = moves._replace(
        prompted=moves.prompted or moves.asked_for != (world.generation, world.asked) or _is_pending(world),
        unwell=moves.unwell | unwell,
        had_silence=moves.had_silence or any(m.silent for m in world.members),
    )
    if not (world.policy.rebalance or world.policy.application):
        return moves
    well, down = dict(moves.well_since), dict(moves.down_since)
    down = {m.name: down.get(m.name, world.now) for m in world.members if m.told and not m.is_settled}
    worked = moves.worked | {m.runs.image for m in world.members if m.ready}
    late = (name for name, at in down.items() if world.now - at >= APPLICATION_AFTER)
    return moves._replace(
        well_since=frozenset(
            (m.name, well.get(m.name, world.now)) for m in world.members if m.name not in unwell
        ),
        down_since=frozenset(down.items()),
        failed=moves.failed | {name for name in late if world.member(name).told.image in worked},
        worked=worked,
    )


def after_pass(moves, before, after):
    gone = {m.name: after.now for m in before.members if m.told and not after.member(m.name).told}
    if after.policy.application and not (moves.prompted or moves.unwell):
        left = {n: at for n, at in gone.items() if n in moves.failed and not before.member(n).is_settled}
        moves = moves._replace(left_at=frozenset((dict(moves.left_at) | left).items()))
    if after.status.reason != "Ready":
        return moves
    kept = {field: getattr(moves, field) for field in ("well_since", "down_since", "left_at", "worked")}
    return Moves((after.generation, after.asked), in_first_group=_in_group(after, 0), **kept)


def faults(ledger, before, after):
    """Each broken rule, as its name and what happened."""
    moves, contents = ledger.moves, after.revisions
    # A new total or a failing override changes shares too, which the other checks cover.
    if moves.prompted or len({c.total for c in contents}) > 1 or any(c.broken_on for c in contents):
        yield from _lost_volumes(ledger, before, after) if after.policy == ledger.origin_policy else ()
        return
    yield from _lost_volumes(ledger, before, after)
    for old, new in zip(before.members, after.members, strict=True):
        if _replicas(new) > _replicas(old):
            yield from _onto_drained(ledger, before, new)
            if after.policy.groups and not _joins_its_group(before, new.name):
                yield from _misplaced(ledger, before, after, new)
                yield from () if moves.unwell else _unprompted(moves, before, new)


def faults_at_rest(moves, world):
    """When it is Ready again. Scaling down empties the last group first."""
    is_calm = not (
        moves.prompted or moves.unwell or moves.failed or any(c.broken_on for c in world.revisions)
    )
    if is_calm and world.policy.groups and world.policy.mode != "Duplicated":
        first, total = _in_group(world, 0), sum(map(_replicas, world.members))
        if first < min(moves.in_first_group, total):
            yield "Preference", f"the first group is down to {first} of {total} replicas"


def _in_group(world, index):
    return sum(_replicas(m) for m in world.members if _group(world.policy, m.name) == index)


def unfinished_failback(world):
    """With healthy members and time enough, all runs in the first groups."""
    policy = world.policy
    running = sorted(_group(policy, m.name) for m in world.members if _replicas(m))
    if policy.mode == "Duplicated" and policy.number:
        best = sorted(_group(policy, m.name) for m in world.members)[: len(running)]
        spare = int(world.strategy.staged and policy.number > 1)  # a canary may be in any group
        return running[: len(running) - spare] != best[: len(running) - spare]
    return not policy.number and any(
        group > min(_group(policy, m.name) for m in world.members) for group in running
    )


def later_with_room(world, full, able):
    """One cluster of each group after that of `full`, if all of the group's chosen clusters are `able`."""
    chosen, later = {m.name for m in world.members if m.work}, _group(world.policy, full) + 1
    groups = (chosen.intersection(group) for group in world.policy.groups[later:])
    return [min(group) for group in groups if group and group <= able]


def _is_pending(world):
    return str(world.asked) != (world.status.field("rebalance") or {}).get("request", "0")


def _replicas(member):
    return member.told.replicas if member.told else 0


def _group(policy, name):
    return next((index for index, group in enumerate(policy.groups) if name in group), len(policy.groups))


def _lost_volumes(ledger, before, after):
    contents = after.revisions
    if (
        not contents[0].volumes
        or ledger.waived
        or ledger.moves.had_silence
        or len({c.total for c in contents}) > 1
    ):
        return
    for old, new in zip(before.members, after.members, strict=True):
        if old.name in ledger.origin and _replicas(old) and not _replicas(new):
            yield "Volumes", f"{old.name} lost its copy, which has a volume, with no approval"


def _joins_its_group(world, name):
    """Weights, and PickAll with whole copies, take in each cluster of a group that is in use at once."""
    policy = world.policy
    mates = (m for m in world.members if m.name != name and _group(policy, m.name) == _group(policy, name))
    takes_all = policy.mode == "weight" or (policy.mode == "Duplicated" and policy.number is None)
    return takes_all and any(map(_replicas, mates))


def _onto_drained(ledger, before, gaining):
    others = (m for m in before.members if m.name != gaining.name and m.drained and m.told)
    is_first = gaining.name in ledger.origin and not (ledger.has_given_up or ledger.moves.had_silence)
    if gaining.drained and is_first and any(others):
        yield "Drain", f"{gaining.name} is drained, and got the replicas of another drained cluster"


def _misplaced(ledger, before, after, gaining):
    moves, policy, name = ledger.moves, before.policy, gaining.name
    others = [m for m in after.members if m.name != name]
    if (
        ledger.has_given_up
        or moves.had_silence
        or (policy.number and policy.number > 1 and before.strategy.staged)
    ):
        return
    is_divided, tried = policy.mode != "Duplicated", {*moves.unwell, *moves.failed, *dict(moves.left_at)}
    tried |= {each["clusterName"] for each in before.status.field("failedCopies") or ()}
    if policy.rebalance and not (moves.unwell or moves.failed):
        return  # a failback goes to the cluster whose wait ends first
    for other in others:
        has_room = bool(other.told) if is_divided else not other.work and bool(moves.unwell or moves.failed)
        if has_room and other.name not in tried and _group(policy, other.name) < _group(policy, name):
            yield "Preference", f"{name} was used while {other.name}, in an earlier group, had room"


def _unprompted(moves, before, gaining):
    """No cluster is drained or silent, and the user has asked for nothing."""
    policy, name, now = before.policy, gaining.name, before.now
    left_at = dict(moves.left_at).get(name)
    if left_at is not None and now - left_at < BACKOFF and before.asked == 0:
        yield "Backoff", f"{name} was used again {now - left_at}s after its copy had failed"
    if policy.application and moves.failed:
        return
    if policy.rebalance and now - dict(moves.well_since)[name] >= REBALANCE_AFTER:
        return
    if policy.application and any(now - at >= APPLICATION_AFTER for _, at in moves.down_since):
        yield "ApplicationFailover", f"a revision that has run nowhere moved to {name}"
    else:
        yield "Failback", f"work moved to {name}, which has not been healthy for long enough"
