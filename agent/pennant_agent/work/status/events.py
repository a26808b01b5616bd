"""What Events add to a cause. A probe's output and a driver's errors may hold secrets, and are not quoted."""

import re
from collections.abc import Iterable, Iterator

from pennant_agent.work.model.pods import Fault, Trouble, meaning_of, missing_in, pull_error_in
from pennant_common.api.conditions import seconds_of
from pennant_common.kube.errors import one_line
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.causes import NO_POD

_RECENT_SECONDS = 1200  # a controller that cannot create a pod tries again at least every 1,000 s
_PROBE = re.compile(r"(Liveness|Readiness|Startup) probe (?:failed|errored)")
_HTTP_STATUS = re.compile(r"HTTP probe failed with statuscode: (\d{3})\b")
_PROBE_ERRORS = {
    "the connection is refused": "connection refused",
    "it timed out": "deadline exceeded|timeout|timed out",
}
_VOLUME = re.compile(r'for volume "([\w.-]{1,253})"')
_START_ERRORS = {
    "FailedMount": "cannot be mounted",
    "FailedAttachVolume": "cannot be attached",
}


def detail_of(fault: Fault, events: Iterable[Obj], now: float) -> str:
    """From the Warning Events of the fault's pod."""
    return next(filter(None, (_detail(fault, event) for event in _recent(events, now))), "")


def refusal_in(events: Iterable[Obj], now: float) -> str:
    """Why a workload's controller cannot create a pod."""
    failures = (event for event in _recent(events, now) if event.get("reason") == "FailedCreate")
    return next((refusal(event.get("message", "")) for event in failures), "")


def refusal(message: str) -> str:
    """The pod's name is left out, since each try has another."""
    why = re.sub(r'^.*?"[^"]*" is (?:forbidden|invalid): ', "", one_line(message))
    return f"{NO_POD}: {one_line(why, 300)}"


def _recent(events: Iterable[Obj], now: float) -> Iterator[Obj]:
    """The newest is first."""
    dated = sorted(((_last_seen(event), event) for event in events), key=lambda pair: -pair[0])
    return (event for at, event in dated if at > now - _RECENT_SECONDS)


def _last_seen(event: Obj) -> float:
    stamps = dig(event, "series", "lastObservedTime"), event.get("lastTimestamp"), event.get("eventTime")
    return seconds_of(next(filter(None, stamps), None) or event["metadata"]["creationTimestamp"])


def _detail(fault: Fault, event: Obj) -> str:
    reason, message = event.get("reason", ""), event.get("message", "")
    if fault.trouble is Trouble.START:
        if reason in _START_ERRORS:
            volume = f"the volume {found[1]}" if (found := _VOLUME.search(message)) else "a volume"
            return ": ".join(filter(None, [f"{volume} {_START_ERRORS[reason]}", missing_in(message)]))
        return "its sandbox or network cannot be set up" if reason == "FailedCreatePodSandBox" else ""
    if not dig(event, "involvedObject", "fieldPath", default="").endswith(f"{{{fault.container}}}"):
        return ""
    if fault.trouble is Trouble.PULL:
        return pull_error_in(message) if reason == "Failed" else ""
    if reason != "Unhealthy" or not (probe := _PROBE.match(message)):
        return ""
    kind, status = probe[1].lower(), _HTTP_STATUS.search(message)
    how = f"it answers {status[1]}" if status else meaning_of(message, _PROBE_ERRORS)
    if fault.trouble is Trouble.PROBE:
        return how if f"its {kind} probe" in fault.text else ""
    return "" if kind == "readiness" else ", since ".join(filter(None, [f"its {kind} probe fails", how]))
