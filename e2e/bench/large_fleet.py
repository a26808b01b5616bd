"""A real hub with simulated members. By default, 1,000 placements on 100 of 1,000 members each."""

import argparse
import asyncio
import itertools
import os
import statistics
import time

import uvloop

from e2e.bench.apps import EACH, SPREAD, Apps
from e2e.bench.measuring import (
    CpuMeter,
    Results,
    at_rest,
    bare_fleet,
    cpu_seconds,
    free_memory_gib,
    requests_to,
    writes,
)
from e2e.support.crowd import HEARTBEAT_SECONDS, Crowd, connect, each, until
from e2e.support.daemon import Standby, memory_mib
from pennant_common.api import names
from pennant_common.api.resources import CLUSTER_PLACEMENTS, WORKS
from pennant_common.kube.resources import LEASES

PHASES = ("rollout", "rest", "restart", "takeover", "churn")
ELECTED = "--leader-elect=true"
STAGES = [
    {"name": "canary", "labelSelector": {"matchLabels": {"zone": "zone-0"}}, "maxConcurrency": "100%"},
    {"name": "others", "maxConcurrency": "100%"},
]
NARROW_CHANGES, NEWEST, REST_SECONDS = 20, 3, 10
HUB_MIB, API_SERVER_MIB = 800, 10 * 1024
# The most that each figure may grow from one size to the next.
GROWTH = {
    "Placing, for each Work": 1.2,
    "Hub CPU for each Work": 1.2,
    "Hub CPU for a status change, one cluster at a time": 2,
    "Hub CPU for a status change, a quarter at a time": 2,
}


class Bench:
    def __init__(self, fleet, hub, crowd, apps, results):
        self.fleet, self.daemon, self.hub = fleet, fleet.hub_daemon, hub
        self.crowd, self.apps, self.results = crowd, apps, results
        self.placements, self.newest_ready = [], None
        self.figures = {what: {} for what in GROWTH}

    def note(self, what, millis):
        self.figures[what][len(self.crowd.names)] = self.results.note(what, millis, "ms")

    async def rollout(self, *, keep):
        """One placement on all members, in two stages. A status change includes the Work that follows it."""
        name, crowd = f"everywhere-{len(self.crowd.names)}", self.crowd
        self.results.note("A PickAll placement is Ready", await self.apps.place(name), "s")
        await self._set_strategy(name, {"stages": STAGES, "rollingUpdate": {"maxUnavailable": 1}})
        await until(lambda: self.apps.revision(name))
        await at_rest(self.daemon)
        idle = await self._idle_share(1)

        async def cost_of(waiting):
            answers, cpu, started = crowd.answers, cpu_seconds(self.daemon), time.monotonic()
            await waiting
            used = cpu_seconds(self.daemon) - cpu - idle * (time.monotonic() - started)
            return used / (crowd.answers - answers) * 1000

        before, begun = self.apps.revision(name), crowd.answers + 2
        await self.apps.change(name)
        await until(lambda: crowd.answers >= begun)
        narrow = await cost_of(until(lambda: crowd.answers >= begun + NARROW_CHANGES))
        self.note("Hub CPU for a status change, one cluster at a time", narrow)
        widening = self._set_strategy(name, {"rollingUpdate": {"maxUnavailable": "25%"}})
        wide = await cost_of(self.apps.until_rolled_out(name, widening, since=before))
        self.note("Hub CPU for a status change, a quarter at a time", wide)
        if not keep:
            await self.apps.remove(name)

    async def fill(self, placements):
        """The last few are placed one by one, to time a new placement on an otherwise idle hub."""
        many = [f"app-{number:04}" for number in range(len(self.placements), placements)]
        many, newest = many[:-NEWEST], many[-NEWEST:]
        meter, tenth = CpuMeter(self.fleet), max(placements // 10, 1)

        async def place(name):
            assert free_memory_gib() > 1, "the machine has run out of memory"
            await self.apps.place(name, policy=SPREAD)
            self.placements.append(name)
            if len(self.placements) % tenth == 0 and meter.elapsed > 30:
                print(f"    {len(self.placements) * EACH:,} Works after {meter.elapsed:.0f} s", flush=True)

        await each(place, many, at_once=2)
        works, used = len(many) * EACH, meter.seconds()
        self.note("Placing, for each Work", meter.elapsed / works * 1000)
        self.note("Hub CPU for each Work", used.pop("hub") / works * 1000)
        for part, seconds in used.items():
            self.results.note(f"CPU of the {part} for each Work", seconds / works * 1000, "ms")
        self.newest_ready = statistics.median([await self.apps.place(n, policy=SPREAD) for n in newest])
        self.placements += newest
        self.results.note("A new placement is Ready on 100 members", self.newest_ready, "s")

    def memory(self):
        plane, check = self.fleet.hub.plane, self.results.check
        check(
            f"Memory of the hub, with {len(self.placements) * EACH:,} Works",
            self.daemon.memory_mib(),
            HUB_MIB,
            "MiB",
        )
        check("Memory of the hub's API server", memory_mib(plane.api_server), API_SERVER_MIB, "MiB")
        stored = (plane.folder / "etcd-data/member/snap/db").stat().st_size
        self.results.note("Size of etcd's file", stored / 2**20, "MiB")

    async def rest(self):
        await at_rest(self.daemon)
        passes, beats = self._passes(), len(self.crowd.beats)
        self.results.note("Hub CPU at rest, of one core", await self._idle_share(REST_SECONDS) * 100, "%")
        beats = len(self.crowd.beats) - beats
        assert beats >= len(self.crowd.names) * REST_SECONDS / HEARTBEAT_SECONDS / 3, (
            f"only {beats} heartbeats"
        )
        self.results.check(f"Placements that {beats} heartbeats reconciled", self._passes() - passes, 0)

    async def restart(self):
        """The baseline is taken in between, so that the hub takes no CPU from it."""
        await asyncio.to_thread(self.daemon.stop)
        try:
            limit = statistics.median([await self._directly(name) for name in self.placements[-NEWEST:]])
            self.results.note("Baseline: the writes of a placement on 100 members", limit, "s")
            if self.newest_ready:
                self.results.check(
                    "A new placement is Ready on 100 members", self.newest_ready, 2 * limit, "s"
                )
        finally:
            self.daemon.start(wait=False)
        await self._resume("a restart", self.daemon, time.monotonic(), None)

    async def takeover(self):
        """The leader dies at the worst moment, just after it has renewed its Lease."""
        self.daemon.process.check_running()
        standby, started = Standby(self.fleet.hub.plane), time.monotonic()
        standby.daemon.define([ELECTED])
        standby.start(wait=False)
        await asyncio.to_thread(standby.daemon.wait_until_ready, timeout=600)
        self.results.note("A standby is ready after", time.monotonic() - started, "s")
        await at_rest(standby)
        self.results.note("Memory of the standby", standby.memory_mib(), "MiB")
        last = await self._leader_lease()
        while await self._leader_lease() == last:
            await asyncio.sleep(0.05)
        died = time.monotonic()
        self.daemon.kill()
        self.daemon = standby
        await self._resume("the leader's death", standby, died, 20)

    async def churn(self, minutes):
        """Edits one placement after another without a break. Memory should level off."""
        placements, started, rollouts, memory = itertools.cycle(self.placements), time.monotonic(), 0, []
        for tenth in range(1, 11):
            while time.monotonic() < started + minutes * 6 * tenth:
                await self.apps.edit(next(placements))
                rollouts += 1
            memory.append(
                self.results.note(f"Memory after {rollouts} rollouts", self.daemon.memory_mib(), "MiB")
            )
        most = min(memory[4] * 1.05, HUB_MIB)
        self.results.check("Memory at the end, within 5% of halfway", memory[-1], most, "MiB")

    def growth(self):
        for what, by_size in self.figures.items():
            for small, large in itertools.pairwise(by_size):
                ratio = by_size[large] / by_size[small]
                self.results.check(f"{what}, {small:,} to {large:,}", ratio, GROWTH[what], "x")

    async def _resume(self, event, daemon, since, most):
        """Edits the placement that the hub lists last, and so would reach last in a resync."""
        name, answers, results = max(self.placements), self.crowd.answers, self.results
        revision, before = self.apps.revision(name), await asyncio.to_thread(requests_to, self.fleet.hub)
        await self.apps.change(name)
        await until(lambda: self.crowd.answers > answers or daemon.process.check_running(), 600)
        what, seconds = f"After {event}, an edit is on its way", time.monotonic() - since
        results.check(what, seconds, most, "s") if most else results.note(what, seconds, "s")
        await self.apps.until_rolled_out(name, asyncio.sleep(0), since=revision)
        results.note("That edit is Ready on 100 members", time.monotonic() - since, "s")
        await at_rest(daemon)
        results.note("The hub has checked every placement, and is at rest", time.monotonic() - since, "s")
        ready = daemon.metric("pennant_placements", state="ready")
        assert ready >= len(self.placements), f"the hub counts only {ready} placements as ready"
        requests = await asyncio.to_thread(requests_to, self.fleet.hub) - before
        written = writes({key: n for key, n in requests.items() if key[1] == "works"})
        results.check("Other Works that it wrote", written - EACH, 0)
        results.check("Memory of that hub", daemon.memory_mib(), HUB_MIB, "MiB")

    async def _directly(self, name):
        """Seconds to write as many Works like its own, and their status, in a namespace of no member."""
        found = await self.hub.get(CLUSTER_PLACEMENTS, name)
        namespace = names.cluster_namespace(found["status"]["placementStatuses"][0]["clusterName"])
        (work,) = await self.hub.list(WORKS, namespace, labels=f"{names.PLACEMENT}={name}")

        async def write(number):
            copy = {"metadata": {"name": f"copy-{number}", "namespace": "default"}, "spec": work["spec"]}
            await self.crowd.answer_directly(await self.hub.create(WORKS, copy))

        started = time.monotonic()
        await each(write, range(EACH))
        elapsed = time.monotonic() - started
        await each(lambda number: self.hub.delete(WORKS, f"copy-{number}", "default"), range(EACH))
        return elapsed

    async def _set_strategy(self, name, strategy):
        await self.hub.patch(CLUSTER_PLACEMENTS, name, "", {"spec": {"strategy": strategy}})

    async def _leader_lease(self):
        return (await self.hub.get(LEASES, "pennant-hub", names.SYSTEM_NAMESPACE))["spec"]

    async def _idle_share(self, seconds):
        cpu = cpu_seconds(self.daemon)
        await asyncio.sleep(seconds)
        return (cpu_seconds(self.daemon) - cpu) / seconds

    def _passes(self):
        return self.daemon.metric("controller_runtime_reconcile_total", controller="placement")


async def measure(fleet, results, options):
    async with connect(fleet.hub.kubeconfig) as hub, Crowd(hub) as crowd, Apps(hub) as apps:
        bench, largest = Bench(fleet, hub, crowd, apps, results), max(options.members)
        for members in sorted(options.members):
            placements = members * options.works_per_member // EACH
            results.heading(
                f"{members:,} simulated members, {placements:,} placements, {placements * EACH:,} Works"
            )
            with results.phase("joining"):
                await crowd.grow_to(members)
                await at_rest(bench.daemon)
            if "rollout" not in options.without:
                with results.phase("rollout"):
                    await bench.rollout(keep=members == largest)  # deleting a placement lists all Works
            with results.phase("placing"):
                await bench.fill(placements)
            with results.phase("memory"):
                bench.memory()
        results.heading("Growth with the number of members")
        bench.growth()
        for name in ("rest", "restart", "takeover", "churn"):
            if name not in options.without:
                results.heading(name.capitalize())
                with results.phase(name):
                    await (bench.churn(options.churn_minutes) if name == "churn" else getattr(bench, name)())
        results.note(
            "Most memory that the API server has had",
            memory_mib(fleet.hub.plane.api_server, peak=True),
            "MiB",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--members", type=int, nargs="+", default=[100, 1000], help="sizes to measure at")
    parser.add_argument("--works-per-member", type=int, default=100)
    parser.add_argument("--churn-minutes", type=float, default=20)
    parser.add_argument("--without", nargs="+", choices=PHASES, default=[], help="phases to leave out")
    options, results = parser.parse_args(), Results("Large fleet: a real hub, and simulated members")
    steps = [b - a for a, b in itertools.pairwise([0, *sorted(options.members)])]
    if min(options.members) < EACH or min(steps) * options.works_per_member <= NEWEST * EACH:
        parser.error(f"each size needs {EACH} members or more, and must add {NEWEST + 1} placements or more")
    os.environ.setdefault("GOGC", "100")  # Go's default, where a sandbox trades memory for speed
    with bare_fleet(members=0, hub_flags=[ELECTED]) as fleet:
        uvloop.run(measure(fleet, results, options))
    results.exit()
