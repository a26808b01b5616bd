"""Creates and deletes VirtualClusters, and follows what the hub makes of that."""

import base64
from collections.abc import Collection
from contextlib import suppress

from pennant_cli.connections import connected
from pennant_cli.console import step
from pennant_cli.errors import CliError
from pennant_cli.lookup import find_on_hub
from pennant_cli.operations.approvals import Request, grant, heading_of
from pennant_cli.operations.text import printable
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api import conditions
from pennant_common.api.names import FORCE_LEAVE
from pennant_common.api.resources import VIRTUAL_CLUSTERS
from pennant_common.api.virtual import KUBECONFIG_KEY
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Key, Obj, dig, is_terminating, key_of, namespace_of, uid_of
from pennant_common.kube.resources import SECRETS
from pennant_common.protocol.reasons import some


async def create(target: Target, name: str, namespace: str | None, spec: Obj, wait: float | None) -> Key:
    async with connected(target, "hub") as hub:
        key = Key(namespace or hub.credentials.namespace, name)
        cluster = await _find(hub, key)
        if cluster is None:
            metadata = {"name": name, "namespace": key.namespace}
            await hub.create(VIRTUAL_CLUSTERS, {"metadata": metadata, "spec": spec})
        elif is_terminating(cluster):
            raise CliError(f"{key} is being deleted; wait until it is gone, or use another name")
        elif other := [field for field in spec if cluster["spec"].get(field) != spec[field]]:
            raise CliError(f"{key} exists with another spec.{other[0]}; use another name, or edit it")
        if wait:
            await _wait_until_ready(hub, key, wait)
        return key


async def require(target: Target, name: str, namespace: str | None) -> Obj:
    async with connected(target, "hub") as hub:
        return await _require(hub, Key(namespace or hub.credentials.namespace, name))


async def kubeconfig(target: Target, name: str, namespace: str | None) -> bytes:
    async with connected(target, "hub") as hub:
        cluster = await _require(hub, Key(namespace or hub.credentials.namespace, name))
        secret = dig(cluster, "status", "kubeconfigSecret")
        data = secret and dig(await hub.find(SECRETS, secret, namespace_of(cluster)), "data", KUBECONFIG_KEY)
        if not data:
            raise CliError(f"{key_of(cluster)} has no kubeconfig yet: {_state(cluster)}")
        return base64.b64decode(data)


async def requests(
    target: Target, name: str, namespace: str | None, tokens: Collection[str]
) -> list[Request]:
    cluster = await require(target, name, namespace)
    key, pending = key_of(cluster), _pending(cluster)
    if unknown := set(tokens) - {request.token for request in pending}:
        raise CliError(f"{key} does not wait for {some(unknown)}; --dry-run shows what it waits for")
    if not pending:
        raise CliError(f"nothing waits for approval; {key}: {_state(cluster)}")
    return [request for request in pending if not tokens or request.token in tokens]


def _pending(cluster: Obj, type_: str | None = None) -> list[Request]:
    return [
        Request(
            VIRTUAL_CLUSTERS,
            key_of(cluster),
            a["token"],
            [heading_of(a["type"], a["message"], a["token"])],
            True,
        )
        for a in dig(cluster, "status", "pendingApprovals", default=())
        if type_ in (None, a["type"])
    ]


async def delete(target: Target, cluster: Obj, force: bool, wait: float | None) -> None:
    key, uid = key_of(cluster), uid_of(cluster)
    async with connected(target, "hub") as hub:
        if force:
            patch = {"metadata": {"uid": uid, "annotations": {FORCE_LEAVE: "true"}}}
            await hub.patch(VIRTUAL_CLUSTERS, key.name, key.namespace, patch)
        await hub.delete(VIRTUAL_CLUSTERS, key.name, key.namespace, uid=uid, missing_ok=True)
        await _release(target, cluster)
        if wait:
            await _wait_until_gone(target, hub, key, uid, wait)


async def _release(target: Target, cluster: Obj) -> None:
    """The user has confirmed the loss of its data, which is all that a held removal waits for."""
    if removals := _pending(cluster, "Removal"):
        with suppress(NotFound):
            await grant(target, removals)


async def _wait_until_ready(hub: Client, key: Key, timeout: float) -> None:
    with step(f"Creating {key}") as detail:
        async for _ in looks(timeout):
            cluster = await _require(hub, key)
            if conditions.holds(cluster, "Ready"):
                return
            if conditions.holds(cluster, "Stalled"):
                raise CliError(f"{key} is stalled, and goes on once this is fixed: {_state(cluster)}")
            detail(_state(cluster))
        raise CliError(f"{key} is not Ready after {timeout:g} s, and the hub keeps trying: {_state(cluster)}")


async def _wait_until_gone(target: Target, hub: Client, key: Key, uid: str, timeout: float) -> None:
    with step(f"Deleting {key}") as detail:
        async for _ in looks(timeout):
            cluster = await _find(hub, key)
            if cluster is None or uid_of(cluster) != uid:
                return
            await _release(target, cluster)
            detail(state := _state(cluster))
        raise CliError(f"{key} is still there after {timeout:g} s, and the hub keeps trying: {state}")


async def _find(hub: Client, key: Key) -> Obj | None:
    return await find_on_hub(hub, VIRTUAL_CLUSTERS, key.name, key.namespace)


async def _require(hub: Client, key: Key) -> Obj:
    cluster = await _find(hub, key)
    if cluster is None:
        raise CliError(f"there is no VirtualCluster {key}; `kubectl get virtualclusters -A` lists them")
    return cluster


def _state(cluster: Obj) -> str:
    ready = conditions.current(cluster, "Ready") or {}
    return printable(ready.get("message") or "waiting for pennant-hub to see it")
