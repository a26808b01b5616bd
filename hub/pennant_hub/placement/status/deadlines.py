"""What stalls a placement once its time has come, although no rollout waits for it."""

import math
from collections.abc import Iterator, Sequence

from pennant_common.api.conditions import timestamp
from pennant_common.protocol.reasons import Why
from pennant_hub.placement.decision import Decision
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.status.rows import Row
from pennant_hub.placement.view import PlacementView


def blocked_removal(placement: PlacementView, rows: Sequence[Row], now: float) -> Problem | None:
    for row, deadline in _removal_deadlines(placement, rows):
        if deadline <= now and row.why and row.head:
            namespace, name = row.head.key
            command = f"kubectl -n {namespace} annotate work {name} pennant.dev/withdraw=Orphan --overwrite"
            way_out = f"remove the cause on the member, or leave the objects there with `{command}`"
            return Problem(
                Why("RemovalBlocked", f"{row.cluster}: {row.why.message}; {way_out}"), stalled=True
            )
    return None


def expiring_certificate(decision: Decision) -> Problem | None:
    if (found := decision.goal.target.charts.expiry) is None or decision.env.now < found[0].due_at:
        return None
    expiry, release = found
    message = (
        f"a certificate that {release} generated is valid only until {timestamp(expiry.ends_at)}; "
        "to renew it, set the release's spec.renewCertificates to any new text"
    )
    return Problem(Why("CertificateExpiring", message), stalled=True)


def next_deadline(decision: Decision, rows: Sequence[Row]) -> float:
    goal, now = decision.goal, decision.env.now
    due_at = found[0].due_at if (found := goal.target.charts.expiry) else now
    return min(due_at if due_at > now else math.inf, next_removal_deadline(goal.placement, rows, now))


def next_removal_deadline(placement: PlacementView, rows: Sequence[Row], now: float) -> float:
    return min((time for _, time in _removal_deadlines(placement, rows) if time > now), default=math.inf)


def _removal_deadlines(placement: PlacementView, rows: Sequence[Row]) -> Iterator[tuple[Row, float]]:
    for row in rows:
        if row.state == "Removing" and row.reachable and row.head and row.head.blocked_at:
            yield row, row.head.blocked_at + placement.spec.strategy.progress_deadline_seconds
