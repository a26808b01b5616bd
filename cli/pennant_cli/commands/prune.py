"""`pennant prune`."""

import click

from pennant_cli.confirmation import confirm
from pennant_cli.errors import CliError
from pennant_cli.options import duration_option, name_argument
from pennant_cli.target import hub_target


@click.command()
@name_argument
@click.option("--only", multiple=True, metavar="NAME", help="Just the orphans of this placement or Work.")
@click.option("--keep", is_flag=True, help="Leave the objects running, and take Pennant's marks off.")
@click.option("--dry-run", is_flag=True, help="List the orphans, and change nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@duration_option("--timeout", "2m", "How long to wait for the agent.")
def prune(name: str, only: tuple[str, ...], keep: bool, dry_run: bool, yes: bool, timeout: float) -> None:
    """Remove what still runs on a member although its Work is gone, as after a hub restore.

    The usual protections hold: volumes, shared objects and whatever was there before Pennant stay.

    \b
    Examples:
      pennant prune eu-1 --dry-run
      pennant prune eu-1 --only old-shop
      pennant prune eu-1 --keep
    """
    import asyncio

    from pennant_cli.recovery import orphans, prune_orphans

    plan = asyncio.run(orphans.plan(hub_target(), name, only))
    orphans.preview(plan)
    if plan.orphans and not keep:
        click.echo(
            "Pruning runs no pre-delete or post-delete hooks. "
            "To run them, create the placement again, and delete it once it is Ready."
        )
    obstacle = orphans.obstacle(plan.cluster)
    if obstacle and not dry_run:
        raise CliError(obstacle)
    if obstacle:
        click.echo(f"Warning: {obstacle}", err=True)
    if not (plan.orphans or plan.unfinished):
        click.echo(f"{name} reports no orphans.")
    elif dry_run:
        click.echo("Nothing was changed.")
    else:
        if not yes:
            deed = "Let go of these" if keep else "Delete these, but for protected ones,"
            confirm(f"{deed} on {name}?", "pruning")
        asyncio.run(prune_orphans.carry_out(hub_target(), plan, keep, timeout))
