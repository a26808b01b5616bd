"""The bytes that etcd stores for one changed key in a large placement, on three real members."""

import argparse
import asyncio
import random
import statistics
import time
from collections import Counter

import uvloop

from e2e.bench.measuring import Results, at_rest, bare_fleet
from e2e.chaos.witness import Witness
from e2e.support import objects
from e2e.support.crowd import connect, each
from e2e.support.waiting import eventually
from pennant_common.kube.resources import CONFIG_MAPS

MOST_KIB = 1000
STRATEGY = {"rollingUpdate": {"maxUnavailable": "100%"}}


def settings(name, number, edition=0):
    """About 1 KiB of JSON. Its data is random, so compression gains little."""
    data = {f"key-{n}": random.Random(f"{number}/{n}").randbytes(100).hex() for n in range(4)}
    return objects.config_map(f"settings-{number}", name, data | {"edition": str(edition)})


class Meter:
    """Adds up each value that a cluster's etcd stores, by resource. Leases tick with or without an edit."""

    def __init__(self, cluster):
        self.bytes, self._counts = Counter(), False
        self._witness = Witness(cluster.plane, "/registry/", self._add)
        self._counts = True

    def _add(self, key, value, revision):
        resource = next(step for step in key.split("/")[2:] if "." not in step)
        if self._counts and not resource.endswith("leases"):
            self.bytes[resource] += len(key) + len(value or b"")

    def take(self):
        revision = self._witness.present_revision()
        eventually(lambda: self._witness.revision >= revision)
        taken, self.bytes = self.bytes, Counter()
        return taken

    def close(self):
        self._witness.close()


async def fill(fleet, name, count):
    """With the Namespace, and the object that is added at the end, there are `count`."""
    async with connect(fleet.hub.kubeconfig) as hub:
        await each(lambda number: hub.create(CONFIG_MAPS, settings(name, number)), range(count - 2))


def measure(fleet, results, count, edits):
    """Gives the mean KiB of an edit on the hub."""
    name = f"objects-{count}"
    results.heading(f"{count:,} objects")
    fleet.hub.apply(objects.namespace(name))
    uvloop.run(fill(fleet, name, count))
    fleet.hub.apply(objects.placement(name, strategy=STRATEGY))
    revision = int(fleet.wait_until_ready(name, 600)["status"]["observedResourceIndex"])
    asyncio.run(at_rest(*fleet.daemons))
    meters = [Meter(cluster) for cluster in (fleet.hub, *fleet.members)]

    def cost(obj):
        nonlocal revision
        revision, started = revision + 1, time.monotonic()
        fleet.hub.apply(obj)
        eventually(
            lambda: fleet.wait_until_ready(name)["status"]["observedResourceIndex"] == str(revision), 60
        )
        seconds = time.monotonic() - started
        asyncio.run(at_rest(*fleet.daemons))
        on_hub, *on_members = (meter.take() for meter in meters)
        return on_hub, sum(on_members, Counter()), seconds

    try:
        chosen = random.Random(1).sample(range(count - 2), edits)
        on_hub, on_members, seconds = zip(*(cost(settings(name, n, 1)) for n in chosen), strict=True)
        added, added_on_members, _ = cost(settings(name, count))
    finally:
        for meter in meters:
            meter.close()
    mean = statistics.mean(each.total() for each in on_hub) / 1024
    results.note(f"Stored on the hub for one changed key, mean of {edits}", mean, "KiB")
    for resource, size in sum(on_hub, Counter()).most_common(4):
        results.note(f"  of that, {resource}", size / edits / 1024, "KiB")
    results.check("The largest of those edits", max(each.total() for each in on_hub) / 1024, MOST_KIB, "KiB")
    results.note("Stored on all members, mean", sum(on_members, Counter()).total() / edits / 1024, "KiB")
    results.check("  of that, AppliedWorks", sum(on_members, Counter())["appliedworks"] / 1024, 0, "KiB")
    results.note("Ready again after, median", statistics.median(seconds), "s")
    results.check("Stored on the hub for one new object", added.total() / 1024, MOST_KIB, "KiB")
    results.note("Stored on all members for it", added_on_members.total() / 1024, "KiB")
    return mean


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[3000, 10_000], help="numbers of objects")
    parser.add_argument("--edits", type=int, default=10)
    options = parser.parse_args()
    results, counts = Results("What etcd stores for one edit, on three members"), options.counts
    with bare_fleet(members=3) as fleet:
        means = [measure(fleet, results, count, options.edits) for count in counts]
    if len(means) > 1:
        results.check(f"Growth from {counts[0]:,} to {counts[-1]:,} objects", means[-1] / means[0], 2, "x")
    results.exit()
