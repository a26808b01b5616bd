"""Judges one program of a control plane by its StatefulSet, and says what holds its pods up."""

from pennant_common.api import conditions
from pennant_common.kube.objects import Obj, annotations_of, dig, generation_of, name_of
from pennant_hub.virtual.native.layout import ETCD
from pennant_hub.virtual.native.manifests import replicas_of
from pennant_hub.virtual.provisioner import Progress, State

START_SECONDS = 180
# On a StatefulSet from a change until all of its pods are ready: when that change was made.
CHANGED_AT = "pennant.dev/changed-at"

_LOOK_AGAIN_SECONDS = 5
_LOOK_AT_FAILURE_SECONDS = 30


def is_rolled_out(statefulset: Obj) -> bool:
    status, wanted = statefulset.get("status") or {}, replicas_of(statefulset)
    counts = {status.get(count) for count in ("replicas", "updatedReplicas", "readyReplicas")}
    return status.get("observedGeneration") == generation_of(statefulset) and counts == {wanted}


def judge(statefulset: Obj, pods: list[Obj], now: float) -> Progress:
    """For a StatefulSet that is not rolled out. DONE means that enough of its pods serve."""
    program, wanted = name_of(statefulset), replicas_of(statefulset)
    ready = dig(statefulset, "status", "readyReplicas", default=0)
    state = f"{ready} of {wanted} pods are ready; {_obstacle(statefulset, pods)}"
    if changed_at := annotations_of(statefulset).get(CHANGED_AT):
        left = conditions.seconds_of(changed_at) + START_SECONDS - now
        if left > 0:
            wait = min(left, _LOOK_AGAIN_SECONDS)
            return Progress(State.WAITING, "Starting", f"waiting for {program}: {state}", wait)
        message = f"{program} was not ready within {START_SECONDS} s: {state}"
        return Progress(State.FAILED, "StartTimedOut", message, _LOOK_AT_FAILURE_SECONDS)
    if ready >= (wanted // 2 + 1 if program == ETCD else 1):
        return Progress(State.DONE, "Degraded", f"{program} serves, but {state}", _LOOK_AT_FAILURE_SECONDS)
    return Progress(State.FAILED, "Unhealthy", f"{program} is down: {state}", _LOOK_AGAIN_SECONDS)


def _obstacle(statefulset: Obj, pods: list[Obj]) -> str:
    where = f"-n {dig(statefulset, 'metadata', 'namespace')}"
    for pod in pods:
        if trouble := _trouble(pod):
            return f"{name_of(pod)} {trouble}; see `kubectl {where} describe pod {name_of(pod)}`"
    what = "a pod is being replaced" if pods else "the hub has made no pod for it"
    return f"{what}; see `kubectl {where} describe statefulset {name_of(statefulset)}`"


def _trouble(pod: Obj) -> str | None:
    found = dig(pod, "status", "conditions")
    if (conditions.find(found, "Ready") or {}).get("status") == "True":
        return None
    scheduled = conditions.find(found, "PodScheduled") or {}
    if scheduled.get("status") == "False":
        return f"cannot be scheduled: {scheduled.get('message', '').rstrip('.')}"
    for container in dig(pod, "status", "containerStatuses", default=()):
        reason = dig(container, "state", "waiting", "reason", default="")
        if "Image" in reason:
            return f"cannot get its image {container.get('image')}"
        if ended := dig(container, "state", "terminated") or dig(container, "lastState", "terminated"):
            return f"exited with code {ended.get('exitCode')} ({ended.get('reason')})"
        if reason:
            return f"is waiting ({reason})"
    return "is not ready"
