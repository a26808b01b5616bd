"""What an AppliedWork says, and its stored form."""

import asyncio
import base64
import zlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from weakref import WeakValueDictionary

import orjson

from pennant_agent.work.informers.orders import Orders
from pennant_agent.work.model.keys import Account, WorkKey
from pennant_agent.work.model.marks import FIELD_MANAGER
from pennant_agent.work.model.orders import Order
from pennant_agent.work.model.outcome import CONFLICT, FORBIDDEN, NOT_OPENED, SOON, Refused
from pennant_common.api import limits
from pennant_common.api.applied_work import FORMAT, AppliedWorkSpec, HookRun
from pennant_common.api.applying import DeleteOption
from pennant_common.api.resources import APPLIED_WORKS
from pennant_common.kinds.builtin import JOB
from pennant_common.kube.client import Client
from pennant_common.kube.errors import AlreadyExists, ApiError, Conflict
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Identity, Key, Obj, dig, resource_version_of

_READABLE_BYTES = 128 * limits.KIB


class Entry(NamedTuple):
    executor: Account | None = None
    read_only: bool = False


class Run(NamedTuple):
    hash: str
    state: str


@dataclass(frozen=True)
class Inventory:
    work: WorkKey
    uid: str
    epoch: str
    generation: int = field(default=0, compare=False)  # a new generation alone is not worth a write
    held: bool = False
    placement: str | None = None
    delete_option: DeleteOption | None = None
    entries: Mapping[Identity, Entry] = field(default_factory=dict)
    runs: Mapping[Identity, Run] = field(default_factory=dict)
    kept: Mapping[Identity, str] = field(default_factory=dict)
    kept_count: int = 0
    resource_version: str = field(default="", compare=False)
    kept_by: Mapping[Identity, Account] = field(default_factory=dict)  # who may delete a kept object later
    completed: frozenset[Identity] = frozenset()
    hook_runs: tuple[HookRun, ...] = ()
    own_values: Mapping[str, bool] = field(default_factory=dict)


def read_inventory(obj: Obj) -> Inventory:
    if (found := dig(obj, "spec", "format")) != FORMAT:
        raise ValueError(f"it has format {found}, and this agent reads {FORMAT}; upgrade the agent")
    spec = AppliedWorkSpec.parse({key: value for key, value in obj["spec"].items() if key != "objects"})
    groups = dig(obj, "spec", "objects", default=[])
    if spec.compressed_objects:
        groups = orjson.loads(zlib.decompress(base64.b64decode(spec.compressed_objects)))
    kept = {
        Identity((i := k.identifier).group, i.kind, i.namespace or "", i.name): k for k in spec.kept or ()
    }
    return Inventory(
        WorkKey(spec.work_kind, spec.work_name),
        spec.work_uid,
        spec.epoch,
        spec.work_generation,
        bool(spec.held),
        spec.placement,
        spec.delete_option,
        _read_groups(groups),
        {Identity(*JOB, run.namespace, run.name): Run(run.hash, run.state) for run in spec.job_runs or ()},
        {identity: k.message for identity, k in kept.items()},
        spec.kept_count,
        resource_version_of(obj),
        {
            identity: Account(k.executor.namespace, k.executor.name)
            for identity, k in kept.items()
            if k.executor
        },
        hook_runs=tuple(spec.hook_runs or ()),
        own_values=spec.own_values or {},
        completed=frozenset(
            Identity(i.group, i.kind, i.namespace or "", i.name) for i in spec.completed or ()
        ),
    )


def _read_groups(groups: list[Obj]) -> dict[Identity, Entry]:
    entries = {}
    for group in groups:
        executor = Account(**group["executor"]) if group.get("executor") else None
        entry = Entry(executor, bool(group.get("readOnly")))
        for name in group["names"]:
            entries[Identity(group.get("group", ""), group["kind"], group.get("namespace", ""), name)] = entry
    return entries


def dump_inventory(inventory: Inventory) -> Obj:
    spec = {
        "format": FORMAT,
        "workKind": inventory.work.kind,
        "workName": inventory.work.name,
        "workUid": inventory.uid,
        "workGeneration": inventory.generation,
        "epoch": inventory.epoch,
        "held": inventory.held,
        "placement": inventory.placement,
        "deleteOption": inventory.delete_option and inventory.delete_option.dump(),
        "count": len(inventory.entries),
        "completed": [identity.dump() for identity in sorted(inventory.completed)],
        "hookRuns": [run.dump() for run in inventory.hook_runs],
        "ownValues": dict(inventory.own_values),
        "jobRuns": [
            {"namespace": i.namespace, "name": i.name, **r._asdict()} for i, r in inventory.runs.items()
        ],
        "kept": [_dump_kept(identity, inventory) for identity in inventory.kept],
        "keptCount": inventory.kept_count,
        **_dump_entries(inventory.entries),
    }
    metadata = {"name": inventory.work.inventory_name, "resourceVersion": inventory.resource_version}
    return {"metadata": _present(metadata), "spec": _present(spec)}


def _dump_kept(identity: Identity, inventory: Inventory) -> Obj:
    executor = inventory.kept_by.get(identity)
    by = {"executor": executor._asdict()} if executor else {}
    return {"identifier": identity.dump(), "message": inventory.kept[identity], **by}


def _dump_entries(entries: Mapping[Identity, Entry]) -> Obj:
    names: dict[tuple[str, str, str, Entry], list[str]] = defaultdict(list)
    for identity in sorted(entries):
        names[identity.group, identity.kind, identity.namespace, entries[identity]].append(identity.name)
    groups = [
        _present(
            {
                "group": group,
                "kind": kind,
                "namespace": namespace,
                "names": members,
                "executor": entry.executor and entry.executor._asdict(),
                "readOnly": entry.read_only,
            }
        )
        for (group, kind, namespace, entry), members in names.items()
    ]
    if len(text := orjson.dumps(groups)) <= _READABLE_BYTES:
        return {"objects": groups}
    if len(compressed := base64.b64encode(zlib.compress(text))) > limits.OBJECT_BYTES:
        raise Refused("TooLarge", "the names of its objects do not fit in one AppliedWork; split it")
    return {"compressedObjects": compressed.decode()}


def _present(fields: Obj) -> Obj:
    return {key: value for key, value in fields.items() if value}


class Others(NamedTuple):
    """The other Works whose inventories list an object."""

    holder: WorkKey | None
    rival: WorkKey | None  # it wants other content
    untried: WorkKey | None  # it may yet turn out to be either, or to lack the rights

    @property
    def takes_it(self) -> bool:
        return bool(self.holder or self.rival)


class Inventories:
    def __init__(self, client: Client, orders: Orders) -> None:
        self.informer = Informer(
            client,
            APPLIED_WORKS,
            transform=read_inventory,
            indexes={"object": lambda inventory: inventory.entries},
            page_size=100,
        )
        self._client = client
        self._orders = orders
        self._recorded: dict[WorkKey, tuple[str, int]] = {}
        self._tried: dict[WorkKey, tuple[str, int]] = {}
        self._given_up: dict[WorkKey, set[Identity]] = {}
        self._refusals: dict[WorkKey, dict[Identity, str]] = {}
        self._locks: WeakValueDictionary[Identity, asyncio.Lock] = WeakValueDictionary()

    def get(self, work: WorkKey) -> Inventory | None:
        key = Key("", work.inventory_name)
        if why := self.informer.malformed.get(key):
            raise Refused("UnreadableInventory", f"the AppliedWork {key} cannot be read: {why}")
        return self.informer.get(key)

    def lock(self, identity: Identity) -> asyncio.Lock:
        """Works that share an object take turns with it."""
        return self._locks.setdefault(identity, asyncio.Lock())

    def others_wanting(self, identity: Identity, work: WorkKey) -> list[Inventory]:
        return [
            other
            for other in self.informer.by_index("object", identity)
            if other.work != work and identity not in self._given_up.get(other.work, ())
        ]

    def others(self, identity: Identity, work: WorkKey) -> Others:
        """A Work without rights over the object cannot pin it."""
        holder = rival = untried = None
        for other in sorted(each.work for each in self.others_wanting(identity, work)):
            refusal = self._refusals.get(other, {}).get(identity)
            if refusal == CONFLICT:
                rival = other
            elif refusal is None and self._is_untried(other):
                untried = other
            elif refusal not in (FORBIDDEN, NOT_OPENED):
                holder = other
        return Others(holder, rival, untried)

    def _is_untried(self, work: WorkKey) -> bool:
        """Refusals are not stored, so after a restart or an edit only the Work's next pass tells them."""
        head = self._orders.get(work)
        if head is None or head.withdraw or head.delivery.pending or head.head != work:
            return False
        return self._tried.get(work) != (head.uid, head.generation)

    def note_tried(self, order: Order) -> None:
        self._tried[order.key] = order.uid, order.generation

    def note_refusal(self, identity: Identity, work: WorkKey, reason: str | None) -> None:
        if reason:
            self._refusals.setdefault(work, {})[identity] = reason
        else:
            self._refusals.get(work, {}).pop(identity, None)

    def about_to_want(self, identity: Identity, work: WorkKey) -> WorkKey | None:
        """Another Work that has a manifest for the object, and has not recorded its revision yet."""
        for key in sorted(self._orders.listing(identity) - {work}):
            head = self._orders.get(key)
            if head and not head.withdraw and self._recorded.get(key) != (head.uid, head.generation):
                return key
        return None

    def is_unreadable(self, name: str) -> bool:
        return Key("", name) in self.informer.malformed

    def give_up(self, identity: Identity, work: WorkKey) -> None:
        """Takes effect at once, or two Works that let go together would each leave it to the other."""
        self._given_up.setdefault(work, set()).add(identity)

    def note_recorded(self, work: WorkKey, uid: str, generation: int) -> None:
        if self._recorded.get(work) != (uid, generation):
            self._refusals.pop(work, None)
        self._recorded[work] = uid, generation
        self._given_up.pop(work, None)

    def forget(self, work: WorkKey) -> None:
        self._recorded.pop(work, None)
        self._tried.pop(work, None)
        self._refusals.pop(work, None)
        self._given_up.pop(work, None)

    async def save(self, inventory: Inventory) -> Inventory:
        """Write it if it has changed, and give it as it is stored."""
        stored = self.get(inventory.work)
        if stored is not None and (stored is inventory or stored == inventory):
            return stored
        body = dump_inventory(replace(inventory, resource_version=stored.resource_version if stored else ""))
        write = self._client.update if stored else self._client.create
        try:
            self.informer.observe(await write(APPLIED_WORKS, body, field_manager=FIELD_MANAGER))
        except (Conflict, AlreadyExists):
            raise
        except ApiError as error:
            message = f"nothing changes until the member can store its AppliedWork: {error}"
            raise Refused("InventoryUnavailable", message, retry=SOON) from error
        return self.get(inventory.work) or inventory

    async def delete(self, inventory: Inventory) -> None:
        name = inventory.work.inventory_name
        await self._client.delete(APPLIED_WORKS, name, missing_ok=True)
        self.informer.forget(Key("", name))
        self.forget(inventory.work)
