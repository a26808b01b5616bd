"""Reads the cause that an agent gives for an object that is not available.

Members write these messages, so each part that is taken from one is a valid Kubernetes name.
"""

import re
from typing import NamedTuple

NO_POD = "a pod cannot be created"

_NAME = r"[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?"
_CAUSE = re.compile(
    rf"(?:\b(?P<cluster>{_NAME}): )?\b(?P<kind>[A-Z][A-Za-z0-9]*) (?P<namespace>{_NAME})/(?P<name>{_NAME}): "
    rf"(?:the hook failed: )?(?:pod (?P<pod>{_NAME}): (?:(?:init )?container (?P<container>{_NAME}) )?)?"
    r"(?P<fault>[^;]*)"
)


class Cause(NamedTuple):
    """A part that the message lacks is empty."""

    cluster: str
    kind: str
    namespace: str
    name: str
    pod: str
    container: str
    fault: str

    @property
    def is_known(self) -> bool:
        """Whether something is wrong with its pods. Otherwise they may only be starting."""
        return bool(self.pod) or self.fault.startswith(NO_POD)


def cause_in(message: str) -> Cause | None:
    """Of the first object that the message is about."""
    found = _CAUSE.search(message)
    return Cause(**found.groupdict("")) if found else None


def has_known_cause(message: str) -> bool:
    return (cause := cause_in(message)) is not None and cause.is_known
