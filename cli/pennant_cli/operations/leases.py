"""When a Lease was last renewed."""

from contextlib import suppress

from pennant_common.api.conditions import seconds_of
from pennant_common.kube.objects import Obj, dig

HUB_LEASE = "pennant-hub"


def renewed_at(lease: Obj) -> float:
    """By the API server's clock where it keeps a record, and otherwise by the holder's."""
    stamps = [entry.get("time") for entry in dig(lease, "metadata", "managedFields", default=())]
    with suppress(ValueError):  # never renewed, or a date out of range
        return seconds_of(max(filter(None, stamps), default=dig(lease, "spec", "renewTime", default="")))
    return seconds_of(lease["metadata"]["creationTimestamp"])


def is_held(lease: Obj, now: float) -> bool:
    duration: int = dig(lease, "spec", "leaseDurationSeconds", default=0)
    return bool(dig(lease, "spec", "holderIdentity")) and now - renewed_at(lease) < 2 * duration
