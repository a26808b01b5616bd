"""Runs a cluster's control plane in a namespace of the hub: keys, then etcd, API server and controllers."""

from dataclasses import replace

from pennant_common.api.virtual import DEFAULT_CLUSTER_VERSION, ClusterVersionSpec
from pennant_common.kube.client import Client
from pennant_common.kube.errors import ApiError, Invalid
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig, is_terminating, name_of, uid_of
from pennant_common.kube.resources import NAMESPACES, SERVICES, STATEFUL_SETS, Resource
from pennant_common.runtime.clock import Clock
from pennant_hub.virtual.native import manifests, programs
from pennant_hub.virtual.native.bundles import ADMIN, admin_kubeconfig
from pennant_hub.virtual.native.default import keep_default
from pennant_hub.virtual.native.endpoints import endpoint_of
from pennant_hub.virtual.native.keys import AUTHORITIES, Keys, keep_keys
from pennant_hub.virtual.native.layout import API_SERVER, CONTROLLER_MANAGER, ETCD, Layout
from pennant_hub.virtual.native.users import user_for
from pennant_hub.virtual.native.versions import Copy, name_for, objection_to
from pennant_hub.virtual.native.volumes import data_loss
from pennant_hub.virtual.ownership import marked, owners
from pennant_hub.virtual.provisioner import Access, Progress, State, Tenant, failed

_RUNNING = Progress(State.DONE, "Running", "the control plane is ready")
_DELETED = Progress(State.DONE, "Deleted")
# The API server answers an apply with 500, not 422, when a field is unknown or of the wrong type.
_MISTYPED = "failed to create typed patch object"


class NativeProvisioner:
    name = "native"

    def __init__(self, client: Client, clock: Clock, versions: Informer[Obj], nodes: Informer[Obj]) -> None:
        self._client = client
        self._clock = clock
        self._versions = versions
        self._nodes = nodes

    async def create(self, tenant: Tenant) -> Progress:
        await self._versions.wait_synced(10)
        await self._nodes.wait_synced(10)
        layout, version = Layout.of(tenant), await self._version(name_for(tenant))
        copy, live = await Copy.read(self._client, layout), await self._live(STATEFUL_SETS, layout)
        objection = objection_to(tenant, version, copy, live)
        chosen = Copy.of(version) if version and not objection else copy
        if chosen is None:
            assert objection
            return objection
        namespace = await self._claim_namespace(layout, tenant.has_run)
        if isinstance(namespace, Progress):
            return namespace
        try:
            progress = await self._run(tenant, layout, chosen, chosen != copy, live, user_for(namespace))
        except ApiError as error:
            if not isinstance(error, Invalid) and _MISTYPED not in error.message:
                raise
            progress = failed("InvalidClusterVersion", f"ClusterVersion {chosen.name}: {error}; correct it")
        return replace(_despite(objection, progress), cluster_namespace=layout.namespace)

    async def has_made(self, tenant: Tenant) -> bool:
        return await self._own_namespace(Layout.of(tenant)) is not None

    async def delete(self, tenant: Tenant) -> Progress:
        layout = Layout.of(tenant)
        namespace = await self._own_namespace(layout)
        if namespace is None:
            return _DELETED
        if not is_terminating(namespace):
            await self._client.delete(NAMESPACES, layout.namespace, uid=uid_of(namespace), missing_ok=True)
        return _terminating(namespace)

    async def _version(self, name: str) -> Obj | None:
        """A deleted `default` comes back at once, so its absence is no error."""
        found = self._versions.get(Key("", name))
        return await keep_default(self._client) if not found and name == DEFAULT_CLUSTER_VERSION else found

    async def _own_namespace(self, layout: Layout) -> Obj | None:
        namespace = await self._client.find(NAMESPACES, layout.namespace)
        return namespace if namespace and owners(namespace) == [layout.owner] else None

    async def _claim_namespace(self, layout: Layout, has_run: bool) -> Obj | Progress:
        namespace = await self._client.find(NAMESPACES, layout.namespace)
        if has_run and (namespace is None or is_terminating(namespace)):
            message = f"the namespace {layout.namespace}, which held its keys and data, was deleted"
            return failed("NamespaceLost", f"{message}; restore it, or delete the cluster")
        if namespace is None:
            return await self._client.create(NAMESPACES, {"metadata": marked(layout.owner, layout.namespace)})
        if owners(namespace) != [layout.owner]:
            return failed(
                "NamespaceTaken", f"the namespace {layout.namespace} is not this cluster's; remove it"
            )
        return _terminating(namespace) if is_terminating(namespace) else namespace

    async def _run(
        self, tenant: Tenant, layout: Layout, copy: Copy, is_new: bool, live: dict[str, Obj], user: Obj
    ) -> Progress:
        now, version = self._clock.now(), ClusterVersionSpec.parse(copy.spec)
        port = dig(version.api_server.service, "spec", "ports", 0, "port")
        keys = await keep_keys(self._client, layout, port, now, tenant.has_run)
        if keys is None:
            return failed(
                "AuthoritiesLost",
                f"the Secret {layout.namespace}/{AUTHORITIES} is gone; restore it, or delete the cluster",
            )
        if is_new:  # before any program changes, or a crash could leave an older copy to go back to
            await copy.write(self._client, layout)
        services = await self._live(SERVICES, layout)
        progress = await self._start(layout, version, keys, live, services, user)
        previous = tenant.status.endpoint or ""
        if progress.state is State.DONE or previous:
            service = services.get(API_SERVER)
            if endpoint := service and endpoint_of(service, self._nodes.items(), previous):
                access = Access(admin_kubeconfig(layout, keys.files[ADMIN], endpoint), endpoint)
                progress = replace(progress, access=access)
            elif progress.state is State.DONE:
                message = f"waiting for a load balancer or a Ready node for {layout.namespace}/{API_SERVER}"
                progress = Progress(State.WAITING, "NoAddress", message)
        renewal = (keys.due - now).total_seconds() + 1
        return replace(progress, recheck=min(progress.recheck or renewal, renewal))

    async def _start(
        self,
        layout: Layout,
        version: ClusterVersionSpec,
        keys: Keys,
        live: dict[str, Obj],
        services: dict[str, Obj],
        user: Obj,
    ) -> Progress:
        """A program is started or changed only when those before it serve."""
        outcome = _RUNNING
        for program, component in manifests.components(version).items():
            if component.service:
                service = manifests.service(layout, program, component.service)
                services[program] = await programs.keep_service(self._client, service, services.get(program))
            wanted = manifests.statefulset(layout, version, program, keys.files[program], user)
            now = self._clock.now().timestamp()
            outcome = await programs.keep_statefulset(self._client, wanted, live.get(program), now) or outcome
            if outcome.state is not State.DONE:
                return outcome
        for kind, present in ((STATEFUL_SETS, live), (SERVICES, services)):
            if version.controller_manager is None and CONTROLLER_MANAGER in present:
                await self._client.delete(kind, CONTROLLER_MANAGER, layout.namespace, missing_ok=True)
        return (await data_loss(self._client, live[ETCD]) if ETCD in live else None) or outcome

    async def _live(self, kind: Resource, layout: Layout) -> dict[str, Obj]:
        return {name_of(found): found for found in await self._client.list(kind, layout.namespace)}


def _despite(objection: Progress | None, progress: Progress) -> Progress:
    """The cluster runs on its copy meanwhile. Its own state is told unless the objection is a failure."""
    if objection is None:
        return progress
    told = objection if objection.state is State.FAILED or progress.reason == _RUNNING.reason else progress
    return replace(told, access=progress.access, recheck=progress.recheck, approval=objection.approval)


def _terminating(namespace: Obj) -> Progress:
    holds = [
        c["message"] for c in dig(namespace, "status", "conditions", default=()) if c["status"] == "True"
    ]
    message = "; ".join([f"waiting for the namespace {name_of(namespace)} to go", *holds])
    return Progress(State.WAITING, "RemovingNamespace", message, 10)
