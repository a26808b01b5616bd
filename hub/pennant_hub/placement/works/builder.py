"""Builds the Works that give one cluster one revision. Pure."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass

import orjson

from pennant_common.api import names
from pennant_common.api.work import part_name
from pennant_common.kube.objects import Key, Obj
from pennant_common.protocol import sealing
from pennant_common.protocol.default_account import LEAVE_ALONE, is_default_account
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.ownership import owner_labels
from pennant_hub.placement.parts import split
from pennant_hub.placement.plan.model import Assignment
from pennant_hub.placement.revisions.orphans import delete_option
from pennant_hub.placement.revisions.revision import Revision
from pennant_hub.placement.works.reservations import label_of
from pennant_hub.placement.works.view import STAMP, Stamp


@dataclass(frozen=True)
class Addressee:
    placement: Key
    cluster: ClusterView

    @property
    def head_name(self) -> str:
        """The hash keeps apart the two scopes, and names that were cut."""
        readable = "-".join(filter(None, self.placement)).replace(".", "-")[:50].rstrip("-")
        return f"{readable}-{names.short_hash(str(self.placement))}"


def sealing_key(cluster: ClusterView) -> str:
    return names.short_hash(cluster.public_key or "")


def pending_work(to: Addressee, stamp: Stamp) -> Obj:
    return _work(to, 0, None, stamp, {"delivery": {"pending": True}})


def works_for(to: Addressee, revision: Revision, assignment: Assignment, stamp: Stamp) -> list[Obj]:
    parts = split(
        sealing.seal_secret(manifest, to.cluster.public_key or "")
        if sealing.is_secret(manifest)
        else manifest
        for manifest in revision.manifests(to.cluster, assignment.settings, assignment.replicas)
    )
    hash_ = hashlib.sha256(
        orjson.dumps([stamp.content, sorted(stamp.shares.items()), stamp.key, *sorted(stamp.ranges.items())])
    ).hexdigest()[:24]
    return [
        _work(
            to,
            number,
            revision.index,
            stamp,
            {
                "workload": {"manifests": manifests},
                "delivery": {"hash": hash_, "part": number, "parts": len(parts)}
                | ({} if number else _ordering(assignment, stamp)),
                **({} if number else _head_fields(revision, assignment)),
            },
        )
        for number, manifests in enumerate(parts)
    ]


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


def _work(to: Addressee, part: int, index: int | None, stamp: Stamp, spec: Obj) -> Obj:
    metadata: Obj = {
        "name": part_name(to.head_name, part),
        "namespace": names.cluster_namespace(to.cluster.name),
        "labels": owner_labels(to.placement),
        "annotations": {names.PLACEMENT: str(to.placement)},
    }
    if part == 0:
        metadata["annotations"][STAMP] = stamp.encode()
        if stamp.reservation:
            metadata["labels"] |= label_of(stamp.reservation)
        if index is not None:
            metadata["labels"][names.RESOURCE_INDEX] = str(index)
    return {"metadata": metadata, "spec": spec}
