"""Whether a pod may run on a group of nodes, by the rules of the Kubernetes scheduler."""

from __future__ import annotations

import re
from collections.abc import Sequence

from pennant_common.protocol.nodes import ANY_LABEL
from pennant_hub.clusters.capacity import NodeGroup, Nodes, NodeTaint
from pennant_hub.placement.revisions.pods import NODE_NAME, Pod

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


def untolerated(pod: Pod, group: NodeGroup) -> NodeTaint | None:
    for taint in group.taints:
        for key, operator, value, effect in pod.tolerations:
            is_about_it = key in ("", taint.key) and effect in ("", taint.effect)
            if is_about_it and (operator == "Exists" or (operator in ("", "Equal") and value == taint.value)):
                break
        else:
            return taint
    return None


def selects(pod: Pod, nodes: Nodes, group: NodeGroup) -> bool | None:
    """None if that turns on a label that the summary does not show."""
    is_open = False
    for term in pod.terms:
        is_certain = True
        for key, operator, values in term:
            value = group.labels.get(key, nodes.labels.get(key))
            if key == NODE_NAME or (value is None and (key in nodes.unlisted or ANY_LABEL in nodes.unlisted)):
                is_certain = False
            elif not (value in values if operator == "In" else _meets(value, operator, values)):
                break
        else:
            if is_certain:
                return True
            is_open = True
    return None if is_open else False


def _meets(value: str | None, operator: str, values: Sequence[str]) -> bool:
    match operator:
        case "NotIn":
            return value not in values
        case "Exists":
            return value is not None
        case "DoesNotExist":
            return value is None
        case "Gt" | "Lt" if value and len(values) == 1 and all(map(_INTEGER.fullmatch, (value, *values))):
            return int(value) > int(values[0]) if operator == "Gt" else int(value) < int(values[0])
    return False
