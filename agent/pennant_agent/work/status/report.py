"""What a pass over a Work hands to the status side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pennant_agent.work.model.marks import Revision
from pennant_agent.work.model.orders import Order
from pennant_agent.work.model.outcome import Outcome
from pennant_agent.work.model.plan import Item
from pennant_common.kube.objects import Identity, Obj


@dataclass(frozen=True)
class Report:
    """It speaks for one order, and says nothing once the hub has changed that."""

    order: Order
    revision: Revision | None = None
    objects: Sequence[tuple[Item, Outcome | None]] = ()
    refusal: Outcome | None = None  # of the whole Work
    kept: Mapping[Identity, str] = field(default_factory=dict)
    kept_count: int = 0
    blockers: Sequence[str] = ()
    protections: Sequence[Obj] = ()
    hook: Obj | None = None
    blocking_hook: Item | None = None  # one that runs before a withdrawal
