"""A member's answer to a Work. It is untrusted, so only a bounded part of it is kept."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from pennant_common.api import conditions, work
from pennant_common.api.limits import STATUS_ENTRIES, clip
from pennant_common.kinds.builtin import built_in, is_built_in
from pennant_common.kube.objects import Identity, Obj, dig
from pennant_common.protocol.reasons import counted

MOST_WORKLOADS = 500
_DETAILS = 20
_DIFFERENCES = 10
_TEXT = 512
_NOTABLE = ("failed", "pending", "drifted", "diffed", "untracked", "kept")
_MOST_MIRRORED = 10_000


class Verdict(NamedTuple):
    holds: bool | None = None
    reason: str = "Pending"
    message: str = "the agent has not reported on it yet"


class HookState(NamedTuple):
    identity: Identity
    failed: bool
    attempt: str

    def dump(self) -> Obj:
        state = "Failed" if self.failed else "Running"
        return {"identifier": self.identity.dump(), "state": state, "attempt": self.attempt}


class MirroredStatus(NamedTuple):
    identity: Identity
    status: Obj | None
    """None until the member's controller has seen the object's latest change."""
    available: bool


_SILENT = Verdict()
_HOLDS = Verdict(True, "", "")


@dataclass(frozen=True, slots=True)
class Report:
    """Everything here is about the Work's present generation."""

    applied: Verdict = _SILENT
    available: Verdict = _SILENT
    diff_reported: Verdict = _SILENT
    withdrawn: Verdict = _SILENT
    unverified: str = ""
    """What counts as available only because nothing tells its health."""
    failed: tuple[Obj, ...] = ()
    drifted: tuple[Obj, ...] = ()
    diffed: tuple[Obj, ...] = ()
    kept: tuple[Obj, ...] = ()
    mirrored: tuple[MirroredStatus, ...] = ()
    unpruned: str = ""
    """What the revision drops and the member still has, with the cause."""
    ready_replicas: Mapping[str, int] | None = None
    """By `workload_key`. None if the member gives no counts."""
    was_available: bool = False
    hook: HookState | None = None

    @property
    def healthy(self) -> bool:
        return bool((self.applied.holds and self.available.holds) or self.diff_reported.holds)

    @property
    def untracked(self) -> bool:
        return bool(self.unverified)

    @property
    def has_failed(self) -> bool:
        """Whether an applied object is in a state that waiting will not end."""
        return self.available.holds is False and self.available.reason in work.FAILURE_REASONS

    @property
    def held(self) -> bool:
        return work.HELD_AFTER_RESTORE in (self.applied.reason, self.withdrawn.reason)

    @property
    def trouble(self) -> str:
        """Why it is not healthy, naming an object where the member did."""
        if self.failed and not self.held:
            first = self.failed[0]
            name = "/".join(filter(None, (first.get("namespace"), first.get("name"))))
            why = first["condition"].get("message") or first["condition"].get("reason")
            return f"{first.get('kind')} {name}: {why}"
        if self.diff_reported is not _SILENT:
            return self.diff_reported.message
        return self.available.message if self.applied.holds else self.applied.message


NO_REPORT = Report()
_FINE = Report(_HOLDS, _HOLDS)


def workload_key(identity: Identity) -> str:
    """Names a workload in shares and counts. A custom kind has its group, since kinds repeat."""
    kind = identity.kind if is_built_in(identity.group) else f"{identity.kind}.{identity.group}"
    return f"{kind}/{identity.namespace}/{identity.name}"


def last_transition(obj: Obj) -> float:
    """When the Work last changed between healthy and not, by the member's clock. 0 if that is not known."""
    found = (conditions.current(obj, type_) for type_ in (work.AVAILABLE, work.DIFF_REPORTED))
    return _changed_at(next(filter(None, found), {}))


def blocked_since(obj: Obj) -> float:
    """When the member first said that it has not finished withdrawing. 0 unless it still says so."""
    found = conditions.current(obj, work.WITHDRAWN) or {}
    return _changed_at(found) if found.get("status") == "False" else 0.0


def _changed_at(condition: Obj) -> float:
    try:
        return conditions.seconds_of(condition.get("lastTransitionTime", ""))
    except ValueError:
        return 0.0


def report_of(obj: Obj) -> Report:
    verdicts = [_verdict(obj, t) for t in (work.APPLIED, work.AVAILABLE, work.DIFF_REPORTED, work.WITHDRAWN)]
    if all(verdict is _SILENT for verdict in verdicts):
        return NO_REPORT
    mirrors = dig(obj, "spec", "reportBackStrategy", "type") == "Mirror"
    pruned = _verdict(obj, work.PRUNED)
    is_plain = verdicts == [_HOLDS, _HOLDS, _SILENT, _SILENT] and pruned is _SILENT
    if is_plain and not mirrors and _nothing_to_tell(obj["status"]):
        return _FINE
    entries = dig(obj, "status", "manifestConditions", default=[])[:STATUS_ENTRIES]
    kept = dig(obj, "status", "kept", default=[])[:_DETAILS]
    report = Report(
        verdicts[0],
        verdicts[1],
        verdicts[2],
        verdicts[3],
        unverified=_unverified(obj["status"], entries),
        failed=tuple(
            [{**_identifier(e), "condition": bad} for e in entries if (bad := _bad_condition(e))][:_DETAILS]
        ),
        drifted=_differences(entries, "driftDetails", "observedDrifts"),
        diffed=_differences(entries, "diffDetails", "observedDiffs"),
        kept=tuple(
            {"identifier": _identifier(e), "message": clip(e.get("message", ""), _TEXT)} for e in kept
        ),
        mirrored=_mirrored(obj["status"], entries) if mirrors else (),
        unpruned=f"not removed yet: {pruned.message}" if pruned.holds is False else "",
        ready_replicas=_ready_replicas(obj["status"]),
        was_available=obj["status"].get("wasAvailable") is True,
        hook=_hook(obj["status"].get("hook")),
    )
    return _FINE if report == _FINE else report


def _nothing_to_tell(status: Obj) -> bool:
    """Most Works are plainly fine, and the counts show that with no look at each manifest."""
    counts = status.get("counts")
    return bool(counts and not any(map(counts.get, _NOTABLE))) and "readyReplicas" not in status


def _hook(hook: Obj | None) -> HookState | None:
    if not hook:
        return None
    identity = Identity._make(_identifier(hook).get(field, "") for field in Identity._fields)
    return HookState(identity, hook.get("state") == "Failed", hook.get("attempt", "")[:20])


def _ready_replicas(status: Obj) -> dict[str, int] | None:
    counts = status.get("readyReplicas")
    return None if counts is None else {key[:600]: n for key, n in islice(counts.items(), MOST_WORKLOADS)}


def _verdict(obj: Obj, type_: str) -> Verdict:
    found = conditions.current(obj, type_)
    if found is None:
        return _SILENT
    if found["status"] == "True":
        return _HOLDS
    holds = False if found["status"] == "False" else None
    return Verdict(holds, clip(found.get("reason") or "Unknown", 64), clip(found.get("message", ""), _TEXT))


def _identifier(entry: Obj) -> Obj:
    identifier = entry.get("identifier") or {}
    return _clipped(identifier, ("group", "version", "kind", "namespace", "name"), 253)


def _bad_condition(entry: Obj) -> Obj | None:
    for type_ in (work.APPLIED, work.AVAILABLE):
        found = conditions.find(entry.get("conditions"), type_)
        if found and found["status"] != "True":
            return _clipped(found, ("type", "status", "reason", "message"), _TEXT)
    return None


def _differences(entries: list[Obj], details: str, field: str) -> tuple[Obj, ...]:
    differing = [(entry, found) for entry in entries if (found := dig(entry, details, field))]
    return tuple(
        {
            **_identifier(entry),
            field: [
                {"path": "", **_clipped(d, ("path", "valueInHub", "valueInMember"), 200)}
                for d in found[:_DIFFERENCES]
            ],
        }
        for entry, found in differing[:_DETAILS]
    )


def _unverified(status: Obj, entries: list[Obj]) -> str:
    if (count := dig(status, "counts", "untracked", default=0)) <= 0:
        return ""
    for entry in entries:
        if (
            dig(found := conditions.find(entry.get("conditions"), work.AVAILABLE), "reason")
            == work.NOT_TRACKABLE
        ):
            more = f" (and {count - 1} more)" if count > 1 else ""
            why = clip(dig(found, "message", default=""), _TEXT)
            return f"health is unverified for {_identity(entry)}{more}: {why}"
    return f"health is unverified for {counted(count, 'object')}"


def _mirrored(status: Obj, entries: list[Obj]) -> tuple[MirroredStatus, ...]:
    """`status.mirrored` has the objects for which `manifestConditions` has no room."""
    found = [
        MirroredStatus(
            _identity(entry),
            entry.get("mirroredStatus"),
            dig(conditions.find(entry.get("conditions"), work.AVAILABLE), "status") == "True",
        )
        for entry in entries
    ]
    found += [
        MirroredStatus(_identity(entry), entry.get("status"), entry.get("available") is True)
        for entry in dig(status, "mirrored", default=[])[:_MOST_MIRRORED]
    ]
    return tuple(
        m for m in found if not is_built_in(m.identity.group) or built_in(m.identity.group_kind).sums
    )


def _identity(entry: Obj) -> Identity:
    identifier = _identifier(entry)
    return Identity(*(identifier.get(part, "") for part in Identity._fields))


def _clipped(source: Obj, fields: tuple[str, ...], limit: int) -> Obj:
    return {field: clip(source[field], limit) for field in fields if source.get(field)}
