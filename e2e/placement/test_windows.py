"""Windows of a placement. Those of a MemberCluster are tested with a team, in e2e/tenancy."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

from e2e.placement.support import AT_ONCE, edit, matching, remove, rows, status_of, wait_for
from e2e.support.objects import CRP, condition, config_map
from e2e.support.waiting import eventually

EXAMPLE = Path(__file__).parents[2] / "examples" / "windows" / "nightly.yaml"


def values(fleet, name):
    return [member.get("ConfigMap", "flags", name)["data"]["key"] for member in fleet.members]


def test_a_change_waits_for_its_window_while_repairs_and_rollbacks_go_on(
    fleet, name, change_cluster, tmp_path
):
    tokyo = datetime.now(ZoneInfo("Asia/Tokyo")) + timedelta(hours=3)
    opens = f"{tokyo.astimezone(UTC):%Y-%m-%dT%H}:00:00Z"
    window = {"schedule": f"0 {tokyo.hour} * * *", "durationMinutes": 30}
    change_cluster("member-2", {name: "night"}, timeZone="Asia/Tokyo")
    fleet.place(name, config_map("flags", name, {"key": "1"}), strategy=AT_ONCE)
    edit(fleet, name, strategy={"windows": [window | matching({name: "night"})]})
    wait_for(fleet, name, "Available")

    (change := tmp_path / "flags.json").write_text(json.dumps(config_map("flags", name, {"key": "2"})))
    assert (
        f"wait for the window of member-2, which opens at {opens}"
        in fleet.pennant("plan", "-f", change).stdout
    )
    fleet.kubectl("apply", "-f", change)
    status = wait_for(fleet, name, "WindowClosed", opens, revision=1)
    assert status["nextWindow"] == opens and condition(status, "Stalled")["status"] == "False"
    assert values(fleet, name) == ["2", "1", "2"] and "Asia/Tokyo" in rows(fleet, name)["member-2"]["message"]
    for command in (["status"], ["explain"], ["rollout", "status", "--timeout=3s"]):
        shown = fleet.pennant(*command, name, check=False)
        assert opens in shown.stdout + shown.stderr

    fleet.member("member-2").delete("ConfigMap", "flags", name)
    eventually(lambda: fleet.member("member-2").get("ConfigMap", "flags", name))
    assert values(fleet, name) == ["2", "1", "2"]

    assert "data.key: 1 -> 2" in fleet.pennant("approve", name).stdout
    wait_for(fleet, name, "Available", revision=1)
    assert "Approved by sandbox-admin" in fleet.pennant("rollout", "history", name).stdout
    fleet.pennant("rollout", "undo", name)
    wait_for(fleet, name, "Available", revision=0)
    assert values(fleet, name) == ["1", "1", "1"]

    fleet.hub.apply(config_map("flags", name, {"key": "3"}))
    eventually(lambda: status_of(fleet, name)["rollout"]["latestRevision"] == 2)
    edit(fleet, name, strategy={"revision": None})
    wait_for(fleet, name, "WindowClosed", revision=2)
    change_cluster("member-2", timeZone="Asia/Tokio")
    wait_for(
        fleet,
        name,
        "InvalidWindow",
        "member-2: its MemberCluster's spec.timeZone: the time zone 'Asia/Tokio'",
    )
    assert values(fleet, name)[1] == "1"
    change_cluster("member-2", timeZone="Asia/Tokyo")
    edit(fleet, name, strategy={"windows": [{"schedule": "* * * * *", "durationMinutes": 5}]})
    wait_for(fleet, name, "Available", revision=2)
    remove(fleet, name)


def test_the_example_waits_for_the_night_or_for_an_approval(fleet):
    def is_ready():
        reason = condition(fleet.hub.get(CRP, "nightly"), "Ready")["reason"]
        if reason == "WindowClosed":
            fleet.pennant("approve", "nightly", check=False)
        return reason == "Available"

    fleet.kubectl("apply", "-f", EXAMPLE)
    eventually(is_ready, 40)
    assert all(member.get("ConfigMap", "flags", "nightly") for member in fleet.members)
    remove(fleet, "nightly")
