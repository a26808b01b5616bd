"""Runs a reconcile function over keys, and owns its retries, metrics and logging."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from pennant_common.kube.cache import Cache
from pennant_common.kube.errors import AlreadyExists, Conflict, Fenced, KubeError, Unreachable
from pennant_common.runtime import metrics
from pennant_common.runtime.logs import LOG_FIELDS
from pennant_common.runtime.queue import Priority, WorkQueue

K = TypeVar("K", bound=Hashable)
T = TypeVar("T")

_CONFLICT_RETRY = 0.01
_QUIET_CONFLICTS = 8
_LONGEST_OUTAGE_RETRY = 10.0  # such an attempt costs the server nothing, and recovery should be prompt

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Result:
    """Asks for another pass after so many seconds. A safety resync should say `Priority.RESYNC`."""

    after: float | None = None
    priority: Priority = Priority.FRESH


DONE = Result()


class Controller(Generic[K]):
    def __init__(
        self,
        name: str,
        reconcile: Callable[[K], Awaitable[Result | None]],
        *,
        workers: int = 4,
        longest_retry: float = 60.0,
    ) -> None:
        self.name = name
        self.queue: WorkQueue[K] = WorkQueue(longest_retry=longest_retry)
        self._reconcile = reconcile
        self._worker_count = workers
        self._workers: list[asyncio.Task[None]] = []
        self._busy: set[asyncio.Task[None] | None] = set()
        self._draining = False
        self._turn = asyncio.Lock()
        self._seconds = metrics.RECONCILE_SECONDS.labels(name)
        self._errors = metrics.RECONCILE_ERRORS.labels(name)
        metrics.MAX_WORKERS.labels(name).set(workers)
        metrics.ACTIVE_WORKERS.labels(name).set_function(lambda: len(self._busy))
        metrics.QUEUE_DEPTH.labels(name).set_function(lambda: len(self.queue))

    def enqueue(self, key: K, *, priority: Priority = Priority.FRESH, after: float | None = None) -> None:
        self.queue.add_after(key, after or 0, priority)

    def watch(
        self,
        informer: Cache[T],
        keys: Callable[[T], Iterable[K]],
        *,
        changed: Callable[[T, T], bool] | None = None,
        after: float | None = None,
    ) -> Callable[[], None]:
        """Enqueue the keys of an item's old and new state. `changed(old, new)` filters updates."""

        def handle(old: T | None, new: T | None) -> None:
            if changed and old is not None and new is not None and not changed(old, new):
                return
            priority = Priority.RESYNC if informer.initial else Priority.FRESH
            for item in (old, new):
                for key in () if item is None else keys(item):
                    self.enqueue(key, priority=priority, after=after)

        return informer.on_change(handle)

    async def run(self) -> None:
        """Work until drained or cancelled."""
        try:
            async with asyncio.TaskGroup() as group:
                self._workers = [group.create_task(self._work()) for _ in range(self._worker_count)]
        finally:
            self._draining = False
            self.queue.cancel_timers()

    def drain(self) -> None:
        """Take no more keys, so that `run` returns once the reconciles under way have finished."""
        self._draining = True
        for worker in self._workers:
            if worker not in self._busy:
                worker.cancel()

    async def _work(self) -> None:
        me = asyncio.current_task()
        while not self._draining:
            # A reconcile that only reads caches never yields. So workers start in turns, and between any
            # two the event loop serves heartbeats, watches and the requests of those under way.
            async with self._turn:
                await asyncio.sleep(0)
                key = await self.queue.get()
            self._busy.add(me)
            LOG_FIELDS.set({"controller": self.name, "key": key})
            started = time.monotonic()
            try:
                outcome = await self._attempt(key)
            finally:
                self._busy.discard(me)
                self.queue.done(key)
            self._seconds.observe(time.monotonic() - started)
            metrics.RECONCILES.labels(self.name, outcome).inc()

    async def _attempt(self, key: K) -> str:
        try:
            result = await self._reconcile(key) or DONE
        except asyncio.CancelledError as error:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            return self._retry(key, error)  # something that it awaited was cancelled, not this worker
        except Exception as error:
            return self._retry(key, error)
        self.queue.succeeded(key)
        if result.after is None:
            return "success"
        self.queue.add_after(key, result.after, result.priority)
        return "requeue_after"

    def _retry(self, key: K, error: BaseException) -> str:
        metrics.QUEUE_RETRIES.labels(self.name).inc()
        causes = _leaves(error)
        raced = all(isinstance(cause, Conflict | AlreadyExists) for cause in causes)
        at_least = max(cause.retry_after if isinstance(cause, KubeError) else 0 for cause in causes)
        longest = _LONGEST_OUTAGE_RETRY if isinstance(causes[0], Unreachable | Fenced) else None
        delay = self.queue.retry(
            key, first=_CONFLICT_RETRY if raced else None, longest=longest, at_least=at_least
        )
        if isinstance(causes[0], Fenced) or (raced and self.queue.failures(key) <= _QUIET_CONFLICTS):
            log.debug("trying again in %.2f s: %s", delay, causes[0])
            return "requeue"
        self._errors.inc()
        bug = None if all(isinstance(cause, KubeError) for cause in causes) else error
        log.error("reconcile failed, trying again in %.1f s: %s", delay, causes[0], exc_info=bug)
        return "error"


def _leaves(error: BaseException) -> list[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        return [leaf for inner in error.exceptions for leaf in _leaves(inner)]
    return [error]
