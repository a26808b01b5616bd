"""`make test-upgrade`: upgrades a fleet from the last release in mid-rollout. It needs that commit."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from e2e.membership.support import home, identity_of
from e2e.placement.support import edit, matching, status_of, tags, wait_for, web, works_of
from e2e.selection.samples import PULLER, RANGE, default_account, override, resource_placement, rule
from e2e.support.objects import autoscaler, config_map, is_true, manifest, namespace
from e2e.support.packed import manifests_in
from e2e.support.waiting import eventually

RELEASE = "7b1bb92"
CHECKOUT = Path(__file__).parents[2]
MEMBERS = ["member-1", "member-2"]


@pytest.fixture
def fleet(start_fleet):
    own = start_fleet(members=2)
    yield own
    own.sandbox.kill()


def unpack_release(folder):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=CHECKOUT, check=True, stdout=subprocess.PIPE)
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)


def install(tree, chart, cluster, daemon):
    """That tree's CRDs, and its code."""
    daemon.stop()
    for path in sorted((tree / "charts" / chart / "templates/crds").glob("*.yaml")):
        crd = yaml.safe_load(
            "".join(line for line in path.read_text().splitlines(True) if not line.startswith("{{"))
        )
        if cluster.get(crd["kind"], name := crd["metadata"]["name"]):
            cluster.patch(crd["kind"], name, {"spec": {"versions": crd["spec"]["versions"]}})
    command = json.loads((daemon.process.folder / f"{daemon.process.name}.json").read_text())["command"]
    daemon.process.define(
        command, {"PYTHONPATH": os.pathsep.join(str(tree / part) for part in ("common", "hub", "agent"))}
    )
    daemon.start()


def on_members(fleet, *namespaces):
    """Any write to a spec shows here, and so does any new pod."""
    return {
        (member.name, kind, namespace, obj["metadata"]["name"]): (
            obj["metadata"]["uid"],
            obj["metadata"].get("generation"),
            obj.get("data"),
            obj.get("spec"),
        )
        for member in fleet.members
        for namespace in namespaces
        for kind in ("Deployment", "Pod", "ConfigMap", "Secret", "HorizontalPodAutoscaler")
        for obj in member.list(kind, namespace)
    }


def orders(fleet):
    """A new revision shows here, and so does a rewritten Work."""
    return {
        obj["metadata"]["uid"]: obj["metadata"]["generation"]
        for kind in ("Work", "ClusterResourceSnapshot", "ResourceSnapshot")
        for obj in fleet.hub.list(kind, labels="pennant.dev/placement")
    }


def test_upgrade_in_mid_rollout_touches_no_workload_and_the_rollout_goes_on(fleet, tmp_path):
    unpack_release(tmp_path)
    install(tmp_path, "pennant-hub", fleet.hub, fleet.hub_daemon)
    for member, env in zip(fleet.members, ("canary", "prod"), strict=True):
        install(tmp_path, "pennant-agent", member, fleet.agent(member))
        fleet.hub.patch("MemberCluster", member.name, {"metadata": {"labels": {"env": env}}})
        # As if it had joined with the release, which has no recovery tokens.
        fleet.hub.delete("Secret", "pennant-recovery", home(member.name))
        member.patch("Secret", "pennant-agent-identity", {"data": {"recovery-token": None}}, "pennant-system")

    target = {"group": "apps", "version": "v1", "kind": "Deployment", "name": "web"}
    labelling = rule(("add", "/spec/template/metadata/labels/env", "${MEMBER-CLUSTER-LABEL-KEY-env}"))
    secret = manifest("v1", "Secret", "password", "whole", stringData={"key": "value"})
    strategy = {"applyStrategy": {"whenToTakeOver": "Never"}}
    fleet.place("whole", web("whole"), secret, override("env", "whole", target, labelling), strategy=strategy)
    divided = {"replicas": {"type": "Divided", "weights": [{"clusterNames": MEMBERS, "weight": 1}]}}
    fleet.place("split", web("split", replicas=5), config_map("flags", "split"), policy=divided)
    fleet.place("scaled", web("scaled", replicas=4), autoscaler("web", "scaled", 2), policy=divided)
    for member in fleet.members:
        member.apply(namespace("team"))
    fleet.hub.apply(namespace("team"), web("team"), resource_placement("app", "team", target))
    eventually(lambda: is_true(fleet.hub.get("ResourcePlacement", "app", "team"), "Ready"), 40)
    stages = [{"name": "canary", **matching({"env": "canary"})}, {"name": "prod", "requireApproval": True}]
    for name, replicas in (("whole", 1), ("split", 5)):
        edit(fleet, name, strategy={"stages": stages})
        wait_for(fleet, name, "Available")
        fleet.hub.apply(web(name, "2", replicas))
        waiting = wait_for(fleet, name, "NeedsApproval", revision=1, timeout=40)
        assert "serving" not in waiting["clusters"], "this is not the release"
    names = "whole", "split", "scaled", "team"
    eventually(lambda: sum(kind == "Pod" for _, kind, _, _ in on_members(fleet, *names)) == 2 + 5 + 4 + 2, 40)
    before, token = (on_members(fleet, *names), orders(fleet)), waiting["pendingApprovals"][0]["token"]

    def is_untouched():
        for name in ("whole", "split", "scaled", "team/app"):
            fleet.pennant("rollout", "status", name, "--timeout=2s", check=name in ("scaled", "team/app"))
        assert (on_members(fleet, *names), orders(fleet)) == before
        return True

    install(CHECKOUT, "pennant-hub", fleet.hub, fleet.hub_daemon)
    eventually(lambda: status_of(fleet, "whole")["clusters"].get("serving") == 2, 30)
    asked = fleet.pennant("get", "pods", "-n", "whole", "--timeout=30s", check=False)
    assert asked.returncode == 1 and "its agent is too old" in asked.stderr
    assert all(
        member.name in asked.stderr and "lookup-" not in str(member.list("AppliedWork"))
        for member in fleet.members
    )
    assert is_untouched()
    for member in fleet.members:
        install(CHECKOUT, "pennant-agent", member, fleet.agent(member))
    assert is_untouched()
    assert fleet.pennant("get", "pods", "-n", "whole", "--timeout=30s").stdout.count("Running") == 2
    eventually(lambda: all(identity_of(member)["recovery-token"] for member in fleet.members))

    fleet.pennant("approve", "split", f"--token={token}")
    fleet.pennant("approve", "whole")
    for name in ("whole", "split"):
        wait_for(fleet, name, "Available", revision=1, timeout=40)
        assert tags(fleet, name, MEMBERS) == dict.fromkeys(MEMBERS, "2")


def test_upgrade_removes_a_leaked_secret_and_leaves_what_may_be_the_members_own(fleet, tmp_path):
    hub, member = fleet.hub, fleet.members[0]
    unpack_release(tmp_path)
    install(tmp_path, "pennant-hub", hub, fleet.hub_daemon)
    install(tmp_path, "pennant-agent", member, fleet.agent(member))
    hub.apply(namespace("app"), default_account("app", "login"))
    hub.apply(namespace("app", annotations={RANGE: "1000/10"}), manager="cluster-policy-controller")
    hub.apply(config_map("istio-ca-root-cert", "app"), manager="pilot-discovery")
    token = manifest("v1", "Secret", "app-dockercfg-x7k2p", "app", type="kubernetes.io/dockercfg")
    token["metadata"]["annotations"] = {"openshift.io/internal-registry-auth-token.service-account": "app"}
    hub.apply(token | {"data": {".dockercfg": "e30="}}, manager=PULLER)
    install(tmp_path, "pennant-agent", fleet.members[1], fleet.agent(fleet.members[1]))
    record = manifest("v1", "Secret", "sh.helm.release.v1.web.v1", "back", type="helm.sh/release.v1")
    backing = web("back"), record, default_account("back", "login")
    fleet.place("back", *backing, on=[member.name], wait=False, strategy={"autoRollback": True})
    # The revision that drops the Secret must not start to divide the autoscaler's range.
    divided = {"replicas": {"type": "Divided", "weights": [{"clusterNames": MEMBERS, "weight": 1}]}}
    fleet.place("app", web("app", replicas=4), autoscaler("web", "app", 2), policy=divided)
    before = {key: found for key, found in on_members(fleet, "app").items() if key[1] != "Secret"}
    assert member.list("Secret", "app")
    fleet.wait_until_ready("back")
    hub.apply(web("back", "never-ready"))
    eventually(lambda: tags(fleet, "back", [member.name]) == {member.name: "never-ready"}, 30)
    edit(fleet, "back", strategy={"progressDeadlineSeconds": 1})
    wait_for(fleet, "back", "RolledBack")
    edit(fleet, "back", strategy={"progressDeadlineSeconds": 600})
    eventually(lambda: tags(fleet, "back", [member.name]) == {member.name: "1"}, 30)
    rolled_back = member.get("Deployment", "web", "back")["metadata"]["generation"]

    install(CHECKOUT, "pennant-hub", hub, fleet.hub_daemon)
    eventually(lambda: not any(each.list("Secret", "app") for each in fleet.members), 40)
    fleet.pennant("rollout", "status", "app", "--timeout=40s")
    assert on_members(fleet, "app") == before
    eventually(lambda: status_of(fleet, "back")["rollout"]["latestRevision"] == 2, 30)
    assert wait_for(fleet, "back", "RolledBack")["rollout"]["targetRevision"] == 0
    assert member.get("Deployment", "web", "back")["metadata"]["generation"] == rolled_back
    hub.apply(web("back", "2"))
    eventually(lambda: tags(fleet, "back", [member.name]) == {member.name: "2"}, 30)

    for each in fleet.members:
        install(CHECKOUT, "pennant-agent", each, fleet.agent(each))
    eventually(
        lambda: member.get("ServiceAccount", "default", "app")["imagePullSecrets"] == [{"name": "login"}]
    )
    hub.apply(namespace("app", labels={"edited": "yes"}))
    fleet.pennant("rollout", "status", "app", "--timeout=40s")
    assert RANGE not in fleet.pennant("render", "app", "--cluster", member.name).stdout
    metadata = member.get("Namespace", "app")["metadata"]
    assert (metadata["labels"]["edited"], metadata["annotations"][RANGE]) == ("yes", "1000/10")
    assert on_members(fleet, "app") == before

    edit(fleet, "app", strategy={"revision": 0})
    wait_for(fleet, "app", "Available", revision=0, timeout=40)
    assert on_members(fleet, "app") == before


def test_a_member_gets_the_form_that_its_agent_reads_through_an_upgrade_and_a_downgrade(fleet, tmp_path):
    hub, (member, old) = fleet.hub, fleet.members
    unpack_release(tmp_path)
    install(tmp_path, "pennant-hub", hub, fleet.hub_daemon)
    for each in fleet.members:
        install(tmp_path, "pennant-agent", each, fleet.agent(each))
        # As if it had joined with the release, which says nothing of what it can read.
        silent = {"status": {"membership": {"cluster": {"abilities": None}}}}
        hub.patch("Work", "membership", silent, home(each.name), subresource="status")
    bulk = [config_map(f"bulk-{n}", "app", {"key": str(n) * 300_000}) for n in range(4)]
    secret = manifest("v1", "Secret", "password", "app", stringData={"key": "value"})
    fleet.place("app", web("app"), secret, config_map("flags", "app"), *bulk, strategy={"autoRollback": True})

    def workloads():
        return {key: found for key, found in on_members(fleet, "app").items() if key[3] != "flags"}

    def has_packed_works(cluster):
        works = [w for w in works_of(fleet, "app") if w["metadata"]["namespace"] == home(cluster.name)]
        assert sum(len(manifests_in(work)) for work in works) == 8, "parts are missing or left over"
        return any("packed" in work["spec"]["workload"] for work in works)

    def edit_flags(revision):
        hub.apply(config_map("flags", "app", {"key": str(revision)}))
        wait_for(fleet, "app", "Available", revision=revision, timeout=40)
        assert all(m.get("ConfigMap", "flags", "app")["data"]["key"] == str(revision) for m in fleet.members)

    before, stored = workloads(), orders(fleet)
    install(CHECKOUT, "pennant-hub", hub, fleet.hub_daemon)
    install(CHECKOUT, "pennant-agent", member, fleet.agent(member))
    eventually(lambda: "packed" in hub.get("MemberCluster", member.name)["status"]["agentAbilities"], 30)
    fleet.pennant("rollout", "status", "app", "--timeout=40s")
    assert orders(fleet) == stored
    edit_flags(1)
    eventually(lambda: has_packed_works(member) and not has_packed_works(old))

    install(tmp_path, "pennant-agent", member, fleet.agent(member))
    eventually(lambda: not has_packed_works(member), 30)
    edit_flags(2)
    eventually(lambda: not has_packed_works(member))

    install(CHECKOUT, "pennant-agent", member, fleet.agent(member))
    fleet.hub_daemon.restart()  # so that the release's revision is read from its snapshots
    edit(fleet, "app", strategy={"revision": 0})
    wait_for(fleet, "app", "Available", revision=0, timeout=40)
    assert member.get("ConfigMap", "flags", "app")["data"] == {"key": "value"}
    assert workloads() == before
