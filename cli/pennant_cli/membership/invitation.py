"""Opens a cluster's name on the hub to one agent, and gets the join token for it."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from pennant_cli.errors import CliError
from pennant_cli.lookup import find_cluster
from pennant_cli.wait import looks
from pennant_common.api import conditions
from pennant_common.api.names import MEMBERSHIP_WORK, SYSTEM_NAMESPACE, cluster_namespace
from pennant_common.api.resources import MEMBER_CLUSTERS, WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError
from pennant_common.kube.objects import Obj, dig, is_terminating, uid_of
from pennant_common.protocol import joining

HUB_SILENT = f"pennant-hub does not answer; check it with `kubectl -n {SYSTEM_NAMESPACE} get pods`"
_SILENCE_SECONDS = 30


@dataclass(frozen=True)
class Request:
    name: str
    labels: dict[str, str]
    ttl: float
    timeout: float
    replace: bool
    cluster_id: str | None = None


def expected_cluster(request: Request, existing: Obj | None) -> str | None:
    """The only cluster that the token will work for, if that is known. Raises if the name is not free."""
    name, pinned = request.name, dig(existing, "spec", "identity", "clusterID")
    if existing and is_terminating(existing):
        raise CliError(f"{name} is still leaving; wait, or finish that with `pennant leave {name} --force`")
    if dig(existing, "spec", "hosted"):
        raise CliError(
            f"{name} is a hosted cluster; use `pennant import {name} --hosted-on HOST`, "
            f"or run `pennant leave {name}` first"
        )
    if not request.replace and pinned and request.cluster_id not in (None, pinned):
        raise CliError(f"the name {name} belongs to another cluster; choose another name, or pass --replace")
    return request.cluster_id or (None if request.replace else pinned)


@asynccontextmanager
async def invited(hub: Client, request: Request, existing: Obj | None) -> AsyncIterator[str]:
    """Yields the join token. If anything fails before the block ends, the hub is put back as it was."""
    join_id, name = joining.new_join_id(), request.name
    wanted = {"id": join_id, "ttlSeconds": math.ceil(request.ttl), "claimed": None}
    wanted["clusterID"] = expected_cluster(request, existing)
    body = {"metadata": {"name": name, "labels": request.labels}, "spec": {"joinRequest": wanted}}
    if existing:
        cluster = await hub.patch(MEMBER_CLUSTERS, name, "", body)
    else:
        cluster = await hub.create(MEMBER_CLUSTERS, body)
    try:
        account = joining.join_account(join_id)
        await _wait_for_account(hub, request, account)
        token, _ = await joining.issue_token(hub, cluster_namespace(name), account, request.ttl)
        yield token
    except BaseException:
        with suppress(KubeError):  # the first failure is the one to report, and the request expires anyway
            await _take_back(hub.unthrottled(5), request, cluster, existing)
        raise


async def _wait_for_account(hub: Client, request: Request, account: str) -> None:
    for seconds in (min(request.timeout, _SILENCE_SECONDS), request.timeout - _SILENCE_SECONDS):
        async for _ in looks(seconds):
            work = await hub.find(WORKS, MEMBERSHIP_WORK, cluster_namespace(request.name))
            if dig(work, "spec", "membership", "invitation", "account") == account:
                return
        if (wait := what_it_waits_for(await find_cluster(hub, request.name))) is None:
            raise CliError(HUB_SILENT)
    raise CliError(f"the hub has not prepared the join: {wait}")


def what_it_waits_for(cluster: Obj | None) -> str | None:
    for type_ in ("Stalled", "Reconciling"):
        if cluster and (found := conditions.current(cluster, type_)) and found["status"] == "True":
            return str(found.get("message", ""))
    return None


async def _take_back(hub: Client, request: Request, cluster: Obj, existing: Obj | None) -> None:
    if existing is None:
        await hub.delete(MEMBER_CLUSTERS, request.name, uid=uid_of(cluster), missing_ok=True)
    else:
        labels = {key: dig(existing, "metadata", "labels", key) for key in request.labels}
        patch = {"metadata": {"labels": labels}, "spec": {"joinRequest": None}}
        await hub.patch(MEMBER_CLUSTERS, request.name, "", patch)
