import pytest

from pennant_agent.work.status.health import health_of
from pennant_common.kinds.builtin import built_in

DEPLOYMENT, STATEFUL_SET, DAEMON_SET = (("apps", kind) for kind in ("Deployment", "StatefulSet", "DaemonSet"))
POD, JOB, CLAIM = ("", "Pod"), ("batch", "Job"), ("", "PersistentVolumeClaim")
BUDGET = ("policy", "PodDisruptionBudget")
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
API_SERVICE = ("apiregistration.k8s.io", "APIService")
SEEN = {"observedGeneration": 2}
ROLLED = SEEN | {"replicas": 3, "updatedReplicas": 3, "availableReplicas": 3}
SPREAD = SEEN | {"desiredNumberScheduled": 2, "updatedNumberScheduled": 2, "numberAvailable": 2}
THREE = {"replicas": 3}


def has(type, status="True", **fields):
    return {"conditions": [{"type": type, "status": status, **fields}]}


@pytest.mark.parametrize(
    ("kind", "spec", "status", "available", "words"),
    [
        (DEPLOYMENT, THREE, ROLLED, True, ""),
        (DEPLOYMENT, THREE, ROLLED | {"observedGeneration": 1}, False, "newest spec"),
        (DEPLOYMENT, THREE, ROLLED | {"updatedReplicas": 1}, False, "1 of 3 replicas are updated"),
        (DEPLOYMENT, THREE, ROLLED | {"replicas": 4}, False, "updated replicas are not all available"),
        (DEPLOYMENT, THREE, ROLLED | {"replicas": 4, "availableReplicas": 4}, False, "scaled down"),
        (DEPLOYMENT, THREE, ROLLED | {"availableReplicas": 2}, False, "2 of 3 replicas are available"),
        (DEPLOYMENT, THREE, SEEN | has("Progressing", reason="ProgressDeadlineExceeded"), False, "deadline"),
        (DEPLOYMENT, THREE, SEEN | has("ReplicaFailure", message="exceeded quota"), False, "exceeded quota"),
        (DEPLOYMENT, {"replicas": 0}, {}, True, ""),
        (STATEFUL_SET, THREE, ROLLED | {"updatedReplicas": 1}, False, "updated"),
        (
            STATEFUL_SET,
            THREE | {"updateStrategy": {"rollingUpdate": {"partition": 2}}},
            ROLLED | {"updatedReplicas": 1},
            True,
            "",
        ),
        (
            STATEFUL_SET,
            THREE | {"updateStrategy": {"type": "OnDelete"}},
            ROLLED | {"updatedReplicas": 0},
            True,
            "",
        ),
        (DAEMON_SET, {}, {}, False, "newest spec"),
        (DAEMON_SET, {}, SPREAD, True, ""),
        (DAEMON_SET, {}, SPREAD | {"updatedNumberScheduled": 1}, False, "updated"),
        (POD, {}, has("Ready"), True, ""),
        (POD, {}, has("Ready") | {"observedGeneration": 1}, False, "newest spec"),
        (POD, {}, {"phase": "Succeeded"}, True, ""),
        (POD, {}, {"phase": "Failed"}, False, "failed"),
        (POD, {}, has("PodScheduled", "False", message="no nodes"), False, "Pending, and not ready"),
        (JOB, {}, {"active": 1}, False, "not completed"),
        (JOB, {}, has("Complete"), True, ""),
        (JOB, {}, has("Failed", message="backoff limit"), False, "backoff limit"),
        (CLAIM, {}, {"phase": "Bound"}, True, ""),
        (CLAIM, {}, {"phase": "Lost"}, False, "Lost"),
        (BUDGET, {}, SEEN | {"currentHealthy": 1, "desiredHealthy": 2, "expectedPods": 2}, False, "1 of 2"),
        (CRD, {}, {}, False, "Established"),
        (CRD, {}, has("Established"), True, ""),
        (CRD, {}, has("NamesAccepted", "False", message="in use"), False, "in use"),
        (API_SERVICE, {}, has("Available"), True, ""),
        (API_SERVICE, {}, has("Available", "False", message="no endpoints"), False, "no endpoints"),
        (STATEFUL_SET, THREE, ROLLED | {"replicas": 5, "availableReplicas": 4}, False, "2 replicas have yet"),
        (DEPLOYMENT, THREE, ROLLED | {"updatedReplicas": "two"}, None, "usual shape"),
    ],
)
def test_health(kind, spec, status, available, words):
    health = health_of(built_in(kind).health, {"metadata": {"generation": 2}, "spec": spec, "status": status})
    assert health.available is available and words in health.message
