"""One agent takes 1,000 objects in one placement, and another takes 10,000."""

import uvloop

from e2e.bench.apps import apply
from e2e.bench.measuring import Lookout, Results, at_rest, bare_fleet
from e2e.support import objects
from e2e.support.crowd import connect, each
from pennant_common.api.resources import CLUSTER_PLACEMENTS
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key


async def place(fleet, member, count):
    """Seconds until the placement is Ready, and the MiB that the agent has gained."""
    name, agent = f"objects-{count}", fleet.agent(member)
    async with connect(fleet.hub.kubeconfig) as hub:
        await apply(hub, objects.namespace(name))
        await each(lambda n: apply(hub, objects.config_map(f"settings-{n}", name)), range(count - 1))
        await at_rest(*fleet.daemons)
        before = agent.memory_mib()
        ready = Informer(hub, CLUSTER_PLACEMENTS, transform=lambda found: objects.is_true(found, "Ready"))
        async with Lookout([ready]) as lookout:
            placing = apply(hub, objects.placement(name, on=[member]))
            seconds = await lookout.time(placing, lambda: ready.get(Key("", name)))
    return seconds, agent.memory_mib() - before


if __name__ == "__main__":
    results = Results("One agent, with one placement of many ConfigMaps")
    with bare_fleet(members=2) as fleet:
        seconds, memory = uvloop.run(place(fleet, "member-1", 1000))
        results.note("1,000 objects: Ready after", seconds, "s")
        results.note("1,000 objects: memory that the agent gained", memory, "MiB")
        more_seconds, more_memory = uvloop.run(place(fleet, "member-2", 10_000))
        results.check("10,000 objects: Ready after", more_seconds, 10 * seconds, "s")
        results.check("10,000 objects: memory that the agent gained", more_memory, 10 * memory, "MiB")
    results.exit()
