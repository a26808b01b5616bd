import json
from contextlib import suppress
from pathlib import Path

import pytest

from pennant_cli import console, main
from pennant_cli.convert.converter import convert
from pennant_cli.files.document import Document, FileError, Lines, dotted, title_of
from pennant_cli.files.reader import objects_in, read_documents
from pennant_cli.lint.linter import Linter

SAMPLES = Path(__file__).with_name("samples")
DEPLOYMENTS = [{"apiVersion": "apps/v1", "kind": "Deployment"}]


def sample(name):
    return [document.value for document in read_documents([str(SAMPLES / f"{name}.yaml")])]


def run(*objects, namespace=None):
    return convert([Document(obj, "a.yaml", Lines(1, {})) for obj in objects], namespace)


def converted(*objects):
    """The results by title, and the fields that were lost."""
    result = run(*objects)
    assert not result.errors
    lost = [dotted(r.path) or title_of(r.document.value) for r in result.remarks if r.level == "lost"]
    return {title_of(obj): obj for obj in result.objects}, lost


def karmada(kind="PropagationPolicy", **spec):
    metadata = {"name": "p"} if kind.startswith("Cluster") else {"name": "p", "namespace": "shop"}
    spec = {"resourceSelectors": DEPLOYMENTS, **spec}
    return {"apiVersion": "policy.karmada.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}


def policy_of(**placement):
    objects, lost = converted(karmada(placement=placement))
    return objects["ResourcePlacement shop/p"]["spec"]["policy"], lost


def named(cluster):
    tests = [{"key": "pennant.dev/name", "operator": "In", "values": [cluster]}]
    terms = {"clusterSelectorTerms": [{"labelSelector": {"matchExpressions": tests}}]}
    return {"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}


def group(cluster):
    tests = [{"key": "pennant.dev/name", "operator": "In", "values": [cluster]}]
    return {"name": cluster, "labelSelector": {"matchExpressions": tests}}


ONE_CLUSTER = {"spreadConstraints": [{"maxGroups": 1, "minGroups": 1}]}


@pytest.mark.parametrize(
    ("placement", "application", "seconds", "lost"),
    [
        (ONE_CLUSTER, {}, 300, ""),
        (ONE_CLUSTER, {"decisionConditions": {"tolerationSeconds": 60}, "gracePeriodSeconds": 90}, 60, ""),
        (ONE_CLUSTER, {"statePreservation": {"rules": [{}]}}, 300, "application.statePreservation"),
        (ONE_CLUSTER, {"purgeMode": "Immediately", "decisionConditions": {}}, None, "application"),
        (ONE_CLUSTER, {"purgeMode": "Never"}, None, "application"),
        ({}, {"purgeMode": "Graciously"}, None, "application"),
    ],
)
def test_application_failover_is_carried_over_unless_it_would_do_harm(placement, application, seconds, lost):
    objects, listed = converted(karmada(placement=placement, failover={"application": application}))
    failover = objects["ResourcePlacement shop/p"]["spec"]["policy"].get("failover")
    assert failover == (seconds and {"application": {"afterSeconds": seconds}})
    assert listed == [f"spec.failover.{lost}"] * bool(lost)


def test_application_failover_that_is_left_out_says_how_to_have_it_anyway():
    application = {"purgeMode": "Never", "decisionConditions": {"tolerationSeconds": 60}}
    remarks = run(karmada(placement=ONE_CLUSTER, failover={"application": application})).remarks
    assert any("add `failover: {application: {afterSeconds: 60}}`" in each.message for each in remarks)


def test_kubefleet_defaults_are_written_out_and_choices_kept():
    strategy = converted(*sample("kubefleet"))[0]["ResourcePlacement shop/quota"]["spec"]["strategy"]
    assert strategy == {
        "rollingUpdate": {"unavailablePeriodSeconds": 60},
        "applyStrategy": {
            "type": "ServerSideApply",
            "whenToTakeOver": "Always",
            "serverSideApplyConfig": {"force": False},
        },
    }


def test_a_staged_update_strategy_becomes_stages_with_approvals_before_them():
    placement = converted(*sample("kubefleet"))[0]["ClusterResourcePlacement shop"]
    canary, prod = ({"matchLabels": {"ring": ring}} for ring in ("canary", "prod"))
    assert placement["spec"]["strategy"]["stages"] == [
        {"name": "canary", "labelSelector": canary, "requireApproval": True, "soakSeconds": 5400},
        {"name": "prod", "labelSelector": prod, "requireApproval": True, "maxConcurrency": 2},
        {"name": "rest", "labelSelector": {}},
    ]
    assert placement["metadata"] == {"name": "shop"}
    assert "kubernetes-fleet" not in json.dumps(placement)


def test_an_external_rollout_with_no_strategy_is_paused_and_not_let_loose():
    objects, lost = converted(sample("kubefleet")[2])
    assert objects["ClusterResourcePlacement shop"]["spec"]["strategy"]["paused"] is True
    assert "spec.strategy.type" in lost


def test_a_config_map_envelope_becomes_an_envelope_and_its_selector_follows():
    objects, _ = converted(*sample("kubefleet"))
    assert objects["ResourceEnvelope shop/quota"]["data"]["quota.yaml"]["spec"] == {"hard": {"pods": "20"}}
    assert objects["ResourcePlacement shop/quota"]["spec"]["resourceSelectors"] == [
        {"group": "pennant.dev", "version": "v1beta1", "kind": "ResourceEnvelope", "name": "quota"}
    ]


def test_all_that_is_lost_is_listed_and_other_objects_pass_through():
    objects, lost = converted(*sample("kubefleet"), *sample("karmada"))
    assert objects["Namespace shop"] == sample("kubefleet")[0]
    assert lost == [
        "spec.stages[1].sortingLabelKey",
        "spec.strategy.type",
        "spec.statusReportingScope",
        "data",
        "ClusterResourcePlacementDisruptionBudget shop",
        "spec.overrideRules[0].overriders.fieldOverrider",
    ]


def test_dividing_a_job_is_lost():
    jobs = [{"apiVersion": "batch/v1", "kind": "Job"}]
    assert converted(karmada(resourceSelectors=jobs))[1] == []
    divided = karmada(resourceSelectors=jobs, placement={"replicaScheduling": {}})
    assert converted(divided)[1] == ["spec.resourceSelectors"]


def test_converting_twice_changes_nothing():
    once = run(*sample("kubefleet"), *sample("karmada")).objects
    again = run(*once)
    assert (again.objects, again.remarks) == (once, [])


def test_karmada_defaults_are_written_out_and_its_namespace_is_placed_once():
    other = karmada() | {"metadata": {"name": "q", "namespace": "shop"}}
    namespace, first, _ = run(karmada(), other).objects
    assert namespace["spec"]["resourceSelectors"][0]["selectionScope"] == "NamespaceOnly"
    assert first["spec"]["strategy"] == {
        "rollingUpdate": {"maxUnavailable": "100%", "maxSurge": "100%"},
        "applyStrategy": {"whenToTakeOver": "Never"},
        "deleteStrategy": {"propagationPolicy": "Abandon"},
    }


@pytest.mark.parametrize(
    ("placement", "expected", "lost"),
    [
        ({}, {"placementType": "PickAll"}, []),
        (
            {"clusterAffinity": {"clusterNames": ["a"]}},
            {"placementType": "PickAll", "affinity": named("a")},
            [],
        ),
        ({"spreadConstraints": [{"maxGroups": 2, "minGroups": 2}]}, {"numberOfClusters": 2}, []),
        (
            {"spreadConstraints": [{"maxGroups": 3}, {"spreadByField": "region", "maxGroups": 2}]},
            {"numberOfClusters": 3, "topologySpreadConstraints": [{"topologyKey": "region"}]},
            ["spreadConstraints[0].minGroups", "spreadConstraints[1]"],
        ),
        (
            {"clusterAffinities": [{"affinityName": n, "clusterNames": [n]} for n in "ab"]},
            {"placementType": "PickAll", "clusterGroups": [group("a"), group("b")]},
            [],
        ),
        (
            {"clusterAffinity": {"labelSelector": {"matchLabels": {"env": "prod"}}}},
            {"placementType": "PickAll"},
            ["clusterAffinity.labelSelector"],
        ),
        (
            {"clusterTolerations": [{"operator": "Exists", "tolerationSeconds": 5}]},
            {"tolerations": [{"operator": "Exists", "tolerationSeconds": 5}]},
            ["clusterTolerations[0].tolerationSeconds"],
        ),
        (
            {"replicaScheduling": {"replicaDivisionPreference": "Weighted"}},
            {"replicas": {"type": "Divided", "weights": [{"labelSelector": {}, "weight": 1}]}},
            ["replicaScheduling"],
        ),
        (
            {"replicaScheduling": {}, "spreadConstraints": [{"maxGroups": 2}]},
            {"placementType": "PickAll"},
            ["replicaScheduling"],
        ),
        (
            {"replicaScheduling": {"weightPreference": {"dynamicWeight": "AvailableReplicas"}}},
            {"replicas": {"type": "Divided"}},
            [],
        ),
        (
            {"replicaScheduling": {"replicaDivisionPreference": "Aggregated"}},
            {"replicas": {"type": "Divided"}},
            ["replicaScheduling.replicaDivisionPreference"],
        ),
        (
            {"clusterTolerations": [{"key": "cluster.karmada.io/not-ready", "operator": "Exists"}]},
            {"tolerations": [{"key": "pennant.dev/not-ready", "operator": "Exists"}]},
            [],
        ),
        ({"clusterAffinity": {"newField": 1}}, {"placementType": "PickAll"}, ["clusterAffinity.newField"]),
    ],
)
def test_karmada_placement(placement, expected, lost):
    policy, found = policy_of(**placement)
    assert {key: policy.get(key) for key in expected} == expected
    assert found == [f"spec.placement.{field}" for field in lost]


def test_a_cluster_without_the_label_of_an_excluded_region_is_not_chosen():
    tests = [{"key": "region", "operator": "NotIn", "values": ["us"]}]
    policy, _ = policy_of(clusterAffinity={"fieldSelector": {"matchExpressions": tests}})
    assert '{"key": "region", "operator": "Exists"}' in json.dumps(policy)


def test_a_cluster_policy_is_split_by_namespace_and_never_widened():
    selectors = [
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "name": "r"},
        {"apiVersion": "v1", "kind": "Secret", "namespace": "a"},
        {"apiVersion": "v1", "kind": "Service", "namespace": "b"},
        *DEPLOYMENTS,
    ]
    objects, lost = converted(karmada("ClusterPropagationPolicy", resourceSelectors=selectors))
    assert {
        title: [s["kind"] for s in obj["spec"]["resourceSelectors"]] for title, obj in objects.items()
    } == {
        "ClusterResourcePlacement namespace-a": ["Namespace"],
        "ClusterResourcePlacement namespace-b": ["Namespace"],
        "ClusterResourcePlacement p": ["ClusterRole"],
        "ResourcePlacement a/p": ["Secret"],
        "ResourcePlacement b/p": ["Service"],
    }
    assert lost == ["spec.resourceSelectors[3]"]


@pytest.mark.parametrize(
    ("one", "other", "overlap"),
    [
        ({}, {"name": "db"}, True),
        ({"name": "web"}, {"name": "db"}, False),
        ({}, {"kind": "StatefulSet"}, False),
        (
            {"labelSelector": {"matchLabels": {"a": "1"}}},
            {"labelSelector": {"matchLabels": {"a": "2"}}},
            False,
        ),
        (
            {"labelSelector": {"matchLabels": {"a": "1"}}},
            {"labelSelector": {"matchLabels": {"b": "2"}}},
            True,
        ),
    ],
)
def test_policies_that_may_select_one_object_are_listed(one, other, overlap):
    first, second = (karmada(resourceSelectors=[DEPLOYMENTS[0] | each]) for each in (one, other))
    second["metadata"]["name"] = "q"
    assert converted(first, second)[1] == ["spec.resourceSelectors"] * overlap


def test_envelopes_selected_by_kind_and_clusters_selected_by_name_are_still_reached():
    placement, envelope = sample("kubefleet")[4], sample("kubefleet")[7]
    del placement["spec"]["resourceSelectors"][0]["name"]
    tests = [{"key": f"kubernetes-fleet.io/{key}", "operator": "Exists"} for key in ("member-name", "other")]
    terms = {"clusterSelectorTerms": [{"labelSelector": {"matchExpressions": tests}}]}
    affinity = {"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    placement["spec"]["policy"] = {"affinity": affinity}
    objects, (lost, _) = converted(placement, envelope)
    spec = objects["ResourcePlacement shop/quota"]["spec"]
    assert [selector["kind"] for selector in spec["resourceSelectors"]] == ["ConfigMap", "ResourceEnvelope"]
    assert '"key": "pennant.dev/name"' in json.dumps(spec)
    assert lost.endswith("matchExpressions[1]")


def test_a_result_that_the_hub_would_refuse_is_an_error():
    result = run(karmada() | {"metadata": {"name": "p", "namespace": "default"}})
    assert "are never placed" in result.errors[-1][1]


@pytest.mark.parametrize("name", ["kubefleet", "karmada"])
def test_a_wrong_type_anywhere_is_an_error_and_no_crash(name, damaged, monkeypatch):
    monkeypatch.setattr(Linter, "check", lambda self, obj: [])  # it has the same test of its own
    objects, outcomes = sample(name), []
    for index, obj in enumerate(objects):
        for broken in damaged(obj, (7, [None])):
            outcomes.append("refused")
            with suppress(FileError):
                run(broken, *(objects[2:3] if index == 1 else ()))
                outcomes[-1] = "converted"
    assert set(outcomes) == {"refused", "converted"}


def test_the_command_prints_objects_and_remarks_apart(capsys):
    console.err.cache_clear()
    path = str(SAMPLES / "karmada.yaml")
    assert main.run(["convert", path]) == 0
    out, err = capsys.readouterr()
    assert [obj["kind"] for obj in objects_in(out)][1:] == ["ResourcePlacement", "ResourceOverride"]
    assert f"{path}:31: lost: OverridePolicy shop/web: spec.overrideRules[0].overriders.fieldOverrider" in err
    assert main.run(["convert", path, "--strict", "-o", "json"]) == 1
    assert objects_in(capsys.readouterr().out) == objects_in(out)
    console.err.cache_clear()
