"""A placement, a cluster or a Work in one word and one sentence. Green only for what was observed."""

from typing import NamedTuple

from pennant_common.api import conditions, names
from pennant_common.api.work import APPLIED, AVAILABLE, DIFF_REPORTED, HELD_AFTER_RESTORE, WITHDRAWN
from pennant_common.kube.objects import Obj, annotations_of, dig, is_terminating

_STATES = {
    "Paused": "Paused",
    "NeedsApproval": "NeedsApproval",
    "Soaking": "Soaking",
    "ApplyFailed": "Failing",
}
_STATES |= dict.fromkeys(
    ("Unfulfilled", "NothingSelected", "ObjectNotFound", "Stale", "WindowClosed"), "Waiting"
)


class Standing(NamedTuple):
    state: str
    message: str = ""
    reason: str = ""


def of_placement(placement: Obj) -> Standing:
    ready = conditions.current(placement, "Ready")
    if ready and conditions.holds(placement, "Stalled"):
        return _standing("Stalled", ready)
    if is_terminating(placement):
        return _standing("Deleting", ready)
    if ready is None:
        return Standing("Pending", "the hub has not yet looked at this version of the placement")
    if ready["status"] == "True":
        return _standing("Ready", ready)
    return _standing(_STATES.get(ready.get("reason", ""), "Progressing"), ready)


def of_cluster(cluster: Obj) -> Standing:
    """An edit of a cluster's spec does not change its health, so any generation counts."""
    found = {entry.get("type"): entry for entry in dig(cluster, "status", "conditions", default=())}
    wait = next((found[t] for t in ("Stalled", "Reconciling") if dig(found, t, "status") == "True"), None)
    if is_terminating(cluster):
        return _standing("Leaving", wait)
    if dig(found, "Joined", "status") != "True":
        return _standing("Joining", wait)
    ready = found.get("Ready", {})
    if ready.get("status") == "True":
        return _standing("Ready", wait)
    if ready.get("reason", "").startswith("Waiting"):
        return _standing("Waiting", ready)
    return _standing("NotReady" if ready.get("status") == "False" else "Unreachable", ready)


def of_work(work: Obj) -> Standing:
    applied, withdrawn = conditions.current(work, APPLIED), conditions.current(work, WITHDRAWN)
    for held in (withdrawn, applied):
        if held and held.get("reason") == HELD_AFTER_RESTORE:
            return _standing("Held", held)
    if names.WITHDRAW in annotations_of(work) or is_terminating(work):
        return _standing("Removing", withdrawn)
    if dig(work, "spec", "delivery", "pending"):
        return Standing("Waiting", "the cluster is chosen, and has no revision yet")
    if conditions.holds(work, DIFF_REPORTED):
        return _standing("Compared", conditions.current(work, DIFF_REPORTED))
    if applied is None:
        return Standing("Pending", "the agent has not reported on this version")
    if applied["status"] != "True":
        return _standing("Failed" if applied["status"] == "False" else "Progressing", applied)
    if conditions.holds(work, AVAILABLE):
        return Standing("Available")
    return _standing("Progressing", conditions.current(work, AVAILABLE))


def _standing(state: str, condition: Obj | None) -> Standing:
    return Standing(state, dig(condition, "message", default=""), dig(condition, "reason", default=""))
