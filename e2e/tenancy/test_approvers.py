"""An admin's approvers and a MemberCluster's windows, against a team that owns its placement."""

import json
from pathlib import Path

import pytest

from e2e.selection.samples import AT_ONCE, CONFIG_MAP, resource_placement, wait_for, wait_for_words
from e2e.support.client import ApiError
from e2e.support.objects import CRP, condition, config_map, manifest, namespace
from e2e.support.waiting import eventually, unique
from e2e.tenancy.teams import CLUSTERS, RBAC, annotate, binding, fixed

EXAMPLES = Path(__file__).parents[2] / "examples" / "approvers"
RP, BINDING = "ResourcePlacement", "ValidatingAdmissionPolicyBinding"
GATE, APPROVED, APPROVERS = (f"pennant.dev/{key}" for key in ("require-approval", "approved", "approvers"))
PROD = "pennant.dev/name=member-2"


class App:
    """The team's placement, on member-1 and member-2."""

    def __init__(self, fleet, team, name):
        self.fleet, self.team, self.name = fleet, team, name
        account = manifest("v1", "ServiceAccount", "boss", name)
        fleet.hub.apply(account, binding("boss", name, "pennant-approver"))
        self.boss = fleet.hub.as_service_account(name, "boss")
        self.boss_name, self.team_name = (f"system:serviceaccount:{name}:{each}" for each in ("boss", "team"))
        for member in fleet.members[:2]:
            member.apply(namespace(name))
        annotate(fleet.hub, name, CLUSTERS, "*")
        self.push("1")
        team.apply(
            resource_placement(
                "app", name, CONFIG_MAP, policy=fixed("member-1", "member-2"), strategy=AT_ONCE
            )
        )
        wait_for(team, "app", "Ready", name)

    @property
    def stored(self):
        return self.team.get(RP, "app", self.name)

    @property
    def values(self):
        found = (member.get("ConfigMap", "flags", self.name) for member in self.fleet.members[:2])
        return [obj and obj["data"]["key"] for obj in found]

    def push(self, value):
        self.team.apply(config_map("flags", self.name, {"key": value}))

    def patch(self, **fields):
        return self.team.patch(RP, "app", fields, self.name)

    def annotate(self, key, value):
        return self.patch(metadata={"annotations": {key: value}})

    def run(self, who, *command, **options):
        return self.fleet.pennant(*command, "app", "-n", self.name, kubeconfig=who.kubeconfig, **options)

    def pending(self, reason, *values):
        """What waits, once the hub has looked at all that was done before this call."""
        self.annotate("pennant.dev/sync", mark := unique())

        def look():
            status = self.stored["status"]
            assert (status["observedSync"], condition(status, "Ready")["reason"]) == (mark, reason), status
            assert self.values == list(values)
            return status["pendingApprovals"]

        return eventually(look, 30)


@pytest.fixture
def app(fleet, team, name):
    yield App(fleet, team, name)
    annotate(fleet.hub, name, GATE, None)


def refusal(action, *arguments, **options):
    with pytest.raises(ApiError) as raised:
        action(*arguments, **options)
    assert raised.value.status == 403, raised.value
    return raised.value.message


def test_only_an_approver_releases_a_revision_and_the_history_names_them(fleet, team, name, app):
    annotate(fleet.hub, name, GATE, PROD)
    app.run(team, "rollout", "status")
    app.push("2")
    (asked,) = app.pending("NeedsApproval", "2", "1")
    line = f"{asked['token']} {asked['nonce']}"

    assert "needs the verb approve" in app.run(team, "approve", check=False).stderr
    assert "needs the verb approve" in refusal(app.annotate, APPROVERS, f"{line} {app.team_name}")
    assert "your own name" in refusal(app.annotate, APPROVERS, f"{line} {app.boss_name}")
    app.annotate(APPROVED, asked["token"])
    app.pending("NeedsApproval", "2", "1")

    assert "data.key: 1 -> 2" in app.run(app.boss, "approve").stdout
    eventually(lambda: app.values == ["2", "2"])
    wait_for(team, "app", "Ready", name)
    record = app.stored["metadata"]["annotations"][APPROVERS]

    # As a GitOps tool would, with the annotation in its source. Then the team tries to use the line again.
    team.apply(
        manifest("pennant.dev/v1beta1", RP, "app", name, annotations={APPROVERS: record}), manager="git"
    )
    app.push("3")
    (later,) = app.pending("NeedsApproval", "3", "2")
    assert "your own name" in refusal(app.annotate, APPROVERS, record.replace(asked["token"], later["token"]))
    app.annotate(APPROVERS, None)
    history = json.loads(app.run(team, "rollout", "history", "-o", "json").stdout)
    assert [[each["approver"] for each in entry["approvals"]] for entry in history] == [
        [],
        [app.boss_name],
        [],
    ]

    # Neither dropping the cluster nor deleting the placement gets around it.
    app.patch(spec={"policy": fixed("member-1")})
    assert "withdraw from member-2" in app.pending("NeedsApproval", "3", "2")[0]["message"]
    team.delete(RP, "app", name)
    assert "remove its objects from member-2" in app.pending("NeedsApproval", None, "2")[0]["message"]
    app.run(app.boss, "approve")
    eventually(lambda: app.stored is None and app.values == [None, None], 30)

    # A copy of the old placement, with its annotation, is accepted and releases nothing.
    again = resource_placement("app", name, CONFIG_MAP, policy=fixed("member-1", "member-2"))
    again["metadata"]["annotations"] = {APPROVERS: record}
    team.apply(again)
    app.pending("NeedsApproval", "3", None)


def test_a_team_cannot_lift_the_annotation_or_write_the_status_even_with_wide_rights(fleet, team, name):
    rules = [{"apiGroups": ["", "pennant.dev"], "resources": ["namespaces", "*/status"], "verbs": ["patch"]}]
    fleet.hub.apply(
        manifest(f"{RBAC}/v1", "Role", "wide", name, rules=rules), binding("team", name, "wide", "Role")
    )
    annotate(fleet.hub, name, GATE, PROD)
    team.apply(resource_placement("app", name, CONFIG_MAP))
    eventually(lambda: annotate(team, name, "example.com/note", "allowed"))
    assert "ask the fleet's admin" in refusal(annotate, team, name, GATE, None)
    forged = {"status": {"rollout": {"stableRevision": 7}}}
    assert "only pennant-hub" in refusal(team.patch, RP, "app", forged, name, subresource="status")
    assert "not currently held" in refusal(team.create, binding("team", name, "pennant-approver"))


def test_without_the_policy_nothing_is_released_and_a_line_from_that_time_never_counts(
    fleet, team, name, app
):
    annotate(fleet.hub, name, GATE, PROD)
    app.run(team, "rollout", "status")
    app.push("2")
    (asked,) = app.pending("NeedsApproval", "2", "1")
    stored = fleet.hub.get(BINDING, "pennant-approvals")
    try:
        fleet.hub.patch(BINDING, "pennant-approvals", {"spec": {"validationActions": ["Audit"]}})
        eventually(lambda: app.annotate(APPROVERS, f"{asked['token']} {asked['nonce']} {app.boss_name}"), 30)
        assert "nonce" not in app.pending("ApprovalPolicyMissing", "2", "1")[0]
        others = {"objectSelector": {"matchLabels": {"only": "others"}}}
        fleet.hub.patch(BINDING, "pennant-approvals", {"spec": stored["spec"] | {"matchResources": others}})
        assert "is not in force" in app.run(app.boss, "approve", check=False).stderr
    finally:
        fleet.hub.patch(BINDING, "pennant-approvals", {"spec": {"matchResources": None} | stored["spec"]})
    app.pending("NeedsApproval", "2", "1")
    assert "approvals" not in app.stored["status"]


def test_a_team_cannot_open_the_window_of_a_member_cluster(fleet, team, name, app):
    always = {"schedule": "0 * * * *", "durationMinutes": 120}
    fleet.hub.patch("MemberCluster", "member-2", {"spec": {"windows": [always | {"type": "Deny"}]}})
    try:
        app.patch(spec={"strategy": {"windows": [always]}})
        app.run(team, "rollout", "status")
        app.push("2")
        app.pending("WindowClosed", "2", "1")
        assert "needs the verb approve" in app.run(team, "approve", check=False).stderr
        app.run(app.boss, "approve")
        eventually(lambda: app.values == ["2", "2"])
        team.delete(RP, "app", name)
        app.pending("WindowClosed", None, "2")
    finally:
        fleet.hub.patch("MemberCluster", "member-2", {"spec": {"windows": None}})
    eventually(lambda: app.stored is None and app.values == [None, None], 30)


def test_the_example_works(fleet):
    def holders():
        return [bool(member.get("ConfigMap", "invoices", "billing")) for member in fleet.members]

    fleet.kubectl("apply", "-f", EXAMPLES / "admin.yaml")
    fleet.wait_until_ready("billing")
    assert GATE not in fleet.members[0].get("Namespace", "billing")["metadata"]["annotations"]
    fleet.kubectl("--as=someone", "--as-group=billing-team", "apply", "-f", EXAMPLES / "team.yaml")
    wait_for_words(fleet.hub, "invoices", "NeedsApproval", namespace="billing")
    eventually(lambda: holders() == [True, True, False])
    fleet.pennant("approve", "invoices", "-n", "billing")
    wait_for(fleet.hub, "invoices", "Ready", "billing")
    assert "Approved by sandbox-admin" in fleet.pennant("status", "invoices", "-n", "billing").stdout

    annotate(fleet.hub, "billing", GATE, None)
    fleet.hub.delete(RP, "invoices", "billing")
    eventually(lambda: not fleet.hub.list(RP, "billing"), 30)
    fleet.hub.delete(CRP, "billing")
