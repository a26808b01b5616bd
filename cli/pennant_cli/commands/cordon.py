"""`pennant cordon` and `pennant uncordon`."""

import click

from pennant_cli.options import name_argument
from pennant_cli.target import hub_target


@click.command()
@name_argument
def cordon(name: str) -> None:
    """Keep new placements off a cluster. What is there stays, and still gets updates.

    \b
    Example:
      pennant cordon eu-1
    """
    import asyncio

    from pennant_cli.membership.taints import change_taints
    from pennant_common.api.names import TAINT_CORDONED

    taint = {"key": TAINT_CORDONED, "effect": "NoSchedule"}
    changed = asyncio.run(change_taints(hub_target(), name, add=[taint]))
    click.echo(f"{name} is cordoned." if changed else f"{name} was cordoned already.")


@click.command()
@name_argument
def uncordon(name: str) -> None:
    """Let placements choose a cordoned or drained cluster again.

    \b
    Example:
      pennant uncordon eu-1
    """
    import asyncio

    from pennant_cli.membership.taints import change_taints
    from pennant_common.api.names import TAINT_CORDONED, TAINT_DRAINED

    changed = asyncio.run(change_taints(hub_target(), name, remove=[TAINT_CORDONED, TAINT_DRAINED]))
    click.echo(f"{name} is uncordoned." if changed else f"{name} was not cordoned.")
