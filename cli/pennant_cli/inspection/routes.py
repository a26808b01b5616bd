"""The two ways to a member. An admin writes Works. Anyone else writes Lookups, which the hub carries."""

import asyncio
import secrets
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from pennant_cli.errors import CliError
from pennant_cli.lookup import not_installed, require_cluster
from pennant_cli.operations.summaries import of_cluster
from pennant_cli.operations.watches import following
from pennant_common.api import names
from pennant_common.api.lookup import LookupOrder, LookupSpec, Question, Request, SealedAnswer
from pennant_common.api.resources import LOOKUPS, MEMBER_CLUSTERS, WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.errors import ApiError, NotFound
from pennant_common.kube.objects import Obj, dig, key_of, labels_of, name_of
from pennant_common.kube.resources import Resource
from pennant_common.kube.selectors import matches, parse_selector
from pennant_common.protocol import lookups
from pennant_common.protocol.reasons import Why

Audience = dict[str, Why | None]
"""The clusters to ask, each with the reason why that would be in vain, if there is one."""

_LISTING_SECONDS = 10
_UPGRADE = "the hub is too old to carry questions to members; run `pennant init` to upgrade it"
_CHECK_THE_HUB = "check that pennant-hub runs"


class News(NamedTuple):
    answer: SealedAnswer | None
    refusal: Why | None


class Route(ABC):
    kind: Resource
    silence: str
    """What to check when nothing comes back."""

    def __init__(self, hub: Client) -> None:
        self.hub = hub

    async def prepared(self, question: Question) -> Question:
        return question

    @abstractmethod
    async def audience(self, question: Question, named: Sequence[str], selector: str) -> Audience: ...

    @abstractmethod
    def carrier(self, name: str, label: str, cluster: str, request: Request) -> Obj:
        """The object that takes the question to one cluster."""

    @abstractmethod
    def renewal(self, progress: Obj) -> Obj: ...

    @abstractmethod
    def news(self, carrier: Obj) -> News: ...

    async def create(self, carrier: Obj) -> None:
        """Strictly, since an older CRD would drop the question and keep the rest."""
        try:
            await self.hub.create(self.kind, carrier, strict=True, metadata_only=True)
        except ApiError as error:
            if "unknown field" in error.message or (isinstance(error, NotFound) and error.kind_missing):
                raise CliError(_UPGRADE) from None
            raise


class WorkRoute(Route):
    kind = WORKS
    silence = "check that its agent runs"

    async def audience(self, question: Question, named: Sequence[str], selector: str) -> Audience:
        wanted = parse_selector(selector)
        try:
            found = [await require_cluster(self.hub, name) for name in named]
            found = found or await self.hub.list(MEMBER_CLUSTERS)
        except NotFound:
            raise not_installed(self.hub) from None
        return {
            name_of(cluster): _obstacle(cluster)
            for cluster in found
            if matches(wanted, names.cluster_labels(name_of(cluster), labels_of(cluster)))
        }

    def carrier(self, name: str, label: str, cluster: str, request: Request) -> Obj:
        order = LookupOrder(question=request.question, reply_to=request.reply_to)
        return lookups.lookup_work(name, cluster, label, order)

    def renewal(self, progress: Obj) -> Obj:
        return {"spec": {"lookup": progress}}

    def news(self, carrier: Obj) -> News:
        answer = dig(carrier, "status", "lookup")
        return News(answer and SealedAnswer.parse(answer), lookups.refusal_in(carrier))


class LookupRoute(Route):
    kind = LOOKUPS
    silence = f"{_CHECK_THE_HUB}, and the cluster's agent"

    def __init__(self, hub: Client) -> None:
        super().__init__(hub)
        self._discovery = Discovery(hub)

    async def prepared(self, question: Question) -> Question:
        """The API server checks rights by a type's plural name and group, so a short name will not do."""
        if not question.namespace:
            raise CliError(
                "only someone who may create Works can ask about all namespaces; name yours with -n"
            )
        await self._discovery.refresh(max_age=60)
        served = [*self._discovery.all_preferred(), *self._discovery.all()]
        if known := lookups.named_type(served, question.resource, question.group):
            if not known.namespaced:
                raise CliError(
                    f"{known} are in no namespace, so only someone who may create Works can ask for them"
                )
            return question.model_copy(update={"resource": known.plural, "group": known.group})
        plural, _, group = question.resource.partition(".")
        if not (group := question.group or group):
            raise CliError(f"the hub has no type named {plural}; if only members have it, write PLURAL.GROUP")
        return question.model_copy(update={"resource": plural.lower(), "group": group})

    async def audience(self, question: Question, named: Sequence[str], selector: str) -> Audience:
        if named and not selector:
            return dict.fromkeys(named)
        name, home = lookups.WORK_PREFIX + secrets.token_hex(8), question.namespace
        spec = LookupSpec(question=await self.prepared(question), reply_to="", cluster_selector=selector)
        lookup = {"metadata": {"name": name, "namespace": home}, "spec": spec.dump()}
        try:
            await self.create(lookup)
        except ApiError as error:
            raise CliError(refusal_of(error)) from None
        try:
            status = await self._status_of(lookup)
        finally:
            await self.hub.delete(LOOKUPS, name, home, missing_ok=True)
        if refusal := status.get("refusal"):
            raise CliError(refusal["message"])
        return {cluster: None for cluster in status["clusters"] if not named or cluster in named}

    async def _status_of(self, lookup: Obj) -> Obj:
        key = key_of(lookup)
        async with following(
            self.hub, [LOOKUPS], key.namespace, fields=f"metadata.name={key.name}"
        ) as followed:
            try:
                async with asyncio.timeout(_LISTING_SECONDS):
                    while not (status := dig(followed.get(key), "status")):
                        await followed.change()
            except TimeoutError:
                raise CliError(f"the hub did not answer in {_LISTING_SECONDS} s; {_CHECK_THE_HUB}") from None
        return dict(status)

    def carrier(self, name: str, label: str, cluster: str, request: Request) -> Obj:
        spec = LookupSpec(question=request.question, reply_to=request.reply_to, cluster=cluster)
        metadata = {"name": name, "namespace": request.question.namespace, "labels": {names.LOOKUP: label}}
        return {"metadata": metadata, "spec": spec.dump()}

    def renewal(self, progress: Obj) -> Obj:
        return {"spec": progress}

    def news(self, carrier: Obj) -> News:
        answer, refusal = dig(carrier, "status", "answer"), dig(carrier, "status", "refusal")
        return News(answer and SealedAnswer.parse(answer), refusal and Why(**refusal))


def refusal_of(error: ApiError) -> str:
    """In the asker's terms, without the names of policies and of the objects that carry a question."""
    if "denied request: " in error.message:
        return error.message.partition("denied request: ")[2] + "; ask an admin of the hub"
    if 'cannot create resource "lookups"' in error.message:
        return "you may not ask about this namespace; name yours with -n, or ask for the role view in it"
    return str(error)


def _obstacle(cluster: Obj) -> Why | None:
    message = {"Unreachable": "it is unreachable", "Joining": "it has not joined yet"}.get(
        of_cluster(cluster).state
    )
    return Why(lookups.UNREACHABLE, f"{message}; see `pennant get clusters`") if message else None
