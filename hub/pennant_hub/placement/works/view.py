"""What the hub keeps of a placement's Work: no manifests, only what it wrote and what came back."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import orjson

from pennant_common.api import names
from pennant_common.api.work import AGENT_TOO_OLD, further_parts
from pennant_common.kube.objects import (
    Key,
    Obj,
    annotations_of,
    dig,
    generation_of,
    key_of,
    labels_of,
    uid_of,
)
from pennant_common.protocol.packed import is_packed
from pennant_common.protocol.work_state import NO_REPORT, Report, blocked_since, last_transition, report_of
from pennant_hub.placement.ownership import owner_of
from pennant_hub.placement.plan.model import Labels
from pennant_hub.placement.revisions.pods import Pod, Replica
from pennant_hub.placement.revisions.workloads import Range, Shares

STAMP = "pennant.dev/rollout"
_NO_SHARES: Shares = {}
_NO_RANGES: Mapping[str, Range] = {}
_NO_LABELS: Labels = {}


class Reserved(NamedTuple):
    """Replicas that a delivery has added."""

    each: Replica
    replicas: int
    resource: str
    """The one that they take the largest part of."""
    left: int
    """How much of it the cluster has free once they run. That tells whether a report shows them yet."""


class Reservation(NamedTuple):
    """The room that a delivery takes on its cluster, which the member's reports do not show at once."""

    workloads: tuple[Reserved, ...]
    until: int

    @classmethod
    def decode(cls, stored: Any) -> Reservation | None:
        """One in any other form counts as none, which costs little since each lasts only a minute."""
        try:
            workloads, until = stored
            found = (
                Reserved(tuple(map(Pod.decode, pods)), int(replicas), sys.intern(resource), int(left))
                for pods, replicas, resource, left in workloads
            )
            return cls(tuple(found), int(until))
        except (ValueError, TypeError):
            return None


class Stamp(NamedTuple):
    """The hub's notes on a Work, in an annotation, from which a rollout resumes after a restart."""

    policy: str = ""
    """The hash of the policy under which the cluster was chosen."""
    content: str = ""
    shares: Shares = _NO_SHARES
    key: str = ""
    """The hash of the key that Secrets are sealed to."""
    changed_in: int = 0
    changed_at: int = 0
    arriving: bool = False
    totals: Shares = _NO_SHARES
    """What the shares are shares of."""
    ranges: Mapping[str, Range] = _NO_RANGES
    fields: str = ""
    """The fields that the placement's spec gave the Work, as JSON, unless they are the defaults."""
    labels: Labels = _NO_LABELS
    """The cluster's labels that the content was made for."""
    replacement: bool = False
    gained: Shares = _NO_SHARES
    reservation: Reservation | None = None
    without_hooks: int = 0
    """The highest earlier revision that was applied and had no hooks. The agent keeps no record of those."""
    earlier: tuple[str, ...] = ()
    """Hashes of what the cluster ran before, which tell a rollback from any other change."""
    overestimates: Shares = _NO_SHARES
    """How many replicas seemed to fit while some were unschedulable."""

    def encode(self) -> str:
        notes = {name: value for name, value in self._asdict().items() if value}
        return orjson.dumps(notes, default=list).decode()

    @classmethod
    def decode(cls, text: str) -> Stamp:
        """A stamp that someone has garbled counts as none, and the Work is written again."""
        try:
            stored = orjson.loads(text)
            return cls(
                sys.intern(stored.get("policy", "")),
                sys.intern(stored.get("content", "")),
                _shares(stored.get("shares", {})),
                str(stored.get("key", "")),
                int(stored.get("changed_in", 0)),
                int(stored.get("changed_at", 0)),
                bool(stored.get("arriving")),
                _shares(stored.get("totals", {})),
                {k: (int(low), int(high)) for k, (low, high) in stored.get("ranges", {}).items()}
                or _NO_RANGES,
                sys.intern(stored.get("fields", "")),
                {k: v if v is None else sys.intern(v) for k, v in stored.get("labels", {}).items()}
                or _NO_LABELS,
                bool(stored.get("replacement")),
                _shares(stored.get("gained", {})),
                Reservation.decode(stored["reservation"]) if "reservation" in stored else None,
                int(stored.get("without_hooks", 0)),
                earlier=tuple(map(sys.intern, stored.get("earlier", ()))),
                overestimates=_shares(stored.get("overestimates", {})),
            )
        except (ValueError, TypeError, AttributeError):
            return cls()


def _shares(stored: Obj) -> Shares:
    return {key: int(share) for key, share in stored.items()} or _NO_SHARES


@dataclass(slots=True)
class WorkView:
    key: Key
    uid: str
    generation: int
    placement: Key
    cluster: str
    part: int
    parts: int
    hash: str
    revision: int | None
    """None while the Work is pending."""
    serial: int
    stamp: Stamp
    withdraw: str | None
    approved: bool
    report: Report
    flipped_at: float
    """When the report last changed between healthy and not."""
    retry: str | None = None
    part_hashes: tuple[str, ...] = ()
    refused: bool = False
    """It is packed, and the agent has answered that it is too old for it."""
    blocked_at: float = 0.0
    """When the member first said that it has not finished withdrawing. 0 unless it still says so."""

    @property
    def further_parts(self) -> dict[str, str]:
        return further_parts(self.key.name, self.hash, self.parts, self.part_hashes)

    @property
    def untouched(self) -> bool:
        """Whether the hub was the last to write the spec."""
        return self.serial == self.generation

    @property
    def withdrawn(self) -> bool:
        return self.withdraw is not None and self.report.withdrawn.holds is True

    @property
    def needs_approval(self) -> bool:
        return self.report.held and not self.approved

    @property
    def approval(self) -> str:
        return f"{self.uid}/{self.generation}"


def work_view(obj: Obj) -> WorkView:
    key, annotations, generation = key_of(obj), annotations_of(obj), generation_of(obj)
    delivery = dig(obj, "spec", "delivery", default={})
    index, report = labels_of(obj).get(names.RESOURCE_INDEX, ""), report_of(obj)
    is_too_old = AGENT_TOO_OLD in (report.applied.reason, report.diff_reported.reason)
    refused = is_too_old and is_packed(obj.get("spec") or {})
    return WorkView(
        key=Key(sys.intern(key.namespace), sys.intern(key.name)),
        uid=uid_of(obj),
        generation=generation,
        placement=Key(*map(sys.intern, owner_of(obj))),
        cluster=sys.intern(names.cluster_of(key.namespace) or ""),
        part=delivery.get("part", 0),
        parts=delivery.get("parts", 1),
        hash=sys.intern(delivery.get("hash", "")),
        revision=int(index) if index.isdecimal() and not delivery.get("pending") else None,
        serial=delivery.get("serial", 0),
        stamp=Stamp.decode(annotations.get(STAMP, "{}")),
        withdraw=annotations.get(names.WITHDRAW),
        approved=annotations.get(names.APPROVED) == f"{uid_of(obj)}/{generation}",
        report=NO_REPORT if refused else report,
        flipped_at=last_transition(obj),
        retry=annotations.get(names.RETRY),
        part_hashes=tuple(map(sys.intern, delivery.get("partHashes", ()))),
        refused=refused,
        blocked_at=blocked_since(obj) if names.WITHDRAW in annotations else 0.0,
    )


@dataclass(slots=True)
class WorkSet:
    """The Works of one placement on one cluster."""

    head: WorkView | None = None
    parts: dict[str, WorkView] = field(default_factory=dict)
    """By name."""

    @property
    def live(self) -> WorkView | None:
        """The head, unless it has been told to withdraw."""
        return self.head if self.head and self.head.withdraw is None else None

    @property
    def whole(self) -> bool:
        head = self.head
        if head is None or not head.untouched:
            return False
        return head.parts == 1 or head.further_parts.items() <= self.intact.items()

    @property
    def intact(self) -> dict[str, str]:
        """The hash of each part that is as the hub wrote it."""
        return {name: part.hash for name, part in self.parts.items() if part.untouched}

    @property
    def leftovers(self) -> list[WorkView]:
        needed = self.head.further_parts if self.head else {}
        return [part for name, part in self.parts.items() if name not in needed]


def by_cluster(works: list[WorkView]) -> dict[str, WorkSet]:
    sets: dict[str, WorkSet] = {}
    for work in works:
        found = sets.get(work.cluster) or sets.setdefault(work.cluster, WorkSet())
        if work.part:
            found.parts[work.key.name] = work
        else:
            found.head = work
    return sets
