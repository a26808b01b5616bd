"""Keeps the catalog current as CRDs and aggregated APIs come, go and fail."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pennant_common.api.conditions import find
from pennant_common.kinds.builtin import is_built_in
from pennant_common.kinds.definitions import Definition, definition_of
from pennant_common.kinds.profiles import Profile, in_force
from pennant_common.kinds.registry import Registry
from pennant_common.kube.errors import KubeError, NotFound
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig, is_terminating
from pennant_common.kube.resources import API_SERVICES, CRDS
from pennant_hub.context import Hub
from pennant_hub.placement.revisions.selection.catalog import Catalog
from pennant_hub.placement.revisions.selection.model import SelectionUnavailable

# Discovery lags behind the objects that cause it to change, so each change is followed by a few reads.
_FOLLOW_UPS = (0.1, 0.5, 2.0)
_WHILE_IN_DOUBT = 30.0
_SAFETY_RESYNC = 900.0

log = logging.getLogger(__name__)


class _Crd(NamedTuple):
    group: str
    kind: str
    versions: tuple[str, ...]
    """Those that it should be served in."""
    established: bool
    definition: Definition


class _AggregatedApi(NamedTuple):
    api_version: str
    available: bool


class Kinds:
    def __init__(self, hub: Hub, on_change: Callable[[], None]) -> None:
        self.reads_started = 0
        self.reads_finished = 0
        """The number of the last read that succeeded."""
        self._client, self._discovery = hub.client, hub.discovery
        self._on_change = on_change
        self._catalog: Catalog | None = None
        self._error: KubeError | None = None
        self._poked = asyncio.Event()
        self._crds = Informer(hub.client, CRDS, transform=_crd, page_size=25)
        self._apis = Informer(hub.client, API_SERVICES, transform=_aggregated_api)
        for informer in (self._crds, self._apis):
            informer.on_change(self._changed)
            informer.on_health_change(self.poke)
            hub.manager.add_informer(informer, required=False)
        self._profiles = hub.profiles
        self._profiles.on_change(lambda old, new: self._changed(old and old["spec"], new and new["spec"]))
        self._profiles.on_health_change(self.poke)
        self.registry = Registry()
        """It is read together with the catalog."""
        hub.manager.add_task("kinds", self._run, leader_only=False)

    @property
    def catalog(self) -> Catalog:
        if self._catalog is not None:
            return self._catalog
        if (
            error := self._error
            or self._crds.last_error
            or self._apis.last_error
            or self._profiles.last_error
        ):
            raise SelectionUnavailable(f"cannot tell which kinds the hub serves: {error}")
        raise SelectionUnavailable("reading which kinds the hub serves", starting=True)

    def poke(self) -> None:
        self._poked.set()

    async def read(self) -> None:
        self.reads_started += 1
        number = self.reads_started
        try:
            await self._discovery.refresh()
            await self._catch_up_on_crds()
        except KubeError as error:
            self._error = error
            raise
        else:
            self._error = None
            # A hub whose CRDs have not been upgraded yet does not serve KindProfiles, and so has none.
            has_profiles = self._profiles.synced or isinstance(self._profiles.last_error, NotFound)
            if self._crds.synced and self._apis.synced and has_profiles:
                self._read_registry()
                self._catalog, self.reads_finished = self._build(), max(number, self.reads_finished)
        finally:
            self._on_change()

    async def _catch_up_on_crds(self) -> None:
        """Discovery may be ahead of the watch, and without its CRD a workload would not be divided."""
        asked: set[str] = set()
        # Others refresh discovery too, so it may have grown during a request.
        while self._crds.synced and self._apis.synced and (names := self._unseen_crds() - asked):
            asked |= names
            for name in sorted(names):
                if crd := await self._client.find(CRDS, name):
                    self._crds.observe(crd)

    def _unseen_crds(self) -> set[str]:
        aggregated = {api.api_version for api in self._apis.items() if api}
        custom = (
            r for r in self._discovery.all() if not is_built_in(r.group) and r.api_version not in aggregated
        )
        return {name for name in map(str, custom) if not self._crds.exists(Key("", name))}

    def _changed(self, old: object, new: object) -> None:
        if old != new:
            self.poke()

    async def _run(self) -> None:
        pauses = list(_FOLLOW_UPS)
        while True:
            self._poked.clear()
            try:
                await self.read()
            except KubeError as error:
                log.warning("cannot read which kinds the hub serves: %s", error)
            with suppress(TimeoutError):
                async with asyncio.timeout(pauses.pop(0) if pauses else self._rest()):
                    await self._poked.wait()
                pauses = list(_FOLLOW_UPS)
                await asyncio.sleep(0.02)

    def _rest(self) -> float:
        if self._error or self._catalog is None or self._catalog.arriving:
            return _FOLLOW_UPS[-1]
        return _WHILE_IN_DOUBT if self._catalog.broken else _SAFETY_RESYNC

    def _read_registry(self) -> None:
        definitions = {crd.definition.group_kind: crd.definition for crd in self._crds.items()}
        registry = Registry(definitions, in_force(map(Profile.of, self._profiles.items())))
        self.registry = self.registry if registry == self.registry else registry

    def _build(self) -> Catalog:
        served = self._discovery.all()
        api_versions = {resource.api_version for resource in served}
        broken = dict(self._discovery.failed)
        for api in self._apis.items():
            if api and not (api.available and api.api_version in api_versions):
                broken[api.api_version] = f"the API {api.api_version} does not answer; check its APIService"
        arriving = frozenset(
            (crd.group, crd.kind)
            for crd in self._crds.items()
            if not all(self._discovery.lookup(crd.group, version, crd.kind) for version in crd.versions)
        )
        return Catalog(tuple(served), broken, arriving)


def _crd(obj: Obj) -> _Crd:
    spec, conditions = obj["spec"], dig(obj, "status", "conditions")
    refused = dig(find(conditions, "NamesAccepted"), "status") == "False"
    versions = [] if refused or is_terminating(obj) else [v["name"] for v in spec["versions"] if v["served"]]
    established = dig(find(conditions, "Established"), "status") == "True"
    return _Crd(spec["group"], spec["names"]["kind"], tuple(versions), established, definition_of(obj))


def _aggregated_api(obj: Obj) -> _AggregatedApi | None:
    spec = obj["spec"]
    available = dig(find(dig(obj, "status", "conditions"), "Available"), "status") == "True"
    return _AggregatedApi(f"{spec['group']}/{spec['version']}", available) if spec.get("service") else None
