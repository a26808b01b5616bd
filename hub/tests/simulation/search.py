"""Explores histories: all of a small fleet to some depth, and random ones of larger fleets."""

import random
from collections import deque

from . import restrictions
from .history import ready
from .oracle import Violation
from .world import DEADLINE, REBALANCE_AFTER, SOAK, Policy, Strategy

MODES = ("Duplicated", "weight", "capacity")
SMALL_FLEET = {"a": "canary", "b": "prod", "c": "prod"}
POLICIES = {"by name": Policy(names=("a", "b")), "two of three": Policy(number=2), "all": Policy()}
_MOVING = Policy(groups=(("a",), ("b", "c")), rebalance=True, application=True)
MOVING_POLICIES = {"one, by groups": _MOVING._replace(number=1), "all, by groups": _MOVING}
FAILING_BACK = (("drain", "a"), "settle", ("drain", "a"), "settle", ("wait", REBALANCE_AFTER + 2))
_MOST_REVISIONS = 3
_ALL = {"moves": True, "restricted": True}
_MIXES = ({}, {}, {"moves": True}, {"restricted": True}, _ALL, _ALL | {"hostile": True})


class Found(AssertionError):
    def __init__(self, violation, start, events):
        super().__init__(f"{violation}\n  {start}.then(*{list(events)})")
        self.invariant = violation.invariant


def disturbances(world, most_revisions=_MOST_REVISIONS):
    """What a user may do, and what may go wrong."""
    names, policy = [member.name for member in world.members], world.policy
    events = [("pause",), ("crash",), ("wait", DEADLINE + 2), *restrictions.disturbances(world)]
    events += [(what, name) for what in ("drain", "silence", "stick") for name in names]
    events += [("tamper", names[1]), ("claim", names[1]), ("lag", names[-1]), ("need", names[1])]
    events += [("crowd", names[1])]
    events += [
        ("relabel", name, "prod" if world.member(name).env != "prod" else "prdo") for name in names[:2]
    ]
    if len(world.revisions) < most_revisions:
        events += [("push", "v"), ("push", "bad"), ("push", "v", 6, names[-1])]
        events += [("push", "v", 2), ("push", "bad", 9)] * (policy.mode != "Duplicated")
    edits = [("mode", MODES[(MODES.index(policy.mode) + 1) % len(MODES)])]
    edits += [("heavy", "" if policy.heavy else names[-1])] * (policy.mode == "weight")
    if policy.names:
        choices = [names[:2], names[-1:], names[1:], names[::2], [names[0], "typo"]]
        edits += [("names", tuple(choice)) for choice in choices if tuple(choice) != policy.names]
    elif policy.number:
        edits += [("number", number) for number in (1, 2, len(names)) if number != policy.number]
    if policy.groups:
        events += [("rebalance",), ("drain_all", tuple(names[:2]))]
        edits += [("groups", policy.groups[::-1])]
        if not any("typo" in group for group in policy.groups):
            edits += [("groups", (("typo", *policy.groups[0]), *policy.groups[1:])[::-1])]
    return events + [("policy", (edit,)) for edit in edits]


def progress(run):
    """What takes a rollout further: any member's next step, the end of a soak, and a stage's approval."""
    status = run.world.status
    events = [("step", m.name) for m in run.world.members if run.step(m.name) != run]
    events += [("wait", SOAK + 2)] * any(s["state"] == "Soaking" for s in status.field("stages") or ())
    can_approve = any(token not in run.world.approved for _, token in status.approvals)
    return events + [("approve",)] * can_approve + restrictions.progress(run.world)


def exhaust(mode, policy, depth, only=None, prefix=()):
    """Every history with up to `depth` disturbances, at any point in any order of progress. Counts states.

    With `only`, a history that breaks another invariant than that one is merely cut short.
    Every history begins with the events in `prefix`.
    """
    start = f"ready({SMALL_FLEET}, {policy._replace(mode=mode)})"
    first = ready(SMALL_FLEET, policy._replace(mode=mode)).then(*prefix)
    seen, queue = {hash(first)}, deque([(first, 0, prefix)])
    while queue:
        run, used, path = queue.popleft()
        onward = progress(run)
        for event in [*onward, *(disturbances(run.world) if used < depth else ())] + [("check_liveness",)] * (
            not onward
        ):
            try:
                after = run.check_liveness() if event == ("check_liveness",) else run.then(event)
            except Violation as violation:
                if only not in (None, violation.invariant):
                    continue
                raise Found(violation, start, (*path, event)) from None
            if after and hash(after) not in seen:
                seen.add(hash(after))
                # Those with fewer disturbances first, so that a state is first met with the most left.
                (queue.appendleft if event in onward else queue.append)(
                    (after, used + (event not in onward), (*path, event))
                )
    return len(seen)


def wander_mixed(seed):
    """The seed also picks the features that the history has."""
    return wander(seed, **_MIXES[seed % len(_MIXES)])


def wander(seed, steps=40, moves=False, restricted=False, hostile=False):
    """One random history of a fleet of up to six. Counts states.

    `moves` adds groups and failback, `restricted` windows and approvers, and `hostile` a team that pins
    revisions and forges its status.
    """
    rng = random.Random(seed)
    names = "abcdef"[: rng.randint(3, 6)]
    canaries = rng.randint(1, 2)
    envs = {name: "canary" if at < canaries else "prod" for at, name in enumerate(names)}
    policy = rng.choice([Policy(names=tuple(names[:3])), Policy(number=rng.randint(2, 3)), Policy()])
    policy = policy._replace(mode=rng.choice(MODES))
    flags = [rng.random() < 0.7 for _ in range(4)]
    strategy = Strategy(flags[0], flags[1], False, rng.randint(0, 2), rng.randint(0, 2), flags[2])
    strategy = strategy._replace(max_surge=strategy.max_surge or int(not strategy.max_unavailable))
    arguments = envs, policy, strategy, rng.choice([3, 6, 10]), flags[3]
    if moves:
        order, cut = rng.sample(names, len(names)), rng.randint(1, len(names) - 1)
        groups, number = (tuple(order[:cut]), tuple(order[cut:])), rng.choice([None, 1, 2])
        policy = Policy(policy.mode, (), number, "", groups, rng.random() < 0.7, rng.random() < 0.7)
        arguments = envs, policy, *arguments[2:], rng.random() < 0.15
    run, path = ready(*arguments), []
    if restricted:
        path += [("restrict", "begin", hostile), *[("restrict", "gate")] * rng.randint(0, 1)]
        run = run.then(*path)
    try:
        for _ in range(steps):
            onward = progress(run)
            path.append(rng.choice(onward if onward and rng.random() < 0.7 else disturbances(run.world, 6)))
            run = run.then(path[-1])
        path.append(("check_liveness",))
        run.check_liveness()
    except Violation as violation:
        raise Found(violation, f"ready{arguments}", path) from None
    return steps
