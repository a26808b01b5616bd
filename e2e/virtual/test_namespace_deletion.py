"""Deleting the namespace that a VirtualCluster is in. Pod readiness is simulated."""

from e2e.support.objects import is_true, namespace
from e2e.support.waiting import eventually
from e2e.virtual.tenants import Tenant


def test_a_deleted_namespace_takes_no_data_along_unasked(fleet, tenant):
    """Several clusters share the namespace, since deleting one takes seconds."""
    hub, name = fleet.hub, tenant.name
    approved, deleted, kept, earlier, empty = (
        Tenant(hub, each, name) for each in ("approved", "deleted", "kept", "earlier", "empty")
    )
    roots = {each: each.create().start().root for each in (approved, deleted, kept, earlier)}
    empty.create(clusterVersionName="missing").reaches("Error", "NoClusterVersion")
    authorities = kept.files("authorities")

    def is_intact(each):
        found = hub.get("Namespace", roots[each])
        return found is not None and "deletionTimestamp" not in found["metadata"]

    earlier.delete()
    hub.delete("Namespace", name)
    eventually(lambda: empty.get() is None and earlier.get() is None, 60)
    for each in (approved, deleted, kept):
        held = each.reaches("Deleting", "RemovalHeld", f"pennant approve --virtual-cluster {each.name}")
        assert is_true(held, "Stalled") and is_intact(each)

    # A held cluster still gets new certificates.
    before = deleted.files("apiserver-pki")["server.crt"]
    deleted.edit(pkiExpireDays=30)
    eventually(lambda: deleted.files("apiserver-pki")["server.crt"] != before, 30)
    deleted.reaches("Deleting", "RemovalHeld")

    approve = ("approve", "--virtual-cluster=approved", "-n", name)
    assert "with all of its data" in fleet.pennant(*approve, "--dry-run").stdout
    assert is_intact(approved)
    fleet.pennant(*approve)
    fleet.pennant("virtual", "delete", "deleted", "-n", name, "--yes", "--no-wait")
    hub.kubectl("annotate", "virtualcluster", "kept", "-n", name, "pennant.dev/keep=true")
    eventually(lambda: hub.list("VirtualCluster", name) == [], 60)
    assert [each for each in roots if hub.get("Namespace", roots[each])] == [kept]

    eventually(lambda: hub.get("Namespace", name) is None, 90)
    hub.apply(namespace(name))
    kept.create().reaches("Running", "Running")
    assert kept.files("authorities") == authorities
    kept.delete()
