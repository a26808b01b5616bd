"""What every preview needs of the hub, read once."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from pennant_cli.preview.live import LiveObjects
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.api.resources import MEMBER_CLUSTERS, WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden, NotFound
from pennant_common.kube.objects import Key, Obj, name_of, uid_of
from pennant_common.kube.resources import NAMESPACES, SECRETS
from pennant_common.protocol.sealing import secret_data
from pennant_hub.preview import Library, WorkView, selector_at, work_view
from pennant_hub.stored import KEY_SECRET, ClusterView, Keyring, Unreadable, view_of


@dataclass(frozen=True)
class HubState:
    client: Client
    fleet: dict[str, ClusterView]
    namespaces: dict[str, Obj]
    """Only their metadata."""
    hub_keys: Keyring | None
    objects: LiveObjects
    now: float
    reserving: list[WorkView]
    sees_works: bool = True
    """False for a team, which has no fleet either unless it may list MemberClusters."""
    own_keys: Keyring = field(default_factory=lambda: Keyring.of(Keyring.new_data()))
    charts: dict[Key, Library] = field(default_factory=dict)
    """By placement."""

    @property
    def keys(self) -> Keyring:
        """Hashes need only agree with each other where the caller may not read the hub's key."""
        return self.hub_keys or self.own_keys

    @property
    def hub_id(self) -> str:
        return uid_of(self.namespaces.get("kube-system", {}))


async def read_hub(hub: Client) -> HubState:
    """Raises Forbidden for a caller who cannot see the whole fleet."""
    now = time.time()
    clusters, namespaces, keys, works = await asyncio.gather(
        hub.list(MEMBER_CLUSTERS),
        hub.list(NAMESPACES, metadata_only=True),
        hub_keys(hub),
        hub.list(WORKS, labels=selector_at(now), metadata_only=True),
    )
    fleet = {name_of(cluster): view_of(cluster) for cluster in clusters}
    return HubState(
        hub,
        fleet,
        {name_of(each): each for each in namespaces},
        keys,
        LiveObjects(hub),
        now,
        list(map(work_view, works)),
    )


async def read_what_is_allowed(hub: Client, homes: Iterable[str]) -> HubState:
    """`homes` are the namespaces that matter, for a caller who cannot list them all."""
    with suppress(Forbidden):
        return await read_hub(hub)
    clusters, namespaces = [], []
    with suppress(Forbidden):
        clusters = await hub.list(MEMBER_CLUSTERS)
    try:
        namespaces = await hub.list(NAMESPACES, metadata_only=True)
    except Forbidden:
        for name in sorted(filter(None, homes)):
            with suppress(Forbidden, NotFound):
                namespaces.append(await hub.get(NAMESPACES, name))
    return HubState(
        hub,
        {name_of(cluster): view_of(cluster) for cluster in clusters},
        {name_of(each): each for each in namespaces},
        await hub_keys(hub),
        LiveObjects(hub),
        time.time(),
        reserving=[],
        sees_works=False,
    )


async def hub_keys(hub: Client) -> Keyring | None:
    with suppress(Forbidden, Unreadable):
        if secret := await hub.find(SECRETS, KEY_SECRET, SYSTEM_NAMESPACE):
            return Keyring.of(secret_data(secret))
    return None
