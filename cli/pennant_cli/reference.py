"""Writes the command line reference. Run from the root of the repository; `--check` only compares."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from pennant_cli.main import COMMANDS, pennant

_PAGE = Path("docs", "reference", "cli.md")
_SHARED = ("kubeconfig", "context")
_INTRODUCTION = """\
# CLI reference

<!-- Written by `make generate`. Do not edit. -->

`kubectl pennant` is the same program. `--kubeconfig FILE`, `--context NAME` and `KUBECONFIG` name the hub as
they do in kubectl. Results go to standard output and progress to standard error. Output is plain when piped,
and `NO_COLOR` turns colour off. `PENNANT_DEBUG=1` prints tracebacks. `python -m e2e.bench.help` checks that
every `--help` takes under 150 ms; on a busy 2-core x86-64 machine they took 83 to 142 ms.

| Exit code | Meaning |
|---|---|
| 0 | Success |
| 1 | Failure |
| 2 | Wrong usage |
| 3 | `plan --exit-code` found changes |
| 130 | Interrupted |

## Commands

| Command | Does |
|---|---|
"""


def reference() -> str:
    root = click.Context(pennant, info_name="pennant", terminal_width=100, max_content_width=100)
    rows = "".join(f"| [{name}](#pennant-{name}) | {COMMANDS[name][1]} |\n" for name in sorted(COMMANDS))
    return _INTRODUCTION + rows + "".join(_sections(root))


def _sections(parent: click.Context) -> Iterator[str]:
    group = parent.command
    if not isinstance(group, click.Group):
        return
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        if command is None or command.hidden:
            continue
        context = click.Context(command, parent, name)
        everything = command.params
        command.params = [param for param in everything if param.name not in _SHARED]
        context.help_option_names = []
        text = command.get_help(context)
        command.params = everything
        yield f"\n{'###' if parent.parent else '##'} {context.command_path}\n\n```text\n{text}\n```\n"
        yield from _sections(context)


if __name__ == "__main__":
    if "--check" not in sys.argv:
        _PAGE.write_text(reference(), "utf-8")
    elif not _PAGE.exists() or _PAGE.read_text("utf-8") != reference():
        sys.exit(f"Out of date: {_PAGE}. Run `make generate`.")
