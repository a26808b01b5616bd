"""Reads and follows the logs of pods."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from typing import NamedTuple

from pennant_agent.lookups.pods import pods_asked_for
from pennant_agent.lookups.reader import Reader, Unanswerable
from pennant_common.api.limits import KIB, MIB
from pennant_common.api.lookup import Question
from pennant_common.kube.errors import ApiError, Forbidden, KubeError, one_line
from pennant_common.kube.objects import Obj, annotations_of, dig, name_of, namespace_of
from pennant_common.kube.paths import object_path
from pennant_common.kube.resources import PODS
from pennant_common.protocol.lookups import (
    FAILED,
    FORBIDDEN,
    NO_PODS,
    OLDER_LINES,
    QUIET_SECONDS,
    Answer,
    LogLine,
)

MOST_LOGS = 10
MOST_LINES = 5000
LINE_BYTES = 16 * KIB
_LOG_BYTES = MIB
_LOG_SECONDS = 6.0
_BATCH_BYTES = 128 * KIB
_BATCH_SECONDS = 0.25
_DEFAULT_CONTAINER = "kubectl.kubernetes.io/default-container"
_LONG_LINE = f"a line is longer than {LINE_BYTES // KIB} KiB, and its end is left out"


class Source(NamedTuple):
    """They sort with the likeliest culprit first."""

    is_ready: bool
    is_pending: bool
    pod: str
    container: str
    namespace: str
    is_previous: bool


def sources_in(pod: Obj, question: Question) -> list[Source]:
    initial, main = (
        [each["name"] for each in dig(pod, "spec", field, default=())]
        for field in ("initContainers", "containers")
    )
    statuses = {
        each["name"]: each
        for field in ("initContainerStatuses", "containerStatuses")
        for each in dig(pod, "status", field, default=())
    }
    is_pending = dig(pod, "status", "phase") == "Pending"
    if question.container:
        chosen = [question.container] if question.container in (*initial, *main) else []
    elif question.all_containers:
        chosen = [*initial, *main]
    else:
        # The main container has no log while an init container holds it back.
        blocking = [
            name for name in initial if is_pending and name in statuses and not statuses[name].get("ready")
        ]
        default = annotations_of(pod).get(_DEFAULT_CONTAINER, "")
        chosen = [*blocking, *([default] if default in main else []), *main]
    if question.previous:
        chosen = [name for name in chosen if dig(statuses, name, "lastState", "terminated")]
    if not question.all_containers:
        chosen = chosen[:1]
    is_ready = all(each.get("ready") for each in statuses.values()) and not is_pending
    scheduled = chosen if dig(pod, "spec", "nodeName") else []

    def is_previous(name: str) -> bool:
        """The kubelet deletes the run before a crash at once, and calls the crash previous only later."""
        return question.previous and not dig(statuses, name, "state", "terminated", "exitCode")

    return [
        Source(is_ready, is_pending, name_of(pod), name, namespace_of(pod), is_previous(name))
        for name in scheduled
    ]


class Lines:
    """Splits a stream into lines, and holds no more than one short line of it."""

    def __init__(self) -> None:
        self.has_cut = False
        self._rest = b""

    def feed(self, chunk: bytes) -> list[str]:
        *whole, rest = (self._rest + chunk).split(b"\n")
        self._rest = rest[: LINE_BYTES + 1]
        return [self._text(line) for line in whole]

    def end(self) -> list[str]:
        return [self._text(self._rest)] if self._rest else []

    def _text(self, line: bytes) -> str:
        if len(line) <= LINE_BYTES:
            return line.removesuffix(b"\r").decode(errors="replace")
        self.has_cut = True
        return line[:LINE_BYTES].decode(errors="replace") + "…"


async def logs(reader: Reader) -> Answer:
    sources, failures = await _sources(reader), {}

    async def read(source: Source) -> list[LogLine]:
        try:
            async with asyncio.timeout(_LOG_SECONDS):
                return await _newest(reader, source, _LOG_BYTES // len(sources))
        except (KubeError, TimeoutError) as error:
            failures[source] = error
            return []

    found = await asyncio.gather(*map(read, sources))
    if len(failures) == len(sources):
        raise _failure(sources[0], failures[sources[0]])
    notes = [str(_failure(source, error)) for source, error in failures.items()]
    return Answer(lines=[line for lines in found for line in lines], notes=notes, cut=reader.cut)


async def followed_logs(reader: Reader) -> AsyncGenerator[Answer, None]:
    """Until the containers end. While the asker lags, reading waits, so no line is lost."""
    sources = await _sources(reader)
    queue: asyncio.Queue[LogLine] = asyncio.Queue(1000)
    failures: list[Unanswerable] = []

    async def pump(source: Source) -> None:
        try:
            async with aclosing(_stream(reader, source, reader.question.tail)) as lines:
                async for line in lines:
                    await queue.put(line)
        except KubeError as error:
            failures.append(_failure(source, error))

    pumps = [asyncio.create_task(pump(source)) for source in sources]
    told, quiet = 0, QUIET_SECONDS
    try:
        while True:
            batch = await _batch(queue)
            more = not (all(each.done() for each in pumps) and queue.empty())
            if not (more or batch) and len(failures) == len(sources):
                raise failures[-1]
            notes, told = [str(each) for each in failures[told:]], len(failures)
            quiet += _BATCH_SECONDS
            if batch or notes or not more or quiet >= QUIET_SECONDS:
                cut, reader.cut, quiet = reader.cut, "", 0
                yield Answer(lines=batch, notes=notes, cut=cut, more=more)
            if not more:
                return
    finally:
        for each in pumps:
            each.cancel()


async def _batch(queue: asyncio.Queue[LogLine]) -> list[LogLine]:
    """It takes its whole time even when it is full, which bounds the rate of writes to the hub."""
    batch, size = [], 0
    with suppress(TimeoutError):
        async with asyncio.timeout(_BATCH_SECONDS):
            while size < _BATCH_BYTES:
                batch.append(line := await queue.get())
                size += _size(line)
            await asyncio.Future()
    return batch


async def _sources(reader: Reader) -> list[Source]:
    question, query = reader.question, await pods_asked_for(reader)
    pods, found = 0, []
    async for pod in reader.objects(PODS, name=query.name, labels=query.labels):
        if query.keeps(pod):
            pods += 1
            found += sources_in(pod, question)
    if not found:
        which = f"container named {question.container}" if question.container else "container"
        lack = f"no {which} has restarted" if question.previous else f"no pod on a node has a {which}"
        raise Unanswerable(NO_PODS, lack if pods else "there are no such pods")
    if len(found) > MOST_LOGS:
        reader.cut = f"it has {MOST_LOGS} of {len(found)} logs, unready pods first; name a pod for the others"
    return sorted(found)[:MOST_LOGS]


async def _newest(reader: Reader, source: Source, room: int) -> list[LogLine]:
    kept: deque[LogLine] = deque()
    tail = MOST_LINES + 1 if reader.question.tail is None else min(reader.question.tail, MOST_LINES + 1)
    async with aclosing(_stream(reader, source, tail)) as lines:
        async for line in lines:
            kept.append(line)
            room -= _size(line)
            while room < 0 or len(kept) > MOST_LINES:
                room += _size(kept.popleft())
                reader.cut = reader.cut or OLDER_LINES
    return list(kept)


async def _stream(reader: Reader, source: Source, tail: int | None) -> AsyncGenerator[LogLine, None]:
    question, lines = reader.question, Lines()
    switches = {"previous": source.is_previous, "timestamps": question.timestamps, "follow": question.follow}
    params: Obj = {"container": source.container, "tailLines": tail, "sinceSeconds": question.since_seconds}
    params |= {name: "true" for name, is_on in switches.items() if is_on}
    pod = source.pod if question.namespace else f"{source.namespace}/{source.pod}"
    path = object_path(PODS, source.pod, source.namespace, "log")
    async with aclosing(reader.client.stream(path, params=params)) as chunks:
        while True:
            chunk = await anext(chunks, b"")
            texts = lines.feed(chunk) if chunk else lines.end()
            if lines.has_cut:
                reader.cut, lines.has_cut = reader.cut or _LONG_LINE, False
            for text in texts:
                yield LogLine(pod, source.container, text)
            if not chunk:
                return
            await asyncio.sleep(0)  # a full buffer never waits, and deliveries need their turn


def _size(line: LogLine) -> int:
    return len(line.pod) + len(line.container) + len(line.text.encode()) + 10


def _failure(source: Source, error: Exception) -> Unanswerable:
    why = one_line(error.message if isinstance(error, ApiError) else str(error) or "its node does not answer")
    return Unanswerable(FORBIDDEN if isinstance(error, Forbidden) else FAILED, f"{source.pod}: {why}")
