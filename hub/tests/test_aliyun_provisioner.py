"""The provisioner and the real SDK, against the cloud's stand-in. The hub's objects are stubs."""

import asyncio
import base64
import time
from types import SimpleNamespace
from uuid import uuid4

import pytest

from e2e.aliyun import stand_in
from pennant_common.api.virtual import VirtualCluster
from pennant_hub.virtual.aliyun.provisioner import AliyunProvisioner
from pennant_hub.virtual.provisioner import State, Tenant


class Hub:
    def __init__(self, cloud):
        self.cloud, self.client, self.clock, self.clusters = cloud, self, time, []
        self.events = SimpleNamespace(warning=lambda *_: None)
        self.provisioner = AliyunProvisioner(self)

    async def find(self, resource, *_):
        if resource.kind == "ConfigMap":
            return {
                "data": {"endpoint": self.cloud.endpoint, "region": "r", "zone": "z", "ca.crt": self.cloud.ca}
            }
        keys = {"accessKeyId": stand_in.KEY_ID, "accessKeySecret": stand_in.KEY_SECRET}
        return {"data": {name: base64.b64encode(key.encode()).decode() for name, key in keys.items()}}

    async def list(self, _):
        return self.clusters

    def step(self, action, cluster):
        async def record(*values):
            cluster["status"] |= dict(zip(("providerID", "providerAccount"), values, strict=False))

        progress = asyncio.run(
            getattr(self.provisioner, action)(Tenant(VirtualCluster.parse(cluster), None, record))
        )
        ready = {"type": "Ready", "status": "False", "reason": progress.reason, "message": ""}
        cluster["status"]["conditions"] = [ready | {"lastTransitionTime": "2026-01-01T00:00:00Z"}]
        return progress

    def create(self, namespace="team-a"):
        metadata = {"name": "blue", "namespace": namespace, "uid": str(uuid4())}
        cluster = {
            "apiVersion": "pennant.dev/v1beta1",
            "kind": "VirtualCluster",
            "metadata": metadata,
            "status": {},
        }
        self.clusters.append(cluster)
        assert self.step("create", cluster).reason == "Ordering"
        return cluster, self.step("create", cluster)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    for proxy in ("HTTPS_PROXY", "https_proxy"):
        monkeypatch.delenv(proxy, raising=False)
    cloud = stand_in.StandIn(tmp_path / "pki", SimpleNamespace(url="https://127.0.0.1:1"))
    yield Hub(cloud)
    cloud.close()


def test_a_cluster_that_another_account_cannot_see_is_not_taken_for_deleted(hub, monkeypatch):
    cluster, _ = hub.create()
    monkeypatch.setattr(stand_in, "KEY_ID", "another-account")
    hub.cloud.clusters.clear()
    for action in ("create", "delete"):
        progress = hub.step(action, cluster)
        assert (progress.state, progress.reason) == (State.FAILED, "AccountChanged")
        assert cluster["status"]["providerID"] in progress.message
    cluster["metadata"]["annotations"] = {"pennant.dev/force-leave": "true"}
    assert hub.step("delete", cluster).reason == "Abandoned"


@pytest.mark.parametrize("key", [stand_in.KEY_ID, "rotated"])
def test_a_deletion_ends_with_any_key_that_has_seen_the_cluster(hub, monkeypatch, key):
    cluster, _ = hub.create()
    monkeypatch.setattr(stand_in, "KEY_ID", key)
    assert hub.step("delete", cluster).reason == "Deleting"
    hub.cloud.clusters.clear()
    assert hub.step("delete", cluster).reason == "Deleted"


def test_a_virtual_cluster_that_is_restored_without_its_status_orders_nothing(hub):
    hub.create()
    (cluster_id,) = hub.cloud.clusters
    hub.clusters.clear()
    restored, progress = hub.create()
    assert progress.reason == "EarlierClusterFound" and cluster_id in progress.message
    restored["status"]["providerID"] = cluster_id
    assert hub.step("create", restored).reason == "Provisioning"
    assert len(hub.cloud.clusters) == 1
    assert hub.create("team-b")[1].reason == "Provisioning"


def test_a_cluster_that_has_an_owner_or_is_going_blocks_no_order(hub):
    hub.cloud.add(f"blue-{uuid4()}", "deleting")
    hub.cloud.add(f"blue-green-{uuid4()}")
    assert [hub.create(namespace)[1].reason for namespace in ("team-a", "team-b")] == ["Provisioning"] * 2


def test_an_order_whose_answer_was_lost_is_found_and_not_repeated(hub):
    hub.cloud.after_create = lambda: stand_in.refusal(502, "BadGateway")
    cluster, progress = hub.create()
    assert progress.reason == "CloudUnreachable" and len(hub.cloud.called("DescribeClustersV1")) == 1
    assert hub.step("create", cluster).reason == "Provisioning"
    assert list(hub.cloud.clusters) == [cluster["status"]["providerID"]]
