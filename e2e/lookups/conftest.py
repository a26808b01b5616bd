import pytest

from e2e.lookups.support import questions
from e2e.support.objects import CRP, deployment, is_true, manifest, namespace
from e2e.support.waiting import eventually, unique

ON = ["member-1", "member-2"]


@pytest.fixture(scope="module")
def shop(fleet):
    """A namespace that is placed on two members. On member-1 it also has a Deployment that crashes."""
    name, member = unique("shop"), fleet.member("member-1")
    password = manifest("v1", "Secret", "password", name, stringData={"key": "hunter2"})
    fleet.place(name, deployment("web", name, replicas=2), password, on=ON)
    member.apply(deployment("broken", name, image="app:always-fail"))
    eventually(lambda: member.list("Pod", name, "app=broken", "status.phase=Running"), 30)
    stranger = fleet.member("member-3")
    stranger.apply(namespace(name), deployment("strangers", name))
    eventually(lambda: is_true(stranger.get("Deployment", "strangers", name), "Available"), 30)
    eventually(lambda: questions(fleet) == [], 60)  # what an earlier test left must expire first
    yield name
    fleet.hub.delete(CRP, name)
    for cluster in (member, stranger):
        cluster.delete("Namespace", name)
