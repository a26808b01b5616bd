import pytest

from pennant_agent.membership.apis import enablements
from pennant_agent.membership.membership_work import merge_patch
from pennant_agent.membership.readiness import Steadied
from pennant_common.kube.resources import PODS

FAILURE, SUCCESS, TICK = 30, 10, 10


@pytest.mark.parametrize(
    ("probes", "verdicts"),
    [
        ("+---+", "+++++"),
        ("+----", "++++-"),
        ("+---+---+", "+++++++++"),
        ("-++", "--+"),
        ("-+-+-+", "------"),
    ],
)
def test_readiness_follows_only_a_lasting_change(probes, verdicts):
    health, seen = Steadied(), ""
    for number, probe in enumerate(probes):
        health.note(probe == "+", number * TICK, SUCCESS if probe == "+" else FAILURE)
        seen += "+" if health.healthy else "-"

    assert seen == verdicts


def test_a_group_that_does_not_answer_keeps_its_kinds_and_a_removed_one_goes():
    broken, removed = (
        {"groupVersion": f"{group}/v1", "resources": [{"name": "toys", "kind": "Toy"}]}
        for group in ("broken.example", "removed.example")
    )

    assert enablements([PODS], {"broken.example/v1"}, [broken, removed]) == [
        broken,
        {"groupVersion": "v1", "resources": [{"name": "pods", "kind": "Pod"}]},
    ]


def test_only_what_changed_is_written():
    before = {"apis": ["v1"], "resources": {"cpu": "1", "gpu": "1", "memory": "1Gi"}}

    assert merge_patch(before, before) == {}
    assert merge_patch(before, {"apis": ["v1"], "resources": {"cpu": "2", "memory": "1Gi"}}) == {
        "resources": {"cpu": "2", "gpu": None}
    }
