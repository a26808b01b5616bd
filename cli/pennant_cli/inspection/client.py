"""Asks members a question, and gives their answers as they come."""

import asyncio
import secrets
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from typing import NamedTuple, Self

from pennant_cli.inspection.routes import Audience, LookupRoute, Route, WorkRoute, refusal_of
from pennant_common.api.lookup import Question, Request
from pennant_common.api.names import LOOKUP
from pennant_common.api.resources import WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import ApiError, Forbidden, KubeError, NotFound
from pennant_common.kube.objects import Key, Obj, dig, key_of
from pennant_common.kube.resources import Resource
from pennant_common.kube.sparse import SparseInformer
from pennant_common.protocol import lookups, sealing
from pennant_common.protocol.lookups import Answer

_REVIEWS = Resource(
    "authorization.k8s.io", "v1", "selfsubjectaccessreviews", "SelfSubjectAccessReview", False
)
_CLUSTERS_AT_ONCE = 100
_CLEANUP_SECONDS = 3


class Reply(NamedTuple):
    cluster: str
    answer: Answer


class Asker:
    def __init__(self, route: Route) -> None:
        self._route = route

    @classmethod
    async def connect(cls, hub: Client) -> Self:
        right = {"group": WORKS.group, "resource": WORKS.plural, "verb": "create"}
        review = await hub.create(_REVIEWS, {"spec": {"resourceAttributes": right}})
        return cls(WorkRoute(hub) if dig(review, "status", "allowed") else LookupRoute(hub))

    @property
    def is_admin(self) -> bool:
        return isinstance(self._route, WorkRoute)

    async def audience(self, question: Question, named: Sequence[str] = (), selector: str = "") -> Audience:
        """With no names and no selector, every cluster that the caller may ask."""
        return await self._route.audience(question, named, selector)

    async def ask(
        self, question: Question, audience: Audience, *, timeout: float = 10, gather: float = 0
    ) -> AsyncGenerator[list[Reply], None]:
        """Each cluster gets a last reply, if only to say that it was silent. Close this with `aclosing`.

        Replies that come within `gather` seconds of the first are given together, sorted by cluster.
        """
        exchange = _Exchange(self._route, await self._route.prepared(question), audience, timeout)
        held_until = 0.0
        try:
            exchange.start()
            while exchange.waiting:
                batch = [await exchange.next()]
                held_until = held_until or time.monotonic() + gather
                with suppress(TimeoutError):
                    async with asyncio.timeout(held_until - time.monotonic()):
                        while exchange.waiting:
                            batch.append(await exchange.next())
                yield sorted(batch, key=lambda reply: reply.cluster)
        finally:
            await exchange.close()

    async def ask_all(
        self, question: Question, audience: Audience, *, timeout: float = 10
    ) -> dict[str, Answer]:
        async with aclosing(self.ask(question, audience, timeout=timeout)) as batches:
            return {reply.cluster: reply.answer async for batch in batches for reply in batch}

    async def ask_one(self, question: Question, cluster: str, *, timeout: float = 10) -> Answer:
        audience = await self.audience(question, [cluster])
        return (await self.ask_all(question, audience, timeout=timeout))[cluster]


class _Exchange:
    """One question to many clusters. Its key pair exists only in this process."""

    def __init__(self, route: Route, question: Question, audience: Audience, timeout: float) -> None:
        self._route, self._hub, self._audience, self._timeout = route, route.hub, audience, timeout
        self.waiting = set(audience)
        self._private_key, label = sealing.new_private_key(), secrets.token_hex(8)
        request = Request(question=question, reply_to=sealing.public_key_of(self._private_key))
        self._carriers = {
            cluster: route.carrier(f"{lookups.WORK_PREFIX}{label}-{number}", label, cluster, request)
            for number, cluster in enumerate(audience)
        }
        homes = {key_of(carrier).namespace for carrier in self._carriers.values()}
        self._informer: SparseInformer[Obj] = SparseInformer(
            self._hub, route.kind, homes.pop() if len(homes) == 1 else "", labels=f"{LOOKUP}={label}"
        )
        self._informer.on_change(self._changed)
        self._stirred: dict[Key, asyncio.Event] = {}  # of each object that may exist on the hub
        self._replies: asyncio.Queue[Reply | Exception] = asyncio.Queue()
        self._turns = asyncio.Semaphore(len(audience) if question.follow else _CLUSTERS_AT_ONCE)
        self._tasks: list[asyncio.Task[None]] = []

    def start(self) -> None:
        self._informer.start()
        self._tasks = [asyncio.create_task(self._ask(cluster)) for cluster in self._audience]

    async def next(self) -> Reply:
        if isinstance(reply := await self._replies.get(), Exception):
            raise reply
        if not reply.answer.more:
            self.waiting.discard(reply.cluster)
        return reply

    async def close(self) -> None:
        """What cannot be deleted now, the hub deletes once it has expired."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, self._informer.stop(), return_exceptions=True)
        await asyncio.gather(*map(self._delete, list(self._stirred)))

    def _changed(self, old: Obj | None, new: Obj | None) -> None:
        if stirred := self._stirred.get(key_of(new or old or {})):
            stirred.set()

    async def _ask(self, cluster: str) -> None:
        if obstacle := self._audience[cluster]:
            self._replies.put_nowait(Reply(cluster, Answer(reason=obstacle.reason, message=obstacle.message)))
            return
        key = key_of(self._carriers[cluster])
        async with self._turns:
            self._stirred[key] = asyncio.Event()
            try:
                await self._route.create(self._carriers[cluster])
                last = await self._listen(cluster, key)
            except ApiError as error:
                reason = lookups.FORBIDDEN if isinstance(error, Forbidden) else lookups.FAILED
                last = Answer(reason=reason, message=refusal_of(error))
            except Exception as error:
                self._replies.put_nowait(error)
                return
            self._replies.put_nowait(Reply(cluster, last))
            await self._delete(key)

    async def _listen(self, cluster: str, key: Key) -> Answer:
        """Gives the last answer, and passes on those before it."""
        stirred, received, renewals = self._stirred[key], 0, 0
        renewed = time.monotonic()
        deadline = renewed + self._timeout
        while True:
            stirred.clear()
            sealed, refusal = self._route.news(self._informer.get(key) or {})
            known = received
            if sealed and sealed.sequence > received:
                answer = lookups.open_answer(sealed, self._private_key, cluster)
                if not answer.more:
                    return answer
                self._replies.put_nowait(Reply(cluster, answer))
                received, deadline = sealed.sequence, time.monotonic() + lookups.QUIET_SECONDS + self._timeout
            if refusal:
                return Answer(reason=refusal.reason, message=refusal.message)
            if (now := time.monotonic()) >= deadline:
                return Answer(reason=lookups.NO_ANSWER, message=self._silence(received))
            if received > known or now >= renewed + lookups.RENEWAL_SECONDS:
                renewed, renewals = now, renewals + 1
                patch = self._route.renewal({"received": received, "renewals": renewals})
                try:
                    await self._hub.patch(
                        self._route.kind, key.name, key.namespace, patch, metadata_only=True
                    )
                except NotFound:
                    return Answer(reason=lookups.NO_ANSWER, message="the question has expired; ask again")
            with suppress(TimeoutError):
                async with asyncio.timeout(
                    min(deadline, renewed + lookups.RENEWAL_SECONDS) - time.monotonic()
                ):
                    await stirred.wait()

    def _silence(self, received: int) -> str:
        if error := self._informer.last_error:
            return f"its answer cannot be read on the hub: {error}"
        what = "it stopped answering" if received else f"it did not answer in {self._timeout:g} s"
        return f"{what}; {self._route.silence}"

    async def _delete(self, key: Key) -> None:
        with suppress(KubeError, TimeoutError):
            async with asyncio.timeout(_CLEANUP_SECONDS):
                await self._hub.delete(self._route.kind, key.name, key.namespace, missing_ok=True)
        self._stirred.pop(key, None)
