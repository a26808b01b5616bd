"""What the hub keeps of a placement."""

from __future__ import annotations

import math
import zlib
from dataclasses import dataclass, replace
from typing import NamedTuple

import orjson
from pydantic import ValidationError

from pennant_common.api import resources
from pennant_common.api.base import describe_invalid
from pennant_common.api.conditions import find, seconds_of
from pennant_common.api.names import API_VERSION, APPROVED, APPROVERS, FINALIZER, REBALANCE, RETRY, SYNC
from pennant_common.api.placement import PlacementSpec
from pennant_common.api.placement_status import RolloutStatus
from pennant_common.api.policy import Policy
from pennant_common.kube import objects
from pennant_common.kube.objects import Key, Obj
from pennant_common.kube.quantity import parse_quantity
from pennant_common.kube.resources import Resource
from pennant_common.protocol.approvals import Record, needs_approver, parse_records

_ENTRIES = "placementStatuses"


def placement_resource(key: Key) -> Resource:
    return resources.PLACEMENTS if key.namespace else resources.CLUSTER_PLACEMENTS


class StoredStatus(NamedTuple):
    """As JSON, which takes a fifth of the memory. The entries of 100 clusters are 100 KB, and much alike."""

    brief: bytes
    compressed_entries: bytes

    @classmethod
    def of(cls, status: Obj) -> StoredStatus:
        brief = orjson.dumps({name: value for name, value in status.items() if name != _ENTRIES})
        entries = zlib.compress(orjson.dumps(status[_ENTRIES]), 1) if _ENTRIES in status else b""
        return cls(bytes(memoryview(brief)), entries)  # the copy drops spare room


@dataclass(frozen=True, slots=True)
class PlacementView:
    key: Key
    uid: str
    generation: int
    resource_version: str
    terminating: bool
    finalizers: tuple[str, ...]
    spec: PlacementSpec
    """Empty where `invalid` says that it could not be read."""
    invalid: str | None
    approved: frozenset[str]
    """Without the tokens that only an approver can grant, until they are `verified`."""
    sync: str | None
    deleted_at: float
    stored_status: StoredStatus
    retries: tuple[str, ...] = ()
    """Orders for hooks."""
    rebalance: str | None = None
    """Each new value asks for one rebalance."""
    approvers: tuple[Record, ...] = ()
    """As the annotation claims them."""

    @property
    def status(self) -> Obj:
        entries = self.stored_status.compressed_entries
        return self.brief_status | ({_ENTRIES: orjson.loads(zlib.decompress(entries))} if entries else {})

    @property
    def brief_status(self) -> Obj:
        """Without the entry of each cluster."""
        status: Obj = orjson.loads(self.stored_status.brief)
        return status

    def was_ready_on(self, revision: int) -> bool:
        """Whether the stored status says so, of the present spec and the present `pennant.dev/sync`."""
        status = self.brief_status
        ready = find(status.get("conditions"), "Ready") or {}
        return (
            (ready.get("status"), ready.get("observedGeneration")) == ("True", self.generation)
            and objects.dig(status, "rollout", "latestRevision") == revision
            and status.get("observedSync") == self.sync
        )

    @property
    def rollout(self) -> RolloutStatus:
        return RolloutStatus.parse(self.brief_status.get("rollout"))

    def verified(self, nonce: str | None) -> PlacementView:
        """`nonce` is that of the admission policy in force."""
        tokens = {record.token for record in self.approvers if record.nonce == nonce}
        return replace(self, approved=self.approved | tokens)

    def verified_by_status(self) -> PlacementView:
        """For a preview, which takes the hub's word for it."""
        if not self.approvers:
            return self
        status = self.status
        tokens = {each["token"] for each in status.get("approvals", ()) if "approver" in each}
        tokens -= {each["token"] for each in status.get("pendingApprovals", ())}
        return replace(self, approved=self.approved | tokens & {record.token for record in self.approvers})

    def with_strategy(self, **fields: object) -> PlacementView:
        strategy = self.spec.strategy.model_copy(update=fields)
        return replace(self, spec=self.spec.model_copy(update={"strategy": strategy}))

    @property
    def has_finalizer(self) -> bool:
        return FINALIZER in self.finalizers

    @property
    def reference(self) -> Obj:
        metadata = {"namespace": self.key.namespace, "name": self.key.name, "uid": self.uid}
        return {"apiVersion": API_VERSION, "kind": placement_resource(self.key).kind, "metadata": metadata}


def placement_view(obj: Obj) -> PlacementView:
    try:
        spec = PlacementSpec.parse(obj.get("spec"))
        invalid = invalid_policy(spec.policy)
    except ValidationError as error:
        spec, invalid = PlacementSpec.model_construct(resource_selectors=[]), describe_invalid(error)
    annotations = objects.annotations_of(obj)
    approvers = parse_records(annotations.get(APPROVERS, ""), objects.uid_of(obj))
    tokens = [*map(str.strip, annotations.get(APPROVED, "").split(",")), *(each.token for each in approvers)]
    return PlacementView(
        key=objects.key_of(obj),
        uid=objects.uid_of(obj),
        generation=objects.generation_of(obj),
        resource_version=objects.resource_version_of(obj),
        terminating=objects.is_terminating(obj),
        finalizers=tuple(objects.finalizers_of(obj)),
        spec=spec,
        invalid=invalid,
        approved=frozenset(token for token in tokens if token and not needs_approver(token)),
        approvers=approvers,
        sync=annotations.get(SYNC),
        rebalance=annotations.get(REBALANCE, "")[:100] or None,
        retries=tuple(filter(None, map(str.strip, annotations.get(RETRY, "").split(",")))),
        deleted_at=seconds_of(at) if (at := obj["metadata"].get("deletionTimestamp")) else math.inf,
        stored_status=StoredStatus.of(obj.get("status") or {}),
    )


def invalid_policy(policy: Policy) -> str | None:
    """What is wrong with a policy that its schema cannot see."""
    required = policy.cluster_affinity.required
    for term in required.cluster_selector_terms if required else ():
        for test in term.property_selector.match_expressions if term.property_selector else ():
            try:
                parse_quantity(test.values[0])
            except ValueError as error:
                return f"the property selector on {test.name}: {error}"
    return None
