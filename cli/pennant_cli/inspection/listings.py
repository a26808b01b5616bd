"""`pennant get TYPE`, `events` and `images`: rows from many members under one header."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import aclosing

from pennant_cli.console import say
from pennant_cli.errors import CliError
from pennant_cli.inspection.client import Reply
from pennant_cli.inspection.events import Event, event_of
from pennant_cli.inspection.survey import Scope, Survey, surveying
from pennant_cli.operations.formats import as_list, emit
from pennant_cli.operations.placements import require_placement
from pennant_cli.operations.text import Columns, line, show_verbatim
from pennant_common.api.names import cluster_of
from pennant_common.api.resources import WORKS
from pennant_common.kube.discovery import Discovery
from pennant_common.kube.objects import Key, Obj, dig, namespace_of
from pennant_common.protocol.lookups import Answer, Column, Row, named_type

CLUSTER = "pennant.dev/cluster"
_EVENT_COLUMNS = [Column(name) for name in ("Last seen", "Type", "Reason", "Object", "Message")]


class Output:
    """Prints rows as they come, with a new header where the columns change. Objects wait for the end."""

    def __init__(self, output: str | None, *, with_namespace: bool, with_type: bool = False) -> None:
        self.is_empty = True
        self.wants_objects = output in ("json", "yaml")
        self._output, self._with_namespace, self._with_type = output, with_namespace, with_type
        self._headers: list[str] = []
        self._columns = Columns([])
        self._objects: list[Obj] = []

    def add(self, replies: Iterable[Reply]) -> None:
        rows: list[list[str]] = []
        is_headed = False
        for cluster, answer in replies:
            self._objects += [_marked(obj, cluster) for obj in answer.objects]
            if self._output == "name" and answer.rows:
                show_verbatim(line(f"{cluster} {answer.type}/{row.name}") for row in answer.rows)
            elif answer.rows:
                headers, cells = self._table(cluster, answer)
                if headers != self._headers:
                    self._flush(rows, is_headed)
                    if self._headers:
                        say()
                    self._headers, self._columns, rows, is_headed = headers, Columns(headers), [], True
                rows += cells
            self.is_empty &= not (answer.rows or answer.objects)
        self._flush(rows, is_headed)

    def end(self, *, single: bool = False) -> None:
        if self._output and self.wants_objects and (self._objects or not single):
            objects = sorted(self._objects, key=lambda obj: obj["metadata"]["annotations"][CLUSTER])
            emit(objects[0] if single else as_list(objects), self._output)

    def _flush(self, rows: list[list[str]], is_headed: bool) -> None:
        if rows:
            show_verbatim(self._columns.lines(rows, headed=is_headed))

    def _table(self, cluster: str, answer: Answer) -> tuple[list[str], list[list[str]]]:
        shown = [i for i, column in enumerate(answer.columns) if self._output == "wide" or not column.wide]
        homes = self._with_namespace and any(row.namespace for row in answer.rows)

        def cell(row: Row, index: int) -> str:
            text = str(dig(row.cells, index, default=""))
            return (
                f"{answer.type}/{text}" if self._with_type and answer.columns[index].name == "Name" else text
            )

        headers = ["CLUSTER", *["NAMESPACE"] * homes, *(answer.columns[i].name.upper() for i in shown)]
        rows = [[cluster, *[row.namespace] * homes, *(cell(row, i) for i in shown)] for row in answer.rows]
        return [str(line(header)) for header in headers], rows


def _marked(obj: Obj, cluster: str) -> Obj:
    metadata = found if isinstance(found := obj.get("metadata"), dict) else {}
    annotations = found if isinstance(found := metadata.get("annotations"), dict) else {}
    return obj | {"metadata": metadata | {"annotations": annotations | {CLUSTER: cluster}}}


async def print_objects(
    scope: Scope, types: Sequence[str], name: str, fields: str, output: str | None
) -> int:
    async with surveying(scope) as survey:
        printed = Output(output, with_namespace=scope.all_namespaces, with_type=len(types) > 1)
        view, audience = "Objects" if printed.wants_objects else "Table", None
        for word in types:
            question = survey.question(view=view, resource=word, name=name, field_selector=fields)
            audience = audience or await survey.audience(question)
            async with aclosing(survey.answers(question, audience)) as batches:
                async for batch in batches:
                    printed.add(batch)
        printed.end(single=bool(name) and len(scope.clusters) == len(types) == 1)
        survey.say_if_empty(printed.is_empty, " or ".join(types))
        return survey.exit_code


async def print_events(scope: Scope, kind: str, name: str, types: Collection[str], output: str | None) -> int:
    async with surveying(scope) as survey:
        kind = await _kind_named(survey, kind) if kind else ""
        terms = [f"involvedObject.name={name}"] if name else []
        terms += [f"type={each}" for each in types if len(types) == 1]
        question = survey.question(
            view="Objects", resource="events", group="", field_selector=",".join(terms)
        )
        printed = Output(output, with_namespace=scope.all_namespaces)
        async with aclosing(survey.answers(question, await survey.audience(question))) as batches:
            async for batch in batches:
                printed.add(Reply(cluster, _events(answer, kind, printed)) for cluster, answer in batch)
        printed.end()
        survey.say_if_empty(printed.is_empty, "events")
        return survey.exit_code


async def _kind_named(survey: Survey, word: str) -> str:
    """A kind that only members have must be written as its events name it."""
    discovery = Discovery(survey.hub)
    await discovery.refresh()
    known = named_type(discovery.all(), word)
    return (known.kind if known else word.partition(".")[0]).lower()


def _events(answer: Answer, kind: str, printed: Output) -> Answer:
    found = sorted(((event_of(obj), obj) for obj in answer.objects), key=lambda pair: pair[0].last_seen or 0)
    found = [(event, obj) for event, obj in found if kind in ("", event.kind.lower())]
    if printed.wants_objects:
        return Answer(objects=[obj for _, obj in found])
    return Answer(columns=_EVENT_COLUMNS, rows=[_event_row(event) for event, _ in found])


def _event_row(event: Event) -> Row:
    cells = [event.age, event.type, event.reason, f"{event.kind}/{event.name}", event.message]
    return Row(event.namespace, event.name, cells)


async def print_images(scope: Scope, placement: Key | None, output: str | None) -> int:
    async with surveying(scope) as survey:
        if placement and placement.namespace:
            survey.namespace = placement.namespace
        elif survey.asker.is_admin and not scope.namespace:
            survey.namespace = ""
        question = survey.question(view="Images", placement=str(placement or ""))
        holders = await _holders_of(survey, placement) if placement else None
        audience = await survey.audience(question)
        if holders is not None and not scope.clusters:
            audience = {cluster: why for cluster, why in audience.items() if cluster in holders}
        if not audience:
            raise CliError(f"{placement} is on none of these clusters; see `pennant status {placement}`")
        printed, records = Output(output, with_namespace=True), []
        async with aclosing(survey.answers(question, audience)) as batches:
            async for batch in batches:
                records += [record for reply in batch for record in _image_records(reply)]
                printed.add([] if printed.wants_objects else (_with_short_digests(r, output) for r in batch))
        if output and printed.wants_objects:
            emit(sorted(records, key=lambda record: record["cluster"]), output)
        survey.say_if_empty(not records, "pods")
        return survey.exit_code


async def _holders_of(survey: Survey, placement: Key) -> set[str | None] | None:
    """None for a caller who cannot read Works."""
    from pennant_hub.stored import owner_selector

    await require_placement(survey.hub, placement)
    if not survey.asker.is_admin:
        return None
    works = await survey.hub.list(WORKS, labels=owner_selector(placement), metadata_only=True)
    return {cluster_of(namespace_of(work)) for work in works}


def _image_records(reply: Reply) -> list[Obj]:
    fields = [column.name.lower() for column in reply.answer.columns]
    return [
        dict(zip(fields, row.cells, strict=False)) | {"cluster": reply.cluster, "namespace": row.namespace}
        for row in reply.answer.rows
    ]


def _with_short_digests(reply: Reply, output: str | None) -> Reply:
    def short(cell: str) -> str:
        return cell[: len("sha256:") + 12] if cell.startswith("sha256:") and output != "wide" else cell or "-"

    rows = [row._replace(cells=[short(cell) for cell in row.cells]) for row in reply.answer.rows]
    return Reply(reply.cluster, reply.answer.model_copy(update={"rows": rows}))
