"""What the scheduler skips to save time never changes its answer."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hub.tests.placement.world import cluster
from pennant_common.api.policy import Policy, SpreadConstraint
from pennant_common.protocol.reasons import Why
from pennant_hub.placement.plan.schedule.filters import filter_for, refusal_of
from pennant_hub.placement.plan.schedule.request import Request
from pennant_hub.placement.plan.schedule.scheduler import schedule
from pennant_hub.placement.plan.schedule.spread import Rank, Spread
from pennant_hub.placement.revisions.pods import Need, pod_of
from pennant_hub.placement.tenancy.model import Tenancy

PICK = {"placementType": "PickN", "numberOfClusters": 3}
PROD = {"labelSelector": {"matchLabels": {"env": "prod"}}}
REQUIRED = {"requiredDuringSchedulingIgnoredDuringExecution": {"clusterSelectorTerms": [PROD]}}
TWO_CPUS = (Need("web", (pod_of({"containers": [{"resources": {"requests": {"cpu": "2"}}}]}),), 1),)


@pytest.mark.parametrize(
    ("reason", "policy", "fields"),
    [
        (None, {}, {}),
        ("NotAllowed", {}, {"tenancy": Tenancy(clusters=())}),
        ("Evicting", {}, {"evicting": {"a"}}),
        ("Rebalancing", {}, {"rebalancing": {"a"}}),
        ("Affinity", {"affinity": {"clusterAffinity": REQUIRED}}, {}),
        ("NoGroup", {"clusterGroups": [{"name": "prod", **PROD}]}, {}),
        ("Spread", {"topologySpreadConstraints": [{"topologyKey": "zone"}]}, {}),
        ("NoReadyNode", {}, {"has_pods": True}),
        ("NotReady", {"failover": {}}, {}),
        ("CopyFailed", {}, {"avoided": {"a": Why("CopyFailed", "")}}),
        ("OverrideFailed", {}, {"evicting": {"b"}, "renders": lambda _: False}),
        ("Capacity", {}, {"evicting": {"b"}, "demand": lambda _: TWO_CPUS}),
    ],
)
def test_a_filter_runs_as_soon_as_its_feature_is_used(reason, policy, fields):
    unwell = replace(cluster("a", cpu=1), ready=False, nodes_lost_at=1.0)
    new = Request("app", Policy.parse(PICK | policy), **fields)
    assert getattr(filter_for(new)(unwell), "reason", None) == reason
    for request in (new, replace(new, in_use={"a"}), replace(new, in_use={"a"}, sticky={"a"})):
        assert filter_for(request)(unwell) == refusal_of(request, unwell)


def picked_by_comparing_all(spread, ranks, pool, count):
    def key(each):
        tier, group, merit, tie = ranks[each.name]
        crowd = sum(other.labels["zone"] == each.labels["zone"] for other in picked)
        return tier, group, len(spread.broken_by(spread.domains(each))), merit, crowd, tie

    def is_allowed(each):
        return all(c.when_unsatisfiable != "DoNotSchedule" for c in spread.broken_by(spread.domains(each)))

    picked = []
    while len(picked) < count and (
        left := [each for each in pool if each not in picked and is_allowed(each)]
    ):
        picked.append(min(left, key=key))
        spread.add(picked[-1])
    return picked


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.sampled_from("xyz"), *[st.integers(0, n) for n in (1, 1, 2, 2)]), max_size=12),
    st.integers(0, 8),
    st.sampled_from(["DoNotSchedule", "ScheduleAnyway"]),
)
def test_a_late_penalty_picks_as_if_every_cluster_had_been_asked(rows, count, when):
    pool, ranks, final, penalties = [], {}, {}, {}
    for number, (zone, tier, group, merit, penalty) in enumerate(rows):
        pool.append(cluster(name := f"c{number}", zone=zone))
        ranks[name], penalties[name] = Rank(tier, group, (merit,), name.encode()), penalty
        final[name] = ranks[name]._replace(group=group + penalty)
    constraints = [SpreadConstraint.parse({"topologyKey": "zone", "whenUnsatisfiable": when})]
    picked = Spread(constraints, pool).pick(
        pool, count, lambda c: ranks[c.name], strict=True, penalty=lambda c: penalties[c.name]
    )
    assert picked == picked_by_comparing_all(Spread(constraints, pool), final, pool, count)


def test_room_is_counted_only_on_clusters_that_could_win():
    asked, fleet = [], {f"c{n}": cluster(f"c{n}") for n in range(50)}
    request = Request("app", Policy.parse(PICK), demand=lambda each: asked.append(each.name) or TWO_CPUS)
    assert schedule(request, fleet).selected == tuple(sorted(asked))
