"""The commands work with `edit` in one namespace, which they take from the kubeconfig."""

import json
import re
import shlex

import yaml

from e2e.cli.support import as_file, secret
from e2e.selection.samples import CONFIG_MAP, DEPLOYMENT, override, resource_placement, rule, wait_for
from e2e.support import commands
from e2e.support.audit import TEST
from e2e.support.objects import condition, config_map, deployment, manifest, namespace
from e2e.support.waiting import eventually
from e2e.tenancy.teams import CLUSTERS, RBAC, annotate, binding, fixed

SECRET = CONFIG_MAP | {"kind": "Secret"}


def test_a_team_can_plan_render_and_see_status(fleet, team, member, name):
    fleet.hub.apply(manifest("v1", "ServiceAccount", "dev", name), binding("dev", name, "edit"))
    dev = fleet.hub.as_service_account(name, "dev")
    eventually(lambda: dev.list("ResourcePlacement", name) == [])

    def pennant(*arguments, **options):
        return fleet.pennant(*arguments, kubeconfig=dev.kubeconfig, **options)

    def plan(*objects, flag="-f"):
        found = json.loads(pennant("plan", flag, "-", "-ojson", input=as_file(*objects)).stdout)
        assert "you may not list Works" in str(found["notes"])
        return found["placements"]

    member.apply(namespace(name))
    annotate(fleet.hub, name, CLUSTERS, "member-1")
    placed = resource_placement("app", None, CONFIG_MAP, DEPLOYMENT, SECRET, policy=fixed("member-1"))
    naming = override("o", name, CONFIG_MAP, rule(("add", "/data/home", "${MEMBER-CLUSTER-NAME}")))
    app = [
        config_map("flags", None),
        deployment("web", None, replicas=0),
        secret("s", None, key="x"),
        naming,
        placed,
    ]
    [new] = plan(*app)
    assert (new["action"], new["gained"], len(new["groups"][0]["changes"])) == ("create", ["member-1"], 3)
    fleet.kubectl("apply", "-n", name, "-f-", input=as_file(*app))
    pennant("rollout", "status", "app", "--timeout=30s")

    assert json.loads(pennant("status", "app", "-ojson").stdout)["state"] == "Ready"
    assert "did you mean `app" in pennant("status", "appp", check=False).stderr
    rendered = pennant("render", "app", "-c", "member-1").stdout
    assert rendered == fleet.pennant("render", f"{name}/app", "-c", "member-1").stdout
    assert next(yaml.safe_load_all(rendered))["data"] == {"key": "value", "home": "member-1"}
    assert plan(*app) == []
    [edit] = plan(config_map("flags", None, {"key": "new"}))
    [group] = edit["groups"]
    assert group["clusters"] == ["member-1"]
    assert [c["fields"] for c in group["changes"]] == [
        [{"path": "data.key", "before": "value", "after": "new"}]
    ]
    assert plan(placed, flag="--delete")[0]["lost"] == ["member-1"]

    dev.apply(override("p", name, CONFIG_MAP, rule(("add", "/data/zone", "a"), on={name: "x"})))
    eventually(lambda: wait_for(dev, "app", "Ready", name) and len(dev.list("ResourceSnapshot", name)) > 1)
    assert "may not list MemberClusters" in pennant("render", "app", "-c", "member-1", check=False).stderr
    rules = [{"apiGroups": ["pennant.dev"], "resources": ["memberclusters"], "verbs": ["list"]}]
    wide = binding("dev", name, name) | {"kind": "ClusterRoleBinding", "metadata": {"name": name}}
    fleet.hub.apply(manifest(f"{RBAC}/v1", "ClusterRole", name, rules=rules), wide)
    try:
        eventually(lambda: dev.list("MemberCluster"))
        assert pennant("render", "app", "-c", "member-1").stdout == rendered
        assert "no cluster named" in pennant("render", "app", "-c", "member-9", check=False).stderr
    finally:
        for kind in ("ClusterRoleBinding", "ClusterRole"):
            fleet.hub.delete(kind, name)


def test_printed_commands_run_as_printed_with_no_terminal(fleet, team, member, name):
    def printed(verb, *command):
        """With no KUBECONFIG, only the printed option leads to the hub."""
        said = commands.pennant(*command, "--kubeconfig", fleet.kubeconfig).stdout
        (found,) = set(re.findall(rf"pennant ({verb}[^`\n]*)", said))
        return shlex.split(found)

    def stored():
        return fleet.hub.get("ResourcePlacement", "app", name)

    def push(text, **strategy):
        spec = {"policy": fixed("member-1"), "strategy": {"stages": [gate], **strategy}}
        generation = fleet.hub.apply(resource_placement("app", name, CONFIG_MAP, **spec))["metadata"][
            "generation"
        ]
        eventually(lambda: stored()["status"]["observedGeneration"] == generation, 30)
        fleet.hub.apply(config_map("flags", name, {"key": text}))

    def reaches(reason):
        def arrived():
            assert (ready := condition(stored(), "Ready"))["reason"] == reason, ready
            return True

        eventually(arrived, 30)

    member.apply(namespace(name))
    annotate(fleet.hub, name, CLUSTERS, "member-1")
    gate = {"name": "all", "labelSelector": {}}
    push("1")
    reaches("Available")
    push("2", paused=True)
    reaches("Paused")
    commands.pennant(*printed("rollout resume", "explain", "app", "-n", name))
    reaches("Available")
    gate["requireApproval"] = True
    push("3")
    reaches("NeedsApproval")
    recording = fleet.hub.record()
    approve = printed("approve", "status", f"{name}/app")
    assert len(eventually(lambda: recording.requests(TEST, resource="leases", name="pennant-hub"))) == 1
    commands.pennant(*approve)
    reaches("Available")


def test_a_team_can_rebalance_its_own_placements(fleet, team, name):
    def holders():
        return [member.name for member in fleet.members if member.get("ConfigMap", "flags", name)]

    def rebalance(*arguments, **options):
        return fleet.pennant("rebalance", *arguments, kubeconfig=team.kubeconfig, **options)

    for member in fleet.members[:2]:
        member.apply(namespace(name))
    annotate(fleet.hub, name, CLUSTERS, "member-2")
    groups = [
        {"name": each, "labelSelector": {"matchLabels": {"pennant.dev/name": each}}}
        for each in ("member-1", "member-2")
    ]
    policy = {"placementType": "PickN", "numberOfClusters": 1, "clusterGroups": groups}
    team.apply(config_map("flags", name), resource_placement("app", name, CONFIG_MAP, policy=policy))
    wait_for(team, "app", "Ready", name)
    assert "there is no preview" in rebalance("app", "--dry-run").stdout
    assert "would move" not in rebalance("--all", "--dry-run").stdout
    assert "Nothing moved." in rebalance("--all", "--timeout=30s").stdout

    annotate(fleet.hub, name, CLUSTERS, "member-1,member-2")
    eventually(lambda: f"Moved {name}/app." in rebalance("app", "--timeout=30s").stdout, 60)
    eventually(lambda: holders() == ["member-1"], 30)
