"""`pennant init`."""

import click

from pennant_cli.membership.options import ChartOptions, chart_options
from pennant_cli.options import duration_option
from pennant_cli.target import hub_target


@click.command()
@chart_options
@duration_option("--timeout", "5m", "How long to wait for the hub's pods.")
def init(chart: ChartOptions, timeout: float) -> None:
    """Install or upgrade Pennant on the hub. Chart values from earlier runs stay.

    \b
    Examples:
      pennant init --image registry.example/pennant:0.1.0
      pennant init --set replicas=2
    """
    import asyncio

    from pennant_cli.membership.install_hub import install_hub

    asyncio.run(install_hub(hub_target(), chart, timeout))
    if chart.deploy:
        click.echo("The hub is ready. Add a member with `pennant join NAME --member-kubeconfig FILE`.")
    else:
        click.echo("Pennant is installed without a Deployment. Start `pennant-hub` against this cluster.")
