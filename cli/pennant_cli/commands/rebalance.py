"""`pennant rebalance`."""

import click

from pennant_cli.options import OneLineUsageError, duration_option, namespace_option, placement_named
from pennant_cli.target import hub_target


@click.command()
@click.argument("placement", required=False)
@namespace_option("The namespace of a ResourcePlacement. With --all: only the placements there.")
@click.option("--all", "everything", is_flag=True, help="In place of a placement: all that can move.")
@click.option("--dry-run", is_flag=True, help="Show what would move, and change nothing.")
@click.option("--wait/--no-wait", default=True, show_default=True, help="Wait until the moves are done.")
@duration_option("--timeout", "10m", "How long to wait.")
def rebalance(
    placement: str | None, namespace: str | None, everything: bool, dry_run: bool, wait: bool, timeout: float
) -> None:
    """Move copies and replicas to where a new placement would put them, once.

    Use it to fill a cluster again after a drain or a failover. Each new copy or replica is available
    before an old one goes, and copies with volume claims stay unless the policy has moveVolumes.
    The exit code is 1 if a move is given up, or does not end in time.

    \b
    Examples:
      pennant rebalance shop --dry-run
      pennant rebalance --all
    """
    import asyncio

    from pennant_cli.operations import rebalance_placements

    if bool(placement) == everything:
        raise OneLineUsageError("name a placement or give --all, but not both")
    key = placement_named(placement, namespace) if placement else None
    asyncio.run(rebalance_placements.rebalance(hub_target(), key, namespace, dry_run, wait, timeout))
