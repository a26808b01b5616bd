"""What every benchmark needs: a fleet of its own, counters, and a table of results."""

import asyncio
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from e2e.support.fleet import Fleet
from e2e.support.reaper import reaping
from pennant_cli import programs
from pennant_cli.sandbox import flags, startup
from pennant_cli.sandbox.control_plane import ClusterSpec, ControlPlane, start_together
from pennant_cli.sandbox.folder import Sandbox
from pennant_cli.sandbox.kubeconfig import merge_kubeconfigs

_WRITES = ("POST", "PUT", "PATCH", "APPLY", "DELETE", "DELETECOLLECTION")
_CONTROLLERS = ("namespace", "garbagecollector", "serviceaccount")


class Results:
    def __init__(self, title):
        self.missed = 0
        print(f"\n{title}", flush=True)

    def heading(self, text):
        print(f"\n  {text}", flush=True)

    def note(self, what, value, unit=""):
        print(f"  {what:<62}{value:>9,.2f} {unit}", flush=True)
        return value

    def check(self, what, value, most, unit=""):
        self.missed += value > most
        verdict = "MISSED" if value > most else "met"
        print(f"  {what:<62}{value:>9,.2f} {unit:<4} at most {most:,.2f}: {verdict}", flush=True)
        return value

    @contextmanager
    def phase(self, name):
        """A phase that fails counts as a missed target, and the benchmark goes on with the next."""
        started = time.monotonic()
        try:
            yield
        except Exception:
            self.missed += 1
            print(f"  FAILED: {name}\n{traceback.format_exc(limit=-3)}", flush=True)
        print(f"  ({name} took {time.monotonic() - started:.0f} s)", flush=True)

    def exit(self):
        sys.exit(1 if self.missed else 0)


@contextmanager
def bare_fleet(members, hub_flags=()):
    """A hub and members with no nodes and no workload controllers, and the daemons at their defaults."""
    folder = Path(tempfile.mkdtemp(prefix="pennant-bench-"))
    sandbox = Sandbox(folder / "fleet")
    sandbox.folder.mkdir()
    try:
        with reaping(folder):
            sandbox.claim([f"member-{number + 1}" for number in range(members)])
            for plane in sandbox.planes:
                ControlPlane.create(plane.folder, ClusterSpec())
            merge_kubeconfigs(sandbox.kubeconfig, [plane.kubeconfig for plane in sandbox.planes])
            start_together(sandbox.planes)
            startup.install_hub(sandbox, hub_flags)
            startup.join(sandbox, {member.name: member for member in sandbox.members})
            _start_controller_managers(sandbox.planes)
            yield Fleet(sandbox)
    finally:
        shutil.rmtree(folder)


def _start_controller_managers(planes):
    """Last, since a running garbage collector takes 30 s to notice Pennant's kinds and to watch them."""
    for plane in planes:
        command = [programs.find("kube-controller-manager"), *flags.controller_manager(_CONTROLLERS)]
        plane.controller_manager.define(command, {"GOGC": "200"})
        plane.controller_manager.start()
    for plane in planes:
        account = "/api/v1/namespaces/default/serviceaccounts/default"
        plane.controller_manager.wait_until(partial(plane.serves, account))
    asyncio.run(at_rest(*(plane.controller_manager for plane in planes)))


def requests_to(cluster):
    """Every request that an API server has answered, its own included, by verb and resource."""
    text = cluster.request("GET", "/metrics")
    lines = "\n".join(line for line in text.splitlines() if line.startswith("apiserver_request_total"))
    counts = Counter()
    for sample in (s for family in text_string_to_metric_families(lines) for s in family.samples):
        resource = "/".join(filter(None, [sample.labels["resource"], sample.labels["subresource"]]))
        counts[sample.labels["verb"], resource] += int(sample.value)
    return counts


def writes(requests, *, but=()):
    return sum(n for (verb, resource), n in requests.items() if verb in _WRITES and resource not in but)


def cpu_seconds(daemon):
    """Of a daemon or any other process of a fleet. /proc would round it to 10 ms."""
    pid = getattr(daemon, "process", daemon).pid
    assert pid, f"{daemon} is not running"
    return time.clock_gettime(~pid << 3 | 2)  # as clock_getcpuclockid(3) makes it on Linux


class CpuMeter:
    """The CPU time that each part of a fleet has used since the meter was made."""

    def __init__(self, fleet):
        hub, members = fleet.hub.plane, [member.plane for member in fleet.members]
        self._parts = {
            "hub": [fleet.hub_daemon],
            "hub's API server": [hub.api_server],
            "hub's etcd and controller manager": [hub.etcd, hub.controller_manager],
            "agents": [fleet.agent(member) for member in fleet.members],
            "members' control planes": [
                process for m in members for process in (m.api_server, m.etcd, m.controller_manager)
            ],
        }
        self._started, self._before = time.monotonic(), self._totals()

    @property
    def elapsed(self):
        return time.monotonic() - self._started

    def seconds(self):
        return {part: total - self._before[part] for part, total in self._totals().items()}

    def _totals(self):
        totals = {part: sum(map(cpu_seconds, each)) for part, each in self._parts.items() if each}
        return totals | {"benchmark": time.process_time()}


def free_memory_gib():
    return int(Path("/proc/meminfo").read_text().partition("MemAvailable:")[2].split()[0]) / 2**20


async def at_rest(*daemons):
    """Returns once the daemons have used next to no CPU for a second."""
    for _ in range(300):
        before = sum(map(cpu_seconds, daemons))
        await asyncio.sleep(1)
        if sum(map(cpu_seconds, daemons)) - before < 0.08:
            return
    raise TimeoutError("the daemons never came to rest")


class Lookout:
    """Waits for states of objects, as informers bring them."""

    def __init__(self, informers):
        self._informers = informers
        self._changed = asyncio.Event()
        for informer in informers:
            informer.on_change(lambda *_: self._changed.set())

    async def __aenter__(self):
        for informer in self._informers:
            await informer.__aenter__()
        return self

    async def __aexit__(self, *_):
        for informer in self._informers:
            await informer.stop()

    async def time(self, action, check, timeout=600):
        """Seconds from the start of `action` until `check()` holds."""
        started, acting = time.monotonic(), asyncio.ensure_future(action)
        acting.add_done_callback(lambda _: self._changed.set())
        async with asyncio.timeout(timeout):
            while not check():
                if acting.done():
                    acting.result()  # an action that has failed is not waited out
                self._changed.clear()
                await self._changed.wait()
        elapsed = time.monotonic() - started
        await acting
        return elapsed
