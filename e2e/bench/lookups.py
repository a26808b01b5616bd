"""How long members take to answer `pennant get pods`. Run with `python -m e2e.bench.lookups`.

The command's start is left out: the time runs from its first request to its last answer. Each simulated
member runs the agent's own code for lookups, in this process, and reads the one real member.
"""

import asyncio
import statistics
import time
from contextlib import aclosing
from types import SimpleNamespace

from e2e.bench.measuring import Results, at_rest, bare_fleet
from e2e.support.crowd import Crowd, connect
from e2e.support.objects import manifest, namespace, opened_namespace, pod_template
from e2e.support.waiting import eventually
from e2e.tenancy.teams import binding
from pennant_agent.lookups.answers import Answerer
from pennant_agent.lookups.service import LookupService
from pennant_cli.inspection.client import Asker
from pennant_common.api.lookup import Question
from pennant_common.kube.discovery import Discovery

PODS, SIMULATED, RUNS = 10, 100, 5
QUESTION = Question(view="Table", namespace="shop")
ALL_OPEN = SimpleNamespace(is_opened=lambda namespace: True)


async def seconds_to_ask(kubeconfig, count, named=(), selector=""):
    async with connect(kubeconfig) as hub:
        started, answers = time.monotonic(), []
        asker = await Asker.connect(hub)
        audience = await asker.audience(QUESTION, named, selector)
        async with aclosing(asker.ask(QUESTION, audience, timeout=60)) as batches:
            async for batch in batches:
                answers += [reply.answer for reply in batch]
    elapsed = time.monotonic() - started
    assert [len(answer.rows) for answer in answers] == [PODS] * count, {each.message for each in answers}
    return elapsed


async def measure(fleet, team, results):
    async def median(*arguments, **options):
        await at_rest(fleet.hub_daemon)
        return statistics.median([await seconds_to_ask(*arguments, **options) for _ in range(RUNS)])

    admin = fleet.hub.kubeconfig
    results.check("one member, for an admin", await median(admin, 1, ["member-1"]), 0.5, "s")
    results.check("one member, for a team", await median(team, 1, ["member-1"]), 0.5, "s")
    async with connect(admin) as hub, connect(fleet.members[0].kubeconfig) as member, Crowd(hub) as crowd:
        await crowd.grow_to(SIMULATED)
        answerers = {n: Answerer(member, Discovery(member), ALL_OPEN, enabled=True) for n in crowd.names}
        agents = [asyncio.create_task(LookupService(hub, *each).run()) for each in answerers.items()]
        for who, kubeconfig in (("an admin", admin), ("a team", team)):
            seconds = await median(kubeconfig, SIMULATED, selector="zone")
            results.check(f"{SIMULATED} simulated members, for {who}", seconds, 3, "s")
        for agent in agents:
            agent.cancel()
        await asyncio.wait(agents)


def main():
    results = Results(f"pennant get pods, with {PODS} pods on each member. Median of {RUNS} runs")
    with bare_fleet(1) as fleet:
        [member] = fleet.members
        member.apply(namespace("shop"))
        eventually(lambda: member.get("ServiceAccount", "default", "shop"))
        for number in range(PODS):
            member.create(manifest("v1", "Pod", f"web-{number}", "shop", spec=pod_template("web")["spec"]))
        account = manifest("v1", "ServiceAccount", "team", "shop")
        # No controller on this hub would add Pennant's rules to the role view.
        roles = binding("team", "shop", "pennant-view"), binding("team", "shop", "system:aggregate-to-view")
        fleet.hub.apply(opened_namespace("shop"), account, *roles)
        asyncio.run(measure(fleet, fleet.hub.as_service_account("shop", "team").kubeconfig, results))
    results.exit()


if __name__ == "__main__":
    main()
