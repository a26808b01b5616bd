import asyncio

import pytest

from pennant_cli.doctor.checks import as_lines
from pennant_cli.doctor.hub_state import Finding, HubState
from pennant_cli.doctor.leftovers import deletions
from pennant_cli.doctor.members import heartbeats, judge_credential, virtual_clusters
from pennant_cli.operations.leases import is_held, renewed_at
from pennant_common.api.conditions import timestamp

DAY = 86400


@pytest.mark.parametrize(
    ("lifetime", "left", "level"),
    [(30 * DAY, 23 * DAY, None), (30 * DAY, 5 * DAY, "warning"), (600, 450, None), (600, -1, "error")],
)
def test_a_token_is_judged_by_its_own_lifetime(lifetime, left, level):
    cluster = {
        "metadata": {"name": "a"},
        "status": {"credentialExpiry": timestamp(lifetime), "hasRecoveryToken": True},
    }
    issued = {"issued": timestamp(0), "expires": timestamp(lifetime)}
    finding = judge_credential(cluster, issued, lifetime - left)
    assert (finding and finding.level) == level


@pytest.mark.parametrize(
    ("can_recover", "now", "fix"),
    [
        (False, 600, "delete secret pennant-recovery"),
        (False, 2 * DAY, "pennant join"),
        (True, 2 * DAY, "renews itself"),
    ],
)
def test_the_fix_depends_on_the_recovery_token(can_recover, now, fix):
    status = {"credentialExpiry": timestamp(DAY), "hasRecoveryToken": can_recover}
    issued = {"issued": timestamp(0), "expires": timestamp(DAY)}
    assert fix in judge_credential({"metadata": {"name": "a"}, "status": status}, issued, now).fix


@pytest.mark.parametrize(
    ("holder", "now", "held"), [("a", 1010, True), ("a", 1100, False), ("", 1010, False)]
)
def test_a_lease_is_judged_by_the_servers_record_of_its_last_write(holder, now, held):
    metadata = {"creationTimestamp": timestamp(0), "managedFields": [{"time": timestamp(1000)}]}
    spec = {"holderIdentity": holder, "leaseDurationSeconds": 30, "renewTime": timestamp(9999)}
    assert is_held({"metadata": metadata, "spec": spec}, now) is held


@pytest.mark.parametrize(
    ("renewed", "seconds"), [(timestamp(500), 500), (None, 7), ("0000-01-01T00:00:00Z", 7)]
)
def test_without_that_record_the_holders_word_counts(renewed, seconds):
    assert (
        renewed_at({"metadata": {"creationTimestamp": timestamp(7)}, "spec": {"renewTime": renewed}})
        == seconds
    )


def findings(check, obj):
    class Listed(HubState):
        async def all(self, kind, **_):
            return [obj] if kind.kind == obj["kind"] else []

    async def run():
        return [finding async for finding in check(Listed(None, stuck_after=300, patience=1, now=1000))]

    return asyncio.run(run())


def stalled(kind, **metadata):
    conditions = [{"type": t, "status": "True", "message": "no host"} for t in ("Joined", "Ready", "Stalled")]
    spec = {"hosted": {"hostingCluster": "h"}}
    return {
        "kind": kind,
        "metadata": {"name": "a", **metadata},
        "spec": spec,
        "status": {"conditions": conditions},
    }


def test_a_stall_is_found_even_while_the_cluster_is_ready():
    (hosted,) = findings(heartbeats, stalled("MemberCluster"))
    (virtual,) = findings(virtual_clusters, stalled("VirtualCluster", namespace="team"))
    assert (hosted.message, virtual.message) == ("no host", "no host")
    assert "pennant import a --hosted-on h --member-kubeconfig" in hosted.fix


def test_a_stuck_hosted_cluster_is_not_blamed_on_a_strangers_finalizer():
    cluster = stalled(
        "MemberCluster", deletionTimestamp=timestamp(0), finalizers=["pennant.dev/hosted-import"]
    )
    (finding,) = findings(deletions, cluster)
    assert finding.message.endswith("no host")
    assert "pennant leave a --force" in finding.fix


def test_a_long_report_is_cut_but_counted_and_reported_text_stays_text():
    report = {"RBAC": [], "Heartbeats": [Finding("error", f"c{n}", "\x1b[2J", "fix") for n in range(12)]}
    text = "\n".join(line.plain for line in as_lines(report, whole=False))
    assert text.startswith("✓ RBAC\n✗ Heartbeats\n    error: c0: \\x1b[2J\n      fix\n")
    assert text.endswith("and 2 more; -o wide lists all\n\nFound 12 errors, 0 warnings.")
