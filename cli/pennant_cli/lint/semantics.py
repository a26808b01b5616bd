"""What the hub would stall on, or what cannot be meant, in an object that its schema accepts."""

from collections.abc import Callable, Iterator
from typing import Any

from pennant_cli.files.document import FieldPath
from pennant_cli.lint.findings import Finding
from pennant_cli.lint.moves import move_findings
from pennant_common.api import resources
from pennant_common.api.cluster import MemberClusterSpec
from pennant_common.api.override import OverrideRule
from pennant_common.api.policy import Policy
from pennant_common.api.strategy import Strategy
from pennant_common.kinds.builtin import built_in
from pennant_common.kinds.checks import problems_of
from pennant_common.kube.objects import Identity, Obj, dig, namespace_of
from pennant_common.kube.resources import Resource
from pennant_hub.preview import (
    Cluster,
    Patched,
    RenderError,
    Rules,
    Schema,
    decompressed,
    expand,
    invalid_policy,
    is_compressed,
    patched,
    unwrap,
    variables_of,
    window_problems,
)


def _placement(obj: Obj) -> Iterator[Finding]:
    if problem := invalid_policy(Policy.parse(obj["spec"].get("policy"))):
        yield Finding(("spec", "policy", "affinity"), problem)
    yield from move_findings(obj["spec"])
    for path, problem in window_problems(Strategy.parse(obj["spec"].get("strategy")).windows or ()):
        yield Finding(("spec", "strategy", *path), problem)
    if why := Rules().namespace_exclusion(namespace_of(obj)):
        yield Finding(("metadata", "namespace"), f"{why}; use another namespace")
    for index, selector in enumerate(obj["spec"]["resourceSelectors"]):
        if selector["kind"] == "Namespace" and (why := Rules().namespace_exclusion(selector.get("name", ""))):
            yield Finding(("spec", "resourceSelectors", index, "name"), f"{why}; use another namespace")
        identity = Identity(selector.get("group", ""), selector["kind"], "", "")
        if obj["kind"] == resources.PLACEMENTS.kind and built_in(identity.group_kind).cluster_scoped:
            message = f"{identity.kind} is cluster-scoped; select it in a ClusterResourcePlacement"
            yield Finding(("spec", "resourceSelectors", index, "kind"), message)


def _cluster(obj: Obj) -> Iterator[Finding]:
    spec = MemberClusterSpec.parse(obj.get("spec"))
    for path, problem in window_problems(spec.windows or (), spec.time_zone):
        yield Finding(("spec", *path), problem)


def _override(obj: Obj) -> Iterator[Finding]:
    for index, rule in enumerate(obj["spec"]["policy"]["overrideRules"]):
        path: FieldPath = ("spec", "policy", "overrideRules", index)
        if "clusterSelector" not in rule:
            message = "has no clusterSelector, so it matches no cluster; `clusterSelector: {}` matches all"
            yield Finding(path, message, "warning")
        for position, operation in enumerate(rule.get("jsonPatchOverrides", ())):
            found = operation.get("value") if operation["op"] == "test" else ""
            if problem := _hopeless({"jsonPatchOverrides": [operation]}, _having(operation["path"], found)):
                yield Finding((*path, "jsonPatchOverrides", position), problem)
        for position, change in enumerate(rule.get("images", ())):
            anywhere = {key: value for key, value in change.items() if key not in ("match", "path")}
            if problem := _hopeless({"images": [anywhere]}, {"containers": [{"image": "example.com/app:1"}]}):
                yield Finding((*path, "images", position), problem)
        if "patch" in rule and (problem := _hopeless({"patch": rule["patch"]}, _like(rule["patch"]))):
            yield Finding((*path, "patch"), problem)


def _hopeless(rule: Obj, target: Obj) -> str | None:
    """Runs the hub's own patching, for a cluster that has every label."""
    parsed = OverrideRule.parse(rule)
    labels = {variable.removeprefix("LABEL-KEY-"): "1" for variable in variables_of(parsed)}
    try:
        cluster = Cluster("any", labels)
        patched(Patched(expand(target, cluster)), parsed, cluster, Schema())
    except RenderError as error:
        return str(error)
    return None


def _having(pointer: str, target: Any) -> Obj:
    for step in reversed(pointer.split("/")[1:100]):
        target = {step.replace("~1", "/").replace("~0", "~"): target}
    return dict(target)


def _like(patch: Obj) -> Obj:
    """An object that has all that the patch merges into, and is the one that it names, if it names one."""

    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: plain(inner) for key, inner in value.items() if not key.startswith("$")}
        return [plain(item) for item in value] if isinstance(value, list) else value

    named = {key: name for key in ("name", "namespace") if (name := dig(patch, "metadata", key))}
    return {key: plain(value) for key, value in patch.items() if key != "status"} | {"metadata": named}


def _envelope(obj: Obj) -> Iterator[Finding]:
    for key, manifest in obj["data"].items():
        home = ""
        if obj["kind"] == resources.ENVELOPES.kind:  # with no namespace in the file, kubectl supplies one
            home = namespace_of(obj) or namespace_of(manifest) or "default"
        try:
            unwrap({**obj, "metadata": {"namespace": home}, "data": {key: manifest}})
        except RenderError as error:
            yield Finding(("data", key), str(error).partition(f"{key!r}: ")[2] or str(error))


def _work(obj: Obj) -> Iterator[Finding]:
    for path, manifest in contents(obj):
        for field in ("apiVersion", "kind"):
            if not manifest.get(field) or not isinstance(manifest[field], str):
                yield Finding((*path, field), "is required; add it")


def _profile(obj: Obj) -> Iterator[Finding]:
    return (Finding(("spec", *problem.path), problem.message) for problem in problems_of(obj["spec"]))


_CHECKS: dict[Resource, Callable[[Obj], Iterator[Finding]]] = {
    resources.CLUSTER_PLACEMENTS: _placement,
    resources.PLACEMENTS: _placement,
    resources.MEMBER_CLUSTERS: _cluster,
    resources.CLUSTER_OVERRIDES: _override,
    resources.OVERRIDES: _override,
    resources.CLUSTER_ENVELOPES: _envelope,
    resources.ENVELOPES: _envelope,
    resources.KIND_PROFILES: _profile,
    resources.WORKS: _work,
    resources.MANIFEST_WORKS: _work,
}
_BY_TYPE = {(resource.api_version, resource.kind): check for resource, check in _CHECKS.items()}


def meaning_findings(obj: Obj) -> Iterator[Finding]:
    check = _BY_TYPE.get((obj["apiVersion"], obj["kind"]))
    return check(obj) if check else iter(())


def contents(obj: Obj) -> list[tuple[FieldPath, Obj]]:
    """The manifests inside an envelope or a Work, which may be malformed."""
    check = _BY_TYPE.get((obj["apiVersion"], obj["kind"]))
    found: list[tuple[FieldPath, Any]] = []
    if check is _envelope and isinstance(obj.get("data"), dict):
        found = [
            (("data", key), decompressed(m) if is_compressed(m) else m) for key, m in obj["data"].items()
        ]
    elif check is _work and isinstance(manifests := dig(obj, "spec", "workload", "manifests"), list):
        found = [(("spec", "workload", "manifests", index), entry) for index, entry in enumerate(manifests)]
    return [(path, manifest) for path, manifest in found if isinstance(manifest, dict)]
