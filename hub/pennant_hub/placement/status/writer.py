"""Writes placements' status: only on change, and with passing states left out."""

from __future__ import annotations

import math
from dataclasses import replace

from pennant_common.api.placement_status import RolloutStatus
from pennant_common.kube.objects import Key, Obj
from pennant_common.protocol.commands import addressed
from pennant_hub.context import Hub
from pennant_hub.placement import metrics
from pennant_hub.placement.approval_policy import ApprovalPolicy
from pennant_hub.placement.status.approvals import POLICY_MISSING, with_approvers
from pennant_hub.placement.status.census import Census
from pennant_hub.placement.status.events import events_of
from pennant_hub.placement.status.summary import Summary
from pennant_hub.placement.store import PlacementStore
from pennant_hub.placement.view import PlacementView

_SPACING = 0.25
_SPACING_PER_CLUSTER = 0.01
_LONGEST_SPACING = 2.0
_MOST_TOKENS = 256


def patience(rollouts: int, clusters: int) -> float:
    """How long a passing state goes unwritten. Rollouts take longer when they are many, or wide."""
    return min(_SPACING * rollouts + _SPACING_PER_CLUSTER * clusters, _LONGEST_SPACING)


class StatusWriter:
    def __init__(self, hub: Hub, placements: PlacementStore, policy: ApprovalPolicy) -> None:
        self._hub, self._placements, self._policy = hub, placements, policy
        self._written_at: dict[Key, float] = {}
        self._passing: dict[Key, float] = {}
        """Since when each placement has been in a passing state that is not written yet."""
        self._announced: dict[Key, list[str]] = {}
        """The approvals that each has asked for since it was last Ready."""
        self._census = Census()

    def forget(self, key: Key) -> None:
        self._written_at.pop(key, None)
        self._passing.pop(key, None)
        self._announced.pop(key, None)
        self._census.forget(key)

    async def report(self, placement: PlacementView, summary: Summary) -> float:
        """Returns in how many seconds to try again. A quick rollout is written once, when it is done."""
        key, now = placement.key, self._hub.clock.monotonic()
        if summary.settled:
            due = self._written_at.get(key, -math.inf) + _SPACING / 2
        else:
            since = self._passing.setdefault(key, now)
            due = since + patience(len(self._passing) if summary.rolling_out else 1, len(summary.rows))
        if due > now + 0.001:
            return due - now
        await self.write(placement, summary)
        return math.inf

    async def write(self, placement: PlacementView, summary: Summary) -> None:
        pending = [each.approval for each in summary.approvals if each.approval]
        nonce = await self._policy.nonce_for(placement) if pending or placement.approvers else None
        if nonce is None and not summary.settled and any(each.type == "Release" for each in pending):
            # A deletion has no decision, and its problem alone holds what it waits for.
            own = None if summary.decision else pending[0]
            summary = replace(summary, problem=POLICY_MISSING._replace(approval=own))
        key, cached = placement.key, self._placements.get(placement.key)
        if cached and (cached.uid, cached.generation) == (placement.uid, placement.generation):
            placement = cached  # this pass may have written a status already
        before, now = placement.status, self._hub.clock.now().timestamp()
        status = with_approvers(summary.status(placement, now), placement, nonce, now)
        if status != before:
            await self._placements.write_status(placement, status)
            self._written_at[key] = self._hub.clock.monotonic()
            self._announce(placement, summary, before, status)
        self._passing.pop(key, None)
        self._census.count(key, summary.problem, summary.rows)

    def _announce(self, placement: PlacementView, summary: Summary, before: Obj, after: Obj) -> None:
        key, recorder = placement.key, self._hub.events
        announced = self._announced.pop(key, [])
        for event in events_of(summary, before, after, announced):
            record = recorder.warning if event.is_warning else recorder.normal
            record(placement.reference, event.why.reason, addressed(event.why.message, key))
            announced = [*announced, event.token] if event.token else announced
            if event.result:
                metrics.ROLLOUTS.labels(event.result).inc()
        if announced and summary.problem:
            self._announced[key] = announced[-_MOST_TOKENS:]
        had, has = (RolloutStatus.parse(status.get("rollout")).last_available for status in (before, after))
        if has not in (None, had):
            metrics.ROLLOUTS.labels("completed").inc()
        old, new = (set(status.get("rollout", {}).get("evicting", ())) for status in (before, after))
        if new - old:
            metrics.MOVES.inc(len(new - old))
            self._hub.events.warning(
                placement.reference, "Moving", f"moving off {', '.join(sorted(new - old))}"
            )
