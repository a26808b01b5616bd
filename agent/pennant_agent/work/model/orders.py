"""Works and ManifestWorks as the agent caches them, and the rule for when a revision is whole."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import orjson
from pydantic import ValidationError

from pennant_agent.work.model.keys import WorkKey
from pennant_agent.work.model.outcome import Refused
from pennant_agent.work.model.packing import pack, pack_json
from pennant_agent.work.model.unknown import unknown_fields
from pennant_common.api import limits, names
from pennant_common.api.applying import ApplyStrategy
from pennant_common.api.base import describe_invalid
from pennant_common.api.manifest_work import ManifestWorkSpec
from pennant_common.api.work import AGENT_TOO_OLD, Delivery, WorkSpec
from pennant_common.kube.objects import (
    Identity,
    Obj,
    annotations_of,
    dig,
    generation_of,
    labels_of,
    name_of,
    split_api_version,
    uid_of,
)
from pennant_common.protocol.ordering import HOOKS, WAVES
from pennant_common.protocol.packed import PACKED, UnpackError, manifests_in

DIRECTIVES_KNOWN = frozenset({"sealed", "readOnly", "executor", "generated", "createOnly"})
ABILITIES = DIRECTIVES_KNOWN | {"parts", HOOKS, WAVES, PACKED}
TOO_DEEP = b""  # in place of a manifest that cannot be encoded
_WHOLE = Delivery()


class Manifest(NamedTuple):
    identity: Identity  # as written, with empty text for what is missing
    version: str
    packed: bytes
    keep: bool


@dataclass(frozen=True, slots=True, eq=False)
class Content:
    """One generation's spec. Updates of status and metadata share it."""

    spec: WorkSpec  # without the manifests
    manifests: tuple[Manifest, ...]
    size: int  # of the manifests, as the hub stores them
    problem: str | None
    unreadable: frozenset[str] = frozenset()  # the fields of the spec that were left out of `spec`


@dataclass(frozen=True, slots=True)
class Order:
    key: WorkKey
    uid: str
    generation: int
    content: Content
    placement: str | None
    withdraw: str | None
    approved: bool
    status: bytes
    retry: str | None = None

    @property
    def spec(self) -> WorkSpec:
        return self.content.spec

    @property
    def delivery(self) -> Delivery:
        return self.spec.delivery or _WHOLE

    @property
    def head(self) -> WorkKey:
        is_part = self.delivery.part > 0
        return self.key._replace(name=self.key.name.rpartition(".")[0]) if is_part else self.key

    @property
    def is_packed(self) -> bool:
        return PACKED in (self.delivery.requires or ())

    @property
    def only_diffs(self) -> bool:
        return self.spec.apply_strategy is not None and self.spec.apply_strategy.type == "ReportDiff"

    @property
    def demand(self) -> tuple[object, ...]:
        """Everything that the agent acts on."""
        return self.uid, self.generation, self.content, self.withdraw, self.approved, self.retry


def read_order(kind: str, obj: Obj, known: Order | None = None) -> Order:
    uid, generation, annotations = uid_of(obj), generation_of(obj), annotations_of(obj)
    unchanged = known is not None and (known.uid, known.generation) == (uid, generation)
    return Order(
        WorkKey(kind, name_of(obj)),
        uid,
        generation,
        known.content if known and unchanged else _read_content(kind, obj.get("spec") or {}),
        annotations.get(names.PLACEMENT) or labels_of(obj).get(names.PLACEMENT),
        annotations.get(names.WITHDRAW) or None,
        annotations.get(names.APPROVED) == f"{uid}/{generation}",
        pack(obj.get("status") or {}),
        annotations.get(names.RETRY),
    )


def _read_content(kind: str, spec: Obj) -> Content:
    settings = {key: value for key, value in spec.items() if key != "workload"}
    problem, unreadable = None, frozenset[str]()
    try:
        parsed = WorkSpec.parse(settings)
    except ValidationError as error:
        problem = f"{describe_invalid(error)}; correct it, or upgrade the agent"
        unreadable = frozenset(str(each["loc"][0]) for each in error.errors())
        parsed = WorkSpec.parse({key: value for key, value in settings.items() if key not in unreadable})
    try:
        sized = [_read_manifest(each) for each in manifests_in(spec)]
    except UnpackError as error:
        sized, problem = [], problem or str(error)
    if kind == "ManifestWork":
        if problem is None:
            problem, unreadable = _beyond_manifest_work(settings)
        takes_all = ApplyStrategy(when_to_take_over="Always", allow_co_ownership=True)
        parsed = parsed.model_copy(update={"apply_strategy": takes_all})
    manifests, packed = tuple(manifest for manifest, _ in sized), dig(spec, "workload", PACKED)
    size = len(packed) if isinstance(packed, str) else sum(size for _, size in sized)
    return Content(parsed, manifests, size, problem, unreadable)


def _beyond_manifest_work(settings: Obj) -> tuple[str | None, frozenset[str]]:
    """Another tool's CRD may be newer than this agent, and let through fields that it cannot honour."""
    try:
        unknown = list(unknown_fields(settings, ManifestWorkSpec.parse(settings)))
    except ValidationError as error:
        return f"{describe_invalid(error)}; correct it", frozenset()
    problem = f"this agent cannot honour {', '.join(unknown[:5])}; remove that, or upgrade the agent"
    return problem if unknown else None, frozenset(path.partition(".")[0] for path in unknown)


def _read_manifest(manifest: object) -> tuple[Manifest, int]:
    def text(*path: str) -> str:
        value = dig(manifest, *path)
        return value if isinstance(value, str) else ""

    group, version = split_api_version(text("apiVersion"))
    shared = map(sys.intern, (group, text("kind"), text("metadata", "namespace")))
    identity = Identity._make((*shared, text("metadata", "name")))
    try:
        encoded = orjson.dumps(manifest if isinstance(manifest, dict) else {})
    except orjson.JSONEncodeError:
        encoded = TOO_DEEP
    keep = text("metadata", "annotations", names.KEEP) == "true"
    return Manifest(identity, sys.intern(version), pack_json(encoded), keep), len(encoded)


def whole_revision(head: Order, find: Callable[[WorkKey], Order | None]) -> tuple[Content, ...]:
    """Every part of the head's revision, or a refusal."""
    if head.content.problem:
        raise Refused("InvalidWork", head.content.problem)
    if unknown := sorted(set(head.delivery.requires or ()) - ABILITIES):
        raise Refused(AGENT_TOO_OLD, f"this agent cannot honour {', '.join(unknown)}; upgrade the agent")
    parts = [head.content]
    for name, hash_ in head.delivery.further_parts(head.key.name).items():
        part = find(head.key._replace(name=name))
        if part is None or part.head != head.key or (part.delivery.hash or "") != hash_:
            raise Refused("WaitingForParts", f"waiting for the Work {name} of this revision", waiting=True)
        if part.content.problem:
            raise Refused("InvalidWork", f"in the Work {name}: {part.content.problem}")
        parts.append(part.content)
    if sum(len(part.manifests) for part in parts) > limits.REVISION_OBJECTS:
        raise Refused("TooLarge", f"a revision holds at most {limits.REVISION_OBJECTS} objects; split it")
    return tuple(parts)
