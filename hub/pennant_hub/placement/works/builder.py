"""Builds the Works that give one cluster one revision. Pure."""

from __future__ import annotations

import hashlib
from collections.abc import Container
from dataclasses import dataclass

import orjson

from pennant_common.api import limits, names
from pennant_common.api.work import part_name
from pennant_common.kube.objects import Key, Obj, dig
from pennant_common.protocol import sealing
from pennant_common.protocol.default_account import LEAVE_ALONE, is_default_account
from pennant_common.protocol.packed import PACKED, is_packed, pack_objects
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.ownership import owner_labels
from pennant_hub.placement.parts import part_hash, split
from pennant_hub.placement.plan.model import Assignment
from pennant_hub.placement.revisions.orphans import delete_option
from pennant_hub.placement.revisions.revision import Revision
from pennant_hub.placement.works.reservations import label_of
from pennant_hub.placement.works.view import STAMP, Stamp


@dataclass(frozen=True)
class Addressee:
    placement: Key
    cluster: ClusterView
    packed: bool = False
    """Whether its agent can read packed Works."""

    @property
    def head_name(self) -> str:
        """The hash keeps apart the two scopes, and names that were cut."""
        readable = "-".join(filter(None, self.placement)).replace(".", "-")[:50].rstrip("-")
        return f"{readable}-{names.short_hash(str(self.placement))}"


def sealing_key(cluster: ClusterView) -> str:
    return names.short_hash(cluster.public_key or "")


def pending_work(to: Addressee, stamp: Stamp) -> Obj:
    return _head(to, None, stamp, {"delivery": {"pending": True}})


def works_for(
    to: Addressee, revision: Revision, assignment: Assignment, stamp: Stamp, stored: Container[str] = ()
) -> list[Obj]:
    """The head, and then its further parts. A packed part is left out if `stored` has its name.

    Their manifests are not compressed yet: `in_stored_form` does that.
    """
    manifests = revision.manifests(to.cluster, assignment.settings, assignment.replicas)
    limit = limits.PART_BYTES if to.packed else limits.PLAIN_PART_BYTES
    parts = [manifests[where] for where in split(manifests, limit)]
    # Numbered parts fit together only if they were cut in the same places, so the hash covers that.
    # It also covers the form, since only a plain head of several parts has manifests of its own.
    content = [stamp.content, sorted(stamp.shares.items()), stamp.key, *sorted(stamp.ranges.items())]
    hash_ = hashlib.sha256(orjson.dumps([content, [*map(len, parts)], to.packed])).hexdigest()[:24]
    delivery: Obj = {"hash": hash_, "part": 0, "parts": len(parts)}
    workload: Obj = {}
    if to.packed and len(parts) > 1:
        # Each status stores the whole head again, so this one holds no manifests.
        shared = {_hash_of(part, revision, stamp): part for part in parts}
        delivery |= {"parts": 1 + len(shared), "partHashes": list(shared)}
        further = [
            _part(to, each, part, {"hash": each, "part": 1, "requires": [PACKED]})
            for each, part in shared.items()
            if part_name(to.head_name, each) not in stored
        ]
    else:
        workload = _workload(to, parts[0])
        further = [_part(to, n, parts[n], delivery | {"part": n}) for n in range(1, len(parts))]
    delivery |= _ordering(assignment, stamp)
    if to.packed:
        delivery["requires"] = [*delivery.get("requires", ()), PACKED]
    spec = {"workload": workload, "delivery": delivery, **_head_fields(revision, assignment)}
    return [_head(to, revision.index, stamp, spec), *further]


def in_stored_form(work: Obj) -> Obj:
    """Each Work is compressed just before its write.

    Compressing a large revision for many clusters at once would block the hub until it lost its Lease.
    """
    spec, manifests = work["spec"], dig(work, "spec", "workload", "manifests")
    packed = pack_objects(manifests) if manifests is not None and is_packed(spec) else None
    return work | {"spec": spec | {"workload": {PACKED: packed}}} if packed else work


def _hash_of(part: list[Obj], revision: Revision, stamp: Stamp) -> str:
    """Taken before sealing, which gives another text each time. The digest of a Secret is keyed."""
    return part_hash(map(revision.digest, part), stamp.key if any(map(sealing.is_secret, part)) else "")


def _workload(to: Addressee, manifests: list[Obj]) -> Obj:
    key = to.cluster.public_key or ""
    sealed = [sealing.seal_secret(each, key) if sealing.is_secret(each) else each for each in manifests]
    return {"manifests": sealed}


def _ordering(assignment: Assignment, stamp: Stamp) -> Obj:
    content = assignment.content
    hooks = {"change": content.change, "revision": stamp.changed_in} if content.change else {}
    if hooks and stamp.without_hooks > stamp.changed_in:
        hooks["revisionWithoutHooks"] = stamp.without_hooks
    return {"requires": list(content.requires), **hooks} if content.requires else {}


def _head_fields(revision: Revision, assignment: Assignment) -> Obj:
    fields: Obj = orjson.loads(assignment.settings.work_fields)
    if revision.orphans:
        fields["deleteOption"] = delete_option(revision.orphans)
    if any(map(is_default_account, revision.identities)):
        fields["manifestConfigs"] = [*fields.get("manifestConfigs", ()), LEAVE_ALONE]
    return fields


def _head(to: Addressee, index: int | None, stamp: Stamp, spec: Obj) -> Obj:
    metadata = _metadata(to, to.head_name)
    metadata["annotations"][STAMP] = stamp.encode()
    if stamp.reservation:
        metadata["labels"] |= label_of(stamp.reservation)
    if index is not None:
        metadata["labels"][names.RESOURCE_INDEX] = str(index)
    return {"metadata": metadata, "spec": spec}


def _part(to: Addressee, suffix: int | str, manifests: list[Obj], delivery: Obj) -> Obj:
    spec = {"workload": _workload(to, manifests), "delivery": delivery}
    return {"metadata": _metadata(to, part_name(to.head_name, suffix)), "spec": spec}


def _metadata(to: Addressee, name: str) -> Obj:
    return {
        "name": name,
        "namespace": names.cluster_namespace(to.cluster.name),
        "labels": owner_labels(to.placement),
        "annotations": {names.PLACEMENT: str(to.placement)},
    }
