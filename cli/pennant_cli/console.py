"""Output for people. Results go to stdout and progress to stderr.

Markup is off, so text that a member reported stays text. Style a piece with `rich.text.Text`.
Colour and animation appear only on a terminal, and `NO_COLOR` turns colour off.
"""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import TextIO

from rich.console import Console
from rich.table import Table
from rich.text import Text

from pennant_cli.printed_commands import command_ends, target_options

_UNWRAPPED = 10_000


@cache
def out() -> Console:
    return _console(sys.stdout)


@cache
def err() -> Console:
    return _console(sys.stderr)


def _console(stream: TextIO) -> Console:
    width = None if stream.isatty() else _UNWRAPPED
    return Console(stderr=stream is sys.stderr, markup=False, highlight=False, emoji=False, width=width)


def say(text: str | Text = "") -> None:
    """Print a line that stays whole, so that a command in it can be copied."""
    out().print(runnable(Text(text) if isinstance(text, str) else text), soft_wrap=True)


def runnable(text: Text) -> Text:
    """Its commands get the options that lead to this hub."""
    if not (options := target_options()):
        return text
    # Each piece but the last ends with a command. The extra character keeps a last piece from being empty.
    pieces = (text + " ").divide(command_ends(text.plain))
    return Text(options).join(pieces)[:-1]


def table(headers: Sequence[str], rows: Iterable[Sequence[str | Text]]) -> Table:
    """Columns in kubectl's style, for `out().print`."""
    grid = Table(box=None, pad_edge=False, padding=(0, 3, 0, 0), header_style="bold")
    for header in headers:
        grid.add_column(header, overflow="fold")
    for row in rows:
        grid.add_row(*row)
    return grid


@contextmanager
def step(title: str) -> Iterator[Callable[[str], None]]:
    """Show that work is under way, then how long it took. Yields a function that adds detail."""
    console, started = err(), time.monotonic()
    if console.is_terminal:
        with console.status(Text(title)) as status:
            yield lambda detail: status.update(Text(f"{title}: {detail}"))
        console.print(Text.assemble(("✓ ", "green"), title, (f" {time.monotonic() - started:.1f}s", "dim")))
    else:
        console.print(f"{title} ...")
        yield _print_changes(console)
        console.print(f"  done in {time.monotonic() - started:.1f}s")


def _print_changes(console: Console) -> Callable[[str], None]:
    last = ""

    def report(detail: str) -> None:
        nonlocal last
        if detail != last:
            last = detail
            console.print(f"  {detail}")

    return report
