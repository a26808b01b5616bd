"""The approvals in a placement's status: what an approver needs to give one, and who gave each. Pure."""

from __future__ import annotations

import re

from pennant_common.api.conditions import timestamp
from pennant_common.api.limits import clip
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.approvals import POLICY, needs_approver
from pennant_common.protocol.reasons import Why
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.view import PlacementView

POLICY_MISSING = Problem(
    Why(
        "ApprovalPolicyMissing",
        f"a change needs an approver, and none can be verified, since the admission policy {POLICY} is not in"
        " force; run `pennant init` to restore it",
    ),
    stalled=True,
)
_KEPT = 40
_MESSAGE_CHARS = 256
_FOR_A_REVISION = re.compile(r"[-\w.:]{1,128}:(\d{1,9}):[0-9a-f]{12}")


def is_unrecorded(placement: PlacementView) -> bool:
    """Whether an approval has been given since the status was written."""
    if not placement.approvers:
        return False
    return any(each["token"] in placement.approved for each in placement.status.get("pendingApprovals", ()))


def with_approvers(status: Obj, placement: PlacementView, nonce: str | None, now: float) -> Obj:
    """`placement` has the stored status. `nonce` is None while the admission policy is not in force."""
    if not ("pendingApprovals" in status or placement.approved or placement.approvers):
        return status
    pending = [
        {field: value for field, value in (each | {"nonce": nonce}).items() if value is not None}
        for each in status.get("pendingApprovals", ())
    ]
    given = _given(placement, dig(status, "rollout", "targetRevision"), nonce, now)
    return status | {
        field: found for field, found in (("pendingApprovals", pending), ("approvals", given)) if found
    }


def _given(placement: PlacementView, target: int | None, nonce: str | None, now: float) -> list[Obj]:
    """The list only grows by what was asked for or names the target, and outlives the annotations."""
    previous = placement.status
    asked = {each["token"]: each["message"] for each in previous.get("pendingApprovals", ())}
    users = {record.token: record.user for record in placement.approvers if record.nonce == nonce}
    entries: list[Obj] = list(previous.get("approvals", ()))
    found = []
    for token in sorted({*users, *(token for token in placement.approved if not needs_approver(token))}):
        named = _FOR_A_REVISION.fullmatch(token)
        revision = int(named[1]) if named else target
        if token in asked or (named and revision == target):
            found.append((token, revision))
    for token, revision in sorted(found, key=lambda each: not needs_approver(each[0]))[:_KEPT]:
        user, same = users.get(token), [entry for entry in entries if entry["token"] == token]
        if same and user in (None, *(entry.get("approver") for entry in same)):
            continue
        message = asked.get(token) or next((entry.get("message") for entry in same), None)
        entry = {
            "token": token,
            "revision": revision,
            "message": message and clip(message, _MESSAGE_CHARS),
            "approver": user,
            "time": timestamp(now) if user or token in asked else None,
        }
        entries = [each for each in entries if each not in same or "approver" in each]
        entries.append({field: value for field, value in entry.items() if value is not None})
    # Counted apart, so that a team's own approvals cannot push an approver's off the list.
    kept = [
        entry
        for kind in (True, False)
        for entry in [each for each in entries if needs_approver(each["token"]) is kind][-_KEPT:]
    ]
    return [entry for entry in entries if entry in kept]
