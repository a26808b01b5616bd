"""What a simulated node reports about a pod."""

import ipaddress
import zlib
from enum import StrEnum
from typing import Any, NamedTuple

Object = dict[str, Any]

BEHAVIOR_ANNOTATION = "sandbox.pennant.dev/behavior"
# Set aside for benchmarks and never routed. Loopback addresses are not allowed in EndpointSlices.
_POD_NETWORK = ipaddress.ip_network("198.18.0.0/15")
_RESTARTS = 3  # of a container in a crash loop


class Behavior(StrEnum):
    """Chosen by the annotation, or by this word anywhere in an image's name or tag."""

    NEVER_READY = "never-ready"
    NEVER_FINISH = "never-finish"
    NEVER_PULL = "never-pull"
    ALWAYS_FAIL = "always-fail"
    OUT_OF_MEMORY = "out-of-memory"


class Fate(NamedTuple):
    """Of a container. A pod has that of its first container that is not well."""

    phase: str
    ready: bool
    reason: str = ""
    exit_code: int | None = None
    waits: str = ""


READY = Fate("Running", True)
UNREADY = Fate("Running", False, "ContainersNotReady")
CRASHING = Fate("Running", False, "CrashLoopBackOff", 1, "CrashLoopBackOff")
SWELLING = Fate("Running", False, "OOMKilled", 137, "CrashLoopBackOff")
NO_IMAGE = Fate("Pending", False, "ImagePullBackOff", None, "ImagePullBackOff")
INITIALIZING = Fate("Pending", False, "ContainersNotInitialized", None, "PodInitializing")
SUCCEEDED = Fate("Succeeded", False, "PodCompleted", 0)
FAILED = Fate("Failed", False, "PodFailed", 1)
KILLED = Fate("Failed", False, "OOMKilled", 137)

# Behavior: (in a Job's pod, in any other pod).
_FATES = {
    None: (SUCCEEDED, READY),
    Behavior.NEVER_READY: (UNREADY, UNREADY),
    Behavior.NEVER_FINISH: (READY, READY),
    Behavior.NEVER_PULL: (NO_IMAGE, NO_IMAGE),
    Behavior.ALWAYS_FAIL: (FAILED, CRASHING),
    Behavior.OUT_OF_MEMORY: (KILLED, SWELLING),
}


def status_change(pod: Object, now: str) -> Object | None:
    """A strategic merge patch for the pod's status, or None if it is right already."""
    status = pod.get("status", {})
    if status.get("phase") in (SUCCEEDED.phase, FAILED.phase):
        return None
    fate, first, main = _fates(pod)
    ready: Object = next((c for c in status.get("conditions", []) if c["type"] == "Ready"), {})
    if (status.get("phase"), ready.get("status"), ready.get("reason", "")) == (
        fate.phase,
        str(fate.ready),
        fate.reason,
    ):
        return None
    address = str(_POD_NETWORK[zlib.crc32(pod["metadata"]["uid"].encode()) % _POD_NETWORK.num_addresses])
    return {
        "phase": fate.phase,
        "startTime": status.get("startTime", now),
        "podIP": address,
        "podIPs": [{"ip": address}],
        "conditions": [
            _condition("Initialized", INITIALIZING if main[0][1] is INITIALIZING else READY, now),
            _condition("ContainersReady", fate, now),
            _condition("Ready", fate, now),
        ],
        "initContainerStatuses": [_container(*each, now) for each in first],
        "containerStatuses": [_container(*each, now) for each in main],
    }


def warnings(pod: Object, now: str) -> list[Object]:
    """The Events that a kubelet would record with the pod's present fate."""
    _, first, main = _fates(pod)
    metadata = pod["metadata"]
    subject = {"apiVersion": "v1", "kind": "Pod"} | {f: metadata[f] for f in ("name", "namespace", "uid")}
    return [
        {
            "metadata": {"generateName": f"{metadata['name'][:200]}-", "namespace": metadata["namespace"]},
            "involvedObject": subject | {"fieldPath": f"spec.{field}{{{container['name']}}}"},
            "type": "Warning",
            "reason": warning[0],
            "message": f"{warning[1]} (simulated)",
            "source": {"component": "kubelet", "host": pod["spec"]["nodeName"]},
            "firstTimestamp": now,
            "lastTimestamp": now,
            "count": 1,
        }
        for field, containers in (("initContainers", first), ("containers", main))
        for container, fate in containers
        if (warning := _warning(container, fate))
    ]


def _fates(pod: Object) -> tuple[Fate, list[tuple[Object, Fate]], list[tuple[Object, Fate]]]:
    """Of the pod, of its init containers, and of its other containers."""
    metadata, spec = pod["metadata"], pod["spec"]
    if "deletionTimestamp" in metadata:
        ended = [(c, FAILED if _is_sidecar(c) else SUCCEEDED) for c in spec.get("initContainers", [])]
        return FAILED, ended, [(c, FAILED) for c in spec["containers"]]
    column = 0 if any(owner["kind"] == "Job" for owner in metadata.get("ownerReferences", [])) else 1
    annotated = _behavior(metadata.get("annotations", {}).get(BEHAVIOR_ANNOTATION, ""))
    main = [(c, _FATES[annotated or _behavior(c["image"])][column]) for c in spec["containers"]]
    fate = next((each for _, each in main if each is not _FATES[None][column]), main[0][1])
    first: list[tuple[Object, Fate]] = []
    stuck = None
    for container in spec.get("initContainers", []):
        if stuck:
            first.append((container, INITIALIZING))
        elif behavior := _behavior(container["image"]):
            stuck = UNREADY if behavior is Behavior.NEVER_FINISH else _FATES[behavior][column]
            first.append((container, stuck))
        else:
            runs = _is_sidecar(container) and fate.phase not in (SUCCEEDED.phase, FAILED.phase)
            first.append((container, READY if runs else SUCCEEDED))
    if stuck is None:
        return fate, first, main
    phase = FAILED.phase if stuck.phase == FAILED.phase else INITIALIZING.phase
    return stuck._replace(phase=phase), first, [(c, INITIALIZING) for c, _ in main]


def _is_sidecar(container: Object) -> bool:
    return container.get("restartPolicy") == "Always"


def _behavior(hint: str) -> Behavior | None:
    return next((behavior for behavior in Behavior if behavior in hint), None)


def _warning(container: Object, fate: Fate) -> tuple[str, str] | None:
    if fate is NO_IMAGE:
        return "Failed", f'Failed to pull image "{container["image"]}": not found'
    if fate.waits == CRASHING.waits:
        return "BackOff", f"Back-off restarting failed container {container['name']}"
    if fate is UNREADY and (probe := container.get("readinessProbe")):
        how = "HTTP probe failed with statuscode: 503" if "httpGet" in probe else "connection refused"
        return "Unhealthy", f"Readiness probe failed: {how}"
    return None


def _condition(kind: str, fate: Fate, now: str) -> Object:
    return {"type": kind, "status": str(fate.ready), "reason": fate.reason or None, "lastTransitionTime": now}


def _container(container: Object, fate: Fate, now: str) -> Object:
    reason = {0: "Completed", KILLED.exit_code: KILLED.reason}.get(fate.exit_code, "Error")
    ended = {
        "terminated": {"exitCode": fate.exit_code, "reason": reason, "startedAt": now, "finishedAt": now}
    }
    state: Object = {"running": {"startedAt": now}} if fate.exit_code is None else ended
    if fate.waits:
        state = {"waiting": {"reason": fate.waits, "message": "simulated"}}
    loops = fate.waits == CRASHING.waits
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": fate.ready,
        "started": "running" in state,
        "restartCount": _RESTARTS if loops else 0,
        "state": state,
        "lastState": ended if loops else {},
    }
