"""The quick part of `make verify`."""

import pytest

from pennant_hub.placement.plan.schedule.request import Request

from .history import ready
from .mutants import MUTANTS
from .oracle import Violation
from .search import MODES, POLICIES, SMALL_FLEET, Found, exhaust, wander
from .world import Policy

# These take three disturbances or come late in the search, so the first is given.
PREFIXES = {
    "NoMemory": ("pause",),
    "Capacity": (("crowd", "b"),),
    "Rescheduling": (("crowd", "b"),),
    "Handover": (("claim", "b"),),
    "Dependency": (("lag", "c"),),
    "Dependents": (("need", "b"),),
}
MODE_OF = {"Floor": "weight", "Capacity": "capacity", "Rescheduling": "capacity"}


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("mode", MODES)
def test_no_single_disturbance_breaks_an_invariant(mode, policy):
    assert exhaust(mode, POLICIES[policy], depth=1) > 40


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("event", [("lag", "c"), ("need", "b")])
def test_no_disturbance_breaks_an_invariant_beside_another_placement(mode, event):
    assert exhaust(mode, POLICIES["by name"], depth=1, prefix=(event,)) > 40


@pytest.mark.parametrize(("mode", "policy"), [("capacity", "by name"), ("Duplicated", "two of three")])
def test_no_disturbance_breaks_an_invariant_beside_a_full_member(mode, policy):
    assert exhaust(mode, POLICIES[policy], depth=1, prefix=(("crowd", "b"),)) > 40


def test_oracle_finds_a_scheduler_that_chooses_a_full_member(monkeypatch):
    def grow(full):
        start = ready(SMALL_FLEET, Policy(names=("a",))).then(("crowd", full))
        return start.then(("policy", (("names", ()), ("number", 2))))

    for full in "bc":
        assert not grow(full).world.member(full).work
    monkeypatch.setattr(Request, "fullness", lambda *arguments: 0)
    with pytest.raises(Violation, match=r"^Capacity: "):
        list(map(grow, "bc"))


@pytest.mark.parametrize("seed", range(60))
def test_no_random_history_breaks_an_invariant(seed):
    wander(seed)


@pytest.mark.parametrize("invariant", MUTANTS)
def test_oracle_finds_a_planner_that_breaks_the_invariant(invariant, monkeypatch):
    mode = MODE_OF.get(invariant, "Duplicated")
    policy = POLICIES["all" if invariant == "Budget" else "by name"]
    monkeypatch.setattr(*MUTANTS[invariant])
    with pytest.raises(Found, match=f"^{invariant}: "):
        exhaust(mode, policy, depth=2, only=invariant, prefix=PREFIXES.get(invariant, ()))
