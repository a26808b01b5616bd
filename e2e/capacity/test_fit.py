"""Placements go where their pods fit. The scheduler is real, and the nodes are simulated."""

from pathlib import Path

import pytest
import yaml

from e2e.placement.support import MEMBERS, matching, pick, shares, web, webs
from e2e.support.objects import CRP, namespace, placement
from e2e.support.waiting import eventually

EXAMPLE = Path(__file__).parents[2] / "examples/capacity/large-pods.yaml"
CONTROL_PLANE = {"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}


def summary(fleet, member):
    return fleet.hub.get("MemberCluster", member)["status"]["resourceSummary"]


def taint_nodes(fleet, member, taints):
    for node in fleet.member(member).list("Node"):
        fleet.member(member).patch("Node", node["metadata"]["name"], {"spec": {"taints": taints}})
    eventually(lambda: all(g.get("taints") == taints for g in summary(fleet, member)["byNode"]["groups"]), 30)


@pytest.fixture(autouse=True)
def empty_members(fleet):
    yield
    for each in fleet.hub.list(CRP):
        fleet.hub.delete(CRP, each["metadata"]["name"])
    taint_nodes(fleet, "member-1", None)
    fleet.hub.patch("MemberCluster", "member-1", {"spec": {"nodeAutoscaling": None}})
    eventually(lambda: not fleet.hub.list(CRP), 60)
    eventually(lambda: all(summary(fleet, member)["available"]["cpu"] == "16" for member in MEMBERS), 60)


def test_the_example_works(fleet):
    fleet.kubectl("apply", "-f", EXAMPLE)
    fleet.wait_until_ready("encoder")
    assert shares(fleet, "encoder") == dict.fromkeys(MEMBERS, 2)


def test_tainted_nodes_are_no_room_unless_the_cluster_can_add_nodes(fleet, name, tmp_path):
    taint_nodes(fleet, "member-1", [CONTROL_PLANE])
    preference = {"weight": 100, "preference": matching({"pennant.dev/name": "member-1"})}
    policy = pick(
        1, affinity={"clusterAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [preference]}}
    )
    fleet.place(name, web(name, cpu="1"), policy=policy)
    assert len(webs(fleet, name, MEMBERS[1:])) == 1
    explained = " ".join(fleet.pennant("explain", name).stdout.split())
    assert f"no room for 1 replica of Deployment/{name}/web: the untolerated taint" in explained

    large, file = f"{name}-large", tmp_path / "large.yaml"
    file.write_text(
        yaml.safe_dump_all([namespace(large), web(large, cpu="9"), placement(large, on=["member-3"])])
    )
    planned = " ".join(fleet.pennant("plan", "-f", file, check=False).stdout.split())
    assert (
        f"on member-3 there is no room for 1 replica of Deployment/{large}/web: too little cpu on 2"
        in planned
    )

    fleet.hub.patch("MemberCluster", "member-1", {"spec": {"nodeAutoscaling": {}}})
    eventually(
        lambda: (
            (c := fleet.hub.get("MemberCluster", "member-1"))["status"]["observedGeneration"]
            == c["metadata"]["generation"]
        )
    )
    fleet.place(large, web(large, cpu="9"), policy=policy, wait=False)
    assert list(eventually(lambda: webs(fleet, large), 30)) == ["member-1"]


def test_replicas_that_stay_unschedulable_go_where_there_is_room(fleet, name):
    """The pod's host port lets only one run on each node, which the estimate cannot see."""
    app = web(name, replicas=4, cpu="100m")
    app["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80, "hostPort": 8080}]
    replicas = {"type": "Divided", "rescheduleAfterSeconds": 1}
    policy = {"placementType": "PickFixed", "clusterNames": MEMBERS[:1], "replicas": replicas}
    fleet.place(name, app, policy=policy, wait=False)
    eventually(lambda: summary(fleet, "member-1")["unschedulable"] == {f"Deployment/{name}/web": 2}, 30)
    eventually(lambda: "No node takes 2 replicas" in fleet.pennant("explain", name).stdout, 30)

    def running():
        pods = fleet.member("member-1").list("Pod", name, fields="status.phase=Running")
        return {pod["metadata"]["uid"] for pod in pods}

    before = eventually(lambda: len(running()) == 2 and running())
    fleet.hub.patch(CRP, name, {"spec": {"policy": {"clusterNames": MEMBERS[:2]}}})
    fleet.wait_until_ready(name, 60)
    assert (shares(fleet, name), running()) == ({"member-1": 2, "member-2": 2}, before)
