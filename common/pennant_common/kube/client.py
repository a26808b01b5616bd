"""The verbs of the Kubernetes API, on plain dicts."""

import asyncio
import builtins
import re
from collections.abc import AsyncGenerator, Callable
from enum import StrEnum
from typing import Any, NamedTuple

import aiohttp
import orjson

from pennant_common.kube.errors import Expired, NotFound, Unreachable, WatchCut, WatchSilent
from pennant_common.kube.objects import Key, Obj, dig, key_of, name_of, namespace_of, resource_version_of
from pennant_common.kube.paths import collection_path, object_path
from pennant_common.kube.requester import JSON, Params, Requester
from pennant_common.kube.resources import Resource
from pennant_common.kube.stream import LineBuffer, WatchEvent, parse_event

PAGE_SIZE = 500
_PAGE_GROWTH = 8
_METADATA = f"{JSON};as=PartialObjectMetadata;g=meta.k8s.io;v=v1,{JSON}"
_METADATA_LIST = f"{JSON};as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,{JSON}"
_CHECK_THE_WAY = "check the API server and any proxy before it"
_NOT_YAML = re.compile(r"[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


class PatchType(StrEnum):
    MERGE = "application/merge-patch+json"
    JSON = "application/json-patch+json"
    STRATEGIC = "application/strategic-merge-patch+json"
    APPLY = "application/apply-patch+yaml"


class Page(NamedTuple):
    items: list[Obj]
    resource_version: str
    first: bool = False


class Client(Requester):
    """`labels` and `fields` are selector strings. `metadata_only` spares decoding the rest of an answer."""

    async def get(
        self,
        resource: Resource,
        name: str,
        namespace: str = "",
        *,
        subresource: str = "",
        metadata_only: bool = False,
    ) -> Obj:
        return await self._object("GET", object_path(resource, name, namespace, subresource), metadata_only)

    async def find(
        self, resource: Resource, name: str, namespace: str = "", *, metadata_only: bool = False
    ) -> Obj | None:
        try:
            return await self.get(resource, name, namespace, metadata_only=metadata_only)
        except NotFound:
            return None

    async def list(
        self,
        resource: Resource,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        page_size: int = PAGE_SIZE,
    ) -> builtins.list[Obj]:
        """Every match as of one moment, or an error: never a part of them."""
        items: builtins.list[Obj] = []
        async for page in self.pages(
            resource,
            namespace,
            labels=labels,
            fields=fields,
            metadata_only=metadata_only,
            page_size=page_size,
            consistent=True,
        ):
            if page.first:
                items.clear()
            items += page.items
        return items

    async def pages(
        self,
        resource: Resource,
        namespace: str = "",
        *,
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        page_size: int = PAGE_SIZE,
        not_older_than: str = "",
        consistent: bool = False,
    ) -> AsyncGenerator[Page, None]:
        """With `not_older_than` the server's cache may answer. "0" takes any version, and is not paged.

        A continue token expires when etcd compacts, every five minutes by default. The list then starts
        over with larger pages, so that it ends however slow it is. No object is given twice, unless the
        list must be `consistent`: then the caller drops what it has whenever a page is a `first` one.
        """
        path, accept = collection_path(resource, namespace), _METADATA_LIST if metadata_only else JSON
        params: Obj = {"labelSelector": labels, "fieldSelector": fields, "limit": page_size}
        start: Obj = {"resourceVersion": not_older_than, "resourceVersionMatch": "NotOlderThan"}
        start = start if not_older_than else {}
        position = start
        given: set[Key] = set()
        while True:
            try:
                answer = await self.request("GET", path, params=params | position, accept=accept)
            except Expired:
                if position is start:
                    raise
                position, params["limit"] = start, params["limit"] * _PAGE_GROWTH
                continue
            if not isinstance(answer, dict) or "items" not in answer:
                raise self._not_kubernetes(path)
            page = Page(answer["items"] or [], resource_version_of(answer), position is start)
            position = {"continue": dig(answer, "metadata", "continue")}
            if not consistent:
                page.items[:] = [item for item in page.items if key_of(item) not in given]
                given.update(map(key_of, page.items))
            for item in page.items:
                item.setdefault("apiVersion", resource.api_version)
                item.setdefault("kind", resource.kind)
            yield page
            if not position["continue"]:
                return
            del answer, page

    async def create(
        self,
        resource: Resource,
        obj: Obj,
        *,
        field_manager: str = "",
        dry_run: bool = False,
        strict: bool = False,
        metadata_only: bool = False,
    ) -> Obj:
        path = collection_path(resource, namespace_of(obj))
        options = _write_options(field_manager, dry_run, strict)
        return await self._object("POST", path, metadata_only, options, _typed(resource, obj))

    async def create_subresource(
        self, resource: Resource, name: str, namespace: str, subresource: str, body: Obj
    ) -> Obj:
        """Post to a subresource, such as a ServiceAccount's `token`."""
        return await self._object(
            "POST", object_path(resource, name, namespace, subresource), False, {}, body
        )

    async def update(
        self,
        resource: Resource,
        obj: Obj,
        *,
        subresource: str = "",
        field_manager: str = "",
        dry_run: bool = False,
        strict: bool = False,
        metadata_only: bool = False,
    ) -> Obj:
        """`strict` refuses a field that the kind lacks, which the server would otherwise drop."""
        path = object_path(resource, name_of(obj), namespace_of(obj), subresource)
        options = _write_options(field_manager, dry_run, strict)
        return await self._object("PUT", path, metadata_only, options, _typed(resource, obj))

    async def patch(
        self,
        resource: Resource,
        name: str,
        namespace: str,
        body: Any,
        *,
        type: PatchType = PatchType.MERGE,
        subresource: str = "",
        field_manager: str = "",
        dry_run: bool = False,
        strict: bool = False,
        metadata_only: bool = False,
    ) -> Obj:
        path = object_path(resource, name, namespace, subresource)
        options = _write_options(field_manager, dry_run, strict)
        return await self._object("PATCH", path, metadata_only, options, body, type.value)

    async def apply(
        self,
        resource: Resource,
        obj: Obj,
        *,
        field_manager: str,
        force: bool = False,
        dry_run: bool = False,
        subresource: str = "",
        metadata_only: bool = False,
    ) -> Obj:
        path = object_path(resource, name_of(obj), namespace_of(obj), subresource)
        options = {**_write_options(field_manager, dry_run), "force": "true" if force else None}
        body = _as_yaml(_typed(resource, obj))
        return await self._object("PATCH", path, metadata_only, options, body, PatchType.APPLY.value)

    async def delete(
        self,
        resource: Resource,
        name: str,
        namespace: str = "",
        *,
        uid: str | None = None,
        resource_version: str | None = None,
        grace_seconds: int | None = None,
        propagation: str = "Background",
        dry_run: bool = False,
        missing_ok: bool = False,
    ) -> Obj:
        """Give the object if it lingers, and otherwise a Status. A failed precondition is a Conflict."""
        options = {
            "preconditions": {"uid": uid or None, "resourceVersion": resource_version or None},
            "propagationPolicy": propagation,
            "gracePeriodSeconds": grace_seconds,
            "dryRun": ["All"] if dry_run else None,
        }
        try:
            return await self._object("DELETE", object_path(resource, name, namespace), False, {}, options)
        except NotFound:
            if missing_ok:
                return {}
            raise

    async def watch(
        self,
        resource: Resource,
        namespace: str = "",
        *,
        resource_version: str = "",
        labels: str = "",
        fields: str = "",
        metadata_only: bool = False,
        lifetime: int = 600,
        silence: float | None = None,
        on_open: Callable[[], None] | None = None,
    ) -> AsyncGenerator[WatchEvent, None]:
        """One watch request, bookmarks included. To follow a kind for good, use an Informer.

        It ends when the server closes it, after `lifetime` seconds at the latest. It raises
        WatchSilent when nothing arrives for `silence` seconds, and WatchCut when its connection breaks.
        """
        params: Params = {
            "watch": "true",
            "allowWatchBookmarks": "true",
            "resourceVersion": resource_version,
            "labelSelector": labels,
            "fieldSelector": fields,
            "timeoutSeconds": lifetime,
        }
        path, silence = collection_path(resource, namespace), silence or lifetime + 10
        request = self._build("GET", path, params, _METADATA if metadata_only else JSON)
        response, lines = await self._paced(self._transport.stream, request), LineBuffer()
        try:
            if on_open:
                on_open()
            while True:
                try:
                    async with asyncio.timeout(silence):
                        chunk = await response.content.readany()
                except TimeoutError:
                    raise WatchSilent(f"the watch of {resource} was silent for {silence:g} s") from None
                except (aiohttp.ClientError, OSError) as error:
                    raise WatchCut(f"the watch of {resource} was cut off; {_CHECK_THE_WAY}") from error
                if not chunk:
                    break
                for line in lines.feed(chunk):
                    yield parse_event(line)
        finally:
            response.close()
        if lines.incomplete:
            raise WatchCut(f"the watch of {resource} was cut off in the middle of an event; {_CHECK_THE_WAY}")

    async def stream(self, path: str, *, params: Params | None = None) -> AsyncGenerator[bytes, None]:
        """The body of an answer as it arrives, such as a pod's log."""
        response = await self._paced(self._transport.stream, self._build("GET", path, params, "*/*"))
        try:
            while chunk := await response.content.readany():
                yield chunk
        except (aiohttp.ClientError, OSError) as error:
            raise Unreachable(f"the stream was cut off; {_CHECK_THE_WAY}") from error
        finally:
            response.close()

    async def _object(
        self,
        method: str,
        path: str,
        metadata_only: bool,
        params: Params | None = None,
        body: Any = None,
        content_type: str = JSON,
    ) -> Obj:
        accept = _METADATA if metadata_only else JSON
        obj = await self.request(
            method, path, params=params, body=body, content_type=content_type, accept=accept
        )
        if not isinstance(obj, dict):
            raise self._not_kubernetes(path)
        return obj


def _typed(resource: Resource, obj: Obj) -> Obj:
    return {"apiVersion": resource.api_version, "kind": resource.kind, **obj}


def _as_yaml(obj: Obj) -> bytes:
    """The server reads an apply as YAML, which refuses or alters a few characters that JSON leaves bare."""
    data = orjson.dumps(obj)
    if data.isascii() and b"\x7f" not in data:
        return data
    return _NOT_YAML.sub(lambda found: f"\\u{ord(found[0]):04x}", data.decode()).encode()


def _write_options(field_manager: str, dry_run: bool, strict: bool = False) -> Params:
    return {
        "fieldManager": field_manager,
        "dryRun": "All" if dry_run else None,
        "fieldValidation": "Strict" if strict else None,
    }
