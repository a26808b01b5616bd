"""A cluster without nodes, whose agent is a pod on the member."""

from e2e.nodes.app import an_edit_arrives, place
from e2e.support.objects import config_map, is_true
from e2e.support.waiting import eventually


def test_a_hosted_cluster_is_imported_takes_a_placement_and_detaches(rig, name, timed):
    def phases():
        return [pod["status"]["phase"] for pod in rig.member.list("Pod", "pennant-hosted-guest")]

    kubeconfig = rig.routable_kubeconfig(rig.guest)
    with timed("hosted: pennant import"):
        rig.pennant("import", "guest", "--hosted-on=member", f"--member-kubeconfig={kubeconfig}")
    assert is_true(rig.hub.get("MemberCluster", "guest"), "ImportSucceeded")
    eventually(lambda: phases() == ["Running"], 60)  # a pod that was made before its kubeconfig is replaced
    assert rig.guest.list("Deployment") == []

    with timed("hosted: a placement, until Ready"):
        place(rig, name, "guest", config_map("flags", name))
    an_edit_arrives(rig, name, "hosted", rig.guest)
    assert "flags" in rig.pennant("get", "configmaps", "-n", name, "--cluster=guest").stdout

    with timed("hosted: pennant leave, until nothing is left"):
        rig.pennant("leave", "guest")
        eventually(lambda: rig.member.get("Namespace", "pennant-hosted-guest") is None, 60)
        eventually(lambda: rig.hub.get("Namespace", "pennant-cluster-guest") is None, 60)
    assert rig.hub.get("MemberCluster", "guest") is None
    assert rig.hub.list("ManifestWork") == []
    assert rig.guest.get("ConfigMap", "flags", name)
