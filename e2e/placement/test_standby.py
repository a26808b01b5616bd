"""A second hub that takes over from the first."""

import pytest

from e2e.placement.support import AT_ONCE, edit, wait_for
from e2e.support.daemon import Standby
from e2e.support.objects import config_map, uid
from e2e.support.proxy import Proxy
from e2e.support.waiting import eventually

ELECTED = "--leader-elect=true"


def watches_config_maps(request):
    return request.is_watch and request.path == "/api/v1/configmaps"


@pytest.mark.parametrize("snapshots_lag", [False, True], ids=["objects", "objects-and-snapshots"])
def test_a_standby_whose_watch_lags_undoes_no_edit(fleet, name, snapshots_lag):
    def lags(request):
        of_snapshots = request.is_watch and request.path.endswith("/clusterresourcesnapshots")
        return watches_config_maps(request) or (snapshots_lag and of_snapshots)

    plane, member = fleet.hub.plane, fleet.members[0]
    fleet.hub_daemon.restart(ELECTED)
    fleet.place(name, config_map("flags", name), on=[member.name], strategy=AT_ONCE)
    assert fleet.hub.get("Lease", "pennant-hub", "pennant-system")["spec"]["leaseDurationSeconds"] == 15
    standby = Standby(plane)
    with Proxy(fleet.hub) as proxy:
        kubeconfig = proxy.kubeconfig(plane.service_account_kubeconfig("pennant-system", "pennant-hub"))
        standby.daemon.define([ELECTED, f"--kubeconfig={kubeconfig}"])
        try:
            with proxy.swallow(lags):
                standby.start(wait=False)
                eventually(lambda: proxy.seen(watches_config_maps), 60)
                fleet.hub.apply(config_map("added", name))
                wait_for(fleet, name, "Available", revision=1)
                added = uid(member.get("ConfigMap", "added", name))
                assert proxy.seen(lambda request: request.is_write) == []

                fleet.hub_daemon.stop()
                edit(fleet, name, revisionHistoryLimit=9)
                assert wait_for(fleet, name, "Available", timeout=40)["observedResourceIndex"] == "1"
            proxy.cut(lags)
            fleet.hub.apply(config_map("flags", name, {"key": "new"}))
            wait_for(fleet, name, "Available", revision=2, timeout=40)
            assert uid(member.get("ConfigMap", "added", name)) == added
        finally:
            standby.process.undefine()
