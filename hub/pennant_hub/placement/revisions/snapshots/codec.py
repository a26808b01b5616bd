"""Turns selected objects into a master snapshot and its parts, and back."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence

from pennant_common.api import resources, snapshot
from pennant_common.api.names import API_VERSION, PLACEMENT, RESOURCE_INDEX, bounded
from pennant_common.kube.objects import Key, Obj, annotations_of, dig
from pennant_common.kube.resources import Resource
from pennant_hub.placement.ownership import owner_labels
from pennant_hub.placement.parts import check_limits, split
from pennant_hub.placement.revisions.orphans import Orphan, encode_orphans
from pennant_hub.placement.revisions.snapshots.encryption import Keyring, Unreadable
from pennant_hub.placement.revisions.workloads import BUILT_IN_SCALING, Scaling

_ENVELOPES = (resources.CLUSTER_ENVELOPES.kind, resources.ENVELOPES.kind)
_OVERRIDES = (resources.CLUSTER_OVERRIDES.kind, resources.OVERRIDES.kind)


def snapshot_resource(placement: Key) -> Resource:
    return resources.SNAPSHOTS if placement.namespace else resources.CLUSTER_SNAPSHOTS


def snapshot_name(placement: Key, index: int, part: int) -> str:
    """Part 0 is the master, and further parts have the sub-indexes 0, 1, 2 and so on."""
    return f"{bounded(placement.name, 220)}-{index}-{part - 1 if part else 'snapshot'}"


def revision_hash(objects: Sequence[Obj], overrides: Sequence[Obj], keys: Keyring) -> str:
    return hashlib.sha256(b"".join(map(keys.digest, [*objects, *overrides]))).hexdigest()[:32]


def pack(
    placement: Key,
    index: int,
    objects: Sequence[Obj],
    overrides: Sequence[Obj],
    keys: Keyring,
    hash_: str,
    scaling: Scaling = BUILT_IN_SCALING,
    orphans: Sequence[Orphan] = (),
    last_edit: int | None = None,
) -> list[Obj]:
    """The master comes first in the list, and must be written last: it is what makes the revision exist."""
    check_limits([*objects, *overrides])
    parts = split(map(keys.protect, [*objects, *overrides]))
    envelopes = sum(_is(obj, _ENVELOPES) for obj in objects)
    master = {
        snapshot.PARTS: str(len(parts)),
        snapshot.ENVELOPES: str(envelopes),
        snapshot.LAST_EDIT: str(index if last_edit is None else last_edit),
        **({} if scaling.deferred else {snapshot.SCALING: scaling.encode()}),
        **({snapshot.ORPHANS: encode_orphans(orphans)} if orphans else {}),
    }
    return [
        {
            "apiVersion": API_VERSION,
            "kind": snapshot_resource(placement).kind,
            "metadata": {
                "name": snapshot_name(placement, index, number),
                **({"namespace": placement.namespace} if placement.namespace else {}),
                "labels": {**owner_labels(placement), RESOURCE_INDEX: str(index)},
                "annotations": {
                    PLACEMENT: str(placement),
                    snapshot.HASH: hash_,
                    **({snapshot.SUB_INDEX: str(number - 1)} if number else master),
                },
            },
            "spec": {
                "format": snapshot.FORMAT,
                "selectedResources": [obj for obj in part if not _is(obj, _OVERRIDES)],
                "overrides": [obj for obj in part if _is(obj, _OVERRIDES)],
            },
        }
        for number, part in enumerate(parts)
    ]


def unpack(snapshots: Sequence[Obj], keys: Keyring) -> tuple[list[Obj], list[Obj]]:
    """The objects and overrides of a whole set of parts, master first."""
    master = annotations_of(snapshots[0])
    if any(dig(part, "spec", "format") != snapshot.FORMAT for part in snapshots):
        raise Unreadable("a newer Pennant wrote it; upgrade this one")
    objects, overrides = (
        [keys.reveal(obj) for part in snapshots for obj in dig(part, "spec", field, default=[])]
        for field in ("selectedResources", "overrides")
    )
    if revision_hash(objects, overrides, keys) != master.get(snapshot.HASH):
        raise Unreadable("its content does not match its hash")
    return objects, overrides


def _is(obj: Obj, kinds: tuple[str, ...]) -> bool:
    return obj["apiVersion"] == API_VERSION and obj["kind"] in kinds
