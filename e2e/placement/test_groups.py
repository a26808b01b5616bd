"""Cluster groups, failback, `pennant rebalance`, application failover, and drains of several clusters."""

import pytest

from e2e.placement.support import (
    MEMBERS,
    edit,
    matching,
    pick,
    remove,
    shares,
    status_of,
    wait_for,
    web,
    webs,
)
from e2e.support.objects import CRP, manifest
from e2e.support.waiting import eventually

DIVIDED = {"replicas": {"type": "Divided"}}


def groups(*members):
    return [{"name": member, **matching({"pennant.dev/name": member})} for member in members]


def running(fleet, name):
    return {member: count for member, count in shares(fleet, name).items() if count}


def comes_to(fleet, name, expected):
    __tracebackhide__ = True

    def arrived():
        assert running(fleet, name) == expected

    eventually(lambda: arrived() or True, 40)
    wait_for(fleet, name, "Available", timeout=40)


@pytest.fixture
def placed(fleet, name):
    """Places an app under a name of its own, and removes it, since it would follow later tests' taints."""
    names = []

    def place(suffix, policy, **workload):
        names.append(each := f"{name}-{suffix}")
        fleet.place(each, web(each, **workload), policy=policy)
        return each

    yield place
    for each in names:
        fleet.hub.delete(CRP, each)
    eventually(lambda: not any(fleet.hub.get(CRP, each) for each in names), 40)


def test_replicas_overflow_to_the_next_group_and_leave_it_first(fleet, name):
    """A member has two nodes of 8 CPUs, so it holds two of these pods."""
    policy = {**DIVIDED, "clusterGroups": groups("member-3", "member-2")}

    def has_room(member):
        free = fleet.hub.get("MemberCluster", member)["status"]["properties"]["pennant.dev/available-cpu"]
        return float(free.replace("m", "e-3")) >= 12

    eventually(lambda: has_room("member-3") and has_room("member-2"), 60)
    fleet.place(name, web(name, replicas=3, cpu="5400m"), policy=policy)
    assert shares(fleet, name) == {"member-3": 2, "member-2": 1}
    fleet.hub.apply(web(name, replicas=2, cpu="5400m"))
    comes_to(fleet, name, {"member-3": 2})
    said = fleet.pennant("explain", name).stdout
    assert "group member-3" in said and "match none of the clusterGroups" in said
    remove(fleet, name)


def test_work_goes_back_by_itself_or_by_command(fleet, name, change_cluster, placed):
    policy = {"clusterGroups": groups("member-1", "member-2"), "failover": {}}
    copy = placed("copy", pick(1, **policy, rebalance={"afterSeconds": 2}))
    divided = placed("divided", {**DIVIDED, **policy, "rebalance": {"afterSeconds": 3600}}, replicas=2)
    change_cluster("member-1", taints=[{"key": name, "effect": "NoExecute"}])
    comes_to(fleet, copy, {"member-2": 1})
    comes_to(fleet, divided, {"member-2": 2})

    change_cluster("member-1", taints=None)
    comes_to(fleet, copy, {"member-1": 1})
    eventually(lambda: "member-1" in status_of(fleet, divided)["rollout"]["rebalance"]["preferred"])
    assert "a rebalance moves work to it at" in fleet.pennant("explain", divided).stdout
    assert "2 replicas from member-2 to member-1" in fleet.pennant("rebalance", divided, "--dry-run").stdout
    assert running(fleet, divided) == {"member-2": 2}

    assert f"Moved {divided}." in fleet.pennant("rebalance", divided, "--timeout", "40s").stdout
    assert webs(fleet, divided)["member-1"]["status"]["availableReplicas"] == 2
    comes_to(fleet, divided, {"member-1": 2})
    listed = fleet.pennant("rebalance", "--all", "--dry-run").stdout.splitlines()
    assert [row.split()[1] for row in listed if row.startswith((copy, divided))] == ["Stays", "Stays"]


def test_copy_that_cannot_run_moves_and_a_bad_image_does_not(fleet, placed):
    moves = {"rebalance": {"afterSeconds": 0}, "failover": {"application": {"afterSeconds": 1}}}
    app = placed("app", pick(1, clusterGroups=groups("member-1", "member-2"), **moves))
    member = fleet.member("member-1")
    member.apply(manifest("v1", "ResourceQuota", "no-pods", app, spec={"hard": {"pods": "0"}}))
    eventually(lambda: member.get("ResourceQuota", "no-pods", app).get("status", {}).get("hard"), 30)

    def has_left():
        """The API server may admit another pod before it has seen the quota."""
        for pod in member.list("Pod", app):
            member.delete("Pod", pod["metadata"]["name"], app)
        return "member-2" in running(fleet, app)

    eventually(has_left, 40, interval=0.5)
    comes_to(fleet, app, {"member-2": 1})
    assert "A copy failed there" in fleet.pennant("explain", app, "--cluster", "member-1").stdout

    edit(fleet, app, policy={"clusterGroups": groups(*MEMBERS)})
    fleet.hub.apply(web(app, "never-ready"))
    wait_for(fleet, app, "NotAvailable", "revision 1 is not stable and is available nowhere else", timeout=40)
    assert running(fleet, app) == {"member-2": 1}


def test_drain_of_two_clusters_moves_what_it_can_and_keeps_the_rest(fleet, change_cluster, placed):
    both = ["member-1", "member-2"]
    moves = placed("moves", pick(1, clusterGroups=groups(*both, "member-3")))
    stuck = placed("stuck", {**DIVIDED, "placementType": "PickFixed", "clusterNames": both}, replicas=2)
    before = running(fleet, stuck)
    for member in both:
        change_cluster(member, taints=None)  # so that it is uncordoned afterwards

    preview = [row.split()[:5] for row in fleet.pennant("drain", *both, "--dry-run").stdout.splitlines()]
    assert ["member-1", moves, "Moves", "to", "member-3"] in preview
    assert [row[2] for row in preview if row[1:2] == [stuck]] == ["Stuck", "Stuck"]

    drained = fleet.pennant("drain", *both, "--no-wait", check=False)
    assert drained.returncode == 1 and "`pennant uncordon member-2` calls the drain off" in drained.stderr
    comes_to(fleet, moves, {"member-3": 1})
    eventually(lambda: status_of(fleet, stuck)["rollout"].get("stranded") == both)
    comes_to(fleet, stuck, before)
    taints = [fleet.hub.get("MemberCluster", member)["spec"]["taints"] for member in both]
    assert [[taint["key"] for taint in each] for each in taints] == [["pennant.dev/drained"]] * 2
