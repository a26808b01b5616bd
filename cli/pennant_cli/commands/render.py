"""`pennant render`."""

import click

from pennant_cli.options import output_option, placement_argument
from pennant_cli.target import hub_target
from pennant_common.kube.objects import Key


@click.command()
@placement_argument
@click.option("-c", "--cluster", required=True, metavar="NAME", help="The cluster.")
@click.option(
    "--revision", type=click.IntRange(min=0), metavar="N", help="Default: the one being rolled out."
)
@output_option("yaml", "json")
def render(key: Key, cluster: str, revision: int | None, output: str | None) -> None:
    """Print the manifests that one cluster gets, with Secret data redacted.

    Envelopes are opened, overrides applied, and replicas divided.

    \b
    Examples:
      pennant render demo --cluster eu-1
      diff <(pennant render demo -c eu-1) <(pennant render demo -c us-1)
    """
    import asyncio

    from pennant_cli.preview.manifests import print_rendering

    asyncio.run(print_rendering(hub_target(), key, cluster, revision, output or "yaml"))
