"""The properties of a member: Pennant's own, and those that the member offers."""

import re
from collections.abc import Mapping

from pennant_common.api import limits
from pennant_common.kube.objects import Obj
from pennant_common.kube.quantity import parse_quantity

_SUMS = {"total": "capacity", "allocatable": "allocatable", "available": "available"}
_NAME = re.compile(r"[A-Za-z0-9][-A-Za-z0-9_./]{0,252}")
# Placements may name Pennant's properties by KubeFleet's prefixes too.
_RESERVED = re.compile(r"(.*\.)?(pennant\.dev|kubernetes-fleet\.io)([./_].*)?", re.IGNORECASE)


def derived(nodes: Obj | None, resources: Obj) -> dict[str, str]:
    if nodes is None:
        return {}
    return {"pennant.dev/node-count": str(nodes["totalNum"])} | {
        f"pennant.dev/{prefix}-{resource}": resources.get(part, {}).get(resource, "0")
        for prefix, part in _SUMS.items()
        for resource in ("cpu", "memory")
    }


def offered(said: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Those that count, and why each of the others does not."""
    accepted: dict[str, str] = {}
    ignored: dict[str, str] = {}
    for name in sorted(said)[: limits.STATUS_ENTRIES]:
        if not _NAME.fullmatch(name):
            ignored[re.sub(r"[^-\w./]", "?", name[:63], flags=re.ASCII)] = (
                "start its name with a letter or a digit"
            )
        elif _RESERVED.fullmatch(name):
            ignored[name] = "the name is reserved for Pennant; use a domain of your own"
        elif not _is_quantity(said[name]):
            ignored[name] = "its value is no quantity; write one like 2, 0.25 or 4Gi"
        elif len(accepted) == limits.OWN_PROPERTIES:
            ignored[name] = f"a member may offer at most {limits.OWN_PROPERTIES} properties"
        else:
            accepted[name] = said[name]
    return accepted, ignored


def _is_quantity(text: str) -> bool:
    try:
        return abs(parse_quantity(text)) < 10**24
    except ValueError:
        return False
