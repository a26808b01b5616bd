"""When windows are open, through both changes of the clocks."""

import math
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pennant_hub.placement.plan import cron
from pennant_hub.placement.plan.cron import Rule, opening, schedule_problem, zone_problem

BERLIN = "Europe/Berlin"


def at(text):
    return datetime.fromisoformat(f"{text}Z").timestamp()


def allow(schedule, minutes, zone="UTC"):
    return Rule(False, schedule, minutes, zone)


def deny(schedule, minutes, zone="UTC"):
    return Rule(True, schedule, minutes, zone)


def spans(rule, since, hours):
    """When it is open, by asking each minute. The remembered answers must agree with fresh ones."""
    minutes = [at(since) + 60 * n for n in range(60 * hours)]
    states = [cron._search(((rule,),), each).is_open for each in minutes]
    assert [opening(((rule,),), each).is_open for each in minutes] == states
    flips = (t for t, now, before in zip(minutes, states, [False, *states], strict=False) if now != before)
    return [f"{datetime.fromtimestamp(t, UTC):%d %H:%M}" for t in flips]


def test_a_time_that_the_clocks_skip_opens_as_they_jump_and_lasts_as_long():
    assert spans(allow("30 2 * * *", 60, BERLIN), "2027-03-27T23:00", 4) == ["28 01:00", "28 02:00"]


def test_a_time_that_the_clocks_repeat_opens_once():
    assert spans(allow("30 2 * * *", 45, BERLIN), "2027-10-30T23:00", 5) == ["31 00:30", "31 01:15"]


def test_a_deny_window_for_a_day_covers_all_25_hours():
    sunday = ((deny("0 0 * * SUN", 1440, BERLIN),),)
    assert opening(sunday, at("2027-10-31T12:00")).opens_at == at("2027-10-31T23:00")


def test_one_schedule_gives_two_at_night_everywhere_in_summer_and_in_winter():
    def first(zone, since):
        return opening(((allow("0 2 * * *", 60, zone),),), at(since)).opens_at

    assert first("America/New_York", "2027-01-10T12:00") == at("2027-01-11T07:00")
    assert first("America/New_York", "2027-07-10T12:00") == at("2027-07-11T06:00")
    assert first("Asia/Kathmandu", "2027-07-10T12:00") == at("2027-07-10T20:15")


def test_deny_wins_and_each_list_must_allow():
    nightly, noon = allow("0 2 * * *", 240), at("2027-01-01T12:00")
    assert opening(((nightly, deny("0 0 2 1 *", 1440)),), noon).opens_at == at("2027-01-03T02:00")
    assert opening(((nightly,), (allow("0 5 * * *", 240),)), noon).opens_at == at("2027-01-02T05:00")
    assert opening(((nightly, allow("0 11 * * *", 90)),), noon) == (True, at("2027-01-01T12:30"), None)


@pytest.mark.parametrize(
    "lists", [((deny("* * * * *", 5),),), ((allow("0 2 * * *", 60),), (allow("0 3 * * *", 60),))]
)
def test_windows_that_never_open_end_the_search_and_are_looked_at_again(lists):
    now = at("2027-01-01T12:00")
    found = opening(lists, now)
    assert (found.is_open, found.opens_at) == (False, None) and now < found.until < math.inf


@pytest.mark.parametrize(
    "schedule",
    ["daily", "@daily", "0 0 2 * * *", "61 2 * * *", "0 2 30 2 *", "0 2 */31 2 MON#5", "0 2 * * 5L/2"],
)
def test_a_bad_schedule_is_named(schedule):
    assert repr(schedule) in schedule_problem(schedule)


@pytest.mark.parametrize(
    "zone", ["Europe/Berln", "europe/berlin", "../zones", "localtime", "Europe", "+02:00"]
)
def test_a_bad_zone_is_named(zone):
    assert repr(zone) in zone_problem(zone)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("0123456789*/,-#LW", min_size=1, max_size=5), st.integers(0, 4))
def test_any_field_is_either_named_or_usable(text, position):
    schedule = " ".join(text if n == position else "*" for n in range(5))
    if schedule_problem(schedule) is None:
        assert opening(((allow(schedule, 1, BERLIN),),), at("2027-01-01T12:00")).until > at(
            "2027-01-01T12:00"
        )


CHANGES = [
    (BERLIN, "2027-03-28T01:00"),
    (BERLIN, "2027-10-31T01:00"),
    ("America/Santiago", "2026-09-06T04:00"),
    ("America/Santiago", "2026-04-05T03:00"),
    ("Australia/Lord_Howe", "2026-04-04T15:00"),
    ("Australia/Lord_Howe", "2026-10-03T15:30"),
]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.sampled_from(CHANGES),
    st.sampled_from([23, 0, 1, 2, 3]),
    st.sampled_from([0, 15, 45]),
    st.sampled_from([10, 50, 200]),
    st.integers(-36, 36),
)
def test_a_daily_window_opens_when_the_clock_first_shows_its_time_or_later(
    change, hour, minute, length, offset
):
    zone, now = ZoneInfo(change[0]), at(change[1]) + 300 * offset
    starts, shown = [], None
    for tick in range(int(now) - 30 * 3600, int(now) + 30 * 3600, 300):
        clock = datetime.fromtimestamp(tick, zone).replace(tzinfo=None) - timedelta(
            hours=hour, minutes=minute
        )
        starts += [tick] if shown and clock.date() > shown else []
        shown = max(shown or clock.date(), clock.date())
    found = cron._search(((allow(f"{minute} {hour} * * *", length, change[0]),),), now)
    assert found.is_open == any(start <= now < start + 60 * length for start in starts)
    assert found.is_open or found.opens_at == min(start for start in starts if start > now)
