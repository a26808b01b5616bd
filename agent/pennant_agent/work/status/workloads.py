"""When the kinds that run pods are available."""

from pennant_agent.work.status.events import refusal
from pennant_agent.work.status.verdict import (
    AVAILABLE,
    Health,
    condition_of,
    is_true,
    progressing,
    unobserved,
    why,
)
from pennant_common.kube.objects import Obj, dig

JOB_COMPLETE = Health(True, "JobComplete")


def _count(obj: Obj, name: str) -> int:
    return int(dig(obj, "status", name, default=0))


def _wanted(obj: Obj) -> int:
    return int(dig(obj, "spec", "replicas", default=1))


def _short(obj: Obj, name: str, wanted: int, state: str) -> Health | None:
    count = _count(obj, name)
    return progressing(f"{count} of {wanted} replicas are {state}") if count < wanted else None


def _at_rest(obj: Obj) -> Health | None:
    """No pods are wanted and none run, so there is nothing for a controller to do."""
    return AVAILABLE if _wanted(obj) == 0 == _count(obj, "replicas") else None


def _replica_failure(obj: Obj) -> Health | None:
    found = condition_of(obj, "ReplicaFailure")
    if found.get("status") != "True":
        return None
    message = why(found) if found.get("reason") == "FailedDelete" else refusal(why(found))
    return Health(False, "ReplicaFailure", message)


def _replacing(obj: Obj, old: int) -> Health:
    """Old replicas stay for as long as new ones are not available, so they are not what is wrong."""
    if _count(obj, "availableReplicas") < _count(obj, "replicas"):
        return progressing("the updated replicas are not all available")
    return progressing(f"{old} replicas have yet to be scaled down")


def deployment(obj: Obj) -> Health:
    wanted, old = _wanted(obj), _count(obj, "replicas") - _count(obj, "updatedReplicas")
    behind = (
        _short(obj, "updatedReplicas", wanted, "updated")
        or (_replacing(obj, old) if old > 0 else None)
        or _short(obj, "availableReplicas", wanted, "available")
    )
    if behind and condition_of(obj, "Progressing").get("reason") == "ProgressDeadlineExceeded":
        behind = Health(False, "ProgressDeadlineExceeded", f"{behind.message}, past its progress deadline")
    return _at_rest(obj) or unobserved(obj) or (behind and (_replica_failure(obj) or behind)) or AVAILABLE


def replica_set(obj: Obj) -> Health:
    behind = _short(obj, "availableReplicas", _wanted(obj), "available")
    return _at_rest(obj) or unobserved(obj) or (behind and (_replica_failure(obj) or behind)) or AVAILABLE


def stateful_set(obj: Obj) -> Health:
    wanted, strategy = _wanted(obj), dig(obj, "spec", "updateStrategy", default={})
    extra = _count(obj, "replicas") - wanted
    held_back = (
        wanted
        if strategy.get("type") == "OnDelete"
        else dig(strategy, "rollingUpdate", "partition", default=0)
    )
    return (
        _at_rest(obj)
        or unobserved(obj)
        or _short(obj, "updatedReplicas", wanted - held_back, "updated")
        or _short(obj, "availableReplicas", wanted, "available")
        or (progressing(f"{extra} replicas have yet to be scaled down") if extra > 0 else None)
        or AVAILABLE
    )


def daemon_set(obj: Obj) -> Health:
    wanted = _count(obj, "desiredNumberScheduled")
    rolls = dig(obj, "spec", "updateStrategy", "type") != "OnDelete"
    return (
        unobserved(obj)
        or _short(obj, "updatedNumberScheduled", wanted if rolls else 0, "updated")
        or _short(obj, "numberAvailable", wanted, "available")
        or AVAILABLE
    )


def pod(obj: Obj) -> Health:
    phase = dig(obj, "status", "phase", default="Pending")
    if phase == "Failed":
        return Health(False, "PodFailed", dig(obj, "status", "message", default="the pod has failed"))
    if phase == "Succeeded":
        return AVAILABLE
    if is_true(obj, "Ready"):  # older kubelets do not say which generation they speak of
        return (dig(obj, "status", "observedGeneration") and unobserved(obj)) or AVAILABLE
    return progressing(f"it is {phase}, and not ready")


def job(obj: Obj) -> Health:
    if is_true(obj, "Failed"):
        return Health(False, "JobFailed", why(condition_of(obj, "Failed")))
    if is_true(obj, "Complete"):
        return JOB_COMPLETE
    if dig(obj, "spec", "suspend"):
        return Health(True, "JobSuspended", "its spec suspends it")
    return Health(False, "JobRunning", "it has not completed yet")
