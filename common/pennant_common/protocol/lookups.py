"""How a question travels in a Work, and how its answer comes back."""

import zlib
from collections.abc import Iterable
from itertools import groupby
from typing import Any, NamedTuple

import orjson

from pennant_common.api import conditions, names
from pennant_common.api.base import Model
from pennant_common.api.limits import ANSWER_BYTES, SEALED_ANSWER_BYTES
from pennant_common.api.lookup import LookupOrder, SealedAnswer
from pennant_common.api.work import AGENT_TOO_OLD
from pennant_common.kube.objects import Obj, dig
from pennant_common.kube.resources import Resource
from pennant_common.protocol.reasons import Why
from pennant_common.protocol.sealing import SealError, seal, unseal

WORK_PREFIX = "lookup-"
LIFE_SECONDS = 20.0  # of a question whose spec stands still
RENEWAL_SECONDS = 5.0
QUIET_SECONDS = 10.0  # a followed log with no new line gets an empty answer this often

# What was asked for is not on that cluster.
NOT_FOUND, NO_SUCH_TYPE, NO_PODS, NOT_OPENED = "NotFound", "NoSuchType", "NoPods", "NotOpened"
# It may be there, and the cluster did not tell.
FORBIDDEN, DISABLED, BUSY, FAILED = "Forbidden", "Disabled", "Busy", "Failed"
TOO_OLD, UNREACHABLE, NO_ANSWER = AGENT_TOO_OLD, "Unreachable", "NoAnswer"

TOO_LARGE = "it is too large; ask for less, with a namespace, a name or a selector"
OLDER_LINES = "older lines are left out"

_COMPRESSED_BYTES = SEALED_ANSWER_BYTES * 3 // 4 - 100  # room for base64, and for HPKE's key and tag


class Column(NamedTuple):
    name: str
    wide: bool = False


class Row(NamedTuple):
    namespace: str
    name: str
    cells: list[str]


class LogLine(NamedTuple):
    pod: str
    container: str
    text: str


class Answer(Model):
    """All of it is the member's word."""

    reason: str = ""
    """Why there is nothing. Empty if the read worked."""
    message: str = ""
    cut: str = ""
    """What was left out, if anything was."""
    notes: list[str] = []
    more: bool = False
    type: str = ""
    """As `kubectl get -o name` prints it, such as `deployment.apps`."""
    columns: list[Column] = []
    rows: list[Row] = []
    objects: list[dict[str, Any]] = []
    lines: list[LogLine] = []


def lookup_work(name: str, cluster: str, label: str, order: LookupOrder) -> Obj:
    """An agent that knows no lookups refuses the Work for what it requires, and touches nothing."""
    metadata = {"name": name, "namespace": names.cluster_namespace(cluster), "labels": {names.LOOKUP: label}}
    return {"metadata": metadata, "spec": {"delivery": {"requires": ["lookups"]}, "lookup": order.dump()}}


def refusal_in(work: Obj) -> Why | None:
    applied = conditions.find(dig(work, "status", "conditions"), "Applied")
    if dig(applied, "reason") != TOO_OLD:
        return None
    return Why(TOO_OLD, "its agent is too old to answer this; upgrade the agent")


def seal_answer(answer: Answer, public_key: str, cluster: str, sequence: int) -> SealedAnswer:
    """Cuts an answer that does not fit, and says so in it."""
    while True:
        text = orjson.dumps(answer.dump())
        if len(text) <= ANSWER_BYTES and len(packed := zlib.compress(text)) <= _COMPRESSED_BYTES:
            sealed = seal(packed, public_key, _purpose(cluster, sequence))
            return SealedAnswer(sequence=sequence, more=answer.more, sealed=sealed)
        answer = _shortened(answer)


def open_answer(sealed: SealedAnswer, private_key: str, cluster: str) -> Answer:
    try:
        packed = unseal(sealed.sealed, private_key, _purpose(cluster, sealed.sequence))
        return Answer.model_validate(orjson.loads(zlib.decompressobj().decompress(packed, ANSWER_BYTES)))
    except (SealError, zlib.error, ValueError):
        return Answer(reason=FAILED, message="its answer cannot be read")


def named_type(served: Iterable[Resource], word: str, group: str | None = None) -> Resource | None:
    """Takes a type as kubectl does: `deploy`, `Deployment`, `deployments.apps` or `deployments.v1.apps`."""
    name, _, rest = word.lower().partition(".")
    fitting = [
        each
        for each in served
        if group in (None, each.group)
        and rest in ("", each.group, f"{each.version}.{each.group}".rstrip("."))
    ]
    by_name = (each for each in fitting if name in (each.plural, each.kind.lower()))
    by_short_name = (each for each in fitting if name in each.short_names)
    return next(by_name, None) or next(by_short_name, None)


def _purpose(cluster: str, sequence: int) -> str:
    return f"lookup/{cluster}/{sequence}"


def _shortened(answer: Answer) -> Answer:
    if answer.lines:
        logs = [list(lines) for _, lines in groupby(answer.lines, lambda line: line[:2])]
        newest = [line for log in logs for line in log[len(log) // 4 + 1 :]]
        return answer.model_copy(update={"lines": newest, "cut": OLDER_LINES})
    if answer.rows or answer.objects:
        rows, objects = (
            answer.rows[: len(answer.rows) * 3 // 4],
            answer.objects[: len(answer.objects) * 3 // 4],
        )
        return answer.model_copy(update={"rows": rows, "objects": objects, "cut": TOO_LARGE})
    return Answer(cut=TOO_LARGE)
