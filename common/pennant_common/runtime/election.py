"""Leader election on a Lease. It needs get, create and update on that Lease."""

import asyncio
import logging
import math
import secrets
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from pennant_common.kube.client import Client
from pennant_common.kube.errors import AlreadyExists, Conflict, Forbidden, KubeError, NotFound, Unreachable
from pennant_common.kube.objects import Obj, dig, resource_version_of
from pennant_common.kube.resources import LEASES
from pennant_common.runtime import metrics
from pennant_common.runtime.clock import Clock, micro_timestamp

_SOLE = "sole"

log = logging.getLogger(__name__)


class LeadershipLost(KubeError):
    pass


@dataclass(frozen=True)
class Election:
    name: str
    namespace: str
    lease_seconds: float = 30.0

    @property
    def write_seconds(self) -> float:
        """How long one renewal permits writes. The rest of the Lease lets the last ones land."""
        return self.lease_seconds * 0.8

    @property
    def renew_seconds(self) -> float:
        return self.lease_seconds / 3

    @property
    def retry_seconds(self) -> float:
        return self.lease_seconds / 15


class Elector:
    """Keeps the client's write fence open for exactly as long as nobody else can be the leader."""

    def __init__(self, client: Client, election: Election) -> None:
        self.identity = f"{socket.gethostname()}_{secrets.token_hex(4)}"
        self._election = election
        self._fence = client.fence
        self._client = client.unfenced().unthrottled()
        self._held: Obj | None = None
        self._attempted_at = 0.0
        self._seen = ("", 0.0)  # a rival's version of the Lease, and when it first appeared
        self._gauge = metrics.LEADER.labels(election.name)
        self._fence.close()

    async def acquire(self, on_waiting: Callable[[], object] = lambda: None) -> None:
        """Wait to become the leader. Missing permission or a missing namespace is raised.

        `on_waiting()` is called whenever the Lease turns out to be another replica's.
        """
        while True:
            try:
                if await self._attempt(leading=False):
                    log.info("leading as %s", self.identity)
                    return
                on_waiting()
            except (Forbidden, NotFound):
                raise
            except KubeError as error:
                log.warning("cannot campaign for the Lease %s: %s", self._election.name, error)
            await asyncio.sleep(self._election.retry_seconds)

    async def hold(self) -> None:
        """Renew until leadership is lost, and then raise.

        An absent server alone does not end it. Writes stop meanwhile, and a renewal that later
        succeeds proves that nobody else has led in between.
        """
        election, pause = self._election, self._election.renew_seconds
        try:
            while True:
                await asyncio.sleep(pause)
                if time.monotonic() - self._attempted_at > election.write_seconds:
                    raise LeadershipLost(f"paused past the Lease {election.name}; start this process again")
                try:
                    renewed = await self._attempt(leading=True)
                except LeadershipLost:
                    raise
                except KubeError as error:
                    renewed = False
                    log.warning("cannot renew the Lease %s: %s", election.name, error)
                pause = election.renew_seconds if renewed else election.retry_seconds
        except LeadershipLost:
            self._fence.close()
            self._held = None
            raise

    async def release(self) -> None:
        """Let a successor start at once."""
        self._fence.close()
        self._gauge.set(0)
        if not self._attempted_at:
            return
        try:
            async with asyncio.timeout(2):
                lease = await self._client.find(LEASES, self._election.name, self._election.namespace)
                if lease and _holder(lease) == self.identity:
                    await self._client.update(
                        LEASES, lease | {"spec": lease["spec"] | {"holderIdentity": ""}}
                    )
        except (KubeError, TimeoutError) as error:
            log.warning("could not release the Lease, so it will expire: %s", str(error) or "no answer")

    async def _attempt(self, *, leading: bool) -> bool:
        self._attempted_at = started = time.monotonic()
        known, self._held = self._held, None
        try:
            async with asyncio.timeout(self._election.lease_seconds / 4):
                self._held = await self._claim(known, leading)
        except TimeoutError:
            raise Unreachable(f"{self._client.server} did not answer in time") from None
        except (Conflict, AlreadyExists):
            return False
        if self._held is not None:
            self._fence.open_until(started + self._election.write_seconds)
        self._gauge.set(self._held is not None)
        return self._held is not None

    async def _claim(self, known: Obj | None, leading: bool) -> Obj | None:
        name, namespace = self._election.name, self._election.namespace
        lease = known or await self._client.find(LEASES, name, namespace)
        if lease is None:
            # A deleted Lease may have a holder that is still writing, so its time must run out first.
            if not leading and self._seen[0] and not self._expired("deleted", self._election.lease_seconds):
                return None
            metadata = {"name": name, "namespace": namespace}
            return await self._client.create(LEASES, {"metadata": metadata, "spec": self._spec({})})
        holder = _holder(lease)
        if holder != self.identity:
            if leading:
                raise LeadershipLost(f"lost the Lease {name} to {holder or 'another replica'}; stopping")
            if not self._seen[0] and holder:
                log.info("waiting for the Lease %s, which %s holds", name, holder)
            seconds = dig(lease, "spec", "leaseDurationSeconds", default=self._election.lease_seconds)
            if holder and not self._expired(resource_version_of(lease), seconds):
                return None
        return await self._client.update(LEASES, lease | {"spec": self._spec(lease.get("spec") or {})})

    def _expired(self, version: str, seconds: float) -> bool:
        """Judge by our own clock, since the holder's timestamps may be skewed."""
        if self._seen[0] != version:
            self._seen = version, time.monotonic()
        return time.monotonic() - self._seen[1] > seconds

    def _spec(self, before: Obj) -> Obj:
        now = micro_timestamp(Clock().now())
        spec = before | {"renewTime": now, "leaseDurationSeconds": math.ceil(self._election.lease_seconds)}
        if before.get("holderIdentity") != self.identity:
            transitions = before.get("leaseTransitions", -1) + 1
            spec |= {"holderIdentity": self.identity, "acquireTime": now, "leaseTransitions": transitions}
        return spec


def _holder(lease: Obj) -> str:
    return str(dig(lease, "spec", "holderIdentity", default=""))


class SoleHolder:
    """Renews the Lease of a program that runs with no election, so that others can tell that it runs."""

    def __init__(self, client: Client, election: Election) -> None:
        self._client, self._election = client, election
        self._held: Obj | None = None

    async def hold(self) -> None:
        while True:
            try:
                await self._write(_SOLE)
            except KubeError as error:
                log.debug("cannot renew the Lease %s: %s", self._election.name, error)
            await asyncio.sleep(self._election.renew_seconds if self._held else self._election.retry_seconds)

    async def release(self) -> None:
        with suppress(KubeError, TimeoutError):
            async with asyncio.timeout(2):
                await self._write("")

    async def _write(self, holder: str) -> None:
        """A Lease that an elected leader still renews is left to that one."""
        name, namespace, seconds = self._election.name, self._election.namespace, self._election.lease_seconds
        known, self._held = self._held, None
        lease = known or await self._client.find(LEASES, name, namespace)
        now = Clock().now()
        spec = {
            "holderIdentity": holder,
            "renewTime": micro_timestamp(now),
            "leaseDurationSeconds": math.ceil(seconds),
        }
        if lease is None:
            self._held = await self._client.create(
                LEASES, {"metadata": {"name": name, "namespace": namespace}, "spec": spec}
            )
        elif _holder(lease) in ("", _SOLE) or dig(lease, "spec", "renewTime", default="") < micro_timestamp(
            now - timedelta(seconds=seconds)
        ):
            self._held = await self._client.update(LEASES, lease | {"spec": spec})
