"""What selection reads: hub objects, cut down to what travels."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

import orjson

from pennant_common.api.resources import CLUSTER_OVERRIDES, OVERRIDES
from pennant_common.kube.objects import (
    Obj,
    is_terminating,
    key_of,
    labels_of,
    split_api_version,
)
from pennant_common.kube.resources import Resource
from pennant_hub.placement.revisions.selection.defaults import with_defaults_noted
from pennant_hub.placement.revisions.selection.exclusions import Exclusion, exclusion_of
from pennant_hub.placement.revisions.selection.model import Assigned
from pennant_hub.placement.revisions.selection.rules import Rules
from pennant_hub.placement.revisions.selection.strip import assigned_fields, strip
from pennant_hub.placement.revisions.selection.versions import written_version

_OVERRIDES = {(resource.api_version, resource.kind) for resource in (CLUSTER_OVERRIDES, OVERRIDES)}


@dataclass(frozen=True, slots=True)
class Candidate:
    """Two are equal unless a placement could tell them apart."""

    namespace: str
    name: str
    labels: dict[str, str]
    body: bytes = field(repr=False)
    """The stripped object as JSON, with its defaults noted. Empty if it is excluded, or nested too deeply."""
    exclusion: Exclusion | None
    version: str = ""
    """The one in which it should travel, if its author has a say in that."""
    assigned: tuple[Assigned, ...] = field(default=(), repr=False)


Filter = Callable[[Candidate], bool]


def candidate_of(obj: Obj, rules: Rules) -> Candidate | None:
    """None for an object that counts as absent."""
    namespace, name = key_of(obj)
    type_ = (obj["apiVersion"], obj["kind"])
    home = name if type_ == ("v1", "Namespace") else namespace
    if is_terminating(obj) or (home and rules.namespace_exclusion(home)):
        return None
    if type_ not in _OVERRIDES and (exclusion := exclusion_of(obj)):
        return Candidate(namespace, name, labels_of(obj), b"", exclusion)
    version, assigned = written_version(obj), assigned_fields(obj)
    return Candidate(namespace, name, labels_of(obj), _body_of(obj), None, version, assigned)


def _body_of(obj: Obj) -> bytes:
    try:
        body = with_defaults_noted(strip(obj), obj)
        # The copy gives back the spare room of orjson's buffer.
        return bytes(memoryview(orjson.dumps(body, option=orjson.OPT_SORT_KEYS)))
    except (orjson.JSONEncodeError, RecursionError):
        return b""


class Store(Protocol):
    def get(self, resource: Resource, namespace: str, name: str) -> Candidate | None: ...

    def matching(self, resource: Resource, namespace: str, where: Filter) -> list[Candidate]: ...


class FixedStore:
    """Objects from files or lists. Of two with one identity, the later counts."""

    def __init__(self, objects: Iterable[Obj], rules: Rules) -> None:
        self._found: dict[tuple[str, str, str], dict[str, Candidate | None]] = {}
        for obj in objects:
            namespace, name = key_of(obj)
            group, _ = split_api_version(obj["apiVersion"])
            self._found.setdefault((group, obj["kind"], namespace), {})[name] = candidate_of(obj, rules)

    def get(self, resource: Resource, namespace: str, name: str) -> Candidate | None:
        return self._found.get((resource.group, resource.kind, namespace), {}).get(name)

    def matching(self, resource: Resource, namespace: str, where: Filter) -> list[Candidate]:
        found = self._found.get((resource.group, resource.kind, namespace), {})
        return [candidate for candidate in found.values() if candidate and where(candidate)]
