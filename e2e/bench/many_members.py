"""A real hub with simulated members that each have their own token, connections and watches."""

import argparse
import asyncio
import os
import resource
import statistics
from pathlib import Path

import uvloop

from e2e.bench.apps import EACH, SPREAD, Apps
from e2e.bench.measuring import CpuMeter, Results, bare_fleet, free_memory_gib
from e2e.support.crowd import ConnectedCrowd, connect, until
from e2e.support.daemon import memory_mib

HEARTBEAT_SECONDS = 10  # the hub's default
WATCHES = 4
BATCH = 250
SLOWEST_HEARTBEAT = 5.0
LEAST_FREE_GIB = 2


class GivesOut(Exception):
    """The machine cannot carry more members."""


async def grow(crowd, members, patience):
    """In batches, each of which must leave room for the next."""
    while len(crowd.names) < members:
        size, beats = min(len(crowd.names) + BATCH, members), len(crowd.beats)
        if free_memory_gib() < LEAST_FREE_GIB:
            raise GivesOut(f"less than {LEAST_FREE_GIB} GiB of memory is free")
        if resource.getrlimit(resource.RLIMIT_NOFILE)[0] < size * (WATCHES + 1) + 500:
            raise GivesOut("no more files can be opened; raise `ulimit -n`")
        try:
            async with asyncio.timeout(patience):
                await crowd.grow_to(size)
                await until(lambda size=size: crowd.watches == size * WATCHES, patience, interval=0.2)
        except TimeoutError:
            raise GivesOut(f"only {crowd.ready:,} of {size:,} members were Ready in {patience:g} s") from None
        print(f"    {size:,} members are Ready", flush=True)
        if _p99(crowd.beats[beats:]) > SLOWEST_HEARTBEAT:
            raise GivesOut(f"heartbeats take over {SLOWEST_HEARTBEAT:g} s")


async def observe(fleet, crowd, apps, results, seconds):
    members, plane = len(crowd.names), fleet.hub.plane
    meter, before = CpuMeter(fleet), len(crowd.beats)
    await asyncio.sleep(seconds)
    elapsed, used, beats = meter.elapsed, meter.seconds(), crowd.beats[before:]
    for part, cpu in used.items():
        results.note(f"CPU of the {part}, of one core", cpu / elapsed * 100, "%")
    results.note("Memory of the hub", fleet.hub_daemon.memory_mib(), "MiB")
    results.note("Memory of the hub's API server", memory_mib(plane.api_server), "MiB")
    results.note(
        "Files and connections that it has open",
        len(list(Path(f"/proc/{plane.api_server.pid}/fd").iterdir())),
    )
    results.note("Watches of members", crowd.watches)
    results.note(f"Heartbeats a second, of {members / HEARTBEAT_SECONDS:g}", len(beats) / elapsed)
    results.note("A heartbeat takes, p50", statistics.median(beats) * 1000, "ms")
    results.note("A heartbeat takes, p99", _p99(beats) * 1000, "ms")
    results.check("Members that are not Ready", members - crowd.ready, 0)
    results.note(
        "A new placement is Ready on 100 members", await apps.place(f"app-{members}", policy=SPREAD), "s"
    )
    if len(beats) / elapsed < 0.8 * members / HEARTBEAT_SECONDS:
        raise GivesOut("over a fifth of the heartbeats are late")


def _p99(values):
    return sorted(values)[int(len(values) * 0.99)] if values else 0


async def measure(fleet, results, options):
    async with connect(fleet.hub.kubeconfig) as hub, ConnectedCrowd(hub) as crowd, Apps(hub) as apps:
        results.note(
            "Memory of the hub's API server, with no member", memory_mib(fleet.hub.plane.api_server), "MiB"
        )
        for members in sorted(options.members):
            results.heading(f"{members:,} members")
            limits = []
            with results.phase(f"the step to {members:,}"):
                for step in (
                    grow(crowd, members, options.patience),
                    observe(fleet, crowd, apps, results, options.seconds),
                ):
                    try:
                        await step
                    except GivesOut as limit:
                        print(f"  The machine gives out at {len(crowd.names):,} members: {limit}", flush=True)
                        limits.append(limit)
            if limits or results.missed:
                return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--members", type=int, nargs="+", default=[1000, 2000, 3500], help="sizes to measure at"
    )
    parser.add_argument(
        "--seconds", type=float, default=HEARTBEAT_SECONDS, help="how long to observe each size"
    )
    parser.add_argument(
        "--patience", type=float, default=60, help=f"seconds in which {BATCH} members must join"
    )
    options, results = parser.parse_args(), Results("Members with their own tokens, connections and watches")
    if min(options.members) < EACH:
        parser.error(f"each size needs {EACH} members or more")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    os.environ.setdefault("GOGC", "100")  # Go's default, where a sandbox trades memory for speed
    with bare_fleet(members=0) as fleet:
        uvloop.run(measure(fleet, results, options))
    results.exit()
