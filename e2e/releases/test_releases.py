"""Helm charts on a real fleet."""

import base64
import json

import pytest
import yaml

from e2e.placement.support import wait_for
from e2e.releases import charts
from e2e.releases.charts import API, placement_of, release, secret_on, version_on
from e2e.releases.repository import PASSWORD
from e2e.support.client import ApiError
from e2e.support.objects import (
    CRP,
    condition,
    config_map,
    is_true,
    manifest,
    namespace,
    opened_namespace,
    uid,
)
from e2e.support.packed import as_text, manifests_in
from e2e.support.waiting import eventually
from e2e.tenancy.teams import binding

RENDERINGS = "pennant_chart_renderings_total"
ALLOWED = "pennant.dev/allowed-chart-repositories"


def named(cluster):
    return {"matchLabels": {"pennant.dev/name": cluster}}


def stored(fleet, name):
    """All that the hub keeps for a placement, besides the release."""
    objects = [*fleet.hub.list("ClusterResourceSnapshot"), *fleet.hub.list("Work"), fleet.hub.get(CRP, name)]
    return [obj for obj in objects if obj and obj["metadata"]["name"].startswith(name)]


def test_a_chart_is_installed_upgraded_through_a_canary_rolled_back_and_removed(
    fleet, name, repository, tmp_path
):
    hub, members, crd = fleet.hub, fleet.members, f"shelves.{name}.example.com"
    first, second = (charts.packaged(charts.shop(tmp_path, name, version)) for version in ("1.0.0", "2.0.0"))
    repository.add(first)
    hub.apply(namespace(name), repository.login("login", name))

    def versions():
        return [version_on(member, name) for member in members]

    def migrations():
        return [uid(member.get("Job", "migrate", name)) for member in members]

    # A placement that depends on the chart waits for it, and keeps an object of the chart's kind.
    shelf = manifest(f"{name}.example.com/v1", "Shelf", "back", size=1)
    front = manifest(API, "ClusterResourceEnvelope", f"{name}-front", data={"shelf": shelf})
    hub.apply(front, placement_of(front, [m.name for m in members], dependsOn=[{"name": name}]))
    before = fleet.hub_daemon.metric(RENDERINGS)
    fleet.pennant(
        "chart",
        "install",
        name,
        "shop",
        f"--repo={repository.url}",
        "-n",
        name,
        "--secret=login",
        "--timeout=90s",
    )
    fleet.wait_until_ready(f"{name}-front", 60)

    secret, installed = secret_on(members[0], name), migrations()
    assert fleet.hub_daemon.metric(RENDERINGS) - before == 1
    assert (
        len(secret["password"]) == 20 and secret["url"] == f"postgres://shop:{secret['password']}@db/orders"
    )
    for member in members:
        minor = member.request("GET", "/version")["minor"]
        assert member.get("ConfigMap", "shop", name)["data"] == {
            "greeting": "hello",
            "kubernetes": minor,
            "budgets": "new",
        }
        assert member.get("ConfigMap", name, "kube-system") and not member.get("Job", "test", name)
        assert len(member.list(f"Shelf.{name}.example.com")) == 2
    assert not (hub.get("CustomResourceDefinition", crd) or hub.get("ConfigMap", name, "kube-system"))
    assert hub.list("Deployment", name) == []

    # The upgrade comes from the registry, and stops after the canary.
    stages = [
        {"name": "canary", "labelSelector": named("member-1")},
        {"name": "rest", "requireApproval": True, "maxConcurrency": "100%"},
    ]
    hub.patch(
        CRP, name, {"spec": {"strategy": {"stages": stages, "rollingUpdate": {"maxUnavailable": "100%"}}}}
    )
    repository.add(second)
    upgrade = ("chart", "install", name, f"{repository.registry}/shop", "-n", name, "--secret=login")
    upgrade += ("--version=2.0.0", "--set=database=sales")
    planned = fleet.pennant(
        "plan", "-f", "-", input=fleet.pennant(*upgrade, "--dry-run").stdout, check=False
    ).stdout
    assert "2.0.0" in planned and ".url" in planned and "data.password" not in planned, planned
    fleet.pennant(*upgrade, "--no-wait")
    wait_for(fleet, name, "NeedsApproval", revision=1, timeout=60)
    assert versions() == ["2.0.0", "1.0.0", "1.0.0"]
    assert ["colour" in json.dumps(m.get("CustomResourceDefinition", crd)["spec"]) for m in members] == [
        True,
        False,
        False,
    ]
    fleet.pennant("approve", name, "--yes")
    wait_for(fleet, name, "Available", revision=1, timeout=60)
    upgraded = migrations()
    assert versions() == ["2.0.0"] * 3 and not set(installed) & set(upgraded)
    assert secret_on(members[2], name) == secret | {"url": secret["url"].replace("orders", "sales")}

    # With the repository down, a failed fetch changes nothing, and a restarted hub can go back.
    repository.is_up = False
    failed = fleet.pennant(*upgrade, "--version=3.0.0", check=False)
    assert failed.returncode == 1 and "ChartUnavailable" in failed.stderr and "Helm says" in failed.stderr
    fleet.hub_daemon.restart()
    hub.patch(CRP, name, {"spec": {"strategy": {"stages": None}}})
    fleet.pennant("rollout", "undo", name, "--to-revision=0")
    wait_for(fleet, name, "Available", revision=0, timeout=60)
    assert versions() == ["1.0.0"] * 3 and migrations() == upgraded
    assert [secret_on(member, name) for member in members] == [secret] * 3
    assert fleet.hub_daemon.metric(RENDERINGS) == 0

    shown = [as_text(stored(fleet, name)), fleet.hub_daemon.logs(), planned]
    shown += [
        fleet.pennant(*words).stdout for words in (("render", name, "--cluster=member-2"), ("chart", "list"))
    ]
    assert "1.0.0" in shown[-2] and "2.0.0" not in shown[-2] and name in shown[-1]
    for hidden in (secret["password"], base64.b64encode(secret["password"].encode()).decode(), PASSWORD):
        assert not any(hidden in text for text in shown)

    hub.delete(CRP, f"{name}-front")
    hub.delete("ClusterResourceEnvelope", f"{name}-front")
    fleet.pennant("chart", "uninstall", name, "--timeout=90s")
    assert not hub.get("ClusterChartRelease", name)
    eventually(lambda: stored(fleet, name) == [], 30)
    for member in members:
        assert not (member.get("Deployment", "shop", name) or member.get("ConfigMap", name, "kube-system"))


def test_values_go_by_cluster_and_a_failed_rendering_keeps_what_runs(fleet, name, tmp_path):
    chart, (one, two, _) = charts.shop(tmp_path, name), fleet.members
    (chart / "templates/check.yaml").write_text(
        '{{ if .Values.bad }}{{ fail (print "no " .Values.bad) }}{{ end }}'
    )

    def set_values(text):
        fleet.hub.apply(manifest("v1", "Secret", "values", name, stringData={"values.yaml": text}))

    def greetings():
        return [member.get("ConfigMap", "shop", name)["data"]["greeting"] for member in (one, two)]

    fleet.hub.apply(namespace(name))
    set_values("greeting: hi")
    entry = {"labelSelector": named("member-2"), "values": {"greeting": "to ${MEMBER-CLUSTER-NAME}"}}
    shop = release(
        name,
        charts.inline(chart),
        values={"hooks": False},
        valuesFrom=[{"kind": "Secret", "name": "values"}],
        clusterValues=[entry],
    )
    rule = {
        "clusterSelector": {},
        "jsonPatchOverrides": [{"op": "add", "path": "/metadata/labels/patched", "value": "yes"}],
    }
    selectors = [{"group": "", "version": "v1", "kind": "Namespace", "name": name}]
    override = manifest(
        API,
        "ClusterResourceOverride",
        name,
        spec={"clusterResourceSelectors": selectors, "policy": {"overrideRules": [rule]}},
    )
    fleet.hub.apply(override, shop, placement_of(shop, [one.name, two.name]))
    fleet.wait_until_ready(name, 60)
    secret, app = secret_on(one, name), one.get("Deployment", "shop", name)
    assert greetings() == ["hi", "to member-2"] and secret_on(two, name) == secret
    assert app["metadata"]["labels"]["patched"] == "yes"

    one.patch("Secret", "shop", {"stringData": {"password": "drifted"}}, name)
    eventually(lambda: secret_on(one, name) == secret, 30)

    set_values("{greeting: bye, bad: a-secret-value}")
    status = wait_for(fleet, name, "ChartFailed", "check.yaml", timeout=60)
    assert "no (redacted)" in condition(status, "Stalled")["message"] and "a-secret-value" not in json.dumps(
        status
    )
    assert greetings() == ["hi", "to member-2"]

    set_values("greeting: bye")
    wait_for(fleet, name, "Available", timeout=60)
    assert greetings() == ["bye", "to member-2"] and secret_on(one, name) == secret
    assert one.get("Deployment", "shop", name)["spec"] == app["spec"]


def test_a_release_of_helm_is_adopted_with_its_password_and_no_restart(fleet, name, tmp_path):
    chart, member = charts.shop(tmp_path, name), fleet.members[0]
    member.helm("install", name, chart, "-n", name, "--create-namespace", "--set=hooks=false")
    secret, app = secret_on(member, name), member.get("Deployment", "shop", name)
    install = ("chart", "install", name, chart, "-n", name, "--timeout=90s", "--set=hooks=false")

    fleet.pennant(*install, f"--cluster={member.name}")
    assert "already has shop 1.0.0" in fleet.pennant(*install[:-1], "--no-wait").stdout
    fleet.pennant(*install, "--set=greeting=adopted")
    assert member.get("ConfigMap", "shop", name)["data"]["greeting"] == "adopted"
    assert secret_on(member, name) == secret and member.get("Deployment", "shop", name)["spec"] == app["spec"]
    assert not fleet.members[1].get("Namespace", name)

    # The hub's password would not open this member's database. The agent knows that after a restart too.
    saved = member.get("Secret", "shop", name)["data"]
    fleet.agent(member).stop()
    member.delete("Secret", "shop", name)
    fleet.agent(member).start()
    wait_for(fleet, name, "ApplyFailed", "this member uses another", timeout=60)
    assert not member.get("Secret", "shop", name)
    member.create(manifest("v1", "Secret", "shop", name, data=saved))
    wait_for(fleet, name, "Available", timeout=90)
    assert secret_on(member, name) == secret

    # The hub does not know this member's password, so it cannot write a new URL around it.
    fleet.pennant(*install, "--set=database=sales", "--no-wait")
    wait_for(fleet, name, "ApplyFailed", "only this member has", timeout=60)
    assert secret_on(member, name) == secret
    fleet.pennant(*install, f"--set=database=sales,password={secret['password']}", "--no-wait")
    eventually(lambda: secret_on(member, name)["url"].endswith("/sales"), 60)
    assert secret_on(member, name) == secret | {"url": secret["url"].replace("orders", "sales")}


HOOK_SECRET = """apiVersion: v1
kind: Secret
metadata:
  name: root
  annotations: {helm.sh/hook: "pre-install,pre-upgrade", helm.sh/hook-delete-policy: before-hook-creation}
data:
  password: {{ randAlphaNum 20 | b64enc }}
"""


def test_an_adopted_release_keeps_the_password_of_a_hook(fleet, name, tmp_path):
    chart, member = charts.shop(tmp_path, name), fleet.members[0]
    (chart / "templates/root.yaml").write_text(HOOK_SECRET)
    member.helm("install", name, chart, "-n", name, "--create-namespace", "--set=hooks=false")
    before = member.get("Secret", "root", name)["data"]

    options = ("--timeout=90s", "--set=hooks=false", f"--cluster={member.name}")
    fleet.pennant("chart", "install", name, chart, "-n", name, *options)

    after = member.get("Secret", "root", name)
    assert after["data"] == before and "pennant.dev/applied" in after["metadata"]["annotations"]


def test_a_teams_release_is_confined(fleet, name, repository, tmp_path):
    hub, member = fleet.hub, fleet.members[0]
    repository.add(charts.packaged(charts.shop(tmp_path, name)))
    hub.apply(
        opened_namespace(name), manifest("v1", "ServiceAccount", "team", name), binding("team", name, "admin")
    )
    hub.apply(repository.login("login", name), config_map(name, "default", {"values.yaml": "{}"}))
    member.apply(namespace(name))
    team = hub.as_service_account(name, "team")
    eventually(lambda: team.list("ChartRelease", name) == [])
    chart = {"repository": repository.url, "name": "shop", "version": "1.0.0", "secretRef": {"name": "login"}}

    def stalls(reason, saying, **spec):
        team.apply(release(name, chart, name, **spec))

        def stalled():
            found = condition(hub.get("ResourcePlacement", name, name), "Stalled")
            assert (found["status"], found["reason"]) == ("True", reason) and saying in found["message"], (
                found
            )
            return True

        eventually(stalled, 60)

    team.apply(placement_of(release(name, chart, name), [member.name]))
    stalls("RepositoryNotAllowed", ALLOWED)
    assert repository.requests == []
    allow = {"metadata": {"annotations": {ALLOWED: repository.url}}}
    with pytest.raises(ApiError):
        team.patch("Namespace", name, allow)
    hub.patch("Namespace", name, allow, manager="admin")
    stalls(
        "InvalidChart",
        "only from its own namespace",
        valuesFrom=[{"kind": "ConfigMap", "name": name, "namespace": "default"}],
    )
    stalls("ChartFailed", f"ConfigMap kube-system/{name} is outside the namespace")
    stalls("ChartFailed", "is cluster-scoped; use a ClusterChartRelease", values={"clusterWide": False})
    assert not member.get("Deployment", "shop", name)

    team.apply(release(name, chart, name, skipCRDs=True, values={"clusterWide": False, "hooks": False}))
    eventually(lambda: is_true(hub.get("ResourcePlacement", name, name), "Ready"), 60)
    (work,) = hub.list("Work", labels=f"pennant.dev/placement={name}")
    assert {"pennant-tenant" in json.dumps(each) for each in manifests_in(work)} == {True}
    rendered = fleet.pennant(
        "render", name, "-n", name, f"--cluster={member.name}", kubeconfig=team.kubeconfig
    ).stdout
    assert sorted(obj["kind"] for obj in yaml.safe_load_all(rendered)) == [
        "ConfigMap",
        "Deployment",
        "Secret",
    ]
    hub.delete("ConfigMap", name)
