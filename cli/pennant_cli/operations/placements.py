"""Finds and changes placements on the hub."""

import difflib
from collections.abc import Collection
from contextlib import suppress

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.lookup import find_on_hub, not_installed
from pennant_cli.target import Target
from pennant_common.api.resources import CLUSTER_PLACEMENTS, PLACEMENTS
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.errors import Forbidden, KubeError, NotFound
from pennant_common.kube.objects import Key, Obj, dig, key_of
from pennant_common.kube.resources import Resource
from pennant_common.protocol.commands import argument
from pennant_common.protocol.reasons import some


def kind_of(key: Key) -> Resource:
    return PLACEMENTS if key.namespace else CLUSTER_PLACEMENTS


async def require_placement(hub: Client, key: Key) -> Obj:
    if placement := await find_on_hub(hub, kind_of(key), key.name, key.namespace):
        return placement
    raise CliError(f"the hub has no {kind_of(key).kind} named {key}; {await _suggestion(hub, key)}")


async def patch_placement(hub: Client, key: Key, patch: Obj) -> Obj:
    return await hub.patch(kind_of(key), key.name, key.namespace, patch)


async def set_strategy(at: Target, key: Key, field: str, value: bool | None) -> bool:
    """None removes the field. Gives whether anything changed."""
    async with connected(at, "hub") as hub:
        before = dig(await require_placement(hub, key), "spec", "strategy", field)
        changes = before is not value and not (before is None and value is False)
        if changes:
            await patch_placement(hub, key, {"spec": {"strategy": {field: value}}})
    return changes


async def all_placements(hub: Client) -> list[Obj]:
    try:
        return [*await hub.list(CLUSTER_PLACEMENTS), *await hub.list(PLACEMENTS)]
    except NotFound:
        raise not_installed(hub) from None


async def readable_placements(hub: Client, homes: Collection[str]) -> tuple[list[Obj], bool]:
    """All of them and True, or else the ResourcePlacements of these namespaces and False."""
    with suppress(Forbidden):
        return await all_placements(hub), True
    found: dict[str, list[Obj]] = {}
    for home in sorted(homes):
        with suppress(Forbidden):
            found[home] = await hub.list(PLACEMENTS, home)
    if not found:
        raise CliError(f"you may not list ResourcePlacements in {some(homes)}; name your namespace with -n")
    return [each for placements in found.values() for each in placements], False


async def in_context(at: Target, key: Key) -> Key:
    """A bare name is in the context's namespace, unless the caller sees a ClusterResourcePlacement of it."""
    home = ""
    with suppress(KubeError):  # the command reports it when it connects
        home = Credentials.load(at.kubeconfig, at.context).namespace
    if key.namespace or home in ("", "default"):  # nothing can be placed from the namespace default
        return key
    async with connected(at, "hub") as hub:
        try:
            if await find_on_hub(hub, CLUSTER_PLACEMENTS, key.name):
                return key
        except Forbidden:
            return Key(home, key.name)
        with suppress(Forbidden):
            if await find_on_hub(hub, PLACEMENTS, key.name, home):
                return Key(home, key.name)
    return key


async def _suggestion(hub: Client, key: Key) -> str:
    known: dict[str, Key] = {}
    for kind, namespace in dict.fromkeys(
        [(PLACEMENTS, ""), (kind_of(key), key.namespace), (CLUSTER_PLACEMENTS, "")]
    ):
        with suppress(Forbidden):
            listed = await hub.list(kind, namespace, metadata_only=True)
            known |= {found.name: found for found in map(key_of, listed)}
    near = difflib.get_close_matches(key.name, known, n=1, cutoff=0.75)
    return f"did you mean `{argument(known[near[0]])}`?" if near else "`pennant get placements` lists them"
