"""How many placements are in each state, and which are not Ready."""

from collections.abc import Sequence

from pennant_common.kube.objects import Key
from pennant_common.protocol.causes import has_known_cause
from pennant_hub.placement.metrics import DRIFTED, NOT_READY, PLACEMENTS
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.status.rows import Row


class Census:
    """Keeps the gauges at the sum over all placements."""

    def __init__(self) -> None:
        self._counted: dict[Key, tuple[str, int]] = {}

    def count(self, key: Key, problem: Problem | None, rows: Sequence[Row]) -> None:
        self._subtract(key)
        state = "ready" if problem is None else "stalled" if problem.stalled else "progressing"
        drifted = sum(bool(row.head and row.head.report.drifted) for row in rows)
        self._counted[key] = state, drifted
        PLACEMENTS.labels(state).inc()
        DRIFTED.inc(drifted)
        if problem is None:
            NOT_READY.remove(key)
        else:
            is_failing = not problem.stalled and any(map(_is_failing, rows))
            NOT_READY.set(key, "failing" if is_failing else state, problem.why.reason)

    def forget(self, key: Key) -> None:
        self._subtract(key)
        NOT_READY.remove(key)

    def _subtract(self, key: Key) -> None:
        if counted := self._counted.pop(key, None):
            PLACEMENTS.labels(counted[0]).dec()
            DRIFTED.dec(counted[1])


def _is_failing(row: Row) -> bool:
    """A rollout stalls only at its deadline, long after its member has said what is wrong."""
    return row.state == "Failed" or (
        row.state == "Progressing" and row.why is not None and has_known_cause(row.why.message)
    )
