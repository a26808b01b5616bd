"""The hub as the checks see it, and the form of what they find."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pennant_common.api.resources import CLUSTER_PLACEMENTS, PLACEMENTS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.objects import Obj
from pennant_common.kube.resources import Resource

Level = Literal["error", "warning"]


class Finding(NamedTuple):
    level: Level
    subject: str
    message: str
    fix: str


@dataclass
class HubState:
    hub: Client
    stuck_after: float
    patience: float
    now: float = field(default_factory=time.time)
    _lists: dict[object, asyncio.Task[list[Obj]]] = field(default_factory=dict)

    async def all(self, kind: Resource, *, fields: str = "", brief: bool = False) -> list[Obj]:
        """Listed once for all checks. A kind that is not installed has none; another check reports that."""
        key = (kind, fields, brief)
        if key not in self._lists:
            listing = self.hub.list(kind, fields=fields, metadata_only=brief)
            self._lists[key] = asyncio.create_task(listing)
        try:
            return await self._lists[key]
        except NotFound:
            return []

    async def placements(self) -> list[Obj]:
        return [*await self.all(CLUSTER_PLACEMENTS), *await self.all(PLACEMENTS)]
