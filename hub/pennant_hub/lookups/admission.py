"""Confirms that the API server checked a Lookup against its writer's rights.

A Lookup does not say who wrote it. Only the chart's admission policy knows, so without it none is carried.
"""

import asyncio
from typing import NamedTuple

from pennant_common.api.conditions import seconds_of
from pennant_common.api.lookup import LookupSpec
from pennant_common.api.resources import LOOKUPS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import ApiError
from pennant_common.kube.resources import ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS
from pennant_common.protocol.lookups import BUSY, FORBIDDEN
from pennant_common.protocol.reasons import Why
from pennant_common.runtime.clock import Clock

POLICY = "pennant-lookups"
_PROBE = "pennant-probe"  # the policy refuses this name, whoever asks
_PARTS = (ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS)
_LOADING_SECONDS = 3  # API servers load policies every second, and timestamps have whole seconds

_MISSING = Why(
    FORBIDDEN, f"the hub's admission policy {POLICY} is not in force; an admin must run `pennant init`"
)
_TOO_NEW = Why(BUSY, f"the hub's admission policy {POLICY} was only just installed; ask again")


class _Finding(NamedTuple):
    namespace: str
    started: float
    in_force_since: float | None


class AdmissionCheck:
    def __init__(self, client: Client, clock: Clock) -> None:
        self._client, self._clock = client, clock
        self._last: _Finding | None = None
        self._lock = asyncio.Lock()

    async def doubt(self, namespace: str, spec: LookupSpec, created: float, seen: float) -> Why | None:
        """One probe serves the Lookups of a namespace that the hub had `seen` before it began."""
        async with self._lock:
            last = self._last
            if last is None or last.namespace != namespace or last.started < seen:
                last = _Finding(namespace, self._clock.monotonic(), await self._probe(namespace, spec))
                self._last = last
        if last.in_force_since is None:
            return _MISSING
        return _TOO_NEW if created < last.in_force_since else None

    async def _probe(self, namespace: str, spec: LookupSpec) -> float | None:
        probe = {"metadata": {"name": _PROBE, "namespace": namespace}, "spec": spec.dump()}
        try:
            await self._client.create(LOOKUPS, probe, dry_run=True)
        except ApiError as error:
            if f"'{POLICY}'" in error.message:
                return await self._installed_at()
            if error.status == 429 or error.status >= 500:
                raise
        return None

    async def _installed_at(self) -> float | None:
        parts = await asyncio.gather(
            *(self._client.find(kind, POLICY, metadata_only=True) for kind in _PARTS)
        )
        made = [seconds_of(part["metadata"]["creationTimestamp"]) for part in parts if part]
        return max(made) + _LOADING_SECONDS if len(made) == len(_PARTS) else None
