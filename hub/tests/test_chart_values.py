"""The values that a chart is given and those that it generates, through the real Helm."""

import asyncio
import base64
import re
from functools import partial

import pytest
import yaml

from e2e.support.objects import manifest
from hub.tests.test_charts import CHART, HEAD, SETTINGS, data_of, revision_of
from pennant_cli import programs
from pennant_common.api.work import DIRECTIVES
from pennant_common.kube.objects import Key
from pennant_hub.clusters.view import ClusterView
from pennant_hub.helm import archives
from pennant_hub.helm.model import HelmError, Input, Values
from pennant_hub.helm.runner import Helm
from pennant_hub.placement.revisions.charts.release import Rendering
from pennant_hub.placement.revisions.rendering.compression import compressed
from pennant_hub.placement.revisions.selection.overrides import overrides_for
from pennant_hub.placement.revisions.selection.rules import Rules
from pennant_hub.placement.revisions.selection.store import FixedStore
from pennant_hub.placement.revisions.selection.strip import strip


def rendered(template, *values, defaults=b""):
    files = {"Chart.yaml": CHART.encode(), "templates/a.yaml": template.encode(), "values.yaml": defaults}
    helm = Helm(partial(programs.find, "helm"), 60)
    output = asyncio.run(helm.render(archives.pack(files), Input("app", "shop", list(values))))
    return output.objects[0]["data"]


@pytest.mark.parametrize("password", ["*Hunter2222", "{{Hunter2222}}"])
def test_a_secret_that_is_not_yaml_is_not_quoted(password):
    with pytest.raises(HelmError, match=r"^the Secret in valuesFrom\[1\] is not a YAML map") as raised:
        rendered(HEAD, Values("a: b"), Values(f"password: {password}\n", True))
    assert "Hunter" not in str(raised.value)


def test_a_large_number_stays_whole_and_the_last_file_wins():
    first = {"size": 10485760, "a.b,c=[d\\": [1, {"e": [[-2000000]], "f": "g"}], "over": {"ridden": 3000000}}
    template = HEAD + "  all: {{ toString .Values | quote }}"
    assert rendered(template, Values("size: 1"), Values(first), Values({"over": "text"})) == {
        "all": "map[a.b,c=[d\\:[1 map[e:[[-2000000]] f:g]] over:text size:10485760]"
    }


def test_null_removes_a_default():
    release = {"apiVersion": "pennant.dev/v1beta1", "kind": "ClusterChartRelease", "metadata": {"name": "a"}}
    spec = strip(release | {"spec": {"values": {"gone": None}}})["spec"]
    given = revision_of(**spec).charts.releases[0].request_for(ClusterView("c")).given
    template = HEAD + "  all: {{ toJson .Values | quote }}"
    assert rendered(template, *given.values, defaults=b"{gone: 1, stays: 2}") == {"all": '{"stays":2}'}


def test_a_text_with_a_transformed_value_keeps_its_passwords_through_an_edit():
    template = (
        """{{ $p := randAlphaNum 12 }}{{ $key := randAlphaNum 8 | sha256sum | trunc 8 }}
{{ $conf := print "level=" .Values.level " password=" $p " key=" $key }}
"""
        + HEAD
        + """  password: {{ $p | quote }}
  conf: {{ $conf }}
  encoded: {{ b64enc $conf }}
  header: Basic {{ print .Values.level ":" $p | b64enc }}
  tangled: {{ .Values.level }} {{ $p }} {{ randAlphaNum 8 | sha256sum | trunc 8 | printf "%.4s-%[1]s" }}
"""
    )
    kept = {}
    first, second = (data_of(template, kept, {"level": level}) for level in ("info", "debug"))
    password = first["password"]
    assert second["password"] == password and second["tangled"].startswith(f"debug {password} ")
    assert second["conf"] == first["conf"].replace("=info", "=debug")
    assert base64.b64decode(second["encoded"]).decode() == second["conf"]
    assert base64.b64decode(second["header"].split()[1]).decode() == f"debug:{password}"


def test_each_password_of_a_text_stays_with_its_user():
    template = (
        HEAD
        + """  conf: |
    users:
{{- range .Values.users }}
    - name: {{ . }}
      role: an-ordinary-database-user
      password: p{{ randAlphaNum 8 }}
{{- end }}
"""
    )
    kept, known = {}, {}
    for users in (["admin"], ["admin", "bob"], ["carol", "admin"], ["bob"]):
        found = yaml.safe_load(data_of(template, kept, {"users": users})["conf"])["users"]
        assert all(known.setdefault(each["name"], each["password"]) == each["password"] for each in found)
    assert len(set(known.values())) == 3


def test_a_password_stays_when_another_is_put_before_it():
    kept, line = {}, "    key: {{ randAlphaNum 8 }}\n"
    first = data_of(f"{HEAD}  conf: |\n{line}", kept)["conf"]
    second = data_of(f"{HEAD}  conf: |\n{line.replace('key', 'cookie')}{line}", kept)["conf"]
    assert second.endswith(first) and len(set(re.findall(r": (\w+)", second))) == 2


def test_a_new_ca_renews_no_other():
    template = (
        HEAD
        + """{{- range .Values.parts }}{{ $ca := genCAWithKey . 9 (genPrivateKey "ecdsa") }}
  {{ . }}-ca: {{ $ca.Cert | b64enc }}
  {{ . }}-leaf: {{ (genSignedCertWithKey "host" nil nil 9 $ca (genPrivateKey "ecdsa")).Cert | b64enc }}
{{- end }}"""
    )
    kept = {}
    first, second = (data_of(template, kept, {"parts": parts}) for parts in (["b"], ["a", "b"]))
    assert first.items() < second.items() and len(set(second.values())) == 4


def with_objects(*objects):
    revision = revision_of()
    revision.fingerprint(ClusterView("c"), SETTINGS)
    revision.use(dict.fromkeys(revision.charts.wanted, Rendering(list(objects), {})))
    return revision


def test_learning_the_scope_of_a_kind_runs_no_hook():
    kinds = ("Issuer", "ClusterIssuer", "GatewayClass")
    hook = {"name": "migrate", "annotations": {"helm.sh/hook": "pre-upgrade"}}
    revision = with_objects(
        {"apiVersion": "batch/v1", "kind": "Job", "metadata": hook},
        *({"apiVersion": "a.io/v1", "kind": kind, "metadata": {"name": "x"}} for kind in kinds),
    )
    before = ClusterView("c", kinds=frozenset({("batch", "v1", "Job")}))
    after = ClusterView(
        "c",
        kinds=before.kinds | {("a.io", "v1", kind) for kind in kinds},
        cluster_scoped=frozenset(("a.io", kind) for kind in kinds[1:]),
    )
    homes = {each["kind"]: each["metadata"].get("namespace") for each in revision.manifests(before, SETTINGS)}
    assert (homes["Issuer"], homes["ClusterIssuer"]) == ("shop", None)
    (change,) = {revision.fingerprint(cluster, SETTINGS).change for cluster in (before, after)}
    assert change


def test_the_hub_unpacks_nothing_that_a_chart_gives():
    packed = compressed(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}, "data": {"a": "b"}}
    )
    manifests = with_objects(packed).manifests(ClusterView("c"), SETTINGS)
    (found,) = (each for each in manifests if each["kind"] == "ConfigMap")
    assert not found.keys() & {"data", DIRECTIVES}


def test_a_teams_unreadable_override_does_not_stall_an_admins_release():
    broken = manifest("pennant.dev/v1beta1", "ResourceOverride", "x", "shop", spec={"policy": 1})
    assert overrides_for(Key("", "app"), revision_of().objects, FixedStore([broken], Rules())) == []
