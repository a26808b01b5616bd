"""Follows the Works that carry questions, and writes their answers.

It has a watch, tasks and rate limits of its own, so a delivery never queues behind a question.
"""

import asyncio
import logging
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from pydantic import ValidationError

from pennant_agent.lookups.answers import Answerer
from pennant_common.api import names
from pennant_common.api.conditions import condition
from pennant_common.api.lookup import LookupOrder
from pennant_common.api.resources import WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError, NotFound
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig, generation_of, key_of, uid_of
from pennant_common.kube.pacing import backoff
from pennant_common.protocol import lookups
from pennant_common.protocol.lookups import Answer
from pennant_common.protocol.sealing import SealError

_QPS, _BURST = 100, 100
_RESTARTED = Answer(reason=lookups.FAILED, message="its agent restarted; ask again")

log = logging.getLogger(__name__)


class Asked(NamedTuple):
    key: Key
    uid: str
    generation: int
    order: LookupOrder | None  # None if this agent cannot read it
    answered: int
    is_over: bool


def _asked(work: Obj) -> Asked:
    order, answer = None, dig(work, "status", "lookup", default={})
    with suppress(ValidationError):
        order = LookupOrder.parse(dig(work, "spec", "lookup"))
    is_over = bool(answer) and not answer.get("more")
    return Asked(key_of(work), uid_of(work), generation_of(work), order, answer.get("sequence", 0), is_over)


@dataclass
class _Open:
    task: asyncio.Task[None]
    expiry: asyncio.TimerHandle | None = None
    changed: asyncio.Event = field(default_factory=asyncio.Event)


class LookupService:
    def __init__(self, hub: Client, cluster: str, answerer: Answerer) -> None:
        self._hub, self._cluster, self._answerer = hub.throttled(_QPS, _BURST), cluster, answerer
        self._informer = Informer(
            hub, WORKS, names.cluster_namespace(cluster), labels=names.LOOKUP, transform=_asked, page_size=10
        )
        self._informer.on_change(self._changed)
        self._open: dict[str, _Open] = {}

    async def run(self) -> None:
        """Until cancelled."""
        try:
            async with self._informer:
                await asyncio.Future()
        finally:
            for uid in list(self._open):
                self._close(uid)

    def _changed(self, old: Asked | None, new: Asked | None) -> None:
        if old and (new is None or new.uid != old.uid):
            self._close(old.uid)
        if new is None or new.is_over or (old and (old.uid, old.generation) == (new.uid, new.generation)):
            return
        if new.uid not in self._open:
            self._open[new.uid] = _Open(asyncio.create_task(self._serve(new)))
        held = self._open[new.uid]
        if held.expiry:
            held.expiry.cancel()
        # The hub deletes an abandoned question, but it may be down or out of reach.
        held.expiry = asyncio.get_running_loop().call_later(lookups.LIFE_SECONDS, self._close, new.uid)
        held.changed.set()

    def _close(self, uid: str) -> None:
        if held := self._open.pop(uid, None):
            held.task.cancel()
            if held.expiry:
                held.expiry.cancel()

    async def _serve(self, asked: Asked) -> None:
        try:
            if asked.order is None:
                refusal = condition("Applied", False, lookups.TOO_OLD, "this agent cannot read the question")
                await self._write(asked.key, {"conditions": [refusal]})
            elif asked.answered:
                await self._send(asked.key, asked.order, _RESTARTED, asked.answered + 1)
            else:
                await self._answer(asked, asked.order)
        except NotFound:
            log.debug("the asker of %s has gone", asked.key.name)
        except (SealError, ValueError, TypeError) as error:
            log.warning("cannot seal the answer to %s (%s)", asked.key.name, type(error).__name__)

    async def _answer(self, asked: Asked, order: LookupOrder) -> None:
        changed, sequences = self._open[asked.uid].changed, count(1)
        async with aclosing(self._answerer.answers(order)) as answers:
            async for answer in answers:
                await self._send(asked.key, order, answer, sequence := next(sequences))
                while answer.more and self._received(asked.key) < sequence:
                    changed.clear()
                    await changed.wait()

    def _received(self, key: Key) -> int:
        asked = self._informer.get(key)
        return asked.order.received if asked and asked.order else 0

    async def _send(self, key: Key, order: LookupOrder, answer: Answer, sequence: int) -> None:
        sealed = await asyncio.to_thread(lookups.seal_answer, answer, order.reply_to, self._cluster, sequence)
        await self._write(key, {"lookup": sealed.dump()})

    async def _write(self, key: Key, status: Obj) -> None:
        """Tries until the question expires."""
        for failures in count(1):
            try:
                await self._hub.patch(
                    WORKS,
                    key.name,
                    key.namespace,
                    {"status": status},
                    subresource="status",
                    metadata_only=True,
                )
                return
            except NotFound:
                raise
            except KubeError as error:
                log.debug("cannot answer %s yet: %s", key.name, error)
                await asyncio.sleep(backoff(failures, 0.2, 5))
