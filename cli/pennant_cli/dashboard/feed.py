"""Follows the hub with watches, and keeps the picture that the page shows."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from pennant_cli.dashboard.cells import ABSENT, LETTERS, cells_of
from pennant_cli.dashboard.cluster_cards import card_of
from pennant_cli.operations.leases import HUB_LEASE, is_held, renewed_at
from pennant_cli.operations.summaries import of_placement
from pennant_common.api import names, resources
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden, KubeError
from pennant_common.kube.informer import Informer, WatchTiming
from pennant_common.kube.objects import Key, Obj, dig, key_of, namespace_of
from pennant_common.kube.resources import LEASES
from pennant_hub.preview import work_view

_TIMING = WatchTiming(longest_retry=3)
_PROBE_SECONDS = 2
_PROBE_PATIENCE = 5


class Feed:
    def __init__(self, hub: Client, namespace: str = "") -> None:
        self.hub, self.version = hub, 0
        self._clusters = Informer(hub, resources.MEMBER_CLUSTERS, transform=card_of, timing=_TIMING)
        kinds = [resources.PLACEMENTS] if namespace else [resources.CLUSTER_PLACEMENTS, resources.PLACEMENTS]
        self._placements = [Informer(hub, kind, namespace, timing=_TIMING) for kind in kinds]
        self._works = Informer(
            hub,
            resources.WORKS,
            labels=f"{names.PLACEMENT_NAMESPACE}={namespace}" if namespace else names.PLACEMENT,
            transform=work_view,
            indexes={"placement": lambda work: [work.placement]},
            page_size=100,
            timing=_TIMING,
        )
        self._beats = Informer(hub, LEASES, fields=f"metadata.name={names.HEARTBEAT_LEASE}", timing=_TIMING)
        self._heard: dict[str, float] = {}
        self._informers: list[Informer[Any]] = [self._clusters, *self._placements, self._works, self._beats]
        self._cells: dict[Key, dict[str, str]] = {}
        self._changed = asyncio.Event()
        self._trouble: str | None = None
        self._last_good = time.time()

    async def run(self) -> None:
        self._clusters.on_change(self._cluster_changed)
        self._beats.on_change(self._beat)
        self._works.on_change(lambda old, new: self._outdate(*(w.placement for w in (old, new) if w)))
        for placements in self._placements:
            placements.on_change(lambda old, new: self._outdate(key_of(new or old or {})))
        for informer in self._informers:
            informer.on_health_change(self._outdate)
            informer.start()
        try:
            while True:
                await self._probe()
                await asyncio.sleep(_PROBE_SECONDS)
        finally:
            for informer in self._informers:
                await informer.stop()

    async def _probe(self) -> None:
        """A watch on a dead connection is as quiet as one on an idle fleet, so ask."""
        before, trouble = self._trouble, None
        try:
            async with asyncio.timeout(_PROBE_PATIENCE):
                with suppress(Forbidden):
                    lease = await self.hub.find(LEASES, HUB_LEASE, names.SYSTEM_NAMESPACE)
                    if lease and not is_held(lease, time.time()):
                        trouble = "pennant-hub is not running, so no status is updated"
        except (KubeError, TimeoutError) as error:
            trouble = str(error) or f"{self.hub.server} did not answer in {_PROBE_PATIENCE} s"
        if before and not trouble:
            for informer in self._informers:
                informer.relist()
        self._trouble = trouble
        if not self._problem():
            self._last_good = time.time()
        if trouble != before:
            self._outdate()

    def _cluster_changed(self, old: Obj | None, new: Obj | None) -> None:
        self._outdate(*(self._cells if dig(old, "state") != dig(new, "state") else ()))

    def _beat(self, old: Obj | None, new: Obj | None) -> None:
        """A member's clock may be off, so its word counts only until a heartbeat is seen to arrive."""
        if new is None:
            self._heard.pop(namespace_of(old or {}), None)
        elif dig(old, "spec") != new.get("spec"):
            self._heard[namespace_of(new)] = time.time() if old else min(renewed_at(new), time.time())

    def _outdate(self, *placements: Key) -> None:
        for key in placements:
            self._cells.pop(key, None)
        self.version += 1
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait_past(self, version: int, seconds: float) -> None:
        if self.version == version:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds)

    def _problem(self) -> str | None:
        """A kind that the caller never could read is a notice. Any other failure dates the picture."""
        errors = (
            i.last_error for i in self._informers if i.synced or not isinstance(i.last_error, Forbidden)
        )
        return self._trouble or next((str(error) for error in errors if error), None)

    def picture(self) -> Obj:
        cards = {card["name"]: card for card in self._clusters.items()}
        placements = sorted((p for informer in self._placements for p in informer.items()), key=key_of)
        for placement in placements:
            if key_of(placement) not in self._cells:
                entries = self._entries(placement)
                self._cells[key_of(placement)] = {name: LETTERS[e["state"]] for name, e in entries.items()}
        columns = sorted(set(cards).union(*self._cells.values()))
        return {
            "version": self.version,
            "now": time.time(),
            "hub": self.hub.server,
            "loading": not all(informer.synced or informer.last_error for informer in self._informers),
            "problem": self._problem(),
            "lastGood": self._last_good,
            "hidden": [i.resource.kind for i in self._informers if isinstance(i.last_error, Forbidden)],
            "states": LETTERS,
            "clusters": [self._card(name, cards.get(name)) for name in columns],
            "placements": [self._row(placement, columns) for placement in placements],
        }

    def cell(self, key: Key, cluster: str) -> Obj | None:
        placement = next((found for informer in self._placements if (found := informer.get(key))), None)
        return self._entries(placement).get(cluster) if placement else None

    def _entries(self, placement: Obj) -> dict[str, Obj]:
        states = {card["name"]: card["state"] for card in self._clusters.items()}
        return cells_of(placement, self._works.by_index("placement", key_of(placement)), states)

    def _card(self, name: str, card: Obj | None) -> Obj:
        heartbeat = self._heard.get(names.cluster_namespace(name))
        return (card or {"name": name, "state": "Unknown", "labels": [], "taints": []}) | {
            "heartbeat": heartbeat
        }

    def _row(self, placement: Obj, columns: list[str]) -> Obj:
        standing, status, cells = (
            of_placement(placement),
            placement.get("status"),
            self._cells[key_of(placement)],
        )
        return {
            "name": str(key_of(placement)),
            "state": standing.state,
            "message": standing.message,
            "revision": dig(status, "observedResourceIndex"),
            "counts": dig(status, "clusters", default={}),
            "stages": dig(status, "rollout", "stages", default=[]),
            "cells": "".join([cells.get(name, ABSENT) for name in columns]),
        }
