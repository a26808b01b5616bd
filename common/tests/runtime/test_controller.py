import asyncio
import itertools

import pytest

from pennant_common.kube.cache import Cache
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.errors import Conflict, Unreachable, error_for
from pennant_common.kube.objects import name_of
from pennant_common.runtime.controller import DONE, Controller, Result
from pennant_common.runtime.manager import Manager


async def run_for(controller, seconds):
    running = asyncio.create_task(controller.run())
    await asyncio.sleep(seconds)
    controller.drain()
    await running


async def passes(*outcomes):
    """When one key is reconciled, given what each pass returns or raises."""
    times, left = [], list(outcomes)

    async def reconcile(key):
        times.append(asyncio.get_running_loop().time())
        if isinstance(outcome := left.pop(0), BaseException):
            raise outcome
        return outcome

    controller = Controller("test", reconcile)
    controller.enqueue("a")
    await run_for(controller, 1000)
    return times


async def test_a_result_asks_for_another_pass():
    assert await passes(Result(after=30), DONE) == pytest.approx([0, 30])


async def test_a_conflict_is_retried_quickly_and_quietly(caplog):
    conflict = Conflict(409, "Conflict", "changed")
    assert (await passes(conflict, ExceptionGroup("writes", [conflict]), DONE))[2] <= 0.03
    assert not caplog.records


@pytest.mark.parametrize("error", [KeyError("bug"), asyncio.CancelledError()])
async def test_a_bug_is_logged_with_its_traceback_and_retried(caplog, error):
    assert len(await passes(error, DONE)) == 2
    assert caplog.records[0].exc_info


async def test_a_retry_waits_as_long_as_the_server_asks():
    busy = error_for(429, {"message": "busy", "details": {"retryAfterSeconds": 90}}, "GET /")
    assert (await passes(busy, DONE))[1] >= 90


async def test_work_resumes_soon_after_a_long_outage():
    times = await passes(*[Unreachable("down")] * 20, DONE)
    assert 5 < times[-1] - times[-2] <= 10


async def test_keys_run_side_by_side_but_never_one_key_twice():
    active, overlaps = [], []

    async def reconcile(key):
        active.append(key)
        overlaps.append(sorted(active))
        controller.enqueue(key)
        await asyncio.sleep(1)
        active.remove(key)

    controller = Controller("test", reconcile, workers=4)
    controller.enqueue("a")
    controller.enqueue("b")
    await run_for(controller, 10.5)
    assert max(overlaps, key=len) == ["a", "b"]
    assert active == []


async def test_a_change_overtakes_what_was_there_at_the_start():
    def obj(name, version):
        return {"metadata": {"name": name, "uid": name, "resourceVersion": version}}

    order, staged, cache = [], {}, Cache("things", name_of, {})

    async def reconcile(key):
        order.append(key)

    controller = Controller("test", reconcile, workers=1)
    controller.watch(cache, lambda name: [name])
    cache.stage([obj("a", "1"), obj("b", "2")], staged)
    cache.finish_list(staged, "2")
    cache.take_event("ADDED", obj("urgent", "3"))
    await run_for(controller, 1)
    assert order == ["urgent", "a", "b"]


@pytest.mark.parametrize(("seconds", "finished"), [(5, ["a"]), (3600, [])])
async def test_stopping_lets_a_reconcile_finish_but_not_hang(seconds, finished):
    done = []

    async def reconcile(key):
        manager.stop()
        await asyncio.sleep(seconds)
        done.append(key)

    async def add_later():
        controller = manager.add_controller(Controller("test", reconcile, workers=1))
        controller.enqueue("a")
        controller.enqueue("b")

    manager = Manager("test", Client(Credentials.from_values("https://127.0.0.1:1", "", "")))
    manager.add_task("late", add_later)
    await manager.run()
    assert done == finished


async def test_other_tasks_run_between_any_two_reconciles_that_never_wait():
    order = []

    async def reconcile(key):
        order.append(key)

    controller = Controller("test", reconcile, workers=8)
    for key in range(20):
        controller.enqueue(key)
    running = asyncio.create_task(controller.run())
    while 19 not in order:
        order.append("other")
        await asyncio.sleep(0)
    controller.drain()
    await running
    assert all("other" in pair for pair in itertools.pairwise(order))
