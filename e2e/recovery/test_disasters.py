"""The procedures of docs/how-to/backup-and-upgrade.md, on a fleet that is there to be destroyed."""

import base64
import os

import pytest

from e2e.recovery.shop import (
    flags,
    flags_on,
    orphans_of,
    password,
    password_on,
    shop,
    state_of,
    wait_until_held,
)
from e2e.selection.samples import CONFIG_MAP, override, rule
from e2e.support import etcd
from e2e.support.audit import AGENT
from e2e.support.objects import CRP, condition, config_map, is_true, manifest, namespace
from e2e.support.packed import objects_in
from e2e.support.waiting import consistently, eventually

SYSTEM, KEY = "pennant-system", "pennant-hub-key"
# In the order of restoring.
EXPORTS = {
    "key": f"secret {KEY} -n {SYSTEM}",
    "clusters": "memberclusters",
    "history": "clusterresourcesnapshots,resourcesnapshots -A",
    "overrides": "clusterresourceoverrides,resourceoverrides,clusterresourceenvelopes,resourceenvelopes -A",
    "placements": "clusterresourceplacements.pennant.dev,resourceplacements -A",
}


@pytest.fixture(scope="module")
def fleet(start_fleet):
    doomed = start_fleet("doomed", members=1)
    yield doomed
    doomed.sandbox.kill()


@pytest.fixture
def member(fleet):
    return fleet.members[0]


def export(fleet, *parts):
    return {part: fleet.kubectl("get", *EXPORTS[part].split(), "-o", "yaml").stdout for part in parts}


def restore(fleet, *exported):
    for text in exported:
        fleet.kubectl("create", "-f", "-", input=text)


def join_again(fleet, member):
    fleet.pennant("join", member.name, f"--member-kubeconfig={member.kubeconfig}", "--no-deploy")


def wait_until_joined(fleet, member):
    def joined():
        cluster = fleet.hub.get("MemberCluster", member.name)
        assert is_true(cluster, "Ready") and "joinRequest" not in cluster["spec"], cluster["status"][
            "conditions"
        ]
        return True

    eventually(joined, 40)


def assert_edits_arrive(fleet, member, name):
    fleet.hub.apply(flags(name, "edited"))
    eventually(lambda: flags_on(member, name) == "edited", 40)
    fleet.wait_until_ready(name)


def test_hub_rebuilt_from_exported_yaml_adopts_what_is_unchanged_and_holds_the_rest(fleet, member, name):
    same, changed, late = (f"{name}-{suffix}" for suffix in ("same", "changed", "late"))
    fleet.place(same, *shop(same), wait=False)
    fleet.place(changed, flags(changed, "old"))
    fleet.wait_until_ready(same)
    backup = export(fleet, "key", "clusters", "history", "placements")
    fleet.hub.apply(flags(changed, "new"), config_map("added", changed))
    fleet.place(late, flags(late, "new"))
    eventually(lambda: member.get("ConfigMap", "added", changed) and flags_on(member, changed) == "new")
    before, recording = state_of(member, same, changed, late), member.record()

    fleet.hub_daemon.kill()
    etcd.replace_data(fleet.hub.plane)
    fleet.pennant("init", "--no-deploy")
    restore(fleet, backup["key"], backup["clusters"])
    fleet.hub_daemon.start()
    join_again(fleet, member)
    wait_until_joined(fleet, member)
    eventually(lambda: orphans_of(fleet, member) >= {same, changed, late})

    fleet.hub.apply(namespace(same), *shop(same), namespace(changed), flags(changed, "old"))
    restore(fleet, backup["history"], backup["placements"])
    assert fleet.wait_until_ready(same)["status"]["observedResourceIndex"] is not None
    wait_until_held(fleet, changed)
    eventually(lambda: orphans_of(fleet, member) & {same, changed, late} == {late})
    assert state_of(member, same, changed, late) == before
    assert not recording.writes(AGENT, verb="delete")

    fleet.pennant("approve", changed)
    eventually(lambda: flags_on(member, changed) == "old" and not member.get("ConfigMap", "added", changed))
    fleet.pennant("prune", member.name, "--yes", "--only", late, "--keep")
    eventually(lambda: late not in orphans_of(fleet, member))
    assert_edits_arrive(fleet, member, same)


def test_hub_rewound_by_an_etcd_snapshot_rolls_nothing_back_until_approved(fleet, member, name, tmp_path):
    same, edited, grown, late = names = [f"{name}-{suffix}" for suffix in ("same", "edited", "grown", "late")]
    for each in (same, edited, grown):
        fleet.place(each, flags(each, "old"), password(each, "old"), wait=False)
    for each in (same, edited, grown):
        fleet.wait_until_ready(each)
    etcd.save(fleet.hub.plane, tmp_path / "hub.db")
    fleet.hub.apply(password(edited, "new"), config_map("added", grown))
    fleet.place(late, flags(late, "new"))
    eventually(lambda: password_on(member, edited) == "new" and member.get("ConfigMap", "added", grown))
    # So far ahead that a watch from here would stay silent for the whole test.
    for number in range(200):
        newest = fleet.hub.apply(config_map("padding", "default", {"number": str(number)}))
    fleet.hub.apply(flags(edited, "new"))
    eventually(lambda: flags_on(member, edited) == "new")
    before, recording = state_of(member, *names), member.record()

    etcd.replace_data(fleet.hub.plane, tmp_path / "hub.db")
    rewound = fleet.hub.apply(config_map("padding"))
    assert int(rewound["metadata"]["resourceVersion"]) < int(newest["metadata"]["resourceVersion"])
    for each in (edited, grown):
        status = wait_until_held(fleet, each)
        assert not is_true(status, "Ready")
    eventually(lambda: late in orphans_of(fleet, member), 30)
    fleet.wait_until_ready(same)

    fleet.agent(member).restart()
    fleet.hub.apply(flags(grown, "edited while held"))
    assert_edits_arrive(fleet, member, same)
    wait_until_held(fleet, grown)
    assert state_of(member, edited, grown, late).items() <= before.items()
    assert member.get("ConfigMap", "added", grown)
    assert not recording.writes(AGENT, verb="delete")

    fleet.pennant("approve", edited)
    eventually(lambda: (flags_on(member, edited), password_on(member, edited)) == ("old", "old"))
    fleet.wait_until_ready(edited)
    fleet.pennant("approve", grown)
    eventually(lambda: not member.get("ConfigMap", "added", grown))
    assert_edits_arrive(fleet, member, edited)


def _key_ids(fleet, name):
    snapshots = fleet.hub.list("ClusterResourceSnapshot", labels=f"pennant.dev/placement={name}")
    stored = [obj for snapshot in snapshots for obj in objects_in(snapshot)]
    return {obj["encrypted"].split(".")[1] for obj in stored if "encrypted" in obj}


def _pin(fleet, name, revision):
    fleet.hub.patch(CRP, name, {"spec": {"strategy": {"revision": revision}}})


def test_rotated_hub_key_opens_old_revisions_and_a_lost_one_costs_only_history(fleet, member, name):
    fleet.place(name, password(name, "first"))
    eventually(lambda: member.get("Secret", "password", name))
    first = int(fleet.wait_until_ready(name)["status"]["observedResourceIndex"])
    old = fleet.hub.get("Secret", KEY, SYSTEM)["data"]["encryption"]
    rotated = {"encryption-old": old, "encryption": base64.b64encode(os.urandom(32)).decode()}
    fleet.hub.patch("Secret", KEY, {"data": rotated}, SYSTEM)
    fleet.hub_daemon.restart()
    fleet.hub.apply(password(name, "second"))
    eventually(lambda: password_on(member, name) == "second")
    assert len(_key_ids(fleet, name)) == 2
    _pin(fleet, name, first)
    eventually(lambda: password_on(member, name) == "first")
    _pin(fleet, name, None)
    eventually(lambda: password_on(member, name) == "second")
    before = state_of(member, name)

    fleet.hub.delete("Secret", KEY, SYSTEM)
    fleet.hub_daemon.restart()
    eventually(lambda: len(_key_ids(fleet, name)) == 3)
    _pin(fleet, name, first)
    eventually(lambda: condition(fleet.hub.get(CRP, name), "Stalled")["reason"] == "RevisionUnavailable")
    _pin(fleet, name, None)
    fleet.wait_until_ready(name)
    assert state_of(member, name) == before


def test_deleting_the_hubs_crds_leaves_every_workload_and_a_reinstall_adopts_them(fleet, member, name):
    overriding = rule(("replace", "/data/value", "overridden"))
    fleet.place(name, *shop(name), override("flags", name, CONFIG_MAP | {"name": "flags"}, overriding))
    by_hand = {"workload": {"manifests": [config_map("by-hand", name)]}}
    home = f"pennant-cluster-{member.name}"
    fleet.hub.apply(manifest("pennant.dev/v1beta1", "Work", name, home, spec=by_hand))
    eventually(lambda: member.get("ConfigMap", "by-hand", name) and flags_on(member, name) == "overridden")
    eventually(lambda: fleet.hub.get("Work", name, home)["metadata"]["finalizers"])
    backup = export(fleet, "clusters", "overrides", "placements")
    before, recording = state_of(member, name), member.record()

    # One by one, so that each deletion meets controllers that could still pass it on.
    for plural in ("resourceoverrides", "clusterresourceplacements", "memberclusters"):
        fleet.kubectl("delete", "crd", f"{plural}.pennant.dev", "--timeout=30s")
        consistently(lambda: state_of(member, name) == before, 0.7)
    fleet.kubectl("delete", "crd", "-l", "app.kubernetes.io/part-of=pennant", "--timeout=30s")

    fleet.pennant("init", "--no-deploy")
    restore(fleet, *backup.values())
    fleet.wait_until_ready(name, 60)
    eventually(lambda: name in orphans_of(fleet, member), 30)  # the hand-written Work
    assert state_of(member, name) == before
    assert not recording.writes(AGENT, verb="delete")
    fleet.hub.delete("Service", "web", name)
    eventually(lambda: not member.get("Service", "web", name), 30)


def test_deleting_the_members_crd_leaves_every_workload_and_a_reinstall_adopts_them(fleet, member, name):
    fleet.place(name, *shop(name))
    before = state_of(member, name)

    member.kubectl("delete", "crd", "appliedworks.pennant.dev", "--timeout=30s")
    eventually(lambda: not is_true(fleet.hub.get(CRP, name), "Ready"))
    assert state_of(member, name) == before

    join_again(fleet, member)
    wait_until_joined(fleet, member)
    fleet.wait_until_ready(name, 40)
    assert state_of(member, name) == before
    fleet.hub.delete("Service", "web", name)
    eventually(lambda: not member.get("Service", "web", name))


def test_uninstalling_both_charts_leaves_every_workload_and_a_reinstall_adopts_them(fleet, member, name):
    fleet.place(name, *shop(name))
    before, recording = state_of(member, name), member.record()

    fleet.helm("uninstall", "pennant-hub", "-n", SYSTEM)
    consistently(lambda: state_of(member, name) == before, 0.7)
    member.helm("uninstall", "pennant-agent", "-n", SYSTEM)
    # Helm would have ended their pods.
    fleet.hub_daemon.stop()
    fleet.agent(member).stop()
    assert state_of(member, name) == before

    fleet.pennant("init", "--no-deploy")
    fleet.hub_daemon.start()
    join_again(fleet, member)
    fleet.agent(member).start()
    wait_until_joined(fleet, member)
    fleet.wait_until_ready(name)
    assert state_of(member, name) == before
    assert not recording.writes(AGENT, verb="delete")
    assert_edits_arrive(fleet, member, name)
