"""Only what a user wrote travels. Other distributions' controllers are simulated by their field managers."""

import json

from e2e.cli.support import as_file
from e2e.selection.samples import PULLER, RANGE, default_account, names
from e2e.support.objects import CRP, config_map, custom_kind, manifest, namespace, placement, service, uid
from e2e.support.packed import manifests_in
from e2e.support.waiting import eventually

ON = ["member-1"]
NEG = "cloud.google.com/neg-status"


def settle(fleet, name):
    fleet.pennant("rollout", "status", name, "--timeout=60s")


def test_the_hubs_own_stays_and_explain_and_plan_say_why(fleet, name):
    hub, member = fleet.hub, fleet.member("member-1")
    for cluster in (hub, member):
        cluster.apply(namespace(name), service("web", name))
        own = {"key": cluster.name}
        cluster.apply(namespace(name, annotations={RANGE: cluster.name}), manager="cluster-policy-controller")
        cluster.apply(config_map("istio-ca-root-cert", name, own), manager="pilot-discovery")
        status = {"metadata": {"annotations": {NEG: cluster.name}}}
        cluster.patch("Service", "web", status, name, subresource="status", manager="glbc")
    token = manifest("v1", "Secret", "app-dockercfg-x7k2p", name, type="kubernetes.io/dockercfg")
    hub.apply(token | {"data": {".dockercfg": "e30="}}, manager=PULLER)
    hub.apply(manifest("v1", "Endpoints", "web", name), manager="k3s")
    hub.apply(manifest("coordination.k8s.io/v1", "Lease", "lock", name))
    fleet.place(name, config_map("mine", name), on=ON)

    assert "mine" in names(member, "ConfigMap", name) and not member.list("Secret", name)
    assert member.get("ConfigMap", "istio-ca-root-cert", name)["data"] == {"key": "member-1"}
    assert member.get("Namespace", name)["metadata"]["annotations"][RANGE] == "member-1"
    assert member.get("Service", "web", name)["metadata"]["annotations"][NEG] == "member-1"
    text = fleet.pennant("explain", name, env={"COLUMNS": "200"}).stdout
    for words in (
        f"Secret {name}/app-dockercfg-x7k2p: {PULLER} generated it",
        f"the annotation {NEG} of Service {name}/web: glbc set it",
        f"Lease {name}/lock: it belongs to the cluster",
        f"Endpoints {name}/web",
    ):
        assert words in text, text
    assert f"{name}/mine" not in text

    role = manifest("rbac.authorization.k8s.io/v1", "Role", name, "kube-system")
    file = as_file(role, placement(name, on=ON))
    [note] = json.loads(fleet.pennant("plan", "-f-", "-ojson", input=file).stdout)["notes"]
    assert note.startswith(f"Role kube-system/{name}: reaches no member") and "Envelope" in note
    member.delete("Namespace", name)


def test_the_default_account_gains_and_loses_only_what_the_hubs_user_wrote(fleet, name):
    hub, member = fleet.hub, fleet.member("member-1")

    def there():
        found = member.get("ServiceAccount", "default", name)
        role = found["metadata"].get("annotations", {}).get("example.com/role")
        return [ref["name"] for ref in found.get("imagePullSecrets", ())], role

    member.apply(namespace(name))
    before = uid(member.apply(default_account(name, "local"), manager="kubectl"))
    fleet.place(name, default_account(name, "login", annotations={"example.com/role": "a"}), on=ON)
    assert there() == (["local", "login"], "a")

    hub.apply(default_account(name))
    eventually(lambda: there() == (["local"], None))
    hub.delete(CRP, name)
    eventually(lambda: hub.get(CRP, name) is None, 40)
    assert (there(), uid(member.get("ServiceAccount", "default", name))) == ((["local"], None), before)
    member.delete("Namespace", name)


def test_an_object_that_becomes_a_controllers_stays_on_members_that_skip_a_revision(fleet, name):
    hub, member = fleet.hub, fleet.member("member-1")
    account = manifest("v1", "ServiceAccount", "app", name)
    fleet.place(name, account, config_map("a", name), on=ON)
    before = uid(member.get("ServiceAccount", "app", name))
    fleet.pennant("rollout", "pause", name)
    owner = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "name": "a",
        "uid": uid(hub.get("ConfigMap", "a", name)),
    }
    hub.patch(
        "ServiceAccount", "app", {"metadata": {"ownerReferences": [owner | {"controller": True}]}}, name
    )
    eventually(lambda: hub.get(CRP, name)["status"]["rollout"]["latestRevision"] == 1)
    hub.apply(config_map("a", name, {"key": "new"}))
    eventually(lambda: hub.get(CRP, name)["status"]["rollout"]["latestRevision"] == 2)
    fleet.pennant("rollout", "resume", name)
    eventually(lambda: "labels" not in member.get("ServiceAccount", "app", name)["metadata"], 30)
    assert uid(member.get("ServiceAccount", "app", name)) == before
    member.delete("ServiceAccount", "app", name)


def test_a_version_that_only_the_hub_has_is_sent_once_it_is_written(fleet, name):
    hub, member, group = fleet.hub, fleet.member("member-1"), f"{name}.example.com"

    def owl(version, title, **body):
        return manifest(f"{group}/{version}", "Owl", title, name, **body)

    def sent():
        [work] = hub.list("Work", labels=f"pennant.dev/placement={name}")
        owls = (m for m in manifests_in(work) if m["kind"] == "Owl")
        return {m["metadata"]["name"]: m["apiVersion"].removeprefix(f"{group}/") for m in owls}

    try:
        for cluster in (hub, member):
            cluster.apply(custom_kind("Owl", group, versions=["v1beta1"]))
        hub.apply(namespace(name))
        eventually(lambda: hub.apply(owl("v1beta1", "barn", spec={"size": 1}), owl("v1beta1", "bare")))
        fleet.place(name, on=ON, wait=False)
        eventually(lambda: names(member, f"Owl.{group}", name) == {"barn", "bare"}, 40)

        hub.apply(custom_kind("Owl", group, versions=["v1beta1", "v1"]))
        eventually(lambda: hub.request("GET", f"/apis/{group}")["preferredVersion"]["version"] == "v1")
        hub.apply(owl("v1beta1", "snowy", spec={"size": 1}))
        settle(fleet, name)
        assert sent() == dict.fromkeys(("bare", "barn", "snowy"), "v1beta1")

        member.apply(custom_kind("Owl", group, versions=["v1beta1", "v1"]))
        eventually(lambda: hub.apply(owl("v1", "barn", spec={"size": 1})))
        eventually(lambda: sent() == {"bare": "v1beta1", "barn": "v1", "snowy": "v1beta1"}, 60)
        hub.delete(CRP, name)
        eventually(lambda: hub.get(CRP, name) is None, 40)
    finally:
        for cluster in (hub, member):
            cluster.delete("CustomResourceDefinition", f"owls.{group}")
