import json
import time
from datetime import timedelta

import pytest

from e2e.membership.support import API, cluster, deliver, home, state, taints, wait_until_in
from e2e.support.audit import HUB
from e2e.support.objects import condition, config_map, custom_kind, manifest, namespace
from e2e.support.proxy import Proxy
from e2e.support.waiting import consistently, eventually
from pennant_cli.operations.leases import renewed_at

READY = ("True", "ClusterReady")
SILENT = ("Unknown", "Unreachable")


def status(fleet, name):
    return cluster(fleet, name)["status"]


def events(fleet, name):
    return [e["reason"] for e in fleet.hub.list("Event.", "default", fields=f"involvedObject.name={name}")]


def add_node(member, name, *, ready=True, **spec):
    offered = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    conditions = [{"type": "Ready", "status": str(ready)}]
    node_status = {"capacity": offered | {"cpu": "5"}, "allocatable": offered, "conditions": conditions}
    member.create(manifest("v1", "Node", name, spec=spec, status=node_status))


def container(name, cpu, **more):
    return {"name": name, "image": "example.invalid/app", "resources": {"requests": {"cpu": cpu}}, **more}


def test_capacity_is_counted_as_the_scheduler_counts_it(fleet, guest, name):
    guest.apply(namespace(name))
    eventually(lambda: guest.get("ServiceAccount", "default", name))
    add_node(guest, "usable")
    add_node(guest, "cordoned", unschedulable=True)
    add_node(guest, "down", ready=False)
    guest.apply(
        manifest("node.k8s.io/v1", "RuntimeClass", name, handler="vm", overhead={"podFixed": {"cpu": "50m"}})
    )
    pods = {
        "sidecar-then-init": {
            "nodeName": "usable",
            "runtimeClassName": name,
            "initContainers": [container("sidecar", "200m", restartPolicy="Always"), container("init", "1")],
            "containers": [container("app", "500m")],
        },
        "finishing": {"nodeName": "usable", "containers": [container("app", "2")]},
        "elsewhere": {"nodeName": "cordoned", "containers": [container("app", "100m")]},
        "waiting": {"containers": [container("app", "300m")]},
    }
    for pod, spec in pods.items():
        guest.create(manifest("v1", "Pod", pod, name, spec=spec))

    fleet.join(guest, name)

    found = status(fleet, name)
    assert found["nodeSummary"] == {"totalNum": 3, "readyNum": 2}
    assert found["resourceSummary"]["allocatable"] == {"cpu": "4", "memory": "8Gi", "pods": "110"}
    assert found["resourceSummary"]["allocated"] == {"cpu": "3350m", "pods": "3"}
    assert found["resourceSummary"]["allocating"] == {"cpu": "300m", "pods": "1"}
    assert found["kubernetesVersion"] == guest.request("GET", "/version")["gitVersion"]
    assert {key.removeprefix("pennant.dev/"): value for key, value in found["properties"].items()} == {
        "node-count": "3",
        "total-cpu": "5",
        "allocatable-cpu": "4",
        "available-cpu": "750m",
        "total-memory": "8Gi",
        "allocatable-memory": "8Gi",
        "available-memory": "8Gi",
    }

    guest.patch("Pod", "finishing", {"status": {"phase": "Succeeded"}}, name, subresource="status")
    eventually(lambda: status(fleet, name)["properties"]["pennant.dev/available-cpu"] == "2750m")
    guest.delete("Node", "usable")
    eventually(lambda: status(fleet, name)["properties"]["pennant.dev/available-cpu"] == "0")


def test_apis_follow_crds_and_outlast_a_broken_group(fleet, name):
    member, group = fleet.members[0], f"{name}.example.com"

    def kinds():
        entries = status(fleet, member.name)["apiEnablements"]
        return {(entry["groupVersion"], r["kind"]) for entry in entries for r in entry["resources"]}

    broken = {"group": f"broken.{group}", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}
    broken |= {"service": {"namespace": "default", "name": "absent"}, "insecureSkipTLSVerify": True}
    member.apply(manifest("apiregistration.k8s.io/v1", "APIService", f"v1.broken.{group}", spec=broken))
    try:
        member.apply(custom_kind("Toy", group, scope="Cluster"))
        eventually(lambda: {(f"{group}/v1", "Toy"), ("apps/v1", "Deployment"), ("v1", "Pod")} <= kinds())
        assert state(fleet, member.name) == READY
    finally:
        member.delete("APIService", f"v1.broken.{group}")
        member.delete("CustomResourceDefinition", f"toys.{group}")
    eventually(lambda: (f"{group}/v1", "Toy") not in kinds())


@pytest.fixture
def member(fleet):
    """member-1, whose spec is put back afterwards."""
    yield fleet.members[0]
    fleet.hub.patch("MemberCluster", "member-1", {"spec": {"leaseDurationSeconds": None, "suspend": False}})


def test_an_idle_member_writes_only_heartbeats(fleet, member):
    name = member.name
    fleet.hub.patch("MemberCluster", name, {"spec": {"leaseDurationSeconds": 3}})
    wait_until_in(fleet, name)

    def three_quiet_heartbeats():
        recording = fleet.hub.record()
        eventually(lambda: len(recording.writes(home(name), resource="leases")) >= 3)
        writes = recording.writes(home(name)) + recording.writes(HUB, name=name)
        return {write.resource for write in writes} == {"leases"}

    eventually(three_quiet_heartbeats)


def test_readiness_follows_readyz_without_flapping(fleet):
    member = fleet.members[0]
    with Proxy(member) as proxy:
        source = member.plane.service_account_kubeconfig("pennant-system", "pennant-agent")
        election = "--leader-elect=true", "--leader-elect-lease-duration=4s"
        fleet.agent(member).restart(f"--kubeconfig={proxy.kubeconfig(source)}", *election)

        def readyz(request):
            return request.path == "/readyz"

        eventually(lambda: proxy.seen(readyz))
        since = condition(cluster(fleet, member.name), "Ready")["lastTransitionTime"]
        blip = proxy.inject(500, readyz, times=1)
        eventually(lambda: blip.hits)
        consistently(lambda: state(fleet, member.name) == READY, 1.5)
        assert condition(cluster(fleet, member.name), "Ready")["lastTransitionTime"] == since

        # As when etcd is down: the agent cannot renew its leadership either, and that runs out first.
        with proxy.inject(500, lambda request: "/leases" in request.path):
            eventually(lambda: "leader Lease" in condition(cluster(fleet, member.name), "Ready")["message"])
            outage = proxy.inject(500, body="[+]ping ok\n[-]etcd failed: reason withheld")
        with outage:
            eventually(lambda: "etcd" in condition(cluster(fleet, member.name), "Ready")["message"])
            assert state(fleet, member.name) == ("False", "ClusterNotReady")
            assert taints(fleet, member.name) == ["pennant.dev/not-ready:NoSchedule"]
        eventually(lambda: state(fleet, member.name) == READY)
        assert taints(fleet, member.name) == []
        fleet.agent(member).stop()


def test_liveness_ignores_a_members_clock_that_is_ten_minutes_off(fleet, scripted, name):
    slow, fast = (scripted(f"{name}-{each}", leaseDurationSeconds=2) for each in ("slow", "fast"))

    def states():
        return {state(fleet, slow.name), state(fleet, fast.name)}

    # The first keeps beating while the second joins, which can take as long as its lease.
    with slow.join().beating(timedelta(minutes=-10)), fast.join().beating(timedelta(minutes=10)):
        eventually(lambda: states() == {READY})
        consistently(lambda: states() == {READY}, 2.5)
        for agent in (slow, fast):  # the CLI and the dashboard read the Lease themselves
            assert abs(renewed_at(agent.beat(timedelta(minutes=-10))) - time.time()) < 300

    eventually(lambda: states() == {SILENT})


def test_a_silent_member_is_unknown_and_tainted_until_it_returns(fleet, scripted, name):
    own = {"key": "team", "value": "a", "effect": "NoSchedule"}
    before = fleet.hub_daemon.metric("pennant_cluster_ready_transitions_total", status="Unknown")
    agent = scripted(name, leaseDurationSeconds=2, taints=[own]).join()

    eventually(lambda: state(fleet, name) == SILENT)
    assert taints(fleet, name) == ["team:NoSchedule", "pennant.dev/unreachable:NoSchedule"]
    eventually(
        lambda: fleet.hub_daemon.metric("pennant_cluster_ready_transitions_total", status="Unknown") > before
    )
    assert f'pennant_cluster_ready{{cluster="{name}"}} 0.0' in fleet.hub_daemon.metrics()

    with agent.beating():
        eventually(lambda: state(fleet, name) == READY)
        assert cluster(fleet, name)["spec"]["taints"] == [own]
        eventually(
            lambda: sorted(events(fleet, name)) == ["ClusterReady", "ClusterReady", "Joined", "Unreachable"]
        )
        assert fleet.hub_daemon.metric("pennant_cluster_ready", cluster=name) == 1


def test_a_hub_restart_starts_the_grace_again_and_revives_nobody(fleet, scripted, name):
    dead = scripted(f"{name}-dead", leaseDurationSeconds=2).join()
    late = scripted(name, leaseDurationSeconds=3).join()
    with late.beating():
        eventually(lambda: state(fleet, dead.name) == SILENT)
        fleet.hub_daemon.kill()
    time.sleep(3)

    fleet.hub_daemon.start()

    consistently(lambda: (state(fleet, name), state(fleet, dead.name)) == (READY, SILENT), 1)
    eventually(lambda: state(fleet, name) == SILENT)


def test_nobody_goes_unknown_because_the_hubs_api_server_was_away(fleet, member):
    name = member.name
    fleet.hub.patch("MemberCluster", name, {"spec": {"leaseDurationSeconds": 4}})
    eventually(
        lambda: (
            fleet.hub.get("Work", "membership", home(name))["spec"]["membership"]["heartbeat"]["renewMillis"]
            == 1000
        )
    )
    recording = fleet.hub.record()
    generation = wait_until_in(fleet, name)["metadata"]["generation"]

    fleet.hub.stop_api_server()
    time.sleep(2)
    fleet.hub.start_api_server()

    eventually(fleet.hub_daemon.daemon.is_ready, 30)
    consistently(lambda: state(fleet, name) == READY, 4.5)
    assert cluster(fleet, name)["metadata"]["generation"] == generation  # it was never tainted
    assert not recording.writes(HUB, resource="memberclusters", name=name)


def test_a_hostile_report_is_cut_down_and_harms_nobody(fleet, scripted, name):
    agent = scripted(name).join()
    many = {f"example.com/r{number}": "1" for number in range(5000)}
    agent.report(
        healthy=False,
        message="\x1b[2J[red]<script>" + "x" * 200_000,
        kubernetesVersion="v" * 100_000,
        credentialExpiry="9999-12-31T23:59:59Z",
        nodeSummary={"totalNum": 2**60, "readyNum": -5},
        resourceSummary={"allocatable": many | {"cpu": "1e999999999", "memory": "-1"}},
        apiEnablements=[
            {"groupVersion": "a/v1", "resources": [{"name": "a", "kind": f"K{n}"} for n in range(6000)]}
        ],
        orphans=[{"kind": "Work", "name": "n" * 500}] * 500,
    )

    eventually(lambda: state(fleet, name) == ("False", "ClusterNotReady"))
    found = status(fleet, name)
    assert len(json.dumps(found)) < 50_000
    assert "\x1b" not in condition(found, "Ready")["message"]
    assert found["properties"]["pennant.dev/allocatable-cpu"] == "0"
    assert state(fleet, "member-1") == READY


def test_a_flood_of_reports_is_coalesced(fleet, scripted, name):
    agent, recording, started = scripted(name).join(), fleet.hub.record(), time.monotonic()
    for number in range(1, 41):
        agent.report(nodeSummary={"totalNum": number})

    eventually(lambda: status(fleet, name)["nodeSummary"]["totalNum"] == 40)
    writes = recording.writes(HUB, resource="memberclusters/status", name=name)
    assert len(writes) <= 4 + time.monotonic() - started


def test_cordon_and_uncordon_change_only_their_own_taints(fleet, name):
    drained = {"key": "pennant.dev/drained", "effect": "NoExecute"}
    fleet.hub.apply(
        manifest(
            API, "MemberCluster", name, spec={"taints": [{"key": "gpu", "effect": "NoSchedule"}, drained]}
        )
    )
    eventually(lambda: cluster(fleet, name)["spec"]["taints"][1]["timeAdded"])

    assert "is cordoned" in fleet.pennant("cordon", name).stdout
    assert "already" in fleet.pennant("cordon", name).stdout
    assert taints(fleet, name)[2:] == ["pennant.dev/cordoned:NoSchedule"]
    fleet.pennant("uncordon", name)
    assert taints(fleet, name) == ["gpu:NoSchedule"]
    fleet.hub.delete("MemberCluster", name)


def test_suspend_reaches_the_agent(fleet, member, name):
    deliver(fleet, member.name, name, config_map(name))
    agent = fleet.agent(member)
    agent.stop()
    fleet.hub.patch("MemberCluster", member.name, {"spec": {"suspend": True}})
    eventually(
        lambda: fleet.hub.get("Work", "membership", home(member.name))["spec"]["membership"]["suspend"]
    )
    member.delete("ConfigMap", name)

    agent.start()

    eventually(lambda: "Suspended" in json.dumps(fleet.hub.get("Work", name, home(member.name))["status"]))
    assert member.get("ConfigMap", name) is None
    fleet.hub.patch("MemberCluster", member.name, {"spec": {"suspend": False}})
    eventually(lambda: member.get("ConfigMap", name))


def test_a_work_that_vanishes_is_listed_as_orphaned(fleet, member, name):
    deliver(fleet, member.name, name, config_map(name))

    fleet.hub_daemon.stop()
    fleet.hub.patch("Work", name, {"metadata": {"finalizers": None}}, home(member.name))
    fleet.hub.delete("Work", name, home(member.name))
    fleet.hub_daemon.start()

    def orphans():
        return [
            (each["kind"], each["name"], each["objects"]) for each in status(fleet, member.name)["orphans"]
        ]

    eventually(lambda: ("Work", name, 1) in orphans())
    assert member.get("ConfigMap", name)
