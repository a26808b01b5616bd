import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pennant_common.api.cluster import MemberClusterStatus
from pennant_common.runtime.clock import ManualClock
from pennant_hub.clusters.membership_work import exchange_of
from pennant_hub.clusters.rate_limit import ReportSpacing
from pennant_hub.clusters.report import MOST_KINDS


def answered(order="Join", **parts):
    metadata = {"name": "membership", "namespace": "pennant-cluster-a", "generation": 2}
    return exchange_of(
        {"metadata": metadata, "spec": {"membership": {"state": order}}, "status": {"membership": parts}}
    )


def facts(**report):
    return json.loads(answered(cluster=report).report.facts)


def apis(count):
    return [{"groupVersion": "a/v1", "resources": [{"name": "a", "kind": f"K{n}"} for n in range(count)]}]


def test_properties_are_derived_by_the_hub():
    summary = {
        "capacity": {"cpu": "5"},
        "allocatable": {"cpu": "4", "memory": "8Gi"},
        "available": {"cpu": "1"},
    }

    found = facts(nodeSummary={"totalNum": 3}, resourceSummary=summary, properties={"forged": "1"})

    assert {key.removeprefix("pennant.dev/"): value for key, value in found["properties"].items()} == {
        "node-count": "3",
        "total-cpu": "5",
        "allocatable-cpu": "4",
        "available-cpu": "1",
        "total-memory": "0",
        "allocatable-memory": "8Gi",
        "available-memory": "0",
    }


@pytest.mark.parametrize(
    "amount", ["-1", "1e999999999", "NaN", "9" * 5000, "0." + "0" * 5000 + "1", "lots"], ids=len
)
def test_an_absurd_quantity_is_dropped_alone(amount):
    found = facts(resourceSummary={"allocatable": {"cpu": amount, "memory": "1Gi"}})

    assert found["resourceSummary"] == {"allocatable": {"memory": "1Gi"}}


def test_a_flood_of_resource_names_does_not_push_out_cpu():
    many = {f"a.example/r{number}": "1" for number in range(5000)}

    kept = facts(resourceSummary={"allocatable": many | {"cpu": "4"}})["resourceSummary"]["allocatable"]

    assert len(kept) == 100 and kept["cpu"] == "4"


def test_too_many_kinds_count_as_not_reported():
    assert len(answered(cluster={"apiEnablements": apis(MOST_KINDS)}).report.apis.kinds) == MOST_KINDS
    assert answered(cluster={"apiEnablements": apis(MOST_KINDS + 1)}).report.apis is None


def test_a_malformed_answer_does_not_hide_the_order():
    exchange = answered(cluster={"healthy": "very"}, claim=[], departure=7)

    assert (exchange.order.state, exchange.report, exchange.claim) == ("Join", None, None)


@pytest.mark.parametrize(
    ("order", "generation", "expected"), [("Leave", 2, ()), ("Leave", 1, None), ("Join", 2, None)]
)
def test_a_departure_counts_only_as_the_answer_to_the_present_order(order, generation, expected):
    assert answered(order, departure={"observedGeneration": generation}).blockers == expected


TEXT = st.builds(lambda text, times: text * times, st.text(max_size=8), st.sampled_from([1, 20_000]))
NUMBER = st.integers(-(2**63), 2**63 - 1)
AMOUNTS = st.dictionaries(st.sampled_from(["cpu", "memory"]) | TEXT, TEXT | NUMBER, max_size=3)
REPORTS = st.fixed_dictionaries(
    {},
    optional={
        **dict.fromkeys(["message", "agentVersion", "kubernetesVersion", "credentialExpiry"], TEXT),
        "hubAuthorities": st.lists(TEXT, max_size=3),
        "nodeSummary": st.fixed_dictionaries({"totalNum": NUMBER, "readyNum": NUMBER}),
        "resourceSummary": st.fixed_dictionaries({"allocatable": AMOUNTS, "available": AMOUNTS}),
        "orphans": st.lists(
            st.fixed_dictionaries({"kind": TEXT, "name": TEXT, "placement": TEXT}), max_size=2
        ),
    },
)


@given(REPORTS)
def test_any_report_gives_a_small_valid_status_in_plain_text(said):
    report = answered(cluster=said).report

    status = MemberClusterStatus.parse(json.loads(report.facts))

    assert len(report.facts) < 10_000 and len(report.message) <= 300
    texts = [report.message, status.agent_version, status.kubernetes_version, *(status.hub_authorities or ())]
    texts += [
        text for orphan in status.orphans or () for text in (orphan.kind, orphan.name, orphan.placement)
    ]
    assert all(text.isprintable() for text in texts if text)
    assert not status.node_summary or 0 <= status.node_summary.ready_num <= status.node_summary.total_num


def test_a_flood_of_reports_is_taken_in_once_a_second():
    clock = ManualClock()
    spacing = ReportSpacing(clock)
    first, second, third = (answered(cluster={"message": text}).report for text in "abc")

    assert spacing.take("a", None) == (None, None)
    assert spacing.take("a", first) == (first, None)
    clock.advance(0.25)
    assert spacing.take("a", second) == (first, 0.75)
    assert spacing.take("b", second) == (second, None)
    clock.advance(0.75)
    assert spacing.take("a", third) == (third, None)


ROW = {"count": 1, "free": [1000, 10]}


@pytest.mark.parametrize(
    "group",
    [
        {"nodes": [ROW] * 65},
        {"nodes": [{"count": 1, "free": [1000]}]},
        {"nodes": [{"count": -1, "free": [1000, 10]}]},
        {"nodes": [{"count": 1, "free": [2**62, 10]}]},
        {"nodes": [ROW], "taints": [{"key": "a", "effect": "NoSchedule"}] * 9},
        {"nodes": [ROW], "taints": [{"key": "\x1b[2J", "effect": "NoSchedule"}]},
        {"nodes": [ROW], "labels": {f"key-{number}": "v" * 63 for number in range(1000)}},
    ],
)
def test_a_summary_of_nodes_that_breaks_a_bound_counts_as_no_room(group):
    def kept(*groups):
        summary = {"resources": ["cpu", "pods"], "groups": list(groups)}
        return facts(resourceSummary={"byNode": summary})["resourceSummary"]["byNode"]["groups"]

    assert kept({"nodes": [ROW]}) == [{"nodes": [ROW]}]
    assert kept(group) == []


def test_unschedulable_pods_are_bounded():
    said = {"\x1b": 1, "Deployment/a/none": -1} | {f"Deployment/a/b{number}": 1 for number in range(500)}
    kept = facts(resourceSummary={"unschedulable": said})["resourceSummary"]["unschedulable"]
    assert set(kept) == {f"Deployment/a/b{number}" for number in range(98)}


def test_a_members_own_properties_cannot_shadow_pennants_and_a_bad_one_is_named():
    reserved = ["pennant.dev/node-count", "pennant.dev/new", "resources.kubernetes-fleet.io/total-cpu"]
    said = dict.fromkeys(reserved, "99") | {"cost.example.com": "0.25", "tier": "gold", "\x1bx": "1"}
    found = facts(nodeSummary={"totalNum": 3}, ownProperties=said)
    assert (found["properties"]["pennant.dev/node-count"], found["properties"]["cost.example.com"]) == (
        "3",
        "0.25",
    )
    assert len(found["properties"]) == 8
    assert found["ignoredProperties"].keys() == {*reserved, "tier", "?x"}
    assert len(facts(ownProperties={f"p{number}": "1" for number in range(5000)})["properties"]) == 50
