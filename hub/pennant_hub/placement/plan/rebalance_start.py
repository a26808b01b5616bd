"""When an automatic rebalance may start, as far as windows and approvers go.

A move that waits halfway keeps its placement from being Ready, and keeps new revisions from the copy that
is leaving. Nobody asked for this one, so it waits before it starts instead.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import NamedTuple

from pennant_common.api.conditions import timestamp
from pennant_common.protocol.reasons import some
from pennant_hub.placement.plan.restrictions import Restrictions

_WEEK = 7 * 86400


class Delay(NamedTuple):
    when: str
    """Ends the sentence "a rebalance moves work to it"."""
    recheck_at: float = math.inf


def delay_of(restrictions: Restrictions, gaining: Collection[str], giving: Collection[str]) -> Delay | None:
    """None if the move may start now."""
    names = {*gaining, *giving}
    if gated := [name for name in names if restrictions.approver(name)]:
        return Delay(f"only by `pennant rebalance`, since a change on {some(gated)} needs an approver")
    closed = {name: window for name in names if (window := restrictions.window(name))}
    if not closed:
        return None
    recheck_at = min(window.recheck_at for window in closed.values())
    openings = {name: window.opens_at for name, window in closed.items() if window.opens_at is not None}
    if unknown := closed.keys() - openings.keys():
        return Delay(f"once there is a window on {some(unknown)}", recheck_at)
    together = restrictions.all_open_at(names)
    if together is not None and together <= max(openings.values()) + _WEEK:
        return Delay(f"at {timestamp(together)}, when the windows of {some(names)} are open", together)
    # Windows in far time zones never overlap, so each cluster changes in its own.
    if not closed.keys() >= set(gaining):
        return None
    at, first = min((openings[name], name) for name in gaining)
    return Delay(f"at {timestamp(at)}, when the window of {first} opens", at)
