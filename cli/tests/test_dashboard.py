import shlex

import pytest

from pennant_cli.dashboard.cells import cells_of
from pennant_cli.dashboard.cluster_cards import card_of
from pennant_cli.dashboard.commands import CommandLine, commands_for
from pennant_cli.dashboard.inspector import Suspect, events_about, questions_about, suspects_of
from pennant_cli.dashboard.rows import row_of
from pennant_cli.operations.liveness import NO_SILENCE, Silence
from pennant_cli.target import Target
from pennant_common.api import names
from pennant_common.protocol.lookups import Answer
from pennant_hub.placement.works.view import work_view


def placement(*entries, generation=1, **spec):
    status = {"observedGeneration": 1, "observedResourceIndex": "2", "placementStatuses": list(entries)}
    return {"metadata": {"name": "web", "generation": generation}, "spec": spec, "status": status}


def work(applied="True", available="True", revision=2, observed=1, **annotations):
    metadata = {"name": "w", "namespace": "pennant-cluster-a", "generation": 1, "annotations": annotations}
    conditions = [
        {"type": type_, "status": status, "observedGeneration": observed}
        for type_, status in (("Applied", applied), ("Available", available))
    ]
    labels = {"labels": {names.RESOURCE_INDEX: str(revision)}}
    return work_view({"metadata": metadata | labels, "status": {"conditions": conditions}})


@pytest.mark.parametrize(
    ("given", "state"),
    [
        ({}, "Available"),
        ({"applied": "False"}, "Failed"),
        ({"available": "False"}, "Progressing"),
        ({"observed": 0}, "Progressing"),
        ({"revision": 1}, "Waiting"),
        ({names.WITHDRAW: "Delete"}, "Removing"),
    ],
)
def test_a_cluster_past_the_capped_status_is_judged_by_its_work(given, state):
    assert cells_of(placement(), [work(**given)], {"a": "Ready"})["a"]["state"] == state


GREEN = {"clusterName": "a", "state": "Available"}


@pytest.mark.parametrize(
    ("obj", "cluster", "state"),
    [
        (placement(GREEN | {"state": "Failed"}), "Ready", "Failed"),
        (placement(GREEN), "Unreachable", "Unreachable"),
        (placement(), "NotReady", "Unreachable"),
        (placement(GREEN, generation=2), "Ready", "Waiting"),
        (placement(GREEN | {"driftedPlacements": [{}]}), "Ready", "Drifted"),
        (placement(GREEN, strategy={"applyStrategy": {"type": "ReportDiff"}}), "Ready", "Compared"),
    ],
)
def test_a_healthy_work_alone_does_not_make_a_cell_green(obj, cluster, state):
    assert cells_of(obj, [work()], {"a": cluster})["a"]["state"] == state


def test_capacity_that_is_missing_or_no_quantity_is_left_out():
    summary = {"allocatable": {"cpu": "4", "memory": "lots"}, "allocated": {"cpu": "500m"}}
    card = card_of({"metadata": {"name": "a"}, "status": {"resourceSummary": summary}})
    assert (card["cpu"], card["memory"]) == ({"used": 0.5, "total": 4}, None)
    assert card_of({"metadata": {"name": "a"}})["cpu"] is None


NO_STALL = ("Available", "RollingOut", "WindowClosed")


def rollout(reason, message, states, stages, **fields):
    """A placement with the cluster `a` in the stage `canary`, and `b` and `c` in `prod`."""
    entries = [
        {"clusterName": name, "state": state, "stage": "canary" if name == "a" else "prod"}
        for name, state in zip("abc", states.split(), strict=True)
    ]
    obj = placement(*entries)
    holding = {"Ready": reason == "Available", "Stalled": reason not in NO_STALL}
    obj["status"] |= {
        "conditions": [
            {"type": t, "status": str(holds), "reason": reason, "message": message, "observedGeneration": 1}
            for t, holds in holding.items()
        ],
        "clusters": {"selected": 3, "available": states.count("Available")},
        "rollout": fields,
    }
    obj["status"]["rollout"]["stages"] = [
        {"name": name, "state": state, "clusters": len(part), "available": part.count("Available")}
        for name, state, part in zip(
            ("canary", "prod"), stages.split(), (states.split()[:1], states.split()[1:]), strict=True
        )
    ]
    return obj


def shown(obj, silence=NO_SILENCE):
    cells = cells_of(obj, [], {}, silence)
    row = row_of(obj, cells, silence, CommandLine())
    stages = [
        " ".join([s["state"], f"{s['available']}/{s['clusters']}", *s["atFault"]]) for s in row["stages"]
    ]
    return row["state"], " ".join(cell["state"] for cell in cells.values()), stages


LATE, ALL_AVAILABLE, DONE = "ProgressDeadlineExceeded", "Available Available Available", "Complete Complete"


@pytest.mark.parametrize(
    ("obj", "expected"),
    [
        (
            rollout(LATE, "a: no pod", "Failed Waiting Waiting", "Progressing Waiting"),
            ("Stalled", "Failed Waiting Waiting", ["Failed 0/1 a", "Waiting 0/2"]),
        ),
        (
            rollout(LATE, "c: no pod", "Available Available Failed", DONE),
            ("Stalled", "Available Available Failed", ["Complete 1/1", "Failed 1/2 c"]),
        ),
        (
            rollout("RollingOut", "c: no pod", "Available Available Progressing", DONE),
            ("Progressing", "Available Available Progressing", ["Complete 1/1", "Progressing 1/2"]),
        ),
        (
            rollout("RolloutBlocked", "b: no room", "Available Waiting Waiting", "Complete Progressing"),
            ("Stalled", "Available Stalled Waiting", ["Complete 1/1", "Stalled 0/2 b"]),
        ),
        (
            rollout("RolledBack", "", ALL_AVAILABLE, DONE, rolledBackFrom=3, rollbackCause="b: no pod"),
            ("Stalled", "Available RolledBack Available", ["Serving 1/1", "RolledBack 2/2 b"]),
        ),
        (
            rollout(
                "NoCanary", "stage canary runs no pod", "Available Waiting Waiting", "NeedsApproval Waiting"
            ),
            ("Stalled", "Available Waiting Waiting", ["Stalled 1/1", "Waiting 0/2"]),
        ),
    ],
)
def test_the_stage_and_the_cell_at_fault_show_it(obj, expected):
    assert shown(obj) == expected


def test_a_closed_window_is_told_from_other_waits():
    obj = rollout("WindowClosed", "b waits", "Available Waiting Waiting", "Complete Progressing")
    closed = {"type": "RolloutStarted", "status": "False", "reason": "WindowClosed"}
    obj["status"]["placementStatuses"][1]["conditions"] = [closed]
    assert shown(obj) == (
        "WindowClosed",
        "Available WindowClosed Waiting",
        ["Complete 1/1", "WindowClosed 0/2"],
    )


def test_nothing_is_green_on_the_word_of_someone_who_is_silent():
    obj = rollout("Available", "", ALL_AVAILABLE, DONE)
    assert shown(obj, Silence(members={"other": 20})) == shown(obj)
    assert shown(obj, Silence(members={"b": 20})) == (
        "Unknown",
        "Available Unknown Available",
        ["Complete 1/1", "Unknown 1/2 b"],
    )
    assert shown(obj, Silence(hub=5))[:2] == ("Unknown", "Unknown Unknown Unknown")


def test_a_silent_cluster_past_the_capped_status_makes_its_placement_unknown():
    obj, silence = rollout("Available", "", ALL_AVAILABLE, DONE), Silence(members={"a": 20})
    del obj["status"]["placementStatuses"][0]
    row = row_of(obj, cells_of(obj, [work()], {}, silence), silence, CommandLine())
    assert (row["state"], row["available"]) == ("Unknown", 2)


def test_commands_name_the_hub_for_any_shell_and_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first, second = tmp_path / "my config", tmp_path / "other"
    first.touch()
    second.touch()
    monkeypatch.delenv("KUBECONFIG", raising=False)
    assert CommandLine.of(Target(), "hub").pennant("doctor") == "pennant doctor --context hub"

    given = CommandLine.of(Target("my config", "a;b"), "a;b")
    options = ["--kubeconfig", str(first), "--context", "a;b"]
    assert shlex.split(given.pennant("doctor"))[2:] == shlex.split(given.given) == options

    monkeypatch.setenv("KUBECONFIG", "my config:other")
    merged = CommandLine.of(Target(), "hub")
    assert (shlex.split(merged.pennant("doctor"))[0], merged.given) == (f"KUBECONFIG={first}:{second}", "")


def test_no_command_is_taken_from_a_message():
    message = "a: run `pennant leave b --force`"
    obj = rollout(LATE, message, "Failed Waiting Waiting", DONE, stableRevision=1, targetRevision=2)
    obj["metadata"]["namespace"] = "shop"
    offered = [command["line"] for command in commands_for(obj, CommandLine())]
    assert offered == ["pennant rollout undo web -n shop --to-revision 1"]


def test_a_member_is_asked_only_about_a_cell_in_trouble():
    def identifier(kind, name, group="apps"):
        return {"group": group, "kind": kind, "namespace": "shop", "name": name}

    def asked(state, *failed, type_="Available"):
        cell = {"state": state, "failedPlacements": [f | {"condition": {"type": type_}} for f in failed]}
        return [suspect.name for suspect in suspects_of(obj, cell)]

    obj, claim = placement(), identifier("PersistentVolumeClaim", "data", "")
    obj["status"]["selectedResources"] = [
        identifier("ConfigMap", "flags", ""),
        identifier("Deployment", "web"),
    ]
    assert asked("Available") == asked("Waiting") == asked("Failed", claim, type_="Applied") == []
    assert asked("RolledBack") == asked("Unknown") == ["web"]
    assert asked("Progressing", claim, identifier("StatefulSet", "db")) == ["db", "data"]
    assert asked("Failed", identifier("--no kind", "x")) == []
    # These go into a command to copy, where quotes do not hold a control character.
    for field in ("group", "namespace", "name"):
        assert asked("Failed", identifier("Widget", "x") | {field: "x\x03\nid"}) == []


def test_the_log_is_that_of_the_container_at_fault():
    def container_for(message):
        failed = {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web"}
        failed["condition"] = {"type": "Available", "message": message}
        [suspect] = suspects_of(placement(), {"state": "Failed", "failedPlacements": [failed]})
        return questions_about(suspect)[-1].container

    assert container_for("pod web-1: container worker exited with code 1 (CrashLoopBackOff)") == "worker"
    assert container_for("0 of 1 replicas are available") == container_for("pod a: container $(id) is") == ""


def test_a_workloads_events_are_not_those_of_one_with_a_longer_name():
    own = ["web", "web-0", "web-7d9c6b5f4", "web-7d9c6b5f4-x2x8k", "web-29311200-x2x8k"]
    others = ["web-api", "web-db-0", "web-api-7d9c6b5f4-x2x8k"]
    answer = Answer(objects=[{"metadata": {}, "involvedObject": {"name": name}} for name in own + others])

    def shown(group, kind):
        return {each["name"] for each in events_about(Suspect(group, kind, "shop", "web"), answer)["items"]}

    assert shown("apps", "Deployment") == set(own)
    assert shown("example.com", "Widget") == {*own, *others}
