"""Takes out of an object what the hub's server and controllers assigned, and keeps what was chosen."""

from collections.abc import Callable, Iterator
from typing import Any

import orjson

from pennant_common.api.names import (
    ALLOWED_CLUSTERS,
    ALLOWED_REPOSITORIES,
    GROUP,
    HUB_NO_PODS,
    REQUIRE_APPROVAL,
    SERVICE_ACCOUNT,
)
from pennant_common.api.work import DIRECTIVES
from pennant_common.kinds.builtin import built_in
from pennant_common.kinds.record import Stripping
from pennant_common.kube.objects import (
    Obj,
    annotations_of,
    dig,
    labels_of,
    name_of,
    split_api_version,
    uid_of,
)
from pennant_hub.placement.revisions.rendering.defaults import without
from pennant_hub.placement.revisions.rendering.envelopes import selector_update
from pennant_hub.placement.revisions.selection.authorship import LAST_APPLIED, Authorship
from pennant_hub.placement.revisions.selection.model import Assigned

_HUB_LABELS = {"kubernetes.io/metadata.name", HUB_NO_PODS}
_HUB_ANNOTATIONS = {
    ALLOWED_CLUSTERS,
    ALLOWED_REPOSITORIES,
    REQUIRE_APPROVAL,
    SERVICE_ACCOUNT,
    LAST_APPLIED,
    "deployment.kubernetes.io/revision",
    "deprecated.daemonset.template.generation",
    "batch.kubernetes.io/job-tracking",
    "autoscaling.alpha.kubernetes.io/conditions",
    "autoscaling.alpha.kubernetes.io/current-metrics",
    "endpoints.kubernetes.io/last-change-trigger-time",
    "pv.kubernetes.io/bind-completed",
    "pv.kubernetes.io/bound-by-controller",
    "pv.kubernetes.io/migrated-to",
    "volume.kubernetes.io/selected-node",
    "volume.kubernetes.io/storage-provisioner",
    "volume.beta.kubernetes.io/storage-provisioner",
    "volume.kubernetes.io/storage-resizer",
}
_REGISTRY_SECRET = "openshift.io/internal-registry-pull-secret-ref"
# These report on the hub, whoever wrote them: a tool that restores or copies an object becomes their author.
_REPORTS = {"cloud.google.com/neg-status": "GKE", _REGISTRY_SECRET: "OpenShift"}
_JOB_LABELS = (
    "controller-uid",
    "job-name",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-name",
)
_OVERRIDES = ((GROUP, "ClusterResourceOverride"), (GROUP, "ResourceOverride"))
_CA_INJECTORS = ("cert-manager.io/inject-", "service.beta.openshift.io/inject-cabundle")


def strip(obj: Obj) -> Obj:
    """The object as it travels. It shares parts with the original, which is left as it was."""
    author = Authorship(obj)
    stripped = {key: value for key, value in obj.items() if key not in ("status", DIRECTIVES)}
    stripped["metadata"] = _metadata(obj)
    stripped = without(stripped, [field.path for field in _assigned(obj, author)])
    if obj.get("data") and not stripped["data"]:
        del stripped["data"]
    kind = split_api_version(obj["apiVersion"])[0], obj["kind"]
    if step := _override if kind in _OVERRIDES else _STEPS.get(built_in(kind).stripping):
        stripped = orjson.loads(orjson.dumps(stripped))
        step(stripped, obj, author)
    stripped["metadata"] = {key: value for key, value in stripped["metadata"].items() if value}
    return stripped


def assigned_fields(obj: Obj) -> tuple[Assigned, ...]:
    """The labels, annotations and ConfigMap keys that `strip` takes out because a controller set them."""
    return tuple(_assigned(obj, Authorship(obj)))


def _assigned(obj: Obj, author: Authorship) -> Iterator[Assigned]:
    metadata = _metadata(obj)
    maps: dict[tuple[str, ...], Obj] = {
        ("metadata", name): metadata[name] for name in ("labels", "annotations")
    }
    if (obj["apiVersion"], obj["kind"]) == ("v1", "ConfigMap") and isinstance(obj.get("data"), dict):
        maps[("data",)] = obj["data"]  # where OpenShift injects the hub's CA
    for place, values in maps.items():
        for key, value in values.items():
            if manager := author.assigner(*(f"f:{step}" for step in (*place, key))) or _REPORTS.get(key):
                yield Assigned((*place, key), value, manager)


def _metadata(obj: Obj) -> Obj:
    return {
        "name": name_of(obj),
        "namespace": dig(obj, "metadata", "namespace"),
        "labels": {key: value for key, value in labels_of(obj).items() if key not in _HUB_LABELS},
        "annotations": {k: value for k, value in annotations_of(obj).items() if k not in _HUB_ANNOTATIONS},
    }


def _drop(holder: Any, *names: str) -> None:
    if isinstance(holder, dict):
        for name in names:
            holder.pop(name, None)


def _drop_unless_chosen(obj: Obj, author: Authorship, *names: str) -> None:
    _drop(obj.get("spec"), *(name for name in names if not author.chosen("f:spec", f"f:{name}")))


def _namespace(obj: Obj, original: Obj, author: Authorship) -> None:
    _drop(obj, "spec")


def _service(obj: Obj, original: Obj, author: Authorship) -> None:
    spec = obj.get("spec") or {}
    # People write one of the two. Both mean that the Service was created from an export.
    exported = author.chosen("f:spec", "f:clusterIP") and author.chosen("f:spec", "f:clusterIPs")
    if spec.get("clusterIP") == "None":
        _drop(spec, "clusterIPs")
    elif exported and uid_of(original):
        _drop(spec, "clusterIP", "clusterIPs")
    else:
        _drop_unless_chosen(obj, author, "clusterIP", "clusterIPs")
    _drop_unless_chosen(
        obj, author, "ipFamilies", "ipFamilyPolicy", "healthCheckNodePort", "loadBalancerClass"
    )
    for port in spec.get("ports") or ():
        entry = f'k:{{"port":{port.get("port")},"protocol":"{port.get("protocol", "TCP")}"}}'
        if not author.chosen("f:spec", "f:ports", entry, "f:nodePort"):
            _drop(port, "nodePort")


def _ingress(obj: Obj, original: Obj, author: Authorship) -> None:
    _drop_unless_chosen(obj, author, "ingressClassName")


def _signing_request(obj: Obj, original: Obj, author: Authorship) -> None:
    _drop(obj.get("spec"), "username", "uid", "groups", "extra")


def _claim(obj: Obj, original: Obj, author: Authorship) -> None:
    _drop_unless_chosen(obj, author, "volumeName", "storageClassName")
    if "pv.kubernetes.io/bound-by-controller" in annotations_of(original):
        _drop(obj.get("spec"), "volumeName")


def _volume(obj: Obj, original: Obj, author: Authorship) -> None:
    _drop(dig(obj, "spec", "claimRef"), "uid", "resourceVersion")
    if "pv.kubernetes.io/bound-by-controller" in annotations_of(original):
        _drop(obj.get("spec"), "claimRef")


def _service_account(obj: Obj, original: Obj, author: Authorship) -> None:
    generated = (f"{name_of(obj)}-token-", f"{name_of(obj)}-dockercfg-")
    noted = annotations_of(original).get(_REGISTRY_SECRET)  # OpenShift shortens a long account's name

    def is_generated(name: str) -> bool:
        return name.startswith(generated) or name == noted

    # By name, since a controller that adds one entry to imagePullSecrets becomes the manager of all.
    for field in ("secrets", "imagePullSecrets"):
        if kept := [ref for ref in obj.pop(field, None) or () if not is_generated(ref.get("name", ""))]:
            obj[field] = kept


def _workload(obj: Obj, original: Obj, author: Authorship) -> None:
    spec = obj.get("spec")
    claims = dig(spec, "volumeClaimTemplates", default=())
    for template in (
        dig(spec, "template"),
        dig(spec, "jobTemplate"),
        dig(spec, "jobTemplate", "spec", "template"),
        *claims,
    ):
        _drop(template, "status")
        _drop(dig(template, "metadata"), "creationTimestamp")


def _job(obj: Obj, original: Obj, author: Authorship) -> None:
    _workload(obj, original, author)
    if not dig(obj, "spec", "manualSelector"):
        _drop(obj.get("spec"), "selector")
        template = dig(obj, "spec", "template", "metadata", default={})
        _drop(template.get("labels"), *_JOB_LABELS)
        _drop(obj["metadata"]["labels"], *_JOB_LABELS)
        if not template.get("labels"):
            _drop(template, "labels")


def _cluster_role(obj: Obj, original: Obj, author: Authorship) -> None:
    if obj.get("aggregationRule"):
        _drop(obj, "rules")


def _injected_ca(obj: Obj, original: Obj, author: Authorship) -> None:
    if any(key.startswith(_CA_INJECTORS) for key in annotations_of(obj)):
        for holder in (*(obj.get("webhooks") or ()), dig(obj, "spec", "conversion", "webhook")):
            _drop(dig(holder, "clientConfig"), "caBundle")
        _drop(obj.get("spec"), "caBundle")


def _override(obj: Obj, original: Obj, author: Authorship) -> None:
    for field in ("resourceSelectors", "clusterResourceSelectors"):
        for selector in dig(obj, "spec", field, default=()):
            selector.update(selector_update(selector.get("group"), selector.get("kind")))


# Each takes the copy to change, the object as it was read, and who wrote it.
_STEPS: dict[Stripping | None, Callable[[Obj, Obj, Authorship], None]] = {
    "claim": _claim,
    "cluster_role": _cluster_role,
    "ingress": _ingress,
    "injected_ca": _injected_ca,
    "job": _job,
    "namespace": _namespace,
    "service": _service,
    "service_account": _service_account,
    "signing_request": _signing_request,
    "volume": _volume,
    "workload": _workload,
}
