"""Whose value a generated field gets."""

from types import SimpleNamespace

import pytest

from pennant_agent.work.apply.generated import own_values
from pennant_agent.work.model.outcome import Refused
from pennant_common.api.work import GeneratedField

PASSWORD = {"path": ["data", "a"]}
URL, CERTIFICATE = PASSWORD | {"id": "1", "series": "a"}, PASSWORD | {"id": "1"}


def value_after(live, *writes, known=None):
    """Each write is the hub's value and its directive. None is a value that the user set."""
    stamp = None
    for value, field in writes:
        item = SimpleNamespace(generated=[GeneratedField.parse(field)] if field else [])
        own = own_values(
            item, {"data": {"a": value}}, {"data": {"a": live}}, stamp, known or {}, applied=False
        )
        live, stamp = live if own.paths else value, SimpleNamespace(generated=own.record)
    return live


@pytest.mark.parametrize(
    ("live", "writes", "expected"),
    [
        ("own", [("hub", PASSWORD), ("hub", PASSWORD)], "own"),
        ("own", [("hub", PASSWORD), ("set", None)], "set"),
        ("own", [("hub", CERTIFICATE), ("renewed", CERTIFICATE | {"id": "2"})], "renewed"),
        (None, [("hub", PASSWORD), ("set", None), ("hub", PASSWORD)], "hub"),
        (None, [("hub", URL), ("edited", URL | {"id": "2"})], "edited"),
        (None, [("hub", URL), ("of a restored hub", URL | {"series": "b"})], "hub"),
    ],
)
def test_a_value_stays_until_the_hub_means_to_change_it(live, writes, expected):
    assert value_after(live, *writes) == expected


@pytest.mark.parametrize(("live", "series"), [("own", "a"), (None, "b")])
def test_text_around_a_password_that_the_hub_does_not_know_is_not_rewritten(live, series):
    with pytest.raises(Refused):
        value_after(live, ("hub", URL), ("edited", URL | {"id": "2", "series": series}))


OWN = {"aa": True}
TRACKED, TRACKED_URL = (each | {"values": ["aa"]} for each in (PASSWORD, URL))


@pytest.mark.parametrize("field", [TRACKED, TRACKED_URL])
def test_a_new_field_does_not_get_a_password_that_the_member_does_not_use(field):
    with pytest.raises(Refused, match="this member uses another"):
        value_after(None, ("hub", field), known=OWN)


def test_a_rollback_does_not_replace_the_members_password_with_the_hubs():
    assert value_after("own", ("hub", TRACKED), ("own", None), ("hub", TRACKED), known=OWN) == "own"


def test_a_fixed_text_follows_the_chart_once_it_holds_a_password_that_the_member_uses():
    assert value_after(None, ("fixed", None), ("hub", TRACKED_URL), known={"aa": False}) == "hub"
