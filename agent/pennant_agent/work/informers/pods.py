"""The pods that are not ready. They come from the watch that counts capacity, and so cost no request."""

from collections.abc import Callable, Collection, Container, Iterable
from typing import Any, TypeVar

from pennant_agent.work.model.pods import UnreadyPod, unready_pod
from pennant_common.kube.cache import Entry
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, key_of

T = TypeVar("T")


class UnreadyPods:
    def __init__(self) -> None:
        self.on_change: Callable[[str], None] = lambda namespace: None
        self._by_namespace: dict[str, dict[str, UnreadyPod]] = {}

    def within(self, namespace: str) -> Collection[UnreadyPod]:
        return self._by_namespace.get(namespace, {}).values()

    def keys_besides(self, listed: Container[Key]) -> list[Key]:
        keys = (pod.key for pods in self._by_namespace.values() for pod in pods.values())
        return [key for key in keys if key not in listed]

    def put(self, key: Key, pod: UnreadyPod | None) -> None:
        if self._by_namespace.get(key.namespace, {}).get(key.name) == pod:
            return
        pods = self._by_namespace.setdefault(key.namespace, {})
        if pod:
            pods[key.name] = pod
        else:
            del pods[key.name]
        if not pods:
            del self._by_namespace[key.namespace]
        self.on_change(key.namespace)


class PodInformer(Informer[T]):
    """Keeps `unready` beside its own cache, which has no entry to spare for each ready pod."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.unready = UnreadyPods()

    def stage(self, objects: Iterable[Obj], staged: dict[Key, Entry[T]]) -> None:
        super().stage(pods := list(objects), staged)
        for pod in pods:
            self._note(pod)

    def finish_list(self, staged: dict[Key, Entry[T]], resource_version: str) -> None:
        super().finish_list(staged, resource_version)
        for key in self.unready.keys_besides(staged):
            self.unready.put(key, None)

    def take_event(self, kind: str, obj: Obj) -> None:
        super().take_event(kind, obj)
        if kind == "DELETED":
            self.unready.put(key_of(obj), None)
        elif kind != "BOOKMARK":
            self._note(obj)

    def _note(self, pod: Obj) -> None:
        try:
            found = unready_pod(pod)
        except (TypeError, ValueError, AttributeError, KeyError):  # one odd pod must not end the watch
            found = None
        self.unready.put(key_of(pod), found)
