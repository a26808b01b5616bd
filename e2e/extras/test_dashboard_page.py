"""The dashboard in real Chromium, on a real fleet."""

import os
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from e2e.support import commands
from e2e.support.objects import CRP, config_map, deployment, manifest, namespace, opened_namespace
from e2e.support.proxy import Proxy
from e2e.support.waiting import eventually
from e2e.tools.dashboards import chromium, dashboard, interrupt

MARKUP = '<img src=x onerror="document.title=1"><b>bold</b>'
CANARY = {"name": "canary", "labelSelector": {"matchLabels": {"pennant.dev/name": "member-1"}}}
KEEP_DRIFT = {"applyStrategy": {"whenToApply": "IfNotDrifted"}}
REPORT_EXTRAS = {"applyStrategy": {"comparisonOption": "FullComparison"}}
BOTH = ["member-1", "member-2"]
RBAC = "rbac.authorization.k8s.io"


@pytest.fixture(scope="module")
def page():
    with chromium() as page:
        yield page


@pytest.fixture
def visit(fleet, page, name):
    """Starts a dashboard and opens it, filtered by keyboard to the test's placements."""
    with ExitStack() as servers:

        def start(kubeconfig=fleet.kubeconfig, *options):
            server = servers.enter_context(dashboard(kubeconfig, *options))
            page.resize(1280, 900)
            page.session.get(server.url)
            eventually(lambda: page.text("#link") == "Live")
            page.errors()
            page.press(Keys.TAB, name)
            return server

        yield start
        page.session.get("about:blank")
    fleet.hub.delete(CRP, name)
    fleet.hub.request("DELETE", fleet.hub.path("ResourcePlacement", namespace=name))


@pytest.fixture
def team_placement(fleet, name):
    """Opens the test's namespace, and makes ResourcePlacements that each select one object in it."""
    fleet.hub.apply(opened_namespace(name))
    for member in BOTH:
        fleet.member(member).apply(namespace(name))

    def place(obj, on=BOTH, labels=None, **strategy):
        group, _, version = obj["apiVersion"].rpartition("/")
        title = obj["metadata"]["name"]
        spec = {
            "resourceSelectors": [{"group": group, "version": version, "kind": obj["kind"], "name": title}],
            "policy": {"placementType": "PickFixed", "clusterNames": on},
            "strategy": strategy,
        }
        placed = manifest("pennant.dev/v1beta1", "ResourcePlacement", title, name, labels=labels, spec=spec)
        fleet.hub.apply(obj, placed)

    return place


def stages(page):
    return [" ".join(text.split()) for text in page.texts("#rollouts li")]


def cell(placement, cluster):
    return f'#grid [data-placement="{placement}"][data-cluster="{cluster}"]'


def run_in_a_new_shell(line):
    """It has no KUBECONFIG, and is in another folder."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return commands.run("sh", "-c", line, env={"PATH": path}, cwd="/").stdout


def test_a_staged_rollout_and_drift_show_live_and_by_keyboard(fleet, page, visit, name):
    visit()
    strategy = {"stages": [CANARY, {"name": "prod", "requireApproval": True}], **KEEP_DRIFT}
    fleet.place(name, config_map("flags", name), on=BOTH, wait=False, strategy=strategy)
    page.press(Keys.TAB, "member-")
    eventually(lambda: page.texts(".cell") == ["✓ Available", "… Waiting", "·"], 30)
    eventually(lambda: stages(page) == ["canary 1/1 Complete", "prod 0/1 Needs approval"])
    assert "cores" in page.text('#cards [aria-label="member-1"]')

    page.press(Keys.TAB, Keys.RIGHT, Keys.RIGHT)
    assert page.focus == f"{name} on member-2: Waiting"
    page.press(Keys.ENTER)
    eventually(lambda: "member-2: Waiting" in page.text("#explanation"), 30)
    assert "approve" in page.text("#rollouts .why code") and "approve" in page.text("#explanation code")
    assert "`" not in page.text("body")
    page.press(Keys.ESCAPE, Keys.LEFT)

    fleet.member("member-1").patch("ConfigMap", "flags", {"data": {"key": MARKUP}}, name)
    eventually(lambda: "member-1" in page.focus and "Available" not in page.focus)
    page.press(Keys.ENTER)
    eventually(lambda: "<b>bold</b>" in page.text("#facts td:last-child"))
    eventually(lambda: "<b>bold</b>" in page.text("#explanation"), 30)
    assert (page.texts("img, td b, pre b"), page.session.title, page.errors()) == ([], "Pennant", [])


def test_a_copied_command_runs_and_filters_find_what_the_page_shows(fleet, page, visit, team_placement, name):
    visit(fleet.kubeconfig, "-n", name)
    gated = [CANARY, {"name": "prod", "requireApproval": True}]
    team_placement(config_map("gated", name), labels={"team": "money"}, stages=gated)
    team_placement(config_map("edited", name), labels={"team": "moneybags"}, on=["member-2"], **REPORT_EXTRAS)
    fleet.member("member-1").apply(config_map("taken", name, {"key": "other"}))
    team_placement(config_map("taken", name), on=["member-1"], applyStrategy={"whenToTakeOver": "Never"})
    eventually(lambda: page.text(cell(f"{name}/edited", "member-2")) == "✓ Available", 30)
    fleet.member("member-2").patch("ConfigMap", "edited", {"data": {"extra": "1"}}, name)
    eventually(lambda: {"≠ Drifted", "✕ Failed"} <= set(page.texts(".cell")), 30)
    eventually(lambda: "prod 0/1 Needs approval" in stages(page), 30)

    def found(words):
        page.fill("#placement-filter", words)
        return [each.partition("/")[2] for each in page.texts("#grid .name")]

    expected = {
        "team=money": ["gated"],
        "Needs approval": ["gated"],
        "failed": ["taken"],
        "drifted": ["edited"],
        "ready": ["edited"],
        "not ready member-2": ["gated"],
        "canary": ["gated"],
        "nothing(": [],
    }
    assert {words: found(words) for words in expected} == expected
    found("")
    page.fill("#cluster-filter", "drifted")
    assert page.texts("#grid .cluster") == page.texts("#cards h3") == ["member-2"]

    found("gated")
    assert f"gated -n {name} --token" in page.text("#rollouts .command code")
    assert "Nothing was approved" in run_in_a_new_shell(page.text("#rollouts .why code") + " --dry-run")
    page.click("#rollouts .copy")
    eventually(lambda: page.text("#rollouts .copy") != "Copy")
    page.fill("#cluster-filter", Keys.CONTROL + "v")
    assert "Approved." in run_in_a_new_shell(page.value("#cluster-filter"))
    eventually(lambda: page.text("#grid .badge") == "Ready", 30)


def test_a_closed_window_looks_like_no_trouble_and_can_be_passed(fleet, page, visit, name):
    visit()
    fleet.place(name, config_map("flags", name), on=["member-1"])
    opens = datetime.now(UTC) + timedelta(hours=12)
    windows = [{"schedule": f"0 {opens.hour} * * *", "durationMinutes": 60}]
    fleet.hub.patch(CRP, name, {"spec": {"strategy": {"windows": windows}}})
    fleet.hub.apply(config_map("flags", name, {"key": "new"}))
    eventually(lambda: stages(page) == ["all clusters 0/1 Window closed"], 30)
    assert (page.text("#grid .badge"), page.texts(".cell")[0]) == ("Window closed", "◷ Window closed")
    assert page.texts("#grid .bad, #grid .wait, #rollouts .bad, #rollouts .wait") == []
    assert "The next window opens on" in page.text("#rollouts .window")
    run_in_a_new_shell(page.text("#rollouts .command code"))
    eventually(lambda: page.text("#grid .badge") == "Ready", 30)


def test_the_address_holds_the_view(fleet, page, visit, name):
    visit()
    fleet.place(name, config_map("flags", name), on=["member-1"])
    page.fill("#cluster-filter", "member-2")
    eventually(lambda: page.texts(".cell") == ["·"])
    page.click(cell(name, "member-2"))
    shared = page.session.current_url
    page.session.get("about:blank")
    page.session.get(shared)
    eventually(lambda: "clusterNames" in page.text("#explanation"), 30)
    assert (page.value("#placement-filter"), page.value("#cluster-filter")) == (name, "member-2")

    page.press(Keys.ESCAPE)
    eventually(lambda: page.focus == f"{name} on member-2: not placed")

    page.fill("#cluster-filter", "member-3")
    page.click(cell(name, "member-3"))
    assert page.texts("dialog[open] h2") == [f"{name} on member-3"]
    page.session.back()
    eventually(lambda: not page.texts("dialog[open]") and page.texts(".cluster") == ["member-3"])
    page.session.back()
    eventually(lambda: page.texts(".cluster") == ["member-2"] and page.value("#cluster-filter") == "member-2")


def test_open_details_follow_a_cause_that_changes_no_state(fleet, page, visit, name):
    visit()
    fleet.hub.patch(
        "MemberCluster", "member-3", {"spec": {"taints": [{"key": "first", "effect": "NoSchedule"}]}}
    )
    try:
        fleet.place(name, config_map("flags", name))
        eventually(lambda: page.text("#grid .badge") == "Ready")
        page.click(cell(name, "member-3"))
        eventually(lambda: "first" in page.text("#explanation"), 30)
        taints = [{"key": "second", "effect": "NoSchedule"}]
        fleet.hub.patch("MemberCluster", "member-3", {"spec": {"taints": taints}})
        eventually(lambda: "second" in page.text("#explanation"), 30)
    finally:
        fleet.hub.patch("MemberCluster", "member-3", {"spec": {"taints": None}})


def test_drift_sorts_first_and_the_focus_returns_to_a_cell_that_moved(
    fleet, page, visit, team_placement, name
):
    visit()
    apps = [f"app-{number:02}" for number in range(30)]
    for app in apps:
        team_placement(config_map(app, name), on=["member-1"], **REPORT_EXTRAS)
    eventually(
        lambda: "of 30" in page.text("#row-pager") and page.texts("#grid .badge") == ["Ready"] * 25, 90
    )
    page.click(cell(f"{name}/app-24", "member-1"))
    fleet.member("member-1").patch("ConfigMap", "app-28", {"data": {"extra": "1"}}, name)
    eventually(lambda: page.texts("#grid .name")[0] == f"{name}/app-28", 30)
    assert (page.texts("#grid .badge")[0], page.texts(".cell")[0]) == ("Ready", "≠ Drifted")
    assert f"{name}/app-24" not in page.texts("#grid .name")
    page.click("dialog .title button")
    assert page.focus == f"{name}/app-24 on member-1: Available"


def test_a_stall_and_a_rollback_show_at_the_fault_with_its_pods_events_and_log(fleet, page, visit, name):
    visit()
    strategy = {"stages": [CANARY, {"name": "prod"}], "stableAfterSeconds": 0}
    fleet.place(name, deployment("web", name), on=BOTH, strategy=strategy)
    fleet.hub.patch(CRP, name, {"spec": {"strategy": {"progressDeadlineSeconds": 2}}})
    fleet.hub.apply(deployment("web", name, "example.invalid/app:always-fail"))
    for about in ("web", "other"):
        subject = {"kind": "Deployment", "namespace": name, "name": about}
        said = {"involvedObject": subject, "type": "Warning", "reason": f"About-{about}", "message": MARKUP}
        fleet.member("member-1").create(manifest("v1", "Event", about, name, **said))
    eventually(lambda: stages(page) == ["canary 0/1 Failed on member-1", "prod 0/1 Waiting"], 40)
    assert page.text(cell(name, "member-1")) == "✕ Failed"
    assert page.texts("#rollouts .busy, #rollouts .good") == []

    page.resize(390, 844)
    eventually(lambda: page.texts(".cell") == ["member-1\n✕ Failed", "member-2\n… Waiting"])
    assert page.unreadable("header, main, .name, .cell, #rollouts article, #cards article") == []
    page.click(cell(name, "member-1"))
    eventually(lambda: "fatal: simulated failure" in page.text("#member .log"), 30)
    eventually(lambda: "CrashLoopBackOff" in page.text("#member table"), 30)
    assert MARKUP in page.text("#member .events") and "About-other" not in page.text("#member .events")
    assert page.unreadable("dialog .title, #facts, #member, #explanation") == []
    assert "fatal: simulated failure" in run_in_a_new_shell(page.text("#member .command code"))
    assert "pinned" in run_in_a_new_shell(page.text("#facts .command code") + " --dry-run")

    fleet.agent("member-1").pause()
    eventually(lambda: "No pods, events or log from member-1" in page.text("#member"), 40)
    fleet.agent("member-1").resume()
    page.press(Keys.ESCAPE)
    page.resize(1280, 900)
    fleet.hub.patch(CRP, name, {"spec": {"strategy": {"autoRollback": True}}})
    eventually(lambda: stages(page) == ["canary 1/1 Rolled back on member-1", "prod 1/1 Serving"], 40)
    assert page.texts(".cell")[:2] == ["↩ Rolled back", "✓ Available"]
    assert (page.texts("img"), page.errors()) == ([], [])


def test_a_team_is_told_what_it_cannot_see_and_reads_its_own_log(fleet, page, visit, team_placement, name):
    team_placement(deployment("web", name, "example.invalid/app:always-fail"), on=["member-1"])
    fleet.hub.apply(manifest("v1", "ServiceAccount", "viewer", name))
    role = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "view"}
    subjects = [{"kind": "ServiceAccount", "name": "viewer", "namespace": name}]
    fleet.hub.apply(manifest(f"{RBAC}/v1", "RoleBinding", "viewer", name, roleRef=role, subjects=subjects))
    visit(fleet.hub.as_service_account(name, "viewer").kubeconfig)
    assert page.text("#summary") == "0 of 1 placement ready · clusters are not visible"
    assert page.text("#cards") == "Clusters are not visible to your account."
    eventually(lambda: page.texts(".cluster") == ["member-1"], 30)
    page.click(cell(f"{name}/web", "member-1"))
    eventually(lambda: "fatal: simulated failure" in page.text("#member .log"), 40)
    eventually(lambda: "CrashLoopBackOff" in page.text("#member table"), 30)
    assert "fatal: simulated failure" in run_in_a_new_shell(page.text("#member .command code"))


def test_a_silent_agent_or_hub_is_a_warning_and_nothing_of_theirs_is_green(fleet, page, visit, name):
    visit()
    fleet.place(name, config_map("flags", name), on=BOTH)
    eventually(lambda: page.texts(".cell")[:2] == ["✓ Available"] * 2)
    fleet.agent("member-2").pause()
    # This only shortens the wait for a missed heartbeat. The hub waits 40 s before it says anything.
    fleet.hub.patch(
        "Lease", "pennant-heartbeat", {"spec": {"leaseDurationSeconds": 1}}, "pennant-cluster-member-2"
    )
    eventually(lambda: page.texts(".cell")[:2] == ["✓ Available", "? Unknown"])
    assert "No heartbeat from member-2" in page.text("#warning")
    assert page.texts('#grid .badge, #grid .count, [aria-label="member-2"] h3 + .badge') == [
        "Unknown",
        "1 / 2",
        "Unknown",
    ]

    fleet.hub_daemon.stop()
    eventually(lambda: "pennant-hub has not run" in page.text("#alert"))
    assert (page.text("#link"), page.texts("main .good")) == ("Out of date", [])
    assert "No heartbeat from member-2" in page.text("#warning")
    fleet.agent("member-2").resume()
    fleet.hub_daemon.start()
    eventually(lambda: page.texts(".cell")[:2] == ["✓ Available"] * 2 and not page.text("#warning"), 40)
    assert page.text("#link") == "Live"


def test_many_long_names_are_paged_and_whole_and_a_lost_hub_is_shown(fleet, page, visit, name):
    extra = [f"{name}-production-europe-west-{number}" for number in range(1, 10)]
    with Proxy(fleet.hub) as proxy:
        server = visit(proxy.kubeconfig())
        fleet.hub.apply(*(manifest("pennant.dev/v1beta1", "MemberCluster", each) for each in extra))
        try:
            fleet.place(name, config_map("flags", name), on=["member-3"])
            for width, layout in ((2200, "✓ Available"), (1280, "✓")):
                page.resize(width, 900)
                eventually(lambda layout=layout: layout in page.texts(".cell"))
                assert set(extra) <= set(page.texts(".cluster"))
                assert page.unreadable(".cluster span") == []
            page.resize(790, 900)
            eventually(
                lambda: page.texts(".cell")[:2] == ["✓", "·"] and "1\u2013" in page.text("#column-pager")
            )
            page.press(*[Keys.TAB] * 4, Keys.END, Keys.RIGHT)
            assert "clusters 1\u2013" not in page.text("#column-pager")
            assert page.focus.endswith("not placed")
            page.press("/", extra[0])
            assert page.texts("#cards h3") == [extra[0]]
        finally:
            for each in extra:
                fleet.hub.delete("MemberCluster", each)

        proxy.down()
        eventually(lambda: page.text("#alert").startswith("Lost the hub"))
        assert page.text("#link") == "Out of date"
        proxy.up()
        eventually(lambda: page.text("#link") == "Live" and not page.text("#alert"))
        interrupt(server)
        eventually(lambda: "Start it again" in page.text("#alert"))
