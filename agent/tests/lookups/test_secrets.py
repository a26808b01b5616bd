import base64
import json

import pytest
import yaml

from pennant_agent.lookups.secrets import without_secrets

VALUE = "hunter2"
CODED = base64.b64encode(VALUE.encode()).decode()
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def obj(kind, annotations=None, labels=None, api_version="v1", **body):
    metadata = {"name": "it", "annotations": annotations or {}, "labels": labels or {}}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


SECRET = obj("Secret", data={"key": CODED})
PATCH = {"op": "add", "path": "/data/key", "value": CODED}
OVERRIDE = {
    "resourceSelectors": [{"kind": "Secret"}],
    "policy": {"overrideRules": [{"jsonPatchOverrides": [PATCH]}]},
}


@pytest.mark.parametrize(
    "holder",
    [
        SECRET,
        obj("Secret", {LAST_APPLIED: json.dumps(SECRET)}, data={"key": CODED}),
        obj("Secret", {"openshift.io/token-secret.value": VALUE}),
        obj("Secret", type="helm.sh/release.v1", data={"release": CODED}),
        obj("ConfigMap", labels={"owner": "helm"}, data={"release": CODED}),
        obj("ConfigMap", data={"secret.yaml": yaml.dump(SECRET)}),
        obj("ConfigMap", data={"nested": json.dumps({"text": json.dumps(SECRET)})}),
        obj("ResourceEnvelope", {"some.tool/copy": CODED}, data={"secret": SECRET}),
        obj(
            "Work",
            spec={"workload": {"manifests": [obj("Secret", {"note": VALUE}, stringData={"k": VALUE})]}},
        ),
        obj("Bundle", spec={"kind": "SecretList", "items": [{"data": {"key": CODED}}]}),
        obj("Deployment", {"pennant.dev/last-applied": CODED, "other": json.dumps(SECRET)}),
        obj("ClusterSecret", api_version="example.com/v1", data={"key": CODED}),
        obj("ResourceOverride", {LAST_APPLIED: json.dumps(OVERRIDE)}, spec=OVERRIDE),
        obj("ChartRelease", spec={"values": {"auth": {"password": VALUE}}}),
    ],
)
def test_no_secret_value_is_left(holder):
    before = json.dumps(holder)

    shown = json.dumps(without_secrets(holder))

    assert VALUE not in shown and CODED not in shown and "(redacted)" in shown
    assert json.dumps(holder) == before


def test_keys_and_all_that_is_no_secret_stay():
    reference = {"kind": "Secret", "name": "tls"}
    plain = obj("ConfigMap", {"note": "a Secret"}, data={"text": "kind: Secret"}, spec={"ref": reference})

    assert without_secrets(plain) == plain
    assert without_secrets(SECRET)["data"] == {"key": "(redacted)"}
