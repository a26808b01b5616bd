"""`pennant get`: lists objects once, or goes on printing those that change."""

import asyncio
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from pennant_cli.connections import connected
from pennant_cli.console import err
from pennant_cli.errors import CliError
from pennant_cli.lookup import not_installed
from pennant_cli.operations.formats import as_list, emit
from pennant_cli.operations.liveness import (
    NO_SILENCE,
    Silence,
    SilenceReader,
    silence_on,
    warn_if_hub_is_down,
)
from pennant_cli.operations.summaries import of_cluster
from pennant_cli.operations.tables import PLACEMENTS, Column, brief
from pennant_cli.operations.text import Cell, Columns, columns, show, state
from pennant_cli.operations.watches import following
from pennant_cli.target import Target
from pennant_cli.work_manifests import readable
from pennant_common.api.names import cluster_namespace
from pennant_common.api.resources import MEMBER_CLUSTERS, WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden, NotFound
from pennant_common.kube.objects import Key, Obj, dig, key_of, name_of, namespace_of
from pennant_common.kube.resources import Resource
from pennant_common.protocol.redaction import redacted


@dataclass(frozen=True)
class Listing:
    noun: str
    kinds: Sequence[Resource]
    columns: Sequence[Column]
    when_empty: str
    namespace: str = ""
    name: str | None = None
    labels: str = ""
    fields: str = ""
    own_labels: str = ""
    """A selector that the command adds to the user's."""

    @property
    def label_selector(self) -> str:
        return ",".join(filter(None, (self.labels, self.own_labels)))

    @property
    def is_of_placements(self) -> bool:
        return self.columns is PLACEMENTS

    @property
    def field_selector(self) -> str:
        return f"metadata.name={self.name}" if self.name else self.fields


async def print_listing(at: Target, listing: Listing, output: str | None, watch: bool) -> None:
    async with connected(at, "hub") as hub:
        found = await _read(hub, listing)
        warn_if_hub_is_down(silence := await silence_on(hub, of_members=listing.is_of_placements))
        silence = silence if listing.is_of_placements else NO_SILENCE
        if listing.name and not found and not watch:
            raise CliError(
                f"the hub has no {listing.noun} named {listing.name}; see `pennant get {listing.noun}s`"
            )
        clusters = await _reporters(hub, listing)
        if watch:
            await _watch(hub, listing, output, clusters is not None, SilenceReader(hub, silence))
        elif output in ("json", "yaml"):
            objects = [_exported(obj) for obj in await readable(hub, found, {key_of(o): o for o in found})]
            emit(objects[0] if listing.name and len(objects) == 1 else as_list(objects), output)
        elif found:
            table = _Table(listing, output, _silent(clusters or ()), silence)
            show(columns(table.headers, [table.row(obj) for obj in found if not _is_part(obj)]))
        else:
            err().print(f"No {listing.noun}s{' match' if listing.labels else ''}. {listing.when_empty}")


async def _read(hub: Client, listing: Listing) -> list[Obj]:
    found = []
    try:
        for kind in listing.kinds:
            found += await hub.list(
                kind, listing.namespace, labels=listing.label_selector, fields=listing.field_selector
            )
    except NotFound:
        raise not_installed(hub) from None
    return sorted(found, key=key_of)


async def _reporters(hub: Client, listing: Listing) -> list[Obj] | None:
    """The clusters, where it takes them to judge the listed objects and the caller may see them."""
    with suppress(Forbidden):
        if WORKS in listing.kinds:
            return await hub.list(MEMBER_CLUSTERS)
    return None


async def _silence(leases: SilenceReader, listing: Listing) -> Silence:
    return await leases.silence() if listing.is_of_placements else NO_SILENCE


def _silent(clusters: Iterable[Obj]) -> dict[str, str]:
    """By namespace, the state of each cluster whose Works tell only how things last were."""
    states = {cluster_namespace(name_of(cluster)): of_cluster(cluster).state for cluster in clusters}
    return {namespace: word for namespace, word in states.items() if word in ("NotReady", "Unreachable")}


class _Table:
    def __init__(
        self, listing: Listing, output: str | None, silent: dict[str, str], silence: Silence
    ) -> None:
        self._columns = [column for column in listing.columns if output == "wide" or not column.wide]
        self.headers = [column.header for column in self._columns]
        self.silent, self.silence = silent, silence
        self._is_brief = listing.is_of_placements and output != "wide"

    def row(self, obj: Obj, *, gone: bool = False) -> list[Cell]:
        cells = {column.header: column.cell(obj) for column in self._columns}
        if gone:
            cells |= {"STATE": state("Gone"), "MESSAGE": ""}
        elif word := self.silent.get(namespace_of(obj)):
            message = f"the cluster is {word}; the Work was last {cells['STATE']}"
            cells |= {"STATE": state("Unknown"), "AVAILABLE": "-", "MESSAGE": message}
        elif self.silence != NO_SILENCE and (now := self.silence.standing_of(obj)).state == "Unknown":
            cells |= {"STATE": state(now.state), "MESSAGE": now.message}
        if self._is_brief:
            cells["MESSAGE"] = brief(str(cells["MESSAGE"]))
        return list(cells.values())

    def gist(self, row: list[Cell]) -> list[str]:
        return [str(cell) for header, cell in zip(self.headers, row, strict=True) if header != "AGE"]


async def _watch(
    hub: Client, listing: Listing, output: str | None, with_clusters: bool, leases: SilenceReader
) -> None:
    stirred, scope = asyncio.Event(), {"labels": listing.label_selector, "fields": listing.field_selector}
    async with (
        following(hub, [MEMBER_CLUSTERS] if with_clusters else [], stirred=stirred) as clusters,
        following(hub, listing.kinds, listing.namespace, stirred=stirred, **scope) as followed,
    ):
        news = _News(_Table(listing, output, {}, NO_SILENCE), output)
        while True:
            await news.tell(
                hub,
                sorted(followed.items(), key=key_of),
                _silent(clusters.items()),
                await _silence(leases, listing),
            )
            await followed.change(leases.interval)


class _News:
    """Prints the objects, or the rows, that differ from last time."""

    def __init__(self, table: _Table, output: str | None) -> None:
        self._table, self._output, self._columns = table, output, Columns(table.headers)
        self._objects: dict[Key, Obj] = {}
        self._printed: dict[Key, list[str]] = {}
        self._needs_header = True

    async def tell(self, hub: Client, objects: list[Obj], silent: dict[str, str], silence: Silence) -> None:
        before, self._objects = self._objects, {key_of(obj): obj for obj in objects}
        changed = [obj for key, obj in self._objects.items() if obj is not before.get(key)]
        if self._output in ("json", "yaml"):
            for obj in await readable(hub, changed, self._objects):
                emit(_exported(obj), self._output, one_of_many=True)
            return
        table, rows = self._table, []
        if (silent, silence) != (table.silent, table.silence):
            table.silent, table.silence, changed = silent, silence, objects
        for obj in changed:
            row = table.row(obj)
            if not _is_part(obj) and self._printed.get(key_of(obj)) != table.gist(row):
                self._printed[key_of(obj)] = table.gist(row)
                rows.append(row)
        for key in sorted(self._printed.keys() - self._objects.keys()):
            del self._printed[key]
            rows.append(table.row(before[key], gone=True))
        if rows or self._needs_header:
            show(self._columns.lines(rows, headed=self._needs_header))
        self._needs_header = False


def _is_part(obj: Obj) -> bool:
    """The further parts of a large Work have no status of their own."""
    return bool(dig(obj, "spec", "delivery", "part"))


def _exported(obj: Obj) -> Obj:
    metadata = {field: value for field, value in obj["metadata"].items() if field != "managedFields"}
    exported: Obj = redacted(obj | {"metadata": metadata})
    return exported
