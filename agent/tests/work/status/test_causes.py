import gc
import json
import tracemalloc

import pytest

from pennant_agent.work.informers.pods import PodInformer, UnreadyPods
from pennant_agent.work.model.pods import unready_pod
from pennant_agent.work.status.causes import worst_pod
from pennant_agent.work.status.events import detail_of, refusal_in
from pennant_agent.work.status.ownership import pods_of
from pennant_common.api.conditions import seconds_of
from pennant_common.kinds.builtin import built_in
from pennant_common.kinds.record import KindRecord
from pennant_common.kube.resources import PODS

BORN = "2026-01-01T00:00:00Z"
T0 = seconds_of(BORN)
SECRET = "hunter2"
RUNNING = {"running": {"startedAt": BORN}}
HTTP = {"httpGet": {"path": f"/healthz?token={SECRET}", "port": 80}, "periodSeconds": 10}


def waiting(reason, message=""):
    return {"waiting": {"reason": reason, "message": message}}


def ended(code, reason="Error", message=f"password {SECRET}"):
    return {"terminated": {"exitCode": code, "reason": reason, "message": message}}


def pod(state=None, last=None, restarts=0, *, init=False, name="web-1", owner=None, status=(), **container):
    fields = ("initContainers", "initContainerStatuses") if init else ("containers", "containerStatuses")
    report = {"name": "app", "state": state, "lastState": last, "restartCount": restarts}
    metadata = {"name": name, "namespace": "shop", "creationTimestamp": BORN, "labels": {"app": "web"}}
    if owner:
        metadata["ownerReferences"] = [
            dict(zip(("kind", "name", "uid"), owner, strict=True), controller=True)
        ]
    spec = {fields[0]: [{"name": "app", "image": "app:2", **container}]}
    found = {fields[1]: [report] if state else [], **dict(status)}
    return unready_pod({"metadata": metadata, "spec": spec, "status": found})


def event(reason, message, container="app", at=BORN):
    subject = {"fieldPath": f"spec.containers{{{container}}}"}
    return {"reason": reason, "message": message, "involvedObject": subject, "lastTimestamp": at}


UNSCHEDULED = {
    "type": "PodScheduled",
    "status": "False",
    "message": "0/2 nodes are available: 2 Insufficient cpu. preemption: 0/2 nodes are available",
}


@pytest.mark.parametrize(
    ("found", "after", "text"),
    [
        (pod(ended(3)), 0, "container app exited with code 3"),
        (
            pod(waiting("CrashLoopBackOff"), ended(3), 1, init=True),
            0,
            "init container app exited with code 3 (CrashLoopBackOff)",
        ),
        (
            pod(ended(137, "OOMKilled"), resources={"limits": {"memory": "64Mi"}}),
            0,
            "container app was OOMKilled at its memory limit of 64Mi, with exit code 137",
        ),
        (
            pod(ended(128, "StartError", f'exec: "{SECRET}": executable file not found in $PATH')),
            0,
            "container app exited with code 128: its command was not found",
        ),
        (
            pod(waiting("CreateContainerError", f"executable file `{SECRET}` not found in $PATH")),
            0,
            "container app cannot start (CreateContainerError): its command was not found",
        ),
        (
            pod(waiting("ErrImagePull", f'Get "https://cdn/not found?key={SECRET}": 401 Unauthorized')),
            0,
            "container app cannot pull app:2 (ImagePullBackOff): the registry refuses access",
        ),
        (pod(waiting("InvalidImageName")), 0, "container app cannot use app:2 (InvalidImageName)"),
        (
            pod(waiting("CreateContainerConfigError", 'secret "db" not found')),
            0,
            'container app cannot start (CreateContainerConfigError): secret "db" not found',
        ),
        (
            pod(waiting("CreateContainerConfigError", f"error SubPath `/{SECRET}` must not be absolute")),
            0,
            "container app cannot start (CreateContainerConfigError)",
        ),
        (
            pod(status={"conditions": [UNSCHEDULED]}),
            0,
            "it cannot be scheduled: 0/2 nodes are available: 2 Insufficient cpu",
        ),
        (pod(status={"phase": "Failed", "reason": "Evicted"}), 0, "it has failed (Evicted)"),
        (
            pod(RUNNING, readinessProbe=HTTP | {"initialDelaySeconds": 30}),
            44,
            "container app fails its readiness probe (GET /healthz on port 80)",
        ),
        (
            pod(RUNNING, startupProbe={"exec": {"command": ["login", SECRET]}}),
            34,
            "container app fails its startup probe (a command)",
        ),
        (pod(RUNNING, init=True), 20, "init container app has not ended"),
        (pod(waiting("ContainerCreating")), 20, "it has not started"),
    ],
)
def test_a_fault_is_named_once_no_healthy_pod_would_look_so(found, after, text):
    assert found.fault_at(T0 + after).text == text
    if after:
        assert found.fault_at(T0 + after - 1) is None
        assert found.next_change(T0) == T0 + after


def test_a_crash_loop_has_one_text_in_all_of_its_states():
    states = (waiting("CrashLoopBackOff", "back-off 40s"), RUNNING, ended(1))
    texts = {pod(state, ended(1), n).fault_at(T0 + 5).text for state in states for n in (2, 3, 50)}
    assert texts == {"container app exited with code 1 (CrashLoopBackOff)"}


def test_an_old_crash_does_not_hide_a_failing_probe():
    assert "readiness probe" in pod(RUNNING, ended(1), 5, readinessProbe=HTTP).fault_at(T0 + 600).text


def test_a_ready_or_finished_pod_is_not_kept():
    assert pod(RUNNING, status={"conditions": [{"type": "Ready", "status": "True"}]}) is None
    assert pod(ended(0), status={"phase": "Succeeded"}) is None
    pods, told, found = UnreadyPods(), [], pod(ended(1))
    pods.on_change = told.append
    for state in (None, found, pod(ended(1)), None, None):
        pods.put(found.key, state)
    assert (told, pods.keys_besides(())) == (["shop", "shop"], [])


def test_a_new_list_drops_only_the_pods_that_are_gone():
    informer = PodInformer(None, PODS)
    for names in ("abc", "bd"):
        staged = {}
        informer.stage(({"metadata": {"name": name, "namespace": "shop"}} for name in names), staged)
        informer.finish_list(staged, "1")
    assert [each.name for each in informer.unready.within("shop")] == ["b", "d"]


def test_an_outage_takes_little_memory_for_each_pod():
    def crashing(number):
        app = f"app-{number % 10}"
        owner = {"kind": "ReplicaSet", "name": f"{app}-abc", "uid": app, "controller": True}
        labels = {"app": app, "pod-template-hash": "abc"}
        metadata = {"name": f"{app}-{number}", "namespace": "shop", "creationTimestamp": BORN}
        found = {
            "metadata": metadata | {"labels": labels, "ownerReferences": [owner]},
            "spec": {"containers": [{"name": "app", "image": f"{app}:1"}]},
            "status": {"containerStatuses": [{"name": "app", "state": ended(1)}]},
        }
        return unready_pod(json.loads(json.dumps(found)))

    tracemalloc.start()
    try:
        pods = [crashing(number) for number in range(1000)]
        gc.collect()
        size, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert size / len(pods) < 400


@pytest.mark.parametrize(
    ("found", "said", "detail"),
    [
        (
            pod(RUNNING, readinessProbe=HTTP),
            event("Unhealthy", "Readiness probe failed: HTTP probe failed with statuscode: 503"),
            "it answers 503",
        ),
        (pod(RUNNING, readinessProbe=HTTP), event("Unhealthy", f"Readiness probe failed: {SECRET}"), ""),
        (
            pod(RUNNING, readinessProbe=HTTP),
            event("Unhealthy", "Readiness probe failed: timeout", "other"),
            "",
        ),
        (
            pod(waiting("CrashLoopBackOff"), ended(137), 4, livenessProbe=HTTP),
            event("Unhealthy", "Liveness probe failed: dial tcp 10.0.0.1:80: connect: connection refused"),
            "its liveness probe fails, since the connection is refused",
        ),
        (
            pod(waiting("ContainerCreating")),
            event("FailedMount", 'MountVolume.SetUp failed for volume "tls" : secret "web" not found'),
            'the volume tls cannot be mounted: secret "web" not found',
        ),
        (
            pod(waiting("ContainerCreating")),
            event("FailedMount", f'MountVolume.SetUp failed for volume "share" : -o password={SECRET}'),
            "the volume share cannot be mounted",
        ),
        (
            pod(waiting("ImagePullBackOff", 'Back-off pulling image "app:2"')),
            event("Failed", 'Failed to pull image "app:2": app:2: not found'),
            "the registry does not have it",
        ),
    ],
)
def test_events_add_known_phrases_only(found, said, detail):
    fault = found.fault_at(T0 + 100)
    assert fault.in_events
    assert detail_of(fault, [said], T0 + 100) == detail


def test_a_refusal_is_the_newest_and_leaves_out_the_name_of_the_try():
    old = event("FailedCreate", 'Error creating: pods "a-1" is forbidden: no account')
    new = event(
        "FailedCreate", 'Error: pods "a-2" is forbidden: exceeded quota: q', at="2026-01-01T00:01:00Z"
    )
    assert refusal_in([old, new], T0 + 100) == "a pod cannot be created: exceeded quota: q"
    assert refusal_in([old, new], T0 + 3600) == ""


def test_the_worst_pod_is_of_the_present_revision():
    old = pod(ended(1), name="old", image="app:1")
    pulling, slow = pod(waiting("ErrImagePull"), name="pulling"), pod(RUNNING, name="a-slow")
    assert worst_pod([old, slow, pulling], [frozenset({"app:2"})], T0 + 100)[0] is pulling
    assert worst_pod([old], [frozenset({"app:2"})], T0)[0] is old


def test_only_a_workloads_own_pods_count():
    def names(record, namespace="shop", **fields):
        workload = {"metadata": {"name": "web", "namespace": namespace, "uid": "u"}, **fields}
        return [each.key.name for each in pods_of(workload, record, pods)]

    pods = [
        pod(name="replica", owner=("ReplicaSet", "web-abc", "r")),
        pod(name="neighbour", owner=("ReplicaSet", "web-canary-abc", "n")),
        pod(name="direct", owner=("Any", "web", "u")),
        pod(name="bare"),
    ]
    spec, scaled = {"selector": {"matchLabels": {"app": "web"}}}, KindRecord(selector_path=("status", "pods"))
    assert names(built_in(("apps", "Deployment")), spec=spec) == ["replica"]
    assert names(built_in(("apps", "StatefulSet")), spec=spec) == ["direct"]
    assert names(KindRecord(), spec=spec) == ["direct"]
    assert len(names(scaled, status={"pods": "app=web"})) == 4
    assert names(scaled, "other", status={"pods": "app=web"}) == []
    for selector in ("", "app=db", "((", {}, {"matchLabels": {}}, {"matchExpressions": [1]}, 5):
        assert names(scaled, status={"pods": selector}) == ["direct"]


def test_a_selector_does_not_claim_the_pods_of_another_object_of_the_same_kind():
    metadata = {"name": "web", "namespace": "shop", "uid": "u"}
    workload = {"kind": "Widget", "metadata": metadata, "status": {"pods": "app=web"}}
    pods = [
        pod(name="own", owner=("Widget", "web", "u")),
        pod(name="operated", owner=("ReplicaSet", "web-abc", "r")),
        pod(name="siblings", owner=("Widget", "web-canary", "c")),
    ]

    found = pods_of(workload, KindRecord(selector_path=("status", "pods")), pods)

    assert [each.key.name for each in found] == ["own", "operated"]
