"""A ResourcePlacement reaches a member's namespace only once an admin has opened it."""

import json

from e2e.apply.works import CLUSTER_NAMESPACE, MEMBER, Work, claim
from e2e.selection.samples import CONFIG_MAP, DEPLOYMENT, resource_placement, wait_for, wait_for_words
from e2e.support.audit import AGENT
from e2e.support.objects import (
    CRP,
    condition,
    config_map,
    deployment,
    job,
    namespace,
    placement,
    uid,
    workload,
)
from e2e.support.packed import entries_of
from e2e.support.waiting import eventually
from e2e.tenancy.teams import ACCOUNT, CLUSTERS, RBAC, annotate, binding, fixed, role

CLOSED = "is not opened to ResourcePlacements"


def only_the_namespace(name, *clusters, **spec):
    found = placement(name, on=clusters, **spec)
    found["spec"]["resourceSelectors"][0]["selectionScope"] = "NamespaceOnly"
    return found


def test_a_team_cannot_read_change_delete_or_pin_a_strangers_objects(fleet, team, name):
    member, private = fleet.member(MEMBER), {"key": "private"}
    member.apply(namespace(name))
    before = member.apply(config_map("theirs", name, private))
    admins = Work(fleet.hub, name).write(namespace(name), config_map("admins", name, private))
    admins.wait()
    team.apply(*(config_map(each, name) for each in ("theirs", "admins", "new")))
    strategies = {"a": {}, "b": {"whenToTakeOver": "Always"}, "c": {"type": "ReportDiff"}}
    for each, strategy in strategies.items():
        spec = {"policy": fixed(MEMBER), "strategy": {"applyStrategy": strategy}}
        team.apply(resource_placement(each, name, CONFIG_MAP, **spec))
    for each in strategies:
        assert "private" not in wait_for_words(team, each, CLOSED, CLUSTERS, ACCOUNT, namespace=name)
    assert not member.get("ConfigMap", "new", name)

    admins.write(namespace(name))
    eventually(lambda: not member.get("ConfigMap", "admins", name))
    fleet.hub.request("DELETE", fleet.hub.path("ResourcePlacement", namespace=name))
    eventually(lambda: not team.list("ResourcePlacement", name))
    assert member.get("ConfigMap", "theirs", name) == before
    fleet.hub.delete("Work", name, f"pennant-cluster-{MEMBER}")


def test_a_placed_namespace_is_open_only_where_it_was_applied(fleet, team, member, name):
    other = fleet.member("member-2")
    other.apply(namespace(name))
    both = "member-1", "member-2"
    team.apply(config_map("a", name), resource_placement("app", name, CONFIG_MAP, policy=fixed(*both)))
    wait_for_words(team, "app", CLOSED, namespace=name)
    fleet.hub.apply(only_the_namespace(name, *both, strategy={"applyStrategy": {"whenToTakeOver": "Never"}}))
    wait_for_words(fleet.hub, name, "NotTakenOver")
    eventually(lambda: member.get("ConfigMap", "a", name))
    team.apply(resource_placement("late", name, CONFIG_MAP, policy=fixed("member-2")))
    wait_for_words(team, "late", CLOSED, namespace=name)
    assert not other.get("ConfigMap", "a", name)

    fleet.hub.apply(only_the_namespace(name, *both))
    wait_for(team, "app", "Ready", name)
    fleet.hub.delete(CRP, name)


def test_what_runs_stays_when_the_namespace_is_closed_and_edits_wait(fleet, team, member, name):
    member.apply(namespace(name))
    annotate(fleet.hub, name, CLUSTERS, "member-1")
    team.apply(config_map("a", name), resource_placement("app", name, CONFIG_MAP, policy=fixed("member-1")))
    wait_for(team, "app", "Ready", name)
    before = uid(member.get("ConfigMap", "a", name))

    annotate(fleet.hub, name, CLUSTERS, None)
    home = "pennant-cluster-member-1"
    eventually(lambda: f'"{name}"' not in json.dumps(fleet.hub.get("Work", "pennant-open-namespaces", home)))
    fleet.agent(member).restart()
    member.patch("ConfigMap", "a", {"data": {"key": "drifted"}}, name)
    eventually(lambda: member.get("ConfigMap", "a", name)["data"] == {"key": "value"})
    wait_for(team, "app", "Ready", name)
    team.apply(config_map("a", name, {"key": "new"}))
    wait_for_words(team, "app", CLOSED, namespace=name)
    assert member.get("ConfigMap", "a", name)["data"] == {"key": "value"}

    annotate(fleet.hub, name, CLUSTERS, "*")
    wait_for(team, "app", "Ready", name)
    found = member.get("ConfigMap", "a", name)
    assert (uid(found), found["data"]) == (before, {"key": "new"})


def test_a_closed_namespace_tells_nothing_of_what_strangers_put_there_later(fleet, team, name):
    def entries():
        [work] = fleet.hub.list("Work", CLUSTER_NAMESPACE, f"pennant.dev/placement-namespace={name}")
        assert condition(work, "Applied")["observedGeneration"] == work["metadata"]["generation"]
        assert "data-db-0" not in json.dumps(work["status"])
        assert not any(work["status"].get("readyReplicas", {}).values())
        return entries_of(work)

    member = fleet.member(MEMBER)
    member.apply(namespace(name))
    annotate(fleet.hub, name, CLUSTERS, MEMBER)
    kinds = DEPLOYMENT, DEPLOYMENT | {"kind": "StatefulSet"}, DEPLOYMENT | {"group": "batch", "kind": "Job"}
    spec = {"policy": fixed(MEMBER), "strategy": {"applyStrategy": {"whenToTakeOver": "Always"}}}
    team.apply(job("once", name, ttlSecondsAfterFinished=0), resource_placement("app", name, *kinds, **spec))
    wait_for(team, "app", "Ready", name)
    eventually(lambda: not member.get("Job", "once", name))
    annotate(fleet.hub, name, CLUSTERS, None)
    eventually(
        lambda: name not in json.dumps(fleet.hub.get("Work", "pennant-open-namespaces", CLUSTER_NAMESPACE))
    )

    admins = Work(fleet.hub, name).write(deployment("web", name))
    admins.wait("Available")
    member.create(job("once", name, "example.invalid/private:1", suspend=True))
    member.create(claim("data-db-0", name))
    recording = member.record()
    fleet.agent(member).restart()
    team.apply(deployment("web", name), workload("StatefulSet", "db", name))
    eventually(lambda: entries().keys() == {"once", "web", "db"})
    team.delete("StatefulSet", "db", name)
    found = eventually(lambda: "db" not in (now := entries()) and now)
    assert condition(found["once"], "Available")["status"] == "True"
    assert recording.requests(AGENT, namespace=name) == []
    admins.delete()


def test_roles_and_bindings_travel_only_under_a_named_account(fleet, team, member, name):
    fleet.hub.apply(role("maps", name, "configmaps"), only_the_namespace(name, "member-1"))
    selectors = [{"group": RBAC, "version": "v1", "kind": kind} for kind in ("Role", "RoleBinding")]
    team.apply(resource_placement("app", name, *selectors, policy=fixed("member-1")))
    wait_for_words(team, "app", "a Role only under a named account", "a RoleBinding only", namespace=name)
    assert not member.list("Role", name) and not member.list("RoleBinding", name)

    member.apply(binding("deployer", name, "cluster-admin"))
    annotate(fleet.hub, name, ACCOUNT, "deployer")
    wait_for(team, "app", "Ready", name)
    assert member.get("Role", "maps", name) and member.get("RoleBinding", "team-admin", name)
