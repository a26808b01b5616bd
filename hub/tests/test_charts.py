"""Charts through the real Helm, with no cluster."""

import asyncio
import base64
import hashlib
import json
import subprocess
import sys
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from e2e.releases.charts import packaged, shop
from e2e.releases.repository import Repository
from pennant_cli import programs
from pennant_common.kube.objects import Key
from pennant_hub.clusters.view import ClusterView
from pennant_hub.helm import archives, documents, templates
from pennant_hub.helm.model import ChartInfo, HelmError, Input, Values
from pennant_hub.helm.runner import Helm
from pennant_hub.placement.revisions.charts.generated import stable_rendering
from pennant_hub.placement.revisions.charts.release import Rendering
from pennant_hub.placement.revisions.charts.resolution import is_allowed, resolved
from pennant_hub.placement.revisions.charts.store import ChartStore, Entry, Name
from pennant_hub.placement.revisions.rendering.compression import compressed
from pennant_hub.placement.revisions.revision import Revision, Settings
from pennant_hub.placement.revisions.snapshots.encryption import Keyring

CHART = "{apiVersion: v2, name: app, version: 1.0.0}"
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata:\n"
KEYS, SETTINGS = Keyring.of(Keyring.new_data()), Settings(b"{}", False, "hub")


def renderer_of(template, files=None, seconds=60):
    texts = {"Chart.yaml": CHART, "templates/a.yaml": template, **(files or {})}
    archive = archives.pack({name: text.encode() for name, text in texts.items()})
    return partial(Helm(partial(programs.find, "helm"), seconds).render, archive)


def output_of(template, values=None, files=None, seconds=60, **fields):
    given = Input("app", "shop", [Values(values or {})], **fields)
    return asyncio.run(renderer_of(template, files, seconds)(given))


def rendering_of(template, kept, values=None, **fields):
    render, given = renderer_of(template), Input("app", "shop", [Values(values or {})], **fields)

    def keyed(value):
        return hashlib.sha256(repr(value).encode()).hexdigest()

    async def rendering():
        return await stable_rendering(await render(given), given, render, kept, keyed)

    return asyncio.run(rendering())


def data_of(template, kept, values=None, **fields):
    return rendering_of(template, kept, values, **fields).objects[0]["data"]


GENERATING = (
    """{{- $password := randAscii 12 }}{{ $ca := genCAWithKey "ca" 9 (genPrivateKey "ecdsa") }}
{{- $leaf := genSignedCertWithKey .Values.host nil nil 9 $ca (genPrivateKey "ecdsa") }}
"""
    + HEAD
    + """  password: {{ $password | b64enc }}
  other: {{ 8 | randAlphaNum | upper }}
  url: {{ printf "db://%s:%s@db" .Values.user $password | toJson }}
  checksum: {{ print .Values.user uuidv4 | sha256sum }}
  hashed: {{ htpasswd "admin" .Values.user | quote }}
  fromValues: {{ tpl .Values.token . | quote }}
  ca: {{ $ca.Cert | b64enc }}
  leaf: |{{ $leaf.Cert | nindent 4 }}
  order: {{ keys .Values.map | join "," }}/{{ values .Values.map | join "," }}
"""
)
VALUES = {"host": "a", "user": "u", "token": 'is "{{ randNumeric 9 }}"', "map": {c: c for c in "abcdefghij"}}


def test_generated_values_stay_while_the_rest_of_a_field_follows_the_chart():
    kept = {}
    first = data_of(GENERATING, kept, VALUES)
    password = base64.b64decode(first["password"]).decode()
    assert first["url"] == f"db://u:{password}@db" and "pennant" not in json.dumps(first)

    upgraded = GENERATING.replace("randAscii 12", "randAscii 30").replace(
        "  other", "  new: {{ uuidv4 }}\n  other"
    )
    second = data_of(upgraded + "  copy: {{ $password | b64enc | print `x ` }}", kept, VALUES | {"user": "v"})
    assert {key for key in first if first[key] != second[key]} == {"url", "checksum", "hashed"}
    assert (second["url"], second["copy"]) == (f"db://v:{password}@db", f"x {first['password']}")
    assert data_of(GENERATING, kept, VALUES) == first

    for renewed in (
        data_of(GENERATING, kept, VALUES | {"host": "b"}),
        data_of(GENERATING, kept, VALUES, certificates="1"),
    ):
        assert {key for key in first if first[key] != renewed[key]} == {"ca", "leaf"}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{{ f 1}}", "{{ g 1 | t}}"),
        ("{{- $a := x (f 1 (f 2)) | y -}}", "{{- $a := x (g 1 (g 2 | t) | t) | y -}}"),
        ('{{ 1 | f | y "f }}" `f` }} f', '{{ 1 | g  | t| y "f }}" `f` }} f'),
        ("{{ .f $f $.f (x).f }}{{/* f }} */}}{{ f", "{{ .f $f $.f (x).f }}{{/* f }} */}}{{ f"),
    ],
)
def test_only_calls_are_rewritten(before, after):
    assert templates.rewritten(before, {"f": ("g", " | t")}) == after


def test_a_chart_sees_its_cluster_and_nothing_of_the_hub():
    tests = (
        f'  {n}: "{{{{ .Capabilities.APIVersions.Has "{api}" }}}}"\n'
        for n, api in enumerate(["a/v1", "batch/v1"])
    )
    template = HEAD + "".join(tests) + "  version: {{ .Capabilities.KubeVersion }}\n"
    template += """  found: '{{ lookup "v1" "Secret" "" "" | toJson }}{{ getHostByName "localhost" }}'"""

    (obj,) = output_of(template, kube_version="v1.31.2", apis=["a/v1"]).objects

    assert obj["data"] == {"0": "true", "1": "false", "version": "v1.31.2", "found": "{}"}


@pytest.mark.parametrize("name", ["values.schema.json", "charts/db/values.schema.json"])
def test_a_schema_that_cannot_be_checked_is_refused_unless_it_is_skipped(name):
    files = {name: '{"$ref": "file:///absent.json"}', "charts/db/Chart.yaml": CHART.replace("app", "db")}
    with pytest.raises(HelmError, match=f"{name} refers to another file.*skipSchemaValidation"):
        output_of(HEAD + "  a: b", files=files)
    assert output_of(HEAD + "  a: b", files=files, checks_schema=False).objects[0]["data"] == {"a": "b"}


def test_the_isolated_process_has_no_socket_and_no_other_file(tmp_path):
    (tmp_path / "token").write_text("secret")
    (tmp_path / "work").mkdir()
    script = """
import ctypes, pathlib, socket
from pennant_hub.helm.confinement import isolate
has_landlock = ctypes.CDLL(None).syscall(444, 0, 0, 1) > 0
isolate(pathlib.Path("/bin/sh"))
open("own", "w").close()
for attempt in (socket.socket, *[lambda: open("../token")] * has_landlock):
    try:
        print("allowed", attempt())
    except PermissionError:
        pass
print("done")
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path / "work", capture_output=True, text=True
    )
    assert done.stdout == "done\n", done.stderr


@pytest.mark.parametrize(
    ("template", "seconds", "saying"),
    [
        ('{{ repeat 900000000 "x" | len }}', 60, "512 MiB of memory"),
        ("{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}", 1, "limit of 1 seconds"),
        ("{{ fail (print .Values.name .Values.db.password) }}", 60, r"templates/a.yaml.*shown\(redacted\)$"),
        ("a: b", 60, "lacks apiVersion or kind"),
    ],
)
def test_a_bad_chart_fails_with_its_cause(template, seconds, saying):
    with pytest.raises(HelmError, match=saying):
        output_of(template, {"name": "shown", "db": {"password": "hunter22"}}, seconds=seconds)


def test_an_archive_is_bounded_and_stays_inside_the_chart():
    inner = archives.pack({"Chart.yaml": b"", "templates/a": b"1"})
    assert (
        archives.unpack(archives.pack({"Chart.yaml": b"", "charts/db-1.tgz": inner}))[
            "charts/db-1/templates/a"
        ]
        == b"1"
    )
    for files in ({"Chart.yaml": bytes(33 * 2**20)}, {"Chart.yaml": b"", "../x": b""}, {"a": b""}):
        with pytest.raises(HelmError):
            archives.unpack(archives.pack(files, level=1))


def test_yaml_is_read_as_kubectl_reads_it():
    text = "a: &a {b: =, c: 2020-01-01, d: 1e3, e: '1', f: !!str 2, g: y, h: null}\ni: {<<: *a, b: 0644}"
    expected = {"b": "=", "c": "2020-01-01", "d": 1000, "e": "1", "f": "2", "g": True, "h": None}
    assert documents.parse(text) == [{"a": expected, "i": expected | {"b": 420}}]


def test_nulls_and_line_breaks_are_read_as_an_api_server_reads_them():
    secret = '{apiVersion: v1, kind: Secret, metadata: {labels: null}, data: {a: null, b: "YQ==\\n"}}'
    (obj,) = documents.objects_in(f"---\n---\n{{apiVersion: v1, kind: List, items: [{secret}]}}")
    assert (obj["metadata"], obj["data"]) == ({}, {"a": "", "b": "YQ=="})


@pytest.mark.parametrize(
    ("repository", "allowed"),
    [("oci://r.example/team", True), ("oci://r.example/team/db", True), ("oci://r.example/teams", False),
     ("https://c.example", True), ("https://c.example.org", False), ("https://r.example/team", False)],
)  # fmt: skip
def test_an_allowed_repository_covers_only_what_is_below_it(repository, allowed):
    assert is_allowed(repository, "oci://r.example/team/, https://c.example, oci:, ") is allowed


def revision_of(apis=(), **spec):
    obj = {"apiVersion": "pennant.dev/v1beta1", "kind": "ClusterChartRelease", "metadata": {"name": "app"}}
    obj["spec"] = {"chart": {"archive": ""}, "namespace": "shop", **spec}
    chart = ChartInfo("app", "1.0.0", "sha256:0", False, list(apis))
    return Revision(Key("", "app"), 0, "", [resolved(obj, chart, [])], [], KEYS)


def test_clusters_that_a_chart_cannot_tell_apart_share_a_rendering():
    revision = revision_of(["a/v1"], values={"zone": "${MEMBER-CLUSTER-LABEL-KEY-zone}"})
    for n in range(60):
        kinds = frozenset({("b", "v1", f"Kind{n}"), *[("a", "v1", "A")] * (n % 2)})
        cluster = ClusterView(f"c{n}", labels={"zone": str(n % 3)}, kinds=kinds, version=f"v1.{n}.0")
        assert revision.fingerprint(cluster, SETTINGS).reason == "RenderingChart"
    assert len(revision.charts.wanted) == 6 and revision.label_keys == {"zone"}


def test_an_object_gets_the_namespace_that_its_kind_calls_for_on_that_cluster():
    kinds = frozenset({("a.io", "v1", "Wide"), ("a.io", "v1", "Narrow")})
    revision, cluster = (
        revision_of(),
        ClusterView("c", kinds=kinds, cluster_scoped=frozenset({("a.io", "Wide")})),
    )
    keep = {"helm.sh/resource-policy": "keep"}
    objects = [
        {"apiVersion": "a.io/v1", "kind": kind, "metadata": {"name": "x"}} for kind in ("Wide", "Narrow")
    ]
    objects.append({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "x", "annotations": keep}})
    revision.fingerprint(cluster, SETTINGS)
    revision.use(dict.fromkeys(revision.charts.wanted, Rendering(objects, {})))

    placed = {each["kind"]: each["metadata"] for each in revision.manifests(cluster, SETTINGS)}

    assert {kind: each.get("namespace") for kind, each in placed.items()} == {
        "Namespace": None,
        "Narrow": "shop",
        "Secret": "shop",
        "Wide": None,
    }
    assert placed["Secret"]["annotations"]["pennant.dev/keep"] == "true"


@pytest.mark.parametrize("address", ["url", "registry"])
def test_the_newest_chart_is_fetched_with_a_login(tmp_path, address):
    repository, helm = Repository(tmp_path), Helm(partial(programs.find, "helm"))
    login = {key: text.encode() for key, text in repository.login("a", "b")["stringData"].items()}

    async def fetched(login):
        return await helm.inspect(await helm.fetch(getattr(repository, address), "shop", "", login))

    with closing(repository):
        for version in ("1.0.0", "2.0.0"):
            repository.add(archive := packaged(shop(tmp_path, "a", version)))
        found = asyncio.run(fetched(login))
        with pytest.raises(HelmError, match=r"Helm says: .*401"):
            asyncio.run(fetched(login | {"password": b"wrong"}))

    digest = f"sha256:{hashlib.sha256(archive.read_bytes()).hexdigest()}"
    assert found == ChartInfo("shop", "2.0.0", digest, True, ["policy/v1", "policy/v1beta1"])


def test_a_secret_that_is_no_yaml_is_not_quoted():
    archive = archives.pack({"Chart.yaml": CHART.encode()})
    given = Input("app", "shop", [Values("a: b"), Values("password: *hunter22", is_secret=True)])
    with pytest.raises(HelmError, match=r"valuesFrom\[1\] is not") as raised:
        asyncio.run(Helm(partial(programs.find, "helm")).render(archive, given))
    assert "hunter22" not in str(raised.value)


def test_large_numbers_stay_whole():
    values = {"size": 10485760, "a.b/c,d": [{"n": 1}, {"n": -2000000, "m": "x"}]}
    template = HEAD + '  said: {{ print .Values.size (index .Values "a.b/c,d") | quote }}'
    assert data_of(template, {}, values) == {"said": "10485760 [map[n:1] map[m:x n:-2000000]]"}


def test_a_field_with_a_transformed_value_keeps_the_password_beside_it():
    template = "{{ $p := randAlphaNum 12 }}\n" + HEAD + "  password: {{ $p }}\n"
    template += '  conf: "{{ .Values.level }} {{ $p }} {{ randAlphaNum 8 | sha256sum }}"'
    kept = {}
    first, second = (data_of(template, kept, {"level": level}) for level in ("info", "debug"))
    assert second["conf"].split()[:2] == ["debug", first["password"]]


def test_passwords_in_one_field_stay_with_their_lines():
    template = (
        HEAD
        + """  users: |
{{- range .Values.users }}
    {{ . }}:
      role: an-ordinary-user-of-the-database
      password: {{ randAlphaNum 8 }}
{{- end }}
  keys: |
{{- range .Values.keys }}
    {{ . }}: {{ randAlphaNum 8 }}
{{- end }}
"""
    )
    kept = {}
    first = data_of(template, kept, {"users": ["admin", "guest"], "keys": ["key"]})
    second = data_of(template, kept, {"users": ["guest"], "keys": ["cookie", "key"]})
    assert first["users"].endswith(second["users"]) and second["keys"].endswith(first["keys"])


def test_a_chart_sees_the_apis_of_its_own_crds_before_a_member_reports_them():
    files = {
        "Chart.yaml": CHART.encode(),
        "crds/a.yaml": b"spec: {group: a.io, names: {kind: A}, versions: [{name: v1, served: true}]}",
        "templates/a.yaml": b'{{ .Capabilities.APIVersions.Has "a.io/v1/A" }}',
    }
    chart = asyncio.run(Helm(partial(programs.find, "helm")).inspect(archives.pack(files)))

    def asked(**spec):
        obj = revision_of(**spec).objects[0]
        revision = Revision(Key("", "app"), 0, "", [resolved(obj, chart, [])], [], KEYS)
        for kinds in ({("", "v1", "Pod")}, {("a.io", "v1", "A")}):
            revision.fingerprint(ClusterView("c", kinds=frozenset(kinds), ready=True), SETTINGS)
        return [request.given.apis for request in revision.charts.wanted.values()]

    assert asked() == [["a.io/v1/A"]]
    assert asked(skipCRDs=True) == [[], ["a.io/v1/A"]]


def test_a_chart_cannot_make_the_hub_unpack_a_body():
    revision, cluster = revision_of(), ClusterView("c")
    packed = compressed({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "x"}, "data": {}})
    revision.fingerprint(cluster, SETTINGS)
    revision.use(dict.fromkeys(revision.charts.wanted, Rendering([packed], {})))
    (found,) = (each for each in revision.manifests(cluster, SETTINGS) if each["kind"] == "ConfigMap")
    assert found.keys() == {"apiVersion", "kind", "metadata"}


@pytest.mark.parametrize(("is_whole", "stays"), [(True, True), (False, False)])
def test_what_another_key_encrypted_is_not_deleted(is_whole, stays):
    name, entry, placement = Name("values", "", "1"), Entry(1, 1, {}), Key("", "app")
    stored = ChartStore(None, placement, Keyring.of(Keyring.new_data()))._snapshot(name, entry, 0, b"x")

    async def find(*_):
        return stored if is_whole else None

    store = ChartStore(SimpleNamespace(find=find), placement, KEYS, writes=False)
    store.entries[name] = entry
    assert (asyncio.run(store.get(name)), name in store.entries) == (None, stays)
