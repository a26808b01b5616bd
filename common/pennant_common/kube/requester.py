"""Raw requests to one cluster, with rate limit, write fence, impersonation and retries when it is busy."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Iterable, Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Self, TypeVar
from urllib.parse import urlencode

import orjson

from pennant_common.kube.credentials import Credentials
from pennant_common.kube.decoding import decode
from pennant_common.kube.errors import TooManyRequests, Unreachable
from pennant_common.kube.pacing import RateLimiter, WriteFence, backoff
from pennant_common.kube.transport import Request, Transport

_LEAST_SKEW = 5.0

JSON = "application/json"
DEFAULT_QPS = 500.0
DEFAULT_BURST = 1000
_MOST_IN_FLIGHT = 64
_BUSY_RETRIES = 4

Params = Mapping[str, str | int | None]
R = TypeVar("R")


class Requester:
    """Views such as `impersonating` share this one's connections, so close only the original."""

    def __init__(
        self,
        credentials: Credentials,
        *,
        user_agent: str = "pennant",
        qps: float = DEFAULT_QPS,
        burst: int = DEFAULT_BURST,
        timeout: float = 60.0,
        fence: WriteFence | None = None,
    ) -> None:
        self.credentials = credentials
        self.fence = fence or WriteFence()
        self._transport = Transport(credentials, user_agent)
        self._limiter = RateLimiter(qps, burst)
        self._slots = asyncio.Semaphore(_MOST_IN_FLIGHT)
        self._timeout = timeout
        self._act_as = credentials.act_as

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    @property
    def server(self) -> str:
        return self.credentials.server

    @property
    def outages(self) -> int:
        """How many requests have failed to reach the server so far."""
        return self._transport.outages

    @property
    def clock_skew(self) -> float:
        """Seconds by which the server's clock is ahead of this one. 0 where it is too little to measure."""
        date, received = self._transport.last_date
        skew = mktime_tz(parsed) - received if (parsed := parsedate_tz(date)) else 0.0
        return skew if abs(skew) > _LEAST_SKEW else 0.0

    def impersonating(self, user: str, groups: Iterable[str] = ()) -> Self:
        view = copy.copy(self)
        view._act_as = (("Impersonate-User", user), *(("Impersonate-Group", group) for group in groups))
        return view

    def unthrottled(self, timeout: float | None = None) -> Self:
        """A view that never queues behind other requests, for heartbeats and election."""
        view = copy.copy(self)
        view._limiter = RateLimiter(0, 0)
        view._slots = asyncio.Semaphore(_MOST_IN_FLIGHT)
        view._timeout = timeout or self._timeout
        return view

    def throttled(self, qps: float, burst: int) -> Self:
        """A view with a rate limit and a queue of its own, so that no other request waits behind it."""
        view = self.unthrottled()
        view._limiter = RateLimiter(qps, burst)
        return view

    def unfenced(self) -> Self:
        """A view that may write without being the leader."""
        view = copy.copy(self)
        view.fence = WriteFence()
        return view

    async def request(
        self,
        method: str,
        path: str,
        *,
        params: Params | None = None,
        body: Any = None,
        content_type: str = JSON,
        accept: str = JSON,
        timeout: float | None = None,
    ) -> Any:
        """Send JSON and decode the JSON answer."""
        raw = await self._paced(
            self._transport.fetch, self._build(method, path, params, accept, timeout, body, content_type)
        )
        try:
            return decode(raw)
        except ValueError:
            raise self._not_kubernetes(path) from None

    async def get_text(self, path: str, *, params: Params | None = None, timeout: float | None = None) -> str:
        """Read an endpoint that does not answer in JSON, such as /readyz."""
        raw = await self._paced(self._transport.fetch, self._build("GET", path, params, "*/*", timeout))
        return raw.decode(errors="replace")

    def _not_kubernetes(self, path: str) -> Unreachable:
        return Unreachable(f"{self.server} does not answer {path} as Kubernetes does; check the address")

    def _build(
        self,
        method: str,
        path: str,
        params: Params | None,
        accept: str,
        timeout: float | None = None,
        body: Any = None,
        content_type: str = JSON,
    ) -> Request:
        query = urlencode({name: value for name, value in (params or {}).items() if value not in (None, "")})
        headers = [("Accept", accept), *self._act_as]
        if body is not None:
            headers.append(("Content-Type", content_type))
        return Request(
            method,
            f"{path}?{query}" if query else path,
            headers,
            body if body is None or isinstance(body, bytes) else orjson.dumps(body),
            timeout or self._timeout,
            None if method == "GET" else self.fence,
        )

    async def _paced(self, send: Callable[[Request], Awaitable[R]], request: Request) -> R:
        refusals, waited = 0, 0.0
        while True:
            if request.fence:
                request.fence.check()
            await self._limiter.wait()
            try:
                async with self._slots:
                    return await send(request)
            except TooManyRequests as busy:
                refusals += 1
                pause = busy.retry_after + backoff(refusals, 0.25, 4.0)
                waited += pause
                if refusals > _BUSY_RETRIES or waited > request.timeout:
                    raise
            await asyncio.sleep(pause)
