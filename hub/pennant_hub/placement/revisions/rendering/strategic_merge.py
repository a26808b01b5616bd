"""Strategic merge: maps merge by key, and lists by the name or other key of their items."""

from collections.abc import Sequence
from typing import Any

from pennant_common.kube.objects import Obj, dig
from pennant_hub.placement.revisions.rendering.defaults import untouched_by
from pennant_hub.placement.revisions.rendering.model import Edit, FieldPath, RenderError
from pennant_hub.placement.revisions.rendering.values import Place, filled
from pennant_hub.placement.revisions.rendering.variables import Cluster, expand

_PATCH, _OPTIONAL, _RETAIN = "$patch", "$optional", "$retainKeys"
_DELETE_FROM, _APPEND_TO = "$deleteFromPrimitiveList/", "$appendToPrimitiveList/"
_UNSUPPORTED = "$setElementOrder/"
_CONTAINERS = ("containers", "initContainers")
_POD_SPEC = ("template", "spec")
_MOST_ITEMS = 1000  # each is looked for in a whole list, on the hub's event loop
_RIVALS = {"value": "valueFrom", "valueFrom": "value"}  # an environment variable takes one of them


def merge(document: Place, patch: Obj, cluster: Cluster, defaults: Sequence[FieldPath]) -> list[Edit]:
    """Changes the document in place."""
    if _action(patch):
        raise RenderError(
            f"{_PATCH} cannot apply to the whole object; use overrideType: Delete to leave it out"
        )
    merger = _Merger(cluster, defaults)
    merger.into_map(document, patch)
    return merger.edits


class _Merger:
    def __init__(self, cluster: Cluster, defaults: Sequence[FieldPath] = ()) -> None:
        self.edits: list[Edit] = []
        self._cluster, self._defaults, self._items = cluster, defaults, 0

    def into_map(self, at: Place, patch: Obj) -> None:
        for key, value in patch.items():
            if key.startswith((_DELETE_FROM, _APPEND_TO)):
                self._edit_values(at, key, value)
            elif key.startswith(_UNSUPPORTED):
                raise RenderError(f"{key} is not supported; replace the list with `{_PATCH}: replace`")
            elif key not in (_PATCH, _OPTIONAL, _RETAIN):
                self._into_field(at, expand(key, self._cluster), value)
        if _RETAIN in patch:
            for key in at.present.keys() - set(_texts(patch[_RETAIN], _RETAIN)):
                self._remove(at, key)
        for key, rival in _RIVALS.items() if at.path[-2:-1] == ("env",) else ():
            if patch.get(key) is not None and rival not in patch:
                self._remove(at, rival)

    def _into_field(self, holder: Place, key: str, value: Any) -> None:
        at = holder.below(key)
        if at.present is None and dig(value, _OPTIONAL):
            return
        if value is None or _action(value) == "delete":
            self._remove(holder, key)
        elif (
            isinstance(value, dict)
            and isinstance(at.present, dict)
            and not (_action(value) or self._is_default(at))
        ):
            self.into_map(at, value)
        elif isinstance(value, list) and isinstance(at.present, list) and (keys := _keys(at, value)):
            self._into_list(at, value, keys)
        else:
            new = self._built(at, value)
            adds_nothing = value and new in ({}, []) and not _action(value)
            if not (adds_nothing and (at.present is None or self._is_default(at))):
                self._set(holder, key, new)

    def _is_default(self, at: Place) -> bool:
        """A default map is replaced, or `strategy: {type: Recreate}` would keep the hub's rollingUpdate."""
        return at.path in self._defaults

    def _into_list(self, at: Place, patch: list[Any], keys: list[str]) -> None:
        self._count(patch)
        for item in patch:
            end = at.below(len(at.present))
            named = (key for key in (*keys, "name") if item.get(key) is not None)
            found = _matches(
                at, {key: filled(item[key], end.below(key), self._cluster) for key in named}, keys
            )
            if not found and _is_added(item):
                at.present.append(self._new_item(at, len(at.present), item))
                self._note(Edit("add", end.path))
            for index in reversed(found):
                if _action(item) == "delete":
                    self._remove(at, index)
                elif _action(item) == "replace":
                    self._set(at, index, self._new_item(at, index, item))
                else:
                    self.into_map(at.below(index), item)

    def _new_item(self, items: Place, index: int, item: Any) -> Any:
        """Without this check, a patch for a container that was renamed would add an empty one."""
        if items.path[-1] in _CONTAINERS and items.path[-3:-1] == _POD_SPEC and not dig(item, "image"):
            known = ", ".join(str(dig(each, "name")) for each in items.present or ()) or "none"
            raise RenderError(
                f"{items.path[-1]} has no {dig(item, 'name')!r} (it has {known}); "
                f"correct the name, give an image to add the container, or set `{_OPTIONAL}: true`"
            )
        return self._built(items.below(index), item)

    def _built(self, at: Place, value: Any) -> Any:
        """A new value, without the directives in it."""
        if isinstance(value, dict):
            built: Obj = {}
            self.into_map(Place(at.schema.holding(value), built, at.path), value)
            return built
        if isinstance(value, list):
            return [self._new_item(at, index, item) for index, item in enumerate(filter(_is_added, value))]
        return filled(value, at, self._cluster)

    def _edit_values(self, holder: Place, directive: str, given: Any) -> None:
        at = holder.below(key := directive.partition("/")[2])
        if not isinstance(given, list) or not isinstance(at.present, list | None):
            raise RenderError(f"{directive} needs a list, both in the patch and in the object")
        self._count(given)
        values, present = filled(given, at, self._cluster), at.present or []
        if directive.startswith(_APPEND_TO):
            self._set(holder, key, [*present, *values])
        elif left := [value for value in present if value not in values]:
            self._set(holder, key, left)
        else:
            self._remove(holder, key)

    def _count(self, items: list[Any]) -> None:
        self._items += len(items)
        if self._items > _MOST_ITEMS:
            raise RenderError(
                f"the patch merges more than {_MOST_ITEMS} list items; replace whole lists instead"
            )

    def _note(self, edit: Edit) -> None:
        self.edits.append(edit)
        self._defaults = untouched_by([edit], self._defaults)

    def _set(self, holder: Place, step: str | int, value: Any) -> None:
        holder.present[step] = value
        self._note(Edit("replace", (*holder.path, step)))

    def _remove(self, holder: Place, step: str | int) -> None:
        if isinstance(step, int) or step in holder.present:
            del holder.present[step]
            self._note(Edit("remove", (*holder.path, step)))


def _action(value: Any) -> str | None:
    action = dig(value, _PATCH)
    if action not in (None, "merge", "delete", "replace"):
        raise RenderError(f"{_PATCH} must be merge, delete or replace")
    return None if action == "merge" else action


def _is_added(item: Any) -> bool:
    """Where the list has no such item."""
    return _action(item) != "delete" and not dig(item, _OPTIONAL) and item != {_PATCH: "replace"}


def _texts(value: Any, directive: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(each, str) for each in value):
        raise RenderError(f"{directive} must be a list of field names")
    return value


def _keys(at: Place, patch: list[Any]) -> list[str]:
    """Empty if the patch replaces the list."""
    keys, items = at.schema.list_keys, (*patch, *at.present)
    if {_PATCH: "replace"} in patch:
        return []
    if keys is None and patch and all(dig(item, "name") is not None for item in items):
        keys = ["name"]
    if not keys and not all(map(_is_added, patch)):
        raise RenderError(f"the items of {at.path[-1]} have no key, so a patch can only give the whole list")
    if keys and not all(dig(item, keys[0]) is not None or dig(item, "name") for item in patch):
        raise RenderError(f"each item of {at.path[-1]} needs its {keys[0]}, by which the list merges")
    return keys or []


def _matches(at: Place, wanted: Obj, keys: list[str]) -> list[int]:
    """By the list's keys, or else by name. Two mounts can share a name, but two ports cannot."""

    def having(names: list[str]) -> list[int]:
        given = [name for name in names if name in wanted]
        items = ((n, item) for n, item in enumerate(at.present) if isinstance(item, dict))
        return [n for n, item in items if all(_key(item, name) == wanted[name] for name in given)]

    by_name = having(["name"]) if "name" in wanted else []
    if keys[0] not in wanted or (by_name and at.path[-1] == "ports"):
        return by_name
    return having(keys)


def _key(item: Any, name: str) -> Any:
    return dig(item, name, default="TCP" if name == "protocol" else None)
