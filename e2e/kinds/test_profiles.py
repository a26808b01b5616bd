"""KindProfiles, from the hub to the verdict on a member."""

from e2e.support.audit import AGENT, HUB
from e2e.support.objects import CRP, condition
from e2e.support.packed import entries_of
from e2e.support.waiting import eventually

HOME = "pennant-cluster-member-1"


def test_a_profile_judges_existing_objects_again_and_a_bad_one_harms_only_its_kind(fleet, pools, name):
    def verdicts():
        work = next((w for w in fleet.hub.list("Work", HOME) if w["metadata"]["name"].startswith(name)), {})
        assert work and entries_of(work), work
        found = {title: condition(entry, "Available") for title, entry in entries_of(work).items()}
        return {each: (found[each]["reason"], found[each]["message"]) for each in ("pool", "tank", "ruled")}

    def becomes(**reasons):
        eventually(lambda: {each: verdicts()[each][0] for each in reasons} == reasons)

    pools.define()
    pools.define("Tank")
    picked = {"group": pools.group, "resource": "pools", "namespace": "*", "name": "ruled"}
    rule = {"condition": "Available", "type": "CEL", "celExpressions": ["true"]}
    objects = pools.one("pool"), pools.one("ruled"), pools.one("tank", "Tank")
    configs = [{"resourceIdentifier": picked, "conditionRules": [rule]}]
    fleet.place(name, *objects, on=["member-1"], wait=False, manifestConfigs=configs)
    becomes(pool="NoStatus", tank="NoStatus")
    pools.set_status("member-1", "pool", level="low", note="it leaks")
    pools.set_status("member-1", "tank", "Tank", phase="Ready")
    becomes(pool="NotTrackable", tank="Available")
    fleet.wait_until_ready(name)

    on_member, on_hub = fleet.member("member-1").record(), fleet.hub.record()
    pools.profile(health={"failed": "object.status.level == 'low'", "message": "object.status.note"})
    becomes(pool="Failed", tank="Available", ruled="RuleEvaluated")
    eventually(lambda: "it leaks" in condition(fleet.hub.get(CRP, name), "Ready")["message"])
    assert pools.acceptance()["status"] == "True" and not pools.acceptance().get("message")

    pools.profile(health={"healthy": "object.status.level =="})
    becomes(pool="RuleFailed", tank="Available", ruled="RuleEvaluated")
    assert f"the KindProfile {name}" in verdicts()["pool"][1]
    assert "spec.health.healthy is not valid CEL" in pools.acceptance()["message"]

    pools.profile(health={"healthy": "object.status.level == 'low'"})
    pools.profile("-second", health={"failed": "true"})
    assert pools.acceptance("-second")["reason"] == "Duplicate"
    pools.profile("-typo", kind="Pol", sumPaths=[])
    hinted = pools.acceptance("-typo")
    assert hinted["status"] == "True" and f"no kind Pol in the group {pools.group}" in hinted["message"]
    becomes(pool="Available")
    fleet.wait_until_ready(name)

    for suffix in ("-typo", "-second", ""):
        fleet.hub.delete("KindProfile", name + suffix)
    becomes(pool="NotTrackable")
    eventually(lambda: fleet.hub.get("Work", "pennant-kind-profiles", HOME) is None)
    assert on_member.writes(AGENT, namespace=name) == []
    (work,) = (w for w in fleet.hub.list("Work", HOME) if w["metadata"]["name"].startswith(name))
    assert work["metadata"]["generation"] == 1 and on_hub.writes(HUB, resource="works")
