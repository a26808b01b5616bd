"""Revisions: when they are made, how large they may be, and what they hide."""

import base64
import json
import random
import time
from collections import Counter

import pytest
import yaml

from e2e.placement.support import (
    AT_ONCE,
    SNAPSHOT,
    edit,
    holders,
    remove,
    snapshots_of,
    status_of,
    wait_for,
    works_of,
)
from e2e.support.audit import AGENT, HUB
from e2e.support.client import ApiError
from e2e.support.objects import CRP, config_map, custom_kind, manifest, namespace, placement
from e2e.support.packed import as_text, manifests_in, objects_in
from e2e.support.waiting import consistently, eventually

KIB, MIB = 2**10, 2**20


def filler(size, seed=0):
    return random.Random(seed).randbytes(size // 2).hex()


def flags_on(fleet, name):
    return fleet.member("member-1").get("ConfigMap", "flags", name)["data"]["key"]


def test_equal_content_makes_no_revision_and_history_is_bounded(fleet, name):
    fleet.place(name, config_map("flags", name), on=["member-1"], revisionHistoryLimit=2)
    fleet.hub.patch("ConfigMap", "flags", {"metadata": {"finalizers": ["example.com/hold"]}}, name)
    consistently(lambda: list(snapshots_of(fleet, name)) == ["0-snapshot"], 0.7)
    for revision in (1, 2, 3):
        fleet.hub.apply(config_map("flags", name, {"key": str(revision)}))
        wait_for(fleet, name, "Available", revision=revision)
    eventually(lambda: list(snapshots_of(fleet, name)) == ["0-snapshot", "2-snapshot", "3-snapshot"])
    fleet.hub.patch(CRP, name, {"spec": {"strategy": {"stableAfterSeconds": 0}}})  # so revision 0 is let go
    eventually(lambda: list(snapshots_of(fleet, name)) == ["2-snapshot", "3-snapshot"])
    with pytest.raises(ApiError, match="immutable"):
        fleet.hub.patch(SNAPSHOT, f"{name}-3-snapshot", {"spec": {"packed": ""}})


def test_steady_edits_are_spaced_and_never_starved(fleet, name):
    fleet.place(name, config_map("flags", name, {"key": "0"}), on=["member-1"])
    started, seen, number = time.monotonic(), set(), 0
    while len(seen) < 4:
        assert time.monotonic() - started < 30, seen
        number += 1
        fleet.hub.apply(config_map("flags", name, {"key": str(number)}))
        seen.add(flags_on(fleet, name))
    eventually(lambda: flags_on(fleet, name) == str(number))
    newest = max(int(key.partition("-")[0]) for key in snapshots_of(fleet, name))
    assert newest <= (time.monotonic() - started) / 0.5 + 1


def test_large_objects_and_a_large_set_arrive(fleet, name):
    group = f"{name}.example.com"
    schema = {"type": "object", "description": filler(700 * KIB)}
    crd = custom_kind("Giant", group, schema=schema)
    full = base64.b64encode(random.Random(1).randbytes(MIB - 16)).decode()
    objects = [
        config_map("flags", name, {"key": filler(MIB - 16)}),
        manifest("v1", "Secret", "full", name, data={"key": full}),
        *(config_map(f"bulk-{n}", name, {"key": filler(370 * KIB, n)}) for n in range(50)),
    ]
    placing = placement(name, on=["member-1"])
    selector = {"group": "apiextensions.k8s.io", "version": "v1", "kind": crd["kind"]}
    placing["spec"]["resourceSelectors"].append({**selector, "name": f"giants.{group}"})
    fleet.hub.apply(namespace(name), crd, *objects, placing)
    fleet.wait_until_ready(name, 60)

    member = fleet.member("member-1")
    for obj in objects:
        assert member.get(obj["kind"], obj["metadata"]["name"], name)["data"] == obj["data"]
    assert member.get(crd["kind"], f"giants.{group}")["spec"]["versions"][0]["schema"] == {
        "openAPIV3Schema": schema
    }
    master = fleet.hub.get(SNAPSHOT, f"{name}-0-snapshot")
    assert int(master["metadata"]["annotations"]["pennant.dev/number-of-parts"]) > 20
    remove(fleet, name)
    assert (snapshots_of(fleet, name), works_of(fleet, name)) == ({}, [])
    fleet.hub.delete(crd["kind"], f"giants.{group}")


def test_object_that_moves_to_another_part_is_not_touched(fleet, name):
    small = {"key": filler(50 * KIB)}
    fleet.place(name, config_map("bulk", name, small), config_map("flags", name, small), on=["member-1"])
    member = fleet.member("member-1")
    before = member.get("ConfigMap", "flags", name)["metadata"]
    for revision, (size, is_split) in enumerate([(100 * KIB, True), (2, False)], start=1):
        fleet.hub.apply(config_map("bulk", name, {"key": filler(size)}))
        wait_for(fleet, name, "Available", revision=revision)
        eventually(lambda is_split=is_split: (len(works_of(fleet, name)) > 1) == is_split)
        assert member.get("ConfigMap", "flags", name)["metadata"] == before


def test_object_over_the_limit_is_refused_by_name(fleet, name):
    fleet.place(name, config_map("flags", name), on=["member-1"])
    fleet.hub.create(config_map("quotes", name, {"key": '"' * (800 * KIB)}))
    assert (
        "1.4 MiB"
        in wait_for(fleet, name, "TooLarge", f"ConfigMap {name}/quotes")["conditions"][-1]["message"]
    )
    assert list(holders(fleet, name)) == ["member-1"]
    fleet.hub.delete("ConfigMap", "quotes", name)
    wait_for(fleet, name, "Available", revision=0)


def part_with(fleet, name, value):
    """The one stored part that has a ConfigMap with this value."""
    [part] = [each for each in snapshots_of(fleet, name).values() if value in json.dumps(objects_in(each))]
    return part


def copy_of(obj, name, **annotations):
    metadata = {field: obj["metadata"].get(field) for field in ("namespace", "labels")}
    metadata |= {"name": name, "annotations": obj["metadata"]["annotations"] | annotations}
    return {key: obj[key] for key in ("apiVersion", "kind", "spec")} | {"metadata": metadata}


def test_an_edit_writes_one_part_and_revisions_share_the_others(fleet, name):
    maps = [config_map(f"bulk-{n:02}", name, {"key": filler(20 * KIB, n)}) for n in range(30)]
    login = manifest("v1", "Secret", "login", name, stringData={"password": f"marker-{name}"})
    strategy, member = {"stableAfterSeconds": 0}, fleet.member("member-1")
    fleet.place(name, *maps, login, on=[member.name], revisionHistoryLimit=2, strategy=strategy)
    first = snapshots_of(fleet, name).keys() - {"0-snapshot"}
    assert len(first) >= 5

    for revision in (1, 2, 3):
        on_hub, on_member = fleet.hub.record(), member.record()
        fleet.hub.apply(config_map("bulk-07", name, {"key": filler(20 * KIB, 100 + revision)}))
        wait_for(fleet, name, "Available", revision=revision)
        eventually(lambda: len(works_of(fleet, name)) == 1 + len(first))

        def stored(on_hub=on_hub):
            ours = [w for w in on_hub.writes("serviceaccount") if w.name.startswith(name)]
            return Counter(w.resource for w in ours if w.verb != "delete" and "placements" not in w.resource)

        eventually(
            lambda: stored() - Counter({"works/status": 9}) == {"clusterresourcesnapshots": 2, "works": 2}
        )
        assert [w.name for w in on_member.writes(AGENT) if name in w.uri] == ["bulk-07"]
    kept = eventually(lambda: len(now := snapshots_of(fleet, name)) == 2 + len(first) + 1 and now)
    assert {"2-snapshot", "3-snapshot"} < kept.keys() and len(first - kept.keys()) == 1

    [head] = [work for work in works_of(fleet, name) if "status" in work]
    assert manifests_in(head) == [] and head["status"].keys() == {"conditions", "counts"}
    for selection in ([head["metadata"]["name"]], ["--placement", name]):
        text = fleet.pennant("get", "works", *selection, "-o", "yaml").stdout
        [shown] = (found := yaml.safe_load(text)).get("items", [found])
        held = {each["metadata"]["name"]: each for each in shown["spec"]["workload"]["manifests"]}
        assert held.keys() == {name, "login", *(each["metadata"]["name"] for each in maps)}
        assert held["login"]["x-pennant"] == {"sealed": "(redacted)"}
    changed = json.dumps(config_map("bulk-20", name, {"key": "new"}))
    [planned] = json.loads(fleet.pennant("plan", "-f", "-", "-o", "json", input=changed).stdout)["placements"]
    assert [change["object"] for change in planned["groups"][0]["changes"]] == [f"ConfigMap {name}/bulk-20"]

    fleet.hub_daemon.restart()  # so that the older revision is read from its parts
    fleet.agent(member).restart()
    on_hub = fleet.hub.record()
    edit(fleet, name, strategy={"revision": 2})
    wait_for(fleet, name, "Available", "pinned", revision=2)
    assert member.get("ConfigMap", "bulk-07", name)["data"]["key"] == filler(20 * KIB, 102)
    assert len([w for w in on_hub.writes(HUB, verb="create") if w.name.startswith(f"{name}-")]) <= 1
    remove(fleet, name)


def test_hub_recovers_from_a_crash_between_parts_and_from_a_lost_part(fleet, name):
    bulk, old, new = (filler(200 * KIB, seed) for seed in range(3))
    objects = config_map("bulk", name, {"key": bulk}), config_map("flags", name, {"key": old})
    fleet.place(name, *objects, on=["member-1"])
    before = holders(fleet, name)
    fleet.hub_daemon.kill()
    stray = copy_of(part_with(fleet, name, old), f"{name}-part-0", **{"pennant.dev/part-hash": "0"})
    [part] = [work for work in works_of(fleet, name) if bulk in json.dumps(manifests_in(work))]
    stray_work = copy_of(part, f"{part['metadata']['name']}0")
    fleet.hub.create(stray)
    fleet.hub.create(stray_work)
    fleet.hub.delete("Work", part["metadata"]["name"], part["metadata"]["namespace"])
    fleet.hub.apply(config_map("flags", name, {"key": new}))
    fleet.hub_daemon.start()
    wait_for(fleet, name, "Available", revision=1)
    assert flags_on(fleet, name) == new and fleet.member("member-1").get("ConfigMap", "bulk", name)
    eventually(lambda: "part-0" not in snapshots_of(fleet, name))
    eventually(lambda: stray_work["metadata"]["name"] not in json.dumps(works_of(fleet, name)))

    fleet.hub_daemon.kill()
    fleet.hub.delete(SNAPSHOT, part_with(fleet, name, old)["metadata"]["name"])
    edit(fleet, name, strategy={"revision": 0})
    fleet.hub_daemon.start()
    wait_for(fleet, name, "RevisionUnavailable", "revision 0")
    assert (holders(fleet, name), flags_on(fleet, name)) == (before, new)

    # Every revision has this part. The next one writes it again, whether it is lost or damaged.
    for latest, is_damaged in ((2, False), (3, True)):
        fleet.hub_daemon.kill()
        shared = part_with(fleet, name, bulk)
        fleet.hub.delete(SNAPSHOT, shared["metadata"]["name"])
        if is_damaged:
            fleet.hub.create(copy_of(shared, shared["metadata"]["name"]) | {"spec": {"packed": "damaged"}})
            fleet.hub.apply(config_map("more", name))
        edit(fleet, name, strategy={"revision": 1})
        fleet.hub_daemon.start()
        eventually(lambda latest=latest: status_of(fleet, name)["rollout"]["latestRevision"] == latest, 30)
        wait_for(fleet, name, "Available", "pinned", revision=1)
        assert part_with(fleet, name, bulk)["spec"] == shared["spec"]
    assert (holders(fleet, name), flags_on(fleet, name)) == (before, new)

    # With no revision whole, a doubtful removal is still held.
    fleet.hub_daemon.kill()
    fleet.hub.delete(SNAPSHOT, shared["metadata"]["name"])
    fleet.hub.delete("ConfigMap", "flags", name)
    [selector] = fleet.hub.get(CRP, name)["spec"]["resourceSelectors"]
    edit(fleet, name, strategy={"revision": None}, resourceSelectors=[selector, selector | {"name": "typo"}])
    fleet.hub_daemon.start()
    eventually(lambda: status_of(fleet, name).get("pendingApprovals"), 30)
    assert holders(fleet, name) == before
    remove(fleet, name)


def test_secret_value_is_found_only_in_secrets(fleet, name):
    markers = [f"marker-{name}-{word}" for word in ("first", "second", "drifted")]
    strategy = {**AT_ONCE, "applyStrategy": {"type": "ClientSideApply", "whenToApply": "IfNotDrifted"}}
    member = fleet.member("member-1")
    fleet.place(name, config_map("flags", name), on=["member-1"], strategy=strategy)
    for marker in markers[:2]:
        secret = manifest("v1", "Secret", "login", name, stringData={"password": marker})
        fleet.kubectl("apply", "-f", "-", input=json.dumps(secret))
        encoded = base64.b64encode(marker.encode()).decode()
        eventually(lambda e=encoded: (member.get("Secret", "login", name) or {})["data"] == {"password": e})
    member.patch("Secret", "login", {"stringData": {"password": markers[2]}}, name)
    eventually(lambda: status_of(fleet, name)["placementStatuses"][0]["driftedPlacements"])

    commands = [["status", name], ["explain", name], ["render", name, "--cluster=member-1"]]
    commands += [["rollout", "history", name], ["get", "works", "-o", "yaml"]]
    places = {
        "snapshots": as_text([*snapshots_of(fleet, name).values()]),
        "works": as_text(works_of(fleet, name)),
        "status": json.dumps(status_of(fleet, name)),
        "events": json.dumps([cluster.list("Event.") for cluster in (fleet.hub, member)]),
        "inventory": json.dumps(member.list("AppliedWork")),
        "metadata": json.dumps(member.get("Secret", "login", name)["metadata"]),
        "daemons": "".join(each.logs() + each.metrics() for each in (fleet.hub_daemon, fleet.agent(member))),
        "commands": "".join(fleet.pennant(*command, check=False).stdout for command in commands),
    }
    assert all("login" in places[place] for place in ("snapshots", "works", "status", "commands"))
    for marker in markers:
        # Inside a longer base64 text, the marker may start at any of three offsets.
        forms = [marker, *(base64.b64encode(marker[skip:].encode()).decode()[:24] for skip in range(3))]
        assert [place for place, text in places.items() if any(form in text for form in forms)] == []
