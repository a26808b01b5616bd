"""The Work named `membership`: the hub's order, and what the agent answered."""

from dataclasses import dataclass
from typing import TypeVar

from pydantic import ValidationError

from pennant_common.api.base import Model
from pennant_common.api.membership import Claim, Departure, MembershipOrder
from pennant_common.api.names import MEMBERSHIP_WORK, cluster_of
from pennant_common.api.resources import WORKS
from pennant_common.kube.client import Client, PatchType
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig, generation_of, namespace_of
from pennant_hub.clusters.report import Report, plain, report_of
from pennant_hub.clusters.view import ClusterView

M = TypeVar("M", bound=Model)

_SHOWN_BLOCKERS = 3


@dataclass(frozen=True, slots=True)
class Exchange:
    cluster: str = ""
    order: MembershipOrder | None = None
    claim: Claim | None = None
    report: Report | None = None
    blockers: tuple[str, ...] | None = None
    """The answer to the present order to leave: None until there is one, and empty when it is done."""


def exchange_of(work: Obj) -> Exchange:
    """Each part is read on its own, so that a malformed answer cannot hide the order."""
    order = _read(MembershipOrder, dig(work, "spec", "membership"))
    claim = _read(Claim, dig(work, "status", "membership", "claim"))
    departure = _read(Departure, dig(work, "status", "membership", "departure"))
    blockers = None
    if (
        order
        and order.state == "Leave"
        and departure
        and departure.observed_generation == generation_of(work)
    ):
        blockers = _sample(departure.blockers)
    return Exchange(
        cluster=cluster_of(namespace_of(work)) or "",
        order=order,
        claim=claim if claim and max(map(len, claim.dump().values())) <= 64 else None,
        report=report_of(dig(work, "status", "membership", "cluster")),
        blockers=blockers,
    )


def _read(model: type[M], value: object) -> M | None:
    try:
        return None if value is None else model.parse(value)
    except ValidationError:
        return None


def _sample(blockers: list[str]) -> tuple[str, ...]:
    more = [f"and {len(blockers) - _SHOWN_BLOCKERS} more"] if len(blockers) > _SHOWN_BLOCKERS else []
    return (*map(plain, blockers[:_SHOWN_BLOCKERS]), *more)


class Exchanges:
    """Reads and writes the membership Work of each cluster."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self.informer = Informer(
            client, WORKS, fields=f"metadata.name={MEMBERSHIP_WORK}", transform=exchange_of, page_size=50
        )

    def of(self, cluster: ClusterView) -> Exchange:
        return self.informer.get(Key(cluster.namespace, MEMBERSHIP_WORK)) or Exchange()

    async def send(self, cluster: ClusterView, order: MembershipOrder) -> None:
        if order == self.of(cluster).order:
            return
        spec = {"membership": order.dump()}
        if self.informer.exists(Key(cluster.namespace, MEMBERSHIP_WORK)):
            patch = [{"op": "add", "path": "/spec", "value": spec}]
            work = await self._client.patch(
                WORKS, MEMBERSHIP_WORK, cluster.namespace, patch, type=PatchType.JSON
            )
        else:
            metadata = {"name": MEMBERSHIP_WORK, "namespace": cluster.namespace}
            work = await self._client.create(WORKS, {"metadata": metadata, "spec": spec})
        self.informer.observe(work)
