"""`pennant rollout retry`: has members run a hook again, or go on without it."""

from collections.abc import Collection

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.operations.barrier import fresh_placement
from pennant_cli.operations.placements import kind_of, patch_placement
from pennant_cli.operations.text import line, show
from pennant_cli.target import Target
from pennant_cli.wait import looks
from pennant_common.api.limits import STATUS_ENTRIES
from pennant_common.api.names import RETRY
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Identity, Key, Obj, annotations_of, dig
from pennant_common.protocol.commands import argument
from pennant_common.protocol.reasons import some

_PATIENCE = 30.0
_ORDERS_KEPT = 2 * STATUS_ENTRIES  # a member that is away has yet to take an earlier one


async def retry_hooks(at: Target, key: Key, clusters: Collection[str], *, skip: bool, force: bool) -> None:
    async with connected(at, "hub") as hub:
        placement = await fresh_placement(hub, key)
        hooks = _chosen(key, _hooks(placement), clusters, force=force)
        earlier = annotations_of(placement).get(RETRY, "").split(",")
        orders = [f"{'skip' if skip else 'retry'}:{hook['attempt']}" for hook in hooks.values()]
        value = ",".join([*filter(None, earlier), *orders][-_ORDERS_KEPT:])
        await patch_placement(hub, key, {"metadata": {"annotations": {RETRY: value}}})
        silent = await _not_taken(hub, key, hooks)
    done, queued = ("is skipped", "will be skipped") if skip else ("runs again", "will run again")
    show(
        line(f"{name}: {_named(hook)} {f'{queued} once its agent answers' if name in silent else done}.")
        for name, hook in hooks.items()
    )
    if len(_hooks(placement)) == STATUS_ENTRIES:
        show([line(f"The status lists only {STATUS_ENTRIES} clusters. Run this again for any others.")])
    show([line(f"Follow it: pennant status {argument(key)}")])


def _hooks(placement: Obj | None) -> dict[str, Obj]:
    entries = dig(placement, "status", "placementStatuses", default=())
    return {entry["clusterName"]: entry["hook"] for entry in entries if "hook" in entry}


def _chosen(key: Key, hooks: dict[str, Obj], clusters: Collection[str], *, force: bool) -> dict[str, Obj]:
    if idle := set(clusters) - hooks.keys():
        raise CliError(f"{key} waits for no hook on {some(idle)}; see `pennant status {argument(key)}`")
    named = {name: hook for name, hook in hooks.items() if not clusters or name in clusters}
    chosen = {name: hook for name, hook in named.items() if force or hook["state"] == "Failed"}
    if not chosen:
        running = f"; one has not ended on {some(named)}, and --force acts on that too" if named else ""
        raise CliError(f"no hook of {key} has failed{running}")
    return chosen


async def _not_taken(hub: Client, key: Key, hooks: dict[str, Obj]) -> set[str]:
    """Waits for the members, or a `rollout status` that follows would still see the old failure."""
    waiting = set(hooks)
    async for _ in looks(_PATIENCE):
        now = _hooks(await hub.find(kind_of(key), key.name, key.namespace))
        waiting = {name for name in waiting if dig(now, name, "attempt") == hooks[name]["attempt"]}
        if not waiting:
            break
    return waiting


def _named(hook: Obj) -> Identity:
    return Identity._make(hook["identifier"].get(field, "") for field in Identity._fields)
