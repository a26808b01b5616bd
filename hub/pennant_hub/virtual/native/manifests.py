"""Turns a ClusterVersion into the StatefulSets and Services of one control plane."""

from copy import deepcopy

from pennant_common.api.virtual import ClusterVersionSpec, Component
from pennant_common.kube.objects import Obj, annotations_of, dig, labels_of
from pennant_hub.virtual.native.bundles import Files
from pennant_hub.virtual.native.layout import API_SERVER, CONTROLLER_MANAGER, ETCD, Layout, pki_secret
from pennant_hub.virtual.ownership import digest, marked

PROGRAM = "pennant.dev/program"
_CERTIFICATES = "pennant.dev/certificates"
_VOLUME = "pennant-pki"
_MOUNT = {"name": _VOLUME, "mountPath": "/etc/pennant/pki", "readOnly": True}
_POD_NAME = {"name": "PENNANT_POD_NAME", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}


def components(version: ClusterVersionSpec) -> dict[str, Component]:
    """In the order in which they start."""
    every = {
        ETCD: version.etcd,
        API_SERVER: version.api_server,
        CONTROLLER_MANAGER: version.controller_manager,
    }
    return {program: component for program, component in every.items() if component}


def replicas_of(statefulset: Obj) -> int:
    return int(dig(statefulset, "spec", "replicas", default=1))


def image_of(statefulset: Obj) -> str:
    """That of the first container, which is taken for the program."""
    return str(dig(statefulset, "spec", "template", "spec", "containers", 0, "image", default=""))


def flaw_of(version: ClusterVersionSpec) -> str | None:
    """What stops rendering. The API server judges the rest, which the CRD leaves open."""
    for program, component in components(version).items():
        template = dig(component.statefulset, "spec", "template")
        containers, replicas = (
            dig(template, "spec", "containers"),
            dig(component.statefulset, "spec", "replicas"),
        )
        if not containers or not _is_objects(containers):
            return f"the {program} StatefulSet has no spec.template.spec.containers"
        lists = [c.get(key) for c in containers for key in ("env", "volumeMounts")]
        if not all(_is_objects(found or []) for found in (*lists, dig(template, "spec", "volumes"))):
            return f"env, volumeMounts and volumes of {program} must be lists of objects"
        holders = (component.statefulset, template, component.service or {})
        if not all(isinstance(part(h), dict) for h in holders for part in (labels_of, annotations_of)):
            return f"labels and annotations of {program} must be maps"
        if not isinstance(dig(template, "spec", "securityContext", default={}), dict):
            return f"the securityContext of {program} must be a map"
        if program == ETCD and replicas not in (None, 1, 3):
            return "etcd must have 1 or 3 replicas"
        if replicas is not None and not (isinstance(replicas, int) and replicas > 0):
            return f"{program} must have at least 1 replica"
        port = dig(component.service, "spec", "ports", 0, "port")
        if (program != CONTROLLER_MANAGER or component.service) and not isinstance(port, int):
            return f"{program} needs a service with spec.ports"
    if not dig(version.etcd.statefulset, "spec", "volumeClaimTemplates"):
        return "etcd needs volumeClaimTemplates, or a restart would lose the cluster"
    return None


def statefulset(layout: Layout, version: ClusterVersionSpec, program: str, files: Files, user: Obj) -> Obj:
    component = components(version)[program]
    given = component.statefulset
    spec, selector = deepcopy(given["spec"]), {PROGRAM: program}
    template = spec["template"]
    # New certificates restart the pods, since not every program rereads them.
    certificates = {_CERTIFICATES: digest(b"".join(files[name] for name in sorted(files)))}
    template["metadata"] = {
        "labels": labels_of(template) | selector,
        "annotations": annotations_of(template) | certificates,
    }
    pod = template["spec"]
    pod["volumes"] = [
        *(pod.get("volumes") or ()),
        {"name": _VOLUME, "secret": {"secretName": pki_secret(program)}},
    ]
    if component.assign_user:
        pod["securityContext"] = user | (pod.get("securityContext") or {})
    pod.setdefault("automountServiceAccountToken", False)
    variables = layout.variables(replicas_of(version.etcd.statefulset))
    env = [_POD_NAME, *({"name": name, "value": value} for name, value in variables.items())]
    for container in pod["containers"]:
        container["env"] = [*env, *(container.get("env") or ())]
        container["volumeMounts"] = [*(container.get("volumeMounts") or ()), _MOUNT]
    # In order, etcd's first member would wait for a quorum, and a broken pod would block its own fix.
    spec |= {"podManagementPolicy": "Parallel", "replicas": replicas_of(given)}
    spec |= {"selector": {"matchLabels": selector}, "serviceName": program}
    return {"metadata": _metadata(layout, program, given), "spec": spec}


def service(layout: Layout, program: str, given: Obj) -> Obj:
    peers = {"clusterIP": "None", "publishNotReadyAddresses": True} if program == ETCD else {}
    spec = given["spec"] | peers | {"selector": {PROGRAM: program}}
    return {"metadata": _metadata(layout, program, given), "spec": spec}


def _metadata(layout: Layout, program: str, given: Obj) -> Obj:
    ours = marked(layout.owner, program, layout.namespace)
    return ours | {
        "labels": labels_of(given) | ours["labels"],
        "annotations": annotations_of(given) | ours["annotations"],
    }


def _is_objects(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
