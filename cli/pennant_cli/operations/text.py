"""Lines and columns for a terminal. Whatever a member reported is shown, and never obeyed."""

import re
import textwrap
import time
from collections.abc import Iterable, Sequence

from rich.text import Text

from pennant_cli.console import out, say
from pennant_common.api.conditions import seconds_of

Cell = str | Text

_GAP = 3
_NARROWEST = 30
# Control characters, and those that reorder or break a line.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STYLES = {
    "green": ("Ready", "Available", "Complete", "Applied", "Compared"),
    "red": ("Stalled", "Failed", "Failing", "NotReady", "Unreachable"),
    "cyan": ("Progressing", "Soaking", "Joining"),
    "yellow": ("Waiting", "Pending", "Paused", "NeedsApproval", "Removing", "Deleting", "Leaving", "Held"),
}
_STYLE_OF = {word: style for style, words in _STYLES.items() for word in words}


def printable(text: object) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def styled(text: object, style: str = "") -> Text:
    return Text(printable(text), style=style)


def state(word: str) -> Text:
    return styled(word, _STYLE_OF.get(word, "dim"))


def sentence(subject: Cell, word: str, message: str, reason: str = "") -> Text:
    """Such as `web is Ready: ...`. A stall is named by its reason, which is what the docs list."""
    verb = (
        line(" ", styled("needs approval", "yellow"))
        if word == "NeedsApproval"
        else line(" is ", state(word))
    )
    return line(subject, verb, f" ({reason})" if word == "Stalled" else "", message and f": {message}")


def line(*cells: Cell) -> Text:
    return Text.assemble(*(cell if isinstance(cell, Text) else printable(cell) for cell in cells))


def show(lines: Iterable[Text]) -> None:
    say(Text("\n").join(lines))


def show_verbatim(lines: Iterable[Text]) -> None:
    """For a member's objects, in which what looks like a command is data and gets no options."""
    out().print(Text("\n").join(lines), soft_wrap=True)


def duration(seconds: float) -> str:
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= 2 * size:
            return f"{int(seconds // size)}{unit}"
    return f"{max(int(seconds), 0)}s"


def age(stamp: str | None) -> str:
    return duration(time.time() - seconds_of(stamp)) if stamp else "-"


class Columns:
    """Rows in kubectl's style. They keep their widths, so that a watch can add more."""

    def __init__(self, headers: Sequence[str]) -> None:
        self._headers = [Text(header, style="bold") for header in headers]
        self._widths = [len(header) for header in headers]

    def lines(self, rows: Iterable[Sequence[Cell]], *, headed: bool = True) -> list[Text]:
        cells = [[line(cell) for cell in row] for row in rows]
        for row in cells:
            self._widths = [max(width, cell.cell_len) for width, cell in zip(self._widths, row, strict=True)]
        return [self._join(row) for row in ([self._headers] if headed else []) + cells]

    def _join(self, row: list[Text]) -> Text:
        joined = Text()
        for cell, width in zip(row[:-1], self._widths, strict=False):
            joined.append_text(cell).append(" " * (width - cell.cell_len + _GAP))
        joined.append_text(_hanging(row[-1], joined.cell_len)).rstrip()
        return joined


def columns(headers: Sequence[str], rows: Iterable[Sequence[Cell]]) -> list[Text]:
    """A column that is empty in every row is left out."""
    table = list(rows)
    used = [index for index in range(len(headers)) if any(row[index] for row in table)]
    if not used:
        return []
    return Columns([headers[i] for i in used]).lines([row[i] for i in used] for row in table)


def _hanging(cell: Text, indent: int) -> Text:
    """On a terminal, a long last cell wraps within its column."""
    room = out().width - indent
    if cell.cell_len <= room or room < _NARROWEST:
        return cell
    pieces = textwrap.wrap(cell.plain, room, break_long_words=False, break_on_hyphens=False)
    return Text(f"\n{' ' * indent}".join(pieces), style=cell.style)
