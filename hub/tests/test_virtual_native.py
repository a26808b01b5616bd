"""The native provisioner's pure decisions."""

import pytest

from pennant_common.api.conditions import timestamp
from pennant_common.api.virtual import ClusterVersion, VirtualCluster
from pennant_hub.virtual.native import health
from pennant_hub.virtual.native.default import default_version
from pennant_hub.virtual.native.endpoints import endpoint_of, node_view
from pennant_hub.virtual.native.manifests import flaw_of
from pennant_hub.virtual.native.users import user_for
from pennant_hub.virtual.native.versions import Copy, is_older, objection_to
from pennant_hub.virtual.provisioner import Access, State, Tenant


def node(name, address, ready="True"):
    status = {
        "conditions": [{"type": "Ready", "status": ready}],
        "addresses": [{"type": "Hostname", "address": name}, {"type": "InternalIP", "address": address}],
    }
    return node_view({"metadata": {"name": name}, "status": status})


def service(type_, *ingress):
    spec = {"type": type_, "clusterIP": "10.0.0.9", "ports": [{"port": 6443, "nodePort": 30001}]}
    return {"spec": spec, "status": {"loadBalancer": {"ingress": list(ingress)}}}


def test_a_node_port_keeps_its_node_while_that_is_ready():
    first, previous = node("a", "fd00::1"), "https://10.1.0.2:30001"
    assert endpoint_of(service("NodePort"), [first, node("b", "10.1.0.2")], previous) == previous
    moved = endpoint_of(service("NodePort"), [first, node("b", "10.1.0.2", "Unknown")], previous)
    assert moved == "https://[fd00::1]:30001"
    assert endpoint_of(service("NodePort"), [], previous) is None


def test_a_load_balancer_is_waited_for():
    assert endpoint_of(service("LoadBalancer"), [node("a", "10.1.0.1")], "") is None
    assert (
        endpoint_of(service("LoadBalancer", {"hostname": "lb.example"}), [], "") == "https://lb.example:6443"
    )


@pytest.mark.parametrize(
    ("status", "said"),
    [
        (
            {"conditions": [{"type": "PodScheduled", "status": "False", "message": "no volume."}]},
            ": no volume;",
        ),
        (
            {"containerStatuses": [{"image": "x:1", "state": {"waiting": {"reason": "ErrImagePull"}}}]},
            "image x:1",
        ),
        (
            {"containerStatuses": [{"lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}]},
            "OOM",
        ),
    ],
)
def test_a_start_fails_at_its_deadline_and_names_the_pods_trouble(status, said):
    statefulset = {"metadata": {"name": "etcd", "annotations": {health.CHANGED_AT: timestamp(1000)}}}
    pods = [{"metadata": {"name": "etcd-0"}, "status": status}]
    before, after = health.judge(statefulset, pods, 1179), health.judge(statefulset, pods, 1180)
    assert (before.state, before.recheck, after.state) == (State.WAITING, 1, State.FAILED)
    assert said in after.message


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("etcd.statefulset.spec.replicas", 2),
        ("etcd.statefulset.spec.replicas", "three"),
        ("etcd.statefulset.spec", "text"),
        ("etcd.service", None),
        ("apiServer.statefulset.spec.replicas", 0),
        ("apiServer.statefulset.spec.template.spec.containers", ["text"]),
        ("apiServer.statefulset.spec.template.spec.volumes", "text"),
        ("apiServer.statefulset.spec.template.spec.securityContext", "text"),
        ("apiServer.statefulset.metadata", {"labels": ["text"]}),
        ("controllerManager.service", {"spec": "text"}),
    ],
)
def test_a_version_that_cannot_be_rendered_has_a_flaw(path, value):
    version = default_version()
    assert flaw_of(ClusterVersion.parse(version).spec) is None
    *steps, last = path.split(".")
    holder = version["spec"]
    for step in steps:
        holder = holder[step]
    holder[last] = value
    assert flaw_of(ClusterVersion.parse(version).spec)


@pytest.mark.parametrize(
    ("image", "other", "older"),
    [
        ("etcd:3.5.21-0", "mirror.example:5000/etcd:v3.6.5", True),
        ("apiserver:v1.9.0", "apiserver:v1.34.3", True),
        ("apiserver:v1.34.2@sha256:ab", "apiserver:v1.34.3-eks-1", True),
        ("apiserver:v1.34.3", "apiserver:v1.9.0", False),
        ("apiserver:1.34", "apiserver:1.34.3", False),
        ("10.0.0.1:5000/apiserver", "apiserver:v1.34.3", False),
        ("apiserver@sha256:12", "apiserver:v1.34.3", False),
        ("apiserver:v1.34.3", "", False),
    ],
)
def test_images_are_ordered_by_the_version_in_their_tags(image, other, older):
    assert is_older(image, other) is older


@pytest.mark.parametrize(
    ("users", "expected"),
    [("1000650000/10000", 1000650000), ("5000-5999", 5000), ("0/10000", 65532), ("many", 65532)],
)
def test_a_namespaces_range_gives_the_user_but_never_root(users, expected):
    user = user_for({"metadata": {"annotations": {"openshift.io/sa.scc.uid-range": users}}})
    assert user == dict.fromkeys(("runAsUser", "runAsGroup", "fsGroup"), expected)


@pytest.mark.parametrize("is_recreated", [False, True])
def test_deleting_a_statefulset_lets_no_downgrade_through(is_recreated):
    taken, older = (default_version() | {"metadata": {"name": "default", "uid": "1"}} for _ in range(2))
    older["spec"]["etcd"]["statefulset"]["spec"]["template"]["spec"]["containers"][0]["image"] = "etcd:3.4.0"
    starting = {"metadata": {"annotations": {health.CHANGED_AT: timestamp(0)}}}
    live = {"etcd": taken["spec"]["etcd"]["statefulset"] | starting} if is_recreated else {}
    cluster = VirtualCluster.parse({"metadata": {"name": "dev", "namespace": "team"}, "spec": {}})

    def objection(access):
        return objection_to(Tenant(cluster, access, None), older, Copy.of(taken), live)

    assert objection(Access(b"", "https://dev")).reason == "DowngradeHeld"
    assert objection(None) is None  # it has never run, so it has nothing to lose
