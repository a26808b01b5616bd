"""What differs between two sets of objects, field by field, with Secret data hidden. Pure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from pennant_cli.files.document import FieldPath, dotted
from pennant_common.kube.objects import Identity, Obj
from pennant_common.protocol.redaction import REDACTED, redacted

CHANGED = "(redacted, changed)"

Action = Literal["remove", "change", "add"]
_DELETIONS_FIRST: tuple[Action, ...] = ("remove", "change", "add")


@dataclass(frozen=True)
class FieldChange:
    path: str
    before: Any
    """None if the field is new."""
    after: Any


@dataclass(frozen=True)
class Change:
    action: Action
    object: str
    fields: tuple[FieldChange, ...] = ()
    note: str = ""
    manifest: Obj | None = None
    """Of an added object, where it was asked for."""
    stays: bool = False
    """It leaves the placement, and the member keeps it."""


def changes_between(before: Iterable[Obj], after: Iterable[Obj], *, whole: bool = False) -> list[Change]:
    old, new = ({Identity.of(obj): obj for obj in objects} for objects in (before, after))
    changes = []
    for identity in sorted(old.keys() | new.keys(), key=str):
        if identity not in new:
            changes.append(Change("remove", str(identity)))
        elif identity not in old:
            changes.append(Change("add", str(identity), manifest=redacted(new[identity]) if whole else None))
        elif fields := field_changes(old[identity], new[identity]):
            changes.append(Change("change", str(identity), fields))
    return sorted(changes, key=lambda change: _DELETIONS_FIRST.index(change.action))


def field_changes(before: Obj, after: Obj) -> tuple[FieldChange, ...]:
    if before == after:
        return ()
    return tuple(_differences((), redacted(before), _marked(redacted(after), before, after)))


def _marked(shown: Any, before: Any, after: Any) -> Any:
    """Redaction would make a changed value look like the old one."""
    if shown == REDACTED:
        return REDACTED if before is None or before == after else CHANGED
    if isinstance(shown, dict):
        earlier = before if isinstance(before, dict) else {}
        return {key: _marked(value, earlier.get(key), after[key]) for key, value in shown.items()}
    if isinstance(shown, list):
        items = dict(enumerate(before)) if isinstance(before, list) else {}
        return [_marked(value, items.get(index), after[index]) for index, value in enumerate(shown)]
    return shown


def _differences(path: FieldPath, before: Any, after: Any) -> Iterator[FieldChange]:
    if before == after:
        return
    if isinstance(before, dict | None) and isinstance(after, dict | None) and _is_opened(path, before, after):
        for key in sorted({*(before or ()), *(after or ())}):
            yield from _differences((*path, key), (before or {}).get(key), (after or {}).get(key))
    elif (old := _named(before)) and (new := _named(after)) and _same_order(old, new):
        for name in {**old, **new}:
            yield from _differences((*path, _Name(name)), old.get(name), new.get(name))
    elif _are_alike(before, after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _differences((*path, index), *pair)
    else:
        yield FieldChange(_spelled(path), before, after)


class _Name(str):
    """The name of a list's item."""


def _spelled(path: FieldPath) -> str:
    steps = (f"[{step}]" if isinstance(step, _Name) else dotted(("_", step))[1:] for step in path)
    return "".join(steps).removeprefix(".")


def _is_opened(path: FieldPath, before: Obj | None, after: Obj | None) -> bool:
    """A whole new item of a list reads better in one piece than field by field."""
    if before is not None and after is not None:
        return True
    return bool(before or after) and not isinstance(path[-1], _Name)


def _named(items: Any) -> dict[str, Any]:
    if not isinstance(items, list) or not all(isinstance(i, dict) and "name" in i for i in items):
        return {}
    named = {str(item["name"]): item for item in items}
    return named if len(named) == len(items) else {}


def _same_order(old: dict[str, Any], new: dict[str, Any]) -> bool:
    return [name for name in old if name in new] == [name for name in new if name in old]


def _are_alike(before: Any, after: Any) -> bool:
    return (
        isinstance(before, list)
        and isinstance(after, list)
        and len(before) == len(after)
        and all(isinstance(item, dict) for item in (*before, *after))
    )
