import pytest

from pennant_cli.dashboard.cells import cells_of
from pennant_cli.dashboard.cluster_cards import card_of
from pennant_common.api import names
from pennant_hub.placement.works.view import work_view


def placement(*entries, generation=1, **spec):
    status = {"observedGeneration": 1, "observedResourceIndex": "2", "placementStatuses": list(entries)}
    return {"metadata": {"name": "web", "generation": generation}, "spec": spec, "status": status}


def work(applied="True", available="True", revision=2, observed=1, **annotations):
    metadata = {"name": "w", "namespace": "pennant-cluster-a", "generation": 1, "annotations": annotations}
    conditions = [
        {"type": type_, "status": status, "observedGeneration": observed}
        for type_, status in (("Applied", applied), ("Available", available))
    ]
    labels = {"labels": {names.RESOURCE_INDEX: str(revision)}}
    return work_view({"metadata": metadata | labels, "status": {"conditions": conditions}})


@pytest.mark.parametrize(
    ("given", "state"),
    [
        ({}, "Available"),
        ({"applied": "False"}, "Failed"),
        ({"available": "False"}, "Progressing"),
        ({"observed": 0}, "Progressing"),
        ({"revision": 1}, "Waiting"),
        ({names.WITHDRAW: "Delete"}, "Removing"),
    ],
)
def test_a_cluster_past_the_capped_status_is_judged_by_its_work(given, state):
    assert cells_of(placement(), [work(**given)], {"a": "Ready"})["a"]["state"] == state


GREEN = {"clusterName": "a", "state": "Available"}


@pytest.mark.parametrize(
    ("obj", "cluster", "state"),
    [
        (placement(GREEN | {"state": "Failed"}), "Ready", "Failed"),
        (placement(GREEN), "Unreachable", "Unreachable"),
        (placement(), "NotReady", "Unreachable"),
        (placement(GREEN, generation=2), "Ready", "Waiting"),
        (placement(GREEN | {"driftedPlacements": [{}]}), "Ready", "Drifted"),
        (placement(GREEN, strategy={"applyStrategy": {"type": "ReportDiff"}}), "Ready", "Compared"),
    ],
)
def test_a_healthy_work_alone_does_not_make_a_cell_green(obj, cluster, state):
    assert cells_of(obj, [work()], {"a": cluster})["a"]["state"] == state


def test_capacity_that_is_missing_or_no_quantity_is_left_out():
    summary = {"allocatable": {"cpu": "4", "memory": "lots"}, "allocated": {"cpu": "500m"}}
    card = card_of({"metadata": {"name": "a"}, "status": {"resourceSummary": summary}})
    assert (card["cpu"], card["memory"]) == ({"used": 0.5, "total": 4}, None)
    assert card_of({"metadata": {"name": "a"}})["cpu"] is None
