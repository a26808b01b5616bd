"""Bounded waits: until something has happened, or until a write goes through."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TypeVar

import tenacity

from pennant_common.kube.errors import Conflict

T = TypeVar("T")

_ATTEMPTS = 8
_SLOWING = tenacity.wait_exponential(multiplier=0.04, exp_base=1.2, max=1)


async def looks(seconds: float) -> AsyncIterator[None]:
    """Yield at once, then ever less often, and a last time when the time is up."""
    async for attempt in tenacity.AsyncRetrying(
        retry=tenacity.retry_always,
        stop=tenacity.stop_after_delay(seconds),
        wait=lambda state: min(_SLOWING(state), seconds - (state.seconds_since_start or 0)),
        retry_error_callback=lambda _: None,
    ):
        yield
        attempt.retry_state.set_result(None)


def holds_within(seconds: float, condition: Callable[[], object], every: float) -> bool:
    """Block until the condition holds or the time is up. An error that it raises ends the wait."""
    polling = tenacity.Retrying(
        retry=tenacity.retry_if_result(lambda held: not held),
        stop=tenacity.stop_after_delay(seconds),
        wait=tenacity.wait_fixed(every),
        retry_error_callback=lambda _: False,
    )
    return bool(polling(condition))


async def retry_on_conflict(read_and_write: Callable[[], Awaitable[T]]) -> T:
    """Start over, a few times at most, when someone else writes between the read and the write."""

    # tenacity awaits only what is declared `async def`, which a lambda is not.
    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(Conflict),
        stop=tenacity.stop_after_attempt(_ATTEMPTS),
        wait=tenacity.wait_random_exponential(multiplier=0.01, max=0.2),
        reraise=True,
    )
    async def attempt() -> T:
        return await read_and_write()

    return await attempt()
