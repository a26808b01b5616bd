"""`pennant explain` and `pennant render`."""

import json

import yaml

from e2e.cli.support import among, only, override, secret
from e2e.support.objects import CRP, config_map, deployment, namespace
from e2e.support.packed import manifests_in
from e2e.support.waiting import eventually


def verdicts(fleet, *arguments, **options):
    found = json.loads(fleet.pennant("explain", *arguments, "-o", "json", **options).stdout)
    return {verdict["cluster"]: verdict for verdict in found["clusters"]}


def test_explain_gives_the_filter_the_scores_and_the_members_error(fleet, name, user):
    fleet.member("member-1").apply(namespace(name), config_map("flags", name, {"key": "theirs"}))
    policy = among(only("member-1", "member-2"), placementType="PickN", numberOfClusters=1)
    preference = {"weight": 40, "preference": {"labelSelector": only("member-1")}}
    policy["affinity"]["clusterAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"] = [preference]
    fleet.place(name, config_map("flags", name), policy=policy, wait=False)
    eventually(lambda: fleet.hub.get(CRP, name)["status"]["clusters"]["failed"])

    found = verdicts(fleet, name)
    assert [
        (found[c]["state"], found[c]["reason"], found[c]["score"]) for c in sorted(found) if "member" in c
    ] == [
        ("Failed", "ApplyFailed", 40),
        ("NotChosen", "Outranked", 0),
        ("NotChosen", "Affinity", None),
    ]
    assert "already on the member" in found["member-1"]["findings"][0]["detail"]
    text = fleet.pennant("explain", name, "--cluster", "member-3").stdout
    assert "needs pennant.dev/name in (member-1,member-2) (it has pennant.dev/name=member-3)" in text
    assert "kubectl label membercluster member-3" in text
    assert verdicts(fleet, name, kubeconfig=user()).keys() == {"member-1"}
    fleet.member("member-1").delete("Namespace", name)


def test_explain_names_the_gate(fleet, name):
    stages = [{"name": "canary", "labelSelector": only("member-1"), "requireApproval": True}]
    fleet.place(name, on=["member-1", "member-2", "memer-3"], strategy={"stages": stages}, wait=False)
    eventually(lambda: fleet.hub.get(CRP, name)["status"]["pendingApprovals"])
    found = verdicts(fleet, name)
    assert [found[cluster]["reason"] for cluster in ("member-1", "member-2", "member-3", "memer-3")] == [
        "NeedsApproval",
        "WaitingForStage",
        "NotNamed",
        "NotFound",
    ]
    assert found["member-1"]["advice"] == f"Run `pennant approve {name}`."


def test_render_prints_what_the_work_holds_without_secret_data(fleet, name):
    weights = [{"clusterNames": ["member-1"], "weight": 1}, {"clusterNames": ["member-2"], "weight": 2}]
    fleet.place(
        name,
        override(name, "/data/home", "${MEMBER-CLUSTER-NAME}", "member-2"),
        config_map("flags", name),
        secret("login", name, password="hunter2"),
        deployment("web", name, replicas=3),
        policy=among(only("member-1", "member-2"), replicas={"type": "Divided", "weights": weights}),
    )
    rendered = {
        o["kind"]: o for o in yaml.safe_load_all(fleet.pennant("render", name, "-c", "member-2").stdout)
    }
    [work] = fleet.hub.list("Work", "pennant-cluster-member-2", labels=f"pennant.dev/placement={name}")
    held = {obj["kind"]: obj for obj in manifests_in(work)}
    for obj in held.values():
        obj.pop("x-pennant", None)

    assert rendered["Secret"].pop("data") == {"password": "(redacted)"}
    assert rendered == held
    assert (rendered["ConfigMap"]["data"]["home"], rendered["Deployment"]["spec"]["replicas"]) == (
        "member-2",
        2,
    )
    assert "member-3 is not chosen" in fleet.pennant("render", name, "-c", "member-3").stderr
