"""Answers with kubectl's columns, or with whole objects."""

from collections.abc import Callable

from pennant_agent.lookups.pods import pods_asked_for
from pennant_agent.lookups.reader import Reader
from pennant_agent.lookups.secrets import without_secrets
from pennant_common.api.limits import clip
from pennant_common.kube.objects import Obj, dig, key_of
from pennant_common.kube.requester import JSON
from pennant_common.kube.resources import PODS, Resource
from pennant_common.protocol.lookups import Answer, Column, Row

_TABLE = f"{JSON};as=Table;g=meta.k8s.io;v=v1,{JSON}"


async def objects(reader: Reader) -> Answer:
    question, resource, found = reader.question, await reader.resource(), []
    async for obj in reader.objects(
        resource, name=question.name, labels=question.label_selector, fields=question.field_selector
    ):
        if reader.has_room_for(shown := without_secrets(obj)):
            found.append(shown)
    return Answer(type=_type_of(resource), objects=found, cut=reader.cut)


async def table(reader: Reader) -> Answer:
    question = reader.question
    return await _table(reader, await reader.resource(), question.name, question.label_selector)


async def pods(reader: Reader) -> Answer:
    query = await pods_asked_for(reader)
    return await _table(reader, PODS, query.name, query.labels, query.keeps)


async def _table(
    reader: Reader, resource: Resource, name: str, labels: str, keeps: Callable[[Obj], bool] = lambda _: True
) -> Answer:
    """Each row comes with its object's annotations, which may repeat a Secret. Only its name is kept."""
    columns: list[Column] = []
    rows, fields = [], reader.question.field_selector
    async for page in reader.pages(resource, name=name, labels=labels, fields=fields, accept=_TABLE):
        shown = page if page.get("kind") == "Table" else _as_table([page] if name else page["items"] or [])
        columns = columns or [Column(c["name"], bool(c.get("priority"))) for c in shown["columnDefinitions"]]
        for row in shown.get("rows") or ():
            obj, cells = row.get("object") or {}, [_cell(cell) for cell in row["cells"]]
            if keeps(obj) and reader.has_room_for([*key_of(obj), cells]):
                rows.append(Row(*key_of(obj), cells))
    return Answer(type=_type_of(resource), columns=columns, rows=rows, cut=reader.cut)


def _as_table(found: list[Obj]) -> Obj:
    """For an aggregated API that makes no tables."""
    rows = [
        {"object": obj, "cells": [key_of(obj).name, dig(obj, "metadata", "creationTimestamp")]}
        for obj in found
    ]
    return {"columnDefinitions": [{"name": "Name"}, {"name": "Created At"}], "rows": rows}


def _cell(value: object) -> str:
    return "" if value is None else clip(str(value).lower() if isinstance(value, bool) else str(value))


def _type_of(resource: Resource) -> str:
    return f"{resource.kind.lower()}.{resource.group}".rstrip(".")
