"""What the hub's API server fills in does not travel."""

import json

import pytest

from e2e.cli.support import as_file
from e2e.selection.samples import DEPLOYMENT, override, rule
from e2e.support.objects import CRP, deployment, manifest, namespace, placement, service
from e2e.support.packed import manifests_in
from e2e.support.waiting import eventually


def delivered(fleet, name):
    [work] = fleet.hub.list("Work", labels=f"pennant.dev/placement={name}")
    manifests = manifests_in(work)
    return {m["kind"]: {key: value for key, value in m.items() if key != "x-pennant"} for m in manifests}


@pytest.mark.parametrize("flags", [["--server-side"], []], ids=["server", "client"])
def test_the_member_gets_the_file_and_keeps_a_count_that_it_leaves_open(fleet, name, flags):
    def apply(*objects):
        fleet.kubectl("apply", *flags, "-f-", input=as_file(*objects))

    def count():
        return fleet.member("member-1").get("Deployment", "web", name)["spec"]["replicas"]

    web, front = deployment("web", name, replicas=2), service("web", name)
    web["spec"]["template"]["spec"]["containers"][0]["ports"] = [{"containerPort": 80}]
    secret = manifest("v1", "Secret", "login", name, stringData={"key": "value"})
    apply(namespace(name), web, front, secret, placement(name, on=["member-1"]))
    fleet.pennant("rollout", "status", name, "--timeout=40s")
    assert (delivered(fleet, name)["Deployment"], delivered(fleet, name)["Service"]) == (web, front)
    assert fleet.member("member-1").get("Secret", "login", name)["data"] == {"key": "dmFsdWU="}

    del web["spec"]["replicas"]
    [prediction] = json.loads(fleet.pennant("plan", "-f-", "-ojson", input=as_file(web)).stdout)["placements"]
    assert prediction["groups"][0]["changes"][0]["fields"] == [
        {"path": "spec.replicas", "before": 2, "after": None}
    ]
    apply(web)
    fleet.pennant("rollout", "status", name, "--timeout=40s")
    assert (delivered(fleet, name)["Deployment"], count()) == (web, 2)

    fleet.hub.patch("Deployment", "web", {"spec": {"replicas": 0}}, name, subresource="scale")
    eventually(lambda: count() == 0)

    fleet.hub.apply(override("one", name, DEPLOYMENT, rule(("replace", "/spec/replicas", 1))))
    web["spec"]["replicas"] = 1
    eventually(lambda: (delivered(fleet, name)["Deployment"], count()) == (web, 1))
    fleet.hub.delete(CRP, name)
