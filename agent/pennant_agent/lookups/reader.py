"""Reads the member for one question. It only ever sends GET."""

import time
from collections.abc import AsyncIterator

import orjson

from pennant_common.api.limits import ANSWER_BYTES, MIB
from pennant_common.api.lookup import Question
from pennant_common.kube.client import Client
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.objects import Obj, dig
from pennant_common.kube.paths import collection_path, object_path
from pennant_common.kube.requester import JSON
from pennant_common.kube.resources import Resource
from pennant_common.protocol.lookups import FORBIDDEN, NO_SUCH_TYPE, TOO_LARGE, named_type

_LIST_SECONDS = 6.0
_DISCOVERY_SECONDS = 2.0
# An object may take a MiB, and decoding holds up the whole agent. So pages grow only if objects are small.
_FIRST_PAGE, _LARGEST_PAGE, _PAGE_BYTES = 10, 250, MIB // 2
_TOO_SLOW = "the list took too long; ask for less, with a namespace or a selector"


class Unanswerable(Exception):
    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.reason = reason


class Reader:
    def __init__(self, client: Client, discovery: Discovery, question: Question, *, for_team: bool) -> None:
        self.client, self.discovery, self.question = client, discovery, question
        self.cut = ""
        self._for_team = for_team
        self._room = ANSWER_BYTES
        self._deadline = time.monotonic() + _LIST_SECONDS

    async def resource(self) -> Resource:
        if self._known() is None:
            await self.discovery.refresh(max_age=_DISCOVERY_SECONDS)
        if (found := self._known()) is None:
            word = ".".join(filter(None, (self.question.resource, self.question.group)))
            raise Unanswerable(NO_SUCH_TYPE, f"there is no type named {word}; check the spelling")
        if self._for_team and not found.namespaced:
            raise Unanswerable(FORBIDDEN, f"{found} are in no namespace; ask an admin of the fleet")
        return found

    def _known(self) -> Resource | None:
        word, group, served = self.question.resource, self.question.group, self.discovery.all_preferred()
        if self._for_team:
            # The hub checked the asker's right to exactly this name, so no other may stand in for it.
            return next((each for each in served if (each.plural, each.group) == (word, group)), None)
        return named_type([*served, *self.discovery.all()], word, group)

    async def pages(
        self, resource: Resource, *, name: str = "", labels: str = "", fields: str = "", accept: str = JSON
    ) -> AsyncIterator[Obj]:
        """With a name, the one page is that object."""
        namespace = self.question.namespace
        if name:
            yield await self.client.request("GET", object_path(resource, name, namespace), accept=accept)
            return
        params: Obj = {"labelSelector": labels, "fieldSelector": fields, "limit": _FIRST_PAGE}
        while True:
            path = collection_path(resource, namespace)
            page = await self.client.request("GET", path, params=params, accept=accept)
            fitting = params["limit"] * _PAGE_BYTES // len(orjson.dumps(page))
            params |= {
                "continue": dig(page, "metadata", "continue"),
                "limit": max(_FIRST_PAGE, min(fitting, params["limit"] * 5, _LARGEST_PAGE)),
            }
            yield page
            if not params["continue"] or self._room < 0:
                return
            if time.monotonic() > self._deadline:
                self.cut = _TOO_SLOW
                return

    async def objects(
        self, resource: Resource, *, name: str = "", labels: str = "", fields: str = "", accept: str = JSON
    ) -> AsyncIterator[Obj]:
        """Each has its kind, which a list of a built-in kind leaves out."""
        async for page in self.pages(resource, name=name, labels=labels, fields=fields, accept=accept):
            for obj in [page] if name else page.get("items") or ():
                yield obj | {"apiVersion": resource.api_version, "kind": resource.kind}

    def has_room_for(self, item: object) -> bool:
        """Counts the item against the answer's size. Once that is spent, lists end."""
        self._room -= len(orjson.dumps(item))
        if self._room < 0:
            self.cut = TOO_LARGE
        return self._room >= 0
