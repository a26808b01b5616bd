"""`pennant drain`."""

import click

from pennant_cli.options import duration_option, name_argument
from pennant_cli.target import hub_target


@click.command()
@name_argument
@click.option("--dry-run", is_flag=True, help="Show what would move and what cannot, and change nothing.")
@click.option("--wait/--no-wait", default=True, show_default=True, help="Wait until the moves are done.")
@duration_option("--timeout", "10m", "How long to wait.")
def drain(name: str, dry_run: bool, wait: bool, timeout: float) -> None:
    """Move placements off a cluster, and keep new ones away until `pennant uncordon`.

    PickN and divided placements move, and each new copy is available before the old one goes.
    PickAll and PickFixed placements stay. The exit code is 1 if one that should move has nowhere to go.

    \b
    Examples:
      pennant drain eu-1 --dry-run
      pennant drain eu-1 --timeout 30m
    """
    import asyncio

    from pennant_cli.operations import drain_cluster

    asyncio.run(drain_cluster.drain(hub_target(), name, dry_run, wait, timeout))
