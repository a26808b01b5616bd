"""Fetches and renders charts in a child process, so that the event loop never waits for one."""

import asyncio
import base64
import os
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import orjson

from pennant_common.kube.objects import Obj
from pennant_hub.helm import model
from pennant_hub.helm.model import ChartInfo, Difference, HelmError, Input, Output

_PYTHON = ("PYTHONPATH", "PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "LD_LIBRARY_PATH")
_NETWORK = ("HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR")


def _on_path() -> Path:
    if found := shutil.which("helm"):
        return Path(found)
    raise HelmError("helm is not on the hub's PATH; use Pennant's image, or install Helm", transient=True)


class Helm:
    """One rendering and two fetches run at a time, which bounds the memory that charts can take."""

    def __init__(self, find: Callable[[], Path] = _on_path, seconds: float = model.RENDER_SECONDS) -> None:
        self._find, self._seconds = find, seconds
        self._rendering, self._fetching = asyncio.Lock(), asyncio.Semaphore(2)

    async def fetch(self, repository: str, name: str, version: str, login: Mapping[str, bytes]) -> bytes:
        """`login` is the data of a Secret."""
        secret = {key: value.decode(errors="replace") for key, value in login.items()}
        request = {"repository": repository, "name": name, "version": version, "login": secret}
        async with self._fetching:
            answer = await self._run("fetch", request, model.FETCH_SECONDS)
        return base64.b64decode(answer["archive"])

    async def inspect(self, archive: bytes) -> ChartInfo:
        async with self._rendering:
            return ChartInfo(**await self._run("inspect", {"archive": _text(archive)}, self._seconds))

    async def render(self, archive: bytes, given: Input) -> Output:
        async with self._rendering:
            request = {"archive": _text(archive), "input": given._asdict()}
            answer = await self._run("render", request, self._seconds)
        return Output(
            answer["objects"], [Difference(*each) for each in answer["differences"]], answer["repeated"]
        )

    async def _run(self, task: str, request: Obj, seconds: float) -> Obj:
        passed = (*_PYTHON, *_NETWORK) if task == "fetch" else _PYTHON
        env = {name: value for name, value in os.environ.items() if name.upper() in passed}
        try:
            message = orjson.dumps({"helm": str(self._find().resolve()), **request}, default=list)
            with tempfile.TemporaryDirectory(prefix="pennant-helm-") as folder:
                process = await asyncio.create_subprocess_exec(
                    *(sys.executable, "-P", "-m", "pennant_hub.helm.worker", task),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=asyncio.subprocess.DEVNULL,
                    cwd=folder,
                    env=env,
                    start_new_session=True,
                )
                try:
                    async with asyncio.timeout(seconds):
                        said, _ = await process.communicate(message)
                finally:
                    if process.returncode is None:
                        with suppress(ProcessLookupError):
                            os.killpg(process.pid, signal.SIGKILL)
                        await process.wait()
        except TimeoutError:
            raise HelmError(f"Helm took more than the limit of {seconds:g} seconds", transient=True) from None
        except OSError as error:
            raise HelmError(f"cannot run Helm: {error}", transient=True) from None
        except orjson.JSONEncodeError:
            raise HelmError("the values are nested too deeply; flatten them") from None
        if process.returncode:
            raise HelmError(f"the process that runs Helm ended with {process.returncode}", transient=True)
        answer: Obj = orjson.loads(said)
        if "error" in answer:
            raise HelmError(answer["error"], transient=answer["transient"])
        return answer


def _text(data: bytes) -> str:
    return base64.b64encode(data).decode()
