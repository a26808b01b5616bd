"""Cluster groups, failback, application failover and drains, under the oracle."""

from itertools import pairwise

import pytest

from pennant_hub.placement.plan import application_failover, groups, holds, rebalance, replicas
from pennant_hub.placement.plan.schedule import request, scheduler

from .history import ready
from .oracle import Violation
from .search import FAILING_BACK, MOVING_POLICIES, SMALL_FLEET, exhaust, wander
from .world import BACKOFF, DEADLINE, REBALANCE_AFTER, Policy, Strategy

GROUPS = (("a",), ("b",), ("c",))
ONE = Policy(number=1, groups=GROUPS, rebalance=True, application=True)
DIVIDED = ONE._replace(mode="capacity", number=None)
UNSTAGED = Strategy(staged=False, auto_rollback=False)
LATER = (("wait", DEADLINE + 2), "settle")
AWAY_AND_BACK = (("drain", "a"), "settle", ("drain", "a"), "settle")


def running(run):
    return {m.name: m.told.replicas for m in run.world.members if m.told and m.told.replicas}


def start(policy, **more):
    return ready(SMALL_FLEET, policy, UNSTAGED, **more)


@pytest.mark.parametrize(
    ("mode", "policy"), [("Duplicated", "all, by groups"), ("capacity", "one, by groups")]
)
def test_no_disturbance_of_a_failback_breaks_an_invariant(mode, policy):
    assert exhaust(mode, MOVING_POLICIES[policy], depth=1, prefix=FAILING_BACK) > 40


@pytest.mark.parametrize("seed", range(15))
def test_no_random_history_with_groups_breaks_an_invariant(seed):
    wander(seed, moves=True)


@pytest.mark.parametrize("policy", [ONE, DIVIDED, DIVIDED._replace(mode="weight"), ONE._replace(number=None)])
def test_work_goes_back_only_once_the_first_group_has_been_healthy_for_long_enough(policy):
    run = start(policy).then(*AWAY_AND_BACK, ("wait", REBALANCE_AFTER - 5), "settle")
    assert running(run) == {"b": 6}
    run = run.then(("silence", "a"), ("silence", "a"), ("wait", REBALANCE_AFTER - 5), "settle")
    assert running(run) == {"b": 6}
    run = run.then(("wait", 10))
    assert running(run) == {"a": 6, "b": 6}
    assert running(run.then("settle", *LATER)) == {"a": 6}


@pytest.mark.parametrize("policy", [ONE, DIVIDED])
def test_failback_that_fails_is_taken_back_and_tried_ever_less_often(policy):
    run, tries = start(policy).then(*AWAY_AND_BACK, ("stick", "a")), []
    for minute in range(0, 240, 2):
        had, run = running(run), run.then(("wait", 120), "settle")
        assert run.world.member("b").ready == 6
        tries += [minute] * ("a" in running(run) and "a" not in had)
    gaps = [after - before for before, after in pairwise(tries)]
    assert len(gaps) > 2 and gaps == sorted(set(gaps)) and gaps[0] * 60 > BACKOFF


def _never(*arguments, **keywords):
    return None


def _in_reverse(policy, cluster, group_of=request.group_of):
    return len(policy.groups) - 1 - group_of(policy, cluster)


def _at_once(self, after_seconds, in_time=rebalance._Planner._in_time):
    return in_time(self, 0)


def _only_failed(self, cluster):
    return self.failed_since(cluster) is not None


FAILS = (("stick", "a"), *LATER)
NEVER_REBALANCES = ONE._replace(rebalance=False)
MUTANTS = [
    ("Preference", (scheduler, "group_of", _in_reverse), ONE, [("drain", "a")]),
    ("Preference", (replicas, "group_of", _in_reverse), DIVIDED, [("drain", "a")]),
    ("Failback", (rebalance._Planner, "_in_time", _at_once), ONE, AWAY_AND_BACK),
    ("Failback", (rebalance._Planner, "_in_time", _at_once), DIVIDED, AWAY_AND_BACK),
    ("Liveness", (rebalance._Planner, "_wait", lambda self: "ever"), ONE, AWAY_AND_BACK),
    (
        "ApplicationFailover",
        (application_failover, "_doubt", _never),
        NEVER_REBALANCES,
        [("push", "bad"), "settle", *LATER],
    ),
    (
        "Backoff",
        (application_failover, "avoided", lambda inputs: {}),
        ONE,
        [*FAILS, ("wait", REBALANCE_AFTER + 2)],
    ),
    (
        "Volumes",
        (holds, "leaves_data", _never),
        ONE,
        [("silence", "a"), *LATER, ("silence", "a"), "settle", *LATER],
    ),
    ("Volumes", (holds, "leaves_data", _never), ONE, FAILS),
    (
        "Drain",
        (request.Request, "is_closed", _only_failed),
        Policy("capacity", names=("a", "b")),
        [("drain_all", ("a", "b"))],
    ),
]


@pytest.mark.parametrize(("rule", "mutant", "policy", "events"), MUTANTS)
def test_oracle_finds_a_planner_that_breaks_a_rule_of_moves(rule, mutant, policy, events, monkeypatch):
    run = start(policy, volumes=rule == "Volumes")
    run.then(*events).check_liveness()
    monkeypatch.setattr(*mutant)
    with pytest.raises(Violation, match=f"^{rule}: "):
        run.then(*events).check_liveness()


@pytest.mark.parametrize("mode", ["capacity", "weight"])
def test_oracle_finds_a_planner_that_does_not_overflow_from_a_full_group(mode, monkeypatch):
    run = start(DIVIDED._replace(mode=mode)).then(("crowd", "a"), ("push", "v", 3), "settle")
    grow = (("push", "v", 9), "settle")
    assert running(run.then(*grow)) == {"a": 5, "b": 4}
    monkeypatch.setattr(groups, "_limit", lambda *arguments: 100)
    with pytest.raises(Violation, match=r"^Overflow: "):
        run.then(*grow)


def test_switch_to_whole_copies_in_the_middle_of_a_drain_keeps_as_many_as_there_were():
    wander(585, moves=True)


def test_oracle_finds_a_planner_that_shrinks_the_first_group_first(monkeypatch):
    run = start(DIVIDED._replace(rebalance=False)).then(*AWAY_AND_BACK, ("push", "v", 9), "settle")
    shrink = (("push", "v", 4), "settle")
    assert (running(run), running(run.then(*shrink))) == ({"a": 3, "b": 6}, {"a": 3, "b": 1})
    monkeypatch.setattr(replicas, "group_of", _in_reverse)
    with pytest.raises(Violation, match=r"^Preference: "):
        run.then(*shrink)
