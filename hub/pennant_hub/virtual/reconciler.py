"""The one reconciler of VirtualClusters, whichever provisioner makes them."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from pennant_common.api import conditions
from pennant_common.api.names import FINALIZER, FORCE_LEAVE, KEEP
from pennant_common.api.resources import VIRTUAL_CLUSTERS
from pennant_common.api.virtual import VirtualCluster
from pennant_common.kube import objects
from pennant_common.kube.errors import AlreadyExists, ApiError, Conflict, NotFound
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig
from pennant_common.kube.resources import NAMESPACES
from pennant_common.runtime.controller import DONE, Controller, Result
from pennant_hub.clusters.collateral import kind_is_going
from pennant_hub.context import Hub
from pennant_hub.virtual import approvals
from pennant_hub.virtual.kubeconfigs import KubeconfigSecret
from pennant_hub.virtual.membership import Joining
from pennant_hub.virtual.provisioner import Access, Progress, Provisioner, State, Tenant, failed
from pennant_hub.virtual.status import conditions_of, phase_of

_RESYNC_SECONDS = 3600
# Holds the UID of a VirtualCluster that the hub saw deleted while its namespace was not.
_DELETED_ALONE = "pennant.dev/deleted-alone"


class VirtualClusterReconciler:
    def __init__(self, hub: Hub, clusters: Informer[Obj]) -> None:
        self.controller: Controller[Key] = Controller("virtual-cluster", self.reconcile)
        self._hub = hub
        self._clusters = clusters
        self._joining = Joining(hub.client)
        self._provisioners: dict[str, Provisioner] = {}
        self._held: dict[str, Access] = {}
        """By UID. A namespace that is being deleted takes no Secret."""

    def serve(self, provisioner: Provisioner) -> None:
        self._provisioners[provisioner.name] = provisioner

    async def reconcile(self, key: Key) -> Result:
        cluster = self._clusters.get(key)
        if cluster is None:
            return DONE
        try:
            return await (self._remove if objects.is_terminating(cluster) else self._provide)(cluster)
        except (Conflict, AlreadyExists):
            raise
        except ApiError as error:
            with suppress(NotFound):
                await self._report(cluster, Progress(State.FAILED, "RequestRefused", str(error)))
            raise

    async def _provide(self, cluster: Obj) -> Result:
        if FINALIZER not in objects.finalizers_of(cluster):
            cluster = await self._set_finalizers(cluster, [*objects.finalizers_of(cluster), FINALIZER])
        secret = await KubeconfigSecret.read(self._hub.client, cluster)
        if secret.is_foreign:
            message = f"the Secret {secret.name} is not this cluster's; remove it, or use another name"
            return await self._report(cluster, Progress(State.FAILED, "SecretTaken", message, recheck=10))
        tenant = self._tenant(cluster, secret.access)
        provisioner = self._provisioners.get(tenant.cluster.spec.provisioner)
        progress = await provisioner.create(tenant) if provisioner else _unserved(tenant)
        facts: Obj = {"clusterNamespace": progress.cluster_namespace} if progress.cluster_namespace else {}
        if access := progress.access or tenant.access:
            await secret.write(access)
            facts |= {"endpoint": access.endpoint, "kubeconfigSecret": secret.name}
        if join := tenant.cluster.spec.join:
            joining = await self._joining.enter(tenant.key, join, access, progress.state is State.DONE)
            return await self._report(cluster, progress, joining, facts)
        return await self._report(cluster, progress, await self._joining.leave(tenant.key), facts)

    async def _remove(self, cluster: Obj) -> Result:
        if FINALIZER not in objects.finalizers_of(cluster):
            return DONE
        # Deleting the CRD is no order to delete clusters, so then they are only let go.
        if not await kind_is_going(self._hub.client, VIRTUAL_CLUSTERS):
            progress = await self._hold(cluster) or await self._take_down(cluster)
            if progress.state is not State.DONE:
                return await self._report(cluster, progress)
        self._held.pop(objects.uid_of(cluster), None)
        with suppress(NotFound):
            await self._set_finalizers(cluster, [f for f in objects.finalizers_of(cluster) if f != FINALIZER])
        return DONE

    async def _hold(self, cluster: Obj) -> Progress | None:
        """None if someone meant the cluster to go. DONE lets go of it, and leaves it running."""
        tenant = self._tenant(cluster, None)
        approval = approvals.removal(tenant)
        if approvals.is_approved(tenant, approval) or await self._was_deleted_alone(cluster):
            return None
        provisioner = self._provisioners.get(tenant.cluster.spec.provisioner)
        if provisioner and not await provisioner.has_made(tenant):
            return None
        if objects.annotations_of(cluster).get(KEEP) == "true":
            return Progress(State.DONE, "Kept")
        cause = (
            f"the namespace {tenant.key.namespace} was deleted, which would delete this cluster and its data"
            f' (the annotation {KEEP}: "true" would leave it running)'
        )
        held = approvals.held(tenant, State.FAILED, "RemovalHeld", cause, approval)
        if not (provisioner and tenant.has_run):
            return held
        upkeep = await self._keep_up(provisioner, cluster)
        trouble = f". Meanwhile: {upkeep.message}" if upkeep.state is State.FAILED else ""
        return replace(held, message=held.message + trouble, recheck=upkeep.recheck)

    async def _keep_up(self, provisioner: Provisioner, cluster: Obj) -> Progress:
        """A held cluster keeps running, so its certificates and its agent's kubeconfig must not run out."""
        uid = objects.uid_of(cluster)
        tenant = self._tenant(cluster, self._held.get(uid))
        try:
            progress = await provisioner.create(tenant)
            if access := progress.access:
                self._held[uid] = access
                if join := tenant.cluster.spec.join:
                    await self._joining.renew(tenant.key, join, access)
        except (Conflict, AlreadyExists):
            raise
        except ApiError as error:
            return failed("RequestRefused", str(error))
        return progress

    async def _was_deleted_alone(self, cluster: Obj) -> bool:
        """It is noted, since the namespace may follow within the second that timestamps can tell apart."""
        uid = objects.uid_of(cluster)
        if objects.annotations_of(cluster).get(_DELETED_ALONE) == uid:
            return True
        namespace = await self._hub.client.find(NAMESPACES, objects.namespace_of(cluster), metadata_only=True)
        if namespace is None or objects.is_terminating(namespace):
            followed_at = dig(namespace, "metadata", "deletionTimestamp", default="")
            return bool(cluster["metadata"]["deletionTimestamp"] < followed_at)
        await self._patch(cluster, {"metadata": {"uid": uid, "annotations": {_DELETED_ALONE: uid}}})
        return True

    async def _take_down(self, cluster: Obj) -> Progress:
        force = objects.annotations_of(cluster).get(FORCE_LEAVE) == "true"
        if leaving := await self._joining.leave(objects.key_of(cluster), force=force):
            return leaving
        secret = await KubeconfigSecret.read(self._hub.client, cluster)
        tenant = self._tenant(cluster, secret.access)
        provisioner = self._provisioners.get(tenant.cluster.spec.provisioner)
        progress = await provisioner.delete(tenant) if provisioner else _unserved(tenant)
        if progress.state is State.DONE:
            await secret.delete()
        return progress

    def _tenant(self, cluster: Obj, access: Access | None) -> Tenant:
        return Tenant(VirtualCluster.parse(cluster), access, partial(self._record_provider_id, cluster))

    async def _record_provider_id(self, cluster: Obj, provider_id: str, account: str) -> None:
        await self._patch_status(cluster, {"providerID": provider_id, "providerAccount": account})

    async def _report(
        self, cluster: Obj, progress: Progress, joining: Progress | None = None, facts: Obj | None = None
    ) -> Result:
        before, generation = cluster.get("status") or {}, objects.generation_of(cluster)
        has_run = before.get("phase") != "Pending" and "kubeconfigSecret" in before
        found, now = conditions_of(progress, joining), self._hub.clock.now().timestamp()
        status = {
            **(facts or {}),
            "phase": phase_of(progress, has_run=has_run, deleting=objects.is_terminating(cluster)),
            "observedGeneration": generation,
            "conditions": conditions.settle(found, before.get("conditions") or (), generation, now),
        }
        if progress.approval or "pendingApprovals" in before:
            status["pendingApprovals"] = [progress.approval.dump()] if progress.approval else None
        if before | status != before:
            await self._patch_status(cluster, status)
        if status["phase"] != before.get("phase"):
            record = self._hub.events.warning if status["phase"] == "Error" else self._hub.events.normal
            record(cluster, status["phase"], progress.message)
        waits = [step.recheck for step in (progress, joining) if step and step.recheck is not None]
        return Result(after=max(min([*waits, _RESYNC_SECONDS]), 0.1))

    async def _patch_status(self, cluster: Obj, status: Obj) -> None:
        await self._patch(cluster, {"metadata": {"uid": objects.uid_of(cluster)}, "status": status}, "status")

    async def _set_finalizers(self, cluster: Obj, finalizers: list[str]) -> Obj:
        version = dig(cluster, "metadata", "resourceVersion")
        return await self._patch(
            cluster, {"metadata": {"resourceVersion": version, "finalizers": finalizers}}
        )

    async def _patch(self, cluster: Obj, patch: Obj, subresource: str = "") -> Obj:
        namespace, name = objects.key_of(cluster)
        written = await self._hub.client.patch(
            VIRTUAL_CLUSTERS, name, namespace, patch, subresource=subresource
        )
        self._clusters.observe(written)
        return written


def _unserved(tenant: Tenant) -> Progress:
    message = f"this hub has no provisioner named {tenant.cluster.spec.provisioner}; upgrade it"
    return Progress(State.FAILED, "NoProvisioner", message)
