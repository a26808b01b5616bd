"""The pods, events and log tail of a failing cell, as its member gives them."""

import asyncio
import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from pennant_cli.dashboard.commands import CommandLine
from pennant_cli.errors import CliError, describe
from pennant_cli.inspection.client import Asker
from pennant_cli.inspection.events import events_of
from pennant_common.api.lookup import Question
from pennant_common.kinds.builtin import built_in, is_built_in
from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol import lookups
from pennant_common.protocol.causes import cause_in
from pennant_common.protocol.lookups import Answer, Row

_IN_TROUBLE = ("Failed", "Stalled", "RolledBack", "Unreachable", "Unknown")
_ABOUT_THE_CLUSTER = (
    lookups.NO_ANSWER,
    lookups.UNREACHABLE,
    lookups.TOO_OLD,
    lookups.DISABLED,
    lookups.NOT_OPENED,
)
_RUN_TO_AN_END = (("", "Pod"), ("batch", "Job"), ("batch", "CronJob"))
_MOST_OBJECTS = 3
_MOST_PODS = 20
_MOST_EVENTS = 10
_LOG_LINES = 20
_PATIENCE = 6
_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,252}")
# What Kubernetes' controllers add to a name: an ordinal or a time, a hash, or random letters with no vowel.
_GENERATED = r"(-\d+|-[bcdfghjklmnpqrstvwxz24-9]{5,10}){0,2}"


class Suspect(NamedTuple):
    group: str
    kind: str
    namespace: str
    name: str
    container: str = ""
    """The one at fault, if the member has named it."""

    @property
    def runs_pods(self) -> bool:
        kind = self.group, self.kind
        return built_in(kind).is_workload or kind in _RUN_TO_AN_END

    @property
    def is_well_formed(self) -> bool:
        """A member named it, and it goes into a command to copy."""
        names = (self.kind.lower(), self.group or "core", self.namespace, self.name, self.container or "any")
        return self.kind.isascii() and all(map(_NAME.fullmatch, names))


def suspects_of(placement: Obj | None, cell: Obj | None) -> list[Suspect]:
    """The objects that the member calls unavailable. Where it names none, the placement's workloads."""
    if placement is None or cell is None:
        return []
    failed = cell.get("failedPlacements") or ()
    named = [
        dig(cell, "hook", "identifier"),
        *(f for f in failed if f["condition"].get("type") == "Available"),
    ]
    found = [_suspect(each) for each in named if each]
    if not (found or failed) and cell["state"] in _IN_TROUBLE:
        selected = map(_suspect, dig(placement, "status", "selectedResources", default=()))
        found = [each for each in selected if each.runs_pods]
    usable = (each for each in dict.fromkeys(found) if each.is_well_formed)
    return sorted(usable, key=lambda each: not each.runs_pods)[:_MOST_OBJECTS]


def _suspect(identifier: Obj) -> Suspect:
    group, kind, namespace, name = (identifier.get(f, "") for f in ("group", "kind", "namespace", "name"))
    cause = cause_in(f"{kind} {namespace}/{name}: {dig(identifier, 'condition', 'message', default='')}")
    return Suspect(group, kind, namespace, name, cause.container if cause else "")


class Inspector:
    def __init__(self, hub: Client, command_line: CommandLine) -> None:
        self._hub, self._command_line = hub, command_line
        self._asker: Asker | None = None

    async def look(self, cluster: str, suspects: Sequence[Suspect]) -> Obj:
        """Gives `objects`, or else a `problem` that says why there is nothing to show."""
        try:
            async with asyncio.timeout(3 * _PATIENCE):
                asker = self._asker = self._asker or await Asker.connect(self._hub)
                async with asyncio.TaskGroup() as group:
                    asked = [
                        [
                            group.create_task(_ask(asker, question, cluster))
                            for question in questions_about(each)
                        ]
                        for each in suspects
                    ]
        except (CliError, KubeError) as error:
            return {"problem": f"{cluster} cannot be asked: {describe(error)}"}
        except TimeoutError:
            return {"problem": f"{cluster} cannot be asked: the hub did not answer in time"}
        answers = [[task.result() for task in tasks] for tasks in asked]
        every = [answer for each in answers for answer in each]
        if every and all(answer.reason in _ABOUT_THE_CLUSTER for answer in every):
            return {"problem": f"No pods, events or log from {cluster}: {every[0].message}"}
        return {"objects": [self._part(cluster, s, *each) for s, each in zip(suspects, answers, strict=True)]}

    def _part(self, cluster: str, suspect: Suspect, events: Answer, *of_pods: Answer) -> Obj:
        part = {
            "title": f"{suspect.kind} {suspect.namespace}/{suspect.name}",
            "events": events_about(suspect, events),
        }
        if not of_pods or (not suspect.runs_pods and of_pods[0].reason == lookups.NO_PODS):
            return part
        pods, logs = of_pods
        type_ = ".".join(filter(None, (suspect.kind.lower(), "" if suspect.runs_pods else suspect.group)))
        where = ["-n", suspect.namespace, "--cluster", cluster]
        where += ["--container", suspect.container] if suspect.container else []
        whole_log = self._command_line.pennant("logs", f"{type_}/{suspect.name}", *where)
        command = {"purpose": "Read the whole log", "line": whole_log}
        return part | {"pods": _pods(pods), "log": _log(logs) | ({"command": command} if logs.lines else {})}


async def _ask(asker: Asker, question: Question, cluster: str) -> Answer:
    """A team may be refused one question, such as for logs, and not the others."""
    try:
        return await asker.ask_one(question, cluster, timeout=_PATIENCE)
    except (CliError, KubeError) as error:
        return Answer(reason=lookups.FAILED, message=describe(error))


def questions_about(suspect: Suspect) -> list[Question]:
    group, kind, namespace, name, container = suspect
    events = Question(
        view="Objects", resource="events", group="", namespace=namespace, field_selector="type=Warning"
    )
    if is_built_in(group) and not suspect.runs_pods:
        return [events]
    pods = Question(view="Pods", resource=kind, group=group, namespace=namespace, name=name)
    return [
        events,
        pods,
        pods.model_copy(update={"view": "Logs", "tail": _LOG_LINES, "container": container}),
    ]


def _notes(answer: Answer) -> list[str]:
    return [note for note in (answer.reason and answer.message, answer.cut, *answer.notes[:5]) if note]


def _pods(answer: Answer) -> Obj:
    """Those that are not ready come first, so that they are never the ones left out."""
    rows, more = sorted(answer.rows, key=_is_ready), len(answer.rows) - _MOST_PODS
    return {
        "columns": [column.name for column in answer.columns if not column.wide],
        "rows": [
            [cell for cell, column in zip(row.cells, answer.columns, strict=False) if not column.wide]
            for row in rows[:_MOST_PODS]
        ],
        "notes": _notes(answer) + [f"{more} more are left out"] * (more > 0),
    }


def _is_ready(row: Row) -> bool:
    """By kubectl's column of ready containers, such as `2/2`."""
    return any(re.fullmatch(r"(\d+)/\1", cell) for cell in row.cells)


def events_about(suspect: Suspect, answer: Answer) -> Obj:
    """Controllers name pods and ReplicaSets after their owner, which finds those that are gone, too."""
    named = re.compile(re.escape(suspect.name) + (_GENERATED if suspect.runs_pods else "(-.*)?"))
    found = [event for event in events_of(answer.objects) if named.fullmatch(event.name)]
    return {"items": [event._asdict() for event in found[::-1][:_MOST_EVENTS]], "notes": _notes(answer)}


def _log(answer: Answer) -> Obj:
    """The first pod's. The member puts those that are not ready first."""
    for (pod, container), lines in groupby(answer.lines, lambda line: (line.pod, line.container)):
        tail = [line.text for line in lines][-_LOG_LINES:]
        return {"pod": pod, "container": container, "lines": tail, "notes": _notes(answer)}
    return {"lines": [], "notes": _notes(answer)}
