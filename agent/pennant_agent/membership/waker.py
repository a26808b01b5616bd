"""Sleeping that news cuts short."""

import asyncio
from contextlib import suppress


class Waker:
    """For one sleeper. A wake that comes while it is busy ends its next sleep at once."""

    def __init__(self) -> None:
        self._event = asyncio.Event()

    def wake(self, *_: object) -> None:
        self._event.set()

    async def sleep(self, seconds: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._event.wait()
        self._event.clear()
