"""Carries a team's Lookup to its member as a Work, and the sealed answers back."""

from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from pennant_common.api import names
from pennant_common.api.applying import ServiceAccountRef
from pennant_common.api.conditions import seconds_of
from pennant_common.api.limits import clip
from pennant_common.api.lookup import LookupOrder, LookupSpec
from pennant_common.api.resources import LOOKUPS, WORKS
from pennant_common.kube.client import Client
from pennant_common.kube.errors import NotFound
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Identity, Key, Obj, annotations_of, dig, key_of, uid_of
from pennant_common.kube.resources import NAMESPACES
from pennant_common.kube.selectors import matches, parse_selector
from pennant_common.kube.sparse import SparseInformer
from pennant_common.protocol import lookups
from pennant_common.protocol.reasons import Why
from pennant_common.runtime.controller import Controller
from pennant_hub.clusters.view import ClusterView
from pennant_hub.context import Hub
from pennant_hub.lookups.admission import AdmissionCheck
from pennant_hub.placement.revisions.rendering.privileges import DEFAULT_ACCOUNT
from pennant_hub.placement.tenancy.model import Tenancy
from pennant_hub.placement.tenancy.source import TenancySource

_RELAYED = "relayed"
_MOST_IN_A_NAMESPACE = 500


class _Lookup(NamedTuple):
    key: Key
    uid: str
    spec: LookupSpec
    created: float
    seen: float
    answered: int
    is_over: bool

    @property
    def work_name(self) -> str:
        return lookups.WORK_PREFIX + self.uid


class _Work(NamedTuple):
    key: Key
    lookup: Key
    order: LookupOrder
    answer: Obj
    refusal: Why | None


def _work(obj: Obj) -> _Work:
    namespace, _, name = annotations_of(obj)[names.LOOKUP].partition("/")
    order, answer = LookupOrder.parse(obj["spec"]["lookup"]), dig(obj, "status", "lookup", default={})
    return _Work(key_of(obj), Key(namespace, name), order, answer, lookups.refusal_in(obj))


class RelayController:
    def __init__(
        self, hub: Hub, client: Client, tenancy: TenancySource, clusters_given: Callable[[Identity], set[str]]
    ) -> None:
        self._hub, self._client, self._tenancy, self._clusters_given = hub, client, tenancy, clusters_given
        self._admission = AdmissionCheck(client, hub.clock)
        self.lookups: Informer[_Lookup] = Informer(
            client, LOOKUPS, transform=self._lookup, indexes={"namespace": lambda each: [each.key.namespace]}
        )
        self.works: SparseInformer[_Work] = SparseInformer(
            client,
            WORKS,
            labels=f"{names.LOOKUP}={_RELAYED}",
            transform=_work,
            indexes={"lookup": lambda work: [work.lookup]},
            page_size=50,
        )
        self.controller: Controller[Key] = Controller("relay-lookups", self.reconcile, workers=8)
        self.controller.watch(self.lookups, lambda lookup: [lookup.key])
        self.controller.watch(self.works, lambda work: [work.lookup])
        for informer in (self.lookups, self.works):
            informer.on_health_change(self._wake_all)

    def _wake_all(self) -> None:
        for key in (*self.lookups.keys(), *(work.lookup for work in self.works.items())):
            self.controller.enqueue(key)

    def _lookup(self, obj: Obj) -> _Lookup:
        status, answer = obj.get("status") or {}, dig(obj, "status", "answer", default={})
        return _Lookup(
            key_of(obj),
            uid_of(obj),
            LookupSpec.parse(obj["spec"]),
            seconds_of(obj["metadata"]["creationTimestamp"]),
            self._hub.clock.monotonic(),
            answer.get("sequence", 0),
            "refusal" in status or "clusters" in status or (bool(answer) and not answer.get("more")),
        )

    async def reconcile(self, key: Key) -> None:
        if not (self.lookups.synced and self.works.synced):
            return
        lookup, own = self.lookups.get(key), None
        for work in self.works.by_index("lookup", key):
            if lookup and not lookup.is_over and work.key.name == lookup.work_name:
                own = work
            else:
                await self._client.delete(WORKS, work.key.name, work.key.namespace, missing_ok=True)
        if lookup is None or lookup.is_over:
            return
        with suppress(NotFound):  # the asker or the cluster has gone
            outcome = await (self._carry(lookup, own) if own else self._start(lookup))
            if isinstance(outcome, Why):
                outcome = {"refusal": {"reason": outcome.reason, "message": clip(outcome.message)}}
            if outcome:
                patch = {"metadata": {"uid": lookup.uid}, "status": outcome}
                written = await self._client.patch(
                    LOOKUPS, key.name, key.namespace, patch, subresource="status"
                )
                self.lookups.observe(written)

    async def _start(self, lookup: _Lookup) -> Obj | Why | None:
        """Gives the Lookup's new status, if it has one."""
        namespace, spec = lookup.key.namespace, lookup.spec
        if lookup.answered:
            return Why(lookups.FAILED, "the question has expired; ask again")
        if self.lookups.count("namespace", namespace) > _MOST_IN_A_NAMESPACE:
            return Why(
                lookups.BUSY, f"{namespace} has over {_MOST_IN_A_NAMESPACE} open questions; ask again later"
            )
        if doubt := await self._admission.doubt(namespace, spec, lookup.created, lookup.seen):
            return doubt
        tenancy = await self._tenancy_of(namespace)
        if tenancy.problem:
            return Why(lookups.FORBIDDEN, tenancy.problem)
        open_to = self._clusters_open_to(namespace, tenancy)
        if spec.cluster is None:
            return _listed(open_to, spec.cluster_selector)
        if (cluster := open_to.get(spec.cluster)) is None:
            return _not_opened(namespace)
        if cluster.ready is None:
            return Why(lookups.UNREACHABLE, "it is unreachable")
        work = lookups.lookup_work(lookup.work_name, cluster.name, _RELAYED, _order(lookup, tenancy))
        work["metadata"]["annotations"] = {names.LOOKUP: str(lookup.key)}
        self.works.observe(await self._client.create(WORKS, work))
        return None

    async def _carry(self, lookup: _Lookup, work: _Work) -> Obj | Why | None:
        tenancy = await self._tenancy_of(lookup.key.namespace)
        order = _order(lookup, tenancy)
        is_allowed = tenancy.allows(names.cluster_of(work.key.namespace) or "")
        if not is_allowed or order.team_account != work.order.team_account:
            return Why(
                lookups.FORBIDDEN, f"an admin has changed the limits of {lookup.key.namespace}; ask again"
            )
        if (order.received, order.renewals) != (work.order.received, work.order.renewals):
            patch = {"spec": {"lookup": {"received": order.received, "renewals": order.renewals}}}
            self.works.observe(await self._client.patch(WORKS, work.key.name, work.key.namespace, patch))
        return {"answer": work.answer} if work.answer.get("sequence", 0) > lookup.answered else work.refusal

    async def _tenancy_of(self, namespace: str) -> Tenancy:
        """A Namespace that the watch has not brought yet is read live, or it would pass for unlimited."""
        if known := self._tenancy.informer.get(Key("", namespace)):
            return known.tenancy
        return Tenancy.of(await self._client.get(NAMESPACES, namespace, metadata_only=True))

    def _clusters_open_to(self, namespace: str, tenancy: Tenancy) -> dict[str, ClusterView]:
        """The agent has the last word, since only it knows whether a placement took the Namespace over."""
        placed = self._clusters_given(Identity.at(NAMESPACES, Key("", namespace)))
        return {
            each.name: each
            for each in self._hub.clusters.items()
            if each.joined and tenancy.allows(each.name) and (tenancy.opens(each.name) or each.name in placed)
        }


def _order(lookup: _Lookup, tenancy: Tenancy) -> LookupOrder:
    """The question as the admission policy understood it."""
    spec, account = lookup.spec, tenancy.account or DEFAULT_ACCOUNT
    checked = {"namespace": lookup.key.namespace, "group": spec.question.group or ""}
    return LookupOrder(
        question=spec.question.model_copy(update=checked),
        reply_to=spec.reply_to,
        received=spec.received,
        renewals=spec.renewals,
        team_account=ServiceAccountRef(namespace=account.namespace, name=account.name),
    )


def _listed(clusters: dict[str, ClusterView], selector: str) -> Obj | Why:
    try:
        wanted = parse_selector(selector)
    except ValueError as error:
        return Why(lookups.FAILED, str(error))
    return {"clusters": sorted(name for name, each in clusters.items() if matches(wanted, each.labels))}


def _not_opened(namespace: str) -> Why:
    """The same whether or not there is such a cluster."""
    return Why(
        lookups.NOT_OPENED, f"it is not a cluster that is opened to {namespace}; ask an admin of the fleet"
    )
