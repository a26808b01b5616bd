"""The `pennant-agent` entry point."""

from functools import partial
from pathlib import Path

import click

from pennant_agent.hosted.guest import Guest
from pennant_agent.membership.context import Agent
from pennant_agent.membership.secrets import Secrets
from pennant_agent.membership.supervisor import Supervisor
from pennant_common import __version__
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.kube.discovery import Discovery
from pennant_common.protocol.joining import cluster_id_of
from pennant_common.runtime.daemon import build_client, run_daemon
from pennant_common.runtime.flags import DaemonOptions, daemon_flags
from pennant_common.runtime.manager import Manager

_NAME = "pennant-agent"
_count = partial(click.option, type=click.IntRange(min=1), default=8, show_default=True)


@click.command(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="pennant-agent %(version)s")
@daemon_flags
@click.option("--namespace", default=SYSTEM_NAMESPACE, show_default=True, help="Where its Secrets are.")
@click.option(
    "--member-kubeconfig",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For a hosted agent: the cluster that it looks after. It exits when this file names a new one.",
)
@_count("--work-workers", help="Works that are reconciled at once.")
@_count("--apply-concurrency", help="Requests in flight for one wave of a Work.")
@click.option(
    "--enable-lookups",
    type=bool,
    default=True,
    show_default=True,
    help="Answer the commands get, describe, events, logs and images.",
)
def main(
    options: DaemonOptions,
    namespace: str,
    member_kubeconfig: Path | None,
    work_workers: int,
    apply_concurrency: int,
    enable_lookups: bool,
) -> None:
    """Run the agent of one member.

    --kubeconfig and --context name the cluster that it runs on. It finds the hub in a Secret there,
    which `pennant join` installs.
    """

    async def setup(manager: Manager) -> None:
        home, connect = manager.client, partial(build_client, _NAME, options, like=manager.client)
        guest = Guest(manager, namespace, member_kubeconfig, connect) if member_kubeconfig else None
        member = await guest.connect() if guest else home
        agent = Agent(
            manager=manager,
            secrets=Secrets(home, namespace),
            member=member,
            discovery=Discovery(member),
            cluster_id=guest.cluster_id if guest else await cluster_id_of(member),
            connect=connect,
            work_workers=work_workers,
            apply_concurrency=apply_concurrency,
            answers_lookups=enable_lookups,
        )
        supervisor = Supervisor(agent)
        manager.add_informer(agent.secrets.informer)
        manager.add_ready_check(supervisor.not_ready)
        manager.add_task("membership", supervisor.run)
        if guest:
            guest.follow(member, agent.secrets, supervisor.not_ready)

    run_daemon(_NAME, options, setup, namespace=SYSTEM_NAMESPACE if member_kubeconfig else namespace)


if __name__ == "__main__":
    main()
