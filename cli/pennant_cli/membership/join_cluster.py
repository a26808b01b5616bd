"""`pennant join` and `pennant token create`."""

import dataclasses
import shlex
from typing import NamedTuple

from pennant_cli.charts import chart_path
from pennant_cli.connections import connected
from pennant_cli.console import step
from pennant_cli.errors import CliError
from pennant_cli.lookup import find_cluster, require_cluster
from pennant_cli.membership import invitation, preflight
from pennant_cli.membership.helm import Release
from pennant_cli.membership.invitation import Request
from pennant_cli.membership.options import ChartOptions, image_values
from pennant_cli.membership.pods import image_of, rollout_problem
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api import conditions
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden
from pennant_common.kube.objects import Obj, dig
from pennant_common.kube.proxies import is_loopback
from pennant_common.protocol.joining import cluster_id_of, read_token

_CHART = "pennant-agent"


class HelmCommand(NamedTuple):
    """For the member's administrator."""

    text: str
    seconds: float  # for which its token works
    is_local: bool  # whether its hub address is a loopback one


async def join(
    at: Target, member_at: Target, request: Request, hub_url: str | None, chart: ChartOptions
) -> None:
    async with connected(at, "hub") as hub:
        existing = await find_cluster(hub, request.name)
        async with connected(member_at, "member") as member:
            await preflight.require_admin(member, "member")
            request = dataclasses.replace(request, cluster_id=await cluster_id_of(member))
            await _check_identity(hub, member, request, existing)
            address = await _address(hub, member, hub_url, chart)
            release = Release.of(_CHART, member_at, chart)
            values = {"clusterName": request.name, "hub": address}
            if chart.deploy and not _names_an_image(chart) and not await image_of(member, _CHART):
                values |= await _hub_image(hub)
            with step(f"Installing the agent of {request.name} on {member.server}"):
                async with invitation.invited(hub, request, existing) as token:
                    await release.install(member, values | {"join": {"token": token}})
            if chart.deploy:
                await _wait_until_in(hub, member, request)


async def helm_command(
    at: Target, request: Request, hub_url: str | None, chart: ChartOptions, reference: str | None
) -> HelmCommand:
    async with connected(at, "hub") as hub:
        existing = await find_cluster(hub, request.name)
        address = await preflight.hub_address(hub, hub_url)
        words = ["helm", "upgrade", "--install", _CHART, reference or str(chart_path(_CHART))]
        words += ["--namespace", SYSTEM_NAMESPACE, "--create-namespace", "--reset-then-reuse-values"]
        image = (image_values(chart.image) if chart.image else await _hub_image(hub)).get("image", {})
        async with invitation.invited(hub, request, existing) as token:
            values = {"clusterName": request.name, "join.token": token}
    # Empty ones too, or the values of an earlier join would stay.
    values |= {f"hub.{key}": value for key, value in address.items()}
    values |= {f"image.{key}": value for key, value in image.items()}
    for key, value in values.items():
        words += ["--set-string", f"{key}={value}"]
    words += [word for file in chart.files for word in ("--values", str(file))]
    for setting in (f"deploy={str(chart.deploy).lower()}", *chart.settings):
        words += ["--set", setting]
    granted = facts.expires - facts.issued if (facts := read_token(token)) else request.ttl
    return HelmCommand(shlex.join(words), min(granted, request.ttl), is_loopback(preflight.host_of(address)))


async def _check_identity(hub: Client, member: Client, request: Request, existing: Obj | None) -> None:
    invitation.expected_cluster(request, existing)
    if request.cluster_id and dig(existing, "spec", "identity", "clusterID") != request.cluster_id:
        await preflight.refuse_second_name(hub, request.name, request.cluster_id)
        if not request.replace:
            await preflight.refuse_other_hub(member)


async def _address(hub: Client, member: Client, hub_url: str | None, chart: ChartOptions) -> Obj:
    if hub_url is None and chart.deploy and await cluster_id_of(hub) == await cluster_id_of(member):
        hub_url = "https://kubernetes.default.svc"
    address = await preflight.hub_address(hub, hub_url)
    if hub_url is None and chart.deploy and is_loopback(preflight.host_of(address)):
        raise CliError(
            f"a pod cannot reach the hub at {address['url']}; pass --hub-url with an address that it can, "
            "or --no-deploy for an agent that runs on this machine"
        )
    return address


def _names_an_image(chart: ChartOptions) -> bool:
    import yaml

    try:
        in_files = any(dig(yaml.safe_load(file.read_bytes()), "image") for file in chart.files)
    except yaml.YAMLError:
        return True  # Helm says what is wrong with the file
    return bool(chart.image) or in_files or any("image." in setting for setting in chart.settings)


async def _hub_image(hub: Client) -> Obj:
    """One image holds both daemons."""
    try:
        image = await image_of(hub, "pennant-hub")
    except Forbidden:
        return {}
    return image_values(image) if image else {}


async def _wait_until_in(hub: Client, member: Client, request: Request) -> None:
    with step("Waiting for the agent") as detail:
        async for _ in looks(request.timeout):
            cluster = await require_cluster(hub, request.name)
            if conditions.holds(cluster, "Ready") and not dig(cluster, "spec", "joinRequest"):
                return
            wait = invitation.what_it_waits_for(cluster) or "the hub has not answered"
            # Any other stall may be the very thing that this join repairs.
            if (conditions.current(cluster, "Stalled") or {}).get("reason") == "JoinRefused":
                raise CliError(f"{request.name} cannot join: {wait}")
            detail(wait := await rollout_problem(member, _CHART) or wait)
        raise CliError(
            f"{request.name} is not Ready after {request.timeout:g} s: {wait.rstrip('.')}; on the member, "
            f"`kubectl -n {SYSTEM_NAMESPACE} logs deployment/{_CHART}` says why. The agent keeps trying."
        )
