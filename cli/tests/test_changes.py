import base64
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pennant_cli.preview.change_text import change_lines
from pennant_cli.preview.changes import changes_between, field_changes
from pennant_cli.preview.client_side_apply import LAST_APPLIED, applied
from pennant_common.protocol.redaction import redacted


def obj(kind="ConfigMap", name="a", api_version="v1", **body):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **body}


def paths(before, after):
    return [(change.path, change.before, change.after) for change in field_changes(before, after)]


def test_deletions_come_first():
    changes = changes_between([obj(name="z"), obj(name="m")], [obj(name="a"), obj(name="m", data={"k": "v"})])
    assert [(c.action, c.object) for c in changes] == [
        ("remove", "ConfigMap z"),
        ("change", "ConfigMap m"),
        ("add", "ConfigMap a"),
    ]


def test_named_items_are_matched_by_name_and_a_new_order_is_a_change():
    a, b = {"name": "a", "value": "1"}, {"name": "b", "value": "2"}
    assert paths({"env": [b]}, {"env": [a, b | {"value": "3"}]}) == [
        ("env[b].value", "2", "3"),
        ("env[a]", None, a),
    ]
    assert paths({"env": [a, b]}, {"env": [b, a]})


def test_a_text_of_several_lines_shows_as_a_diff():
    changes = changes_between([obj(data={"f": "one\ntwo\n"})], [obj(data={"f": "one\n\x1b2\n"})])
    assert [text.plain.strip() for text in change_lines(changes, 0)] == [
        "~ ConfigMap a",
        "data.f:",
        "one",
        "- two",
        r"+ \x1b2",
    ]


values = st.recursive(
    st.sampled_from(["a", "b", "", 1, 2]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "x"]), inner),
    max_leaves=8,
)


@settings(derandomize=True, deadline=None)
@given(values, values)
def test_no_difference_goes_unreported(before, after):
    assert bool(field_changes({"spec": before}, {"spec": after})) == (before != after)


def secret(value):
    return obj("Secret", data={"same": "c2FtZQ==", "key": base64.b64encode(value.encode()).decode()})


def override(value, path="/stringData/key"):
    rules = [{"jsonPatchOverrides": [{"op": "add", "path": path, "value": value}]}]
    spec = {"resourceSelectors": [{"kind": "Secret"}], "policy": {"overrideRules": rules}}
    return obj("ResourceOverride", api_version="pennant.dev/v1beta1", spec=spec)


def kubectl_applied(inner):
    return inner | {"metadata": {"name": "a", "annotations": {LAST_APPLIED: json.dumps(inner)}}}


@pytest.mark.parametrize(
    "holder",
    [
        secret,
        override,
        lambda value: override({"key": value}, "/stringData"),
        lambda value: obj("ResourceEnvelope", data={"s.yaml": secret(value)}),
        lambda value: kubectl_applied(obj("Work", spec={"workload": {"manifests": [secret(value)]}})),
    ],
)
def test_secret_data_shows_as_changed_and_never_as_itself(holder):
    before, after = holder("hunter1"), holder("hunter2")
    changes = field_changes(before, after)
    shown = repr([changes, redacted(after), changes_between([], [after], whole=True)])
    assert "hunter" not in shown and "aHVudGVy" not in shown
    assert changes and {change.after for change in changes} == {"(redacted, changed)"}


def deployment(*containers, **spec):
    return obj("Deployment", api_version="apps/v1", spec={"containers": list(containers), **spec})


def test_an_apply_removes_what_the_last_one_set_and_keeps_what_others_did():
    last = deployment({"name": "app", "image": "1", "args": ["-v"]}, {"name": "old"}, paused=True)
    live = deployment(
        {"name": "app", "image": "1", "args": ["-v"], "pull": "Always"},
        {"name": "old"},
        {"name": "injected"},
        paused=True,
        replicas=7,
    )
    live["metadata"]["annotations"] = {LAST_APPLIED: json.dumps(last)}
    assert applied(live, deployment({"name": "app", "image": "2"}))["spec"] == {
        "containers": [{"name": "app", "image": "2", "pull": "Always"}, {"name": "injected"}],
        "replicas": 7,
    }


def test_an_apply_replaces_the_lists_of_a_custom_kind():
    live, wanted = (obj("Thing", api_version="example.com/v1", env=[{"name": name}]) for name in "ab")
    assert applied(live, wanted)["env"] == [{"name": "b"}]


def test_a_merge_into_a_secret_is_hidden_like_the_secret():
    def merging(value):
        rule = {"overrideType": "StrategicMerge", "patch": {"stringData": {"key": value}}}
        spec = {"resourceSelectors": [{"kind": "Secret"}], "policy": {"overrideRules": [rule]}}
        return {
            "apiVersion": "pennant.dev/v1beta1",
            "kind": "ResourceOverride",
            "metadata": {"name": "o"},
            "spec": spec,
        }

    [change] = changes_between([merging("hunter2")], [merging("hunter3")])
    assert change.fields and "hunter" not in str(change)
