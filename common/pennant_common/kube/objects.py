"""Kubernetes objects as plain dicts, and safe ways to read them."""

import sys
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from pennant_common.kube.resources import Resource

Obj = dict[str, Any]


class Key(NamedTuple):
    """Names an object within its kind. The namespace is empty at cluster scope."""

    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


class Identity(NamedTuple):
    """What makes two manifests the same object. The version is no part of it."""

    group: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Obj) -> Self:
        return cls(split_api_version(obj["apiVersion"])[0], obj["kind"], *key_of(obj))

    @classmethod
    def at(cls, resource: Resource, key: Key) -> Self:
        return cls(resource.group, resource.kind, *key)

    @property
    def key(self) -> Key:
        return Key(self.namespace, self.name)

    @property
    def group_kind(self) -> tuple[str, str]:
        return self.group, self.kind

    @property
    def home(self) -> "Identity":
        """Its Namespace."""
        return Identity("", "Namespace", "", self.namespace)

    def dump(self) -> Obj:
        return {field: value[:253] for field, value in zip(self._fields, self, strict=True) if value}

    def __str__(self) -> str:
        return f"{self.kind or 'manifest'} {self.key}".strip()


def dig(obj: Any, *path: str | int, default: Any = None) -> Any:
    """Follow keys and indexes. A missing, null or wrongly typed step gives the default."""
    for step in path:
        if isinstance(obj, dict):
            obj = obj.get(step)
        elif isinstance(obj, list) and isinstance(step, int) and -len(obj) <= step < len(obj):
            obj = obj[step]
        else:
            return default
    return default if obj is None else obj


def _metadata(obj: Any) -> Obj:
    metadata = obj.get("metadata") if isinstance(obj, dict) else None
    return metadata if isinstance(metadata, dict) else {}


def key_of(obj: Mapping[str, Any]) -> Key:
    metadata = _metadata(obj)
    # Caches hold a key for each object, and many objects share a namespace.
    return Key(sys.intern(str(metadata.get("namespace") or "")), str(metadata.get("name") or ""))


def name_of(obj: Mapping[str, Any]) -> str:
    return str(_metadata(obj).get("name") or "")


def namespace_of(obj: Mapping[str, Any]) -> str:
    return str(_metadata(obj).get("namespace") or "")


def uid_of(obj: Mapping[str, Any]) -> str:
    return str(_metadata(obj).get("uid") or "")


def resource_version_of(obj: Mapping[str, Any]) -> str:
    return str(_metadata(obj).get("resourceVersion") or "")


def generation_of(obj: Mapping[str, Any]) -> int:
    return int(_metadata(obj).get("generation") or 0)


def labels_of(obj: Mapping[str, Any]) -> dict[str, str]:
    return _metadata(obj).get("labels") or {}


def annotations_of(obj: Mapping[str, Any]) -> dict[str, str]:
    return _metadata(obj).get("annotations") or {}


def finalizers_of(obj: Mapping[str, Any]) -> list[str]:
    return _metadata(obj).get("finalizers") or []


def is_terminating(obj: Mapping[str, Any]) -> bool:
    return _metadata(obj).get("deletionTimestamp") is not None


def split_api_version(api_version: str) -> tuple[str, str]:
    """Give group and version: `apps/v1` is ("apps", "v1") and `v1` is ("", "v1")."""
    group, _, version = api_version.rpartition("/")
    return group, version
