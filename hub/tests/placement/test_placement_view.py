import pytest

from pennant_hub.placement.view import placement_view

READY = {"type": "Ready", "status": "True", "observedGeneration": 2}
STATUS = {
    "conditions": [READY],
    "rollout": {"latestRevision": 3},
    "placementStatuses": [{"clusterName": f"member-{n}", "conditions": [READY] * 6} for n in range(100)],
}


def view(status=STATUS, **metadata):
    spec = {"resourceSelectors": [{"version": "v1", "kind": "Namespace", "name": "app"}]}
    metadata = {"name": "app", "generation": 2, **metadata}
    return placement_view({"metadata": metadata, "spec": spec, "status": status})


def test_the_status_is_kept_whole_in_little_memory():
    assert view().status == STATUS
    assert view({}).status == {}
    assert sum(map(len, view().stored_status)) < 2000


@pytest.mark.parametrize(
    ("placement", "revision", "expected"),
    [
        (view(), 3, True),
        (view(), 4, False),
        (view(generation=3), 3, False),
        (view(annotations={"pennant.dev/sync": "now"}), 3, False),
        (view(STATUS | {"conditions": [READY | {"status": "False"}]}), 3, False),
        (view({}), 0, False),
    ],
)
def test_it_was_ready_only_if_nothing_has_come_since(placement, revision, expected):
    assert placement.was_ready_on(revision) is expected
