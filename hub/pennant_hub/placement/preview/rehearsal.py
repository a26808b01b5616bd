"""A placement's Works in memory, on which a preview plays orders."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from pennant_common.api import names
from pennant_common.protocol.work_state import Report, Verdict
from pennant_hub.placement.works.orders import Annotate, Deliver, Discard, Order, Restamp
from pennant_hub.placement.works.view import WorkSet, by_cluster, work_view

_YES = Verdict(True, "", "")


class Rehearsal:
    def __init__(self, works: Mapping[str, WorkSet]) -> None:
        self.works = dict(works)

    def play(self, orders: Iterable[Order]) -> None:
        for order in orders:
            match order:
                case Deliver():
                    views = map(work_view, order.works())
                    self.works |= by_cluster([replace(view, serial=view.generation) for view in views])
                case Restamp():
                    revision = order.head.revision if order.revision is None else order.revision
                    self._change(order.cluster, stamp=order.stamp, revision=revision)
                case Annotate(key=names.WITHDRAW):
                    self._change(order.cluster, withdraw=order.value)
                case Annotate(key=names.RETRY):
                    self._change(order.cluster, retry=order.value)
                case Annotate():
                    self._change(order.cluster, approved=True)
                case Discard():
                    head, parts = self.works[order.cluster].head, self.works[order.cluster].parts
                    kept = {name: part for name, part in parts.items() if part not in order.works}
                    self.works[order.cluster] = WorkSet(head, kept)
                    if head is None or head in order.works:
                        del self.works[order.cluster]

    def answer(self, cluster: str, now: float) -> None:
        """The member does as it was told."""
        head = self.works[cluster].head
        if head and (head.revision is not None or head.withdraw):
            report = Report(withdrawn=_YES) if head.withdraw else Report(_YES, _YES)
            self._change(cluster, report=report, flipped_at=head.flipped_at if head.report.healthy else now)

    def _change(self, cluster: str, **fields: Any) -> None:
        works = self.works[cluster]
        self.works[cluster] = WorkSet(works.head and replace(works.head, **fields), works.parts)
