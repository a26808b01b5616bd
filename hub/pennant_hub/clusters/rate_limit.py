"""However fast a member rewrites its report, the hub takes in about one a second."""

from pennant_common.runtime.clock import Clock
from pennant_hub.clusters.report import Report

_SPACING_SECONDS = 1.0


class ReportSpacing:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._taken: dict[str, tuple[Report | None, float]] = {}  # and when the next is due

    def take(self, cluster: str, newest: Report | None) -> tuple[Report | None, float | None]:
        """The report to go by, and the seconds until a newer one that waits is due."""
        now = self._clock.monotonic()
        taken, due = self._taken.get(cluster, (None, now))
        if newest == taken:
            return taken, None
        if now < due:
            return taken, due - now
        self._taken[cluster] = newest, now + _SPACING_SECONDS
        return newest, None

    def forget(self, cluster: str) -> None:
        self._taken.pop(cluster, None)
