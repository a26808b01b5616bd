import json
from pathlib import Path

import pytest

from pennant_cli import console, main
from pennant_cli.files.reader import objects_in
from pennant_cli.lint.linter import Linter

EXAMPLES = Path(__file__).parents[2] / "examples"
LINTER = Linter()

PLACEMENT = """\
apiVersion: pennant.dev/v1beta1
kind: ClusterResourcePlacement
metadata: {name: web}
spec:
  resourceSelectors: [{group: "", version: v1, kind: Namespace, name: shop}]
"""
DEPLOYMENT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    spec:
      containers:
        - name: web
"""
OVERRIDE = """\
apiVersion: pennant.dev/v1beta1
kind: ResourceOverride
metadata: {name: web}
spec:
  resourceSelectors: [{group: apps, version: v1, kind: Deployment}]
  policy:
    overrideRules:
      - clusterSelector: {}
        jsonPatchOverrides:
"""
ENVELOPE = (
    "apiVersion: pennant.dev/v1beta1\nkind: ResourceEnvelope\nmetadata: {name: e, namespace: a}\ndata:\n"
)
WORK = (
    "apiVersion: pennant.dev/v1beta1\nkind: Work\nmetadata: {name: w}\nspec:\n  workload:\n    manifests:\n"
)
CONTAINER = "spec.template.spec.containers[0]"


def plain(api_version, kind, rest=""):
    return f"apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: x}}\n{rest}"


@pytest.fixture
def lint(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def lint(text, *options):
        console.out.cache_clear()
        Path("a.yaml").write_text(text)
        return main.run(["lint", "a.yaml", *options]), capsys.readouterr().out

    yield lint
    console.out.cache_clear()


# The file, then the line, field and words of its only error.
MISTAKES = [
    (PLACEMENT + "  polcy: {}", 6, "spec.polcy", "did you mean policy?"),
    (PLACEMENT + "  numberOfClusters: 2", 6, "spec.numberOfClusters", "it belongs under policy"),
    (PLACEMENT + "  policy:\n    placementType: pickall", 7, "spec.policy.placementType", "mean PickAll?"),
    (PLACEMENT + "  policy: {placementType: PickN}", 6, "spec.policy", "PickN needs numberOfClusters"),
    (PLACEMENT + "  revisionHistoryLimit: '3'", 6, "spec.revisionHistoryLimit", "remove the quotes"),
    (PLACEMENT + "  revisionHistoryLimit: 0", 6, "spec.revisionHistoryLimit", "at least 1"),
    (PLACEMENT + "  strategy: {stages: [{name: a}, {name: a}]}", 6, "spec.strategy.stages", "the name a"),
    (
        PLACEMENT.replace("resourceSelectors", "resourceSelector"),
        5,
        "spec.resourceSelector",
        "mean resourceS",
    ),
    (PLACEMENT.replace("shop", "default"), 5, "spec.resourceSelectors[0].name", "never placed"),
    (PLACEMENT.replace("Cluster", ""), 5, "spec.resourceSelectors[0].kind", "cluster-scoped"),
    (PLACEMENT.replace("Namespace", "namespace"), 5, "spec.resourceSelectors[0]", "mean Namespace?"),
    (PLACEMENT.replace("v1beta1", "v1"), 1, "apiVersion", "use pennant.dev/v1beta1"),
    (PLACEMENT.replace("pennant", "penant"), 1, "apiVersion", "use pennant.dev/v1beta1"),
    (PLACEMENT.replace("Placement", "Placment"), 2, "kind", "mean ClusterResourcePlacement?"),
    (PLACEMENT.replace("web}", "web, labels: {a b: c}}"), 3, "labels[a b]", "not a valid key"),
    (PLACEMENT.replace("web", "Web"), 3, "metadata.name", "lower-case"),
    (PLACEMENT.replace("metadata: {name: web}", "#"), 1, "metadata.name", "is required"),
    (PLACEMENT.replace("{name: web}", "web"), 3, "metadata", "must be a mapping"),
    (DEPLOYMENT + "          imagePullPolcy: Never", 10, f"{CONTAINER}.imagePullPolcy", "imagePullPolicy?"),
    (DEPLOYMENT + "          env: [{name: A, value: no}]", 10, f"{CONTAINER}.env[0].value", "in quotes"),
    (
        DEPLOYMENT + "          resources: {limits: {cpu: 1GB}}",
        10,
        f"{CONTAINER}.resources.limits.cpu",
        "250m",
    ),
    (DEPLOYMENT.replace("apps/v1", "extensions/v1beta1"), 1, "apiVersion", "use apps/v1"),
    (plain("batch/v1beta1", "CronJob"), 1, "apiVersion", "use batch/v1"),
    (OVERRIDE + "          - {op: add, path: /metadata/name, value: x}", 10, "Overrides[0]", "identity"),
    (
        OVERRIDE + "          - {op: add, path: /a, value: '${MEMBER-CLUSTER-NAM}'}",
        10,
        "[0]",
        "not a variable",
    ),
    (ENVELOPE + "  k: {apiVersion: v1, kind: Namespace, metadata: {name: b}}", 5, "data.k", "cluster-scoped"),
    (
        ENVELOPE + "  k:\n    {apiVersion: v1, kind: Secret,\n    metadata: {name: b}, dta: {}}",
        7,
        "k.dta",
        "data?",
    ),
    (WORK + "      - {apiVersion: v1, kind: Secret, metadata: {name: b}, type: 1}", 7, "[0].type", "text"),
    (WORK + "      - {apiVersion: v1}", 7, "manifests[0].kind", "is required"),
]


@pytest.mark.parametrize(("text", "line", "field", "words"), MISTAKES, ids=[m[3] for m in MISTAKES])
def test_a_mistake_gets_one_error_with_its_line_field_and_fix(lint, text, line, field, words):
    code, out = lint(text, "-o", "json")
    (finding,) = json.loads(out)["findings"]
    assert (code, finding["severity"], finding["line"]) == (1, "error", line)
    assert finding["field"].endswith(field)
    assert words in finding["message"]


def test_the_examples_are_clean():
    assert main.run(["lint", "-R", str(EXAMPLES)]) == 0


def test_the_kubernetes_version_decides_what_exists(lint):
    text = plain("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicy")
    assert lint(text, "--kubernetes-version", "v1.31.4") == (
        0,
        "Checked 1 object for Kubernetes 1.31: no problems.\n",
    )
    assert "Kubernetes 1.27 has no ValidatingAdmissionPolicy" in lint(text, "--kubernetes-version=1.27")[1]
    assert lint(text, "--kubernetes-version", "1.2") == (1, "")


def test_a_custom_kind_is_not_mistaken_for_a_built_in_one_nor_passed_as_checked(lint):
    code, out = lint(plain("apps.example.com/v1", "Deployment", "spec: {colour: red}"))
    assert code == 0
    assert "Only the metadata was checked of these custom kinds: Deployment" in out


def test_warnings_fail_only_when_strict(lint):
    text = OVERRIDE.replace("clusterSelector: {}", "overrideType: Delete") + "kind: ResourceOverride\n"
    code, out = lint(f"{text}---\n{PLACEMENT}---\n{PLACEMENT}")
    assert code == 0
    assert "a.yaml:8: warning: ResourceOverride web: spec.policy.overrideRules[0]: has no clusterSel" in out
    assert "a.yaml:10: warning: ResourceOverride web: the key kind is given twice" in out
    assert "a.yaml:18: warning: ClusterResourcePlacement web: is also at a.yaml:12" in out
    assert lint(text, "--strict")[0] == 1


def test_no_message_quotes_a_secret(lint):
    code, out = lint(plain("v1", "Secret", "data: {a: hunter2!, b: [hunter2]}\nstringData: hunter2"))
    assert (code, out.count(": error: ")) == (1, 3)
    assert "hunter2" not in out


def test_an_empty_input_is_not_a_pass(lint):
    assert lint("# nothing\n")[0] == 1


@pytest.mark.parametrize("text", [PLACEMENT, DEPLOYMENT, *(m[0] for m in MISTAKES[-6::2])])
def test_a_wrong_type_anywhere_is_a_finding_and_no_crash(text, damaged):
    (obj,) = objects_in(text)
    results = [LINTER.check(broken) for broken in damaged(obj)]
    assert sum(map(bool, results)) > len(results) / 2


@pytest.mark.parametrize(
    ("annotations", "expected"),
    [
        ({"helm.sh/hook": "pre-install"}, [("warning", "helm.sh/hook")]),
        ({"helm.sh/hook": "pre-install", "pennant.dev/hook": "helm"}, []),
        ({"argocd.argoproj.io/hook": "PreSync"}, [("warning", "argocd.argoproj.io/hook")]),
        ({"argocd.argoproj.io/sync-wave": "1"}, [("warning", "argocd.argoproj.io/sync-wave")]),
        ({"argocd.argoproj.io/sync-wave": "1", "pennant.dev/wave": "1"}, []),
        ({"pennant.dev/hook": "pre-aply"}, [("error", "pennant.dev/hook")]),
        ({"pennant.dev/wave": "first"}, [("error", "pennant.dev/wave")]),
        ({"pennant.dev/restart-on-change": "yes"}, [("error", "pennant.dev/restart-on-change")]),
    ],
)
def test_annotations_that_would_not_order_an_object_are_found(annotations, expected):
    obj = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a", "annotations": annotations}}
    assert [(finding.severity, finding.path[-1]) for finding in LINTER.check(obj)] == expected


def test_an_object_that_no_placement_can_carry_is_pointed_to_an_envelope(lint):
    role = (
        "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: r, namespace: kube-system}\n"
    )
    assert "no problems" in lint(role)[1]
    assert "no problems" in lint(f"{role.replace('kube-system', 'shop')}---\n{PLACEMENT}")[1]
    code, out = lint(f"{role}---\n{PLACEMENT}", "-o", "json")
    (finding,) = json.loads(out)["findings"]
    assert (code, finding["severity"], finding["object"]) == (0, "warning", "Role kube-system/r")
    assert "reaches no member" in finding["message"] and "ClusterResourceEnvelope" in finding["message"]


def test_a_webhook_or_an_api_service_outside_an_envelope_is_pointed_to_wrap(lint):
    hook = json.dumps(objects_in(plain("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"))[0])
    spec = "spec: {service: {name: s}, groupPriorityMinimum: 1, versionPriority: 1}"
    for text in (f"---\n{hook}", plain("apiregistration.k8s.io/v1", "APIService", spec)):
        code, out = lint(text)
        assert code == 0 and "takes effect on the hub itself" in out and "pennant wrap" in out
    assert "no problems" in lint(f"{ENVELOPE.replace('kind: ', 'kind: Cluster')}  k: {hook}")[1]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (
            "jsonPatchOverrides: [{op: test, path: /metadata/name, value: '${MEMBER-CLUSTER-NAME}'}]",
            "no problems",
        ),
        (
            "overrideType: Image, images: [{match: a, registry: '${MEMBER-CLUSTER-NAME}.example'}]",
            "no problems",
        ),
        (
            "overrideType: StrategicMerge, patch: {spec: {template: {spec: {containers: [{name: a}]}}}}",
            "no problems",
        ),
        (
            "overrideType: StrategicMerge, patch: {kind: Deployment, metadata: {name: a, labels: {a: b}}}",
            "no problems",
        ),
        ("overrideType: StrategicMerge, patch: {status: {a: 1}}", "cannot change identity"),
        ("overrideType: StrategicMerge, patch: {a: '${MEMBER-CLUSTER-NAM}'}", "is not a variable"),
        ("overrideType: Image, images: [{registry: 'https://a.example'}]", "is not an image name"),
        ("overrideType: Image, images: [{match: a}]", "give a registry"),
        ("patch: {a: b}", "goes with overrideType: StrategicMerge"),
    ],
)
def test_each_type_of_override_rule_is_checked(lint, rule, words):
    start = OVERRIDE.partition("      - clusterSelector")[0]
    assert words in lint(f"{start}      - {{clusterSelector: {{}}, {rule}}}")[1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            PLACEMENT + "  strategy: {windows: [{schedule: '0 25 * * *', durationMinutes: 5}]}\n",
            "the schedule '0 25 * * *' has a bad hour",
        ),
        (
            "apiVersion: pennant.dev/v1beta1\nkind: MemberCluster\nmetadata: {name: a}\n"
            "spec: {timeZone: Berlin}\n",
            "the time zone 'Berlin' is not known",
        ),
        (
            "apiVersion: v1\nkind: Namespace\n"
            "metadata: {name: a, annotations: {pennant.dev/require-approval: 'true'}}\n",
            "'true' is not a selector of clusters",
        ),
    ],
)
def test_a_bad_window_or_selector_of_approvers_is_an_error(lint, text, said):
    code, output = lint(text)
    assert code == 1 and said in output
