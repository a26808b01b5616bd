"""The hub's reader of kinds runs in this process, so that the test can hold back its watch of CRDs."""

import asyncio
from types import SimpleNamespace

from e2e.kinds.pools import SCALE
from e2e.support.objects import custom_kind, manifest
from pennant_common.kube.client import Client
from pennant_common.kube.credentials import Credentials
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.informer import Informer
from pennant_common.kube.resources import NAMESPACES
from pennant_hub.placement.revisions.selection.kinds import Kinds


async def kinds_with_stopped_watches(client):
    informers = [no_profiles := Informer(client, NAMESPACES, labels="example.com/none")]
    manager = SimpleNamespace(
        add_informer=lambda each, **_: informers.append(each), add_task=lambda *_, **__: None
    )
    hub = SimpleNamespace(client=client, discovery=Discovery(client), manager=manager, profiles=no_profiles)
    kinds = Kinds(hub, lambda: None)
    for informer in informers:
        async with informer:
            await informer.wait_synced(30)
    return kinds


def test_a_kind_is_never_served_without_what_its_crd_says(control_plane, name):
    group = f"{name}.example.com"

    async def record_once_served():
        client = Client(Credentials.load(control_plane.kubeconfig))
        try:
            kinds = await kinds_with_stopped_watches(client)
            control_plane.apply(custom_kind("Pool", group, subresources={"status": {}, "scale": SCALE}))
            await kinds.read()
            while not kinds.catalog.versions_of(group, "Pool"):
                await asyncio.sleep(0.1)
                await kinds.read()
            return kinds.registry.of(manifest(f"{group}/v1", "Pool", "web", name))
        finally:
            await client.close()

    try:
        assert asyncio.run(asyncio.wait_for(record_once_served(), 60)).replicas_path == ("spec", "size")
    finally:
        control_plane.delete("CustomResourceDefinition", f"pools.{group}")
