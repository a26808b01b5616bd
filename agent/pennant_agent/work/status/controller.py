"""Writes each Work's status, when it has changed and no more often than is useful."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from pennant_agent.work import metrics
from pennant_agent.work.informers.kinds import Kinds
from pennant_agent.work.informers.objects import Watch, Watches
from pennant_agent.work.informers.orders import Orders
from pennant_agent.work.informers.pods import UnreadyPods
from pennant_agent.work.model.keys import WorkKey
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.outcome import HOOK_RUNNING, Outcome
from pennant_agent.work.model.packing import canonical, unpack
from pennant_agent.work.model.plan import Item
from pennant_agent.work.status.assessment import (
    MISSING,
    STALE,
    UNREADABLE,
    Assessment,
    Assessor,
    judged_when_gone,
)
from pennant_agent.work.status.causes import Causes
from pennant_agent.work.status.cel import Evaluator
from pennant_agent.work.status.pacing import Pace
from pennant_agent.work.status.report import Report
from pennant_agent.work.status.rules import Rules
from pennant_agent.work.status.shapes import status_of
from pennant_agent.work.status.summary import Row, counts_of
from pennant_common.kinds.record import KindRecord
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.runtime.clock import Clock
from pennant_common.runtime.controller import DONE, Controller, Result

_GATHER_SECONDS = 0.02  # the member's controllers answer an apply at once, and that shares the write
_GATHER_SECONDS_AN_OBJECT = 0.0001
_POD_GATHER_SECONDS = 0.25
_PROVISIONAL_SECONDS = 60.0
_UNTRIED = Outcome(None, "ApplyPending", "it has not been tried yet")


class _Known(NamedTuple):
    record: KindRecord
    outcome: Outcome
    live: Live | None
    assessment: Assessment

    def holds_for(self, record: KindRecord, outcome: Outcome, live: Live | None, now: float) -> bool:
        due = self.assessment.due
        same = (
            self.outcome is outcome and self.live is live and (self.record is record or self.record == record)
        )
        return same and (due is None or now < due)


@dataclass
class _Subject:
    report: Report
    assessor: Assessor
    causes: Causes
    pace: Pace = field(default_factory=Pace)
    known: dict[Item, _Known] = field(default_factory=dict)
    look_again_at: float = 0.0
    counts: dict[str, int] = field(default_factory=dict)
    # What was last sent and what the hub made of it. Another tool's CRD may prune fields.
    exchange: tuple[int, bytes] | None = None
    written: tuple[Report, list[Row], bytes] | None = None


class WorkStatusController:
    def __init__(
        self,
        orders: Orders,
        watches: Watches,
        kinds: Kinds,
        pods: UnreadyPods,
        member: Client,
        clock: Clock,
        *,
        workers: int,
        on_complete: Callable[[WorkKey, Item], None],
        on_judged: Callable[[WorkKey, frozenset[Item]], None],
    ) -> None:
        self.controller: Controller[WorkKey] = Controller(
            "work-status", self.reconcile, workers=workers, longest_retry=15
        )
        self._orders, self._watches, self._member, self._clock = orders, watches, member, clock
        self._kinds, self._evaluator, self._on_complete = kinds, Evaluator(), on_complete
        self._on_judged = on_judged  # is told which objects are available
        self._subjects: dict[WorkKey, _Subject] = {}
        self._pods, pods.on_change = pods, self._pods_changed
        self._pod_readers: set[WorkKey] = set()  # the Works with a workload that is not available
        for state in ("total", "available", "failed", "pending", "drifted"):
            metrics.OBJECTS.labels(state).set_function(partial(self._count, state))

    def publish(self, report: Report) -> None:
        order = report.order
        subject = self._subjects.get(order.key)
        if subject and subject.report.order.demand == order.demand:
            subject.report = report
        else:
            mirrors = order.spec.report_back_strategy and order.spec.report_back_strategy.type == "Mirror"
            assessor = Assessor(
                self._member,
                self._kinds,
                Rules(self._evaluator),
                by_existence=order.key.kind == "ManifestWork",
                mirrors=bool(mirrors),
                sightings=subject.assessor.sightings if subject else {},
            )
            self._subjects[order.key] = _Subject(report, assessor, Causes(self._member, self._pods))
        self.controller.enqueue(order.key, after=_GATHER_SECONDS)

    def publish_unless_reported(self, report: Report) -> None:
        subject = self._subjects.get(report.order.key)
        if subject is None or subject.report.order.demand != report.order.demand:
            self.publish(report)

    def refresh(self, key: WorkKey) -> None:
        """A large Work takes longer to judge, so it gathers changes for longer."""
        if subject := self._subjects.get(key):
            gather = _GATHER_SECONDS + _GATHER_SECONDS_AN_OBJECT * len(subject.report.objects)
            self.controller.enqueue(key, after=gather)

    def refresh_all(self) -> None:
        for key in self._subjects:
            self.refresh(key)

    def forget(self, key: WorkKey) -> None:
        self._subjects.pop(key, None)
        self._pod_readers.discard(key)

    async def close(self) -> None:
        self._subjects.clear()
        self._pod_readers.clear()
        await self._evaluator.close()

    async def reconcile(self, key: WorkKey) -> Result:
        subject = self._subjects.get(key)
        if subject is None or not self._orders.stands(subject.report.order):
            return DONE
        report = subject.report
        rows = await self._rows(subject, report)
        self._on_judged(key, frozenset(row.item for row in rows if row.assessment.health.available))
        subject.counts = counts_of(report, rows)
        report, rows = await self._with_causes(subject, report, rows)
        if wait := await self._write(subject, report, rows):
            return Result(after=wait)
        now, found = self._clock.now().timestamp(), [row.assessment for row in rows]
        waits = [max(each.due - now, _GATHER_SECONDS) for each in found if each.due is not None]
        waits += [_PROVISIONAL_SECONDS for each in found if each.provisional]
        if subject.causes.due < math.inf:
            waits.append(max(subject.causes.due - now, _GATHER_SECONDS))
        return Result(after=min(waits)) if waits else DONE

    async def _with_causes(
        self, subject: _Subject, report: Report, rows: list[Row]
    ) -> tuple[Report, list[Row]]:
        key, causes = report.order.key, subject.causes
        causes.begin(self._clock.now().timestamp())
        self._pod_readers.add(key)
        for index, row in enumerate([] if report.order.only_diffs else rows):
            found, outcome, known = row.assessment, row.outcome, subject.known[row.item]
            if outcome.reason == HOOK_RUNNING:
                cause = await self._cause_of_hook(subject, row.item)
            elif found.health.available is False and not row.item.hook and known.live and found.is_judged:
                cause = await causes.of(row.item, known.record, known.live)
            else:
                continue
            if cause and outcome.applied:
                rows[index] = row._replace(assessment=found.with_cause(cause))
            elif cause:
                rows[index] = row._replace(outcome=replace(outcome, message=f"{cause}; {outcome.message}"))
        if (hook := report.blocking_hook) and (cause := await self._cause_of_hook(subject, hook)):
            report = replace(report, blockers=[*report.blockers, f"{hook.identity}: {cause}"])
        if not causes.namespaces:
            self._pod_readers.discard(key)
        return report, rows

    async def _cause_of_hook(self, subject: _Subject, hook: Item) -> str:
        key = subject.report.order.key
        live = self._watches.get(key, hook.resource, hook.identity) if hook.resource else None
        if live and live.stamp and live.stamp.work == key.inventory_name:
            return await subject.causes.of(hook, self._kinds.of(hook.identity.group_kind), live)
        return ""

    def _pods_changed(self, namespace: str) -> None:
        for key in self._pod_readers:
            if (subject := self._subjects.get(key)) and namespace in subject.causes.namespaces:
                gather = _POD_GATHER_SECONDS + _GATHER_SECONDS_AN_OBJECT * len(subject.report.objects)
                self.controller.enqueue(key, after=gather)

    async def _rows(self, subject: _Subject, report: Report) -> list[Row]:
        now, before, subject.known = self._clock.now().timestamp(), subject.known, {}
        if now >= subject.look_again_at:
            subject.look_again_at = now + _PROVISIONAL_SECONDS - 1
            before = {item: known for item, known in before.items() if not known.assessment.provisional}
        rows = []
        for ordinal, (item, tried) in enumerate(report.objects):
            outcome, known = tried or _UNTRIED, before.get(item)
            key = report.order.key
            watch = self._watches.watch_of(key, item.resource, item.identity) if item.resource else None
            live = watch.get(item.identity.key) if watch else None
            if live and outcome.only_uid not in (None, live.uid):
                live = None
            if is_gone := live is None and judged_when_gone(item, outcome):
                live = watch.last_seen.get(item.identity.key) if watch else None
            record = self._kinds.of(item.identity.group_kind, item.manifest.version)
            if known is None or not known.holds_for(record, outcome, live, now):
                found = await subject.assessor.assess(item, record, outcome, live, now)
                known = _Known(record, outcome, live, found)
            subject.known[item] = known
            if known.assessment.completed:
                self._on_complete(key, item)
            found = _blindness(watch, item) or known.assessment
            if is_gone:
                found = replace(found, health=MISSING.health)
            rows.append(Row(ordinal, item, outcome, found, record.is_mirrored))
        if rows and (sightings := subject.assessor.sightings):
            for identity in sightings.keys() - {row.item.identity for row in rows}:
                del sightings[identity]
        return rows

    async def _write(self, subject: _Subject, report: Report, rows: list[Row]) -> float:
        """Gives how long to wait, if it is too soon."""
        order = self._orders.get(report.order.key)
        if order is None or order.demand != report.order.demand:
            return 0
        if subject.written == (report, rows, order.status):  # the echo of its own write
            return 0
        previous, now = unpack(order.status), self._clock.monotonic()
        # The hub counts its deadlines from the times in conditions, so those are by its clock.
        status = status_of(report, rows, previous, self._clock.now().timestamp() + self._orders.clock_skew)
        if status == previous or subject.exchange == (sent := hash(canonical(status)), order.status):
            return 0
        if wait := subject.pace.wait(previous, status, now):
            return wait
        subject.pace.wrote(now)
        with suppress(NotFound):  # the watch will tell of that
            stored = await self._orders.write_status(order, status)
            subject.exchange, subject.written = (sent, stored), (report, rows, stored)
        return 0

    def _count(self, state: str) -> int:
        return sum(subject.counts.get(state, 0) for subject in list(self._subjects.values()))


def _blindness(watch: Watch | None, item: Item) -> Assessment | None:
    """Why the cached object cannot be trusted."""
    if watch and item.identity.key in watch.malformed:
        return UNREADABLE
    return STALE if watch and watch.stale else None
