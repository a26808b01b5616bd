"""Windows and approvers, under the oracle."""

import pytest

from pennant_hub.placement import view
from pennant_hub.placement.plan import exemptions, restrictions

from . import hub
from .history import ready
from .oracle import Violation
from .search import MODES, POLICIES, SMALL_FLEET, exhaust, wander
from .world import DEADLINE, FAILOVER_AFTER, FREEZE, PLACEMENT, STABLE_AFTER, Policy, Strategy

BEGIN, GATE, RELEASE = (("restrict", event) for event in ("begin", "gate", "release"))
HOSTILE = ("restrict", "begin", True)
PUSH = (("push", "v"), "settle")
UNSTAGED = Strategy(staged=False)
TWO = Policy(number=2)


def freeze(owner):
    return "restrict", "freeze", owner


def pin(index):
    return "restrict", "pin", index


def told(run):
    return {m.name: m.told.image for m in run.world.members if m.told}


def start(policy=Policy(), fleet=SMALL_FLEET):  # noqa: B008
    return ready(fleet, policy, UNSTAGED).then(HOSTILE)


@pytest.mark.parametrize("restriction", [GATE, freeze("b"), freeze(PLACEMENT)])
@pytest.mark.parametrize("mode", MODES[:2])
def test_no_single_disturbance_gets_around_a_restriction(mode, restriction):
    assert exhaust(mode, POLICIES["by name"], depth=1, prefix=(BEGIN, restriction)) > 40


@pytest.mark.parametrize("seed", range(30))
def test_no_random_history_gets_around_a_restriction(seed):
    wander(seed, moves=seed % 3 == 0, restricted=True, hostile=seed % 2 == 1)


@pytest.mark.parametrize("restriction", [GATE, freeze("b")])
def test_neither_an_undo_nor_a_forged_status_brings_a_cluster_what_it_never_ran(restriction):
    run = start(Policy(names=("a", "b"))).then(restriction, *PUSH, *PUSH, "approve", "settle")
    assert told(run) == {"a": "v2", "b": "v0"}
    run = run.then(RELEASE, "settle")
    assert told(run)["b"] == "v2"
    for trick in (pin(1), ("restrict", "forge_status", 1)):
        assert told(run.then(trick, "settle", "approve", "settle")) == {"a": "v1", "b": "v2"}


@pytest.mark.parametrize("restrictions", [(GATE,), (freeze("b"), freeze("c")), (freeze(PLACEMENT),)])
def test_a_rollback_goes_on(restrictions):
    run = start(Policy(names=("b", "c"))).then(("push", "bad"), "settle", ("push", "bad"), "settle")
    assert "bad2" in told(run).values()
    run = run.then(*restrictions, ("wait", DEADLINE + 2), "settle")
    assert set(told(run).values()) == {"v0"} and run.world.status.reason == "RolledBack"


def test_an_undo_of_a_stable_revision_passes_a_window_and_needs_an_approver():
    run = start().then(*PUSH, ("wait", STABLE_AFTER + 2))
    assert set(told(run.then(freeze("b"), pin(0), "settle")).values()) == {"v0"}
    assert told(run.then(GATE, pin(0), "settle")) == {"a": "v0", "b": "v1", "c": "v1"}


def test_a_revision_cannot_be_made_stable_again_behind_the_back_of_an_approver():
    run = start(Policy(names=("a", "b"))).then(*PUSH, ("wait", STABLE_AFTER + 2), GATE)
    run = run.then(("policy", (("names", ("a",)),)), pin(0), "settle", ("wait", STABLE_AFTER + 2))
    assert told(run.then(("policy", (("names", ("a", "b")),)), "settle")) == {"a": "v0", "b": "v1"}


@pytest.mark.parametrize("restriction", [GATE, freeze("b")])
def test_a_rebalance_waits_even_after_the_revision_was_let_through(restriction):
    run = start(Policy(number=1, groups=(("b",), ("c",)))).then(restriction, *PUSH, RELEASE, "settle")
    run = run.then(("drain", "b"), "settle", ("drain", "b"), "rebalance", "settle")
    assert told(run) == {"c": "v1"}
    assert told(run.then(RELEASE, "settle")) == {"b": "v1"}


def test_an_approval_does_not_count_again_for_a_later_undo_or_edit():
    run = start(Policy(names=("a", "b"))).then(GATE)
    for _ in range(2):
        run = run.then(*PUSH, RELEASE, "settle", ("wait", STABLE_AFTER + 2))
    assert told(run.then(pin(1), "settle")) == {"a": "v1", "b": "v2"}
    assert told(run.then(("policy", (("names", ("a", "b", "c")),)), "settle")) == {"a": "v2", "b": "v2"}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("restriction", [GATE, freeze(PLACEMENT)])
def test_failover_goes_on_with_the_revision_that_ran(mode, restriction):
    run = start(TWO._replace(mode=mode), dict.fromkeys("abcd", "prod"))
    lost = min(told(run))
    run = run.then(restriction, ("push", "v"), ("silence", lost), ("wait", FAILOVER_AFTER + 2), "settle")
    assert list(told(run).values()) == ["v0", "v0"] and lost not in told(run)
    assert sum(m.ready for m in run.world.members if m.told) == (12 if mode == "Duplicated" else 6)


def test_an_edit_in_the_middle_of_a_failover_adds_no_more_than_the_replacement():
    run = start(Policy(number=1), dict.fromkeys("abcd", "prod")).then(GATE)
    run = run.then(("drain", min(told(run))), ("policy", (("number", 3),)), "settle")
    assert len([name for name in told(run) if not run.world.member(name).drained]) == 1


def test_an_edit_in_the_middle_of_a_failover_takes_no_replica_from_a_cluster_that_needs_an_approver():
    run = start(Policy("weight", heavy="b"), {"a": "dev", "b": "prod", "c": "dev"}).then(GATE)
    run = run.then(("need", "a"), ("drain", "a"), "settle")
    assert run.world.member("b").told.replicas == 4
    run = run.then(("policy", (("heavy", "c"),)), "settle")
    assert run.world.member("b").told.replicas == 4
    assert run.then(RELEASE, "settle").world.member("b").told.replicas == 2


def only_in_development():
    """A revision has run on `a` alone, and the placement may now move to `b`."""
    run = start(Policy(names=("a",)), {"a": "canary", "b": "prod"}).then(GATE, *PUSH)
    return run.then(("policy", (("names", ()), ("number", 1))), "settle")


def test_failover_brings_no_unapproved_revision_to_a_cluster_that_needs_an_approver():
    run = only_in_development().then(("drain", "a"), "settle")
    assert told(run) == {"a": "v1"} and run.world.status.reason == "NeedsApproval"
    assert told(run.then(RELEASE, "settle")) == {"b": "v1"}


def test_a_closed_window_is_no_stall_and_the_rollout_goes_on_when_it_opens():
    run = start().then(freeze("b"), *PUSH, ("wait", DEADLINE + 2), "settle")
    assert (run.world.status.reason, run.world.status.stalled) == ("WindowClosed", False)
    assert run.then(("wait", FREEZE - DEADLINE), "settle").world.status.reason == "Ready"


def _nothing(*arguments):
    return None


def _any_older_revision(inputs, slot, copy, real=exemptions._wait_to_update):
    return None if inputs.goal.target.index < copy.assignment.revision else real(inputs, slot, copy)


def _undo_past(restriction):
    return lambda: start().then(restriction, *PUSH, *PUSH, RELEASE, "settle", pin(1), "settle")


def _team_approves():
    start().then(GATE, *PUSH, "approve", "settle")


def _drop_b(restriction):
    return lambda: start().then(restriction, ("policy", (("names", ("a", "c")),)), "settle")


MUTANTS = [
    ("Window", restrictions.Restrictions, "window", _nothing, lambda: start().then(freeze("b"), *PUSH)),
    ("Window", restrictions.Restrictions, "wait_of", _nothing, _drop_b(freeze(PLACEMENT))),
    ("Window", exemptions, "_wait_to_update", _any_older_revision, _undo_past(freeze("b"))),
    ("Approver", restrictions.Restrictions, "approver", _nothing, _drop_b(GATE)),
    ("Approver", exemptions, "_wait_to_update", _any_older_revision, _undo_past(GATE)),
    ("Approver", view, "needs_approver", lambda token: False, _team_approves),
    (
        "Approver",
        exemptions,
        "_is_released",
        lambda *_: True,
        lambda: only_in_development().then(("drain", "a")),
    ),
]


@pytest.mark.parametrize(("invariant", "owner", "name", "broken", "history"), MUTANTS)
def test_oracle_finds_a_planner_that_lets_a_change_through(
    invariant, owner, name, broken, history, monkeypatch
):
    history()
    monkeypatch.setattr(owner, name, broken)
    monkeypatch.setattr(hub, "_placement", hub._placement.__wrapped__)  # its cache would hide the change
    with pytest.raises(Violation, match=f"^{invariant}: "):
        history()
