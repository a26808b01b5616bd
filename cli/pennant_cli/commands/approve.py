"""`pennant approve`."""

import sys

import click

from pennant_cli.options import PLACEMENT_NAMESPACE_HELP, OneLineUsageError, namespace_option, placement_named
from pennant_cli.target import hub_target


@click.command()
@click.argument("placement", required=False)
@namespace_option(PLACEMENT_NAMESPACE_HELP)
@click.option("-c", "--cluster", metavar="NAME", help="In place of a placement: this cluster's own Works.")
@click.option("--work", metavar="NAME", help="With --cluster: only this Work or ManifestWork.")
@click.option("--virtual-cluster", metavar="NAME", help="In place of a placement: this VirtualCluster.")
@click.option("--token", "tokens", multiple=True, metavar="TOKEN", help="Only this, as --dry-run shows it.")
@click.option("--dry-run", is_flag=True, help="Show what waits, and approve nothing.")
@click.option("-y", "--yes", is_flag=True, help="On a terminal, do not ask first.")
def approve(
    placement: str | None,
    namespace: str | None,
    cluster: str | None,
    work: str | None,
    virtual_cluster: str | None,
    tokens: tuple[str, ...],
    dry_run: bool,
    yes: bool,
) -> None:
    """Let a stage start, a held removal go ahead, or a restored hub change the members.

    It also releases a revision to the clusters that need an approver, and lets one through a closed
    window. It shows what waits and approves only that, never a later revision or removal.

    \b
    Examples:
      pennant approve demo --dry-run
      pennant approve web -n shop
      pennant approve --cluster eu-1    # hand-written Works, after a hub restore
      pennant approve --virtual-cluster dev -n team-a
    """
    import asyncio

    from pennant_cli import virtual_clusters
    from pennant_cli.operations import approvals
    from pennant_cli.operations.text import show

    if placement and not (cluster or work or virtual_cluster):
        found = approvals.placement_requests(
            hub_target(), placement_named(placement, namespace), tokens, dry_run
        )
    elif cluster and not (placement or namespace or virtual_cluster):
        found = approvals.work_requests(hub_target(), cluster, work, tokens)
    elif virtual_cluster and not (placement or cluster or work):
        found = virtual_clusters.requests(hub_target(), virtual_cluster, namespace, tokens)
    else:
        raise OneLineUsageError(
            "name a placement, or give --cluster for hand-written Works or --virtual-cluster, but only one"
        )
    requests = asyncio.run(found)
    show(text for request in requests for text in request.description)
    if dry_run:
        click.echo("Nothing was approved.")
        return
    if not yes and sys.stdin.isatty() and any(request.removes for request in requests):
        click.confirm("Approve?", abort=True, err=True)
    asyncio.run(approvals.grant(hub_target(), requests))
    click.echo("Approved.")
