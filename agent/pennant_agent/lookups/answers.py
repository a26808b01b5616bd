"""Turns one question into its answers, within the asker's rights and the agent's limits."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Collection
from contextlib import aclosing
from typing import Protocol

from pennant_agent.lookups import views
from pennant_agent.lookups.images import images
from pennant_agent.lookups.limits import Limits
from pennant_agent.lookups.logs import followed_logs, logs
from pennant_agent.lookups.reader import Reader, Unanswerable
from pennant_agent.work.model.keys import Account
from pennant_common.api.limits import clip
from pennant_common.api.lookup import LookupOrder
from pennant_common.kube.client import Client
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.errors import Forbidden, KubeError, NotFound
from pennant_common.kube.objects import Identity
from pennant_common.protocol import lookups
from pennant_common.protocol.lookups import Answer

_READ_SECONDS = 8
_QPS, _BURST = 100, 200
_VIEWS = {"Table": views.table, "Objects": views.objects, "Pods": views.pods, "Logs": logs}
_STARTING = "its agent is starting; ask again in a moment"

log = logging.getLogger(__name__)


class Deliveries(Protocol):
    """Each gives None until the agent has listed its Works and inventories."""

    def is_opened(self, namespace: str) -> bool | None: ...

    def objects_of(self, placement: str) -> Collection[Identity] | None: ...


class Answerer:
    def __init__(
        self, member: Client, discovery: Discovery, deliveries: Deliveries, *, enabled: bool
    ) -> None:
        self._member = member.throttled(_QPS, _BURST)
        self._discovery, self._deliveries, self._enabled = discovery, deliveries, enabled
        self._limits = Limits()

    async def answers(self, order: LookupOrder) -> AsyncGenerator[Answer, None]:
        """A failure is an answer too, and the last one."""
        question = order.question
        follows = question.follow and question.view == "Logs"
        try:
            self._check(order)
            async with self._limits.turn(question.namespace if order.team_account else "", follows=follows):
                if not follows:
                    async with asyncio.timeout(_READ_SECONDS):
                        answer = await self._read(self._reader(order))
                    yield answer
                    return
                async with aclosing(followed_logs(self._reader(order))) as answers:
                    async for answer in answers:
                        self._check(order)
                        yield answer
        except Exception as error:
            yield _failure(error)

    def _check(self, order: LookupOrder) -> None:
        if not self._enabled:
            raise Unanswerable(
                lookups.DISABLED, "it has turned lookups off, with the chart value lookups.enabled"
            )
        if order.team_account is None:
            return
        namespace = order.question.namespace
        if (is_opened := bool(namespace) and self._deliveries.is_opened(namespace)) is None:
            raise Unanswerable(lookups.BUSY, _STARTING)
        if not is_opened:
            message = f"the namespace {namespace} is not opened there; ask an admin of the fleet"
            raise Unanswerable(lookups.NOT_OPENED, message)

    def _reader(self, order: LookupOrder) -> Reader:
        team = order.team_account
        client = self._member.impersonating(Account(team.namespace, team.name).user) if team else self._member
        return Reader(client, self._discovery, order.question, for_team=team is not None)

    async def _read(self, reader: Reader) -> Answer:
        question = reader.question
        if question.view != "Images":
            return await _VIEWS[question.view](reader)
        if not question.placement:
            return await images(reader, None)
        if (placed := self._deliveries.objects_of(question.placement)) is None:
            raise Unanswerable(lookups.BUSY, _STARTING)
        return await images(reader, placed)


def _failure(error: Exception) -> Answer:
    match error:
        case Unanswerable():
            reason, message = error.reason, str(error)
        case NotFound():
            reason, message = lookups.NOT_FOUND, error.message
        case Forbidden():
            reason, message = lookups.FORBIDDEN, f"{error.message}; grant that on the member"
        case KubeError():
            reason, message = lookups.FAILED, str(error)
        case TimeoutError():
            reason, message = lookups.FAILED, f"its API server did not answer in {_READ_SECONDS} s"
        case _:
            log.error("cannot answer a question", exc_info=error)
            reason, message = lookups.FAILED, f"its agent met a {type(error).__name__}; see the agent's log"
    return Answer(reason=reason, message=clip(message))
