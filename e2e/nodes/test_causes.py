"""The causes that a real kubelet gives."""

import json
import re

from e2e.nodes import images
from e2e.support.objects import CRP, deployment, manifest, namespace, placement
from e2e.support.waiting import eventually, unique

SERVE = ["busybox", "httpd", "-f", "-p", "8080", "-h", "/"]
FROM_SECRET = {"name": "PASSWORD", "valueFrom": {"secretKeyRef": {"name": "db", "key": "password"}}}


def app(name, home, **container):
    found = deployment(name, home, images.BUSYBOX)
    pod = found["spec"]["template"]["spec"]
    pod["terminationGracePeriodSeconds"] = 1
    pod["containers"][0] |= container
    return found


def test_the_hub_names_what_is_wrong_with_real_pods_and_no_secret(rig, timed):
    name = unique()
    tells = ["busybox", "sh", "-c", "echo $PASSWORD > /dev/termination-log; exit 3"]
    probe = {"httpGet": {"path": "/missing", "port": 8080}, "periodSeconds": 1}
    rig.hub.apply(
        namespace(name, labels={"pennant.dev/no-pods": "true"}),
        manifest("v1", "Secret", "db", name, stringData={"password": "hunter2"}),
        app("crash", name, command=tells, env=[FROM_SECRET], readinessProbe=probe),
        app("command", name, command=["$(PASSWORD)"], env=[FROM_SECRET]),
        app("probe", name, command=SERVE, readinessProbe=probe),
        app("config", name, command=SERVE, envFrom=[{"secretRef": {"name": "absent"}}]),
        app("pull", name, image="127.0.0.1:1/absent:1"),
        placement(name, on=["member"]),
    )
    expected = {
        "crash": r"exited with code 3 \(CrashLoopBackOff\)",
        "command": "exited with code 128.*: its command was not found",
        "probe": r"fails its readiness probe \(GET /missing on port 8080\): it answers 404",
        "config": r'cannot start \(CreateContainerConfigError\): secret "absent" not found',
        "pull": r"cannot pull 127.0.0.1:1/absent:1 \(ImagePullBackOff\): the registry cannot be reached",
    }

    def explained():
        status = rig.hub.get(CRP, name)["status"]
        said = {
            f["name"]: f["condition"]["message"] for f in status["placementStatuses"][0]["failedPlacements"]
        }
        for workload, cause in expected.items():
            assert re.match(rf"pod {workload}-\S+: container app {cause}", said[workload]), said
        return status

    try:
        with timed("five broken apps, until the hub has each cause"):
            status = eventually(explained, 120, 0.5)
        assert "hunter2" not in json.dumps(status)
        assert "hunter2" in json.dumps([pod["status"] for pod in rig.member.list("Pod", name)])
    finally:
        rig.hub.delete(CRP, name)
