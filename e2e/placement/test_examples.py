"""The examples of scheduling, rollouts and failover do what their comments say."""

from pathlib import Path

from e2e.placement.support import shares, status_of
from e2e.support.objects import CRP
from e2e.support.waiting import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"
PLACEMENTS = ("catalog", "search", "checkout", "payments", "basket")


def test_examples_work(fleet):
    fleet.kubectl("apply", *(f"-f={EXAMPLES / folder}" for folder in ("scheduling", "rollouts", "failover")))
    for name in PLACEMENTS:
        fleet.wait_until_ready(name)
    assert [len(shares(fleet, name)) for name in PLACEMENTS] == [2, 3, 3, 1, 1]
    assert shares(fleet, "basket") == {"member-1": 2}
    assert shares(fleet, "search") == {"member-1": 3, "member-2": 2, "member-3": 1}
    assert [stage["name"] for stage in status_of(fleet, "checkout")["rollout"]["stages"]] == ["everywhere"]
    for name in PLACEMENTS:
        fleet.hub.delete(CRP, name)
    eventually(lambda: not any(fleet.hub.get(CRP, name) for name in PLACEMENTS), 40)
