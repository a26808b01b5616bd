"""`pennant chart install`."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from pennant_cli.connections import connected
from pennant_cli.errors import CliError
from pennant_cli.operations.placements import kind_of
from pennant_cli.preview.charts import local_helm
from pennant_cli.releases.inputs import is_exact
from pennant_cli.releases.installed import find_pair, release_kind, selects
from pennant_cli.target import Target
from pennant_cli.wait import retry_on_conflict
from pennant_common.api.names import API_VERSION, GROUP, SYNC, VERSION
from pennant_common.kube.client import Client
from pennant_common.kube.objects import Key, Obj, annotations_of, dig, is_terminating
from pennant_common.kube.resources import Resource
from pennant_common.protocol.commands import argument
from pennant_hub.preview import ChartError, download

_CHOICE = ("placementType", "clusterNames", "numberOfClusters", "affinity", "topologySpreadConstraints")


@dataclass(frozen=True)
class Order:
    key: Key
    namespace: str
    chart: Obj
    values: Obj | None
    """None keeps those that the release has."""
    clusters: Sequence[str]
    selector: Obj | None
    skip_schema: bool | None = None


async def prepare(at: Target, order: Order) -> list[Obj]:
    """The release and the placement that `install` would write, with no field that a server assigns."""
    async with connected(at, "hub") as hub:
        found = _wanted(order, *await find_pair(hub, order.key))
        await _pin(hub, found[0])
    kept = ("name", "namespace", "labels")
    return [
        {field: obj[field] for field in ("apiVersion", "kind", "spec")}
        | {"metadata": {field: obj["metadata"][field] for field in kept if field in obj["metadata"]}}
        for obj in found
    ]


async def install(at: Target, order: Order) -> list[str]:
    """Gives what it did, as lines for a person."""
    async with connected(at, "hub") as hub:

        async def write_release() -> tuple[Obj, Obj | None]:
            old, placement = await find_pair(hub, order.key)
            release, wanted = _wanted(order, old, placement)
            await _pin(hub, release)
            if placement is None:
                await hub.create(kind_of(order.key), wanted, dry_run=True)
            return await _write(hub, release_kind(order.key), release), old

        async def write_placement() -> Obj | None:
            release, old = await find_pair(hub, order.key)
            placement = _wanted(order, release, old)[1]
            if old:  # the hub must read the new release before it acts on an unpinned placement
                placement["metadata"]["annotations"] = annotations_of(old) | {SYNC: secrets.token_hex(8)}
            await _write(hub, kind_of(order.key), placement)
            return old

        release, old = await retry_on_conflict(write_release)
        pin = dig(await retry_on_conflict(write_placement), "spec", "strategy", "revision")
    chart = release["spec"]["chart"]
    verb = (
        "is installed with"
        if old is None
        else "already has"
        if old["spec"] == release["spec"]
        else "is upgraded to"
    )
    unpinned = [] if pin is None else [f"It is no longer pinned to revision {pin}."]
    return [f"{order.key} {verb} {chart['name']} {chart['version']} on the hub.", *unpinned]


def _wanted(order: Order, release: Obj | None, placement: Obj | None) -> list[Obj]:
    """What the command line does not name stays as it is."""
    key = order.key
    if placement and is_terminating(placement):
        raise CliError(f"{key} is still being removed; see `pennant status {argument(key)}`")
    if placement and not selects(placement, key):
        raise CliError(f"the {kind_of(key).kind} {key} exists and places something else; choose another name")
    if (home := dig(release, "spec", "namespace")) not in (None, order.namespace):
        raise CliError(f"{key} is installed in the namespace {home}; give -n {home}, or choose another name")
    chart, before = order.chart, dig(release, "spec", "chart", default={})
    if "secretRef" in before and before.get("repository") == chart.get("repository"):
        chart = {"secretRef": before["secretRef"], **chart}
    if "digest" in before and all(before.get(f) == chart.get(f) for f in ("repository", "name", "version")):
        chart = chart if "archive" in chart else {"digest": before["digest"], **chart}
    fields = {
        "chart": chart,
        **({} if key.namespace else {"namespace": order.namespace}),
        **({} if order.values is None else {"values": order.values}),
        **({} if order.skip_schema is None else {"skipSchemaValidation": order.skip_schema}),
    }
    selector = {"group": GROUP, "version": VERSION, "kind": release_kind(key).kind, "name": key.name}
    spec: Obj = dict(placement["spec"]) if placement else {"resourceSelectors": [selector]}
    if choice := _choice(order):
        spec["policy"] = {k: v for k, v in spec.get("policy", {}).items() if k not in _CHOICE} | choice
    if "strategy" in spec:
        spec["strategy"] = {field: value for field, value in spec["strategy"].items() if field != "revision"}
    return [
        (release or _new(release_kind(key), key)) | {"spec": dig(release, "spec", default={}) | fields},
        (placement or _new(kind_of(key), key)) | {"spec": spec},
    ]


def _choice(order: Order) -> Obj:
    if order.clusters:
        return {"placementType": "PickFixed", "clusterNames": list(dict.fromkeys(order.clusters))}
    terms = {"clusterSelectorTerms": [{"labelSelector": order.selector}]}
    affinity = {"clusterAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": terms}}
    return {"placementType": "PickAll", "affinity": affinity} if order.selector is not None else {}


async def _pin(hub: Client, release: Obj) -> None:
    """The hub never looks for a newer version by itself, so the newest one is looked up here."""
    chart = release["spec"]["chart"]
    if "repository" in chart and not is_exact(chart.get("version")):
        try:
            _, found = await download(
                release, lambda kind, key: hub.find(kind, key.name, key.namespace), local_helm()
            )
        except ChartError as error:
            raise CliError(f"{error}. With an exact --version, only the hub needs to reach it") from None
        release["spec"]["chart"] = chart | {"version": found.version}


def _new(kind: Resource, key: Key) -> Obj:
    metadata = {"name": key.name, **({"namespace": key.namespace} if key.namespace else {})}
    return {"apiVersion": API_VERSION, "kind": kind.kind, "metadata": metadata}


async def _write(hub: Client, kind: Resource, obj: Obj) -> Obj:
    return await (hub.update if "uid" in obj["metadata"] else hub.create)(kind, obj)
