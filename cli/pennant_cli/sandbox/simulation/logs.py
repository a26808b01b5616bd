"""Serves the logs of simulated containers, where the API server looks for a kubelet."""

import asyncio
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from aiohttp import web

from pennant_common.kube.client import Client
from pennant_common.kube.objects import Obj, dig, uid_of
from pennant_common.kube.resources import PODS

ADDRESS = "127.0.0.1"
_TICK_SECONDS = 1


def lines_of(status: Obj, *, previous: bool) -> list[str] | None:
    """None if there was no such run. A container that waits to restart shows its last, as on a kubelet."""
    state = status.get("state", {})
    run = status.get("lastState", {}) if previous or "waiting" in state else state
    if not run:
        return None
    lines = [f"simulated: started {status['image']}", "simulated: reading the configuration"]
    if "running" in run:
        return [*lines, "simulated: ready" if status["ready"] else "simulated: waiting for something"]
    if code := dig(run, "terminated", "exitCode"):
        return [*lines, f"fatal: simulated failure, exiting with code {code}"]
    return [*lines, "simulated: done"]


@asynccontextmanager
async def serving_logs(client: Client, pki: Path) -> AsyncIterator[int]:
    """Gives the port."""

    async def handle(request: web.Request) -> web.StreamResponse:
        with suppress(ConnectionError):
            return await _log(client, request)
        return web.Response()

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(pki / "server.crt", pki / "server.key")
    app = web.Application()
    app.router.add_get("/containerLogs/{namespace}/{pod}/{container}", handle)
    runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
    await runner.setup()
    try:
        await web.TCPSite(runner, ADDRESS, 0, ssl_context=tls).start()
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()


async def _log(client: Client, request: web.Request) -> web.StreamResponse:
    namespace, name, container = (request.match_info[part] for part in ("namespace", "pod", "container"))
    query, pod = request.query, await client.find(PODS, name, namespace) or {}
    status, previous = _status_of(pod, container), query.get("previous") == "true"
    if (lines := lines_of(status, previous=previous)) is None:
        lack = "has no previous run" if previous else "is waiting to start"
        raise web.HTTPBadRequest(text=f'container "{container}" in pod "{name}" {lack}')
    response = web.StreamResponse(headers={"Content-Type": "text/plain"})
    await response.prepare(request)

    async def write(line: str) -> None:
        stamp = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ ") if query.get("timestamps") else ""
        await response.write(f"{stamp}{line}\n".encode())

    for line in lines[max(len(lines) - int(query.get("tailLines", len(lines))), 0) :]:
        await write(line)
    for tick in count(1) if query.get("follow") and not previous else ():
        await asyncio.sleep(_TICK_SECONDS)
        now = await client.find(PODS, name, namespace) or {}
        if uid_of(now) != uid_of(pod) or "running" not in _status_of(now, container).get("state", {}):
            break
        await write(f"simulated: tick {tick}")
    return response


def _status_of(pod: Obj, container: str) -> Obj:
    fields = ("initContainerStatuses", "containerStatuses")
    statuses = (each for field in fields for each in dig(pod, "status", field, default=()))
    return next((each for each in statuses if each["name"] == container), {})
