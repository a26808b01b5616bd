import shutil

import pytest
import yaml

from e2e.support import commands
from e2e.tools.queries import RULE_FILES, queries

HUB = 'job="pennant-hub"'
DAY = 86400


def not_ready(state, reason, namespace="shop"):
    return (
        f'pennant_placement_not_ready{{namespace="{namespace}",name="web",state="{state}",reason="{reason}"}}'
    )


# Alert: its series, then their values in each minute when all is well, and when it should fire.
CASES = {
    "PennantHubDown": [(f"up{{{HUB}}}", "1x70", "0x70")],
    "PennantHubHasNoLeader": [
        (f'leader_election_master_status{{{HUB},pod="a"}}', "1x70", "0x70"),
        (f'leader_election_master_status{{{HUB},pod="b"}}', "0x70", "0x70"),
    ],
    "PennantHubCannotWatch": [(f"pennant_failing_watches{{{HUB}}}", "0x70", "1x70")],
    "PennantHubReconcilesFail": [
        (f'controller_runtime_reconcile_total{{{HUB},controller="c"}}', "0+10x70", "0+10x70"),
        (f'controller_runtime_reconcile_errors_total{{{HUB},controller="c"}}', "0+1x70", "0+9x70"),
    ],
    "PennantClusterNotReady": [('pennant_cluster_ready{cluster="a"}', "1x67 0x3", "0x70")],
    "PennantCredentialExpiresSoon": [
        (
            'pennant_cluster_credential_expiry_timestamp_seconds{cluster="a"}',
            f"{DAY * 3 // 4}x70",
            f"{DAY // 6}x70",
        ),
        ('pennant_cluster_credential_lifetime_seconds{cluster="a"}', f"{DAY}x70", f"{DAY}x70"),
    ],
    "PennantPlacementFailing": [
        (not_ready("failing", "NotAvailable"), "_x67 1x2", "1x70"),
        (not_ready("progressing", "NotAvailable"), "1x70", "1x70"),
    ],
    "PennantPlacementsStalled": [(not_ready("stalled", "HookFailed"), "_x70", "1x70")],
    "PennantRolloutRolledBack": [(not_ready("stalled", "RolledBack"), "_x70", "1x70")],
    "PennantApprovalPending": [(not_ready("progressing", "NeedsApproval"), "_x50 1x20", "1x70")],
    "PennantPlacementsUnlisted": [("pennant_placements_unlisted", "0x70", "3x70")],
    "PennantDeliverySlow": [
        ('pennant_delivery_seconds_bucket{le="30.0"}', "0+10x70", "0+5x70"),
        ('pennant_delivery_seconds_bucket{le="60.0"}', "0+10x70", "0+10x70"),
        ('pennant_delivery_seconds_bucket{le="+Inf"}', "0+10x70", "0+10x70"),
    ],
    "PennantDrift": [("pennant_drifted_clusters", "0x70", "1x70")],
    "PennantAgentDown": [('up{job="pennant-agent"}', "1x70", "_x70")],
    "PennantAgentLostHub": [("pennant_agent_hub_connected", "1x70", "0x70")],
    "PennantAgentObjectsFail": [('pennant_agent_objects{state="failed"}', "0x70", "1x70")],
}


@pytest.fixture
def promtool():
    path = shutil.which("promtool")
    assert path, "promtool is not on PATH; run .ci/install-extras"
    return lambda *arguments: commands.run(path, *arguments)


def test_the_rules_and_grafanas_queries_are_valid(promtool, tmp_path):
    rules = [{"record": f"query:{index}", "expr": query} for index, (query, _) in enumerate(queries())]
    (tmp_path / "all.yaml").write_text(yaml.dump({"groups": [{"name": "all", "rules": rules}]}))
    assert promtool("check", "rules", *RULE_FILES, tmp_path / "all.yaml").stdout.count("SUCCESS") == 3


def test_each_alert_fires_for_its_fault_and_not_when_all_is_well(promtool, tmp_path):
    shipped = [
        rule["alert"]
        for path in RULE_FILES
        for rule in yaml.safe_load(path.read_text())["groups"][0]["rules"]
    ]
    assert sorted(shipped) == sorted(CASES)

    def case(faulty):
        series = [
            {"series": name, "values": bad if alert == faulty else good}
            for alert, inputs in CASES.items()
            for name, good, bad in inputs
        ]
        firing = [{"labels": f'{{alertname="{faulty}"}}', "value": 1}] if faulty else []
        check = {"expr": 'count by (alertname) (ALERTS{alertstate="firing"})', "eval_time": "69m"}
        return {
            "interval": "1m",
            "input_series": series,
            "promql_expr_test": [check | {"exp_samples": firing}],
        }

    tests = {"rule_files": list(map(str, RULE_FILES)), "tests": [case(alert) for alert in [None, *CASES]]}
    (tmp_path / "tests.yaml").write_text(yaml.dump(tests))
    assert "SUCCESS" in promtool("test", "rules", tmp_path / "tests.yaml").stdout


def test_a_failed_rollout_alerts_within_five_minutes_and_names_its_placement(promtool, tmp_path):
    def case(series, alert, labels, summary, command):
        said = {"summary": summary, "description": f"Run `pennant explain {command}`."}
        expected = {"exp_labels": {"severity": "warning", "name": "web", **labels}, "exp_annotations": said}
        return {
            "interval": "30s",
            "input_series": [{"series": name, "values": values} for name, values in series.items()],
            "alert_rule_test": [{"eval_time": "5m", "alertname": alert, "exp_alerts": [expected]}],
        }

    # Each fails at 0:00, and is first scraped at 0:30.
    changes_reason = {
        not_ready("failing", "NotAvailable"): "_ 1x3 stale",
        not_ready("failing", "ApplyFailed"): "_x5 1x9",
    }
    stalls_late = {
        not_ready("failing", "NotAvailable", ""): "_ 1x5 stale",
        not_ready("stalled", "HookFailed", ""): "_x7 1x9",
    }
    tests = [
        case(
            changes_reason,
            "PennantPlacementFailing",
            {"namespace": "shop"},
            "shop/web is failing on a cluster.",
            "web -n shop",
        ),
        case(
            stalls_late,
            "PennantPlacementsStalled",
            {"reason": "HookFailed"},
            "web is Stalled with HookFailed.",
            "web",
        ),
    ]
    (tmp_path / "tests.yaml").write_text(yaml.dump({"rule_files": [str(RULE_FILES[0])], "tests": tests}))
    assert "SUCCESS" in promtool("test", "rules", tmp_path / "tests.yaml").stdout
