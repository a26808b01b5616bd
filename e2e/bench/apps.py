"""The app that the benchmarks place, and placements of it on simulated members."""

import itertools

from e2e.bench.measuring import Lookout
from e2e.support import objects
from pennant_common.api.resources import CLUSTER_PLACEMENTS
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, dig
from pennant_common.kube.resources import CONFIG_MAPS, DEPLOYMENTS, NAMESPACES, SERVICES

EACH = 100
STRATEGY = {"rollingUpdate": {"maxUnavailable": "100%"}}
SPREAD = {
    "placementType": "PickN",
    "numberOfClusters": EACH,
    "topologySpreadConstraints": [{"topologyKey": "zone"}],
}
_KINDS = {resource.kind: resource for resource in (NAMESPACES, DEPLOYMENTS, SERVICES, CONFIG_MAPS)}


def app(name, value="0"):
    return [
        objects.namespace(name),
        objects.deployment("web", name, replicas=0),
        objects.service("web", name),
        objects.config_map("web", name, {"key": value}),
    ]


async def apply(client, obj):
    resource = _KINDS.get(obj["kind"], CLUSTER_PLACEMENTS)
    await client.apply(resource, obj, field_manager="bench", force=True)


class Apps(Lookout):
    """Places and edits apps. Each step gives the seconds until the placement is Ready."""

    def __init__(self, hub):
        self._hub, self._values = hub, itertools.count(1)
        self._ready = Informer(hub, CLUSTER_PLACEMENTS, transform=_ready_revision, page_size=20)
        super().__init__([self._ready])

    async def place(self, name, strategy=STRATEGY, **spec):
        for obj in app(name):
            await apply(self._hub, obj)
        return await self.until_rolled_out(
            name, apply(self._hub, objects.placement(name, strategy=strategy, **spec))
        )

    async def change(self, name):
        """Edits its ConfigMap, and does not wait."""
        await apply(self._hub, app(name, str(next(self._values)))[-1])

    async def edit(self, name):
        return await self.until_rolled_out(name, self.change(name))

    async def until_rolled_out(self, name, action, since=None):
        """Until it is Ready on another revision than `since`, which is by default the present one."""
        before = self.revision(name) if since is None else since
        return await self.time(action, lambda: self.revision(name) not in ("", before), timeout=300)

    async def remove(self, name):
        await self.time(
            self._hub.delete(CLUSTER_PLACEMENTS, name), lambda: not self._ready.exists(Key("", name))
        )

    def revision(self, name):
        """Empty unless it is Ready."""
        return self._ready.get(Key("", name)) or ""


def _ready_revision(placement):
    return dig(placement, "status", "observedResourceIndex") if objects.is_true(placement, "Ready") else ""
