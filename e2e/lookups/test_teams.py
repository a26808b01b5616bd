"""Looking into members with rights in one hub namespace."""

from contextlib import aclosing

import pytest

from e2e.cli.support import rows
from e2e.lookups.support import ask, asking, questions
from e2e.support.client import ApiError
from e2e.support.objects import CRP, manifest, namespace, placement
from e2e.support.waiting import eventually
from e2e.tenancy.teams import ACCOUNT, CLUSTERS, RBAC, annotate, binding
from pennant_common.api.lookup import Question

BINDING = "ValidatingAdmissionPolicyBinding", "pennant-lookups"


def account(fleet, home, name, role, role_kind="ClusterRole"):
    fleet.hub.apply(manifest("v1", "ServiceAccount", name, home), binding(name, home, role, role_kind))
    client = fleet.hub.as_service_account(home, name)
    eventually(lambda: client.list("Lookup", home) is not None)
    return client


def lookup(home, cluster="member-1", **question):
    spec = {"cluster": cluster, "replyTo": "", "question": {"view": "Table", **question}}
    return manifest("pennant.dev/v1beta1", "Lookup", "by-hand", home, spec=spec)


@pytest.fixture(scope="module")
def viewer(fleet, shop):
    client = account(fleet, shop, "viewer", "view")
    eventually(lambda: ask(client.kubeconfig, "member-1", namespace=shop).rows, 30)
    return client


def test_a_team_sees_its_namespace_only_where_it_is_opened(fleet, shop, viewer):
    def pennant(*arguments):
        return fleet.pennant(*arguments, kubeconfig=viewer.kubeconfig, check=False)

    listed = pennant("get", "deploy")
    assert (listed.returncode, listed.stderr) == (0, "")
    assert sorted(row[:2] for row in rows(listed.stdout)[1:]) == [
        ["member-1", "broken"],
        ["member-1", "web"],
        ["member-2", "web"],
    ]
    assert "fatal: simulated failure" in pennant("logs", "deploy/broken").stdout
    assert "ScalingReplicaSet" in pennant("describe", "deploy/broken").stdout
    assert "deployment/web" in pennant("images").stdout
    for arguments, words in (
        (["deploy", "--cluster=member-3"], f"not a cluster that is opened to {shop}"),
        (["pods", "-n", "kube-system"], "you may not ask about this namespace"),
        (["pods", "-A"], "name yours with -n"),
    ):
        refused = pennant("get", *arguments)
        assert (refused.returncode, refused.stdout) == (1, "") and words in refused.stderr
    eventually(lambda: questions(fleet) == [])


def test_a_team_reads_only_what_it_may_read_on_the_hub(fleet, shop, viewer):
    rules = [
        {"apiGroups": ["pennant.dev"], "resources": ["lookups"], "verbs": ["*"]},
        {"apiGroups": [""], "resources": ["pods"], "verbs": ["get", "list"]},
    ]
    fleet.hub.apply(manifest(f"{RBAC}/v1", "Role", "pods", shop, rules=rules))
    narrow, editor = account(fleet, shop, "narrow", "pods", "Role"), account(fleet, shop, "editor", "edit")

    def asked(client, view="Table", **fields):
        return ask(client.kubeconfig, "member-1", view, namespace=shop, **fields)

    assert asked(narrow).rows
    assert "may not get pods/log" in asked(narrow, "Logs", label_selector="app=web").message
    assert "may not get deployments" in asked(narrow, "Pods", resource="deploy", name="web").message
    assert "may not list secrets" in asked(viewer, resource="secrets").message
    assert asked(editor, "Objects", resource="secret", name="password").objects[0]["data"] == {
        "key": "(redacted)"
    }

    stored = viewer.create(lookup(shop, "nowhere"))
    for change in ({"spec": {"question": {"resource": "services"}}}, {"metadata": {"finalizers": ["a.b/c"]}}):
        with pytest.raises(ApiError, match=r"cannot change|cannot have finalizers"):
            viewer.patch("Lookup", stored["metadata"]["name"], change, shop)
    viewer.delete("Lookup", "by-hand", shop)


def test_a_lookup_is_about_its_own_namespace_whatever_it_says(fleet, shop, viewer):
    made = fleet.hub.watch("Work", labels="pennant.dev/lookup", seconds=30)
    viewer.create(lookup(shop, namespace="kube-system"))

    order = next(work for change, work in made if change == "ADDED")["spec"]["lookup"]

    viewer.delete("Lookup", "by-hand", shop)
    assert (order["question"]["namespace"], order["teamAccount"]["name"]) == (shop, "pennant-tenant")
    eventually(lambda: questions(fleet) == [])


def test_the_member_reads_as_the_teams_account_and_a_closed_cluster_ends_a_followed_log(fleet, shop, viewer):
    async def follow_until_closed(asker):
        question = Question(view="Logs", namespace=shop, label_selector="app=web", follow=True)
        async with aclosing(asker.ask(question, {"member-1": None}, timeout=30)) as batches:
            async for batch in batches:
                if any(line.text == "simulated: tick 1" for reply in batch for line in reply.answer.lines):
                    annotate(fleet.hub, shop, CLUSTERS, "member-2")
        return batch[-1].answer

    def asked(cluster):
        return ask(viewer.kubeconfig, cluster, namespace=shop)

    try:
        assert "changed the limits" in asking(viewer.kubeconfig, follow_until_closed).message
        assert asked("member-1").reason == "NotOpened"
        annotate(fleet.hub, shop, ACCOUNT, "deployer")
        eventually(lambda: f'{shop}:deployer" cannot list' in asked("member-2").message)
        fleet.member("member-2").apply(binding("deployer", shop, "view"))
        eventually(lambda: asked("member-2").rows)
    finally:
        fleet.hub.patch("Namespace", shop, {"metadata": {"annotations": {CLUSTERS: None, ACCOUNT: None}}})
    eventually(lambda: asked("member-1").rows)


def test_a_placed_namespace_is_open_unless_the_member_kept_its_own(fleet, name):
    fleet.member("member-2").apply(namespace(name))
    only = placement(
        name, on=["member-1", "member-2"], strategy={"applyStrategy": {"whenToTakeOver": "Never"}}
    )
    only["spec"]["resourceSelectors"][0]["selectionScope"] = "NamespaceOnly"
    fleet.hub.apply(namespace(name), only)
    team = account(fleet, name, "team", "view")
    try:
        eventually(lambda: ask(team.kubeconfig, "member-1", namespace=name).reason == "", 30, 0.3)
        eventually(
            lambda: "not opened there" in ask(team.kubeconfig, "member-2", namespace=name).message, 30, 0.3
        )
    finally:
        fleet.hub.delete(CRP, name)
        fleet.member("member-2").delete("Namespace", name)


def test_without_the_admission_policy_no_lookup_is_carried(fleet, shop, viewer):
    def set_actions(*actions):
        fleet.hub.patch(*BINDING, {"spec": {"validationActions": actions}})

    set_actions("Audit")
    try:
        eventually(lambda: viewer.create(lookup(shop, resource="secrets"), dryRun="All"))
        answer = ask(viewer.kubeconfig, "member-1", resource="secrets", namespace=shop)
    finally:
        set_actions("Deny")

    assert "pennant-lookups is not in force" in answer.message and not answer.rows
    eventually(lambda: ask(viewer.kubeconfig, "member-1", namespace=shop).rows)
