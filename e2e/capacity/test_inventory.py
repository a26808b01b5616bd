"""ClusterProfiles, and the properties that members offer."""

from pathlib import Path

from e2e.placement.support import MEMBERS, holders, remove, wait_for
from e2e.support.audit import HUB
from e2e.support.objects import condition, config_map, manifest, uid
from e2e.support.waiting import consistently, eventually

EXAMPLE = Path(__file__).parents[2] / "examples/inventory/cheapest.yaml"
CRD = Path(__file__).with_name("cluster_profiles.yaml")
SYSTEM, COST = "pennant-system", "cost.example.com"


def status(fleet, member):
    return fleet.hub.get("MemberCluster", member)["status"]


def offer(fleet, member, **properties):
    fleet.member(member).apply(config_map("pennant-properties", SYSTEM, properties))


def test_placements_select_and_sort_by_the_properties_that_members_offer(fleet):
    offer(fleet, "member-1", **{COST: "0.75", "tier": "gold", "pennant.dev_node-count": "9"})
    offer(fleet, "member-2", **{COST: "0.25\n"})
    eventually(
        lambda: [status(fleet, member)["properties"][COST] for member in MEMBERS[:2]] == ["0.75", "0.25"]
    )
    ignored = status(fleet, "member-1")["ignoredProperties"]
    assert "no quantity" in ignored["tier"] and "reserved" in ignored["pennant.dev_node-count"]

    fleet.kubectl("apply", "-f", EXAMPLE)
    wait_for(fleet, "forecasts", "Available")
    assert list(holders(fleet, "forecasts")) == ["member-2"]

    remove(fleet, "forecasts")
    for member in MEMBERS[:2]:
        fleet.member(member).delete("ConfigMap", "pennant-properties", SYSTEM)
    eventually(lambda: not any(COST in status(fleet, member)["properties"] for member in MEMBERS))


def test_members_are_published_once_the_crd_is_installed(fleet, name):
    def profile(member):
        return fleet.hub.get("ClusterProfile", member, SYSTEM)

    fleet.kubectl("apply", "-f", CRD)
    eventually(
        lambda: all(condition(profile(m), "ControlPlaneHealthy")["status"] == "True" for m in MEMBERS), 30
    )
    found = profile("member-1")
    assert found["spec"] == {"displayName": "member-1", "clusterManager": {"name": "pennant"}}
    assert found["metadata"]["labels"]["x-k8s.io/cluster-manager"] == "pennant"
    assert found["status"]["version"]["kubernetes"] == status(fleet, "member-1")["kubernetesVersion"]
    properties = {each["name"]: each["value"] for each in found["status"]["properties"]}
    assert (properties["pennant.dev/node-count"], properties["pennant.dev/total-memory"]) == ("2", "64Gi")

    for value in ("yes", None):
        fleet.hub.patch("MemberCluster", "member-1", {"metadata": {"labels": {name: value}}})
        eventually(lambda value=value: profile("member-1")["metadata"]["labels"].get(name) == value)
    fleet.hub.delete("ClusterProfile", "member-2", SYSTEM)
    eventually(lambda: condition(profile("member-2"), "Joined"))

    foreign = f"{name}-foreign"
    theirs = manifest("multicluster.x-k8s.io/v1alpha1", "ClusterProfile", foreign, SYSTEM)
    theirs = fleet.hub.create(theirs | {"spec": {"clusterManager": {"name": "other"}}})
    for each in (foreign, name):
        fleet.hub.apply(manifest("pennant.dev/v1beta1", "MemberCluster", each))
    eventually(lambda: condition(profile(name), "Joined")["status"] == "False")
    for each in (foreign, name):
        fleet.hub.delete("MemberCluster", each)
    eventually(lambda: not profile(name) and not fleet.hub.get("MemberCluster", foreign), 30)
    assert profile(foreign) == theirs

    recording = fleet.hub.record()
    consistently(
        lambda: not [w for w in recording.writes(HUB) if "profiles" in w.resource and w.name in MEMBERS]
    )

    fleet.kubectl("delete", "-f", CRD)
    fleet.kubectl("apply", "-f", CRD)
    eventually(
        lambda: condition(profile("member-1"), "Joined") and uid(profile("member-1")) != uid(found), 30
    )
    fleet.kubectl("delete", "-f", CRD)
