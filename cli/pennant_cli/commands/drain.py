"""`pennant drain`."""

import click

from pennant_cli.options import duration_option, names_argument
from pennant_cli.target import hub_target


@click.command()
@names_argument
@click.option("--dry-run", is_flag=True, help="Show what would move and what cannot, and change nothing.")
@click.option("--wait/--no-wait", default=True, show_default=True, help="Wait until the moves are done.")
@duration_option("--timeout", "10m", "How long to wait.")
def drain(names: list[str], dry_run: bool, wait: bool, timeout: float) -> None:
    """Move placements off clusters, and keep new ones away until `pennant uncordon`.

    Placements move if they use PickN, divided replicas or clusterGroups, and each new copy is available
    before the old one goes. Others stay. Nothing moves from one of the named clusters to another.
    The exit code is 1 if a placement that should move has nowhere to go.

    \b
    Examples:
      pennant drain eu-1 --dry-run
      pennant drain eu-1 eu-2 --timeout 30m
    """
    import asyncio

    from pennant_cli.operations import drain_cluster

    asyncio.run(drain_cluster.drain(hub_target(), names, dry_run, wait, timeout))
