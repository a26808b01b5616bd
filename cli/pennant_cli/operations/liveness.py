"""Who has stopped answering. Nothing turns a status red while its writer is down, but a Lease tells."""

import asyncio
import math
import time
from contextlib import suppress
from dataclasses import dataclass, field

from pennant_cli.console import err
from pennant_cli.operations.leases import HUB_LEASE, is_held, renewed_at
from pennant_cli.operations.summaries import Standing, of_placement
from pennant_cli.operations.text import duration, styled
from pennant_common.api.names import HEARTBEAT_LEASE, SYSTEM_NAMESPACE, cluster_of
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden, KubeError
from pennant_common.kube.objects import Obj, dig, namespace_of
from pennant_common.kube.resources import LEASES


@dataclass(frozen=True)
class Silence:
    hub: float | None = None
    """For how many seconds pennant-hub has not run."""
    members: dict[str, float] = field(default_factory=dict)
    """The same, for each agent that has missed a heartbeat."""

    def standing_of(self, placement: Obj) -> Standing:
        """A placement is not called Ready on the word of someone who has fallen silent since."""
        found = of_placement(placement)
        if found.state != "Ready":
            return found
        if self.hub is not None:
            message = f"pennant-hub has not run for {duration(self.hub)}; before that, {found.message}"
            return Standing("Unknown", message, "HubSilent")
        for entry in dig(placement, "status", "placementStatuses", default=()):
            if entry["state"] == "Available" and (name := entry["clusterName"]) in self.members:
                silence = duration(self.members[name])
                message = f"{name} has sent no heartbeat for {silence}; before that, {found.message}"
                return Standing("Unknown", message, "HeartbeatMissed")
        return found


NO_SILENCE = Silence()


async def silence_on(hub: Client, *, of_members: bool = True) -> Silence:
    """As far as the caller may read Leases. Their times are by the API server's clock."""
    lease, heartbeats = None, []
    with suppress(Forbidden):
        lease = await hub.find(LEASES, HUB_LEASE, SYSTEM_NAMESPACE)
    with suppress(Forbidden):
        heartbeats = await hub.list(LEASES, fields=f"metadata.name={HEARTBEAT_LEASE}") if of_members else []
    now = time.time() + hub.clock_skew
    if lease and not is_held(lease, now):
        return Silence(hub=now - renewed_at(lease))
    return Silence(
        members={
            cluster_of(namespace_of(beat)) or "": now - renewed_at(beat)
            for beat in heartbeats
            if now - renewed_at(beat) > dig(beat, "spec", "leaseDurationSeconds", default=math.inf)
        }
    )


def warn_if_hub_is_down(silence: Silence) -> None:
    if silence.hub is not None:
        warning = f"Warning: pennant-hub has not run for {duration(silence.hub)}, so this may be out of date."
        err().print(styled(warning, "yellow"), soft_wrap=True)


class SilenceReader:
    """For a command that follows changes. It keeps its last answer while the hub cannot be reached."""

    interval = 2.0

    def __init__(self, hub: Client, just_read: Silence | None = None) -> None:
        self._hub, self._known = hub, just_read or NO_SILENCE
        self._read_at = time.monotonic() if just_read else -math.inf

    async def silence(self) -> Silence:
        if time.monotonic() - self._read_at >= self.interval:
            with suppress(KubeError, TimeoutError):
                async with asyncio.timeout(self.interval):
                    self._known = await silence_on(self._hub)
            self._read_at = time.monotonic()
        return self._known
