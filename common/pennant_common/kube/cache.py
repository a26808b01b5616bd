"""An indexed cache fed by lists, watch events and a writer's own results, in whatever order they come."""

import logging
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from pennant_common.kube.errors import one_line
from pennant_common.kube.objects import Key, Obj, is_terminating, key_of, resource_version_of, uid_of

T = TypeVar("T")
Handler = Callable[[T | None, T | None], object]
Indexer = Callable[[T], Iterable[Hashable]]

log = logging.getLogger(__name__)


class Entry(NamedTuple, Generic[T]):
    uid: str
    version: int
    terminating: bool
    item: T | None  # None while no version of the object could be transformed


def ordinal(resource_version: str) -> int:
    """Resource versions of one kind are ordered. 0 stands for one that cannot be compared."""
    return int(resource_version) if resource_version.isdecimal() else 0


class Cache(Generic[T]):
    """Items are shared between readers, who must not change them."""

    def __init__(self, name: str, transform: Callable[[Obj], T], indexes: Mapping[str, Indexer[T]]) -> None:
        self.name = name
        self.initial = False  # true while handlers are told of objects that were there all along
        self.malformed: dict[Key, str] = {}  # objects whose newest version the transform refused
        self._transform = transform
        self._indexers = dict(indexes)
        self._indexes: dict[str, dict[Hashable, dict[Key, None]]] = {name: {} for name in indexes}
        self._entries: dict[Key, Entry[T]] = {}
        self._handlers: list[Handler[T]] = []
        self._listed = False
        self._position = 0  # the server's changes up to this version are all in
        self._written: set[Key] | None = None  # what writers put in during the running list
        self._forgotten: set[str] = set()  # UIDs whose deletion the watch has yet to bring
        self._floors: dict[Key, int] = {}  # their last versions, which keep predecessors out too

    def get(self, key: Key) -> T | None:
        entry = self._entries.get(key)
        return entry.item if entry else None

    def exists(self, key: Key) -> bool:
        """Unlike `get`, this is also true of an object that could never be transformed."""
        return key in self._entries

    def keys(self) -> list[Key]:
        return [key for key, entry in self._entries.items() if entry.item is not None]

    def items(self) -> list[T]:
        return [entry.item for entry in self._entries.values() if entry.item is not None]

    def by_index(self, name: str, value: Hashable) -> list[T]:
        return [item for key in self._indexes[name].get(value, ()) if (item := self.get(key)) is not None]

    def count(self, name: str, value: Hashable) -> int:
        return len(self._indexes[name].get(value, ()))

    def index_values(self, name: str) -> list[Hashable]:
        return list(self._indexes[name])

    def add_index(self, name: str, indexer: Indexer[T]) -> None:
        self._indexers[name], self._indexes[name] = indexer, {}
        for key, entry in self._entries.items():
            self._reindex(name, key, None, entry.item)

    def on_change(self, handler: Handler[T]) -> Callable[[], None]:
        """Call `handler(old, new)` for what is cached now and for each change. Gives a way to unsubscribe."""
        self._handlers = [*self._handlers, handler]
        self._announce([(None, item) for item in self.items()], [handler], initial=True)

        def unsubscribe() -> None:
            self._handlers = [other for other in self._handlers if other is not handler]

        return unsubscribe

    def observe(self, obj: Obj) -> None:
        """Take in the answer to one's own write. Handlers hear of it now, and not again from the watch."""
        version = ordinal(resource_version_of(obj))
        if version > self._position and self._put(obj) and self._written is not None:
            self._written.add(key_of(obj))

    def forget(self, key: Key, uid: str | None = None) -> None:
        """Drop an object that one has deleted. If a finalizer holds it, it stays or returns as terminating.

        Give the UID where it is known, so that a successor with the same name is left alone.
        """
        entry = self._entries.get(key)
        if entry and uid in (None, entry.uid) and not entry.terminating:
            self._forgotten.add(entry.uid)
            self._floors[key] = entry.version
            self._change(key, None)

    def begin_list(self) -> None:
        """Nothing known so far is trusted over the coming list: a restored server has older versions."""
        self._position, self._written = 0, set()
        self._forgotten.clear()
        self._floors.clear()

    def stage(self, objects: Iterable[Obj], staged: dict[Key, Entry[T]]) -> None:
        """Transform one page. Readers see nothing of a list until all of it is in."""
        for obj in objects:
            key = key_of(obj)
            entry, known = self._entry_for(key, obj), self._entries.get(key)
            staged[key] = known if known is not None and known == entry else entry

    def finish_list(self, staged: dict[Key, Entry[T]], resource_version: str) -> None:
        self._position = ordinal(resource_version)
        for key in self._written or ():
            if (own := self._entries.get(key)) and own.version > self._position:
                staged[key] = own
        self._written = None
        staged = {
            key: new
            for key, new in staged.items()
            if self._admits(key, new.uid, new.version, new.terminating)
        }
        gone = [key for key in self._entries if key not in staged]
        changes = [self._store(key, None) for key in gone]
        changes += [self._store(key, new) for key, new in staged.items() if self._entries.get(key) is not new]
        self.malformed = {key: why for key, why in self.malformed.items() if key in self._entries}
        first, self._listed = not self._listed, True
        self._announce(changes, self._handlers, initial=first)

    def take_event(self, kind: str, obj: Obj) -> None:
        self._position = version = ordinal(resource_version_of(obj))
        if kind == "DELETED":
            self._forgotten.discard(uid_of(obj))
            entry = self._entries.get(key := key_of(obj))
            if version >= self._floors.get(key, 0):
                self._floors.pop(key, None)
            if entry and not 0 < version < entry.version:
                self._change(key, None)
        elif kind != "BOOKMARK":
            self._put(obj)

    def _put(self, obj: Obj) -> bool:
        key, version = key_of(obj), ordinal(resource_version_of(obj))
        known = self._entries.get(key)
        if known and 0 < version <= known.version:
            return False
        if not self._admits(key, uid_of(obj), version, is_terminating(obj)):
            return False
        self._change(key, self._entry_for(key, obj))
        return True

    def _admits(self, key: Key, uid: str, version: int, terminating: bool) -> bool:
        """Whether this state can be later than what a writer has said it deleted."""
        if 0 < version <= self._floors.get(key, 0):
            return False
        if terminating:
            self._forgotten.discard(uid)
        return uid not in self._forgotten

    def _entry_for(self, key: Key, obj: Obj) -> Entry[T]:
        uid, version = uid_of(obj), ordinal(resource_version_of(obj))
        try:
            item = self._transform(obj)
        except Exception as error:
            # Only the type is logged, because the message may quote the object's data.
            if key not in self.malformed:
                log.warning(
                    "cannot read %s %s (%s); keeping what was known", self.name, key, type(error).__name__
                )
            self.malformed[key] = one_line(error, 500)
            return Entry(uid, version, is_terminating(obj), self.get(key))
        self.malformed.pop(key, None)
        return Entry(uid, version, is_terminating(obj), item)

    def _change(self, key: Key, entry: Entry[T] | None) -> None:
        self._announce([self._store(key, entry)], self._handlers, initial=False)

    def _store(self, key: Key, entry: Entry[T] | None) -> tuple[T | None, T | None]:
        old, new = self.get(key), entry.item if entry else None
        if entry is None:
            del self._entries[key]
            self.malformed.pop(key, None)
        else:
            self._entries[key] = entry
        for name in self._indexers:
            self._reindex(name, key, old, new)
        return old, new

    def _reindex(self, name: str, key: Key, old: T | None, new: T | None) -> None:
        index, before, after = self._indexes[name], self._values(name, key, old), self._values(name, key, new)
        for value in before - after:
            index.get(value, {}).pop(key, None)
            if not index.get(value):
                index.pop(value, None)
        for value in after - before:
            index.setdefault(value, {})[key] = None

    def _values(self, name: str, key: Key, item: T | None) -> set[Hashable]:
        try:
            return set() if item is None else set(self._indexers[name](item))
        except Exception:
            log.exception("cannot index %s %s by %s", self.name, key, name)
            return set()

    def _announce(
        self, changes: list[tuple[T | None, T | None]], handlers: list[Handler[T]], *, initial: bool
    ) -> None:
        outer, self.initial = self.initial, initial
        for old, new in changes:
            if new is None and old is None:
                continue
            for handler in handlers:
                try:
                    handler(old, new)
                except Exception:
                    log.exception("a handler of %s failed", self.name)
        self.initial = outer
