"""One hub and three members take 100 apps, beside a baseline that applies the same objects directly."""

import argparse
import asyncio
import statistics
from collections import Counter
from contextlib import AsyncExitStack

import uvloop

from e2e.bench.apps import STRATEGY, app, apply
from e2e.bench.measuring import CpuMeter, Lookout, Results, at_rest, bare_fleet, requests_to, writes
from e2e.support import objects
from e2e.support.crowd import connect, each
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, dig
from pennant_common.kube.resources import CONFIG_MAPS, DEPLOYMENTS, NAMESPACES, SERVICES

APPS, EDITS, GATHERING_MILLIS = 100, 20, 20
PHASES = ("repair", "idle")


class Bench:
    def __init__(self, fleet, hub, members):
        self.fleet, self.hub, self.members = fleet, hub, members
        self.present, self.cpu = Counter(), {}
        self.flags = [Informer(member, CONFIG_MAPS, transform=_flags) for member in members]
        others = [
            Informer(member, resource, metadata_only=True, transform=lambda obj: (_owner(obj),))
            for member in members
            for resource in (NAMESPACES, DEPLOYMENTS, SERVICES)
        ]
        for informer in (*self.flags, *others):
            informer.on_change(lambda old, new: old is None and new and self.present.update([new[0]]))
        self.lookout = Lookout([*self.flags, *others])

    async def counted(self, measure):
        """The result, and the requests to the hub and to all members until the daemons are at rest."""
        clusters = [self.fleet.hub, *self.fleet.members]
        before = [requests_to(cluster) for cluster in clusters]
        meter, result = CpuMeter(self.fleet), await measure
        await at_rest(*self.fleet.daemons)
        self.cpu = meter.seconds()
        hub, *members = (requests_to(cluster) - old for cluster, old in zip(clusters, before, strict=True))
        return result, hub, sum(members, Counter())

    async def create(self, way):
        async def one(number):
            name = f"{way}-{number}"
            for client in [self.hub, *self.members] if way == "direct" else [self.hub]:
                for obj in app(name):
                    await apply(client, obj)
            if way == "placed":
                await apply(self.hub, objects.placement(name, strategy=STRATEGY))

        return await self.lookout.time(each(one, range(APPS)), lambda: self.present[way] >= APPS * 4 * 3)

    async def edit(self, way):
        async def one(name):
            await apply(self.hub, app(name, "1")[-1])
            if way == "direct":
                await asyncio.gather(*(apply(member, app(name, "1")[-1]) for member in self.members))

        return await self._median(way, one, lambda key: all(flags.get(key)[1] == "1" for flags in self.flags))

    async def repair(self, how):
        member, flags = self.members[0], self.flags[0]
        before = {key: flags.get(key) for key in flags.keys()}  # noqa: SIM118

        async def one(name):
            if how == "deleted":
                await member.delete(CONFIG_MAPS, "web", name)
            else:
                await member.patch(CONFIG_MAPS, "web", name, {"data": {"key": "drifted"}})

        def is_repaired(key):
            found = flags.get(key)
            return found is not None and found[1] == "1" and found != before[key]

        return await self._median("placed", one, is_repaired)

    async def _median(self, way, action, is_done):
        seconds = []
        for name in (f"{way}-{number}" for number in range(EDITS)):
            seconds.append(await self.lookout.time(action(name), lambda n=name: is_done(Key(n, "web"))))
            await asyncio.sleep(0.15)
        return statistics.median(seconds) * 1000


def _owner(obj):
    return (obj["metadata"].get("namespace") or obj["metadata"]["name"]).partition("-")[0]


def _flags(obj):
    return _owner(obj), dig(obj, "data", "key"), obj["metadata"]["resourceVersion"]


async def place_and_edit(bench, results, *, with_cpu):
    """Gives the figures of one run by name, target and unit, and the baseline of an edit."""
    figures = {}

    async def timed(what, measure, unit, scale=1):
        took, on_hub, on_members = await bench.counted(measure)
        results.note(what, took, unit)
        for part, seconds in bench.cpu.items() if with_cpu else ():
            results.note(f"    CPU of the {part}", seconds * scale, unit)
        return took, on_hub, on_members

    limit, on_hub, _ = await timed("Baseline: all 1,200 objects on members", bench.create("direct"), "s")
    results.note("Baseline: hub writes", writes(on_hub))
    seconds, on_hub, _ = await timed("All 1,200 objects on members", bench.create("placed"), "s")
    figures["All 1,200 objects on members", 1.8, "x"] = seconds / limit
    figures["Hub writes for that, all included", 2000, ""] = writes(on_hub)

    limit, _, _ = await timed(
        "Baseline: one edit on all members, p50", bench.edit("direct"), "ms", 1000 / EDITS
    )
    millis, on_hub, on_members = await timed(
        "One edit on all members, p50", bench.edit("placed"), "ms", 1000 / EDITS
    )
    figures["One edit, p50, beyond its 20 ms of gathering", 2, "x"] = (millis - GATHERING_MILLIS) / limit
    figures["Hub writes for an edit, without Leases", 9, ""] = writes(on_hub, but=["leases"]) / EDITS
    figures["Member writes for an edit, without Leases", 3, ""] = writes(on_members, but=["leases"]) / EDITS
    fleet = bench.fleet
    figures["Memory of the hub", 100, "MiB"] = fleet.hub_daemon.memory_mib()
    figures["Memory of an agent", 80, "MiB"] = max(fleet.agent(m).memory_mib() for m in fleet.members)
    return figures, limit


async def run(fleet, results, figures, phases, *, with_cpu):
    async with AsyncExitStack() as stack:
        clusters = [fleet.hub, *fleet.members]
        hub, *members = [await stack.enter_async_context(connect(c.kubeconfig)) for c in clusters]
        bench = Bench(fleet, hub, members)
        await stack.enter_async_context(bench.lookout)
        await at_rest(*fleet.daemons)
        found, edit_limit = await place_and_edit(bench, results, with_cpu=with_cpu)
        for key, value in found.items():
            figures.setdefault(key, []).append(value)
        for how in ("deleted", "changed") if "repair" in phases else ():
            results.check(f"Repair of a {how} object, median", await bench.repair(how), edit_limit, "ms")
        if "idle" in phases:
            await at_rest(*fleet.daemons)
            _, on_hub, on_members = await bench.counted(asyncio.sleep(59))
            results.check("Idle requests a minute, hub", on_hub.total(), 60)
            results.check("Idle requests a minute, all members", on_members.total(), 85)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="each has a new fleet")
    parser.add_argument("--without", nargs="+", choices=PHASES, default=[], help="phases to leave out")
    parser.add_argument("--cpu", action="store_true", help="also show where the CPU time goes")
    options, results, figures = (
        parser.parse_args(),
        Results("Small fleet: a hub, three members, 100 apps"),
        {},
    )
    for number in range(1, options.runs + 1):
        results.heading(f"Run {number} of {options.runs}")
        phases = set(PHASES) - set(options.without) if number == options.runs else ()
        with results.phase(f"run {number}"), bare_fleet(members=3) as fleet:
            uvloop.run(run(fleet, results, figures, phases, with_cpu=options.cpu))
    results.heading("Medians of the runs")
    for (what, most, unit), values in figures.items():
        results.check(what, statistics.median(values), most, unit)
    results.exit()
