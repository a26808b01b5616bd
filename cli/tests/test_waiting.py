import asyncio
import time

import pytest

from pennant_cli.wait import holds_within, looks, retry_on_conflict
from pennant_common.kube.errors import Conflict, Forbidden

CONFLICT = Conflict(409, "Conflict", "the object has been modified")


def write_after(*errors):
    left = list(errors)

    async def write():
        if left:
            raise left.pop(0)
        return "written"

    return asyncio.run(retry_on_conflict(lambda: write()))


def test_a_write_goes_through_after_a_few_conflicts():
    assert write_after(*[CONFLICT] * 7) == "written"


def test_a_conflict_that_lasts_is_raised():
    with pytest.raises(Conflict):
        write_after(*[CONFLICT] * 8)


def test_another_refusal_is_not_tried_again():
    with pytest.raises(Forbidden):
        write_after(Forbidden(403, "Forbidden", "no"))


def count_looks(seconds):
    async def count():
        return len([None async for _ in looks(seconds)])

    return asyncio.run(count())


@pytest.mark.parametrize("seconds", [0, -5])
def test_with_no_time_left_there_is_still_one_look(seconds):
    assert count_looks(seconds) == 1


def test_looks_go_on_until_the_time_is_up():
    started = time.monotonic()
    assert count_looks(0.1) >= 1
    assert time.monotonic() - started >= 0.1


def test_a_condition_is_asked_until_it_holds():
    answers = [None, False, "ready", "not asked"]
    assert holds_within(60, lambda: answers.pop(0), 0)
    assert answers == ["not asked"]
    assert not holds_within(0, lambda: False, 0)


def test_an_error_ends_the_wait_for_a_condition():
    with pytest.raises(ZeroDivisionError):
        holds_within(60, lambda: 1 / 0, 0)
