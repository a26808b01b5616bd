"""A command that is printed must reach the same hub as the one that printed it."""

import re
import shlex

import click

from pennant_cli.target import hub_target

WITHOUT_HUB = {"completion", "convert", "lint", "sandbox", "wrap"}

# In backticks, or at the end of a line after a colon or an indent.
_COMMAND = re.compile(r"`pennant ([a-z]+)[^`\n]*(?=`)|(?:^|:) +pennant ([a-z]+)[^`\n]*$", re.MULTILINE)


def target_options() -> str:
    """`--kubeconfig` and `--context` as the running command was given them, after a space."""
    if click.get_current_context(silent=True) is None:
        return ""
    given = hub_target()._asdict().items()
    return "".join(f" --{option} {shlex.quote(value)}" for option, value in given if value)


def command_ends(text: str) -> list[int]:
    """Where each command in the text that talks to a hub ends."""
    return [found.end() for found in _COMMAND.finditer(text) if (found[1] or found[2]) not in WITHOUT_HUB]


def with_options(text: str, options: str) -> str:
    for end in reversed(command_ends(text)):
        text = text[:end] + options + text[end:]
    return text
