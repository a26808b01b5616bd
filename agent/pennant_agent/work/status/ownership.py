"""Which pods are a workload's."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pennant_agent.work.model.pods import UnreadyPod
from pennant_common.kinds.record import KindRecord
from pennant_common.kube.objects import Obj, dig, name_of, namespace_of, uid_of
from pennant_common.kube.selectors import matches, parse_selector

_REPLICA_SET_PREFIX = 242  # a Deployment's name is cut to leave room for the hash


def pods_of(workload: Obj, record: KindRecord, pods: Iterable[UnreadyPod]) -> list[UnreadyPod]:
    """Labels alone do not make a pod a built-in workload's, since two selectors may overlap.

    An operator often owns its pods through other objects, so there its selector counts, as for an autoscaler.
    A pod that another object of its kind controls is that one's.
    """
    uid, namespace = uid_of(workload), namespace_of(workload)
    near = [pod for pod in pods if pod.namespace == namespace]
    if record.health == "deployment":
        prefix = name_of(workload)[:_REPLICA_SET_PREFIX]
        return [
            pod
            for pod in near
            if pod.owner[0] == "ReplicaSet" and pod.owner[1].rpartition("-")[0] == prefix
            if matches(dig(workload, "spec", "selector"), dict(pod.labels))
        ]
    selector = _selector(workload, record) if record.health == "conventions" else None
    kind = workload.get("kind")
    return [pod for pod in near if pod.owner[2] == uid or (pod.owner[0] != kind and _selects(selector, pod))]


def _selector(workload: Obj, record: KindRecord) -> Obj | None:
    found: Any = dig(workload, *record.selector_path) if record.selector_path else None
    if not found and (record.is_workload or record.pod_specs(workload)):
        found = dig(workload, "spec", "selector")
    if isinstance(found, str):
        with suppress(ValueError):
            found = parse_selector(found)
    if not isinstance(found, dict):
        return None
    if not found.keys() & {"matchLabels", "matchExpressions"}:
        found = {"matchLabels": found}
    return found if found.get("matchLabels") or found.get("matchExpressions") else None


def _selects(selector: Obj | None, pod: UnreadyPod) -> bool:
    try:
        return selector is not None and matches(selector, dict(pod.labels))
    except (TypeError, ValueError, AttributeError, KeyError):  # a custom kind's selector can have any shape
        return False
