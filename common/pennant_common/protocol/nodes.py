"""The bounds and the units of `resourceSummary.byNode`, which the agent writes and the hub checks."""

from decimal import Decimal

from pennant_common.api.limits import KIB

MOST_GROUPS = 16
MOST_ROWS = 64  # in all groups together
MOST_RESOURCES = 12
MOST_TAINTS = 8  # of one group
MOST_BYTES = 48 * KIB
MOST_FREE = 2**53  # the largest whole number that every JSON reader keeps exact

ANY_LABEL = "*"
"""Among the unlisted labels, it stands for every key that the summary does not show."""


def in_units(resource: str, amount: Decimal) -> Decimal:
    """The scheduler counts CPU in thousandths, and every other resource in whole units."""
    return amount * 1000 if resource == "cpu" else amount
