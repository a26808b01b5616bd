"""Names the worst pod of a workload that is not available, and what is wrong with it.

The pods come from a watch that runs in any case. Requests are made only once something is known to be
wrong: for Events, for a Job's failed pods, and to check that the Work's account may see the pod.
"""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pennant_agent.work.informers.pods import UnreadyPods
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.plan import Item
from pennant_agent.work.model.pods import PATIENCE, Fault, UnreadyPod, images_of, unready_pod, with_detail
from pennant_agent.work.status.events import detail_of, refusal_in
from pennant_agent.work.status.ownership import pods_of
from pennant_common.kinds.record import KindRecord
from pennant_common.kube.client import Client
from pennant_common.kube.errors import Forbidden, KubeError
from pennant_common.kube.objects import Identity, Obj, dig, uid_of
from pennant_common.kube.resources import EVENTS, PODS

_RUN_PODS = ("conventions", "daemon_set", "deployment", "job", "pod", "replica_set", "stateful_set")
_SILENT_ON_REFUSAL = ("daemon_set", "job", "stateful_set")  # the others have the condition ReplicaFailure
_MOST_CAUSES = 20  # for one Work; the hub keeps no more
_MOST_REQUESTS = 4  # for one status, which they delay
_REQUEST_SECONDS = 2.0
_FIRST_REREAD, _LAST_REREAD = 5.0, 120.0
_SHOWN_SECONDS = 5.0  # a cause is replaced by another no sooner than this


class _Answer(NamedTuple):
    objects: Sequence[Obj] | None  # None if the server refused, or has not been asked yet
    due: float
    pause: float


@dataclass
class _Case:
    """What is remembered of one workload while it is not available."""

    live: Live
    changed_at: float
    shown: str = ""
    shown_at: float = -math.inf
    answers: dict[tuple[str, str], _Answer] = field(default_factory=dict)
    asked: set[tuple[str, str]] = field(default_factory=set)


class Causes:
    """For one generation of one Work. Each look begins with `begin`, and then asks for each workload."""

    def __init__(self, member: Client, pods: UnreadyPods) -> None:
        self._member, self._pods = member, pods
        self._cases: dict[Identity, _Case] = {}
        self._earlier: dict[Identity, _Case] = {}
        self._now, self._found, self._requests = 0.0, 0, 0
        self.due = math.inf
        """When time alone may change a cause."""
        self.namespaces: set[str] = set()
        """Those whose pods may."""

    def begin(self, now: float) -> None:
        self._earlier, self._cases = self._cases, {}
        self._now, self._found, self._requests = now, 0, 0
        self.due, self.namespaces = math.inf, set()

    async def of(self, item: Item, record: KindRecord, live: Live) -> str:
        """Empty while nothing is known to be wrong."""
        identity, now = item.identity, self._now
        if record.health not in _RUN_PODS or not identity.namespace or self._found >= _MOST_CAUSES:
            return ""
        self.namespaces.add(identity.namespace)
        case = self._cases[identity] = self._earlier.get(identity) or _Case(live, now)
        if case.live is not live:
            case.live, case.changed_at = live, now
        case.asked = set()
        cause = await self._cause(case, item, record)
        case.answers = {question: a for question, a in case.answers.items() if question in case.asked}
        if cause and case.shown and cause != case.shown and now < case.shown_at + _SHOWN_SECONDS:
            self._look_at(case.shown_at + _SHOWN_SECONDS)
        elif cause != case.shown:
            case.shown, case.shown_at = cause, now
        self._found += bool(case.shown)
        return case.shown

    async def _cause(self, case: _Case, item: Item, record: KindRecord) -> str:
        workload, now = case.live.object(), self._now
        pods = await self._unready_pods(case, workload, record)
        for pod in pods:
            self._look_at(pod.next_change(now))
        if worst := worst_pod(pods, [images_of(spec) for spec in record.pod_specs(workload)], now):
            return await self._described(case, item, *worst)
        if pods:
            case.changed_at = now
        elif record.health in _SILENT_ON_REFUSAL and _lacks_pods(workload, record):
            overdue_at = case.changed_at + PATIENCE + dig(workload, "spec", "minReadySeconds", default=0)
            if now >= overdue_at:
                return refusal_in(await self._events(case, case.live.uid), now)
            self._look_at(overdue_at)
        return ""

    async def _unready_pods(self, case: _Case, workload: Obj, record: KindRecord) -> list[UnreadyPod]:
        namespace = case.live.key.namespace
        if record.health == "pod":
            return list(filter(None, [unready_pod(workload)]))
        pods = pods_of(workload, record, self._pods.within(namespace))
        failures = dig(workload, "status", "failed", default=0) if record.health == "job" else 0
        if not failures or any(pod.fault_at(self._now) for pod in pods):
            return pods
        # The watch leaves out pods that have ended.
        labels = ",".join(map("=".join, dig(workload, "spec", "selector", "matchLabels", default={}).items()))
        failed = await self._ask(
            case,
            ("failed pods", f"{uid_of(workload)}/{failures}"),
            lambda: self._last_failed(namespace, labels),
            changes=False,
        )
        return pods + pods_of(workload, record, filter(None, map(unready_pod, failed or ())))

    async def _described(self, case: _Case, item: Item, pod: UnreadyPod, fault: Fault) -> str:
        if account := item.settings.executor:
            client = self._member.impersonating(account.user)

            async def read() -> list[Obj]:
                await client.find(PODS, pod.key.name, pod.key.namespace, metadata_only=True)
                return []

            if await self._ask(case, ("access", pod.uid), read, changes=False) is None:
                return ""
        detail = detail_of(fault, await self._events(case, pod.uid), self._now) if fault.in_events else ""
        return f"pod {pod.key.name}: {with_detail(fault.text, detail)}"

    async def _last_failed(self, namespace: str, labels: str) -> list[Obj]:
        pods = await self._member.list(PODS, namespace, labels=labels, fields="status.phase=Failed")
        return sorted(pods, key=lambda pod: pod["metadata"]["creationTimestamp"])[-1:]

    async def _events(self, case: _Case, uid: str) -> Sequence[Obj]:
        """They are read and not watched, since API servers keep no cache of Events to serve a watch from."""
        namespace, fields = case.live.key.namespace, f"involvedObject.uid={uid},type=Warning"
        found = await self._ask(
            case, ("events", uid), lambda: self._member.list(EVENTS, namespace, fields=fields), changes=True
        )
        return found or ()

    async def _ask(
        self,
        case: _Case,
        question: tuple[str, str],
        read: Callable[[], Awaitable[list[Obj]]],
        *,
        changes: bool,
    ) -> Sequence[Obj] | None:
        """The last answer. One that `changes`, or that failed, is read again, less and less often."""
        now = self._now
        case.asked.add(question)
        answer = case.answers.get(question) or _Answer(None, now, _FIRST_REREAD)
        if now >= answer.due and self._requests < _MOST_REQUESTS:
            self._requests += 1
            objects, due = answer.objects, now + answer.pause
            try:
                async with asyncio.timeout(_REQUEST_SECONDS):
                    objects, due = await read(), due if changes else math.inf
            except Forbidden:
                objects = None
            except (KubeError, TimeoutError):
                self._requests = _MOST_REQUESTS  # the verdict must not wait for more of these
            answer = case.answers[question] = _Answer(objects, due, min(answer.pause * 2, _LAST_REREAD))
        self._look_at(max(answer.due, now + 1))
        return answer.objects

    def _look_at(self, time: float) -> None:
        self.due = min(self.due, time)


def worst_pod(
    pods: Sequence[UnreadyPod], templates: Sequence[frozenset[str]], now: float
) -> tuple[UnreadyPod, Fault] | None:
    """One with the present images comes first. Of equals the oldest does, so that the choice is steady."""

    def rank(found: tuple[UnreadyPod, Fault]) -> tuple[object, ...]:
        pod, fault = found
        return not any(images <= pod.images for images in templates), fault.trouble, pod.created, pod.key

    return min(((pod, fault) for pod in pods if (fault := pod.fault_at(now))), key=rank, default=None)


def _lacks_pods(workload: Obj, record: KindRecord) -> bool:
    """A Job whose pods run is merely not done, and one that has ended needs none."""
    status = workload.get("status") or {}
    has_ended = any(c.get("status") == "True" for c in status.get("conditions") or ())
    return record.health != "job" or not (status.get("active") or has_ended)
