"""Why a pod is not ready, as its own status tells.

A container's last words and a runtime's errors can quote a Secret, through a variable in a command or a path.
So the kubelet's free text is never passed on. Only the phrases that are listed here are taken from it.
"""

import math
import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple, TypeVar, cast

from pennant_common.api.conditions import find, seconds_of
from pennant_common.api.limits import clip
from pennant_common.kube.objects import Key, Obj, dig, key_of, labels_of, uid_of

T = TypeVar("T", bound=Hashable)

# How long a healthy pod may be in each state, in seconds.
PATIENCE = 4.0
_START_SECONDS = 20.0
_STOP_SECONDS = 10.0  # on top of its grace period
_LONGEST_PROBE_WAIT = 60.0
_RECOVERY_SECONDS = 60.0

_NAME = r"[\w.-]{1,253}"
_MISSING = re.compile(
    rf'(?:secret|configmap) "{_NAME}" not found'
    rf"|couldn't find key {_NAME} in (?:Secret|ConfigMap) {_NAME}/{_NAME}"
    rf"|references non-existent (?:secret|config) key: {_NAME}"
    r"|runAsNonRoot and image (?:will run as root|has non-numeric user)"
)
_PULL_ERRORS = {
    "the registry does not have it": "not found|manifest unknown",
    "the registry refuses access": "unauthorized|denied|forbidden|authorization failed",
    "the registry limits the rate": "too ?many ?requests",
    "the registry's certificate is not trusted": "x509",
    "it is not built for this platform": "no match for platform",
    "the registry cannot be reached": "no such host|timeout|connection refused|unreachable|dial tcp",
}
_START_ERRORS = {
    "its command was not found": "executable file .*not found|exec: .*no such file",
    "its command may not be run": "exec: .*permission denied",
}
_STARTING = ("ContainerCreating", "PodInitializing")
_NO_IMAGE = ("ErrImagePull", "ImagePullBackOff")


class Trouble(IntEnum):
    """The worst is first."""

    EXIT = 0
    PULL = 1
    CONFIGURATION = 2
    SCHEDULING = 3
    PROBE = 4
    START = 5
    STOP = 6


class Fault(NamedTuple):
    trouble: Trouble
    text: str
    since: float = 0.0
    """Before this time a healthy pod may look the same."""
    until: float = math.inf
    container: str = ""
    in_events: bool = False
    """Whether the pod's Events may tell more."""


@dataclass(frozen=True, slots=True)
class UnreadyPod:
    """In an outage there is one for each pod of the cluster, so pods share the values that are equal."""

    namespace: str
    name: str
    uid: str
    created: str
    labels: tuple[tuple[str, str], ...]
    owner: tuple[str, str, str]  # the kind, name and UID of its controller
    images: frozenset[str]
    faults: tuple[Fault, ...]

    @property
    def key(self) -> Key:
        return Key(self.namespace, self.name)

    def fault_at(self, now: float) -> Fault | None:
        present = (fault for fault in self.faults if fault.since <= now < fault.until)
        return min(present, key=lambda fault: fault.trouble, default=None)

    def next_change(self, now: float) -> float:
        return min((at for f in self.faults for at in (f.since, f.until) if at > now), default=math.inf)


def unready_pod(pod: Obj) -> UnreadyPod | None:
    """None for one that is ready, or has succeeded."""
    metadata, phase = pod["metadata"], dig(pod, "status", "phase")
    is_ready = dig(find(dig(pod, "status", "conditions"), "Ready"), "status") == "True"
    if phase == "Succeeded" or (is_ready and "deletionTimestamp" not in metadata):
        return None
    owner: Obj = next((o for o in metadata.get("ownerReferences") or () if o.get("controller")), {})
    return UnreadyPod(
        *key_of(pod),
        uid_of(pod),
        _shared(metadata.get("creationTimestamp") or ""),
        _shared(tuple(map(_shared, labels_of(pod).items()))),
        _shared((owner.get("kind", ""), owner.get("name", ""), owner.get("uid", ""))),
        _shared(images_of(pod.get("spec") or {})),
        _shared(tuple(fault._replace(text=_shared(fault.text)) for fault in _faults(pod))),
    )


def _shared(value: T) -> T:
    return cast(T, _first_equal(value))


@lru_cache(maxsize=4096)
def _first_equal(value: Hashable) -> Hashable:
    return value


def images_of(spec: Obj) -> frozenset[str]:
    lists = (spec.get(field) for field in ("initContainers", "containers"))
    return frozenset(str(dig(c, "image")) for each in lists if isinstance(each, list) for c in each)


def missing_in(message: str) -> str:
    """The Secret, ConfigMap or key that the kubelet says it lacks."""
    return found[0] if (found := _MISSING.search(message)) else ""


def pull_error_in(message: str) -> str:
    # Quoted parts are the image and its addresses, which may hold any word.
    return meaning_of(re.sub(r'"[^"]*"', "", message), _PULL_ERRORS)


def meaning_of(message: str, meanings: Mapping[str, str]) -> str:
    return next((said for said, words in meanings.items() if re.search(words, message, re.IGNORECASE)), "")


def with_detail(text: str, detail: str) -> str:
    return f"{text}: {detail}" if detail else text


def _faults(pod: Obj) -> Iterator[Fault]:
    status, conditions = pod.get("status") or {}, dig(pod, "status", "conditions")
    if deadline := pod["metadata"].get("deletionTimestamp"):
        yield Fault(Trouble.STOP, "it is still terminating", seconds_of(deadline) + _STOP_SECONDS)
        return
    scheduled = find(conditions, "PodScheduled") or {}
    if scheduled.get("status") == "False":
        why = (scheduled.get("message") or scheduled.get("reason") or "").partition(" preemption: ")[0]
        yield Fault(Trouble.SCHEDULING, with_detail("it cannot be scheduled", clip(why.rstrip(". "), 300)))
        return
    if status.get("phase") == "Failed" and (reason := status.get("reason")):
        yield Fault(Trouble.EXIT, f"it has failed ({clip(reason, 64)})")
    found = list(_container_faults(pod))
    yield from found
    since = _time(scheduled.get("lastTransitionTime") or pod["metadata"].get("creationTimestamp"))
    if found or status.get("phase") == "Failed":
        return
    if status.get("phase") == "Running":  # its node has stopped reporting, or a readiness gate is shut
        since = _time(dig(find(conditions, "Ready"), "lastTransitionTime")) or since
        yield Fault(Trouble.PROBE, "it is not ready", since + _START_SECONDS)
    else:
        yield Fault(Trouble.START, "it has not started", since + _START_SECONDS, in_events=True)


def _container_faults(pod: Obj) -> Iterator[Fault]:
    for field, statuses, noun in (
        ("initContainers", "initContainerStatuses", "init container"),
        ("containers", "containerStatuses", "container"),
    ):
        specs = {spec["name"]: spec for spec in dig(pod, "spec", field, default=())}
        for status in dig(pod, "status", statuses, default=()):
            if not status.get("ready") and (spec := specs.get(name := status["name"])):
                ends = field == "initContainers" and spec.get("restartPolicy") != "Always"
                for fault in _of_container(spec, status, ends=ends):
                    yield fault._replace(text=f"{noun} {name} {fault.text}", container=name)


def _of_container(spec: Obj, status: Obj, *, ends: bool) -> Iterator[Fault]:
    """A crash loop passes through three states, which all give one text, so that status stays still."""
    waiting, running, ended = (dig(status, "state", name) for name in ("waiting", "running", "terminated"))
    last, restarts = dig(status, "lastState", "terminated"), status.get("restartCount", 0)
    reason, message = dig(waiting, "reason", default=""), dig(waiting, "message", default="")
    if ended is not None:
        if ended.get("exitCode") or (restarts and not ends):
            yield _exit(spec, ended, loops=restarts > 0)
    elif running is not None:
        started = _time(running.get("startedAt"))
        if last and restarts > 1:
            yield _exit(spec, last, loops=True)._replace(until=started + _RECOVERY_SECONDS)
        if ends:
            yield Fault(Trouble.START, "has not ended", started + _START_SECONDS)
        else:
            yield _unready(spec, status, started)
    elif reason == "CrashLoopBackOff" or (reason == "RunContainerError" and last):
        yield _exit(spec, last or {}, loops=True)
    elif reason in _NO_IMAGE:
        text, detail = (
            f"cannot pull {clip(spec.get('image', ''), 200)} (ImagePullBackOff)",
            pull_error_in(message),
        )
        yield Fault(Trouble.PULL, with_detail(text, detail), in_events=not detail)
    elif "Image" in reason:
        yield Fault(Trouble.PULL, f"cannot use {clip(spec.get('image', ''), 200)} ({clip(reason, 64)})")
    elif reason and reason not in _STARTING:
        text = f"cannot start ({clip(reason, 64)})"
        yield Fault(
            Trouble.CONFIGURATION,
            with_detail(text, missing_in(message) or meaning_of(message, _START_ERRORS)),
        )


def _exit(spec: Obj, ended: Obj, *, loops: bool) -> Fault:
    reason, code = ended.get("reason"), ended.get("exitCode")
    loop = " (CrashLoopBackOff)" if loops else ""
    if reason == "OOMKilled":
        limit = dig(spec, "resources", "limits", "memory")
        at = f" at its memory limit of {limit}" if limit else ""
        return Fault(Trouble.EXIT, f"was OOMKilled{at}, with exit code {code}{loop}")
    text = f"keeps exiting{loop}" if code is None else f"exited with code {code}{loop}"
    if reason in ("StartError", "ContainerCannotRun"):
        return Fault(Trouble.EXIT, with_detail(text, meaning_of(ended.get("message", ""), _START_ERRORS)))
    return Fault(Trouble.EXIT, text, in_events="livenessProbe" in spec or "startupProbe" in spec)


def _unready(spec: Obj, status: Obj, started: float) -> Fault:
    kind = "startup" if "startupProbe" in spec and not status.get("started") else "readiness"
    if not (probe := spec.get(f"{kind}Probe")):
        return Fault(Trouble.PROBE, "is running, and is not ready", started + PATIENCE)
    tries = probe.get("failureThreshold", 3) if kind == "startup" else probe.get("successThreshold", 1)
    allowed = min(probe.get("periodSeconds", 10) * tries, _LONGEST_PROBE_WAIT)
    since = started + probe.get("initialDelaySeconds", 0) + allowed + PATIENCE
    return Fault(Trouble.PROBE, f"fails its {kind} probe ({_target(probe)})", since, in_events=True)


def _target(probe: Obj) -> str:
    if http := probe.get("httpGet"):
        return f"GET {clip(http.get('path', '/').partition('?')[0], 80)} on port {http.get('port')}"
    for field, protocol in (("tcpSocket", "TCP"), ("grpc", "gRPC")):
        if field in probe:
            return f"{protocol} on port {dig(probe, field, 'port')}"
    return "a command"


def _time(stamp: str | None) -> float:
    return seconds_of(stamp) if stamp else 0.0
