"""Turns files into the objects that the hub would store, by dry runs that bring defaults and validation."""

import asyncio
import base64
from collections.abc import Sequence
from dataclasses import dataclass, field

from pennant_cli.files.document import Document
from pennant_cli.preview.client_side_apply import LAST_APPLIED, applied, recorded
from pennant_cli.preview.hub_state import HubState
from pennant_cli.preview.live import Edits
from pennant_cli.wait import retry_on_conflict
from pennant_common.kube.errors import AlreadyExists, ApiError, Forbidden
from pennant_common.kube.objects import (
    Identity,
    Obj,
    annotations_of,
    dig,
    key_of,
    name_of,
    namespace_of,
    split_api_version,
)
from pennant_common.kube.paths import collection_path, object_path
from pennant_common.kube.resources import CRDS, Resource
from pennant_common.protocol import sealing

_FROM_FILES = ("name", "namespace", "labels", "annotations", "ownerReferences")
_DRY_RUN = {"dryRun": "All", "fieldManager": "kubectl-client-side-apply", "fieldValidation": "Strict"}
_STAND_IN_NAMESPACE = "default"


@dataclass
class Proposal:
    before: dict[Identity, Obj | None] = field(default_factory=dict)
    after: dict[Identity, Obj | None] = field(default_factory=dict)
    kinds: tuple[Resource, ...] = ()
    unchecked: set[Identity] = field(default_factory=set)
    """Merged here, without the server's defaults and validation."""
    unread: set[Identity] = field(default_factory=set)
    """The caller may not see what the hub holds of these."""

    @property
    def edits(self) -> Edits:
        return Edits(self.after, self.kinds)


async def propose(
    hub_state: HubState, applying: Sequence[Document], deleting: Sequence[Document], namespace: str
) -> Proposal:
    await hub_state.objects.prepare()
    proposer = _Proposer(hub_state, namespace, tuple(k for each in applying for k in _kinds_of(each.value)))
    found: dict[Identity, tuple[Document, Resource, Obj, bool]] = {}
    for documents, deletes in ((applying, False), (deleting, True)):
        for document in documents:
            resource, obj = proposer.resolve(document)
            if (earlier := found.get(Identity.of(obj))) and (earlier[2:] != (obj, deletes)):
                raise document.refusal(f"it is also at {earlier[0].where()}; keep one")
            found[Identity.of(obj)] = document, resource, obj, deletes
    proposer.new_namespaces = {
        i.name for i in found if i[:2] == ("", "Namespace")
    } - hub_state.namespaces.keys()
    for result in await asyncio.gather(
        *(proposer.add(*each) for each in found.values()), return_exceptions=True
    ):
        if isinstance(result, BaseException):
            raise result
    return proposer.proposal


class _Proposer:
    def __init__(self, hub_state: HubState, namespace: str, kinds: tuple[Resource, ...]) -> None:
        self._hub, self._discovery, self._namespace = hub_state.client, hub_state.objects.discovery, namespace
        unserved = tuple(k for k in kinds if not self._discovery.lookup(k.group, k.version, k.kind))
        self.proposal = Proposal(kinds=unserved)
        self.new_namespaces: set[str] = set()

    def resolve(self, document: Document) -> tuple[Resource, Obj]:
        value = document.value
        type_ = (*split_api_version(value["apiVersion"]), value["kind"])
        coming = (kind for kind in self.proposal.kinds if (kind.group, kind.version, kind.kind) == type_)
        if (resource := self._discovery.lookup(*type_) or next(coming, None)) is None:
            raise document.refusal(f"the hub does not serve this kind in {value['apiVersion']}")
        if not name_of(value):
            raise document.refusal("metadata.name is missing")
        for texts in ("labels", "annotations"):
            given = dig(value, "metadata", texts, default={})
            if not isinstance(given, dict) or not all(isinstance(v, str | None) for v in given.values()):
                raise document.refusal(f"metadata.{texts} must map names to strings; quote the values")
        metadata = {name: value["metadata"][name] for name in _FROM_FILES if name in value["metadata"]}
        metadata["namespace"] = (namespace_of(value) or self._namespace) if resource.namespaced else None
        body = {name: part for name, part in value.items() if name != "status"}
        return resource, body | {"metadata": {name: part for name, part in metadata.items() if part}}

    async def add(self, document: Document, resource: Resource, wanted: Obj, deletes: bool) -> None:
        identity = Identity.of(wanted)

        async def try_out() -> None:
            live = await self._live(resource, identity)
            after = None if deletes else await self._stored(resource, live, _with_data(wanted))
            self.proposal.before[identity], self.proposal.after[identity] = live, after

        try:
            await retry_on_conflict(try_out)
        except (ApiError, sealing.SealError) as error:
            raise document.refusal(str(error)) from None

    async def _live(self, resource: Resource, identity: Identity) -> Obj | None:
        try:
            return await self._hub.find(resource, identity.name, identity.namespace)
        except Forbidden:
            self.proposal.unread.add(identity)
            return None

    async def _stored(self, resource: Resource, live: Obj | None, wanted: Obj) -> Obj:
        merged = recorded(applied(live or {}, wanted), wanted)
        try:
            if live and (manager := _server_side_manager(live)):
                return await self._hub.apply(
                    resource, wanted, field_manager=manager, force=True, dry_run=True
                )
            if live:
                return await self._dry_run("PUT", object_path(resource, *reversed(key_of(live))), merged)
            if resource not in self.proposal.kinds:
                return await self._created(resource, merged)
        except AlreadyExists:
            pass
        except Forbidden as error:
            if " cannot " not in error.message and namespace_of(wanted) not in self.new_namespaces:
                raise  # refused by admission, and not for who the caller is
        self.proposal.unchecked.add(Identity.of(wanted))
        return _with_applier(merged)

    async def _created(self, resource: Resource, obj: Obj) -> Obj:
        """Nothing can be tried in a namespace that is yet to be made, so it is tried in another."""
        if (namespace := namespace_of(obj)) not in self.new_namespaces:
            return await self._dry_run("POST", collection_path(resource, namespace), obj)
        moved = obj | {"metadata": obj["metadata"] | {"namespace": _STAND_IN_NAMESPACE}}
        stored = await self._dry_run("POST", collection_path(resource, _STAND_IN_NAMESPACE), moved)
        return stored | {"metadata": stored["metadata"] | {"namespace": namespace}}

    async def _dry_run(self, method: str, path: str, obj: Obj) -> Obj:
        stored: Obj = await self._hub.request(method, path, params=_DRY_RUN, body=obj)
        return stored


def _with_applier(merged: Obj) -> Obj:
    """No server has recorded who set the file's new fields, and they must not pass for defaults."""
    entries = dig(merged, "metadata", "managedFields")
    applier = {"manager": _DRY_RUN["fieldManager"], "operation": "Update", "apiVersion": merged["apiVersion"]}
    known = [*entries, applier] if entries and LAST_APPLIED in annotations_of(merged) else []
    return merged | {"metadata": merged["metadata"] | {"managedFields": known}}


def _server_side_manager(live: Obj) -> str | None:
    """A file is taken to arrive the way that its object last did."""
    entries = dig(live, "metadata", "managedFields", default=())
    appliers = [e for e in entries if e.get("operation") == "Apply" and not e.get("subresource")]
    if LAST_APPLIED in annotations_of(live):
        appliers = [entry for entry in appliers if entry.get("manager") == "kubectl"]
    return str(max(appliers, key=lambda entry: entry.get("time", ""))["manager"]) if appliers else None


def _with_data(obj: Obj) -> Obj:
    if not sealing.is_secret(obj):
        return obj
    data = {key: base64.b64encode(value).decode() for key, value in sealing.secret_data(obj).items()}
    return {name: part for name, part in obj.items() if name != "stringData"} | (
        {"data": data} if data else {}
    )


def _kinds_of(obj: Obj) -> list[Resource]:
    if (obj["apiVersion"], obj["kind"]) != (CRDS.api_version, CRDS.kind):
        return []
    spec, versions = obj.get("spec"), dig(obj, "spec", "versions")
    group, plural, kind = (
        str(dig(spec, *path)) for path in (["group"], ["names", "plural"], ["names", "kind"])
    )
    return [
        Resource(group, str(dig(version, "name")), plural, kind, dig(spec, "scope") == "Namespaced")
        for version in (versions if isinstance(versions, list) else ())
        if dig(version, "served")
    ]
