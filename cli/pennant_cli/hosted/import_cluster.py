"""`pennant import`."""

import base64
from contextlib import suppress
from dataclasses import dataclass, field

from pennant_cli.connections import connected
from pennant_cli.console import step
from pennant_cli.errors import CliError
from pennant_cli.lookup import find_cluster, require_cluster
from pennant_cli.membership.invitation import HUB_SILENT, what_it_waits_for
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api import conditions
from pennant_common.api.names import cluster_namespace
from pennant_common.api.resources import MEMBER_CLUSTERS
from pennant_common.api.virtual import VIRTUAL_CLUSTER
from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError
from pennant_common.kube.objects import Obj, dig, is_terminating, resource_version_of, uid_of
from pennant_common.kube.resources import NAMESPACES, SECRETS
from pennant_common.protocol import hosting
from pennant_hub.stored import is_kept

_SILENCE_SECONDS = 30


@dataclass(frozen=True)
class Request:
    name: str
    host: str
    kubeconfig: bytes | None = field(repr=False)
    labels: dict[str, str]
    timeout: float


async def run(at: Target, request: Request) -> None:
    async with connected(at, "hub") as hub:
        existing = await find_cluster(hub, request.name)
        _check(request, existing, await find_cluster(hub, request.host))
        with step(f"Registering {request.name} on the hub"):
            note = await _register(hub, request, existing)
        with step(f"Importing {request.name}, with its agent on {request.host}") as detail:
            wait = HUB_SILENT
            async for _ in looks(request.timeout):
                if (found := await _what_is_missing(hub, request, note)) is None:
                    return
                detail(wait := found)
            raise CliError(
                f"{request.name} is not Ready after {request.timeout:g} s: {wait.rstrip('.')}. "
                "The hub keeps trying."
            )


def _check(request: Request, existing: Obj | None, host: Obj | None) -> None:
    name = request.name
    if existing is None and request.kubeconfig is None:
        raise CliError(f"say which cluster {name} is, with --member-kubeconfig or --member-context")
    if existing and not dig(existing, "spec", "hosted"):
        raise CliError(f"{name} is a member with an agent of its own; run `pennant leave {name}` first")
    if existing and is_terminating(existing):
        raise CliError(f"{name} is still leaving; wait, or finish that with `pennant leave {name} --force`")
    moves = existing and dig(existing, "spec", "hosted", "hostingCluster") != request.host
    if moves and (virtual := dig(existing, "metadata", "annotations", VIRTUAL_CLUSTER)):
        raise CliError(f"{name} is the VirtualCluster {virtual}; set its spec.join.hostingCluster instead")
    if host is None or is_terminating(host):
        raise CliError(
            f"the host {request.host} is not a member; `pennant get clusters` lists those that are"
        )


async def _register(hub: Client, request: Request, existing: Obj | None) -> str:
    """Gives the words by which a failure is known to be about this kubeconfig, and not an earlier one."""
    name, namespace = request.name, cluster_namespace(request.name)
    body = {
        "metadata": {"name": name, "labels": request.labels},
        "spec": {"hosted": {"hostingCluster": request.host}},
    }
    cluster = await (
        hub.patch(MEMBER_CLUSTERS, name, "", body) if existing else hub.create(MEMBER_CLUSTERS, body)
    )
    if request.kubeconfig is None:
        return ""
    secret = {
        "metadata": {"name": hosting.AUTO_IMPORT_SECRET, "namespace": namespace},
        "data": {"kubeconfig": base64.b64encode(request.kubeconfig).decode()},
    }
    try:
        await _wait_for_namespace(hub, request)
        written = await hub.apply(SECRETS, secret, field_manager="pennant", force=True, metadata_only=True)
    except BaseException:
        if existing is None:
            with suppress(KubeError):  # the first failure is the one to report
                await hub.unthrottled(5).delete(MEMBER_CLUSTERS, name, uid=uid_of(cluster), missing_ok=True)
        raise
    return hosting.offer_note(resource_version_of(written))


async def _wait_for_namespace(hub: Client, request: Request) -> None:
    async for _ in looks(min(request.timeout, _SILENCE_SECONDS)):
        found = await hub.find(NAMESPACES, cluster_namespace(request.name), metadata_only=True)
        if found and not is_terminating(found):
            return
    wait = what_it_waits_for(await find_cluster(hub, request.name))
    raise CliError(f"the hub has not prepared the import: {wait}" if wait else HUB_SILENT)


async def _what_is_missing(hub: Client, request: Request, note: str) -> str | None:
    """The Secret is read first: once it is gone, a success is known to be its own."""
    name = request.name
    offer = await hub.find(SECRETS, hosting.AUTO_IMPORT_SECRET, cluster_namespace(name), metadata_only=True)
    cluster = await require_cluster(hub, name)
    said = conditions.current(cluster, hosting.IMPORT_SUCCEEDED)
    if said is None:
        return "Waiting for the hub."
    message = "".join(filter(str.isprintable, said["message"]))
    if said["reason"] == "ImportFailed" and message.endswith(note):
        cause = message.removesuffix(note).strip()
        raise CliError(f"{name} is not imported. {cause} The hub keeps trying until `pennant leave {name}`.")
    if said["reason"] == "ImportFailed" or (
        note and said["reason"] == "Imported" and offer and not is_kept(offer)
    ):
        return "Waiting for the hub."
    if said["status"] != "True":
        return message
    return (
        None if conditions.holds(cluster, "Ready") else what_it_waits_for(cluster) or "Waiting for the hub."
    )
