"""The hub's defaults stay on the hub. e2e/selection/test_defaults.py checks them against a real server."""

import json
from copy import deepcopy

import jsonpatch
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from e2e.selection.samples import override, rule
from e2e.support.objects import manifest
from pennant_common.kube.objects import Key
from pennant_hub.placement.revisions.rendering.defaults import as_written
from pennant_hub.placement.revisions.rendering.render import Content
from pennant_hub.placement.revisions.selection.carry_over import as_last_stored
from pennant_hub.placement.revisions.selection.defaults import with_defaults_noted
from pennant_hub.placement.revisions.selection.model import Selection
from pennant_hub.placement.revisions.selection.strip import strip

API, CLIENT = "example.com/v1", "kubectl-client-side-apply"
FULL = {"size": 1, "items": [{"name": "a", "mode": "Fast"}], "limits": {"cpu": 2}}
WRITTEN = {"items": [{"name": "a"}]}
ITEMS = {"f:items": {'k:{"name":"a"}': {".": {}, "f:name": {}}}}


def widget(spec, **metadata):
    return manifest(API, "Widget", "w", "app", spec=spec, **metadata)


def entry(fields, manager="kubectl", operation="Apply", **more):
    return {
        "manager": manager,
        "operation": operation,
        "apiVersion": API,
        "fieldsV1": {"f:spec": fields},
    } | more


def selected(spec, *entries, last_applied=None):
    annotations = last_applied and {"kubectl.kubernetes.io/last-applied-configuration": last_applied}
    obj = widget(spec, annotations=annotations)
    obj["metadata"] |= {"uid": "u", "managedFields": list(entries)}
    return json.loads(json.dumps(with_defaults_noted(strip(obj), obj)))


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([entry(ITEMS)], WRITTEN),
        (
            [entry(ITEMS), entry({"f:size": {}}, "scaler", "Update", subresource="scale")],
            WRITTEN | {"size": 1},
        ),
        ([entry(ITEMS), entry({"f:size": {}}, "operator", "Update", subresource="status")], WRITTEN),
        ([entry({"f:items": {}})], {"items": FULL["items"]}),
        ([entry({"f:size": {}})], {"size": 1, "items": FULL["items"]}),
        ([entry(ITEMS), entry({"f:count": {}}, "old", apiVersion="example.com/v1beta1")], FULL),
        ([], FULL),
    ],
    ids=["applied", "scaled", "status", "atomic", "injected", "another version", "no managers"],
)
def test_a_field_travels_unless_it_is_known_to_have_no_author(entries, expected):
    assert as_written(selected(FULL, *entries)) == widget(expected)


def test_a_count_of_zero_travels_although_it_has_no_manager():
    assert as_written(selected({"size": 0, "paused": False}, entry(ITEMS))) == widget({"size": 0})


def test_a_client_side_apply_owns_the_defaults_too_so_its_file_decides():
    everything = entry({"f:size": {}, "f:items": {}, "f:limits": {}}, CLIENT, "Update")
    file, edit = json.dumps(widget(WRITTEN)), entry({"f:limits": {}}, "kubectl-edit", "Update")
    assert as_written(selected(FULL, everything, last_applied=file)) == widget(WRITTEN)
    assert as_written(selected(FULL, everything, edit, last_applied=file))["spec"].keys() == {
        "items",
        "limits",
    }
    for unusable in (None, "{", "[]"):
        assert as_written(selected(FULL, everything, last_applied=unusable)) == widget(FULL)
    assert as_written(selected(FULL, everything | {"manager": "velero"}, last_applied=file)) == widget(FULL)


def test_an_item_that_the_server_has_normalised_is_not_taken_for_another():
    file = widget({"tolerations": [{"key": "a", "operator": "Exists", "value": ""}, {"operator": "Exists"}]})
    stored = {"tolerations": [{"key": "a", "operator": "Exists"}, {"operator": "Exists"}]}
    found = selected(stored, entry({"f:tolerations": {}}, CLIENT, "Update"), last_applied=json.dumps(file))
    assert as_written(found) == widget(stored)


def test_an_object_stored_in_full_stays_so_until_it_is_edited():
    def revised(now, before):
        return as_last_stored(Selection([now], [], []), [before]).objects[0]

    noted, edited = (selected(spec, entry(ITEMS)) for spec in (FULL, FULL | {"items": [{"name": "a"}]}))
    chosen = selected(FULL, entry(ITEMS | {"f:size": {}}))
    assert revised(noted, widget(FULL)) == widget(FULL)
    assert revised(edited, widget(FULL)) == edited
    assert revised(chosen, noted) == chosen and revised(noted, chosen) == noted


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data())
def test_overrides_keep_what_they_set_and_no_default_comes_along(data):
    """The oracle patches a copy in which each default can be told by its value."""
    spec = {"size": "default", "items": [{"name": name, "mode": "default"} for name in "abc"]}
    fields = {"f:items": {f'k:{{"name":"{name}"}}': {"f:name": {}} for name in "abc"}}
    expected, operations = widget(deepcopy(spec)), []
    for _ in range(data.draw(st.integers(0, 4))):
        items = expected["spec"]["items"]
        choices = [("add", "/spec/size", "set"), ("add", "/spec/items/-", {"name": "x", "mode": "set"})]
        for index in range(len(items)):
            choices += [
                (op, f"/spec/items/{index}", {"name": "y", "mode": "set"}) for op in ("add", "replace")
            ]
            choices += [("remove", f"/spec/items/{index}"), ("replace", f"/spec/items/{index}/mode", "set")]
        operations.append(operation := data.draw(st.sampled_from(choices)))
        step = dict(zip(("op", "path", "value"), deepcopy(operation), strict=False))
        expected = jsonpatch.apply_patch(expected, [step])
    for holder in (expected["spec"], *expected["spec"]["items"]):
        for name in [name for name, value in holder.items() if value == "default"]:
            del holder[name]
    target = {"group": "example.com", "version": "v1", "kind": "Widget"}
    overrides = [override("o", "app", target, *map(rule, operations))] if operations else []
    [rendered] = Content(Key("", "p"), [selected(spec, entry(fields))], overrides).render("east", {})
    assert rendered.manifest == expected
