"""A background process that outlives the command that started it, and that a later command can find.

The process inherits a lock on its pid file. It runs exactly as long as that lock is held, so a
stale file never leads to signalling a stranger who was given the same pid.
"""

import fcntl
import json
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pennant_cli.errors import CliError
from pennant_cli.wait import holds_within

# The child writes its own pid, so that killing the starter at any moment loses track of nothing.
_RECORD_AND_EXEC = ["/bin/sh", "-c", 'echo $$ > "$0" && exec "$@"']
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Process:
    """Keeps `<name>.json` (its command), `<name>.pid` and `<name>.log` in `folder`, where it runs."""

    folder: Path
    name: str

    def __str__(self) -> str:
        return f"{self.folder.name}/{self.name}"

    @property
    def log(self) -> Path:
        return self.folder / f"{self.name}.log"

    @property
    def defined(self) -> bool:
        return self._command_file.exists()

    @property
    def running(self) -> bool:
        try:
            with self._pid_file.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        except FileNotFoundError:
            return False
        return False

    @property
    def pid(self) -> int | None:
        def recorded() -> str:
            return self._pid_file.read_text().strip()

        if not holds_within(30, lambda: not self.running or recorded(), _POLL_SECONDS):
            raise CliError(f"{self} runs, but has not written its pid to {self._pid_file}; end it by hand")
        return int(pid) if self.running and (pid := recorded()) else None

    def define(self, command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> None:
        self._command_file.write_text(json.dumps({"command": list(map(str, command)), "env": env or {}}))

    def undefine(self) -> None:
        """Stop it for good. Its log stays."""
        self.stop()
        self._command_file.unlink(missing_ok=True)
        self._pid_file.unlink(missing_ok=True)

    def start(self, *extra_flags: str) -> None:
        """Start the defined command, unless it is running. Extra flags hold for this run only."""
        with self._command_file.open() as file:
            # Starters take turns. A second one would empty the pid file, and wait for the process to end.
            fcntl.flock(file, fcntl.LOCK_EX)
            if not self.running:
                self._spawn(json.load(file), extra_flags)

    def _spawn(self, definition: Mapping[str, Any], extra_flags: Sequence[str]) -> None:
        with self._pid_file.open("w") as lock, self.log.open("ab") as log:
            fcntl.flock(lock, fcntl.LOCK_EX)
            child = subprocess.Popen(
                [*_RECORD_AND_EXEC, self._pid_file, *definition["command"], *extra_flags],
                cwd=self.folder,
                env=os.environ | definition["env"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()],
                start_new_session=True,
            )
        threading.Thread(target=child.wait, daemon=True).start()

    def signal(self, number: int) -> None:
        if pid := self.pid:
            with suppress(ProcessLookupError):
                os.killpg(pid, number)

    def stop(self, grace: float = 10) -> None:
        """Ask it to exit, and kill it if it has not after `grace` seconds."""
        self.signal(signal.SIGTERM)
        self.signal(signal.SIGCONT)
        if not self.exits_within(grace):
            self.kill()

    def kill(self) -> None:
        kill_all([self])

    def exits_within(self, seconds: float) -> bool:
        return holds_within(seconds, lambda: not self.running, _POLL_SECONDS)

    def wait_until(self, ready: Callable[[], object], timeout: float = 120) -> None:
        def is_ready() -> bool:
            if ready():
                return True
            self.check_running()
            return False

        if not holds_within(timeout, is_ready, 0.1):
            raise CliError(f"{self} was not ready after {timeout:.0f}s; see {self.log}")

    def check_running(self) -> None:
        if not self.running:
            last_words = self.log.read_text(errors="replace").strip().rpartition("\n")[2][:300]
            raise CliError(f"{self} exited: {last_words or 'no output'} (see {self.log})")

    @property
    def _command_file(self) -> Path:
        return self.folder / f"{self.name}.json"

    @property
    def _pid_file(self) -> Path:
        return self.folder / f"{self.name}.pid"


def processes_under(folder: Path) -> list[Process]:
    """Every process that was ever started in this folder or below it."""
    return [Process(file.parent, file.stem) for file in sorted(folder.rglob("*.pid"))]


def kill_all(processes: Iterable[Process]) -> None:
    doomed = list(processes)
    for process in doomed:
        process.signal(signal.SIGKILL)
    for process in doomed:
        if not process.exits_within(30):
            raise CliError(f"{process} (pid {process.pid}) did not exit when killed")
