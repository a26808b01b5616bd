"""Which revisions of a placement exist, from the metadata of its snapshots. Pure."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Set
from dataclasses import dataclass, field

from pennant_common.api import snapshot
from pennant_common.api.names import RESOURCE_INDEX
from pennant_common.kube.objects import Key, Obj, annotations_of, dig, key_of, labels_of, uid_of
from pennant_hub.placement.ownership import owner_of
from pennant_hub.placement.revisions.orphans import Orphan, decode_orphans
from pennant_hub.placement.revisions.workloads import Scaling


@dataclass(frozen=True, slots=True)
class SnapshotView:
    key: Key
    uid: str
    placement: Key
    index: int
    hash: str
    part: int
    """0 for the master."""
    parts: int
    created: str = ""
    scaling: Scaling | None = None
    """None where the snapshot does not say, and only built-in workloads are divided."""
    orphans: tuple[Orphan, ...] = ()
    charts: tuple[str, ...] = field(default=(), kw_only=True)
    """The stored charts and renderings that the revision needs."""
    last_edit: int | None = field(default=None, kw_only=True)
    """The newest revision up to this one that a user's edit made. None where the snapshot does not say."""
    part_hashes: tuple[str, ...] = field(default=(), kw_only=True)
    """Of the shared parts that hold the revision's objects."""


@dataclass(frozen=True, slots=True)
class SharedPart:
    """Belongs to every revision whose master lists its hash."""

    key: Key
    uid: str
    placement: Key
    hash: str


def snapshot_view(obj: Obj) -> SnapshotView | SharedPart:
    annotations, key = annotations_of(obj), key_of(obj)
    placement = Key(key.namespace, owner_of(obj).name)  # a snapshot can speak only for its own namespace
    if snapshot.PART_HASH in annotations:
        return SharedPart(key, uid_of(obj), placement, sys.intern(annotations[snapshot.PART_HASH]))
    return SnapshotView(
        key,
        uid_of(obj),
        placement,
        int(labels_of(obj)[RESOURCE_INDEX]),
        annotations[snapshot.HASH],
        int(annotations.get(snapshot.SUB_INDEX, -1)) + 1,
        int(annotations.get(snapshot.PARTS, 0)),
        dig(obj, "metadata", "creationTimestamp", default=""),
        Scaling.decode(annotations[snapshot.SCALING]) if snapshot.SCALING in annotations else None,
        decode_orphans(annotations.get(snapshot.ORPHANS, "{}")),
        charts=tuple(annotations.get(snapshot.CHARTS, "").split()),
        last_edit=int(annotations[snapshot.LAST_EDIT]) if snapshot.LAST_EDIT in annotations else None,
        part_hashes=tuple(map(sys.intern, annotations.get(snapshot.PART_HASHES, "").split())),
    )


class History:
    def __init__(self, snapshots: Iterable[SnapshotView | SharedPart]) -> None:
        views = list(snapshots)
        self.shared = {view.hash: view for view in views if isinstance(view, SharedPart)}
        self.snapshots = sorted(
            (view for view in views if isinstance(view, SnapshotView)), key=lambda v: (v.index, v.part)
        )
        self._present = {(view.index, view.part, view.hash) for view in self.snapshots}
        self.masters = {view.index: view for view in self.snapshots if view.part == 0}
        self.whole = {index: master for index, master in self.masters.items() if self._is_whole(master)}

    @property
    def latest(self) -> SnapshotView | None:
        """The newest revision that is whole."""
        return self.whole[max(self.whole)] if self.whole else None

    def at(self, index: int) -> list[SnapshotView]:
        return [view for view in self.snapshots if view.index == index]

    def expired(self, limit: int, in_use: Set[int]) -> list[SnapshotView]:
        """Masters come before their parts, so that a revision never looks whole while it is being deleted."""
        kept = {*sorted(self.whole)[-limit:], *in_use}
        return [view for view in self.snapshots if view.index not in kept]

    def unused_parts(self) -> list[SharedPart]:
        """Those that no master lists. One that lacks another part counts too, since that may come back."""
        listed = {each for master in self.masters.values() for each in master.part_hashes}
        return [part for each, part in self.shared.items() if each not in listed]

    def _is_whole(self, master: SnapshotView) -> bool:
        if master.part_hashes:
            return all(each in self.shared for each in master.part_hashes)
        return all((master.index, part, master.hash) in self._present for part in range(master.parts))
