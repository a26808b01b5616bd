"""The process that plays the nodes and the storage driver of each member whose kubeconfig it is given."""

import asyncio
import sys
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from pennant_cli.sandbox.simulation import logs, nodes, pods, volumes
from pennant_common.kube import resources
from pennant_common.kube.client import Client, PatchType
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.errors import AlreadyExists, NotFound
from pennant_common.kube.informer import Informer, WatchTiming
from pennant_common.kube.objects import Key, Obj, key_of, name_of, namespace_of, resource_version_of, uid_of
from pennant_common.runtime.controller import Controller, Result
from pennant_common.runtime.logs import configure_logging

_NAME = "simulated-nodes"


class Simulator:
    def __init__(self, client: Client, pki: Path) -> None:
        self._client, self._pki = client, pki

    async def run(self) -> None:
        heartbeats = Controller("leases", self._renew_lease, longest_retry=30)
        for node in nodes.NODES:
            heartbeats.enqueue(node)
        async with (
            self._client,
            logs.serving_logs(self._client, self._pki) as port,
            asyncio.TaskGroup() as group,
        ):
            endpoints = Controller("endpoints", partial(self._publish_endpoint, port), longest_retry=2)
            for node in nodes.NODES:
                endpoints.enqueue(node)
            group.create_task(endpoints.run())
            group.create_task(heartbeats.run())
            group.create_task(self._follow(resources.PODS, self._run_pod, "spec.nodeName!="))
            group.create_task(self._follow(resources.PERSISTENT_VOLUME_CLAIMS, self._provision))
            group.create_task(self._follow(resources.PERSISTENT_VOLUMES, self._reclaim))

    async def _follow(
        self, resource: resources.Resource, act: Callable[[Obj], Awaitable[None]], fields: str = ""
    ) -> None:
        informer = Informer(self._client, resource, fields=fields, timing=WatchTiming(longest_retry=2))

        async def reconcile(key: Key) -> None:
            if obj := informer.get(key):
                with suppress(NotFound):  # deleted meanwhile
                    await act(obj)

        controller = Controller(resource.plural, reconcile, longest_retry=2)
        controller.watch(informer, lambda obj: [key_of(obj)])
        async with informer:
            await controller.run()

    async def _run_pod(self, pod: Obj) -> None:
        if pod["spec"]["nodeName"] not in nodes.NODES:
            return
        where = resources.PODS, name_of(pod), namespace_of(pod)
        now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        if status := pods.status_change(pod, now):
            patch = {"metadata": {"resourceVersion": resource_version_of(pod)}, "status": status}
            await self._client.patch(*where, patch, type=PatchType.STRATEGIC, subresource="status")
            for event in pods.warnings(pod, now):
                await self._client.create(resources.EVENTS, event)
        elif pod["metadata"].get("deletionGracePeriodSeconds"):
            await self._client.delete(*where, uid=uid_of(pod), grace_seconds=0)

    async def _provision(self, claim: Obj) -> None:
        if volume := volumes.volume_for(claim):
            with suppress(AlreadyExists):
                await self._client.create(resources.PERSISTENT_VOLUMES, volume)

    async def _reclaim(self, volume: Obj) -> None:
        if volumes.is_spent(volume):
            await self._client.delete(resources.PERSISTENT_VOLUMES, name_of(volume), uid=uid_of(volume))

    async def _publish_endpoint(self, port: int, node: str) -> None:
        with suppress(NotFound):
            await self._client.patch(
                resources.NODES, node, "", nodes.endpoint(logs.ADDRESS, port), subresource="status"
            )

    async def _renew_lease(self, node: str) -> Result:
        lease = nodes.lease(node, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"))
        await self._client.apply(resources.LEASES, lease, field_manager=_NAME, force=True)
        return Result(after=nodes.LEASE_RENEWAL_SECONDS)


async def simulate(kubeconfigs: Sequence[str]) -> None:
    async with asyncio.TaskGroup() as group:
        for kubeconfig in kubeconfigs:
            client = Client(Credentials.load(kubeconfig), user_agent=_NAME, qps=0)
            group.create_task(Simulator(client, Path(kubeconfig).with_name("pki")).run())


if __name__ == "__main__":
    configure_logging("info")
    asyncio.run(simulate(sys.argv[1:]))
