"""Events as kubectl shows them. Pure. A member wrote them, so no field is sure to have its type."""

import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from pennant_cli.operations.text import duration
from pennant_common.api.conditions import seconds_of
from pennant_common.kube.objects import Obj, dig, namespace_of


class Event(NamedTuple):
    namespace: str
    kind: str
    name: str
    uid: str
    type: str
    reason: str
    message: str
    source: str
    times: int
    last_seen: float | None

    @property
    def age(self) -> str:
        ago = "<unknown>" if self.last_seen is None else duration(time.time() - self.last_seen)
        return f"{ago} (x{self.times})" if self.times > 1 else ago


def events_of(objects: Iterable[Obj]) -> list[Event]:
    """Oldest first."""
    return sorted(map(event_of, objects), key=lambda event: event.last_seen or 0)


def event_of(obj: Obj) -> Event:
    def text(*path: str) -> str:
        return " ".join(str(dig(obj, *path, default="")).split())

    last_seen, times = None, dig(obj, "series", "count") or obj.get("count")
    stamp = text("series", "lastObservedTime") or text("lastTimestamp") or text("eventTime")
    with suppress(ValueError):
        last_seen = seconds_of(stamp or text("metadata", "creationTimestamp"))
    return Event(
        namespace_of(obj),
        text("involvedObject", "kind"),
        text("involvedObject", "name"),
        text("involvedObject", "uid"),
        text("type"),
        text("reason"),
        text("message"),
        text("source", "component") or text("reportingComponent"),
        times if isinstance(times, int) else 1,
        last_seen,
    )
