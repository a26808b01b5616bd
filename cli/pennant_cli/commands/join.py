"""`pennant join` and `pennant token`."""

import click

from pennant_cli import options
from pennant_cli.membership.options import ChartOptions, chart_options, hub_url_option, replace_option
from pennant_cli.target import Target, hub_target

_JOIN_TTL_SECONDS = 3600
_LONGEST_TTL_SECONDS = 7 * 86400


@click.command()
@options.name_argument
@click.option("--member-kubeconfig", metavar="FILE", help="Kubeconfig of the member. Default: the hub's.")
@click.option("--member-context", metavar="NAME", help="Context of the member.")
@options.label_option
@hub_url_option
@replace_option
@chart_options
@options.duration_option("--timeout", "5m", "How long to wait until the member is Ready.")
def join(
    name: str,
    member_kubeconfig: str | None,
    member_context: str | None,
    labels: dict[str, str],
    hub_url: str | None,
    replace: bool,
    chart: ChartOptions,
    timeout: float,
) -> None:
    """Make a cluster a member, and install its agent. Running it again gives the agent a new key.

    \b
    Examples:
      pennant join eu-1 --member-kubeconfig eu-1.yaml --label env=prod
      pennant join eu-2 --member-context eu-2 --hub-url https://hub.example:6443
    """
    if not (member_kubeconfig or member_context):
        raise options.OneLineUsageError(
            "say which cluster joins, with --member-kubeconfig or --member-context"
        )
    import asyncio

    from pennant_cli.membership import invitation, join_cluster

    hub = hub_target()
    member = Target(member_kubeconfig or hub.kubeconfig, member_context)
    request = invitation.Request(name, labels, _JOIN_TTL_SECONDS, timeout, replace)
    asyncio.run(join_cluster.join(hub, member, request, hub_url, chart))
    if chart.deploy:
        click.echo(f"{name} has joined, and is Ready.")
    else:
        click.echo(f"{name} joins once `pennant-agent` runs against it, which must be within an hour.")


@click.group()
def token() -> None:
    """Let someone who has only the member join it."""


@token.command()
@options.name_argument
@options.label_option
@hub_url_option
@replace_option
@options.duration_option("--ttl", "1h", "How long the token works.")
@click.option("--chart", "reference", metavar="CHART", help="Where they find the agent chart. Default: here.")
@chart_options
@options.duration_option("--timeout", "1m", "How long to wait for the hub.")
def create(
    name: str,
    labels: dict[str, str],
    hub_url: str | None,
    replace: bool,
    ttl: float,
    reference: str | None,
    chart: ChartOptions,
    timeout: float,
) -> None:
    """Print the Helm command that joins a cluster as NAME. It works once, and voids earlier ones.

    \b
    Example:
      pennant token create edge-7 --label site=lyon --ttl 8h
    """
    if ttl > _LONGEST_TTL_SECONDS:
        raise options.OneLineUsageError("--ttl is over the limit of 168h; ask for less")
    import asyncio

    from pennant_cli.membership import invitation, join_cluster
    from pennant_cli.operations.text import duration

    request = invitation.Request(name, labels, ttl, timeout, replace)
    command = asyncio.run(join_cluster.helm_command(hub_target(), request, hub_url, chart, reference))
    life = duration(command.seconds)
    click.echo(f"Run this against the member within {life}. It holds a secret, and works once:", err=True)
    click.echo(command.text)
    if command.seconds < int(ttl):
        click.echo(f"That is less than --ttl, because the hub's API server caps tokens at {life}.", err=True)
    if command.is_local and chart.deploy:
        click.echo("No pod can reach this hub address; --hub-url sets another.", err=True)
