"""The agent's view of its namespace on the hub."""

from collections.abc import Iterable
from contextlib import suppress

from pennant_agent.work.model.keys import WorkKey
from pennant_agent.work.model.orders import Order, read_order
from pennant_agent.work.model.packing import pack
from pennant_common.api import names, resources
from pennant_common.kube.client import Client, PatchType
from pennant_common.kube.errors import NotFound
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Identity, Key, Obj, key_of
from pennant_common.kube.resources import Resource

_PAGE_SIZE = 25  # a Work may be over 1 MiB


class Orders:
    def __init__(self, client: Client, cluster: str) -> None:
        self._client = client
        self.cluster = cluster
        self._namespace = names.cluster_namespace(cluster)
        self.informers = {
            "Work": self._informer(resources.WORKS, f"metadata.name!={names.MEMBERSHIP_WORK}"),
            "ManifestWork": self._informer(resources.MANIFEST_WORKS, ""),
        }

    @property
    def synced(self) -> bool:
        """A kind that the hub does not serve has no objects."""
        return all(i.synced or isinstance(i.last_error, NotFound) for i in self.informers.values())

    def get(self, key: WorkKey) -> Order | None:
        return self.informers[key.kind].get(Key(self._namespace, key.name))

    def stands(self, order: Order) -> bool:
        """Whether the hub still asks for exactly this."""
        now = self.get(order.key)
        return now is not None and now.demand == order.demand

    def listing(self, identity: Identity) -> set[WorkKey]:
        """The heads of the Works that have a manifest for an object."""
        return {o.head for i in self.informers.values() for o in i.by_index("manifest", identity)}

    def says_keep(self, identity: Identity, head: WorkKey) -> bool:
        """Whether the Work's manifest has the keep annotation, which may never have reached the member."""
        as_written = (
            {identity, identity._replace(namespace="")} if identity.namespace == "default" else {identity}
        )
        return any(o.head == head for i in as_written for o in self.informers[head.kind].by_index("kept", i))

    @property
    def clock_skew(self) -> float:
        return self._client.clock_skew

    async def write_status(self, order: Order, status: Obj) -> bytes:
        """Gives the status as the hub stored it."""
        informer = self.informers[order.key.kind]
        patch = [
            {"op": "test", "path": "/metadata/uid", "value": order.uid},
            {"op": "add", "path": "/status", "value": status},
        ]
        written = await self._client.patch(
            informer.resource,
            order.key.name,
            self._namespace,
            patch,
            type=PatchType.JSON,
            subresource="status",
            field_manager="pennant-agent",
        )
        informer.observe(written)
        return pack(written.get("status") or {})

    def _informer(self, resource: Resource, fields: str) -> Informer[Order]:
        def read(obj: Obj) -> Order:
            # A list may come from a restored hub, where a known generation can have other content.
            known = informer.get(key_of(obj))
            return read_order(resource.kind, obj, known if informer.last_error is None else None)

        informer: Informer[Order] = Informer(
            self._client,
            resource,
            self._namespace,
            labels=names.NO_LOOKUPS if resource == resources.WORKS else "",
            fields=fields,
            transform=read,
            indexes={"manifest": _identities, "kept": _kept},
            page_size=_PAGE_SIZE,
        )
        return informer


async def list_orders(client: Client, cluster: str) -> list[Order]:
    found: list[Order] = []
    for resource in (resources.WORKS, resources.MANIFEST_WORKS):
        with suppress(NotFound):  # the hub does not serve this kind
            async for page in client.pages(resource, names.cluster_namespace(cluster), page_size=_PAGE_SIZE):
                found += [read_order(resource.kind, obj) for obj in page.items]
    return found


def _kept(order: Order) -> Iterable[Identity]:
    return (manifest.identity for manifest in order.content.manifests if manifest.keep)


def _identities(order: Order) -> Iterable[Identity]:
    return (manifest.identity for manifest in order.content.manifests)
