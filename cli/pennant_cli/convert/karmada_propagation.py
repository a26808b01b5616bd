"""Karmada's PropagationPolicy and ClusterPropagationPolicy."""

from pennant_cli.convert.context import Context
from pennant_cli.convert.fields import Fields, present
from pennant_cli.convert.karmada_clusters import policy, shares_follow_the_fleet
from pennant_cli.convert.karmada_selectors import Selected, homed, selectors
from pennant_common.api.names import ALLOWED_CLUSTERS, API_VERSION, KEEP
from pennant_common.api.resources import CLUSTER_PLACEMENTS, PLACEMENTS
from pennant_common.kinds.builtin import JOB, built_in, is_built_in
from pennant_common.kube.objects import Obj, dig
from pennant_common.kube.resources import Resource
from pennant_hub.preview import Rules

_SKIP_NAMESPACE = "namespace.karmada.io/skip-auto-propagation"
_MARKS = {
    ("labels", "resourcetemplate.karmada.io/retain-replicas"): "leave spec.replicas out of the object",
    ("labels", "resourcetemplate.karmada.io/deletion-protected"): f'{KEEP}: "true" keeps it on members',
    ("annotations", "work.karmada.io/conflict-resolution"): "set whenToTakeOver in the placement",
}
_DIVIDED_OTHERWISE = {
    JOB: "Pennant does not divide a Job, so every cluster gets it whole",
    (
        "autoscaling",
        "HorizontalPodAutoscaler",
    ): "Pennant also divides an autoscaler's range; raise it to the sum",
}
_REBALANCED = (
    "replicas move as soon as a cluster joins or its labels change its weight, where Karmada waits until "
    "the workload is scaled; to prevent that, choose and weigh the clusters by name"
)
_OVERLAP = "every placement that selects an object places it; make sure that the selectors do not overlap"
# Field: (the value that changes nothing, what to know).
_NO_COUNTERPART: dict[str, tuple[object, str]] = {
    "priority": (0, _OVERLAP),
    "preemption": ("Never", _OVERLAP),
    "dependentOverrides": ([], "a placement does not wait for overrides; create them first"),
    "schedulerName": ("default-scheduler", "Pennant has one scheduler"),
    "schedulePriority": ({}, "placements have no priority"),
    "activationPreference": ("", "a change takes effect at once; spec.strategy.paused holds it back"),
    "association": (False, "use propagateDeps"),
    "preserveResourcesOnDeletion": (False, f'annotate the objects that must stay with {KEEP}: "true"'),
}


def propagation(source: Fields, context: Context) -> list[Obj]:
    shell, spec = source.shell(PLACEMENTS.kind), source.section("spec")
    by_namespace: dict[str, list[Obj]] = {}
    for selected in selectors(source, spec):
        if _can_be_placed(selected, context):
            by_namespace.setdefault(selected.namespace, []).append(selected.selector)
    shared: Obj = {
        **present({"followDependencies": spec.take("propagateDeps", False)}),
        "policy": policy(spec.section("placement"), spec.section("failover")),
        "strategy": _strategy(spec),
    }
    if "replicas" in shared["policy"]:
        chosen = [selector for each in by_namespace.values() for selector in each]
        _check_divisible(spec, chosen, shared["policy"])
    spec.choice("preemption", ("Always", "Never"), "Never")
    spec.choice("activationPreference", ("Lazy",), "")
    for key, (harmless, advice) in _NO_COUNTERPART.items():
        spec.lose_unless(key, harmless, advice)
    if not by_namespace:
        spec.lose("the policy is left out, since it selects nothing", "resourceSelectors")
    elif len(by_namespace) > 1:
        spec.note("became one placement for each namespace, each scheduled by itself", "resourceSelectors")
    return [
        *(
            _namespace_placement(name)
            for name in by_namespace
            if name and _is_propagated(name, spec, context)
        ),
        *(
            homed(shell, namespace) | {"spec": {"resourceSelectors": chosen, **shared}}
            for namespace, chosen in by_namespace.items()
        ),
    ]


def _can_be_placed(selected: Selected, context: Context) -> bool:
    entry, (group, kind), is_namespaced = selected.entry, selected.kind, context.is_namespaced(selected.kind)
    if why := Rules().kind_exclusion(Resource(group, "", "", kind, bool(is_namespaced))):
        entry.lose(f"left out: Pennant never places a {kind}, since {why}")
    elif selected.namespace and is_namespaced is False:
        entry.lose(
            f"left out: a {kind} is in no namespace; select it in a ClusterPropagationPolicy without one"
        )
    elif not selected.namespace and is_namespaced:
        entry.lose(f"left out: {kind} cannot be selected in all namespaces at once; name a namespace")
    else:
        if not selected.namespace and is_namespaced is None:
            entry.lose(
                f"only a cluster-scoped {kind} is placed; convert its CRD too, or name a namespace", "kind"
            )
        return True
    return False


def _is_propagated(namespace: str, spec: Fields, context: Context) -> bool:
    if dig(context.namespace(namespace), "metadata", "labels", _SKIP_NAMESPACE) != "true":
        return True
    fix = f"annotate it with {ALLOWED_CLUSTERS}"
    spec.lose(
        f"the Namespace {namespace} is not placed, so objects wait until you {fix}", "resourceSelectors"
    )
    return False


def _check_divisible(spec: Fields, selected: list[Obj], divided: Obj) -> None:
    kinds = sorted({(selector["group"], selector["kind"]) for selector in selected})
    if shares_follow_the_fleet(divided) and any(built_in(kind).replicas_path for kind in kinds):
        spec.lose(_REBALANCED, "placement", "replicaScheduling")
    for group, kind in kinds:
        if effect := _DIVIDED_OTHERWISE.get((group, kind)):
            spec.lose(effect, "resourceSelectors")
        elif not is_built_in(group):
            effect = (
                f"a {kind} is divided if it has a scale subresource or a KindProfile, and else placed whole"
            )
            spec.lose(f"{effect}; Karmada goes by its interpreters", "resourceSelectors")


def report_marks(source: Fields) -> None:
    """The labels and annotations by which an ordinary object steers Karmada."""
    for (field, key), advice in _MARKS.items():
        if dig(source.value, "metadata", field, key) not in (None, "false"):
            source.lose(f"Pennant ignores it; {advice}", "metadata", field, key)


def _strategy(spec: Fields) -> Obj:
    """Karmada updates all clusters at once, and deleting a policy deletes nothing."""
    overwrite = spec.choice("conflictResolution", ("Abort", "Overwrite"), "Abort") == "Overwrite"
    if not overwrite:
        fix = "to adopt what Karmada has placed, set whenToTakeOver: IfNoDiff"
        spec.note(
            f"objects that are on a member already are refused, as with Abort; {fix}", "conflictResolution"
        )
    suspension = spec.section("suspension")
    paused = suspension.take("dispatching", False)
    if suspension.take_any("dispatchingOnClusters"):
        fix = "set spec.suspend on those MemberClusters, then resume"
        suspension.lose(f"the placement is paused for all clusters; {fix}", "dispatchingOnClusters")
        paused = True
    return {
        "rollingUpdate": {"maxUnavailable": "100%", "maxSurge": "100%"},
        "applyStrategy": {"whenToTakeOver": "Always" if overwrite else "Never"},
        "deleteStrategy": {"propagationPolicy": "Abandon"},
        **present({"paused": paused}),
    }


def _namespace_placement(namespace: str) -> Obj:
    """Karmada creates every namespace on every member by itself."""
    selector = {"group": "", "version": "v1", "kind": "Namespace", "name": namespace}
    return {
        "apiVersion": API_VERSION,
        "kind": CLUSTER_PLACEMENTS.kind,
        "metadata": {"name": f"namespace-{namespace}"},
        "spec": {
            "resourceSelectors": [selector | {"selectionScope": "NamespaceOnly"}],
            "strategy": {"deleteStrategy": {"propagationPolicy": "Abandon"}},
        },
    }
