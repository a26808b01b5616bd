"""One placement's archives and renderings: each is made once, stored, and used from there."""

import hashlib
from collections.abc import Collection, Iterable
from functools import partial

import orjson

from pennant_common.api.limits import MIB, REVISION_BYTES
from pennant_common.kube.objects import Obj
from pennant_hub.clusters.view import ClusterView
from pennant_hub.helm.model import ChartInfo, HelmError
from pennant_hub.helm.runner import Helm
from pennant_hub.placement import metrics
from pennant_hub.placement.revisions.charts.expiry import Expiry
from pennant_hub.placement.revisions.charts.generated import Kept, stable_rendering
from pennant_hub.placement.revisions.charts.release import ChartError, Release, Rendering, Request, spec_of
from pennant_hub.placement.revisions.charts.resolution import Read, download, source_of
from pennant_hub.placement.revisions.charts.store import ChartStore, Name
from pennant_hub.placement.revisions.revision import Revision

_SPARE_RENDERINGS = 50
_MADE_WITHOUT = "madeWithout"


class Library:
    def __init__(self, store: ChartStore, helm: Helm) -> None:
        self._store, self._helm = store, helm
        self._readable: set[Name] = set()
        self._renderings: dict[str, dict[str, Rendering | str]] = {}
        """By release, and then by input."""
        self._objects: dict[str, dict[bytes, Obj]] = {}
        """By release. Its renderings mostly hold equal objects, and share them."""

    async def pinned(self, release: Obj) -> ChartInfo | None:
        """The chart, if it has been fetched."""
        await self._store.open()
        name = Name("chart", source_of(spec_of(release).chart))
        if name not in self._readable and await self._store.get(name) is not None:
            self._readable.add(name)
        is_stored = name in self._readable and name in self._store.entries
        return ChartInfo(**self._store.entries[name].note) if is_stored else None

    async def fetch(self, release: Obj, read: Read) -> ChartInfo:
        """Raises ChartError."""
        archive, info = await download(release, read, self._helm)
        name = Name("chart", source_of(spec_of(release).chart))
        self._readable.discard(name)
        await self._store.put(name, archive, info._asdict())
        self._readable.add(name)
        return info

    async def complete(self, revision: Revision) -> None:
        """Gives a revision the renderings that exist of its releases."""
        for release in revision.charts.releases:
            if release.digest not in self._renderings:
                await self._load(release.digest)
        owners = (release.digest for release in revision.charts.releases)
        revision.use({(o, key): each for o in owners for key, each in self._renderings.get(o, {}).items()})

    async def render(self, request: Request) -> None:
        """Raises HelmError, which `fail` can then record."""
        owner, name = request.release.digest, Name("rendering", *request.key)
        if isinstance(self._renderings.get(owner, {}).get(request.digest), Rendering):
            return
        entries = self._store.entries
        if sum(entry.size for each, entry in entries.items() if each[:2] == name[:2]) > REVISION_BYTES:
            raise HelmError(
                f"its renderings take over {REVISION_BYTES // MIB} MiB; let fewer clusters differ"
            )
        twin = next((each for each in entries if (each.role, each.key) == (name.role, name.key)), None)
        if twin and (data := await self._stored_rendering(twin)):
            note = entries[twin].note
        else:
            data, note = await self._rendered(request)
        await self._store.put(name, data, note)
        if owner in self._renderings:
            self._renderings[owner][request.digest] = self._parsed(owner, data)

    def fail(self, request: Request, why: str) -> None:
        if request.release.digest in self._renderings:
            self._renderings[request.release.digest][request.digest] = why

    async def prune(
        self, references: Collection[str], loaded: Iterable[Release], fleet: Collection[ClusterView]
    ) -> None:
        """Generated values stay for as long as the placement does."""
        unused = [
            name for name in self._store.entries if name.role != "values" and name.owner not in references
        ]
        releases = {release.digest: release for release in loaded}
        for owner, renderings in list(self._renderings.items()):
            if owner not in releases:
                del self._renderings[owner]
                self._objects.pop(owner, None)
            elif len(renderings) > len(fleet) + _SPARE_RENDERINGS:
                for key in renderings.keys() - _inputs_of(releases[owner], fleet):
                    del renderings[key]
                    unused.append(Name("rendering", owner, key))
                self._objects.pop(owner, None)
        await self._store.delete(unused)

    async def _load(self, owner: str) -> None:
        await self._store.open()
        names = [name for name in self._store.entries if name[:2] == ("rendering", owner)]
        found: dict[str, Rendering | str] = {}
        for name in names:
            if data := await self._stored_rendering(name):
                found[name.key] = self._parsed(owner, data)
        self._renderings[owner] = found

    async def _stored_rendering(self, name: Name) -> bytes | None:
        """One that was made while a key was missing has the wrong passwords once that key is back."""
        entry = self._store.entries.get(name)
        for serial in entry.note.get(_MADE_WITHOUT, ()) if entry else ():
            values = Name("values", "", serial)
            if values not in self._store.entries or await self._store.get(values):
                return None
        return await self._store.get(name)

    def _parsed(self, owner: str, data: bytes) -> Rendering:
        stored, shared = orjson.loads(data), self._objects.setdefault(owner, {})
        objects = [shared.setdefault(hashlib.sha256(orjson.dumps(o)).digest(), o) for o in stored["objects"]]
        return Rendering(
            objects, stored["generated"], Expiry(*stored["expiry"]) if stored.get("expiry") else None
        )

    async def _rendered(self, request: Request) -> tuple[bytes, Obj]:
        """With its note. New generated values are stored before any rendering that holds them."""
        release = request.release
        archive = await self._store.get(Name("chart", release.source))
        if archive is None or f"sha256:{hashlib.sha256(archive).hexdigest()}" != release.chart.digest:
            raise HelmError(
                "the hub's copy of the chart is gone; "
                "`pennant chart install NAME CHART -n NAMESPACE` stores it again",
                transient=True,
            )
        metrics.CHART_RENDERINGS.inc()
        output = await self._helm.render(archive, request.given)
        if not output.differences:
            return orjson.dumps(Rendering(output.objects, {})), {}
        readable, before = await self._kept()
        versions = [name for name in self._store.entries if name.role == "values"]
        kept, scope = dict(before), [release.name, release.namespace]
        rendering = await stable_rendering(
            output,
            request.given,
            partial(self._helm.render, archive),
            kept,
            lambda value: release.keyed([scope, value]),
        )
        if kept != before:
            serial = max((int(name.key) for name in versions), default=0) + 1
            await self._store.put(Name("values", "", str(serial)), orjson.dumps(kept))
            await self._store.delete(readable)
        unread = [name.key for name in versions if name not in readable]
        return orjson.dumps(rendering, default=list), {_MADE_WITHOUT: unread} if unread else {}

    async def _kept(self) -> tuple[list[Name], Kept]:
        """There are several versions after a crash or a missing key. Members have the oldest one's values."""
        versions = sorted((n for n in self._store.entries if n.role == "values"), key=lambda n: -int(n.key))
        readable, kept = [], Kept()
        for name in versions:
            if data := await self._store.get(name):
                readable.append(name)
                kept |= orjson.loads(data)
        return readable, kept


def _inputs_of(release: Release, fleet: Iterable[ClusterView]) -> set[str]:
    inputs = set()
    for cluster in fleet:
        try:
            inputs.add(release.request_for(cluster).digest)
        except ChartError:
            continue
    return inputs
