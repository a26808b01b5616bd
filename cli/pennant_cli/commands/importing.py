"""`pennant import`."""

import click

from pennant_cli import options
from pennant_cli.target import Target, hub_target


@click.command("import")
@options.name_argument
@click.option("--hosted-on", "host", required=True, metavar="HOST", help="The member that runs the agent.")
@click.option("--member-kubeconfig", metavar="FILE", help="Kubeconfig of the cluster. Default: the hub's.")
@click.option("--member-context", metavar="NAME", help="Context of the cluster.")
@options.label_option
@options.duration_option("--timeout", "5m", "How long to wait until the cluster is Ready.")
def import_(
    name: str,
    host: str,
    member_kubeconfig: str | None,
    member_context: str | None,
    labels: dict[str, str],
    timeout: float,
) -> None:
    """Make a cluster a member without running a pod on it. Its agent runs on the member HOST.

    Run it again with another kubeconfig to rotate the credential, or with another host to move the agent.

    \b
    Examples:
      pennant import edge-1 --hosted-on eu-1 --member-kubeconfig edge-1.yaml
      pennant import edge-1 --hosted-on eu-2
    """
    if host == name:
        raise options.OneLineUsageError(
            f"a cluster cannot host its own agent; use `pennant join {name} --member-kubeconfig FILE`"
        )
    import asyncio

    from pennant_cli.hosted import import_cluster, kubeconfig

    hub, offered = hub_target(), None
    if member_kubeconfig or member_context:
        offered = kubeconfig.portable(Target(member_kubeconfig or hub.kubeconfig, member_context))
    asyncio.run(import_cluster.run(hub, import_cluster.Request(name, host, offered, labels, timeout)))
    click.echo(f"{name} is imported, and is Ready. Its agent runs on {host}.")
