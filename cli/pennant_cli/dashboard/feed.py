"""Follows the hub with watches, and keeps the picture that the page shows."""

import asyncio
import math
import time
from contextlib import suppress
from typing import Any, NamedTuple

from pennant_cli.dashboard.cells import ABSENT, LETTERS, cells_of, doubt_about
from pennant_cli.dashboard.cluster_cards import card_of
from pennant_cli.dashboard.commands import CommandLine
from pennant_cli.dashboard.rows import row_of
from pennant_cli.operations.leases import HUB_LEASE, is_held, renewed_at
from pennant_cli.operations.liveness import NO_SILENCE, Silence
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


class _Heartbeat(NamedTuple):
    heard_at: float
    missed_after: float


class _Row(NamedTuple):
    summary: Obj
    letters: dict[str, str]


class Feed:
    def __init__(self, hub: Client, command_line: CommandLine, namespace: str = "") -> None:
        self.hub, self.command_line, self.version = hub, command_line, 0
        self._namespace = namespace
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
        self._heard: dict[str, _Heartbeat] = {}
        self._silence = NO_SILENCE
        self._informers: list[Informer[Any]] = [self._clusters, *self._placements, self._works, self._beats]
        self._rows: dict[Key, _Row] = {}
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
        before, trouble, lease, asked_at = self._trouble, None, None, time.time()
        try:
            async with asyncio.timeout(_PROBE_PATIENCE):
                with suppress(Forbidden):
                    lease = await self.hub.find(LEASES, HUB_LEASE, names.SYSTEM_NAMESPACE)
        except (KubeError, TimeoutError) as error:
            trouble = str(error) or f"{self.hub.server} did not answer in {_PROBE_PATIENCE} s"
        if before and not trouble:
            for informer in self._informers:
                informer.relist()
        self._trouble = trouble
        if not self._problem():
            self._last_good = time.time()
            if not before:  # heartbeats that were sent meanwhile come with the lists
                self._judge_silence(lease, asked_at)
        if trouble != before:
            self._outdate()

    def _judge_silence(self, hub_lease: Obj | None, now: float) -> None:
        on_hub, before = now + self.hub.clock_skew, self._silence
        self._silence = after = Silence(
            on_hub - renewed_at(hub_lease) if hub_lease and not is_held(hub_lease, on_hub) else None,
            {name: now - at for name, (at, patience) in self._heard.items() if now - at > patience},
        )
        if (before.hub is None) != (after.hub is None):
            self._outdate(*self._rows)
        elif changed := before.members.keys() ^ after.members.keys():
            self._outdate_on(changed)

    def _cluster_changed(self, old: Obj | None, new: Obj | None) -> None:
        self._outdate_on({dig(new or old, "name")} if dig(old, "state") != dig(new, "state") else set())

    def _beat(self, old: Obj | None, new: Obj | None) -> None:
        """A member's clock may be off, so its word counts only until a heartbeat is seen to arrive."""
        cluster, now = names.cluster_of(namespace_of(new or old or {})) or "", time.time()
        if new is None:
            self._heard.pop(cluster, None)
        elif dig(old, "spec") != new.get("spec") and dig(new, "spec", "renewTime"):
            self._heard[cluster] = _Heartbeat(
                now if old else min(renewed_at(new) - self.hub.clock_skew, now),
                dig(new, "spec", "leaseDurationSeconds", default=math.inf),
            )

    def _outdate_on(self, clusters: set[str]) -> None:
        self._outdate(
            *(key for key, row in self._rows.items() if not row.letters.keys().isdisjoint(clusters))
        )

    def _outdate(self, *placements: Key) -> None:
        for key in placements:
            self._rows.pop(key, None)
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
        cards, states = {card["name"]: card for card in self._clusters.items()}, self._cluster_states()
        placements = sorted((p for informer in self._placements for p in informer.items()), key=key_of)
        rows = [self._row(placement, states) for placement in placements]
        columns = sorted(set(cards).union(*(row.letters for row in rows)))
        return {
            "version": self.version,
            "now": time.time(),
            "hub": self.hub.server,
            "namespace": self._namespace,
            "options": self.command_line.given,
            "loading": not all(informer.synced or informer.last_error for informer in self._informers),
            "problem": self._problem(),
            "lastGood": self._last_good,
            "hubSilence": self._silence.hub,
            "hidden": [i.resource.kind for i in self._informers if isinstance(i.last_error, Forbidden)],
            "states": LETTERS,
            "clusters": [self._card(name, cards.get(name)) for name in columns],
            "placements": [
                row.summary | {"cells": "".join([row.letters.get(name, ABSENT) for name in columns])}
                for row in rows
            ],
        }

    def placement(self, key: Key) -> Obj | None:
        return next((found for informer in self._placements if (found := informer.get(key))), None)

    def cell(self, key: Key, cluster: str) -> Obj | None:
        placement = self.placement(key)
        return self._cells(placement, self._cluster_states()).get(cluster) if placement else None

    def _cluster_states(self) -> dict[str, str]:
        return {card["name"]: card["state"] for card in self._clusters.items()}

    def _cells(self, placement: Obj, states: dict[str, str]) -> dict[str, Obj]:
        works = self._works.by_index("placement", key_of(placement))
        return cells_of(placement, works, states, self._silence)

    def _row(self, placement: Obj, states: dict[str, str]) -> _Row:
        if (key := key_of(placement)) not in self._rows:
            cells = self._cells(placement, states)
            letters = {name: LETTERS[cell["state"]] for name, cell in cells.items()}
            self._rows[key] = _Row(row_of(placement, cells, self._silence, self.command_line), letters)
        return self._rows[key]

    def _card(self, name: str, known: Obj | None) -> Obj:
        heard = self._heard.get(name)
        card = (known or {"name": name, "state": "Unknown", "labels": [], "taints": []}) | {
            "heartbeat": heard and heard.heard_at
        }
        if card["state"] == "Ready" and (why := doubt_about(name, self._silence)):
            missed = name in self._silence.members
            card |= {"state": "Unknown", "message": f"{why}; before that, it was Ready", "missed": missed}
        return card
