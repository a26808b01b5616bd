"""The status of a workload that is not available names its worst pod. Nodes are simulated."""

import copy
import json
import re
import shlex

from e2e.apply.works import MEMBER, RBAC, with_container
from e2e.support.audit import AGENT
from e2e.support.objects import (
    CRP,
    condition,
    custom_kind,
    deployment,
    job,
    manifest,
    namespace,
    pod_template,
    workload,
)
from e2e.support.waiting import consistently, eventually

CRASH = r"container app exited with code 1 \(CrashLoopBackOff\)"


def says(work, expected):
    def found():
        entries = work.entries()
        for name, pattern in expected.items():
            assert re.match(pattern, message := condition(entries[name], "Available")["message"]), message
        return True

    eventually(found, 60)


def follow_advice(fleet, said, start):
    [command, *_] = re.findall(rf"`pennant ({start} [^`]*)`", said)
    return fleet.pennant(*shlex.split(command)).stdout


def bare_pod(name, ns, image, **metadata):
    return manifest("v1", "Pod", name, ns, spec=pod_template(name, image)["spec"], **metadata)


def test_each_cause_is_named_for_each_kind_and_then_costs_no_write(fleet, member, work, widgets, ns):
    full = f"{ns}-full"
    member.apply(namespace(full), manifest("v1", "ResourceQuota", "none", full, spec={"hard": {"pods": "0"}}))
    eventually(lambda: member.get("ResourceQuota", "none", full)["status"]["used"])
    eventually(lambda: all(member.get("ServiceAccount", "default", each) for each in (ns, full)))
    member.apply(bare_pod("operated", ns, "app:always-fail", labels={"app": "operated"}))
    initializing = copy.deepcopy(deployment("init", ns))
    initializing["spec"]["template"]["spec"]["initContainers"] = [{"name": "setup", "image": "a:always-fail"}]
    probe = {"httpGet": {"path": "/healthz", "port": 80}, "periodSeconds": 1}
    scale = {
        "specReplicasPath": ".spec.replicas",
        "statusReplicasPath": ".status.replicas",
        "labelSelectorPath": ".spec.pods",
    }
    work.write(
        deployment("crash", ns, "app:always-fail"),
        initializing,
        with_container(deployment("probe", ns, "app:never-ready"), readinessProbe=probe),
        with_container(deployment("large", ns), resources={"requests": {"cpu": "500"}}),
        workload("StatefulSet", "pull", ns, "app:never-pull"),
        workload("DaemonSet", "memory", ns, "app:out-of-memory"),
        job("failed", ns, "app:out-of-memory"),
        bare_pod("bare", ns, "app:always-fail"),
        custom_kind("Widget", widgets.group, subresources={"status": {}, "scale": scale}),
        widgets.one("custom", ns, replicas=1, pods="app=operated"),
        deployment("refused", full),
        workload("StatefulSet", "refused-set", full),
        job("refused-job", full),
    )
    says(
        work,
        {
            "crash": rf"pod crash-\S+: {CRASH}; 0 of 1 replicas are available",
            "init": r"pod init-\S+: init container setup exited with code 1",
            "probe": r"pod probe-\S+: .* readiness probe \(GET /healthz on port 80\): it answers 503",
            "large": r"pod large-\S+: it cannot be scheduled: 0/2 nodes are available: 2 Insufficient cpu",
            "pull": r"pod pull-0: .* pull app:never-pull \(ImagePullBackOff\): the registry does not have it",
            "memory": r"pod memory-\S+: container app was OOMKilled, with exit code 137",
            "failed": r"pod failed-\S+: container app was OOMKilled.*backoff limit",
            "bare": f"pod bare: {CRASH}",
            "custom": f"pod operated: {CRASH}",
            "refused": "a pod cannot be created: exceeded quota: none",
            "refused-set": "a pod cannot be created: exceeded quota: none",
            "refused-job": "a pod cannot be created: exceeded quota: none",
        },
    )

    on_hub, status = fleet.hub.record(), member.get("Pod", "bare", ns)["status"]["containerStatuses"][0]
    for restarts in range(4, 14):
        status["lastState"]["terminated"]["message"] = "the password is hunter2"
        patch = {"status": {"containerStatuses": [status | {"restartCount": restarts}]}}
        member.patch("Pod", "bare", patch, ns, subresource="status")
    consistently(lambda: not on_hub.writes(resource="works/status", name=work.name), 2.5)

    behaves = {"metadata": {"annotations": {"sandbox.pennant.dev/behavior": "out-of-memory"}}}
    member.patch("Pod", "operated", behaves, ns)
    says(work, {"custom": "pod operated: container app was OOMKilled"})
    assert "hunter2" not in json.dumps(work.get()["status"])
    member.delete("Pod", "operated", ns)
    says(work, {"custom": "(?!pod)"})


def test_a_pod_is_named_only_to_an_account_that_may_read_it(member, work, ns):
    def allow(*resources):
        rules = [{"apiGroups": ["", "apps"], "resources": list(resources), "verbs": ["*"]}]
        member.apply(manifest(RBAC, "Role", "deployer", ns, rules=rules))

    allow("deployments")
    account = {"name": "deployer", "namespace": ns}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "Role", "name": "deployer"}
    subjects = [{"kind": "ServiceAccount", **account}]
    member.apply(manifest(RBAC, "RoleBinding", "deployer", ns, roleRef=role, subjects=subjects))
    recording = member.record()
    executor = {"subject": {"type": "ServiceAccount", "serviceAccount": account}}
    work.write(deployment("web", ns, "app:always-fail"), executor=executor)
    eventually(lambda: recording.requests(AGENT, resource="pods", namespace=ns, code=403), 30)
    consistently(lambda: "pod web-" not in json.dumps(work.get().get("status")), 2.5)
    allow("deployments", "pods")
    says(work, {"web": rf"pod web-\S+: {CRASH}"})


def test_the_cause_reaches_each_command_and_a_healthy_rollout_asks_nothing(fleet, member, place, name):
    recording = member.record()
    place(deployment("web", name, replicas=2), strategy={"autoRollback": True})
    fleet.hub.apply(deployment("web", name, "app:always-fail", replicas=2))
    cause = rf"Deployment {name}/web: pod (web-\S+): {CRASH}"
    pod = eventually(lambda: re.search(cause, condition(fleet.hub.get(CRP, name), "Ready")["message"]), 30)[1]
    assert [r for r in recording.requests(AGENT, namespace=name) if r.resource in ("pods", "events")] == []

    for command in (("status", name), ("rollout", "status", name, "--timeout=3s")):
        said = fleet.pennant(*command, check=False)
        assert re.search(cause, said.stdout + said.stderr), said
    for command in (("explain", name), ("doctor",)):
        said = fleet.pennant(*command, check=False).stdout
        assert re.search(cause, said), said
        assert f"pennant logs {pod} -n {name} --cluster {MEMBER} --container app --previous" in said
    assert "fatal: simulated failure" in follow_advice(fleet, said, f"logs {pod}")

    fleet.hub.patch(CRP, name, {"spec": {"strategy": {"progressDeadlineSeconds": 1}}})
    rolled_back = eventually(lambda: fleet.hub.get(CRP, name)["status"]["rollout"]["rollbackCause"], 30)
    assert re.search(cause, rolled_back)


def test_a_hook_that_cannot_start_says_why(fleet, place, name):
    def hook(event):
        found = job(event, name, "app:never-pull")
        found["metadata"]["annotations"] = {"pennant.dev/hook": event}
        return found

    def waits_for(event):
        cause = rf"Job {name}/{event}: pod {event}-\S+: container app cannot pull app:never-pull"
        eventually(lambda: re.search(cause, json.dumps(fleet.hub.get(CRP, name)["status"])), 30)
        fleet.pennant("rollout", "retry", name, "--skip", "--force")

    place(hook("pre-apply"), hook("pre-delete"), deployment("web", name), wait=False)
    waits_for("pre-apply")
    fleet.wait_until_ready(name)
    fleet.hub.delete(CRP, name)
    waits_for("pre-delete")
    eventually(lambda: not fleet.hub.get(CRP, name), 30)
