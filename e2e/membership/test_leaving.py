import json

import pytest

from e2e.membership.support import (
    cluster,
    deliver,
    home,
    identity_of,
    is_shut_out,
    one_line_error,
    state,
    wait_until_in,
    with_token,
    work,
)
from e2e.support.objects import CRP, condition, config_map, is_true, manifest
from e2e.support.waiting import consistently, eventually


def check_leaving(fleet, guest, name, leave):
    deliver(fleet, name, name, config_map(name))
    uid, token = guest.get("ConfigMap", name)["metadata"]["uid"], identity_of(guest)["token"]

    leave()

    assert cluster(fleet, name) is None
    kept = guest.get("ConfigMap", name)["metadata"]
    assert kept["uid"] == uid
    assert "pennant.dev" not in json.dumps([kept.get("labels"), kept.get("annotations")])
    assert guest.list("AppliedWork") == []
    assert is_shut_out(with_token(fleet.hub, token), name)
    eventually(lambda: fleet.hub.list("Work", home(name)) == [])
    eventually(lambda: not {"token", "recovery-token", "private-key"} & identity_of(guest).keys())
    assert (fleet.hub.get("Namespace", home(name)) or {"status": {}})["status"].get("phase") != "Active"


def test_leaving_either_way_keeps_workloads_revokes_access_and_frees_the_name(fleet, guest, name):
    fleet.join(guest, name)
    check_leaving(fleet, guest, name, lambda: fleet.pennant("leave", name))

    fleet.pennant("join", name, f"--member-kubeconfig={guest.kubeconfig}", "--no-deploy")

    wait_until_in(fleet, name)
    check_leaving(fleet, guest, name, lambda: fleet.kubectl("delete", "membercluster", name, "--timeout=20s"))


def test_cleanup_previews_then_removes(fleet, guest, name):
    fleet.join(guest, name)
    precious = config_map(f"{name}-kept", annotations={"pennant.dev/keep": "true"})
    deliver(fleet, name, name, config_map(name), precious)

    preview = fleet.pennant("leave", name, "--cleanup", "--dry-run").stdout
    assert [line.split()[3:5] for line in preview.splitlines()[1:3]] == [
        [f"default/{name}", "deleted"],
        [f"default/{name}-kept", "stays"],
    ]
    unanswered = fleet.pennant("leave", name, "--cleanup", check=False)
    assert unanswered.returncode == 1 and "--yes" in unanswered.stderr
    found = cluster(fleet, name)
    assert found["spec"]["leavePolicy"] == "Keep" and "deletionTimestamp" not in found["metadata"]

    fleet.pennant("leave", name, "--cleanup", input="y\n")

    assert guest.get("ConfigMap", name) is None
    assert guest.get("ConfigMap", f"{name}-kept")


def test_a_blocked_cleanup_names_the_object_and_can_be_given_up(fleet, guest, name):
    fleet.join(guest, name)
    deliver(fleet, name, name, config_map(name))
    guest.patch("ConfigMap", name, {"metadata": {"finalizers": ["example.com/hold"]}})

    # The command may run out of time before the agent has answered.
    leave = "leave", name, "--cleanup", "--yes", "--timeout=2s"
    eventually(lambda: "example.com/hold" in one_line_error(fleet.pennant(*leave, check=False)), 30)
    assert state(fleet, name, "Stalled") == ("True", "LeaveBlocked")
    # A cleanup that is under way is not asked about again.
    assert "example.com/hold" in one_line_error(fleet.pennant("leave", name, "--timeout=2s", check=False))
    fleet.pennant("leave", name, "--keep")
    assert guest.get("ConfigMap", name)["metadata"]["finalizers"] == ["example.com/hold"]


def test_a_suspended_member_holds_a_cleanup_and_still_gets_tokens(fleet, guest, name):
    fleet.join(guest, name)
    deliver(fleet, name, name, config_map(name))
    fleet.hub.patch("MemberCluster", name, {"spec": {"suspend": True, "leavePolicy": "Cleanup"}})

    fleet.hub.delete("MemberCluster", name)

    eventually(lambda: "suspended" in condition(cluster(fleet, name), "Stalled")["message"])
    assert guest.get("ConfigMap", name)
    due = {"issued": "2000-01-01T00:00:00Z", "expires": "2000-01-01T00:10:00Z"}
    token = identity_of(guest)["token"]
    fleet.hub.patch("Work", "membership", {"spec": {"membership": {"credential": due}}}, home(name))
    eventually(lambda: identity_of(guest)["token"] != token)

    fleet.hub.patch("MemberCluster", name, {"spec": {"suspend": False}})
    eventually(lambda: cluster(fleet, name) is None)
    assert guest.get("ConfigMap", name) is None


def test_cleanup_spares_what_was_protected_while_the_member_took_no_changes(fleet, guest, name):
    def write(work_name, annotations=None, **spec):
        written = work(name, work_name, config_map(f"{name}-{work_name}", annotations=annotations))
        fleet.hub.apply(written | {"spec": written["spec"] | spec})

    fleet.join(guest, name)
    for each in ("annotated", "orphaned", "compared", "plain"):
        deliver(fleet, name, each, config_map(f"{name}-{each}"))
    fleet.agent(name).stop()
    write("annotated", {"pennant.dev/keep": "true"})
    write("orphaned", deleteOption={"propagationPolicy": "Orphan"})
    write("compared", applyStrategy={"type": "ReportDiff"})
    fleet.hub.patch("MemberCluster", name, {"spec": {"leavePolicy": "Cleanup"}})
    fleet.hub.delete("MemberCluster", name)
    eventually(lambda: fleet.hub.get("Work", "membership", home(name))["spec"]["membership"]["cleanup"])

    fleet.agent(name).start()
    eventually(lambda: cluster(fleet, name) is None, 30)
    names = [each["metadata"]["name"] for each in guest.list("ConfigMap", "default")]
    left = {each.removeprefix(f"{name}-") for each in names if each.startswith(name)}
    assert left == {"annotated", "orphaned", "compared"}


def test_force_clears_a_dead_member_and_lists_what_was_abandoned(fleet, scripted, name):
    agent = scripted(name, leaseDurationSeconds=2).join()
    with agent.beating():
        fleet.hub.apply(work(name, "by-hand", config_map("by-hand")))
        fleet.place(name, config_map("placed", name), on=[name], wait=False)
        eventually(lambda: "placed" in json.dumps([w["spec"] for w in fleet.hub.list("Work", home(name))]))
    fleet.hub.delete(CRP, name)
    hold = {"metadata": {"finalizers": ["example.com/hostile"]}}
    agent.client.patch("Lease", "pennant-heartbeat", hold, home(name))

    message = one_line_error(fleet.pennant("leave", name, check=False))
    assert "silent" in message and "--force" in message
    assert "--force" in condition(cluster(fleet, name), "Stalled")["message"]

    said = fleet.pennant("leave", name, "--force").stdout

    assert "abandoned" in said and "default/by-hand" in said and f"{name}/placed" in said
    assert is_shut_out(agent.client, name)
    eventually(lambda: fleet.hub.get(CRP, name) is None)
    eventually(lambda: fleet.hub.get("Namespace", home(name)) is None, 30)


def test_a_cluster_that_never_joined_leaves_at_once(fleet, scripted, name):
    agent = scripted(name)

    fleet.pennant("leave", name, "--timeout=10s")

    assert is_shut_out(agent.join_client, name)


def test_force_follows_the_leave_policy_of_a_cluster_that_is_not_ready(fleet, scripted, name):
    scripted(name)
    fleet.hub.patch("MemberCluster", name, {"spec": {"leavePolicy": "Cleanup"}})

    unanswered = fleet.pennant("leave", name, "--force", check=False)

    assert unanswered.returncode == 1 and "a cleanup needs an answer" in unanswered.stderr
    assert "deletionTimestamp" not in cluster(fleet, name)["metadata"]
    fleet.pennant("leave", name, "--force", "--yes")


def test_the_hub_can_be_its_own_member_and_leave(fleet, name):
    fleet.join(fleet.hub, name)
    fleet.place(name, config_map("source", name), on=[name, "member-1"])
    source = fleet.hub.get("ConfigMap", "source", name)["metadata"]

    fleet.pennant("leave", name, "--cleanup", "--yes")

    assert fleet.hub.get("ConfigMap", "source", name)["metadata"] == source
    fleet.helm("uninstall", "pennant-agent", "--namespace=pennant-system")
    fleet.hub.apply(config_map("source", name, {"after": "leaving"}))
    eventually(lambda: fleet.members[0].get("ConfigMap", "source", name)["data"] == {"after": "leaving"})
    fleet.hub.delete(CRP, name)


@pytest.mark.parametrize(
    ("api_version", "kind"),
    [("pennant.dev/v1beta1", "Work"), ("work.open-cluster-management.io/v1", "ManifestWork")],
)
def test_deleting_a_hand_written_work_withdraws_its_objects(fleet, name, api_version, kind):
    member, spec = fleet.members[0], {"workload": {"manifests": [config_map(name)]}}
    fleet.hub.apply(manifest(api_version, kind, name, home(member.name), spec=spec))
    fleet.hub.apply(manifest(api_version, kind, name, "default", spec=spec))
    eventually(lambda: fleet.hub.get(kind, name, home(member.name))["metadata"]["finalizers"])
    eventually(lambda: member.get("ConfigMap", name))

    fleet.hub.delete(kind, name, home(member.name))

    eventually(lambda: fleet.hub.get(kind, name, home(member.name)) is None)
    assert member.get("ConfigMap", name) is None
    assert "finalizers" not in fleet.hub.get(kind, name, "default")["metadata"]


def test_deleting_the_cluster_namespace_is_no_order(fleet, guest, name):
    agent = fleet.join(guest, name)
    deliver(fleet, name, name, config_map(name))
    uid = guest.get("ConfigMap", name)["metadata"]["uid"]

    fleet.hub.delete("Namespace", home(name))

    eventually(lambda: fleet.hub.get("Work", name, home(name)) is None, 30)
    consistently(lambda: guest.get("ConfigMap", name)["metadata"]["uid"] == uid, 0.5)
    agent.stop()


def test_deleting_pennants_crds_is_no_order_and_a_reinstall_adopts(fleet, name):
    member = fleet.members[0]
    deliver(fleet, member.name, name, config_map(name))
    uid = member.get("ConfigMap", name)["metadata"]["uid"]
    exported = cluster(fleet, member.name)["spec"]
    fleet.hub.patch("MemberCluster", member.name, {"spec": {"leavePolicy": "Cleanup"}})

    fleet.kubectl("delete", "crd", "memberclusters.pennant.dev", "works.pennant.dev", "--timeout=30s")

    consistently(lambda: member.get("ConfigMap", name)["metadata"]["uid"] == uid, 0.5)
    fleet.pennant("init", "--no-deploy")
    fleet.hub.apply(manifest("pennant.dev/v1beta1", "MemberCluster", member.name, spec=exported))
    fleet.hub.apply(work(member.name, name, config_map(name)))
    eventually(lambda: is_true(cluster(fleet, member.name), "Ready"), 45)
    eventually(lambda: is_true(fleet.hub.get("Work", name, home(member.name)), "Applied"), 45)
    assert member.get("ConfigMap", name)["metadata"]["uid"] == uid
