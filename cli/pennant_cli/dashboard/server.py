"""Serves the page and its data to one person's browser."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import aclosing
from importlib import resources
from pathlib import PurePath

import orjson
from aiohttp import web
from aiohttp.typedefs import Handler

from pennant_cli.connections import connected
from pennant_cli.dashboard.commands import CommandLine
from pennant_cli.dashboard.explain import explanation
from pennant_cli.dashboard.feed import Feed
from pennant_cli.dashboard.inspector import Inspector, suspects_of
from pennant_cli.errors import CliError, describe
from pennant_cli.lookup import require_installed
from pennant_cli.options import OneLineUsageError, key_named
from pennant_cli.target import Target
from pennant_common.api.resources import PLACEMENTS
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.errors import Forbidden, KubeError
from pennant_common.kube.objects import Key

_LOOPBACK = "127.0.0.1"
_HOSTS = (_LOOPBACK, "localhost")
_LONGEST_WAIT = 3  # heartbeats wake nobody, so they travel at this pace
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def serve(at: Target, namespace: str, port: int, announce: Callable[[str], None]) -> None:
    """Runs until it is cancelled."""
    async with connected(at, "hub") as hub:
        await require_installed(hub)
        credentials = Credentials.load(at.kubeconfig, at.context)
        namespace = namespace or await _scope(hub, credentials.namespace)
        feed = Feed(hub, CommandLine.of(at, credentials.context), namespace)
        token = secrets.token_urlsafe(18)
        runner = web.AppRunner(_application(feed, token), access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, _LOOPBACK, port).start()
            except OSError:
                raise CliError(f"cannot listen on port {port}; choose another, or leave out --port") from None
            announce(f"http://{_LOOPBACK}:{runner.addresses[0][1]}/{token}/")
            await feed.run()
        finally:
            await runner.cleanup()


async def _scope(hub: Client, home: str) -> str:
    """All namespaces, or the context's for someone who may not list them all."""
    try:
        async with aclosing(hub.pages(PLACEMENTS, page_size=1, metadata_only=True)) as pages:
            await anext(pages, None)
    except Forbidden:
        return "" if home == "default" else home  # nothing can be placed from the namespace default
    return ""


def _application(feed: Feed, token: str) -> web.Application:
    """The token is in the path: a cookie would also go to every other server on this machine."""
    files = {f.name: f for f in resources.files("pennant_cli.dashboard.page").iterdir()}
    inspector = Inspector(feed.hub, feed.command_line)

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any port, since an SSH tunnel may change it.
        if request.headers.get("Host", "").lower().partition(":")[0] not in _HOSTS:
            raise web.HTTPForbidden(text=f"Open the dashboard as {' or '.join(_HOSTS)}.")
        given = request.raw_path.removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            raise web.HTTPForbidden(text="Open the whole address that `pennant dashboard` printed.")
        # A link from anywhere may open the page, but only the page may ask for data.
        is_page = request.path.removeprefix(f"/{token}") in ("", "/")
        if not is_page and request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
            raise web.HTTPForbidden(text="Other sites may not use the dashboard.")
        response = await handler(request)
        response.headers.update(_HEADERS)
        return response

    async def fleet(request: web.Request) -> web.Response:
        if request.query.get("after") == str(feed.version):
            await feed.wait_past(feed.version, _LONGEST_WAIT)
        return _json(feed.picture())

    async def cell(request: web.Request) -> web.Response:
        key, cluster = _subject(request)
        found = feed.cell(key, cluster)
        return _json(found and found | {"inspectable": bool(suspects_of(feed.placement(key), found))})

    async def member(request: web.Request) -> web.Response:
        """The request names only a cell. What is asked of the member follows from that cell's status."""
        key, cluster = _subject(request)
        return _json(await inspector.look(cluster, suspects_of(feed.placement(key), feed.cell(key, cluster))))

    async def explain(request: web.Request) -> web.Response:
        try:
            async with asyncio.timeout(30):
                return _json({"text": await explanation(feed.hub, *_subject(request))})
        except (CliError, KubeError) as error:
            return _json({"text": f"No explanation: {describe(error)}"})
        except TimeoutError:
            return _json({"text": "No explanation: the hub did not answer in time."})

    async def asset(request: web.Request) -> web.Response:
        name = request.match_info.get("name") or "index.html"
        content_type = _TYPES.get(PurePath(name).suffix)
        if name not in files or content_type is None:
            raise web.HTTPNotFound
        return web.Response(body=files[name].read_bytes(), content_type=content_type, charset="utf-8")

    async def with_slash(request: web.Request) -> web.Response:
        raise web.HTTPFound(f"/{token}/")

    routes = {
        "": with_slash,
        "/": asset,
        "/fleet": fleet,
        "/cell": cell,
        "/member": member,
        "/explain": explain,
        "/{name}": asset,
    }
    application = web.Application(middlewares=[guard])
    application.add_routes([web.get(f"/{token}{path}", handler) for path, handler in routes.items()])
    return application


def _subject(request: web.Request) -> tuple[Key, str]:
    """It may come from an address that someone has edited."""
    try:
        return key_named(request.query.get("placement", ""), None), request.query.get("cluster", "")
    except OneLineUsageError as error:
        raise web.HTTPBadRequest(text=error.message) from None


def _json(value: object) -> web.Response:
    return web.Response(body=orjson.dumps(value), content_type="application/json")
