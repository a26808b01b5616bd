"""Which approvals count, and what the status says of who gave them."""

import pytest

from pennant_hub.placement.status.approvals import with_approvers
from pennant_hub.placement.tenancy.model import Tenancy
from pennant_hub.placement.view import placement_view

STAGE, RELEASE = "stage:prod:3:0123456789ab", "approver:release:u.1:3:0123456789ab"
NONCE = "u/policy"


def view(*lines, approved="", **status):
    annotations = {"pennant.dev/approvers": "\n".join(lines), "pennant.dev/approved": approved}
    spec = {"resourceSelectors": [{"version": "v1", "kind": "Namespace"}]}
    metadata = {"name": "app", "uid": "u", "annotations": annotations}
    return placement_view({"metadata": metadata, "spec": spec, "status": status})


def recorded(placement, nonce=NONCE):
    status = {"rollout": {"targetRevision": 3}, "approvals": placement.status.get("approvals", [])}
    return with_approvers(status, placement, nonce, 0)["approvals"]


@pytest.mark.parametrize(
    "placement",
    [
        view(approved=RELEASE),
        view(f"{RELEASE} another-placement/policy ana"),
        view(f"{RELEASE} u/an-earlier-policy ana"),
        view(f" {RELEASE} {NONCE} ana"),
        view(f"x {NONCE} ana\r{RELEASE} {NONCE} ana"),
        view(f"\t{RELEASE} {NONCE} ana"),
    ],
)
def test_only_a_line_that_the_policy_has_judged_releases(placement):
    assert RELEASE not in placement.verified(NONCE).approved
    assert all(entry["token"] != RELEASE for entry in recorded(placement))


def test_without_the_policy_nothing_is_released_and_nobody_is_named():
    placement = view(f"{RELEASE} {NONCE} ana", f"{STAGE} {NONCE} Bo Smith")
    assert placement.verified(NONCE).approved == {RELEASE, STAGE}
    assert [entry["approver"] for entry in recorded(placement)] == ["ana", "Bo Smith"]
    assert placement.verified(None).approved == {STAGE}
    assert recorded(placement, None) == [{"token": STAGE, "revision": 3}]


def test_a_plain_token_still_counts_and_names_nobody():
    placement = view(approved=f"stage:prod:2:0123456789ab, {STAGE}")
    assert STAGE in placement.approved
    assert recorded(placement) == [{"token": STAGE, "revision": 3}]


def test_a_team_can_neither_erase_an_approver_nor_push_one_off_the_list():
    entries = recorded(view(f"{RELEASE} {NONCE} ana"))
    for batch in range(3):
        lines = [f"stage:s{batch}-{n}:3:0123456789ab {NONCE} team" for n in range(100)]
        entries = recorded(view(*lines, approvals=entries))
        assert recorded(view(*lines, approvals=entries)) == entries
    assert len(entries) == 41 and entries[0]["approver"] == "ana"


@pytest.mark.parametrize("value", ["true", "*", "env in prod", "env=prod,"])
def test_an_annotation_that_cannot_be_read_covers_every_cluster(value):
    tenancy = Tenancy.of({"metadata": {"name": "a", "annotations": {"pennant.dev/require-approval": value}}})
    assert "pennant.dev/require-approval" in tenancy.problem and tenancy.approver_for.matches({})
