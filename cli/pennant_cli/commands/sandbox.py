"""`pennant sandbox`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from pennant_cli.errors import CliError

if TYPE_CHECKING:
    from pennant_cli.sandbox.folder import Sandbox

_DEFAULT_MEMBERS = 3


def _open(ctx: click.Context, param: click.Parameter, folder: Path) -> "Sandbox":
    from pennant_cli.sandbox.folder import Sandbox

    return Sandbox(folder)


_folder_option = click.option(
    "--dir",
    "box",
    type=click.Path(file_okay=False, path_type=Path),
    default=".sandbox",
    envvar="PENNANT_SANDBOX_DIR",
    callback=_open,
    help="The sandbox's folder. Default: $PENNANT_SANDBOX_DIR, then .sandbox.",
)
_part_argument = click.argument("part", metavar="CLUSTER[/PROGRAM]")
_flags_argument = click.argument("flags", nargs=-1, metavar="[-- FLAG...]")


@click.group()
def sandbox() -> None:
    """Run a local fleet, with no Docker and no root.

    The control planes and Pennant's daemons are real processes on loopback. The nodes are simulated.
    """


@sandbox.command()
@click.option("--members", type=click.IntRange(0, 20), help=f"How many members. Default: {_DEFAULT_MEMBERS}.")
@click.option("--hub-flag", "hub_flags", multiple=True, metavar="FLAG", help="Pass a flag to pennant-hub.")
@click.option("--agent-flag", "agent_flags", multiple=True, metavar="FLAG", help="Pass a flag to each agent.")
@_folder_option
def up(box: "Sandbox", members: int | None, hub_flags: tuple[str, ...], agent_flags: tuple[str, ...]) -> None:
    """Start a hub and joined members, or whatever is stopped in an existing sandbox.

    \b
    Examples:
      pennant sandbox up
      pennant sandbox up --members 1 --dir /tmp/second
    """
    from pennant_cli.console import say, step
    from pennant_cli.sandbox import power, startup, summary

    if not box.complete:
        count = _DEFAULT_MEMBERS if members is None else members
        startup.create(box, startup.Settings(count, hub_flags, agent_flags))
    elif members not in (None, len(box.members)) or hub_flags or agent_flags:
        raise CliError(
            f"{box.folder} holds a sandbox already, and its members and flags are fixed; "
            f"remove it with `pennant sandbox down {box.option}`, or choose another folder with --dir"
        )
    else:
        with step("Starting what is stopped in the existing sandbox"):
            power.resume(box)
    say()
    summary.print_status(box)
    summary.print_usage(box)


@sandbox.command()
@_folder_option
def down(box: "Sandbox") -> None:
    """End every process of the sandbox, and delete its data."""
    if not box.exists:
        click.echo(f"There is no sandbox in {box.folder}.")
        return
    with box.locked():
        box.remove()
    click.echo(f"Removed the sandbox in {box.folder}.")


@sandbox.command()
@_folder_option
def status(box: "Sandbox") -> None:
    """Show what is running. Exits 1 unless everything is."""
    from pennant_cli.sandbox import summary

    box.require()
    if not summary.print_status(box):
        raise CliError(f"the sandbox is not fully running; `pennant sandbox up {box.option}` starts the rest")


@sandbox.command()
@_part_argument
@click.option("--kill", is_flag=True, help="Give the program no time to shut down.")
@_folder_option
def stop(box: "Sandbox", part: str, kill: bool) -> None:
    """Stop one program, or cut the power to a cluster. Its data stays.

    \b
    Examples:
      pennant sandbox stop member-2
      pennant sandbox stop hub/pennant-hub --kill
    """
    from pennant_cli.sandbox import power

    power.stop(box, part, kill)
    click.echo(f"Stopped {part}.")


@sandbox.command()
@_part_argument
@_flags_argument
@_folder_option
def start(box: "Sandbox", part: str, flags: tuple[str, ...]) -> None:
    """Start a stopped cluster or program. Flags hold until it next stops.

    \b
    Example:
      pennant sandbox start member-2
    """
    from pennant_cli.sandbox import power

    power.start(box, part, flags)
    click.echo(f"Started {part}.")


@sandbox.command()
@_part_argument
@_flags_argument
@_folder_option
def restart(box: "Sandbox", part: str, flags: tuple[str, ...]) -> None:
    """Stop a cluster or program, and start it again.

    \b
    Example:
      pennant sandbox restart member-1/pennant-agent -- --log-level=debug
    """
    from pennant_cli.sandbox import power

    power.start(box, part, flags, restart=True)
    click.echo(f"Restarted {part}.")
