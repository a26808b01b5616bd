"""One PickN decision with topology spread over 1,000 clusters, in memory."""

import pickle
import random
import statistics
import timeit
import tracemalloc
from dataclasses import replace
from decimal import Decimal

from e2e.bench.measuring import Results
from e2e.support.node_sets import node, pod_spec, view_of_nodes
from pennant_common.api.policy import Policy
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.schedule.request import Request
from pennant_hub.placement.plan.schedule.scheduler import schedule
from pennant_hub.placement.revisions.pods import Need, pod_of

CPU = "pennant.dev/available-cpu"
FLEET = {
    f"cluster-{n}": ClusterView(
        f"cluster-{n}",
        labels={"env": "prod", "region": f"region-{n % 10}", "zone": f"zone-{n % 30}"},
        joined=True,
        ready=True,
        properties={CPU: Decimal(n * 7 % 200)},
    )
    for n in range(1000)
}
AFFINITY = {
    "requiredDuringSchedulingIgnoredDuringExecution": {
        "clusterSelectorTerms": [{"labelSelector": {"matchLabels": {"env": "prod"}}}]
    },
    "preferredDuringSchedulingIgnoredDuringExecution": [
        {"weight": 50, "preference": {"propertySorter": {"name": CPU, "sortOrder": "Descending"}}}
    ],
}


def with_nodes():
    """Each cluster has 100 nodes with differing room, in three zones and four pools, one of them tainted."""
    rng, batch = random.Random(0), [{"key": "batch", "effect": "NoSchedule"}]

    def one(n):
        labels = {"zone": f"zone-{n % 3}", "pool": f"pool-{n % 4}"} | {
            f"example.com/a-{k}": "b" for k in range(20)
        }
        free = f"{rng.randrange(8000)}m", f"{rng.randrange(32_000)}Mi", rng.randint(1, 110)
        return node(f"n{n}", *free, labels, batch * (n % 4 == 0))

    kinds = [view_of_nodes("a", list(map(one, range(100)))).capacity for _ in range(100)]
    copies = (pickle.loads(pickle.dumps(kinds[n % len(kinds)])) for n in range(len(FLEET)))
    return {name: replace(cluster, capacity=next(copies)) for name, cluster in FLEET.items()}


def kib_a_member(fleet):
    tracemalloc.start()
    copies = pickle.loads(pickle.dumps([cluster.capacity for cluster in fleet.values()]))
    size, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return size / len(copies) / 1024


def millis_to_pick(number, fleet=FLEET, demand=()):
    policy = {
        "placementType": "PickN",
        "numberOfClusters": number,
        "affinity": {"clusterAffinity": AFFINITY},
        "topologySpreadConstraints": [{"topologyKey": "region"}, {"topologyKey": "zone"}],
    }
    request = Request("app", Policy.parse(policy), demand=lambda _: demand)
    assert len(schedule(request, fleet).selected) == number
    return statistics.median(timeit.repeat(lambda: schedule(request, fleet), number=1, repeat=51)) * 1000


if __name__ == "__main__":
    results = Results(
        "Scheduler: PickN over 1,000 clusters, with affinity, a sorter and two spread constraints"
    )
    for number in (10, 100):
        results.check(f"Choosing {number}, median", millis_to_pick(number), 20, "ms")
    results.heading("With the fit counted node by node")
    fleet, selector = with_nodes(), {"pool": "pool-1"}
    for what, spec, replicas in (
        ("3 small pods", pod_spec("500m", "1Gi"), 3),
        ("3 large pods that select a pool", pod_spec(5, "16Gi", nodeSelector=selector), 3),
        ("pods that fit nowhere", pod_spec(9), 1),
    ):
        demand = (Need("web", (pod_of(spec),), replicas),)
        results.check(f"Choosing 10, for {what}, median", millis_to_pick(10, fleet, demand), 30, "ms")
    results.note("Memory of one member's summary in the hub's cache", kib_a_member(fleet), "KiB")
    results.exit()
