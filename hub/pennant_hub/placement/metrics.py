"""Metrics about placements. Only those that are not Ready have a series of their own, and only so many."""

from __future__ import annotations

import heapq
from collections.abc import Iterator

from prometheus_client import REGISTRY, Counter, Gauge, Histogram
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from pennant_common.kube.objects import Key

MOST_SERIES = 500
_WORST_FIRST = ("stalled", "failing", "progressing")


class NotReady(Collector):
    """Past the cap the worst are served. Of equals the earliest are, so that their alerts go on firing."""

    def __init__(self) -> None:
        self._placements: dict[Key, tuple[str, str]] = {}

    def set(self, key: Key, state: str, reason: str) -> None:
        if self._placements.get(key, (state,))[0] != state:
            self.remove(key)
        self._placements[key] = state, reason

    def remove(self, key: Key) -> None:
        self._placements.pop(key, None)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        placements = list(self._placements.items())
        served = heapq.nsmallest(MOST_SERIES, placements, key=lambda each: _WORST_FIRST.index(each[1][0]))
        series = GaugeMetricFamily(
            "pennant_placement_not_ready",
            "1 for each placement that is not Ready.",
            labels=["namespace", "name", "state", "reason"],
        )
        for key, labels in served:
            series.add_metric([*key, *labels], 1)
        yield series
        yield GaugeMetricFamily(
            "pennant_placements_unlisted",
            "Placements that are not Ready, and past the cap on series.",
            len(placements) - len(served),
        )


NOT_READY = NotReady()
REGISTRY.register(NOT_READY)

DELIVERY_SECONDS = Histogram(
    "pennant_delivery_seconds",
    "Time from writing a Work until its member reports it applied.",
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300),
)
ROLLOUTS = Counter("pennant_rollouts_total", "Rollouts, by how they ended.", ["result"])
MOVES = Counter("pennant_failover_moves_total", "Moves of a placement off a failed or drained cluster.")
CHART_RENDERINGS = Counter("pennant_chart_renderings_total", "Distinct inputs that Helm was given.")
PLACEMENTS = Gauge("pennant_placements", "Placements, by state.", ["state"])
DRIFTED = Gauge("pennant_drifted_clusters", "Pairs of a placement and a cluster that reports drift.")

for _state in ("ready", "progressing", "stalled"):
    PLACEMENTS.labels(_state)
for _result in ("completed", "stalled", "rolled_back"):
    ROLLOUTS.labels(_result)
