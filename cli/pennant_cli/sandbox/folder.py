"""A sandbox's folder, which holds everything about it."""

import fcntl
import json
import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from pennant_cli.errors import CliError
from pennant_cli.sandbox.control_plane import ControlPlane
from pennant_cli.sandbox.process import Process, kill_all, processes_under
from pennant_cli.sandbox.simulation.setup import PROCESS

HUB = "hub"
_MARK = "pennant-sandbox.json"


class Sandbox:
    """Only the entries named here are the sandbox's. Other files in the folder are left alone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.expanduser().resolve()
        self.kubeconfig = self.folder / "kubeconfig"
        self.bin = self.folder / "bin"
        self.clusters = self.folder / "clusters"
        self.hub = ControlPlane(self.clusters / HUB)
        self.nodes = Process(self.clusters, PROCESS)
        self.hosting = Process(self.clusters, "hosted-agents")
        self._mark = self.folder / _MARK

    @property
    def exists(self) -> bool:
        return self._mark.exists()

    @property
    def complete(self) -> bool:
        """Whether `up` once ran to its end."""
        return self.exists and bool(json.loads(self._mark.read_text())["complete"])

    @property
    def members(self) -> list[ControlPlane]:
        return [ControlPlane(self.clusters / name) for name in json.loads(self._mark.read_text())["members"]]

    @property
    def planes(self) -> list[ControlPlane]:
        return [self.hub, *self.members]

    def plane(self, name: str) -> ControlPlane:
        planes = {plane.name: plane for plane in self.planes}
        if name not in planes:
            raise CliError(f"the sandbox has no cluster {name!r}; it has {', '.join(planes)}")
        return planes[name]

    @property
    def option(self) -> str:
        """Names it in a command that is printed."""
        return f"--dir={shlex.quote(str(self.folder))}"

    def require(self) -> None:
        if not self.exists:
            raise CliError(
                f"no sandbox in {self.folder}; run `pennant sandbox up {self.option}`, or name another folder"
            )

    @contextmanager
    def locked(self, *, shared: bool = False) -> Iterator[None]:
        """`up` and `down` have the folder to themselves. Commands for single parts share it."""
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            except BlockingIOError:
                raise CliError(
                    f"another command is changing the sandbox in {self.folder}; wait for it"
                ) from None
            yield
        finally:
            os.close(descriptor)

    def claim(self, members: Sequence[str]) -> None:
        """Make the folder an empty sandbox, without overwriting anything that is not one's."""
        if self.exists:
            self._clear()
        for entry in (self.kubeconfig, self.bin, self.clusters):
            if os.path.lexists(entry):
                raise CliError(
                    f"{entry} exists and is not part of a sandbox; choose another folder with --dir"
                )
        self._write_mark(members, complete=False)

    def mark_complete(self) -> None:
        self._write_mark([member.name for member in self.members], complete=True)

    def kill(self) -> None:
        kill_all(processes_under(self.clusters))

    def remove(self) -> None:
        self._clear()
        self._mark.unlink()
        with suppress(OSError):  # it holds someone's other files
            self.folder.rmdir()

    def _clear(self) -> None:
        self.kill()
        if self.clusters.exists():
            shutil.rmtree(self.clusters)
        for file in (self.kubeconfig, self.bin / "kubectl", self.bin / "helm"):
            file.unlink(missing_ok=True)
        with suppress(OSError):
            self.bin.rmdir()

    def _write_mark(self, members: Sequence[str], complete: bool) -> None:
        draft = self._mark.with_suffix(".new")
        draft.write_text(json.dumps({"members": list(members), "complete": complete}))
        draft.replace(self._mark)
