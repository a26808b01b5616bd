from pennant_common.api.placement_status import PendingApproval
from pennant_common.kube.objects import Key
from pennant_common.protocol.reasons import Why
from pennant_hub.placement.metrics import MOST_SERIES, NotReady
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.status.events import events_of
from pennant_hub.placement.status.summary import Summary


def test_past_the_cap_the_worst_and_earliest_keep_their_series():
    gauge = NotReady()
    for number in range(MOST_SERIES + 10):
        gauge.set(Key("", f"busy-{number}"), "progressing", "RollingOut")
    gauge.set(Key("", "busy-0"), "progressing", "NotAvailable")
    gauge.set(Key("shop", "web"), "stalled", "HookFailed")
    gauge.remove(Key("", "busy-1"))
    series, unlisted = gauge.collect()
    assert series.samples[0].labels == {
        "namespace": "shop",
        "name": "web",
        "state": "stalled",
        "reason": "HookFailed",
    }
    assert [sample.labels["name"] for sample in series.samples[1:3]] == ["busy-0", "busy-2"]
    assert (len(series.samples), unlisted.samples[0].value) == (MOST_SERIES, 10)


def reasons(problem, before, after=None, announced=()):
    return [event.why.reason for event in events_of(Summary(problem), before, after or {}, announced)]


def test_each_hold_makes_one_event():
    hold = Problem.held(PendingApproval(type="Removal", token="b", message="it would remove all"))
    stalled = {"conditions": [{"type": "Stalled", "status": "True", "reason": "RemovalHeld"}]}
    assert reasons(hold, {}) == ["RemovalHeld"]
    assert reasons(hold, stalled | {"pendingApprovals": [{"token": "a"}]}) == ["RemovalHeld"]
    assert reasons(hold, {"pendingApprovals": [{"token": "b"}]}) == []
    assert reasons(hold, {}, announced=["b"]) == []


def test_a_rollback_makes_one_event_whatever_stalls_in_between():
    back, status = Problem(Why("RolledBack", ""), True), {"rollout": {"rolledBackFrom": 2}}
    assert reasons(back, {}, status) == ["RolledBack"]
    assert reasons(Problem(Why("InvalidSpec", ""), True), status, status) == ["InvalidSpec"]
    assert reasons(back, status, status) == []
