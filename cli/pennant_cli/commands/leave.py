"""`pennant leave`."""

import click

from pennant_cli.confirmation import confirm
from pennant_cli.options import duration_option, name_argument
from pennant_cli.target import hub_target


@click.command()
@name_argument
@click.option(
    "--cleanup/--keep",
    default=None,
    help="Delete what Pennant placed, or leave it running. Default: the cluster's leavePolicy (Keep).",
)
@click.option("--force", is_flag=True, help="Clear the hub even if the agent does not answer.")
@click.option("--dry-run", is_flag=True, help="Show what would happen, and change nothing.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask before a cleanup.")
@duration_option("--timeout", "2m", "How long to wait for the agent.")
def leave(name: str, cleanup: bool | None, force: bool, dry_run: bool, yes: bool, timeout: float) -> None:
    """Take a member out of the fleet, and revoke its access. Its workloads keep running.

    \b
    Examples:
      pennant leave eu-1
      pennant leave eu-1 --cleanup --dry-run
      pennant leave burnt-down --force
    """
    import asyncio

    from pennant_cli.membership import leave_cluster

    plan = asyncio.run(leave_cluster.plan(hub_target(), name, cleanup))
    if dry_run or plan.cleanup:
        leave_cluster.preview(plan)
    if plan.cleanup and plan.holdings:
        click.echo(
            "A cleanup runs no pre-delete or post-delete hooks. "
            f"To run them, first take {name} out of the placements that have any."
        )
    if dry_run:
        click.echo(f"{name} would leave. Nothing was changed.")
        return
    if plan.starts_cleanup and not yes:
        confirm(f"Delete what Pennant placed on {name}?", "a cleanup")
    asyncio.run(leave_cluster.carry_out(hub_target(), plan, force, timeout))
