"""One watch for each kind that some placement can select."""

import asyncio
from collections.abc import Callable
from functools import partial

from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key
from pennant_common.kube.resources import Resource
from pennant_hub.context import Hub
from pennant_hub.placement.revisions.selection.model import SelectionUnavailable
from pennant_hub.placement.revisions.selection.rules import Rules
from pennant_hub.placement.revisions.selection.store import Candidate, candidate_of

_LINGER_SECONDS = 30.0  # so that replacing a placement does not list everything again
_FIRST_LIST_SECONDS = 15.0  # after which a first list counts as failing

OnObject = Callable[[Resource, Candidate | None, Candidate | None], None]


class Watch:
    def __init__(self, hub: Hub, resource: Resource, rules: Rules) -> None:
        self.resource = resource
        self.users: set[Key] = set()
        self.overdue = False
        self.informer: Informer[Candidate | None] = Informer(
            hub.client,
            resource,
            transform=partial(candidate_of, rules=rules),
            indexes={"namespace": lambda candidate: (candidate.namespace,) if candidate else ()},
            page_size=100,
        )
        self._client = hub.client

    @property
    def problem(self) -> SelectionUnavailable | None:
        if self.informer.healthy:
            return None
        if error := self.informer.last_error or (self.overdue and "the hub has not answered yet"):
            return SelectionUnavailable(f"cannot read {self.resource} on the hub: {error}")
        return SelectionUnavailable(f"reading {self.resource} on the hub", starting=True)

    def within(self, namespace: str) -> list[Candidate]:
        return [candidate for candidate in self.informer.by_index("namespace", namespace) if candidate]

    async def catch_up(self, namespace: str, name: str) -> None:
        """Bring a part of the cache up to now. An empty namespace or name means all."""
        pages = self._client.pages(self.resource, namespace, fields=f"metadata.name={name}" if name else "")
        await self.informer.catch_up(pages, lambda: self._keys(namespace, name))

    def _keys(self, namespace: str, name: str) -> list[Key]:
        cached = self.within(namespace) if namespace else filter(None, self.informer.items())
        return [Key(each.namespace, each.name) for each in cached if name in ("", each.name)]


class Watches:
    def __init__(self, hub: Hub, rules: Rules, on_object: OnObject, wake: Callable[[Key], None]) -> None:
        self._hub = hub
        self._rules = rules
        self._on_object = on_object
        self._wake = wake
        self._watches: dict[Resource, Watch] = {}
        self._used_by: dict[Key, set[Resource]] = {}
        self._idle: dict[Resource, asyncio.TimerHandle] = {}

    def __getitem__(self, resource: Resource) -> Watch:
        return self._watches[resource]

    def cached(self, resource: Resource, key: Key) -> Candidate | None:
        """None also for a kind that is not watched yet."""
        watch = self._watches.get(resource)
        return watch.informer.get(key) if watch else None

    def use(self, key: Key, resources: set[Resource]) -> None:
        before = self._used_by.pop(key, set())
        if resources:
            self._used_by[key] = resources
        for resource in resources - before:
            (self._watches.get(resource) or self._start(resource)).users.add(key)
            if timer := self._idle.pop(resource, None):
                timer.cancel()
        for resource in before - resources:
            self._watches[resource].users.discard(key)
            if not self._watches[resource].users:
                self._idle[resource] = asyncio.get_running_loop().call_later(
                    _LINGER_SECONDS, self._stop, resource
                )

    def stop_unserved(self, served: tuple[Resource, ...]) -> None:
        for resource in self._idle.keys() - set(served):
            self._stop(resource)

    def _start(self, resource: Resource) -> Watch:
        watch = self._watches[resource] = Watch(self._hub, resource, self._rules)

        def changed(old: Candidate | None, new: Candidate | None) -> None:
            if old != new and not watch.informer.initial:
                self._on_object(resource, old, new)

        watch.informer.on_change(changed)
        watch.informer.on_health_change(lambda: self._wake_users(watch))
        asyncio.get_running_loop().call_later(_FIRST_LIST_SECONDS, self._check_started, watch)
        self._hub.manager.add_informer(watch.informer, required=False)
        return watch

    def _check_started(self, watch: Watch) -> None:
        if not watch.informer.synced:
            watch.overdue = True
            self._wake_users(watch)

    def _wake_users(self, watch: Watch) -> None:
        for key in list(watch.users):
            self._wake(key)

    def _stop(self, resource: Resource) -> None:
        self._idle.pop(resource).cancel()
        manager, informer = self._hub.manager, self._watches.pop(resource).informer
        manager.add_task(
            f"stop watching {resource}", lambda: manager.remove_informer(informer), leader_only=False
        )
