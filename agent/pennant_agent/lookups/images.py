"""The images of the pods that exist, by workload."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NamedTuple

from pennant_agent.lookups.reader import Reader
from pennant_common.kube.errors import Forbidden, NotFound
from pennant_common.kube.objects import Identity, Obj, dig, namespace_of, split_api_version
from pennant_common.kube.requester import JSON
from pennant_common.kube.resources import PODS
from pennant_common.protocol.lookups import Answer, Column, Row

_COLUMNS = [Column(name) for name in ("Workload", "Container", "Image", "Digest", "Ready")]
_UNFINISHED = "status.phase!=Succeeded,status.phase!=Failed"
_METADATA = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
_LONGEST_CHAIN = 5


class Container(NamedTuple):
    name: str
    image: str
    digest: str
    is_ready: bool


async def images(reader: Reader, placed: Collection[Identity] | None) -> Answer:
    """With `placed`, only the pods that are among those objects, or that one of them owns."""
    owners = _Owners(reader)
    ready: dict[tuple[str, ...], list[bool]] = defaultdict(list)
    async for pod in reader.objects(PODS, labels=reader.question.label_selector, fields=_UNFINISHED):
        chain = await owners.chain_of(pod)
        if placed is None or any(each in placed for each in chain):
            top = chain[-1]
            for each in containers_of(pod):
                key = top.namespace, f"{top.kind.lower()}/{top.name}", each.name, each.image, each.digest
                if key in ready or reader.has_room_for(key):
                    ready[key].append(each.is_ready)
    rows = [
        Row(namespace, cells[0], [*cells, f"{sum(states)}/{len(states)}"])
        for (namespace, *cells), states in sorted(ready.items())
    ]
    return Answer(columns=_COLUMNS, rows=rows, cut=reader.cut or ("" if placed is None else owners.gap))


def containers_of(pod: Obj) -> Iterator[Container]:
    """The digest is the node's word on what it started, so it shows a tag that has moved."""
    for field, statuses in (("initContainers", "initContainerStatuses"), ("containers", "containerStatuses")):
        by_name = {each["name"]: each for each in dig(pod, "status", statuses, default=())}
        for container in dig(pod, "spec", field, default=()):
            status = by_name.get(container["name"], {})
            digest = status.get("imageID", "").rpartition("@")[2].rpartition("//")[2]
            yield Container(container["name"], container.get("image", ""), digest, bool(status.get("ready")))


class _Owners:
    def __init__(self, reader: Reader) -> None:
        self.gap = ""
        self._reader = reader
        self._listed: set[tuple[str, str]] = set()
        self._owner: dict[Identity, Identity | None] = {}

    async def chain_of(self, pod: Obj) -> list[Identity]:
        """The pod, its controller, that one's controller, and so on."""
        chain, owner = [Identity.of(pod)], _controller_of(pod)
        while owner and len(chain) < _LONGEST_CHAIN:
            chain.append(owner)
            await self._list(owner.group_kind)
            owner = self._owner.get(owner)
        return chain

    async def _list(self, kind: tuple[str, str]) -> None:
        resource = self._reader.discovery.preferred(*kind)
        if kind in self._listed or resource is None or not resource.namespaced:
            return
        self._listed.add(kind)
        try:
            with suppress(NotFound):
                async for obj in self._reader.objects(resource, accept=_METADATA):
                    self._owner[Identity.of(obj)] = _controller_of(obj)
        except Forbidden:
            self.gap = f"the account may not list {resource}, so their pods may be missing"


def _controller_of(obj: Obj) -> Identity | None:
    """A static pod's is its Node, which is no workload."""
    for owner in dig(obj, "metadata", "ownerReferences", default=()):
        if owner.get("controller") and owner["kind"] != "Node":
            return Identity(
                split_api_version(owner["apiVersion"])[0], owner["kind"], namespace_of(obj), owner["name"]
            )
    return None
