"""Turns selected objects into a master snapshot and its parts, and back."""

from __future__ import annotations

import hashlib
from collections.abc import Container, Iterator, Sequence

from pennant_common.api import resources, snapshot
from pennant_common.api.limits import REVISION_OBJECTS
from pennant_common.api.names import API_VERSION, PLACEMENT, RESOURCE_INDEX, bounded
from pennant_common.kube.objects import Key, Obj, annotations_of
from pennant_common.kube.resources import Resource
from pennant_common.protocol.packed import PACKED, UnpackError, pack_objects, unpack_objects
from pennant_hub.placement.ownership import owner_labels
from pennant_hub.placement.parts import check_limits, part_hash, split
from pennant_hub.placement.revisions.orphans import Orphan, encode_orphans
from pennant_hub.placement.revisions.snapshots.encryption import Keyring, Unreadable, is_sensitive
from pennant_hub.placement.revisions.snapshots.history import SnapshotView
from pennant_hub.placement.revisions.workloads import BUILT_IN_SCALING, Scaling

_ENVELOPES = (resources.CLUSTER_ENVELOPES.kind, resources.ENVELOPES.kind)
_OVERRIDES = (resources.CLUSTER_OVERRIDES.kind, resources.OVERRIDES.kind)


def snapshot_resource(placement: Key) -> Resource:
    return resources.SNAPSHOTS if placement.namespace else resources.CLUSTER_SNAPSHOTS


def snapshot_names(master: SnapshotView) -> list[str]:
    """Those that hold a revision, master first."""
    if master.part_hashes:
        return [master.key.name, *(_name(master.placement, "part", each) for each in master.part_hashes)]
    return [master.key.name, *(_name(master.placement, master.index, n) for n in range(master.parts - 1))]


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
    stored: Container[str] = (),
    charts: Sequence[str] = (),
) -> tuple[Obj, Iterator[Obj]]:
    """The master, and the parts whose hashes are not in `stored`.

    The master must be written last: it is what makes the revision exist. Each part is compressed only when
    it is taken, since compressing all of a large revision at once would block the hub for seconds.
    """
    check_limits(everything := [*objects, *overrides])
    parts = [everything[where] for where in split(everything)]
    shared = {_hash_of(part, keys): part for part in parts} if len(parts) > 1 else {}
    annotations = {
        snapshot.HASH: hash_,
        snapshot.PARTS: str(1 + len(shared)),
        snapshot.ENVELOPES: str(sum(_is(obj, _ENVELOPES) for obj in objects)),
        snapshot.LAST_EDIT: str(index if last_edit is None else last_edit),
        **({snapshot.PART_HASHES: " ".join(shared)} if shared else {}),
        **({} if scaling.deferred else {snapshot.SCALING: scaling.encode()}),
        **({snapshot.ORPHANS: encode_orphans(orphans)} if orphans else {}),
        **({snapshot.CHARTS: " ".join(charts)} if charts else {}),
    }
    name = _name(placement, index, "snapshot")
    master = _snapshot(placement, name, annotations, [] if shared else everything, keys)
    master["metadata"]["labels"][RESOURCE_INDEX] = str(index)
    return master, (
        _snapshot(placement, _name(placement, "part", each), {snapshot.PART_HASH: each}, part, keys)
        for each, part in shared.items()
        if each not in stored
    )


def unpack(snapshots: Sequence[Obj], keys: Keyring) -> tuple[list[Obj], list[Obj]]:
    """The objects and overrides of a whole set of parts, master first."""
    objects, overrides = opened(snapshots, keys)
    if revision_hash(objects, overrides, keys) != annotations_of(snapshots[0]).get(snapshot.HASH):
        raise Unreadable("its content does not match its hash")
    return objects, overrides


def opened(snapshots: Sequence[Obj], keys: Keyring) -> tuple[list[Obj], list[Obj]]:
    objects, overrides = stored_in(snapshots)
    return [*map(keys.reveal, objects)], [*map(keys.reveal, overrides)]


def stored_in(snapshots: Sequence[Obj]) -> tuple[list[Obj], list[Obj]]:
    """The objects and overrides, still encrypted. Raises Unreadable."""
    found: list[Obj] = []
    for spec in (part["spec"] for part in snapshots):
        if spec.get("format") not in (snapshot.FORMAT, snapshot.PACKED_FORMAT):
            raise Unreadable("a newer Pennant wrote it; upgrade this one")
        try:
            found += unpack_objects(spec[PACKED]) if PACKED in spec else ()
        except UnpackError as error:
            raise Unreadable(str(error)) from None
        found += [*spec.get("selectedResources", ()), *spec.get("overrides", ())]
        if len(found) > REVISION_OBJECTS:
            raise Unreadable(f"it holds over {REVISION_OBJECTS} objects")
    return _by_role(found)


def _name(placement: Key, middle: int | str, end: int | str) -> str:
    return f"{bounded(placement.name, 220)}-{middle}-{end}"


def _hash_of(part: list[Obj], keys: Keyring) -> str:
    """With the key's ID, so that no revision made after a rotation needs the retired key."""
    return part_hash(map(keys.digest, part), keys.current_id if any(map(is_sensitive, part)) else "")


def _snapshot(placement: Key, name: str, annotations: Obj, objects: list[Obj], keys: Keyring) -> Obj:
    protected = [*map(keys.protect, objects)]
    if packed := pack_objects(protected):
        content: Obj = {PACKED: packed}
    else:
        content = dict(zip(("selectedResources", "overrides"), _by_role(protected), strict=True))
    return {
        "apiVersion": API_VERSION,
        "kind": snapshot_resource(placement).kind,
        "metadata": {
            "name": name,
            **({"namespace": placement.namespace} if placement.namespace else {}),
            "labels": owner_labels(placement),
            "annotations": {PLACEMENT: str(placement), **annotations},
        },
        "spec": {"format": snapshot.PACKED_FORMAT, **content},
    }


def _by_role(objects: list[Obj]) -> tuple[list[Obj], list[Obj]]:
    return [o for o in objects if not _is(o, _OVERRIDES)], [o for o in objects if _is(o, _OVERRIDES)]


def _is(obj: Obj, kinds: tuple[str, ...]) -> bool:
    return obj.get("apiVersion") == API_VERSION and obj.get("kind") in kinds
