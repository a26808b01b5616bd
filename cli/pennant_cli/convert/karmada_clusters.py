"""How Karmada chooses clusters and divides replicas, as a Pennant policy."""

from typing import Any

from pennant_cli.convert.fields import Fields, present
from pennant_cli.convert.karmada_failover import application_failover
from pennant_common.api import names
from pennant_common.kube.objects import Obj, dig

_FIELDS = ("provider", "region", "zone")
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_STICKY = (
    "a cluster that stops matching keeps its copy, where Karmada reschedules; "
    "to remove the copy, edit the affinity"
)
_TAINTS = {
    "cluster.karmada.io/not-ready": names.TAINT_NOT_READY,
    "cluster.karmada.io/unreachable": names.TAINT_UNREACHABLE,
}


def label_selector(affinity: Fields) -> Obj:
    """One selector for a ClusterAffinity, all of whose parts must hold."""
    labels = affinity.section("labelSelector")
    tests = labels.take("matchExpressions", list[Any]())
    for key, operator in (("clusterNames", "In"), ("exclude", "NotIn")):
        if clusters := affinity.take(key, list[Any]()):
            tests.append({"key": names.CLUSTER_NAME, "operator": operator, "values": clusters})
    for test in affinity.section("fieldSelector").each("matchExpressions"):
        key, operator = test.choice("key", _FIELDS), test.choice("operator", ("In", "NotIn"))
        test.note(f"reads the label {key} in place of the field; put it on every MemberCluster")
        tests.append({"key": key, "operator": operator, "values": test.take("values", list[Any]())})
        if operator == "NotIn":  # or a cluster that nobody has labelled yet would match
            tests.append({"key": key, "operator": "Exists"})
    return present({"matchLabels": labels.take("matchLabels", dict[str, Any]()), "matchExpressions": tests})


def policy(placement: Fields, failover: Fields) -> Obj:
    affinities = placement.each("clusterAffinities") or [placement.section("clusterAffinity")]
    replicas = _replicas(placement)
    is_weighted = replicas is not None and "weights" in replicas
    if is_weighted and placement.take_any("spreadConstraints"):
        placement.note("left out, since Karmada ignores it beside static weights", "spreadConstraints")
    # Names become affinity too, since PickFixed would ignore the NoSchedule taints that Karmada heeds.
    result = ({} if is_weighted else _spread(placement)) or {"placementType": "PickAll"}
    if len(affinities) > 1:
        result["clusterGroups"] = _groups(placement, affinities, overflows=bool(replicas) or len(result) > 1)
    elif selector := label_selector(affinities[0]):
        required = {"clusterSelectorTerms": [{"labelSelector": selector}]}
        result["affinity"] = {"clusterAffinity": {_REQUIRED: required}}
    for affinity in affinities:
        affinity.take_any("affinityName")
        for key in ("labelSelector", "fieldSelector"):
            if any(affinity.take(key, dict[str, Any]()).values()):
                affinity.lose(_STICKY, key)
    can_move = bool(replicas) or "clusterGroups" in result or result["placementType"] == "PickN"
    moves = application_failover(failover, can_move=can_move)
    if "clusterGroups" in result and not moves:
        placement.note(
            "to use the next group when a cluster fails, add spec.policy.failover", "clusterAffinities"
        )
    sources = placement.each("clusterTolerations")
    tolerations = [kept for source in sources if (kept := _toleration(source, fails_over=bool(moves)))]
    return result | present({"tolerations": tolerations, "replicas": replicas, "failover": moves})


def shares_follow_the_fleet(policy: Obj) -> bool:
    """Whether a new label, or a cluster that the policy does not name, can change its weighted shares."""
    if not (weights := [entry["labelSelector"] for entry in dig(policy, "replicas", "weights", default=())]):
        return False
    required = dig(
        policy, "affinity", "clusterAffinity", _REQUIRED, "clusterSelectorTerms", 0, "labelSelector"
    )
    choosers = [group.get("labelSelector") for group in policy.get("clusterGroups", ())] or [required]
    is_closed = all(map(_names_clusters, choosers)) or all(map(_names_clusters, weights))
    return not is_closed or any(map(_reads_labels, [*choosers, *weights]))


def _names_clusters(selector: Obj | None) -> bool:
    tests = dig(selector, "matchExpressions", default=())
    return any((dig(test, "key"), dig(test, "operator")) == (names.CLUSTER_NAME, "In") for test in tests)


def _reads_labels(selector: Obj | None) -> bool:
    tests = dig(selector, "matchExpressions", default=())
    return bool(dig(selector, "matchLabels")) or any(dig(test, "key") != names.CLUSTER_NAME for test in tests)


def _groups(placement: Fields, affinities: list[Fields], *, overflows: bool) -> list[Obj]:
    if overflows:
        effect = "only what a group cannot take goes to the next, where Karmada moves all of it"
        placement.note(f"became clusterGroups; {effect}", "clusterAffinities")
    return [
        {"name": affinity.need("affinityName"), **present({"labelSelector": label_selector(affinity)})}
        for affinity in affinities
    ]


def _spread(placement: Fields) -> Obj:
    count, topologies = 0, []
    for constraint in placement.each("spreadConstraints"):
        field = constraint.choice("spreadByField", ("cluster", *_FIELDS), "cluster")
        key = constraint.take("spreadByLabel", "") or field
        least, most = constraint.take("minGroups", 1), constraint.take("maxGroups", 0)
        if key != "cluster":
            topologies.append((key, constraint))
            continue
        count = most
        if least != most:
            effect = f"the placement is not Ready below {most} clusters" if most else "every match is used"
            constraint.lose(f"Pennant has no range of cluster counts, so {effect}", "minGroups")
    for key, constraint in topologies:
        effect = f"the clusters are spread evenly over the label {key}" if count else "nothing is spread"
        constraint.lose(f"Pennant cannot bound the number of groups, so {effect}")
    if not count:
        return {}
    constraints = [{"topologyKey": key} for key, _ in topologies]
    return present(
        {"placementType": "PickN", "numberOfClusters": count, "topologySpreadConstraints": constraints}
    )


def _toleration(source: Fields, *, fails_over: bool) -> Obj | None:
    source.choice("operator", ("Equal", "Exists"), "Equal")
    if source.choice("effect", ("NoSchedule", "PreferNoSchedule", "NoExecute"), "") == "PreferNoSchedule":
        source.lose("Pennant's taints have no effect PreferNoSchedule")
        return None
    result: Obj = present({key: source.take(key, "") for key in ("key", "operator", "value", "effect")})
    if result.get("key") in _TAINTS:
        result["key"] = _TAINTS[result["key"]]
    if (seconds := source.take("tolerationSeconds", -1)) >= 0:
        if not fails_over:
            source.lose(
                "nothing moves off a cluster unless you add spec.policy.failover", "tolerationSeconds"
            )
        elif result.get("key") in (None, *_TAINTS.values()):
            source.lose("for a failed cluster, set spec.policy.failover.afterSeconds", "tolerationSeconds")
        result["tolerationSeconds"] = seconds
    return result


def _replicas(placement: Fields) -> Obj | None:
    if placement.value.get("replicaScheduling") is None:
        return None
    source = placement.section("replicaScheduling")
    division = source.choice("replicaDivisionPreference", ("Weighted", "Aggregated"), "Weighted")
    if source.choice("replicaSchedulingType", ("Divided", "Duplicated"), "Divided") == "Duplicated":
        source.take_any("weightPreference")  # Karmada ignores it too
        return None
    if division == "Aggregated":
        source.take_any("weightPreference")
        source.lose("replicas are divided by free capacity, and not packed", "replicaDivisionPreference")
        return {"type": "Divided"}
    preference = source.section("weightPreference")
    if preference.choice("dynamicWeight", ("AvailableReplicas",), ""):
        preference.take_any("staticWeightList")
        return {"type": "Divided"}
    weights: list[Obj] = [
        {"labelSelector": label_selector(entry.section("targetCluster")), "weight": entry.take("weight", 0)}
        for entry in preference.each("staticWeightList")
    ]
    # A cluster that several entries match takes the first in Pennant, so the highest goes first.
    weights.sort(key=lambda entry: -entry["weight"])
    return {"type": "Divided", "weights": weights or [{"labelSelector": {}, "weight": 1}]}
