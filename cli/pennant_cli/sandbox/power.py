"""Stops and starts parts of an existing sandbox: `member-1`, or `member-1/pennant-agent`."""

from collections.abc import Sequence

from pennant_cli.errors import CliError
from pennant_cli.sandbox import daemon
from pennant_cli.sandbox.control_plane import ControlPlane, start_together
from pennant_cli.sandbox.daemon import Daemon
from pennant_cli.sandbox.folder import Sandbox
from pennant_cli.sandbox.hosting_setup import start_hosting
from pennant_cli.sandbox.process import Process, processes_under

_DAEMONS = (daemon.HUB, daemon.AGENT)


def stop(sandbox: Sandbox, part: str, kill: bool = False) -> None:
    """A whole cluster goes at once, as in a power cut. One program is asked first, unless `kill`."""
    plane, process = _resolve(sandbox, part)
    with sandbox.locked(shared=True):
        if process is None:
            plane.kill()
        elif kill:
            process.kill()
        else:
            process.stop()


def start(sandbox: Sandbox, part: str, flags: Sequence[str] = (), restart: bool = False) -> None:
    plane, process = _resolve(sandbox, part)
    if flags and process is None:
        raise CliError(f"flags are for one program; name it, as in {_own_daemon(sandbox, plane)}")
    with sandbox.locked(shared=True):
        if restart:
            stop(sandbox, part)
        _start(plane, process, flags)


def _start(plane: ControlPlane, process: Process | None, flags: Sequence[str]) -> None:
    if process is None:
        start_clusters([plane])
    elif flags and process.running:
        raise CliError(f"{process} is running; to change its flags, use restart in place of start")
    elif process.name in _DAEMONS:
        Daemon(plane, process.name).start(*flags)
        Daemon(plane, process.name).wait_until_ready()
    elif process == plane.api_server:
        plane.start_api_server(*flags)
    else:
        process.start(*flags)
        if process.exits_within(1):  # these programs have no probe to ask
            process.check_running()


def resume(sandbox: Sandbox) -> None:
    """Start whatever is not running."""
    with sandbox.locked():
        start_clusters(sandbox.planes)
        if sandbox.nodes.defined:
            sandbox.nodes.start()
        start_hosting(sandbox)


def start_clusters(planes: Sequence[ControlPlane]) -> None:
    start_together(planes)
    daemons = [Daemon(plane, program) for plane in planes for program in _DAEMONS]
    stopped = [each for each in daemons if each.process.defined and not each.process.running]
    for each in stopped:
        each.start()
    for each in stopped:
        each.wait_until_ready()


def _resolve(sandbox: Sandbox, part: str) -> tuple[ControlPlane, Process | None]:
    sandbox.require()
    cluster, _, program = part.partition("/")
    plane = sandbox.plane(cluster)
    processes = {process.name: process for process in processes_under(plane.folder)}
    if program and program not in processes:
        raise CliError(f"{cluster} has no program {program!r}; it has {', '.join(processes)}")
    return plane, processes.get(program)


def _own_daemon(sandbox: Sandbox, plane: ControlPlane) -> str:
    return f"{plane.name}/{daemon.HUB if plane.name == sandbox.hub.name else daemon.AGENT}"
