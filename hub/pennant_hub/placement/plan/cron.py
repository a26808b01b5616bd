"""Whether a set of windows is open, and when it next is."""

from __future__ import annotations

import math
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cache, lru_cache
from importlib import resources
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

_MOST_STEPS = 1500  # enough to cross a whole day of windows that last a minute each
_LONGEST_SEARCH = 10 * 366 * 86400
_MOST_REMEMBERED = 10_000
_EXAMPLE = "write minute, hour, day of month, month and day of week, such as '0 2 * * MON-FRI'"


class Rule(NamedTuple):
    """A window on one cluster. Its schedule and its zone have been checked."""

    denies: bool
    schedule: str
    minutes: int
    zone: str


Rules = tuple[Rule, ...]


class Opening(NamedTuple):
    is_open: bool
    until: float
    """This answer holds up to then."""
    opens_at: float | None = None
    """None if it is open, or if the search found no opening."""


class _Span(NamedTuple):
    start: float
    end: float


_remembered: dict[tuple[Rules, ...], tuple[float, Opening]] = {}


@lru_cache(maxsize=1024)
def schedule_problem(schedule: str) -> str | None:
    if len(schedule.split()) != 5:
        return f"the schedule {schedule!r} does not have five fields; {_EXAMPLE}"
    try:
        next(CronSim(schedule, datetime(2000, 1, 1, tzinfo=UTC)))
    except StopIteration:
        return f"the schedule {schedule!r} matches no date; correct its days and months"
    except CronSimError as error:
        return f"the schedule {schedule!r} has a {str(error).lower()}; {_EXAMPLE}"
    except (AssertionError, TypeError):  # cronsim's answer to a step after `#` or `L`
        return f"the schedule {schedule!r} has a bad day-of-week; {_EXAMPLE}"
    return None


def zone_problem(name: str) -> str | None:
    if name in _zone_names():
        return None
    return f"the time zone {name!r} is not known; write a name such as Europe/Berlin or UTC"


def opening(lists: tuple[Rules, ...], now: float) -> Opening:
    """It is open outside all Deny windows, and inside one Allow window of each list that has any."""
    since, known = _remembered.get(lists, (math.inf, None))
    if known is None or not since <= now < known.until:
        if len(_remembered) > _MOST_REMEMBERED:
            _remembered.clear()
        _remembered[lists] = now, (known := _search(lists, now))
    return known


def local_time(at: float, zone: str) -> str:
    return f"{datetime.fromtimestamp(at, _zone(zone)):%a %H:%M} in {zone}"


def _search(lists: Sequence[Rules], now: float) -> Opening:
    """Steps to the end of whatever closes it, until nothing does."""
    denying = [rule for rules in lists for rule in rules if rule.denies]
    allowing = [found for rules in lists if (found := [rule for rule in rules if not rule.denies])]
    spans = {rule: _Span(-math.inf, -math.inf) for rules in lists for rule in rules}
    at, steps = now, 0
    while steps < _MOST_STEPS and at < now + _LONGEST_SEARCH:
        for rule in [rule for rule, span in spans.items() if span.end <= at]:
            spans[rule], steps = _occurrence(rule, at), steps + 1
        closed_until = max(
            [
                at,
                *(spans[rule].end for rule in denying if spans[rule].start <= at),
                *(min(spans[rule].start for rule in rules) for rules in allowing),
            ]
        )
        if closed_until == now:
            ends = [max(spans[rule].end for rule in rules if spans[rule].start <= at) for rules in allowing]
            return Opening(True, min([math.inf, *ends, *(spans[rule].start for rule in denying)]))
        if closed_until == at:
            return Opening(False, at, at)
        at = closed_until
    return Opening(False, at)


def _occurrence(rule: Rule, at: float) -> _Span:
    """The one in force, or else the next.

    As in cron, a fixed time that the clocks skip begins as they jump, and one that they repeat begins once.
    """
    local = datetime.fromtimestamp(at, _zone(rule.zone))
    # In the second run of a repeated hour, a start that is later on the clock may have passed already.
    repeated = at - local.replace(fold=0).timestamp()
    backwards = CronSim(
        rule.schedule, datetime.fromtimestamp(math.floor(at + repeated) + 0.5, local.tzinfo), reverse=True
    )
    last = next((start for start in backwards if start.timestamp() <= at), None)
    if last and (span := _span(rule, last)).end > at:
        return span
    first = next((start for start in CronSim(rule.schedule, local) if start.timestamp() > at), None)
    return _span(rule, first) if first else _Span(math.inf, math.inf)


def _span(rule: Rule, start: datetime) -> _Span:
    """A Deny window also lasts until its end on the clock, so that one for a day covers a day of 25 hours."""
    elapsed = start.timestamp() + 60 * rule.minutes
    on_the_clock = (start + timedelta(minutes=rule.minutes)).timestamp()
    return _Span(start.timestamp(), max(elapsed, on_the_clock) if rule.denies else elapsed)


@cache
def _zone_names() -> frozenset[str]:
    return frozenset(resources.files("tzdata").joinpath("zones").read_text().split())


@cache
def _zone(name: str) -> ZoneInfo:
    """From the package tzdata, so that the hub and the command line agree whatever their systems have."""
    with resources.files("tzdata").joinpath(f"zoneinfo/{name}").open("rb") as file:
        return ZoneInfo.from_file(file, name)
