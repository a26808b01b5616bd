"""Believes an approver's name only while the admission policy that checks it is in force."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from contextlib import suppress

from pennant_common.api.names import APPROVERS, short_hash
from pennant_common.kube.errors import ApiError, Forbidden, NotFound, TooManyRequests, Unauthorized
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig, generation_of, uid_of
from pennant_common.kube.resources import ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS
from pennant_common.protocol.approvals import POLICY, Record, nonce_of
from pennant_hub.context import Hub
from pennant_hub.placement.view import PlacementView, placement_resource

_LOAD_SECONDS = 2.0  # an API server loads changed policies once a second
_TRIAL_SECONDS = 60.0


def _version(obj: Obj) -> str:
    """Empty for a binding that only warns or audits."""
    refuses = "Deny" in dig(obj, "spec", "validationActions", default=["Deny"])
    return f"{uid_of(obj)}/{generation_of(obj)}" if refuses else ""


class ApprovalPolicy:
    def __init__(self, hub: Hub, wake: Callable[[Key, float], None]) -> None:
        self._client, self._clock, self._wake = hub.client, hub.clock, wake
        self._informers = [
            Informer(hub.client, resource, fields=f"metadata.name={POLICY}", transform=_version)
            for resource in (ADMISSION_POLICIES, ADMISSION_POLICY_BINDINGS)
        ]
        self._changed_at = self._clock.monotonic()
        self._enforced: dict[str, tuple[str, float]] = {}
        """By namespace, since a binding can leave some out: which policy refused a trial, and when."""
        self._asked: set[Key] = set()
        for informer in self._informers:
            hub.manager.add_informer(informer, required=False)
            informer.on_change(lambda old, new: self._changed() if old != new else None)

    def forget(self, key: Key) -> None:
        self._asked.discard(key)

    async def verified(self, placement: PlacementView) -> PlacementView:
        """With the approvals that only an approver can give, as far as the API server has checked them."""
        if not placement.approvers:
            return placement
        return placement.verified(await self.nonce_for(placement))

    async def nonce_for(self, placement: PlacementView) -> str | None:
        """None while the policy is not in force."""
        key = placement.key
        self._asked.add(key)
        # Until then, a trial would still be judged by the policy as it was before.
        if (left := self._changed_at + _LOAD_SECONDS - self._clock.monotonic()) > 0:
            await asyncio.sleep(left)
        now = self._clock.monotonic()
        if (policy_id := await self._policy_id()) is None:
            return None
        tried, at = self._enforced.get(key.namespace, (None, now))
        if tried != policy_id or now > at + _TRIAL_SECONDS:
            if not await self._refuses_forgery(placement):
                self._wake(key, min(now - self._changed_at, _TRIAL_SECONDS))
                return None
            self._enforced[key.namespace] = policy_id, now
        return nonce_of(placement.uid, policy_id)

    async def _policy_id(self) -> str | None:
        """It is new after any time in which the policy or its binding was absent or different."""
        found = [await self._version_in(informer) for informer in self._informers]
        return short_hash(str(found)) if all(found) else None

    async def _version_in(self, informer: Informer[str]) -> str | None:
        if informer.healthy:
            return informer.get(Key("", POLICY))
        with suppress(Forbidden, NotFound):
            return _version(await self._client.get(informer.resource, POLICY))
        return None

    async def _refuses_forgery(self, placement: PlacementView) -> bool:
        """A dry run of a line in another's name."""
        line = Record("trial", nonce_of(placement.uid, "trial"), "someone else")
        key, patch = placement.key, {"metadata": {"annotations": {APPROVERS: str(line)}}}
        try:
            await self._client.patch(
                placement_resource(key), key.name, key.namespace, patch, dry_run=True, metadata_only=True
            )
        except ApiError as error:
            if isinstance(error, TooManyRequests | Unauthorized):  # these say nothing of the policy
                raise
            return f"ValidatingAdmissionPolicy '{POLICY}'" in error.message
        return False

    def _changed(self) -> None:
        self._changed_at = self._clock.monotonic()
        for key in self._asked:
            self._wake(key, 0)
