"""The dashboard without a browser. e2e/extras has the page itself."""

import http.client
import json
from datetime import datetime
from urllib.parse import urlsplit

from e2e.support import commands
from e2e.support.objects import CRP, config_map, manifest, namespace
from e2e.support.proxy import Proxy, everything
from e2e.support.waiting import eventually
from e2e.tools.dashboards import dashboard, interrupt

RBAC = "rbac.authorization.k8s.io"


def ask(server, path, method="GET", **headers):
    """A path without a leading slash goes under the token."""
    url = urlsplit(server.url)
    connection = http.client.HTTPConnection(url.netloc, timeout=40)
    try:
        connection.request(method, path if path.startswith("/") else url.path + path, headers=headers)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()
    finally:
        connection.close()


def picture(server):
    found = json.loads(ask(server, "fleet")[1])
    assert not found["loading"]
    return found


def cells(server, name):
    fleet = picture(server)
    row = {row["name"]: row for row in fleet["placements"]}[name]
    return {
        c["name"]: letter for c, letter in zip(fleet["clusters"], row["cells"], strict=True) if letter != "."
    }


def test_it_follows_the_hub_only_reads_and_answers_only_its_owner(fleet, name, unplace):
    beat = fleet.hub.get("Lease", "pennant-heartbeat", "pennant-cluster-member-2")
    with Proxy(fleet.hub) as proxy, dashboard(proxy.kubeconfig()) as server:
        assert urlsplit(server.url).hostname == "127.0.0.1"
        assert ask(server, "")[0] == ask(server, "fleet", Host="localhost:9")[0] == 200
        assert ask(server, "fleet", Host="pennant.example")[0] == 403
        assert {ask(server, path)[0] for path in ("/", "/fleet", "/app.js", "/wrong/fleet")} == {403}
        foreign = {"Sec-Fetch-Site": "cross-site"}
        assert [ask(server, path, **foreign)[0] for path in ("", "fleet", "member")] == [200, 403, 403]
        assert ask(server, "explain?placement=../x")[0] == 400
        assert ask(server, "fleet", "POST")[0] == 405
        assert ask(server, "__init__.py")[0] == 404

        fleet.place(name, config_map("flags", name), on=["member-2"])
        eventually(lambda: cells(server, name) == {"member-2": "A"})
        card = next(card for card in picture(server)["clusters"] if card["name"] == "member-2")
        assert card["cpu"]["total"] > 0
        # The API server records a renewal in whole seconds.
        assert card["heartbeat"] >= int(datetime.fromisoformat(beat["spec"]["renewTime"]).timestamp())
        why = json.loads(ask(server, f"explain?placement={name}&cluster=member-1")[1])["text"]
        assert "clusterNames" in why
        assert "member-2:" not in why

        # A connection that goes quiet without closing is the hard way to lose a hub.
        proxy.stall(everything)
        with proxy.swallow():
            eventually(lambda: "did not answer" in (picture(server)["problem"] or ""), 20)
            assert cells(server, name) == {"member-2": "A"}
            policy = {"spec": {"policy": {"clusterNames": ["member-2", "member-3"]}}}
            fleet.hub.patch(CRP, name, policy)
        proxy.cut(lambda request: not request.is_watch)
        eventually(lambda: not picture(server)["problem"] and "member-3" in cells(server, name), 30)

        assert proxy.seen(lambda request: request.is_write) == []
        code, errors = interrupt(server)
        assert (code, errors.count("\n")) == (0, 1), errors


def test_a_tenant_sees_its_namespace_and_is_told_what_is_hidden(fleet, name):
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "pennant-view"}
    subject = {"kind": "ServiceAccount", "name": "viewer", "namespace": name}
    spec = {"resourceSelectors": [{"version": "v1", "kind": "ConfigMap", "name": "absent"}]}
    fleet.hub.apply(
        namespace(name),
        manifest("v1", "ServiceAccount", "viewer", name),
        manifest(f"{RBAC}/v1", "RoleBinding", "viewer", name, roleRef=role, subjects=[subject]),
        manifest("pennant.dev/v1beta1", "ResourcePlacement", "web", name, spec=spec),
    )
    kubeconfig = fleet.hub.as_service_account(name, "viewer").kubeconfig
    with dashboard(kubeconfig, "-n", name) as server:
        seen = eventually(lambda: picture(server)["placements"] and picture(server))
    report = commands.pennant("doctor", "--strict", kubeconfig=kubeconfig, check=False)
    fleet.hub.delete("ResourcePlacement", "web", name)
    assert [row["name"] for row in seen["placements"]] == [f"{name}/web"]
    assert (seen["problem"], seen["hidden"]) == (None, ["MemberCluster", "Work", "Lease"])
    assert (report.returncode, "✓" in report.stdout) == (1, False), report.stdout
