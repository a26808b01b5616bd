"""Starts and stops everything in a daemon, in order: caches, then the election, then the controllers."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from typing import Any, TypeVar

from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError
from pennant_common.kube.informer import Informer
from pennant_common.runtime import metrics
from pennant_common.runtime.controller import Controller
from pennant_common.runtime.election import Election, Elector
from pennant_common.runtime.events import EventRecorder

InformerT = TypeVar("InformerT", bound=Informer[Any])
ControllerT = TypeVar("ControllerT", bound=Controller[Any])
Job = Callable[[], Awaitable[object]]
Check = Callable[[], str | None]

_DRAIN_SECONDS = 10
_LARGE_LIST_SECONDS = 1.0

log = logging.getLogger(__name__)


class Manager:
    """Parts may be added before `run` or during it. A task that raises ends the run with its error.

    A client for a second cluster obeys the election if it is built with `fence=manager.client.fence`.
    """

    def __init__(
        self,
        name: str,
        client: Client,
        *,
        election: Election | None = None,
        cache_sync_timeout: float = 120.0,
        watch_stall_timeout: float = 600.0,
    ) -> None:
        self.name = name
        self.client = client
        self.lease_client = client  # for the cluster that holds the leader Lease; set it before `run`
        self.events = EventRecorder(client, name)
        self.cache_sync_timeout = cache_sync_timeout
        self.exit_stack = AsyncExitStack()  # closed last, for things such as further clients
        self.leading = False
        self._election = election
        self._watch_stall_timeout = watch_stall_timeout
        self._informers: dict[Informer[Any], bool] = {}
        self._large: list[Informer[Any]] = []
        self._controllers: dict[Controller[Any], asyncio.Task[None] | None] = {}
        self._held_back: list[tuple[str, Job, bool]] = []
        self._tasks: set[asyncio.Task[None]] = set()
        self._ready_checks: list[Check] = []
        self._standby_handlers: list[Callable[[], object]] = []
        self._running = False
        self._stopping = asyncio.Event()
        self._failure: BaseException | None = None
        metrics.FAILING_WATCHES.set_function(lambda: sum(i.last_error is not None for i in self._informers))
        self.add_task("events", self.events.run)

    def add_informer(self, informer: InformerT, *, required: bool = True) -> InformerT:
        """A required informer holds back the start until it has synced, and counts in both probes."""
        self._informers[informer] = required
        if self._running:
            informer.start()
        return informer

    def add_large_informer(self, informer: InformerT) -> InformerT:
        """Before `run`. It counts in both probes, but lists last, and the start waits for it only briefly."""
        self._large.append(informer)
        return self.add_informer(informer)

    async def remove_informer(self, informer: Informer[Any]) -> None:
        self._informers.pop(informer, None)
        await informer.stop()

    def add_controller(self, controller: ControllerT) -> ControllerT:
        running = self._spawn(controller.name, controller.run) if self.leading else None
        self._controllers[controller] = running
        return controller

    async def remove_controller(self, controller: Controller[Any]) -> None:
        await _drain({controller: self._controllers.pop(controller, None)})

    def add_task(self, name: str, job: Job, *, leader_only: bool = True) -> None:
        """Run `job()` until it returns or the manager stops."""
        if self.leading or (self._running and not leader_only):
            self._spawn(name, job)
        else:
            self._held_back.append((name, job, leader_only))

    def add_ready_check(self, check: Check) -> None:
        """`check()` gives the reason for not being ready, or None."""
        self._ready_checks.append(check)

    def on_standby(self, handler: Callable[[], object]) -> None:
        """Call `handler()` once, if the caches have synced and another replica leads."""
        self._standby_handlers.append(handler)

    def liveness_problems(self) -> list[str]:
        return [
            f"the watch of {informer.name} has made no progress for {informer.idle_seconds:.0f} s"
            for informer in self._required()
            if informer.running and informer.idle_seconds > self._watch_stall_timeout
        ]

    def readiness_problems(self) -> list[str]:
        """A standby is ready too, or a rolling update could never finish."""
        if not self._running:
            return ["stopping" if self._stopping.is_set() else "starting"]
        caches = [f"{i.name}: {i.last_error or 'not synced yet'}" for i in self._required() if not i.healthy]
        return caches + [problem for check in self._ready_checks if (problem := check())]

    def stop(self) -> None:
        self._stopping.set()

    async def run(self) -> None:
        """Return after `stop`, once reconciles have finished and the Lease is released."""
        elector = Elector(self.lease_client, self._election) if self._election else None
        self._running = True
        for informer in self._informers:
            if informer not in self._large:
                informer.start()
        self._start_held_back()
        self._spawn("leadership", lambda: self._lead(elector))
        try:
            await self._stopping.wait()
        finally:
            await self._shut_down(elector)
        if self._failure is not None:
            raise self._failure

    async def _lead(self, elector: Elector | None) -> None:
        await self._sync()
        if elector:
            await elector.acquire(self._stand_by)
        if self._stopping.is_set():
            return
        self.leading = True
        for controller in self._controllers:
            self._controllers[controller] = self._spawn(controller.name, controller.run)
        self._start_held_back()
        log.info("started")
        if elector:
            await elector.hold()

    def _stand_by(self) -> None:
        while self._standby_handlers:
            self._standby_handlers.pop()()

    async def _sync(self) -> None:
        deadline = asyncio.get_running_loop().time() + self.cache_sync_timeout
        for informer in self._required():
            if informer not in self._large:
                left = deadline - asyncio.get_running_loop().time()
                await informer.wait_synced(max(round(left, 1), 0.1))
        for informer in self._large:
            informer.start()
            with suppress(KubeError):
                await informer.wait_synced(_LARGE_LIST_SECONDS)

    async def _shut_down(self, elector: Elector | None) -> None:
        self._stopping.set()
        self._running = self.leading = False
        if self._failure is None:
            await _drain(self._controllers)
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_DRAIN_SECONDS)
        await asyncio.gather(*(informer.stop() for informer in self._informers))
        if elector:
            await elector.release()
        await self.exit_stack.aclose()

    def _required(self) -> list[Informer[Any]]:
        return [informer for informer, required in self._informers.items() if required]

    def _start_held_back(self) -> None:
        waiting, self._held_back = self._held_back, []
        for name, job, leader_only in waiting:
            self.add_task(name, job, leader_only=leader_only)

    def _spawn(self, name: str, job: Job) -> asyncio.Task[None]:
        task = asyncio.create_task(self._supervised(name, job), name=name)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _supervised(self, name: str, job: Job) -> None:
        try:
            await job()
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            self._fail(RuntimeError(f"the task {name} awaited something that was cancelled"))
        except Exception as error:
            error.add_note(f"in the task {name}")
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self.stop()


async def _drain(controllers: dict[Controller[Any], asyncio.Task[None] | None]) -> None:
    running = {task: controller for controller, task in controllers.items() if task}
    for controller in running.values():
        controller.drain()
    if running:
        _, late = await asyncio.wait(running, timeout=_DRAIN_SECONDS)
        for task in late:
            task.cancel()
