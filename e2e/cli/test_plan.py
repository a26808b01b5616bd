"""`pennant plan`: it writes nothing, and what it predicts then happens."""

import json

import pytest

from e2e.cli.support import MEMBERS, among, as_file, flags_on, only, override, secret
from e2e.selection.samples import CONFIG_MAP, envelope, resource_placement
from e2e.support.objects import (
    CRP,
    config_map,
    custom_kind,
    deployment,
    manifest,
    namespace,
    placement,
    service,
)
from e2e.support.packed import manifests_in
from e2e.support.waiting import eventually


def plan(fleet, *objects, **options):
    result = fleet.pennant(
        "plan", "-f", "-", "-o", "json", "--exit-code", input=as_file(*objects), check=False, **options
    )
    assert result.stdout, result.stderr
    return result.returncode, json.loads(result.stdout)


def apply(fleet, *objects):
    fleet.kubectl("apply", "-f", "-", input=as_file(*objects))


def changes_on(prediction, cluster):
    [group] = [group for group in prediction["groups"] if cluster in group["clusters"]]
    return {
        (change["action"], change["object"].split()[0]): {f["path"]: f["after"] for f in change["fields"]}
        for change in group["changes"]
    }


def manifests_on(fleet, name):
    return {
        work["metadata"]["namespace"].removeprefix("pennant-cluster-"): manifests_in(work)
        for work in fleet.hub.list("Work", labels=f"pennant.dev/placement={name}")
    }


def test_a_new_app_gets_the_clusters_and_manifests_that_were_predicted(fleet, name):
    policy = among(only(*MEMBERS), placementType="PickN", numberOfClusters=2)
    app = [namespace(name), deployment("web", name), service("web", name), placement(name, policy=policy)]
    recording = fleet.hub.record()
    code, found = plan(fleet, *app)
    assert not [write for write in recording.writes() if name in (write.name, write.namespace)]
    assert fleet.hub.get("Namespace", name) is None
    [prediction] = [each for each in found["placements"] if each["placement"] == name]
    [group] = prediction["groups"]
    assert (code, prediction["action"], len(prediction["gained"]), found["notes"]) == (3, "create", 2, [])

    apply(fleet, *app)
    fleet.wait_until_ready(name)
    predicted = sorted((change["manifest"] for change in group["changes"]), key=lambda obj: obj["kind"])
    assert {
        cluster: sorted(held, key=lambda obj: obj["kind"])
        for cluster, held in manifests_on(fleet, name).items()
    } == dict.fromkeys(prediction["gained"], predicted)
    assert plan(fleet, *app) == (0, {"hub": [], "placements": [], "notes": [], "reaches_members": False})


def test_an_edit_rolls_out_in_the_order_and_with_the_diffs_that_were_predicted(fleet, name):
    stages = [
        {"name": "canary", "labelSelector": only("member-3")},
        {"name": "rest", "requireApproval": True},
    ]
    flags = config_map("flags", name, {"key": "value", "old": "1"})
    apply(fleet, namespace(name), flags, secret("login", name, password="first"), placement(name, on=MEMBERS))
    fleet.wait_until_ready(name)
    staged = placement(name, on=MEMBERS, strategy={"stages": stages, "paused": True})
    edit = [
        staged,
        config_map("flags", name, {"key": "new"}),
        override(name, "/data/zone", "south", "member-2"),
        secret("login", name, password="second"),
    ]

    _, found = plan(fleet, *edit)
    [prediction] = [each for each in found["placements"] if each["placement"] == name]
    assert "second" not in json.dumps(found) and "c2Vjb25k" not in json.dumps(found)
    assert [group["clusters"] for group in prediction["groups"]] == [["member-1", "member-3"], ["member-2"]]
    assert changes_on(prediction, "member-2") == {
        ("change", "ConfigMap"): {"data.key": "new", "data.old": None, "data.zone": "south"},
        ("change", "Secret"): {"data.password": "(redacted, changed)"},
    }
    assert "pennant-system/pennant-tenant" in prediction["groups"][1]["changes"][0]["note"]
    order = [step["update"] or step["wait"].split("`")[1] for step in prediction["steps"]]
    resume, approve = f"pennant rollout resume {name}", f"pennant approve {name}"
    assert order == [resume, ["member-3"], approve, ["member-1"], ["member-2"]]

    apply(fleet, staged)
    fleet.wait_until_ready(name)
    apply(fleet, *edit[1:])
    events = fleet.hub.watch("Work", labels=f"pennant.dev/placement={name}", seconds=90)
    assert fleet.pennant("approve", name, check=False).returncode == 1  # the hub has now seen all of the edit
    fleet.hub.patch(CRP, name, {"spec": {"strategy": {"paused": False}}})
    [approval] = eventually(lambda: fleet.hub.get(CRP, name)["status"]["pendingApprovals"])
    fleet.hub.patch(CRP, name, {"metadata": {"annotations": {"pennant.dev/approved": approval["token"]}}})
    updated = {}
    for _, work in events:
        if '"new"' in json.dumps(manifests_in(work)):
            updated[work["metadata"]["namespace"].removeprefix("pennant-cluster-")] = True
        if len(updated) == len(MEMBERS):
            break
    assert list(updated) == [cluster for step in prediction["steps"] for cluster in step["update"]]
    eventually(lambda: flags_on(fleet, "member-2", name) == {"key": "new", "zone": "south"})
    assert flags_on(fleet, "member-1", name) == {"key": "new"}


@pytest.fixture
def labelled(fleet, name):
    """A MemberCluster as a file has it, with or without the test's label."""
    yield lambda cluster, value: manifest(
        "pennant.dev/v1beta1", "MemberCluster", cluster, labels={name: value}
    )
    for cluster in MEMBERS:
        fleet.hub.patch("MemberCluster", cluster, {"metadata": {"labels": {name: None}}})


def test_a_cluster_label_gains_a_cluster_and_a_policy_loses_one(fleet, name, labelled):
    fleet.hub.apply(labelled("member-1", "a"), manager=name)
    fleet.place(name, config_map("flags", name), policy=among({"matchLabels": {name: "a"}}))
    _, found = plan(fleet, labelled("member-2", "a"))
    assert [(p["gained"], p["lost"]) for p in found["placements"] if p["placement"] == name] == [
        (["member-2"], [])
    ]

    edit = [labelled("member-2", "b"), placement(name, policy=among({"matchLabels": {name: "b"}}))]
    text = fleet.pennant("plan", "-f", "-", input=as_file(*edit)).stdout
    assert text.index(f"On member-1:\n    - ConfigMap {name}/flags") < text.index(
        "On member-2:\n    + ConfigMap"
    )
    assert "1. add to member-2\n    2. withdraw from member-1\n" in text
    fleet.hub.apply(edit[0], manager=name)
    fleet.hub.apply(edit[1])
    eventually(lambda: manifests_on(fleet, name).keys() == {"member-2"})


def test_mistakes_show_before_they_are_made_even_to_a_reader(fleet, name, user):
    reader = user({"apiGroups": ["pennant.dev"], "resources": ["works"], "verbs": ["list"]})
    fleet.place(name, config_map("flags", name), secret("login", name, password="x"), on=["member-1"])

    code, found = plan(fleet, override(name, "/data/absent/deep", "x", "member-1", op="replace"))
    assert code == 1 and "ResourceOverride" in found["placements"][0]["problems"][0]

    _, found = plan(fleet, placement(name, f"{name}-typo", on=["member-1"]))
    assert "pennant approve" in found["placements"][0]["steps"][0]["wait"]

    misspelt = fleet.pennant(
        "plan", "-f", "-", input=as_file(config_map("flags", name) | {"dta": {}}), check=False
    )
    assert misspelt.returncode == 1 and "<stdin>:1: ConfigMap" in misspelt.stderr and "dta" in misspelt.stderr

    deletion = fleet.pennant("plan", "--delete", "-", input=as_file(config_map("flags", name))).stdout
    assert f"On member-1:\n    - ConfigMap {name}/flags\n  Order" in deletion

    code, found = plan(fleet, config_map("flags", name, {"key": "new"}), kubeconfig=reader)
    assert (code, changes_on(found["placements"][0], "member-1")) == (
        3,
        {("change", "ConfigMap"): {"data.key": "new"}},
    )
    assert "may not list" in found["notes"][-1]


def test_a_work_counts_as_a_change_and_a_generated_object_does_not(fleet, name):
    fleet.place(name, config_map("flags", name), on=["member-1"])
    spec = {"workload": {"manifests": [config_map("more", name)]}}
    work = manifest("pennant.dev/v1beta1", "Work", name, "pennant-cluster-member-1", spec=spec)
    assert plan(fleet, work)[0] == 3

    generated = service("web", name)
    owner = {"apiVersion": "example.com/v1", "kind": "App", "name": "web", "uid": "1", "controller": True}
    generated["metadata"]["ownerReferences"] = [owner]
    assert plan(fleet, generated)[0] == 0


def test_a_namespaces_limits_count_as_a_change(fleet, name):
    def limited(clusters):
        return namespace(name, annotations={"pennant.dev/allowed-clusters": clusters})

    fleet.hub.apply(limited("member-1, member-2"), config_map("flags", name))
    fleet.hub.apply(resource_placement(name, name, CONFIG_MAP))
    try:
        eventually(
            lambda: len(fleet.hub.get("ResourcePlacement", name, name)["status"]["placementStatuses"]) == 2
        )
        code, found = plan(fleet, limited("member-1"))
        assert (code, [each["lost"] for each in found["placements"]]) == (3, [["member-2"]])
        assert plan(fleet, limited("member-1; member-2"))[0] == 1
    finally:
        fleet.hub.delete("ResourcePlacement", name, name)


def test_a_pin_is_planned_although_the_hubs_objects_stall(fleet, name):
    fleet.place(name, config_map("flags", name, {"key": "old"}), on=["member-1"])
    fleet.hub.apply(config_map("flags", name, {"key": "new"}))
    eventually(lambda: flags_on(fleet, "member-1", name) == {"key": "new"})
    fleet.hub.apply(envelope("bad", name, a=config_map("a", "elsewhere")))
    code, found = plan(fleet, placement(name, on=["member-1"], strategy={"revision": 0}))
    [prediction] = found["placements"]
    assert (code, changes_on(prediction, "member-1")) == (3, {("change", "ConfigMap"): {"data.key": "old"}})
    assert "without its pin it would stall" in prediction["notes"][0]
    fleet.hub.delete("ResourceEnvelope", "bad", name)


def test_deleting_a_crd_is_not_called_harmless(fleet, name):
    crd = custom_kind("Widget", f"{name}.example.com")
    fleet.hub.apply(crd)
    result = fleet.pennant("plan", "--delete", "-", "--exit-code", input=as_file(crd), check=False)
    fleet.hub.delete(crd["kind"], crd["metadata"]["name"])
    assert result.returncode == 3 and "the instances that go with the CRD" in result.stdout + result.stderr
