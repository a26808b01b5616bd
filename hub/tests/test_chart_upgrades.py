"""What must still be right after a chart or its values have changed, through the real Helm."""

import hashlib
import re
import time

import pytest

from e2e.support.objects import manifest
from hub.tests.placement.world import World, cluster
from hub.tests.test_chart_values import with_objects
from hub.tests.test_charts import HEAD, data_of, output_of, rendering_of
from pennant_hub.helm.model import Difference, HelmError, Output
from pennant_hub.helm.templates import RANDOM
from pennant_hub.placement.revisions.charts.generated import with_kept_values
from pennant_hub.placement.revisions.edits import is_edit

SECRET = HEAD.replace("ConfigMap", "Secret").replace("data", "stringData")


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_a_hash_is_made_from_the_password_that_members_have():
    template = "{{ $p := randAlphaNum 12 }}\n" + SECRET + "  password: {{ quote $p }}\n"
    template += "  hash: {{ print .Values.user $p | sha256sum | quote }}"
    kept = {}
    first, second = (rendering_of(template, kept, {"user": user}) for user in "ab")
    password = first.objects[0]["stringData"]["password"]
    assert second.objects[0]["stringData"] == {"password": password, "hash": sha(f"b{password}")}
    plain, hashed = second.generated["0"]
    assert plain["values"] == first.generated["0"][0]["values"] and plain["values"][0] in hashed["values"]


def test_a_password_that_is_shown_for_the_first_time_matches_its_hash():
    template, kept = "{{ $p := uuidv4 }}\n" + HEAD + "  hash: {{ sha256sum $p | quote }}\n", {}
    data_of(template, kept)
    data = data_of(template + "  password: {{ $p }}", kept)
    assert data["hash"] == sha(data["password"])


def test_hashes_in_a_loop_match_or_are_refused():
    template = (
        HEAD
        + """{{- range .Values.users }}{{ $p := randAlphaNum 12 }}
  {{ . }}: {{ quote $p }}
  {{ . }}-hash: {{ print $.Values.salt $p | sha256sum | quote }}
{{- end }}"""
    )
    kept = {}
    data_of(template, kept, {"users": ["a"], "salt": "x"})
    data = data_of(template, kept, {"users": ["a", "b"], "salt": "x"})
    assert all(data[f"{user}-hash"] == sha(f"x{data[user]}") for user in "ab")
    with pytest.raises(HelmError, match=r"data\.a-hash of ConfigMap app is computed from a generated value"):
        data_of(template, kept, {"users": ["a", "b"], "salt": "z"})


@pytest.mark.parametrize(
    ("entry", "separator"),
    [
        ("- password: PASSWORD\n  role: reader\n  name: NAME", "\n"),
        ("- name: NAME\n  role: reader\n  password: PASSWORD", "\n"),
        ('[[users]]\npassword = "PASSWORD"\nname = "NAME"', "\n"),
        ("<user>\n  <password>PASSWORD</password>\n  <name>NAME</name>\n</user>", "\n"),
        ('{"password": "PASSWORD", "name": "NAME"}', ", "),
        ("PASSWORD NAME", "\n"),
        ("PASSWORD:NAME", ","),
        ("name=NAME\npassword=PASSWORD", "\n"),
        ("password=PASSWORD\nname=NAME", "\n"),
        ("role reader\npassword PASSWORD\nshell none\nname NAME", "\n"),
        ("name=NAME\npassword=PASSWORD\nrole=reader", "\n"),
    ],
)
def test_a_password_never_passes_to_another_user(entry, separator):
    kept, known = {}, {}
    for turn, users in enumerate(["ann", "ann bob", "bob", "cat bob ann", "cat ann", "ann bob cat"]):
        entries = {user: entry.replace("NAME", user) for user in users.split()}
        real = (text.replace("PASSWORD", f"secret{turn}{user}") for user, text in entries.items())
        shape = separator.join(entries.values()).replace("PASSWORD", RANDOM)
        obj = {"kind": "ConfigMap", "data": f"all the users:\n{separator.join(real)}\n"}
        with_kept_values(
            Output([obj], [Difference(0, ["data"], "x", f"all the users:\n{shape}\n")]), kept, repr_hash
        )
        for user, password in zip(entries, re.findall(r"secret\w+", obj["data"]), strict=True):
            assert known.setdefault(user, password) == password and password.endswith(user)


def repr_hash(value):
    return sha(repr(value))


def job(name, events, command="run"):
    metadata = f'{{name: {name}, annotations: {{helm.sh/hook: "{events}"}}}}'
    return f"\n---\napiVersion: batch/v1\nkind: Job\nmetadata: {metadata}\nspec: {command}\n"


@pytest.mark.parametrize(
    "other",
    [
        "",
        '{{ if .Release.IsUpgrade }}{{ fail "no password" }}{{ end }}\n'
        + HEAD
        + "  a: x{{ randAlphaNum 8 }}",
    ],
)
def test_hooks_are_there_for_the_events_on_which_helm_would_render_them(other):
    both = "pre-install,pre-upgrade"
    template = (
        "{{ if .Release.IsUpgrade }}" + job("migrate", both) + "{{ else }}" + job("seed", both) + "{{ end }}"
    )
    template += job("schema", both, "{{ ternary `create` `alter` $.Release.IsInstall }}") + job("same", both)
    objects = output_of(template, files={"templates/b.yaml": other}).objects
    assert {
        each["metadata"]["name"]: (each["metadata"]["annotations"]["helm.sh/hook"], each["spec"])
        for each in objects
        if each["kind"] == "Job"
    } == {
        "migrate": ("pre-upgrade", "run"),
        "seed": ("pre-install", "run"),
        "schema": ("pre-install", "create"),
        "schema-upgrade": ("pre-upgrade", "alter"),
        "same": (both, "run"),
    }


@pytest.mark.parametrize(("kind", "ends_it"), [("StatefulSet", False), ("Deployment", True)])
def test_only_an_override_that_reaches_a_charts_object_ends_a_rollback(kind, ends_it):
    revision = with_objects(manifest("apps/v1", "Deployment", "web"))
    spec = {
        "namespaces": ["*"],
        "clusterResourceSelectors": [{"group": "apps", "version": "v1", "kind": kind}],
        "policy": {"overrideRules": [{"clusterSelector": {}, "overrideType": "Delete"}]},
    }
    before = revision.objects
    after = [*before, manifest("pennant.dev/v1beta1", "ClusterResourceOverride", "x", spec=spec)]
    for old, new in ((before, after), (after, before)):
        assert is_edit(old, new, lambda _: False, is_upgrade=False, rendered=revision) is ends_it


def test_a_generated_certificate_stalls_its_placement_before_it_expires():
    template = "{{ $ca := genCAWithKey `ca` 365 (genPrivateKey `ecdsa`) }}\n" + HEAD
    rendering = rendering_of(template + "  ca: |{{ $ca.Cert | nindent 4 }}\n  key: {{ b64enc $ca.Key }}", {})
    world, revision = World([cluster("c")]), with_objects()
    revision.use(dict.fromkeys(revision.charts.renderings, rendering))
    world.revisions[0], world.now = revision, time.time()
    assert world.settle(after=334 * 86400) == "Ready"
    assert world.settle(after=2 * 86400) == "CertificateExpiring"
    assert world.summary.problem.stalled and "renewCertificates" in world.message
