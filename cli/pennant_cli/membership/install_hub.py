"""`pennant init`."""

from pennant_cli.connections import connected
from pennant_cli.console import step
from pennant_cli.errors import CliError
from pennant_cli.membership import preflight
from pennant_cli.membership.helm import Release
from pennant_cli.membership.options import ChartOptions
from pennant_cli.membership.pods import rollout_problem
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.kube.client import Client
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.objects import name_of
from pennant_common.kube.resources import CRDS

_CHART = "pennant-hub"


async def install_hub(target: Target, chart: ChartOptions, timeout: float) -> None:
    async with connected(target, "hub") as hub:
        await preflight.require_admin(hub, "hub")
        release = Release.of(_CHART, target, chart)
        with step(f"Installing {_CHART} on {hub.server}"):
            await release.install(hub, {})
            await wait_until_served(hub, timeout)
        if chart.deploy:
            await _wait_for_pods(hub, timeout)


async def wait_until_served(client: Client, timeout: float) -> None:
    """So that the next command finds Pennant's kinds."""
    crds = await client.list(CRDS, labels="app.kubernetes.io/part-of=pennant", metadata_only=True)
    discovery = Discovery(client)
    async for _ in looks(timeout):
        await discovery.refresh()
        if not (missing := set(map(name_of, crds)) - set(map(str, discovery.all()))):
            return
    raise CliError(
        f"{client.server} does not serve {min(missing)}; see `kubectl describe crd {min(missing)}`"
    )


async def _wait_for_pods(hub: Client, timeout: float) -> None:
    with step(f"Waiting for {_CHART}") as detail:
        async for _ in looks(timeout):
            if (problem := await rollout_problem(hub, _CHART)) is None:
                return
            detail(problem)
        raise CliError(
            f"{_CHART} is installed but not ready after {timeout:g} s: {problem}; fix that and run this again"
        )
