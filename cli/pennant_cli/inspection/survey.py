"""One command's questions: whom they go to, and what to say of the clusters that gave nothing."""

import re
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from pennant_cli.connections import connected
from pennant_cli.console import err, runnable
from pennant_cli.errors import CliError
from pennant_cli.inspection.client import Asker, Reply
from pennant_cli.inspection.routes import Audience
from pennant_cli.operations.text import styled
from pennant_cli.target import Target
from pennant_common.api.base import describe_invalid
from pennant_common.api.lookup import Question
from pennant_common.kube.client import Client
from pennant_common.protocol import lookups

_ABSENT = (lookups.NOT_FOUND, lookups.NO_SUCH_TYPE, lookups.NO_PODS, lookups.NOT_OPENED)
_SILENT = (lookups.NO_ANSWER, lookups.UNREACHABLE, lookups.DISABLED, lookups.TOO_OLD)
_GATHER_SECONDS = 0.4
_ON_THE_HUB = {
    "(member)?clusters?": "`pennant get clusters`",
    "((cluster)?resource)?placements?|c?rp": "`pennant get placements` and `pennant explain NAME`",
    "works?": "`pennant get works`",
}


@dataclass(frozen=True)
class Scope:
    """The flags that all of these commands share."""

    hub: Target
    namespace: str | None
    all_namespaces: bool
    selector: str
    clusters: tuple[str, ...]
    cluster_selector: str
    timeout: float


class Survey:
    def __init__(self, hub: Client, asker: Asker, scope: Scope) -> None:
        self.hub, self.asker, self.scope = hub, asker, scope
        self.namespace = (
            "" if scope.all_namespaces else scope.namespace or hub.credentials.namespace or "default"
        )
        self._has_found = self._is_partial = False
        self._silent: set[str] = set()  # a further question would wait for these again

    def question(self, **fields: Any) -> Question:
        try:
            return Question(**{"namespace": self.namespace, "label_selector": self.scope.selector, **fields})
        except ValidationError as error:
            raise CliError(f"cannot ask that: {describe_invalid(error)}") from None

    async def audience(self, question: Question) -> Audience:
        scope = self.scope
        if audience := await self.asker.audience(question, scope.clusters, scope.cluster_selector):
            return audience
        if scope.cluster_selector:
            raise CliError(
                f"no cluster that you may ask matches {scope.cluster_selector}; check --cluster-selector"
            )
        if self.asker.is_admin:
            raise CliError("the hub has no members; `pennant join NAME --member-kubeconfig FILE` adds one")
        raise CliError(
            f"no cluster is opened to the namespace {question.namespace}; ask an admin of the fleet"
        )

    async def answers(self, question: Question, audience: Audience) -> AsyncGenerator[list[Reply], None]:
        """Those that have something. The others are named on standard error."""
        audience = {cluster: why for cluster, why in audience.items() if cluster not in self._silent}
        asked = self.asker.ask(question, audience, timeout=self.scope.timeout, gather=_GATHER_SECONDS)
        absent, has_found = [], False
        async with aclosing(asked) as batches:
            async for batch in batches:
                if found := [reply for reply in batch if not reply.answer.reason]:
                    self._has_found = has_found = True
                    yield found
                absent += [reply for reply in batch if reply.answer.reason in _ABSENT]
                self._account_for([reply for reply in batch if reply.answer.reason not in _ABSENT], question)
        if self.scope.clusters or not has_found:  # or else it is no news that some clusters lack an object
            self._account_for([_redirected(reply, question) for reply in absent], question)

    def _account_for(self, replies: list[Reply], question: Question) -> None:
        for cluster, answer in replies:
            for note in answer.notes:
                warn(f"{cluster}: {note}")
            if answer.cut:
                warn(f"{cluster}: the answer is cut: {answer.cut}")
            if answer.reason in _SILENT:
                self._silent.add(cluster)
            # A log's newest lines are what was wanted, but a script would take a cut list for all there is.
            self._is_partial |= bool(
                answer.reason or answer.notes or (answer.cut and question.view != "Logs")
            )
        _report(reply for reply in replies if reply.answer.reason)

    @property
    def exit_code(self) -> int:
        return int(self._is_partial)

    def say_if_empty(self, is_empty: bool, what: str) -> None:
        if is_empty and self._has_found:
            where = f" in the namespace {self.namespace}" if self.namespace else ""
            others = " on the clusters that answered" if self._is_partial else ""
            err().print(styled(f"No {what} found{where}{others}."), soft_wrap=True)


@asynccontextmanager
async def surveying(scope: Scope) -> AsyncIterator[Survey]:
    async with connected(scope.hub, "hub") as hub:
        yield Survey(hub, await Asker.connect(hub), scope)


def warn(text: str) -> None:
    err().print(styled(f"Warning: {text}", "yellow"), soft_wrap=True)


def _redirected(reply: Reply, question: Question) -> Reply:
    """Pennant's own types are spelled right, and were looked for in the wrong place."""
    word = question.resource.lower()
    commands = next((found for words, found in _ON_THE_HUB.items() if re.fullmatch(words, word)), None)
    if not commands or reply.answer.reason != lookups.NO_SUCH_TYPE:
        return reply
    message = f"the type {word} is on the hub, and not on members; see {commands}"
    return reply._replace(answer=reply.answer.model_copy(update={"message": message}))


def _report(replies: Iterable[Reply]) -> None:
    clusters = defaultdict(list)
    for cluster, answer in replies:
        clusters[answer.message or answer.reason].append(cluster)
    for message, names in clusters.items():
        err().print(runnable(styled(f"Error: {', '.join(sorted(names))}: {message}", "red")), soft_wrap=True)
