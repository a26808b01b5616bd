"""The Work named `membership`, from the agent's side: read the order, write an answer."""

import logging
import time
from collections.abc import Callable
from typing import Any

from pydantic import ValidationError

from pennant_common.api.base import describe_invalid
from pennant_common.api.membership import Heartbeat, MembershipOrder
from pennant_common.api.names import MEMBERSHIP_WORK
from pennant_common.api.resources import WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden, Unauthorized
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig, generation_of

log = logging.getLogger(__name__)


def merge_patch(before: Any, after: Any) -> Any:
    """The JSON merge patch that turns one value into the other."""
    if not (isinstance(before, dict) and isinstance(after, dict)):
        return after
    changed = {
        key: merge_patch(before.get(key), value) for key, value in after.items() if before.get(key) != value
    }
    return dict.fromkeys(before.keys() - after.keys()) | changed


class Mailbox:
    def __init__(self, hub: Client, namespace: str) -> None:
        self.order: MembershipOrder | None = None
        """The last one that could be read. A Work that vanishes orders nothing."""
        self.generation = 0
        self.sole_until = 0.0
        """Until this monotonic time, the heartbeat shows that no other replica speaks for the member."""
        self._hub = hub
        self._key = Key(namespace, MEMBERSHIP_WORK)
        self._listeners: list[Callable[[], object]] = []
        self.informer = Informer(hub, WORKS, namespace, fields=f"metadata.name={MEMBERSHIP_WORK}")
        self.informer.on_change(self._changed)
        self.informer.on_health_change(self._tell)

    @property
    def heartbeat(self) -> Heartbeat:
        return self.order.heartbeat if self.order else Heartbeat()

    @property
    def is_open(self) -> bool:
        return self.informer.exists(self._key)

    @property
    def is_closed(self) -> bool:
        """Whether the hub has removed the Work, or shut this agent out."""
        refused = isinstance(self.informer.last_error, Unauthorized | Forbidden)
        return refused or (self.informer.synced and not self.is_open)

    def on_news(self, listener: Callable[[], object]) -> None:
        """Call `listener()` when the order or the connection changes."""
        self._listeners.append(listener)

    def answered(self, part: str) -> Obj:
        return dig(self.informer.get(self._key), "status", "membership", part) or {}

    async def answer(self, part: str, value: Obj) -> None:
        """Write what differs from the hub's copy, if anything does."""
        if patch := merge_patch(self.answered(part), value):
            body = {"status": {"membership": {part: patch}}}
            # The leader's Lease is on the member, so it lapses just when there is bad news to report.
            hub = self._hub.unfenced() if time.monotonic() < self.sole_until else self._hub
            written = await hub.patch(WORKS, self._key.name, self._key.namespace, body, subresource="status")
            self.informer.observe(written)

    def _changed(self, old: Obj | None, new: Obj | None) -> None:
        if old and new and (old.get("spec"), generation_of(old)) == (new.get("spec"), generation_of(new)):
            return
        if new:
            try:
                self.order = MembershipOrder.parse(dig(new, "spec", "membership"))
                self.generation = generation_of(new)
            except ValidationError as error:
                log.error("cannot honour the hub's order (%s); upgrade the agent", describe_invalid(error))
        self._tell()

    def _tell(self) -> None:
        for listener in self._listeners:
            listener()
