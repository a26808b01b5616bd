"""`pennant status`."""

import click

from pennant_cli.options import output_option, placement_argument
from pennant_cli.target import hub_target
from pennant_common.kube.objects import Key


@click.command()
@placement_argument
@output_option("wide", "json", "yaml")
@click.option("-w", "--watch", is_flag=True, help="Go on showing changes.")
def status(key: Key, output: str | None, watch: bool) -> None:
    """Show how a placement is doing on each cluster, with failures and drift.

    This is the hub's last word. To wait for an edit to arrive, use `pennant rollout status`.

    \b
    Examples:
      pennant status demo
      pennant status web -n shop -o wide
    """
    import asyncio

    from pennant_cli.operations.status_printer import print_status

    asyncio.run(print_status(hub_target(), key, output, watch))
