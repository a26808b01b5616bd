"""`pennant describe`: an object, its pods and its events, on each cluster that has it."""

import asyncio
from collections.abc import Iterable, Iterator
from contextlib import aclosing
from typing import Any

from rich.text import Text

from pennant_cli.inspection.events import events_of
from pennant_cli.inspection.routes import Audience
from pennant_cli.inspection.survey import Scope, surveying
from pennant_cli.operations.formats import as_yaml
from pennant_cli.operations.text import Cell, columns, line, show_verbatim, styled
from pennant_common.kube.objects import Obj, dig, name_of, namespace_of, uid_of
from pennant_common.protocol.lookups import NO_PODS, Answer

_HEAD = ("apiVersion", "kind", "metadata")
_CONTAINERS = ("initContainerStatuses", "containerStatuses")
_NO_PODS = Answer(reason=NO_PODS)


async def print_descriptions(scope: Scope, word: str, name: str) -> int:
    async with surveying(scope) as survey:
        question, is_empty = survey.question(view="Objects", resource=word, name=name), True
        about = {"view": "Objects", "resource": "events", "group": "", "label_selector": ""}
        about |= {"field_selector": f"involvedObject.name={name}" if name else ""}
        async with aclosing(survey.answers(question, await survey.audience(question))) as batches:
            async for batch in batches:
                found = [(cluster, obj) for cluster, answer in batch for obj in answer.objects]
                if not found:
                    continue
                holders: Audience = {cluster: None for cluster, _ in found}
                owners: Audience = {cluster: None for cluster, obj in found if name and _has_pods(obj)}
                # The events of an object that is in no namespace may be in any.
                home = survey.namespace if any(namespace_of(obj) for _, obj in found) else ""
                questions = (
                    survey.question(**about, namespace=home),
                    question.model_copy(update={"view": "Pods"}),
                )
                events, pods = await asyncio.gather(
                    *(
                        survey.asker.ask_all(each, audience, timeout=scope.timeout)
                        for each, audience in zip(questions, (holders, owners), strict=True)
                    )
                )
                for cluster, obj in found:
                    gap = [] if is_empty else [Text()]
                    show_verbatim(
                        [*gap, *description(cluster, obj, pods.get(cluster, _NO_PODS), events[cluster])]
                    )
                    is_empty = False
        survey.say_if_empty(is_empty, word)
        return survey.exit_code


def _has_pods(obj: Obj) -> bool:
    return bool(dig(obj, "spec", "selector") or dig(obj, "spec", "jobTemplate"))


def description(cluster: str, obj: Obj, pods: Answer, events: Answer) -> Iterator[Text]:
    owners = _records(obj, "metadata", "ownerReferences")
    yield from _field("Name", [name_of(obj)])
    yield from _field("Cluster", [cluster])
    yield from _field("Namespace", filter(None, [namespace_of(obj)]))
    yield from _field("Kind", [f"{obj.get('kind')} ({obj.get('apiVersion')})"])
    for title, field in (("Created", "creationTimestamp"), ("Deleted", "deletionTimestamp")):
        yield from _field(title, filter(None, [dig(obj, "metadata", field)]))
    for field in ("labels", "annotations"):
        pairs = found.items() if isinstance(found := dig(obj, "metadata", field), dict) else ()
        yield from _field(field.title(), [f"{key}={value}" for key, value in pairs])
    yield from _field("Owners", [f"{each.get('kind')}/{each.get('name')}" for each in owners])
    yield from _field(
        "Finalizers", found if isinstance(found := dig(obj, "metadata", "finalizers"), list) else ()
    )
    for field, value in obj.items():
        if field == "status" and isinstance(value, dict):
            value = {key: item for key, item in value.items() if key not in ("conditions", *_CONTAINERS)}
        if field not in _HEAD and value not in ({}, None):
            yield from _tree(field[:1].upper() + field[1:], value)
    containers = [_container(each) for field in _CONTAINERS for each in _records(obj, "status", field)]
    yield from _table("Containers", ["NAME", "READY", "RESTARTS", "STATE", "LAST STATE"], containers)
    fields = ("type", "status", "reason", "message")
    conditions = [[str(each.get(f) or "") for f in fields] for each in _records(obj, "status", "conditions")]
    yield from _table("Conditions", [field.upper() for field in fields], conditions)
    if pods.reason != NO_PODS:
        shown = [index for index, column in enumerate(pods.columns) if not column.wide]
        rows = [[str(dig(row.cells, index, default="")) for index in shown] for row in pods.rows]
        yield from _answered("Pods", pods, [str(line(pods.columns[i].name.upper())) for i in shown], rows)
    # The kubelet gives a Node's name as its UID.
    own = [each for each in events_of(events.objects) if each.uid in (uid_of(obj), name_of(obj))]
    rows = [[each.type, each.reason, each.age, each.source, each.message] for each in own]
    yield from _answered("Events", events, ["TYPE", "REASON", "AGE", "FROM", "MESSAGE"], rows)


def _records(obj: Obj, *path: str) -> list[Obj]:
    found = dig(obj, *path)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _container(status: Obj) -> list[str]:
    counts = [str(status.get(field, "")).lower() for field in ("name", "ready", "restartCount")]
    return [*counts, _state(status.get("state")), _state(status.get("lastState"))]


def _state(state: Any) -> str:
    for word in ("running", "waiting", "terminated"):
        if (detail := dig(state, word)) is not None:
            code = dig(detail, "exitCode")
            parts = [
                dig(detail, "reason"),
                None if code is None else f"exit code {code}",
                dig(detail, "message"),
            ]
            return ": ".join(filter(None, [word.title(), ", ".join(str(part) for part in parts if part)]))
    return ""


def _field(title: str, values: Iterable[object]) -> Iterator[Text]:
    for index, value in enumerate(values):
        yield line(styled(("" if index else f"{title}: ").ljust(14), "bold"), str(value))


def _tree(title: str, value: Any) -> Iterator[Text]:
    if not isinstance(value, dict | list):
        yield from _field(title, [value])
        return
    yield styled(f"{title}:", "bold")
    yield from (line("  ", text) for text in as_yaml(value).rstrip("\n").split("\n"))


def _table(title: str, headers: list[str], rows: list[list[str]]) -> Iterator[Text]:
    if rows:
        cells: list[list[Cell]] = [list(row) for row in rows]
        yield styled(f"{title}:", "bold")
        yield from (line("  ", each) for each in columns(headers, cells))


def _answered(title: str, answer: Answer, headers: list[str], rows: list[list[str]]) -> Iterator[Text]:
    if answer.reason:
        yield from _field(title, [f"<unknown>: {answer.message}"])
        return
    yield from _table(title, headers, rows) if rows else _field(title, ["<none>"])
    if answer.cut:
        yield line("  ", f"The answer is cut: {answer.cut}")
