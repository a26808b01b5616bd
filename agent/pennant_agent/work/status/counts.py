"""What the counts in a custom status say: ready and updated replicas against those that are wanted."""

import re
from collections.abc import Iterator

from pennant_agent.work.status.verdict import AVAILABLE, Health, progressing
from pennant_agent.work.status.words import words_of
from pennant_common.kinds.definitions import READY_COUNTS
from pennant_common.kinds.paths import count_at
from pennant_common.kinds.record import KindRecord
from pennant_common.kube.objects import Obj, dig

# Each is a count of what is ready, and where the same status says how many should be.
_PAIRS = (
    *((ready, "desiredReplicas") for ready in READY_COUNTS),
    ("numberReady", "desiredNumberScheduled"),
    ("availableNodes", "expectedNodes"),
    ("currentHealthy", "expectedMachines"),
    ("ready", "size"),
)
_RATIO = re.compile(r"(\d{1,9}) ?/ ?(\d{1,9})")


def ready_count(record: KindRecord, obj: Obj) -> int | None:
    """Go leaves a zero out, so a count that the kind is known to have is 0 when it is absent."""
    if record.ready_replicas_path:
        return count_at(obj, record.ready_replicas_path) or 0
    counts = (count_at(obj, ("status", name)) for name in READY_COUNTS)
    return next((count for count in counts if count is not None), None)


def existing_count(record: KindRecord, obj: Obj) -> int:
    running = count_at(obj, record.running_replicas_path or ("status", "replicas"))
    return (ready_count(record, obj) or 0) if running is None else running


def replicas_in(record: KindRecord, obj: Obj, *, vouched: bool) -> Iterator[Health]:
    running = count_at(obj, record.running_replicas_path or ("status", "replicas"))
    wanted = count_at(obj, record.replicas_path or ("spec", "replicas"))
    ready = ready_count(record, obj)
    is_unwritten = bool(record.ready_replicas_path) and count_at(obj, record.ready_replicas_path) is None
    if not (vouched and is_unwritten):
        yield from _against(ready, running if wanted is None else wanted, "ready")
    if ready is None and record.running_replicas_path and not vouched:
        yield from _against(running, wanted, "running")
    if (updated := count_at(obj, ("status", "updatedReplicas"))) is not None and not _holds_back(obj):
        yield from _against(updated, wanted, "updated")
        if running is not None and running > updated:  # the ready ones may all be old
            yield progressing("its update has not finished")
    if record.replicas_path and wanted is not None:
        # Prometheus, for one, asks for the replicas of each shard, and reports those of all.
        extra = existing_count(record, obj) - wanted * (count_at(obj, ("spec", "shards")) or 1)
        if extra > 0:
            yield progressing(f"{extra} replicas have yet to be scaled down")


def counts_in(status: Obj) -> Iterator[Health]:
    """Those that need no spec: `readyMembers` against `members`, or `ready: 2/3`."""
    for ready, total in _PAIRS:
        yield from _against(count_at(status, (ready,)), count_at(status, (total,)), "ready")
    if (unavailable := count_at(status, ("unavailableReplicas",)) or 0) > 0:
        yield progressing(f"{unavailable} replicas are unavailable")
    for name, value in status.items():
        if isinstance(value, str) and (ratio := _RATIO.fullmatch(value)):
            if {"ready", "replicas"}.intersection(words_of(name)):
                yield from _against(int(ratio[1]), int(ratio[2]), "ready")
        elif type(value) is int and name not in READY_COUNTS and (noun := name.removeprefix("ready")) != name:
            names = (
                *(f"{each}{noun}" for each in ("desired", "expected", "total")),
                noun[:1].lower() + noun[1:],
            )
            totals = (n for each in names if (n := count_at(status, (each,))) is not None)
            yield from _against(value, next(totals, None), "ready")


def _holds_back(obj: Obj) -> bool:
    strategy = dig(obj, "spec", "updateStrategy")
    partition = dig(strategy, "partition") or dig(strategy, "rollingUpdate", "partition")
    return bool(partition) or dig(strategy, "type") == "OnDelete"


def _against(count: int | None, total: int | None, state: str) -> Iterator[Health]:
    if count is not None and total is not None:
        yield AVAILABLE if count >= total else progressing(f"{count} of {total} replicas are {state}")
