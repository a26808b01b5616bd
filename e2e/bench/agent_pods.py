"""An agent's memory beside many pods: `python -m e2e.bench.agent_pods [--pods 20000]`.

One real API server, with no controllers, is both hub and member. Nodes and pods are only objects.
"""

import asyncio
import tempfile
import time
from pathlib import Path

import click

from e2e.support.fleet import Fleet
from e2e.support.objects import manifest
from e2e.support.reaper import reaping
from e2e.support.waiting import eventually
from pennant_cli.sandbox import startup
from pennant_cli.sandbox.control_plane import ClusterSpec, ControlPlane
from pennant_cli.sandbox.folder import Sandbox
from pennant_cli.sandbox.kubeconfig import merge_kubeconfigs
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.resources import NODES, PODS

TARGET_MIB = 100
PODS_A_NODE = 100
WRITERS = 8
# Neither has a bearing on the agent, and both slow the creation of pods.
QUICK_WRITES = ("--disable-admission-plugins=ServiceAccount", "--enable-priority-and-fairness=false")


def node(number):
    offered = {"cpu": "64", "memory": "256Gi", "pods": "110"}
    status = {
        "capacity": offered,
        "allocatable": offered,
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    labels = {f"example.com/setting-{n}": "value" for n in range(20)}
    labels |= {
        "kubernetes.io/hostname": f"node-{number}",
        "zone": f"zone-{number % 3}",
        "pool": f"pool-{number % 4}",
    }
    return manifest("v1", "Node", f"node-{number}", labels=labels, status=status)


def pod(number):
    """One of 500 apps, each with its own requests."""
    app = number % 500
    container = {
        "name": "app",
        "image": f"example.invalid/app-{app}:1",
        "env": [{"name": f"SETTING_{n}", "value": f"{number}-{'x' * 300}"} for n in range(6)],
        "resources": {"requests": {"cpu": f"{10 + app}m", "memory": f"{64 + app}Mi"}},
    }
    spec = {"nodeName": f"node-{number // PODS_A_NODE}", "containers": [container]}
    return manifest("v1", "Pod", f"app-{app}-{number}", "default", labels={"app": f"app-{app}"}, spec=spec)


async def create(kubeconfig, resource, objects):
    async def write(client):
        for obj in objects:
            await client.create(resource, obj, metadata_only=True)

    async with Client(Credentials.load(kubeconfig)) as client:
        await asyncio.gather(*(write(client.unthrottled(60)) for _ in range(WRITERS)))


def start(folder):
    sandbox = Sandbox(folder)
    sandbox.claim([])
    ControlPlane.create(sandbox.hub.folder, ClusterSpec(api_server_flags=QUICK_WRITES)).start()
    merge_kubeconfigs(sandbox.kubeconfig, [sandbox.hub.kubeconfig])
    startup.install_hub(sandbox, ["--cluster-status-update-frequency=1s"])
    return Fleet(sandbox)


def measure(fleet, pods):
    """Gives the agent's peak memory."""
    agent, member = fleet.join(fleet.hub, "big"), fleet.hub

    def show(stage, counted):
        def is_counted():
            summary = member.get("MemberCluster", "big")["status"].get("resourceSummary", {})
            return int(summary.get("allocated", {}).get("pods", 0)) == counted

        eventually(is_counted, 180)
        status = Path(f"/proc/{agent.process.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) / 1024
        click.echo(f"{stage:<44} {agent.memory_mib():4.0f} MiB, peak {peak:4.0f} MiB")
        return peak

    show("no pods", 0)
    agent.stop()
    asyncio.run(create(member.kubeconfig, NODES, map(node, range(pods // PODS_A_NODE))))
    asyncio.run(create(member.kubeconfig, PODS, map(pod, range(pods))))
    started = time.monotonic()
    agent.start()
    show(f"{pods} pods on {pods // PODS_A_NODE} nodes", pods)
    click.echo(f"{'  counted, from the start of the agent, in':<44} {time.monotonic() - started:4.0f} s")

    agent.pause()  # so that only a new list can show it the next pod
    member.restart_api_server()
    member.create(pod(pods))
    agent.resume()
    return show("listed again, after an API server restart", pods + 1)


@click.command()
@click.option("--pods", type=click.IntRange(100, 100_000), default=20_000, show_default=True)
def main(pods):
    with tempfile.TemporaryDirectory() as folder, reaping(folder):
        peak = measure(start(Path(folder)), pods)
    if peak >= TARGET_MIB:
        raise click.ClickException(f"the agent took {peak:.0f} MiB, and the target is under {TARGET_MIB}")


if __name__ == "__main__":
    main()
