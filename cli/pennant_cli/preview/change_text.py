"""Changes as people read them."""

import difflib
import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from rich.text import Text

from pennant_cli.operations.formats import as_yaml
from pennant_cli.operations.text import line, styled
from pennant_cli.preview.changes import Change, FieldChange

_SIGNS = {"remove": ("-", "red"), "change": ("~", "yellow"), "add": ("+", "green")}
_LINE_STYLES = {"-": "red", "+": "green", "@": "dim"}
_LONGEST_VALUE = 160
_MOST_LINES = 40


def change_lines(changes: Iterable[Change], indent: int, *, whole: bool = False) -> Iterator[Text]:
    """Unless `whole`, long values and long lists of fields are cut."""
    margin = " " * indent
    for change in changes:
        sign, style = _SIGNS[change.action]
        note = styled(f"  {change.note}" if change.note else "", "dim")
        yield line(margin, styled(f"{sign} {change.object}", style), note)
        details = [text for field in change.fields for text in _field_lines(field, whole)]
        if change.manifest:
            details += [styled(text, "green") for text in as_yaml(change.manifest).splitlines()]
        yield from (line(margin, "    ", text) for text in (details if whole else details[:_MOST_LINES]))
        if not whole and len(details) > _MOST_LINES:
            yield styled(f"{margin}    ... {len(details) - _MOST_LINES} more lines; -o wide shows all", "dim")


def _field_lines(field: FieldChange, whole: bool) -> Iterator[Text]:
    before, after = field.before, field.after
    if _is_prose(before, after):
        yield line(f"{field.path}:")
        old_lines, new_lines = ((text or "").split("\n") for text in (before, after))
        if old_lines[-1] == new_lines[-1] == "":
            del old_lines[-1], new_lines[-1]
        diff = difflib.unified_diff(old_lines, new_lines, n=2, lineterm="")
        for text in islice(diff, 3, None):
            shown = "..." if text.startswith("@@") else f"{text[0]} {_cut(text[1:], whole)}"
            yield styled(f"  {shown}".rstrip(), _LINE_STYLES.get(text[0], ""))
    elif before is None:
        yield styled(f"+ {field.path}: {_value(after, whole)}", "green")
    elif after is None:
        yield styled(f"- {field.path}: {_value(before, whole)}", "red")
    else:
        old, new = styled(_value(before, whole), "red"), styled(_value(after, whole), "green")
        yield line(f"{field.path}: ", old, " -> ", new)


def _is_prose(*values: Any) -> bool:
    return all(isinstance(v, str | None) for v in values) and any("\n" in (v or "") for v in values)


def _value(value: Any, whole: bool) -> str:
    is_plain = isinstance(value, str) and value.strip() == value != ""
    return _cut(value if is_plain else json.dumps(value, ensure_ascii=False), whole)


def _cut(text: str, whole: bool) -> str:
    return text if whole or len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."
