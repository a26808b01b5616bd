"""What the Work of a ResourcePlacement may do on this member.

Rights in a hub namespace say nothing about a member's namespace of the same name, which may be a stranger's.
"""

from dataclasses import dataclass
from typing import Self

from pennant_agent.work.apply import jobs
from pennant_agent.work.apply.target import Target
from pennant_agent.work.context import Context
from pennant_agent.work.model.keys import WorkKey
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.orders import Order
from pennant_agent.work.model.outcome import FORBIDDEN, NO_CHANGE, NOT_OPENED, SOON, Outcome
from pennant_agent.work.model.plan import Item
from pennant_common.api.names import ALLOWED_CLUSTERS, OPEN_NAMESPACES_WORK, SERVICE_ACCOUNT
from pennant_common.kinds.builtin import NAMESPACE, RBAC
from pennant_common.kube.objects import Identity, Key
from pennant_common.kube.resources import NAMESPACES

OPEN_NAMESPACES = WorkKey("Work", OPEN_NAMESPACES_WORK)


@dataclass(frozen=True, slots=True)
class TeamAccess:
    work: WorkKey
    namespace: str
    is_open: bool | None
    """None while the agent has not seen the Namespace that a ClusterResourcePlacement lists."""

    @classmethod
    def of(cls, context: Context, order: Order) -> Self | None:
        """None for a Work that an admin wrote or placed."""
        if not (namespace := _home_of(order.placement)):
            return None
        return cls(order.key, namespace, is_opened(context, namespace, order.key))

    def admits(self, item: Item) -> bool:
        """Whether the team may create, change or take over this object."""
        needs_account = item.identity.group == RBAC and item.settings.executor is None
        return item.is_source or (bool(self.is_open) and not needs_account)

    def has_delivered(self, context: Context, identity: Identity, live: Live | None) -> bool:
        if live is None or live.stamp is None:
            return False
        if writer := context.inventories.informer.get(Key("", live.stamp.work)):
            return _home_of(writer.placement) == self.namespace
        # A handover leaves the stamp of the Work that has gone.
        own = context.inventories.informer.get(Key("", self.work.inventory_name))
        return live.labelled and own is not None and identity in own.entries

    def outcome(self, target: Target) -> Outcome | None:
        """None if the attempt may go on. It is the same whether or not a stranger has such an object."""
        item, tracked, live = target.item, target.tracked, target.live
        if self.admits(item):
            return None
        if live and self.has_delivered(target.context, item.identity, live):
            return None if target.has_manifest(live, live.stamp) else self._refusal(item)
        deleted = target.watch.last_seen.get(item.identity.key)
        own = deleted if deleted and deleted.uid == tracked.uid else None
        if run := jobs.past_run(tracked.run, own, item.hash):
            tracked.run = run
            return Outcome(True, NO_CHANGE, stamp=tracked.stamp, job_state=run.state)
        return self._refusal(item)

    def _refusal(self, item: Item) -> Outcome:
        if self.is_open:
            message = (
                f"a ResourcePlacement delivers a {item.identity.kind} only under a named account; an admin "
                f"must annotate the hub's Namespace {self.namespace} with {SERVICE_ACCOUNT}"
            )
            return Outcome(False, FORBIDDEN, message)
        if self.is_open is None:
            return Outcome(None, NOT_OPENED, f"waiting for the Namespace {self.namespace}", retry=SOON)
        message = (
            f"the namespace {self.namespace} is not opened to ResourcePlacements on this member; an admin "
            "must place it there with a ClusterResourcePlacement, or annotate the hub's Namespace with "
            f"{ALLOWED_CLUSTERS} or {SERVICE_ACCOUNT}"
        )
        return Outcome(False, NOT_OPENED, message, retry=SOON)


def is_opened(context: Context, namespace: str, work: WorkKey = OPEN_NAMESPACES) -> bool | None:
    """Whether an admin has opened the namespace to its team. A watch of `work` may have seen it first."""
    opened = context.orders.get(OPEN_NAMESPACES)
    is_annotated = opened is not None and namespace in (opened.spec.open_namespaces or ())
    return is_annotated or _is_placed(context, work, namespace)


def _home_of(placement: str | None) -> str:
    return (placement or "").rpartition("/")[0]


def _is_placed(context: Context, work: WorkKey, name: str) -> bool | None:
    """An inventory also lists what its placement was not allowed to take over, so the stamp must be there."""
    namespace = Identity(*NAMESPACE, "", name)
    placers = []
    for inventory in context.inventories.informer.by_index("object", namespace):
        order = context.orders.get(inventory.work)
        if not inventory.placement or _home_of(inventory.placement) or (order and order.only_diffs):
            continue
        if inventory.entries[namespace].read_only:
            return True  # this member is the hub, whose own Namespace is only watched
        placers.append(inventory.work)
    if not placers:
        return False
    own, *others = (context.watches.watch_of(each, NAMESPACES, namespace) for each in (work, *placers))
    synced = [watch for watch in (own, *others) if watch and watch.synced]
    if any((live := watch.get(namespace.key)) and live.stamp for watch in synced):
        return True
    return False if synced else None
