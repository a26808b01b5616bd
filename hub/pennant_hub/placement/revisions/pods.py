"""What a pod needs of a node: resources, tolerated taints and labels."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any, NamedTuple

from pennant_common.kube.objects import Obj, dig
from pennant_common.kube.pods import pod_requests
from pennant_common.protocol.nodes import in_units

NODE_NAME = "metadata.name"
_REQUIRED = ("affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")


class Toleration(NamedTuple):
    key: str
    operator: str
    value: str
    effect: str


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...]


class Pod(NamedTuple):
    requests: tuple[tuple[str, int], ...] = ()
    """In the scheduler's units, each above zero."""
    tolerations: tuple[Toleration, ...] = ()
    terms: tuple[tuple[Requirement, ...], ...] = ((),)
    """A node must meet all requirements of any one term. Each term includes the node selector."""

    @classmethod
    def decode(cls, stored: Any) -> Pod:
        """From its own JSON form. Raises ValueError or TypeError."""
        requests, tolerations, terms = stored
        return _shared(
            cls(
                tuple((str(name), int(amount)) for name, amount in requests if int(amount) > 0),
                tuple(Toleration(*map(str, each)) for each in tolerations),
                tuple(tuple(_requirement(*each) for each in term) for term in terms),
            )
        )


Replica = tuple[Pod, ...]
"""The pods of one replica. Only a custom workload has more than one. Empty if they are not known."""


class Need(NamedTuple):
    workload: str
    each: Replica
    replicas: int


Demand = tuple[Need, ...]


def pod_of(spec: Obj) -> Pod:
    try:
        amounts = ((name, math.ceil(in_units(name, q))) for name, q in sorted(pod_requests(spec).items()))
        tolerations = (
            Toleration(*(str(each.get(field) or "") for field in Toleration._fields))
            for each in spec.get("tolerations") or ()
        )
        return _shared(Pod(tuple(pair for pair in amounts if pair[1] > 0), tuple(tolerations), _terms(spec)))
    except (ValueError, TypeError, AttributeError, KeyError):
        return Pod()  # only an envelope can hold such a template, and the member will refuse it by name


def demand_of(needs: list[Need]) -> Demand:
    """The largest pods come first, since small ones can fill the gaps that those leave."""

    def size(need: Need) -> tuple[bool, int, int]:
        requests = dict(need.each[0].requests)
        return any("/" in name for name in requests), requests.get("cpu", 0), requests.get("memory", 0)

    return tuple(sorted((need for need in needs if need.each and need.replicas), key=size, reverse=True))


def _terms(spec: Obj) -> tuple[tuple[Requirement, ...], ...]:
    always = [_requirement(key, "In", [v]) for key, v in sorted((spec.get("nodeSelector") or {}).items())]
    if spec.get("nodeName"):
        always.append(_requirement(NODE_NAME, "In", [spec["nodeName"]]))
    if (required := dig(spec, *_REQUIRED)) is None:
        return (tuple(always),)
    terms = (
        [*(term.get("matchExpressions") or ()), *(term.get("matchFields") or ())]
        for term in required.get("nodeSelectorTerms") or ()
    )
    return tuple(
        (*always, *(_requirement(test["key"], test["operator"], test.get("values") or ()) for test in term))
        for term in terms
        if term  # an empty term matches no node
    )


def _requirement(key: Any, operator: Any, values: Any) -> Requirement:
    return Requirement(str(key), str(operator), tuple(map(str, values)))


@lru_cache(maxsize=4096)
def _shared(pod: Pod) -> Pod:
    """Each of a placement's Works names the same pods, so equal ones are held once."""
    return pod
