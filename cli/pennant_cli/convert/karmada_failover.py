"""Karmada's `failover`, as that of a Pennant policy."""

from pennant_cli.convert.fields import Fields
from pennant_common.kube.objects import Obj

_GRACEFUL = ("Graciously", "Gracefully")
# With these, a move in Pennant's way could do harm, so the result does not move at all.
_AT_ONCE = "Pennant starts the new copy before it removes the old one, so both would run"
_UNSAFE = {
    "Immediately": _AT_ONCE,
    "Directly": _AT_ONCE,
    "Never": "Pennant would remove the old copy once the new one is available",
}


def application_failover(failover: Fields, *, can_move: bool) -> Obj | None:
    failover.lose_unless("cluster", {}, "spec.policy.failover moves off a failed cluster, and keeps no state")
    if failover.value.get("application") is None:
        return None
    source = failover.section("application")
    mode = source.choice("purgeMode", (*_GRACEFUL, *_UNSAFE), _GRACEFUL[0])
    if not can_move:
        source.lose(
            "left out, since the objects are on every cluster that matches and have nowhere to move to"
        )
        return None
    seconds = source.section("decisionConditions").take("tolerationSeconds", 300)
    if mode in _UNSAFE:
        source.lose(
            f"left out, because of purgeMode: {mode}. {_UNSAFE[mode]}. If that does no harm, add"
            f" `failover: {{application: {{afterSeconds: {seconds}}}}}` to spec.policy"
        )
        return None
    source.lose_unless("statePreservation", {}, "the new copy is given nothing of the old one's status")
    if source.take_any("gracePeriodSeconds") is not None:
        source.note("the old copy stays for as long as the new one is starting", "gracePeriodSeconds")
    source.note(
        "a copy moves only if its revision is stable or available elsewhere, and one with volume claims "
        "needs moveVolumes; the placement also leaves a cluster that has not been Ready for 300 seconds"
    )
    return {"application": {"afterSeconds": seconds}}
