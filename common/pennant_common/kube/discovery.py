"""Which kinds a cluster serves. A broken API group keeps the kinds that it was last seen with."""

import asyncio
import math
import time

from pennant_common.kube.client import Client
from pennant_common.kube.errors import KubeError, Unreachable
from pennant_common.kube.objects import Obj, dig, split_api_version
from pennant_common.kube.resources import Resource

_AGGREGATED = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,application/json"
_GROUP_SECONDS = 10.0

# For each apiVersion, preferred versions first: its resources, or why they are unknown.
_Findings = dict[str, list[Resource] | str]


class Discovery:
    def __init__(self, client: Client) -> None:
        self.failed: dict[str, str] = {}  # apiVersion -> why it could not be read
        self._client = client
        self._served: dict[str, list[Resource]] = {}
        self._exact: dict[tuple[str, str, str], Resource] = {}
        self._preferred: dict[tuple[str, str], Resource] = {}
        self._refreshing = asyncio.Lock()
        self._as_of = -math.inf

    @property
    def failed_groups(self) -> set[str]:
        """Groups in which a missing kind proves nothing."""
        return {split_api_version(api_version)[0] for api_version in self.failed}

    def lookup(self, group: str, version: str, kind: str) -> Resource | None:
        return self._exact.get((group, version, kind))

    def preferred(self, group: str, kind: str) -> Resource | None:
        return self._preferred.get((group, kind))

    def all(self) -> list[Resource]:
        """Every kind in every version that is served."""
        return list(self._exact.values())

    def all_preferred(self) -> list[Resource]:
        """Every kind once, in its preferred version."""
        return list(self._preferred.values())

    async def resolve(self, group: str, version: str, kind: str, *, max_age: float = 1.0) -> Resource | None:
        """Look a kind up, and ask the server again on a miss. An empty version means the preferred one."""

        def known() -> Resource | None:
            return self.lookup(group, version, kind) if version else self.preferred(group, kind)

        if known() is None:
            await self.refresh(max_age=max_age)
        return known()

    async def refresh(self, *, max_age: float = 0.0) -> None:
        """Be no older than `max_age` seconds before this call. Concurrent callers share requests."""
        wanted = time.monotonic() - max_age
        async with self._refreshing:
            if self._as_of > wanted:
                return
            started = time.monotonic()
            self._adopt(await self._read("/api") | await self._read("/apis"))
            self._as_of = started

    def _adopt(self, findings: _Findings) -> None:
        self.failed = {name: found for name, found in findings.items() if isinstance(found, str)}
        self._served = {
            name: self._served.get(name, []) if isinstance(found, str) else found
            for name, found in findings.items()
        }
        self._exact = {(r.group, r.version, r.kind): r for found in self._served.values() for r in found}
        self._preferred = {}
        for resource in sorted(self._exact.values(), key=lambda r: r.api_version in self.failed):
            self._preferred.setdefault((resource.group, resource.kind), resource)

    async def _read(self, root: str) -> _Findings:
        document = await self._client.request("GET", root, accept=_AGGREGATED)
        match dig(document, "kind"):
            case "APIGroupDiscoveryList":
                return _from_aggregated(document)
            case "APIVersions":
                names = document["versions"]
            case "APIGroupList":
                names = [name for group in document["groups"] for name in _versions_of(group)]
            case _:
                raise Unreachable(f"{self._client.server} is not a Kubernetes API server; check the address")
        found = await asyncio.gather(*(self._read_version(root, name) for name in names))
        return dict(zip(names, found, strict=True))

    async def _read_version(self, root: str, api_version: str) -> list[Resource] | str:
        try:
            document = await self._client.request("GET", f"{root}/{api_version}", timeout=_GROUP_SECONDS)
        except KubeError as error:
            return str(error)
        group, version = split_api_version(api_version)
        return [
            Resource(group, version, r["name"], r["kind"], r["namespaced"], *_verbs_and_short_names(r))
            for r in dig(document, "resources", default=())
            if "/" not in r["name"]
        ]


def _verbs_and_short_names(resource: Obj) -> tuple[frozenset[str], tuple[str, ...]]:
    return frozenset(resource.get("verbs") or ()), tuple(resource.get("shortNames") or ())


def _versions_of(group: Obj) -> list[str]:
    preferred = dig(group, "preferredVersion", "groupVersion")
    return sorted((version["groupVersion"] for version in group["versions"]), key=lambda v: v != preferred)


def _from_aggregated(document: Obj) -> _Findings:
    findings: _Findings = {}
    for item in document.get("items") or ():
        group = dig(item, "metadata", "name", default="")
        for entry in item.get("versions") or ():
            name = f"{group}/{entry['version']}" if group else entry["version"]
            if entry.get("freshness") == "Stale":
                findings[name] = f"the API {name} does not answer; check its APIService"
            else:
                findings[name] = _aggregated_resources(group, entry)
    return findings


def _aggregated_resources(group: str, entry: Obj) -> list[Resource]:
    version = entry["version"]
    return [
        Resource(group, version, r["resource"], kind, r["scope"] == "Namespaced", *_verbs_and_short_names(r))
        for r in entry.get("resources") or ()
        if (kind := dig(r, "responseKind", "kind"))
    ]
