"""Health, feedback and the two shapes of status."""

import time

from e2e.apply.works import CLUSTER_NAMESPACE, cel, claim, config
from e2e.support.audit import AGENT
from e2e.support.objects import (
    condition,
    config_map,
    deployment,
    job,
    manifest,
    pod_template,
    service,
    uid,
    workload,
)
from e2e.support.waiting import eventually

UNREADY = "example.invalid/never-ready"


def test_each_kind_is_judged_by_its_own_rule(member, work, ns):
    def pod(name, image="example.invalid/app"):
        return manifest("v1", "Pod", name, ns, spec=pod_template(name, image)["spec"])

    def budget(name, app):
        spec = {"minAvailable": 1, "selector": {"matchLabels": {"app": app}}}
        return manifest("policy/v1", "PodDisruptionBudget", name, ns, spec=spec)

    member.apply(manifest("v1", "ServiceAccount", "default", ns))
    backend = {"defaultBackend": {"service": {"name": "service", "port": {"number": 80}}}}
    cron = {"schedule": "0 0 1 1 *", "jobTemplate": {"spec": job("cron", ns)["spec"]}}
    kinds = ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")
    healthy = [workload(kind, kind.lower(), ns) for kind in kinds]
    healthy += [pod("pod"), service("service", ns), budget("budget", "deployment"), config_map("data", ns)]
    healthy += [manifest("batch/v1", "CronJob", "cron", ns, spec=cron)]
    unready = [workload(kind, f"unready-{kind.lower()}", ns, UNREADY) for kind in kinds]
    unready += [pod("unready-pod", UNREADY), budget("unready-budget", "unready-deployment")]
    work.write(
        *healthy,
        *unready,
        job("done", ns),
        job("running", ns, "example.invalid/never-finish"),
        job("failed", ns, "example.invalid/always-fail"),
        claim("late", ns),
        claim("unbound", ns, storageClassName="none"),
        service("balancer", ns, type="LoadBalancer"),
        manifest("networking.k8s.io/v1", "Ingress", "ingress", ns, spec=backend),
    )
    expected = {
        **{obj["metadata"]["name"]: ("True", "Available") for obj in healthy},
        **{obj["metadata"]["name"]: ("False", "Progressing") for obj in unready},
        "done": ("True", "JobComplete"),
        "running": ("False", "JobRunning"),
        "failed": ("False", "JobFailed"),
        "late": ("True", "WaitingForFirstConsumer"),
        "unbound": ("False", "ClaimPending"),
        "balancer": ("False", "NoAddress"),
        "ingress": ("False", "NoAddress"),
    }

    def settled():
        found = {name: condition(entry, "Available") for name, entry in work.entries().items()}
        assert {name: (each["status"], each["reason"]) for name, each in found.items()} == expected
        assert found["unready-deployment"]["message"].endswith("0 of 1 replicas are available")
        return True

    eventually(settled, 30)
    address = {"status": {"loadBalancer": {"ingress": [{"hostname": "example.invalid"}]}}}
    for kind, name in (("Service", "balancer"), ("Ingress", "ingress")):
        member.patch(kind, name, address, ns, subresource="status")
        expected[name] = ("True", "Available")
    eventually(settled)


def test_a_new_revision_never_borrows_the_health_of_the_old_one(fleet, work, ns):
    work.write(deployment("web", ns)).wait("Available")
    events = fleet.hub.watch("Work", CLUSTER_NAMESPACE, seconds=20, fields=f"metadata.name={work.name}")
    work.write(deployment("web", ns, UNREADY))
    for _, seen in events:
        available = condition(seen, "Available")
        assert (available["observedGeneration"], available["status"]) != (2, "True")
        if "the updated replicas are not all available" in available["message"]:
            return
    raise AssertionError(f"the rollout was never reported: {work.get()['status']}")


def test_custom_kinds_go_by_convention_or_by_a_rule(member, work, widgets, ns):
    rules = [cel("object.status.phase == 'Up'"), cel("object.spec.size > 5", condition="Large")]
    configs = [config("widgets", "ruled", conditionRules=rules)]

    def write(size):
        manifests = (widgets.one(each, ns, size=size) for each in ("silent", "usual", "ruled"))
        work.write(widgets.crd(), *manifests, manifestConfigs=configs).wait()

    write(1)
    assert work.reasons("Available")["ruled"] == "RuleFailed"
    ready = {"type": "Ready", "status": "False", "message": "warming up"}
    assert work.reasons("Available")["silent"] == "NoStatus"
    widgets.set_status(member, "silent", ns, endpoint="db:5432")
    widgets.set_status(member, "ruled", ns, phase="Up")
    widgets.set_status(member, "usual", ns, observedGeneration=1, conditions=[ready])
    assert f"Widget {ns}/usual: warming up" in work.wait("Available", "False", "NotReady")["message"]
    widgets.set_status(member, "usual", ns, conditions=[ready | {"status": "True"}])
    work.wait("Available")
    work.wait("Large", "False")
    assert work.reasons("Available")["silent"] == "NotTrackable"
    assert work.get()["status"]["counts"]["untracked"] == 1

    write(6)
    assert "newest spec" in work.wait("Available", "False")["message"]
    work.wait("Large")


def test_a_status_that_changes_twenty_times_a_second_is_coalesced(fleet, member, work, widgets, ns):
    feedback = [{"type": "JSONPaths", "jsonPaths": [{"name": "count", "path": ".status.count"}]}]
    configs = [config("widgets", feedbackRules=feedback)]
    work.write(widgets.crd(), widgets.one("busy", ns), manifestConfigs=configs).wait()

    on_member, on_hub, started = member.record(), fleet.hub.record(), time.monotonic()
    for count in range(1, 61):
        flapping = {"type": "Ready", "status": str(count % 2 == 0)}
        widgets.set_status(member, "busy", ns, count=count, conditions=[flapping])
        time.sleep(max(0, started + count / 20 - time.monotonic()))
    eventually(lambda: work.feedback("busy") == {"count": {"type": "Integer", "integer": 60}})
    work.wait("Available")
    # A burst of three, and then one a second.
    assert len(on_hub.writes(resource="works/status", name=work.name)) <= 3 + time.monotonic() - started
    assert on_member.requests(AGENT, namespace=ns) == []


def test_a_manifest_work_takes_over_replaces_and_reports_in_its_own_shape(member, new_work, ns):
    before = uid(member.create(config_map("flags", ns, {"old": "1"}, labels={"theirs": "stays"})))
    paths = [
        {"name": "key", "path": ".data.key"},
        {"name": "all", "path": "{.data}"},
        {"name": "frozen", "path": ".immutable"},
        {"name": "absent", "path": ".data.absent"},
    ]
    ends = [{"condition": "Complete", "type": "WellKnownConditions"}]
    work = new_work(kind="ManifestWork").write(
        config_map("flags", ns) | {"immutable": False},
        deployment("web", ns, UNREADY),
        job("once", ns),
        manifestConfigs=[
            config("configmaps", feedbackRules=[{"type": "JSONPaths", "jsonPaths": paths}]),
            config("deployments", feedbackRules=[{"type": "WellKnownStatus"}]),
            config("jobs", feedbackRules=[{"type": "WellKnownStatus"}], conditionRules=ends),
        ],
    )
    work.wait("Available")  # which only means that they exist
    work.wait("Complete")
    live = member.get("ConfigMap", "flags", ns)
    assert (uid(live), live["data"], live["metadata"]["labels"]["theirs"]) == (
        before,
        {"key": "value"},
        "stays",
    )
    assert set(work.get()["status"]) == {"conditions", "resourceStatus"}
    assert work.entries()["web"]["resourceMeta"] == {
        "ordinal": 1,
        "group": "apps",
        "version": "v1",
        "kind": "Deployment",
        "resource": "deployments",
        "namespace": ns,
        "name": "web",
    }
    assert work.feedback("flags") == {
        "key": {"type": "String", "string": "value"},
        "all": {"type": "JsonRaw", "jsonRaw": '{"key":"value"}'},
        "frozen": {"type": "Boolean", "boolean": False},
    }
    one = {"type": "Integer", "integer": 1}
    assert work.feedback("once") == {"JobComplete": {"type": "String", "string": "True"}, "JobSucceeded": one}
    eventually(lambda: work.feedback("web") == {"Replicas": one})
    work.delete()
    assert member.get("Deployment", "web", ns) is member.get("ConfigMap", "flags", ns) is None


def test_many_long_failures_give_full_counts_and_a_capped_sample(work, ns):
    work.write(config_map("good", ns), *(config_map(f"c{n}", ns, {"!" * 900: ""}) for n in range(150)))
    assert "(and 149 more)" in work.wait("Applied", "False")["message"]
    status = work.get()["status"]
    assert (status["counts"]["total"], status["counts"]["failed"]) == (151, 150)
    assert len(status["manifestConditions"]) == 100 and "good" not in work.entries()
