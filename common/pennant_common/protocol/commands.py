"""Completes the commands that messages name, so that they run as printed."""

import re

from pennant_common.kube.objects import Key

_ON_A_PLACEMENT = re.compile(r"`pennant (approve|explain|rebalance|status|rollout [a-z]+)`")


def argument(key: Key) -> str:
    """The placement as it is named on a command line."""
    return f"{key.name} -n {key.namespace}" if key.namespace else key.name


def addressed(message: str, placement: Key) -> str:
    """A decision's messages say just `pennant approve`. They get the placement's name on their way out."""
    return _ON_A_PLACEMENT.sub(lambda found: f"`pennant {found[1]} {argument(placement)}`", message)
