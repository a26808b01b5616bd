"""A release and the placement of the same name: finding, listing and removing them."""

import time
from contextlib import suppress

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.lookup import find_on_hub
from pennant_cli.operations import summaries
from pennant_cli.operations.formats import emit
from pennant_cli.operations.liveness import silence_on
from pennant_cli.operations.placements import kind_of
from pennant_cli.operations.text import Cell, columns, line, printable, show, state
from pennant_cli.operations.watches import following
from pennant_cli.target import Target
from pennant_common.api.base import LabelSelector
from pennant_common.api.conditions import find
from pennant_common.api.names import GROUP
from pennant_common.api.resources import CHART_RELEASES, CLUSTER_CHART_RELEASES
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden
from pennant_common.kube.objects import Key, Obj, dig, generation_of, key_of, labels_of, uid_of
from pennant_common.kube.resources import Resource
from pennant_common.protocol.commands import argument


def release_kind(key: Key) -> Resource:
    return CHART_RELEASES if key.namespace else CLUSTER_CHART_RELEASES


def selects(placement: Obj, release: Key, labels: dict[str, str] | None = None) -> bool:
    return any(
        (each.get("group"), each["kind"]) == (GROUP, release_kind(release).kind)
        and (each.get("name") or release.name) == release.name
        and LabelSelector.parse(each.get("labelSelector")).matches(labels or {})
        for each in placement["spec"]["resourceSelectors"]
    )


async def find_pair(hub: Client, key: Key) -> tuple[Obj | None, Obj | None]:
    release = await find_on_hub(hub, release_kind(key), key.name, key.namespace)
    return release, await hub.find(kind_of(key), key.name, key.namespace)


async def named(at: Target, key: Key) -> Key:
    """As with Helm, `-n` may name the namespace that a ClusterChartRelease has on members."""
    async with connected(at, "hub") as hub:
        if key.namespace and not any(await find_pair(hub, key)):
            with suppress(Forbidden):
                if (
                    dig(await hub.find(CLUSTER_CHART_RELEASES, key.name), "spec", "namespace")
                    == key.namespace
                ):
                    return Key("", key.name)
    return key


async def print_releases(at: Target, namespace: str | None, output: str | None) -> None:
    async with connected(at, "hub") as hub:
        try:
            found = await _releases(hub, namespace or "")
        except Forbidden:
            found = await _releases(hub, namespace or hub.credentials.namespace)
    if output:
        emit(found, output)
        return
    rows: list[list[Cell]] = [
        [
            *(each[f] for f in ("name", "namespace", "chart", "version", "placement", "available")),
            state(each["state"]),
            each["message"],
        ]
        for each in found
    ]
    headers = ["NAME", "NAMESPACE", "CHART", "VERSION", "PLACEMENT", "AVAILABLE", "STATE", "MESSAGE"]
    show(
        columns(headers, rows)
        or [line("No chart is installed; `pennant chart install NAME CHART -n NAMESPACE` adds one.")]
    )


async def uninstall(at: Target, key: Key, timeout: float | None) -> None:
    """The placement goes first, since one that loses its release holds the removal as an accident."""
    async with connected(at, "hub") as hub:
        release, placement = await find_pair(hub, key)
        is_ours = placement is not None and selects(placement, key)
        if not (release or is_ours):
            raise CliError(
                f"the hub has no {release_kind(key).kind} named {key}; `pennant chart list` lists them"
            )
        if (
            placement
            and is_ours
            and [s.get("name") for s in placement["spec"]["resourceSelectors"]] != [key.name]
        ):
            raise CliError(
                f"the placement {key} places more than this chart; drop the chart's selector instead"
            )
        for other in await hub.list(kind_of(key), key.namespace):
            if key_of(other) != key and selects(other, key, labels_of(release or {})):
                raise CliError(f"the placement {key_of(other)} selects {key}; edit or delete that first")
        for kind, obj in ((kind_of(key), placement if is_ours else None), (release_kind(key), release)):
            if obj:
                await hub.delete(kind, key.name, key.namespace, uid=uid_of(obj), missing_ok=True)
        if timeout is not None and is_ours:
            await _wait_until_gone(hub, key, timeout)


async def _wait_until_gone(hub: Client, key: Key, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    async with following(hub, [kind_of(key)], key.namespace, fields=f"metadata.name={key.name}") as seen:
        while placement := seen.get(key):
            stall = _is_true(placement, "Stalled")
            if (left := deadline - time.monotonic()) <= 0 or stall:
                why = printable(summaries.of_placement(placement).message)
                raise CliError(f"{key} is not removed yet: {why}; see `pennant status {argument(key)}`")
            await seen.change(left)


def _is_true(placement: Obj, type_: str) -> bool:
    found = find(dig(placement, "status", "conditions"), type_) or {}
    return (found.get("status"), found.get("observedGeneration")) == ("True", generation_of(placement))


async def _releases(hub: Client, namespace: str) -> list[dict[str, str]]:
    """One entry for each release and each placement that has selected it."""
    scopes = [Key(namespace or "*", "")] + [Key("", "")] * (not namespace)
    releases = [obj for scope in scopes for obj in await hub.list(release_kind(scope), namespace)]
    placements = [obj for scope in scopes for obj in await hub.list(kind_of(scope), namespace)]
    silence, entries = await silence_on(hub), []
    for release in sorted(releases, key=key_of):
        key, chart = key_of(release), release["spec"]["chart"]
        about = {"name": str(key), "namespace": key.namespace or release["spec"]["namespace"]}
        about |= {"chart": chart.get("name", ""), "version": chart.get("version", "")}
        placing = [p for p in placements if _carries(p, release)]
        for placement in placing:
            counts, now = dig(placement, "status", "clusters", default={}), silence.standing_of(placement)
            available = f"{counts.get('available', 0)}/{counts.get('selected', 0)}"
            about |= {"placement": str(key_of(placement)), "available": available}
            entries.append(about | {"state": now.state, "message": now.message})
        if not placing:
            unplaced = {"state": "Pending", "message": "no placement selects it"}
            entries.append(about | {"placement": "", "available": ""} | unplaced)
    return entries


def _carries(placement: Obj, release: Obj) -> bool:
    """A ClusterResourcePlacement may carry a ChartRelease along with its Namespace."""
    key = key_of(release)
    if key_of(placement).namespace == key.namespace:
        return selects(placement, key, labels_of(release))
    return any(
        (each["kind"], each.get("namespace"), each["name"]) == (release["kind"], *key)
        for each in dig(placement, "status", "selectedResources", default=())
    )
