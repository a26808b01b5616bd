"""Keeps one ClusterProfile for each member, for as long as the hub has that CRD."""

from contextlib import suppress

from pennant_common.api.conditions import find
from pennant_common.api.names import SYSTEM_NAMESPACE
from pennant_common.api.resources import CLUSTER_PROFILES
from pennant_common.kube.errors import NotFound
from pennant_common.kube.informer import Informer
from pennant_common.kube.objects import Key, Obj, dig, is_terminating
from pennant_common.kube.resources import CRDS
from pennant_common.runtime.controller import Controller
from pennant_hub.clusters.view import ClusterView
from pennant_hub.context import Hub
from pennant_hub.inventory.profile import MANAGER, StoredProfile, manifest_of, profile_of, stored_profile

_CRD = Key("", str(CLUSTER_PROFILES))


def install(hub: Hub) -> None:
    inventory = InventoryController(hub)
    hub.manager.add_informer(inventory.definitions, required=False)
    hub.manager.add_controller(inventory.installation)
    hub.manager.add_controller(inventory.controller)


class InventoryController:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._profiles: Informer[StoredProfile] | None = None
        self.definitions = Informer(
            hub.client, CRDS, fields=f"metadata.name={_CRD.name}", transform=_is_served
        )
        self.installation: Controller[Key] = Controller("cluster-profile-crd", self._follow_crd, workers=1)
        self.installation.watch(self.definitions, lambda _: [_CRD])
        self.controller: Controller[str] = Controller("cluster-profile", self.reconcile)
        hub.clusters.on_change(self._cluster_changed)

    async def reconcile(self, name: str) -> None:
        profiles, client = self._profiles, self._hub.client
        if profiles is None or not profiles.synced:
            return
        key = Key(SYSTEM_NAMESPACE, name)
        cluster, stored = self._hub.clusters.get(Key("", name)), profiles.get(key)
        if stored and stored.manager != MANAGER:
            if cluster:
                message = f"The ClusterProfile {key} belongs to another cluster manager, and is left alone."
                self._hub.events.warning(cluster.reference, "ClusterProfileTaken", message)
            return
        if stored and (cluster is None or stored.profile.owner != cluster.uid):
            with suppress(NotFound):
                await client.delete(CLUSTER_PROFILES, name, SYSTEM_NAMESPACE, uid=stored.uid)
            profiles.forget(key, stored.uid)
        elif cluster:
            await self._publish(cluster, stored, profiles)

    async def _publish(
        self, cluster: ClusterView, stored: StoredProfile | None, profiles: Informer[StoredProfile]
    ) -> None:
        client, wanted = self._hub.client, profile_of(cluster)
        where = CLUSTER_PROFILES, cluster.name, SYSTEM_NAMESPACE
        if stored is None:
            profiles.observe(await client.create(CLUSTER_PROFILES, manifest_of(cluster, wanted.labels)))
        elif stored.profile.labels != wanted.labels:
            labels = dict.fromkeys(stored.profile.labels) | wanted.labels
            profiles.observe(await client.patch(*where, {"metadata": {"labels": labels}}))
        if stored is None or stored.profile.status != wanted.status:
            patch = wanted.status.patch(self._hub.clock.now().timestamp())
            profiles.observe(await client.patch(*where, patch, subresource="status"))

    async def _follow_crd(self, key: Key) -> None:
        """Watches profiles only while they are served, so a hub without the CRD makes no failing requests."""
        if profiles := self._profiles:
            self._profiles = None
            await self._hub.manager.remove_informer(profiles)
        if self.definitions.get(key):
            profiles = Informer(
                self._hub.client, CLUSTER_PROFILES, SYSTEM_NAMESPACE, transform=stored_profile
            )
            self.controller.watch(profiles, lambda profile: [profile.name])
            profiles.on_health_change(self._wake_all)
            self._profiles = self._hub.manager.add_informer(profiles, required=False)

    def _wake_all(self) -> None:
        for cluster in self._hub.clusters.items():
            self.controller.enqueue(cluster.name)

    def _cluster_changed(self, old: ClusterView | None, new: ClusterView | None) -> None:
        cluster = new or old
        if self._profiles and cluster and not (old and new and profile_of(old) == profile_of(new)):
            self.controller.enqueue(cluster.name)


def _is_served(crd: Obj) -> bool:
    versions = {version["name"] for version in dig(crd, "spec", "versions", default=()) if version["served"]}
    established = find(dig(crd, "status", "conditions"), "Established") or {}
    return (
        CLUSTER_PROFILES.version in versions
        and established.get("status") == "True"
        and not is_terminating(crd)
    )
