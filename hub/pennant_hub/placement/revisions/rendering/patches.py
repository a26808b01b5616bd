"""Applies one rule to one object. The libraries' messages quote the document, so none is passed on."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson

from pennant_common.api.limits import MIB, OBJECT_BYTES
from pennant_common.api.override import JsonPatchOverride, OverrideRule
from pennant_common.api.work import DIRECTIVES
from pennant_common.kube.objects import Obj
from pennant_hub.placement.revisions.rendering.defaults import untouched_by
from pennant_hub.placement.revisions.rendering.envelopes import metadata_problem
from pennant_hub.placement.revisions.rendering.images import change_images
from pennant_hub.placement.revisions.rendering.model import Edit, FieldPath, RenderError
from pennant_hub.placement.revisions.rendering.schemas import Schema
from pennant_hub.placement.revisions.rendering.strategic_merge import merge
from pennant_hub.placement.revisions.rendering.values import Place, filled
from pennant_hub.placement.revisions.rendering.variables import Cluster, variables_in

_PROTECTED = ("apiVersion", "kind", "metadata", "status", DIRECTIVES)
_OPEN_METADATA = (["metadata", "labels"], ["metadata", "annotations"])
_INDEX = re.compile(r"[0-9]{1,9}")
_FORBIDDEN = "an override cannot change identity, status, or metadata but labels and annotations"


class Patched(NamedTuple):
    manifest: Obj
    defaults: Sequence[FieldPath] = ()
    """The hub's defaults in it that no rule has touched."""


def variables_of(rule: OverrideRule) -> list[str]:
    values = [operation.value for operation in rule.json_patch_overrides or ()]
    return sorted(set(variables_in([values, rule.patch, [each.dump() for each in rule.images or ()]])))


def patched(before: Patched, rule: OverrideRule, cluster: Cluster, schema: Schema) -> Patched:
    result: Obj = orjson.loads(orjson.dumps(before.manifest))
    document, edits = Place(schema, result), change_images(result, rule.images or (), cluster)
    if rule.patch is not None:
        edits += merge(document, rule.patch, cluster, before.defaults)
    for operation in rule.json_patch_overrides or ():
        try:
            edits += _apply(document, operation, cluster)
        except RenderError as error:
            verb = "failed the test of" if operation.op == "test" else f"cannot {operation.op}"
            raise RenderError(f"{verb} {operation.path}: {error}") from None
    if _protected(result) != _protected(before.manifest):
        raise RenderError(_FORBIDDEN)
    if why := metadata_problem(result) or _size_problem(result):
        raise RenderError(why)
    return Patched(result, untouched_by(edits, before.defaults))


def _protected(manifest: Obj) -> Obj:
    fields = {key: manifest.get(key) for key in _PROTECTED}
    if isinstance(metadata := manifest.get("metadata", {}), dict):
        fields["metadata"] = {k: v for k, v in metadata.items() if ["metadata", k] not in _OPEN_METADATA}
    return fields


def _apply(document: Place, operation: JsonPatchOverride, cluster: Cluster) -> list[Edit]:
    import jsonpatch
    import jsonpointer

    if operation.op != "remove" and operation.value is None:
        raise RenderError(
            "it has no value; give one" + ("" if operation.op == "test" else ", or use op: remove")
        )
    try:
        steps = jsonpointer.JsonPointer(operation.path).parts
    except jsonpointer.JsonPointerException:
        raise RenderError("that is not a JSON pointer; in a key, write ~0 for ~ and ~1 for /") from None
    if operation.op != "test" and steps[0] in _PROTECTED and steps[:2] not in _OPEN_METADATA:
        raise RenderError(_FORBIDDEN)
    if operation.optional and operation.op in ("remove", "replace") and not _has(document.present, steps):
        return []
    at = document
    for step in steps:
        at = at.below(int(step) if isinstance(at.present, list) and _INDEX.fullmatch(step) else step)
    value = filled(operation.value, at, cluster)
    if operation.op == "test":
        if not _is_equal(at.present, value):
            found = "no such path" if at.present is None else "another value there"
            raise RenderError(f"the object has {found}; if it has changed, bring the override up to date")
        return []
    try:
        if operation.op == "add" and steps[-3:-1] in _OPEN_METADATA:
            _make_room(jsonpointer.JsonPointer.from_parts(steps[:-3]).resolve(document.present), steps[-2])
        change = {"op": operation.op, "path": operation.path, "value": value}
        jsonpatch.apply_patch(document.present, [change], in_place=True)
    except (
        jsonpatch.JsonPatchException,
        jsonpointer.JsonPointerException,
        LookupError,
        TypeError,
        ValueError,
    ):
        needed = "parent of that path" if operation.op == "add" else "such path"
        raise RenderError(f"the object has no {needed}; correct the path, or select fewer objects") from None
    return [Edit(operation.op, at.path)]


def _is_equal(one: Any, other: Any) -> bool:
    """Python takes `true` for 1, and JSON does not."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_is_equal(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_is_equal, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def _has(value: Any, steps: list[str]) -> bool:
    for step in steps:
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        if not isinstance(value, dict) or step not in value:
            return False
        value = value[step]
    return True


def _make_room(holder: Any, field: str) -> None:
    """Stored objects have no empty maps, so nobody could tell whether adding a label would work."""
    if isinstance(holder, dict) and isinstance(metadata := holder.setdefault("metadata", {}), dict):
        metadata.setdefault(field, {})


def _size_problem(manifest: Obj) -> str | None:
    try:
        size = len(orjson.dumps(manifest))
    except orjson.JSONEncodeError:
        return "the result is nested too deeply"
    if size > OBJECT_BYTES:
        return f"the result has {size / MIB:.2f} MiB, and one object may have {OBJECT_BYTES / MIB:.1f} MiB"
    return None
