"""Asks before a deletion. With nobody to answer, nothing is deleted."""

import sys

import click

from pennant_cli.errors import CliError


def confirm(question: str, action: str) -> None:
    try:
        agreed = click.confirm(question, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo(err=True)
        raise CliError(f"{action} needs an answer, so nothing was changed; pass --yes to go ahead") from None
    if not agreed:
        raise click.Abort
