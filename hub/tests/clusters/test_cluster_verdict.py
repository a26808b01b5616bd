import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennant_common.api import names
from pennant_common.api.cluster import Taint
from pennant_common.api.conditions import condition, find, timestamp
from pennant_common.api.membership import Invitation, MembershipOrder, Refusal
from pennant_common.protocol.joining import join_account
from pennant_hub.clusters.conditions import Evidence, conditions_of, taints_of
from pennant_hub.clusters.liveness import Pulse
from pennant_hub.clusters.membership_work import Exchange
from pennant_hub.clusters.report import Report
from pennant_hub.clusters.view import view_of

NOW = 1_900_000_000.0
HEALTHY, FAILING = Report("id", True), Report("id", False, "/readyz fails: etcd")
JOINED = condition("Joined", True, "AgentJoined")
WAS_READY = condition("Ready", True, "ClusterReady")
WAS_SILENT = condition("Ready", None, "Unreachable")
PINNED = {"identity": {"clusterID": "id", "publicKey": "key"}}
DELETED = {"deletionTimestamp": timestamp(NOW), "finalizers": [names.FINALIZER]}


def judge(pulse=Pulse.HEARD, report=HEALTHY, before=(JOINED,), spec=PINNED, metadata=None, **exchanged):
    stored = {"metadata": {"name": "a", **(metadata or {})}, "spec": spec, "status": {"conditions": before}}
    exchange = Exchange("a", report=report, **exchanged)
    return conditions_of(Evidence(view_of(stored), exchange, False, pulse, 40, NOW))


def state(conditions, type_="Ready"):
    found = find(conditions, type_)
    return found["status"], found["reason"]


@pytest.mark.parametrize(
    ("pulse", "report", "expected", "taints"),
    [
        (Pulse.HEARD, HEALTHY, ("True", "ClusterReady"), []),
        (Pulse.HEARD, FAILING, ("False", "ClusterNotReady"), [names.TAINT_NOT_READY]),
        (Pulse.HEARD, None, ("Unknown", "WaitingForReport"), []),
        (Pulse.HEARD, Report("another-cluster", True), ("Unknown", "WaitingForReport"), []),
        (Pulse.SILENT, HEALTHY, ("Unknown", "Unreachable"), [names.TAINT_UNREACHABLE]),
        (Pulse.SILENT, FAILING, ("Unknown", "Unreachable"), [names.TAINT_UNREACHABLE]),
        (
            Pulse.SILENT,
            Report("id", True, "", NOW - 1),
            ("Unknown", "CredentialExpired"),
            [names.TAINT_UNREACHABLE],
        ),
        (Pulse.EXCUSED, HEALTHY, ("Unknown", "WaitingForHeartbeat"), []),
    ],
)
def test_ready_needs_a_heartbeat_and_a_healthy_report(pulse, report, expected, taints):
    conditions = judge(pulse, report)

    assert state(conditions) == expected
    assert [taint.key for taint in taints_of((), conditions, NOW)] == taints


@pytest.mark.parametrize("before", [WAS_READY, WAS_SILENT])
def test_the_last_verdict_stands_until_the_hub_has_listened(before):
    assert state(judge(Pulse.EXCUSED, before=(JOINED, before))) == state([before])


@pytest.mark.parametrize(
    ("spec", "reason"), [({}, "NotInvited"), (PINNED | {"joinRequest": {"id": "x"}}, "WaitingForAgent")]
)
def test_a_report_does_not_make_a_cluster_joined(spec, reason):
    conditions = judge(before=(), spec=spec)

    assert state(conditions, "Joined") == ("False", reason)
    assert state(conditions) == ("Unknown", "NotJoined")


@pytest.mark.parametrize(
    ("pulse", "blockers", "named"), [(Pulse.SILENT, None, "silent"), (Pulse.HEARD, ("Job a/b",), "Job a/b")]
)
def test_a_blocked_leave_names_the_blocker_and_the_way_out(pulse, blockers, named):
    stalled = find(judge(pulse, metadata=DELETED, blockers=blockers), "Stalled")

    assert stalled["status"] == "True"
    assert named in stalled["message"] and "pennant leave a --force" in stalled["message"]


@pytest.mark.parametrize(("request_id", "stalled"), [("first", "True"), ("second", "False")])
def test_a_refusal_does_not_outlive_its_join(request_id, stalled):
    refusal = Refusal(key="key", message="no")
    invitation = Invitation(account=join_account("first"), expires=timestamp(NOW), refusal=refusal)
    order = MembershipOrder(state="Join", invitation=invitation)

    conditions = judge(spec={"joinRequest": {"id": request_id}}, order=order)

    assert find(conditions, "Stalled")["status"] == stalled


TAINTS = st.builds(
    Taint,
    key=st.sampled_from(["gpu", names.TAINT_CORDONED, names.TAINT_UNREACHABLE, names.TAINT_NOT_READY]),
    effect=st.sampled_from(["NoSchedule", "NoExecute"]),
)


@given(st.lists(TAINTS, max_size=5), st.sampled_from(Pulse), st.sampled_from([HEALTHY, FAILING]))
def test_taints_settle_at_once_and_a_users_own_stay(taints, pulse, report):
    def own(some):
        health = [(key, "NoSchedule") for key in (names.TAINT_UNREACHABLE, names.TAINT_NOT_READY)]
        return [(taint.key, taint.effect) for taint in some if (taint.key, taint.effect) not in health]

    conditions = judge(pulse, report)

    after = taints_of(tuple(taints), conditions, NOW)

    assert own(after) == own(taints)
    assert all(taint.time_added for taint in after if taint.effect == "NoExecute")
    assert taints_of(after, conditions, NOW + 60) == after


@pytest.mark.parametrize(
    ("can_recover", "fix"), [(False, "--member-kubeconfig FILE` again"), (True, "by itself")]
)
def test_an_expired_token_calls_for_a_join_only_without_a_recovery_token(can_recover, fix):
    report = Report("id", True, "", NOW - 1, has_recovery_token=can_recover)
    assert fix in find(judge(Pulse.SILENT, report), "Ready")["message"]
