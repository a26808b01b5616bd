import json
import random

import pytest

from e2e.support.objects import config_map, custom_kind, deployment, manifest, namespace
from pennant_cli import console, main
from pennant_cli.files.reader import objects_in
from pennant_cli.lint.linter import Linter
from pennant_common.kube.objects import Identity, Key
from pennant_common.protocol.redaction import redacted
from pennant_hub.placement.revisions.rendering.render import Content

WEBHOOK = manifest("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "hook", "stray")


@pytest.fixture
def wrap(tmp_path, capsys):
    def wrap(objects, *options, name="app"):
        console.err.cache_clear()
        (file := tmp_path / "in.json").write_text("\n---\n".join(map(json.dumps, objects)))
        code = main.run(["wrap", name, "-f", str(file), *options])
        out, err = capsys.readouterr()
        return code, objects_in(out), " ".join(err.split())

    yield wrap
    console.err.cache_clear()


def delivered(printed):
    *envelopes, placement = printed
    assert [s["name"] for s in placement["spec"]["resourceSelectors"]] == [
        e["metadata"]["name"] for e in envelopes
    ]
    assert [finding for obj in printed for finding in Linter().check(obj)] == []
    return {str(Identity.of(m)): m for m in Content(Key("", "app"), envelopes, []).manifests}


def test_objects_get_their_namespace_and_a_missing_one_is_added(wrap):
    custom = [manifest("x.io/v1", kind, "c") for kind in ("Widget", "Issuer", "ClusterIssuer")]
    objects = [deployment("web", None), config_map("c", "kube-system"), WEBHOOK, *custom]
    hooks = [
        manifest("batch/v1", "Job", name, annotations={"helm.sh/hook": name})
        for name in ("test", "pre-delete", "pre-install")
    ]
    code, printed, notes = wrap(
        [*objects, *hooks, custom_kind("Widget", "x.io", scope="Cluster")], "-n", "shop"
    )
    assert (code, set(delivered(printed))) == (
        0,
        {
            "Namespace shop",
            "Deployment shop/web",
            "ConfigMap kube-system/c",
            "ValidatingWebhookConfiguration hook",
        }
        | {"CustomResourceDefinition widgets.x.io", "Widget c", "Issuer shop/c", "ClusterIssuer c"}
        | {"Job shop/pre-install", "Job shop/pre-delete"},
    )
    assert "left out Job test," in notes and "scope of Issuer, which" in notes
    assert delivered(printed)["Job shop/pre-delete"]["metadata"]["annotations"]["pennant.dev/hook"] == "helm"
    assert set(delivered(wrap([config_map("c", "shop")], "--no-namespaces")[1])) == {"ConfigMap shop/c"}


def test_every_envelope_fits_kubectls_annotation_and_nothing_is_lost(wrap):
    maps = [config_map(f"c{n}", "default", {"page": "<p>" * 7000}) for n in range(7)]
    large = [config_map("large", "default", {"key": "word " * 150_000})]
    large += [manifest("v1", "Secret", "large", "default", stringData={"key": "hunter2 " * 50_000})]
    code, printed, notes = wrap([*maps, *large])
    assert (code, notes) == (0, "")
    assert list(delivered(printed).values()) == [*maps, *large]
    for obj in printed:
        assert (
            len(json.dumps(obj, separators=",:").replace("<", "\\u003c").replace(">", "\\u003e")) < 256 * 1024
        )
    assert [m["x-pennant"] for m in redacted(printed[-2])["data"].values()] == [{"gzip": "(redacted)"}]
    noise = config_map("noise", data={"key": random.Random(0).randbytes(300_000).hex()})
    assert "kubectl apply --server-side" in wrap([noise])[2]


def test_an_envelopes_name_follows_its_content_but_tells_nothing_of_a_secret(wrap):
    def name_of(*objects):
        return wrap(objects)[1][0]["metadata"]["name"]

    one, two = config_map("a"), config_map("b")
    assert name_of(one, two) == name_of(two, one, one) != name_of(one, config_map("b", data={"key": "new"}))
    secret = manifest("v1", "Secret", "s", "default")
    first, rotated, renamed = (
        name_of(secret | {"stringData": data}) for data in ({"a": "b"}, {"a": "c"}, {"z": "b"})
    )
    assert first == rotated != renamed


def test_what_helm_would_keep_is_kept(wrap):
    kept = manifest("v1", "Secret", "kept", "default", annotations={"helm.sh/resource-policy": "keep"})
    found = delivered(wrap([kept, config_map("other", "default")])[1])
    assert found["Secret default/kept"]["metadata"]["annotations"]["pennant.dev/keep"] == "true"
    assert "annotations" not in found["ConfigMap default/other"]["metadata"]


def test_clusters_are_chosen_by_name_or_by_labels(wrap):
    named, labelled = (
        wrap([namespace("a")], option)[1] for option in ("--cluster=eu", "--cluster-selector=env=prod")
    )
    assert delivered(named) == delivered(labelled)
    assert named[-1]["spec"]["policy"] == {"placementType": "PickFixed", "clusterNames": ["eu"]}
    assert "'key': 'env', 'operator': 'In', 'values': ['prod']" in str(labelled[-1]["spec"]["policy"])


@pytest.mark.parametrize(
    ("objects", "options", "words"),
    [
        ([deployment("web", None)], [], "in.json:1: Deployment web: it names no namespace; give one with -n"),
        ([config_map("a"), config_map("a", data={"b": "c"})], [], "it is also at"),
        ([manifest("pennant.dev/v1beta1", "ResourceOverride", "o", "a")], [], "meant for the hub"),
        (
            [{"apiVersion": "v1", "kind": "Secret", "metadata": {"generateName": "a"}}],
            [],
            "metadata.name is missing",
        ),
        ([deployment("web", None)], ["-n", "Not Valid"], "not the name of a namespace"),
        ([config_map("a")], ["--cluster-selector", "a b"], "cannot read the selector"),
        ([config_map("a")], ["--cluster-selector", "a", "--cluster", "b"], "not both"),
        ([config_map("a", data={"key": "x" * 1_500_000})], [], "over the limit"),
        ([], [], "holds no objects"),
    ],
)
def test_bad_input_prints_nothing_and_says_why(wrap, objects, options, words):
    code, printed, error = wrap(objects, *options)
    assert code and not printed and words in error
