"""The Events of a placement. Each is one more write, so only what concerns a person makes one."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

from pennant_common.api.conditions import find
from pennant_common.api.placement_status import RebalanceStatus, RolloutStatus
from pennant_common.kube.objects import Obj
from pennant_common.protocol.reasons import Why, some
from pennant_hub.placement.status.summary import Summary
from pennant_hub.placement.status.verdict import rolled_back

_ENDINGS = ("ProgressDeadlineExceeded", "ObjectFailed", "HookFailed")


class Event(NamedTuple):
    why: Why
    is_warning: bool = True
    token: str = ""
    """Of the approval that it asks for."""
    result: str = ""
    """How a rollout has ended with it."""


def events_of(summary: Summary, before: Obj, after: Obj, announced: Collection[str]) -> Iterator[Event]:
    """What the new status has that the stored one lacks, so that a restart repeats nothing.

    `announced` has tokens that were asked for, and may have been missing from the status since.
    """
    known = {*announced, *(approval["token"] for approval in before.get("pendingApprovals", ()))}
    for problem in () if summary.only_conditions else summary.approvals:
        if problem.approval and (token := problem.approval.token) not in known:
            yield Event(problem.why, problem.stalled, token)
    old, new = (RolloutStatus.parse(status.get("rollout")) for status in (before, after))
    if new.rolled_back_from not in (None, old.rolled_back_from):
        yield Event(rolled_back(new), result="rolled_back")
    yield from _rebalance_events(old.rebalance or RebalanceStatus(), new.rebalance or RebalanceStatus())
    stall, was = summary.problem, find(before.get("conditions"), "Stalled") or {}
    if stall and stall.stalled and not stall.approval:
        reason = stall.why.reason
        if reason != "RolledBack" and (was.get("status"), was.get("reason")) != ("True", reason):
            yield Event(stall.why, result="stalled" if reason in _ENDINGS else "")


def _rebalance_events(old: RebalanceStatus, new: RebalanceStatus) -> Iterator[Event]:
    if new.move and new.move != old.move:
        yield Event(Why("Rebalancing", f"moving work to {some(new.move.gaining)}"), is_warning=False)
    elif old.move and not new.move and new.cancelled:
        yield Event(Why("RebalanceCancelled", f"the rebalance was given up, since {new.cancelled}"))
