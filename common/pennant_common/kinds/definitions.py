"""What a CustomResourceDefinition tells about its kind."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from pennant_common.kinds.paths import Path, parse_path
from pennant_common.kinds.record import GroupKind, KindRecord
from pennant_common.kube.objects import Obj, dig

READY_COUNTS = ("readyReplicas", "availableReplicas", "readyInstances")
_SUMMED_COUNTS = (*READY_COUNTS, "updatedReplicas")
_CROSSPLANE_CATEGORIES = ("managed", "composite", "claim")  # its kinds can be in any group
_TEMPLATE_DEPTH = 4
_HOLDS_FIELDS = ("properties", "additionalProperties", "x-kubernetes-preserve-unknown-fields")


class Definition(NamedTuple):
    group_kind: GroupKind
    versions: dict[str, KindRecord]
    cluster_scoped: bool = False

    def record(self, version: str) -> KindRecord:
        return self.versions.get(version) or next(iter(self.versions.values()), KindRecord())


def definition_of(crd: Obj) -> Definition:
    """The CRD may come from an envelope, where no server has checked it."""
    spec = crd.get("spec")
    group_kind = str(dig(spec, "group")), str(dig(spec, "names", "kind"))
    versions = {str(dig(v, "name")): _shared(_record(spec, v)) for v in _items(dig(spec, "versions"))}
    return Definition(group_kind, versions, dig(spec, "scope") == "Cluster")


@lru_cache(maxsize=64)
def _shared(record: KindRecord) -> KindRecord:
    """A hub may have thousands of CRDs, and most give one of a few records."""
    return record


def _record(spec: Any, version: Any) -> KindRecord:
    schema = dig(version, "schema", "openAPIV3Schema")
    has_subresource = dig(version, "subresources", "status") is not None
    counts = [
        name
        for name in READY_COUNTS
        if dig(schema, "properties", "status", "properties", name, "type") == "integer"
    ]
    record = KindRecord(
        ready_replicas_path=("status", counts[0]) if counts else (),
        declares_status=_declares_status(schema, has_subresource),
        status_raises_generation=not has_subresource,
        reports=any(name in _CROSSPLANE_CATEGORIES for name in _items(dig(spec, "names", "categories"))),
    )
    scale = dig(version, "subresources", "scale")
    if not (replicas := parse_path(str(dig(scale, "specReplicasPath", default="")))):
        return record
    counted = parse_path(str(dig(scale, "statusReplicasPath", default="")))
    templates = _templates(dig(schema, "properties", "spec"), ("spec",))
    return replace(
        record,
        replicas_path=replicas,
        scale_path=replicas,
        running_replicas_path=counted,
        selector_path=parse_path(str(dig(scale, "labelSelectorPath", default=""))),
        pod_template_paths=tuple(dict.fromkeys([*record.pod_template_paths, *templates])),
        is_workload=True,
        reports=True,
        sum_paths=usual_sums(counted),
    )


def usual_sums(*first: Path) -> tuple[Path, ...]:
    return tuple(dict.fromkeys([*filter(None, first), *(("status", name) for name in _SUMMED_COUNTS)]))


def _declares_status(schema: Any, has_subresource: bool) -> bool:
    """Scaffolding leaves a status without fields, and the server prunes whatever is written there."""
    declared = dig(schema, "properties", "status")
    if dig(declared, "type") == "object":
        return any(dig(declared, name) for name in _HOLDS_FIELDS)
    return has_subresource or bool(declared)


def _templates(schema: Any, path: Path) -> Iterator[Path]:
    fields = dig(schema, "items", "properties") or dig(schema, "properties")
    if dig(fields, "spec", "properties", "containers"):
        yield path
    elif isinstance(fields, dict) and len(path) < _TEMPLATE_DEPTH:
        for name, child in fields.items():
            yield from _templates(child, (*path, name))


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
