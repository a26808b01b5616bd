"""Completes the names of placements and clusters from the hub."""

from contextlib import suppress
from functools import partial

import click

from pennant_cli.errors import CliError
from pennant_cli.target import Target

_PATIENCE = 3
# The commands whose NAME is a cluster that exists.
_TAKE_A_MEMBER = ("cordon", "uncordon", "drain", "leave", "prune")


def add_name_completion(command: click.Command) -> None:
    for param in command.params:
        takes_member = param.name == "cluster" or (
            param.name in ("name", "names") and command.name in _TAKE_A_MEMBER
        )
        if takes_member or param.name == "placement":
            param._custom_shell_complete = partial(_complete, clusters=takes_member)
    for child in command.commands.values() if isinstance(command, click.Group) else ():
        add_name_completion(child)


def _complete(ctx: click.Context, param: click.Parameter, typed: str, *, clusters: bool) -> list[str]:
    import asyncio

    from pennant_common.kube.errors import KubeError

    target = Target(ctx.meta.get("pennant.kubeconfig"), ctx.meta.get("pennant.context"))
    # An error here would be printed into the middle of the command line.
    with suppress(CliError, KubeError, TimeoutError):
        names = asyncio.run(
            asyncio.wait_for(_names(target, clusters, ctx.params.get("namespace")), _PATIENCE)
        )
        return [name for name in names if name.startswith(typed)]
    return []


async def _names(target: Target, clusters: bool, namespace: str | None) -> list[str]:
    from pennant_cli.connections import connected
    from pennant_common.api.resources import CLUSTER_PLACEMENTS, MEMBER_CLUSTERS, PLACEMENTS
    from pennant_common.kube.objects import name_of

    kind = MEMBER_CLUSTERS if clusters else PLACEMENTS if namespace else CLUSTER_PLACEMENTS
    async with connected(target, "hub") as hub:
        listed = await hub.list(kind, (kind.namespaced and namespace) or "", metadata_only=True)
    return [name_of(obj) for obj in listed]
