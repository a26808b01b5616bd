"""Finds Pennant's objects, and tells a missing object from a cluster that is no hub."""

from pennant_cli.errors import CliError
from pennant_common.api.names import API_VERSION
from pennant_common.api.resources import APPLIED_WORKS, MEMBER_CLUSTERS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Obj
from pennant_common.kube.resources import Resource


def not_installed(hub: Client) -> CliError:
    return CliError(
        f"Pennant is not installed on {hub.server}; run `pennant init`, or choose another --context"
    )


async def require_installed(hub: Client) -> None:
    """A member serves Pennant's group too, but only for AppliedWork."""
    try:
        served = await hub.request("GET", f"/apis/{API_VERSION}")
    except NotFound:
        raise not_installed(hub) from None
    if all(resource["kind"] == APPLIED_WORKS.kind for resource in served["resources"]):
        raise not_installed(hub)


async def find_on_hub(hub: Client, kind: Resource, name: str, namespace: str = "") -> Obj | None:
    """None if there is no such object. Raises if there is no such kind."""
    try:
        return await hub.get(kind, name, namespace)
    except NotFound as error:
        if error.kind_missing:
            raise not_installed(hub) from None
        return None


async def find_cluster(hub: Client, name: str) -> Obj | None:
    return await find_on_hub(hub, MEMBER_CLUSTERS, name)


def no_such_cluster(name: str) -> CliError:
    return CliError(f"the hub has no cluster named {name}; `pennant get clusters` lists its members")


async def require_cluster(hub: Client, name: str) -> Obj:
    cluster = await find_cluster(hub, name)
    if cluster is None:
        raise no_such_cluster(name)
    return cluster
