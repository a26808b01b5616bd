"""KubeFleet's placements, overrides and envelopes, whose shape Pennant shares."""

from typing import Any

from pennant_cli.convert.accounts import as_cluster_override, teams_may_override
from pennant_cli.convert.context import KUBEFLEET
from pennant_cli.convert.fields import Fields, listed
from pennant_cli.convert.kubefleet_labels import relabelled
from pennant_cli.convert.kubefleet_stages import StagedUpdates
from pennant_cli.files.document import FieldPath, FileError
from pennant_cli.files.reader import objects_in
from pennant_cli.lint.catalog import own_schema
from pennant_cli.lint.messages import UNKNOWN_FIELD
from pennant_cli.lint.validation import validate
from pennant_common.api import names
from pennant_common.api.resources import CLUSTER_ENVELOPES, ENVELOPES
from pennant_common.kinds.builtin import built_in
from pennant_common.kube.objects import Identity, Key, Obj, annotations_of, dig, namespace_of

_ENVELOPE_MARK = "kubernetes-fleet.io/envelope-configmap"
_PROPERTIES = {
    "kubernetes-fleet.io/node-count": "pennant.dev/node-count",
    **{
        f"resources.kubernetes-fleet.io/{capacity}-{resource}": f"pennant.dev/{capacity}-{resource}"
        for capacity in ("total", "allocatable", "available")
        for resource in ("cpu", "memory")
    },
}
# KubeFleet's defaults, where Pennant's differ.
_DEFAULTS: Obj = {
    "rollingUpdate": {"unavailablePeriodSeconds": 60},
    "applyStrategy": {
        "type": "ClientSideApply",
        "whenToTakeOver": "Always",
        "serverSideApplyConfig": {"force": False},
    },
}


def placement(source: Fields, updates: StagedUpdates, envelopes: set[Key]) -> list[Obj]:
    """`envelopes` names the ConfigMaps that become ResourceEnvelopes."""
    result = _same_shape(source, "spec")
    spec = result["spec"]
    scopes = ("ClusterScopeOnly", "NamespaceAccessible")
    if Fields(source.document, spec, [], ("spec",)).choice("statusReportingScope", scopes, "") == scopes[0]:
        del spec["statusReportingScope"]
    spec["strategy"] = strategy = _over(_DEFAULTS, spec.get("strategy"))
    if dig(strategy, "type") == "External":
        strategy |= {"type": "RollingUpdate", **updates.strategy_for(source)}
    _rename_properties(source, spec.get("policy"), ("spec", "policy"))
    _retarget(source, spec.get("resourceSelectors"), envelopes)
    if namespace := namespace_of(result):
        fix = f"place it with a ClusterResourcePlacement, or annotate it with {names.ALLOWED_CLUSTERS}"
        source.note(f"delivers only where {namespace} is opened; {fix}")
    return [_pruned(source, result)]


def override(source: Fields, envelopes: set[Key]) -> list[Obj]:
    result = _same_shape(source, "spec")
    for key in ("resourceSelectors", "clusterResourceSelectors"):
        _retarget(source, result["spec"].get(key), envelopes)
    result = _pruned(source, result)
    spec = result["spec"]
    for index, rule in enumerate(listed(dig(spec, "policy", "overrideRules"))):
        _drop_empty_terms(source, rule, index)
    for index, selector in enumerate(listed(spec.get("clusterResourceSelectors"))):
        if dig(selector, "kind") == "Namespace" and dig(selector, "selectionScope") == "NamespaceOnly":
            message = "only the Namespace is changed, where KubeFleet changes its contents too"
            source.lose(message, "spec", "clusterResourceSelectors", index, "selectionScope")
    selectors = listed(spec.get("resourceSelectors")) if namespace_of(result) else []
    if not (beyond := [selector for selector in selectors if not teams_may_override(selector)]):
        return [result]
    # In KubeFleet a ResourceOverride applies after every ClusterResourceOverride.
    moved = as_cluster_override(
        source, result | {"spec": spec | {"resourceSelectors": beyond, "priority": 1}}
    )
    kept = [selector for selector in selectors if selector not in beyond]
    return [result | {"spec": spec | {"resourceSelectors": kept}}, moved] if kept else [moved]


def _drop_empty_terms(source: Fields, rule: Any, index: int) -> None:
    """A term with no labelSelector matches no cluster in KubeFleet, and all in Pennant."""
    terms = listed(dig(rule, "clusterSelector", "clusterSelectorTerms"))
    if kept := [term for term in terms if dig(term, "labelSelector") is not None]:
        rule["clusterSelector"]["clusterSelectorTerms"] = kept
    elif terms:
        del rule["clusterSelector"]
        source.note(
            "matches no cluster, since no term has a labelSelector", "spec", "policy", "overrideRules", index
        )


def envelope(source: Fields) -> list[Obj]:
    return [_same_shape(source, "data")]


def is_config_map_envelope(obj: Obj) -> bool:
    is_config_map = (obj["apiVersion"], obj["kind"]) == ("v1", "ConfigMap")
    return is_config_map and dig(annotations_of(obj), _ENVELOPE_MARK) == "true"


def config_map_envelope(source: Fields) -> list[Obj]:
    near, data = source.shell(ENVELOPES.kind), source.section("data")
    metadata = near["metadata"]
    del metadata["annotations"][_ENVELOPE_MARK]
    if not metadata["annotations"]:
        del metadata["annotations"]
    name = "-".join(filter(None, (metadata.get("namespace"), metadata["name"])))
    far: Obj = {**near, "kind": CLUSTER_ENVELOPES.kind, "metadata": {"name": name}}
    for key in data.value:
        try:
            manifests = objects_in(data.take(key, ""))
        except FileError as error:
            raise data.malformed(f"holds no manifest ({error.problem})", key) from None
        for index, manifest in enumerate(manifests):
            identity = Identity.of(manifest)
            elsewhere = identity.namespace not in ("", metadata.get("namespace", identity.namespace))
            holder = far if elsewhere or built_in(identity.group_kind).cluster_scoped else near
            holder.setdefault("data", {})[f"{key}-{index}" if index else key] = manifest
    if "data" in far:
        fix = f"add a selector for the ClusterResourceEnvelope {name} to the placement"
        data.lose(f"a ResourceEnvelope reaches only its own namespace, so some objects moved; {fix}")
    return [holder for holder in (near, far) if "data" in holder] or [near]


def _same_shape(source: Fields, body: str) -> Obj:
    content = source.take(body, dict[str, Any]())
    if body == "spec" and "policy" in content:
        content["policy"] = relabelled(source, content["policy"], ("spec", "policy"))
    shell = source.shell(source.need("kind"))
    if shell["kind"].startswith("Cluster"):
        shell["metadata"].pop("namespace", None)
    return shell | {body: content}


def _over(defaults: Any, given: Any) -> Any:
    if not isinstance(defaults, dict) or not isinstance(given, dict | None):
        return defaults if given is None else given
    return (given or {}) | {key: _over(default, dig(given, key)) for key, default in defaults.items()}


def _retarget(source: Fields, selectors: Any, envelopes: set[Key]) -> None:
    in_reach = {key.name for key in envelopes if namespace_of(source.value) in ("", key.namespace)}
    for selector in listed(selectors):
        if in_reach and dig(selector, "kind") == "ConfigMap" and not selector.get("name"):
            selectors.append(selector | {"group": KUBEFLEET, "kind": ENVELOPES.kind})  # it may match both
        if dig(selector, "kind") == "ConfigMap" and str(selector.get("name")) in in_reach:
            selector |= {"group": KUBEFLEET, "kind": ENVELOPES.kind}
        if dig(selector, "group") == KUBEFLEET:
            selector |= {"group": names.GROUP, "version": names.VERSION}


def _rename_properties(source: Fields, value: Any, path: FieldPath) -> None:
    if isinstance(value, list):
        for index, item in enumerate(value):
            _rename_properties(source, item, (*path, index))
    elif isinstance(value, dict):
        if "name" in value and (path[-1] == "propertySorter" or "propertySelector" in path):
            if str(value["name"]) in _PROPERTIES:
                value["name"] = _PROPERTIES[value["name"]]
            else:
                source.lose(f"no member reports the property {value['name']}; use a label", *path, "name")
        for key, item in value.items():
            _rename_properties(source, item, (*path, key))


def _pruned(source: Fields, result: Obj) -> Obj:
    for finding in validate(result, own_schema((names.API_VERSION, result["kind"])) or {}):
        if finding.message.startswith(UNKNOWN_FIELD):
            del dig(result, *finding.path[:-1])[finding.path[-1]]
            source.lose("Pennant has no such field", *finding.path)
    return result
