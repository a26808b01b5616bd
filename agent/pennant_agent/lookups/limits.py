"""How much of the agent questions may take."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pennant_agent.lookups.reader import Unanswerable
from pennant_common.kube.pacing import RateLimiter
from pennant_common.protocol.lookups import BUSY

RATE, BURST = 5, 30
_READS = 3
_ADMINS_FOLLOW, _ONE_TEAM_FOLLOWS, _TEAMS_FOLLOW = 8, 4, 16


class Limits:
    """A team is named by its namespace, and the admins by empty text. No team can crowd the admins out."""

    def __init__(self) -> None:
        self._rates: dict[str, RateLimiter] = {}
        self._reads = {is_team: asyncio.Semaphore(_READS) for is_team in (False, True)}
        self._followed: Counter[str] = Counter()

    @asynccontextmanager
    async def turn(self, team: str, *, follows: bool) -> AsyncIterator[None]:
        if not self._rates.setdefault(team, RateLimiter(RATE, BURST)).allow():
            raise Unanswerable(BUSY, f"its agent takes {RATE} questions a second; ask again in a moment")
        if not follows:
            async with self._reads[bool(team)]:
                yield
            return
        own, by_teams = self._followed[team], self._followed.total() - self._followed[""]
        if (own >= _ONE_TEAM_FOLLOWS or by_teams >= _TEAMS_FOLLOW) if team else own >= _ADMINS_FOLLOW:
            raise Unanswerable(
                BUSY, "too many logs are being followed there; stop one, or leave out --follow"
            )
        self._followed[team] += 1
        try:
            yield
        finally:
            self._followed[team] -= 1
