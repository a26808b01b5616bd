"""The charts as Helm renders them, with no cluster."""

import base64
import re
import sys
from itertools import product
from pathlib import Path

import kubernetes_validate
import pytest
import yaml

from e2e.support.commands import helm, run
from pennant_cli.charts import chart_path

REQUIRED = {
    "pennant-hub": {},
    "pennant-agent": {"clusterName": "eu-1", "hub": {"url": "https://hub.invalid"}},
}
EVERYTHING = {
    "image": {"repository": "registry.invalid:5000/pennant", "tag": "7"},
    "imagePullSecrets": [{"name": "pull"}],
    "replicas": 2,
    "resources": {"limits": {"memory": "2Gi"}},
    "tolerations": [{"key": "dedicated", "operator": "Exists"}],
    "nodeSelector": {"pool": "system"},
    "priorityClassName": "high",
    "podLabels": {"team": "a"},
    "podAnnotations": {"a": "b"},
    "proxy": {"httpsProxy": "http://proxy.invalid:3128", "noProxy": ".corp"},
    "extraCA": "EXTRA\n",
    "kubeAPI": {"qps": 0, "burst": 7},
    "extraArgs": ["--watch-stall-timeout=5m"],
    "extraEnv": [{"name": "TZ", "value": "UTC"}],
}

both_charts = pytest.mark.parametrize("chart", REQUIRED)


def render(chart, **values):
    text = helm(
        "template", chart, chart_path(chart), "--values=-", input=yaml.dump(REQUIRED[chart] | values)
    ).stdout
    return [obj for obj in yaml.load_all(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)) if obj]


def of_kind(objects, kind):
    return [obj for obj in objects if obj["kind"] == kind]


def pod_of(objects):
    return of_kind(objects, "Deployment")[0]["spec"]["template"]["spec"]


@both_charts
@pytest.mark.parametrize("values", [{}, EVERYTHING], ids=["defaults", "everything"])
def test_every_object_is_valid(chart, values):
    objects = render(chart, **values)
    crds = of_kind(objects, "CustomResourceDefinition")

    for obj in objects:
        if obj not in crds:  # real API servers check those
            kubernetes_validate.validate(obj, "1.32", strict=True)
    assert {crd["metadata"]["annotations"]["helm.sh/resource-policy"] for crd in crds} == {"keep"}
    assert not of_kind(objects, "Namespace")


@both_charts
def test_values_reach_the_pod(chart):
    objects = render(chart, **EVERYTHING)
    pod = pod_of(objects)
    (container,) = pod["containers"]

    assert container["image"] == "registry.invalid:5000/pennant:7"
    assert container["resources"]["limits"] == {"memory": "2Gi"}
    assert {"--kube-api-qps=0", "--kube-api-burst=7", "--watch-stall-timeout=5m"} <= set(container["args"])
    assert {each["name"]: each["value"] for each in container["env"]} == {
        "HTTPS_PROXY": "http://proxy.invalid:3128",
        "NO_PROXY": "$(KUBERNETES_SERVICE_HOST),.svc,.corp",
        "SSL_CERT_FILE": "/etc/pennant/ca/extra.crt",
        "TZ": "UTC",
    }
    for key in ("imagePullSecrets", "tolerations", "nodeSelector", "priorityClassName"):
        assert pod[key] == EVERYTHING[key]
    assert len(of_kind(objects, "PodDisruptionBudget")) == 1


def test_the_hubs_settings_reach_its_flags():
    placement = {
        "skippedAPIs": ["example.com", "batch/v1/Job,CronJob"],
        "skippedNamespaces": ["a", "b"],
        "snapshotMinimumInterval": "30s",
    }
    objects = render("pennant-hub", placement=placement, clusters={"leaseDuration": "2m"})

    assert {
        "--skipped-propagating-apis=example.com;batch/v1/Job,CronJob",
        "--skipped-propagating-namespaces=a,b",
        "--resource-snapshot-creation-minimum-interval=30s",
        "--cluster-lease-duration=2m",
    } <= set(pod_of(objects)["containers"][0]["args"])


@both_charts
def test_the_daemon_accepts_the_charts_flags(chart):
    arguments = pod_of(render(chart, **EVERYTHING))["containers"][0]["args"]

    result = run(Path(sys.executable).with_name(chart), *arguments, "--kubeconfig=/no/such/file", check=False)

    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "cannot read kubeconfig" in result.stderr


@both_charts
def test_no_deploy_leaves_out_only_the_deployment(chart):
    deployed = render(chart)

    assert render(chart, deploy=False) == [obj for obj in deployed if obj["kind"] != "Deployment"] != deployed


def test_only_an_agent_with_lookups_turned_off_gets_their_flag():
    def flags(**values):
        return pod_of(render("pennant-agent", **values))["containers"][0]["args"]

    assert set(flags(lookups={"enabled": False})) - set(flags()) == {"--enable-lookups=false"}
    assert flags(lookups=None) == flags()  # as after `helm upgrade --reuse-values` of an older release


def test_the_two_charts_share_no_object():
    hub, agent = ({(obj["kind"], obj["metadata"]["name"]) for obj in render(chart)} for chart in REQUIRED)

    assert not hub & agent


@pytest.mark.parametrize("enabled", [True, False])
def test_the_legacy_api_is_all_or_nothing(enabled):
    objects = render("pennant-hub", legacyAPI={"enabled": enabled})

    for kind in ("CustomResourceDefinition", "ClusterRole"):
        assert ("fleet.azure.com" in str(of_kind(objects, kind))) == enabled
    assert f"--enable-legacy-api={str(enabled).lower()}" in pod_of(objects)["containers"][0]["args"]


def test_the_extra_ca_is_trusted_beside_the_hubs():
    hub = {"url": "https://hub.invalid", "caData": base64.b64encode(b"HUB").decode()}

    (secret,) = of_kind(render("pennant-agent", hub=hub, extraCA="EXTRA"), "Secret")

    assert base64.b64decode(secret["data"]["ca.crt"]) == b"HUB\nEXTRA"


@pytest.mark.parametrize(
    ("chart", "setting", "named"),
    [
        ("pennant-hub", "replcas=2", "replcas"),
        ("pennant-hub", "clusters.leaseDuration=soon", "leaseDuration"),
        ("pennant-agent", "clusterName=Not_A_Label", "clusterName"),
        ("pennant-agent", "clusterName=eu-1", "pennant token create"),
    ],
)
def test_bad_values_are_refused_by_name(chart, setting, named):
    result = helm("template", chart_path(chart), f"--set={setting}", check=False)

    assert result.returncode != 0 and named in result.stderr


@both_charts
def test_every_setting_of_a_daemon_has_a_chart_value(chart):
    """But for those that are fixed in a pod, or rare enough for `extraArgs`."""
    others = (
        r"version|kubeconfig|context|namespace|member-.*|.*-bind-address|.*leader-elect.*|watch-stall-timeout"
    )
    usage = run(Path(sys.executable).with_name(chart), "--help").stdout
    offered = re.findall(r"^  --([\w-]+)", usage, re.MULTILINE)
    templates = "".join(file.read_text() for file in (chart_path(chart) / "templates").glob("*.*"))

    assert "kube-api-qps" in offered
    assert [flag for flag in offered if not re.fullmatch(others, flag) and flag not in templates] == []


def test_the_docs_say_what_each_right_of_the_hub_is_for():
    objects = render("pennant-hub", legacyAPI={"enabled": True})
    bindings = of_kind(objects, "ClusterRoleBinding") + of_kind(objects, "RoleBinding")
    held = {
        (b["roleRef"]["kind"], b["roleRef"]["name"]) for b in bindings if "pennant-hub" in str(b["subjects"])
    }
    rules = [
        rule for obj in objects if (obj["kind"], obj["metadata"]["name"]) in held for rule in obj["rules"]
    ]
    granted = {right for rule in rules for right in product(rule["resources"], rule["verbs"])}

    page = (Path(__file__).parents[2] / "docs/concepts/security.md").read_text()
    rows = re.findall(r"^\| (`.*?) \| (.*?) \|", page, re.MULTILINE)
    listed = {
        right for names, verbs in rows for right in product(re.findall("`(.*?)`", names), verbs.split(", "))
    }

    assert listed == granted


def test_the_manifest_work_crd_can_be_left_out():
    def crds(**values):
        found = of_kind(render("pennant-hub", **values), "CustomResourceDefinition")
        return {crd["spec"]["names"]["kind"] for crd in found}

    assert crds() - crds(manifestWorks={"installCRD": False}) == {"ManifestWork"}


@both_charts
def test_the_cluster_chooses_the_user(chart):
    """OpenShift refuses IDs that it has not assigned. Elsewhere the image's user counts."""
    pod = pod_of(render(chart))
    assert pod["securityContext"]["runAsNonRoot"]
    for holder in (pod, *pod["containers"]):
        assert holder["securityContext"].keys().isdisjoint({"runAsUser", "runAsGroup", "fsGroup"})
