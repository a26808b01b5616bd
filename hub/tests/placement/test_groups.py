"""Cluster groups, rebalancing, application failover, and drains of several clusters."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hub.tests.placement.world import WEB, World, cluster
from pennant_common.api.cluster import Taint
from pennant_common.api.policy import Policy
from pennant_hub.placement.plan.groups import Member, group_totals, rebalanced
from pennant_hub.placement.plan.schedule.request import ShareSearch, policy_hash
from pennant_hub.placement.preview.refusals import left_out
from pennant_hub.placement.status.events import events_of

CLAIM = {
    "apiVersion": "v1",
    "kind": "PersistentVolumeClaim",
    "metadata": {"namespace": "app", "name": "data"},
}
DIVIDED = {"replicas": {"type": "Divided"}}
EVEN = {"replicas": {"type": "Divided", "weights": [{"labelSelector": {}, "weight": 1}]}}
FAILBACK = {"rebalance": {"afterSeconds": 600}}
APPLICATION = {"failover": {"application": {"afterSeconds": 300}}}


def groups(*sites):
    selectors = (
        {"labelSelector": {"matchLabels": {"site": site}}} if site != "rest" else {} for site in sites
    )
    return {"clusterGroups": [{"name": site, **each} for site, each in zip(sites, selectors, strict=True)]}


def pick(number):
    return {"placementType": "PickN", "numberOfClusters": number}


GROUPS = groups("home", "cloud")


class Fleet(World):
    """Its members report the CPU that the placement leaves free, and fail to run it where it is `broken`."""

    def __init__(self, policy, replicas=3, more=(), **cpus):
        self.cpus, self.broken = cpus or dict.fromkeys(("home1", "home2", "cloud1", "cloud2"), 100), set()
        super().__init__(
            [cluster(name, cpu, site=name[:-1]) for name, cpu in self.cpus.items()], policy=policy
        )
        self.publish("v1", replicas, more)
        assert self.settle() == "Ready"

    @property
    def pods(self):
        found = {
            n: head.stamp.shares.get(WEB, self.revisions[head.revision].totals[WEB])
            for n, head in self.copies.items()
        }
        return {name: count for name, count in found.items() if count}

    def answer(self, name):
        free = {"pennant.dev/available-cpu": Decimal(self.cpus[name] - self.pods.get(name, 0))}
        self.change(name, properties=self.fleet[name].properties | free)
        if name in self.broken and name in self.pods:
            self.fail(name)
        else:
            super().answer(name)

    def drain_and_uncordon(self, *names):
        for name in names:
            self.drain(name)
        self.settle()
        for name in names:
            self.change(name, taints=())
        return self.settle()

    def rebalance(self):
        self.asked += 1
        return self.settle()


def test_policy_without_groups_keeps_its_hash():
    assert policy_hash(Policy.parse(pick(2))) == "f9a84658428c"


def test_copies_fill_the_groups_in_order_and_leave_them_in_reverse():
    world = Fleet(GROUPS | pick(3))
    assert {"home1", "home2"} < world.pods.keys()
    world.edit(policy=GROUPS | pick(2))
    assert (world.settle(), world.pods.keys()) == ("Ready", {"home1", "home2"})
    why = left_out(world.decision.plan, world.fleet["cloud1"], {})
    assert why.reason == "LaterGroup" and "its group cloud" in why.message


@pytest.mark.parametrize("policy", [pick(1), {}])
def test_full_group_is_passed_over_unless_all_are_full(policy):
    assert Fleet(GROUPS | policy, home1=2, cloud1=3, edge1=9).pods == {"cloud1": 3}
    assert Fleet(GROUPS | policy, home1=2, cloud1=2, edge1=9).pods == {"home1": 3}


@pytest.mark.parametrize("division", [DIVIDED, EVEN])
def test_replicas_overflow_and_shrink_in_reverse(division):
    world = Fleet(GROUPS | division, 4, home1=3, home2=3, cloud1=50)
    for total, home, cloud in [(4, 2, 0), (10, 3, 4), (7, 3, 1), (2, 1, 0)]:
        world.publish("v1", total)
        assert (world.settle(), world.shares) == ("Ready", {"home1": home, "home2": home, "cloud1": cloud})


def test_all_of_one_group_run_it_until_none_is_left():
    world = Fleet(GROUPS | {"failover": {}})
    world.drain("home1")
    assert (world.settle(), world.pods.keys()) == ("Ready", {"home2"})
    world.silence("home2")
    assert (world.settle(after=301), world.pods.keys()) == ("Ready", {"cloud1", "cloud2"})
    world.revive("home1")
    assert (world.settle(after=10_000), world.pods.keys()) == ("Ready", {"cloud1", "cloud2"})
    assert (world.rebalance(), world.pods.keys()) == ("Ready", {"home1"})


@pytest.mark.parametrize("policy", [{}, pick(1), DIVIDED, EVEN])
@pytest.mark.parametrize("last", [(), ("rest",)])
def test_mistyped_group_removes_nothing_and_a_new_order_moves(policy, last):
    world = Fleet(groups("home", "cloud", *last) | policy | FAILBACK, home1=9, cloud1=9)
    world.edit(policy=groups("hmoe", "cloud", *last) | policy | FAILBACK)
    world.settle()
    assert (world.settle(after=10_000), world.pods) == ("RemovalHeld", {"home1": 3})
    assert "no member has the label site=hmoe" in world.message
    world.edit(policy=groups("cloud", "home", *last) | policy)
    assert (world.settle(), world.pods) == ("Ready", {"cloud1": 3})


def test_mistyped_group_is_still_held_when_the_replicas_change_with_it():
    world = Fleet(groups("home", "cloud", "rest") | DIVIDED, home1=9, cloud1=9)
    world.edit(policy=groups("hmoe", "cloud", "rest") | DIVIDED)
    world.publish("v1", 4)
    assert world.settle() == "RemovalHeld" and world.pods["home1"] >= 3


def test_replicas_go_back_as_far_as_there_is_room():
    world = Fleet(GROUPS | DIVIDED | FAILBACK, 10, home1=4, cloud1=50)
    world.cpus["home1"] = 7
    world.settle()
    assert (world.settle(after=599), world.pods) == ("Ready", {"home1": 4, "cloud1": 6})
    assert "a rebalance moves work to it at" in world.decision.plan.rebalance.notes["home1"].message
    assert (world.settle(after=2), world.pods) == ("Ready", {"home1": 7, "cloud1": 3})


def test_emptied_cluster_is_filled_again_but_a_wobble_in_capacity_moves_nothing():
    world = Fleet(DIVIDED | FAILBACK, 12, a1=40, b1=40, c1=40)
    world.drain_and_uncordon("a1")
    assert world.pods == {"b1": 6, "c1": 6}
    assert (world.settle(after=601), world.pods) == ("Ready", {"a1": 4, "b1": 4, "c1": 4})
    for cpu in (50, 32, 50):
        world.cpus["a1"] = cpu
        world.settle()
        assert (world.settle(after=601), world.pods["a1"]) == ("Ready", 4)


def test_copy_does_not_chase_the_cpu_that_it_uses_itself():
    sorter = {"weight": 100, "preference": {"propertySorter": {"name": "pennant.dev/available-cpu"}}}
    affinity = {"clusterAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [sorter]}}
    world = Fleet(pick(1) | FAILBACK | {"affinity": affinity}, a1=10, b1=9)
    assert [(world.settle(after=601), world.pods) for _ in range(3)] == [("Ready", {"a1": 3})] * 3


def test_command_restores_the_first_choice_once():
    world = Fleet(pick(2))
    first = world.pods
    world.drain_and_uncordon(min(first))
    assert world.pods != first
    assert (world.rebalance(), world.pods) == ("Ready", first)
    world.drain_and_uncordon(min(first))
    assert (world.settle(after=10_000), min(first) in world.pods) == ("Ready", False)


def test_clusters_that_are_no_better_cost_no_rendering(monkeypatch):
    world, rendered = Fleet(GROUPS | pick(1) | FAILBACK), set()
    revision = world.revisions[1]
    fingerprint = revision.fingerprint
    monkeypatch.setattr(revision, "fingerprint", lambda c, s: rendered.add(c.name) or fingerprint(c, s))
    world.reconcile()
    assert rendered == world.pods.keys()


def test_rebalance_that_is_given_up_is_announced_and_takes_back_its_copy():
    world, events = Fleet(GROUPS | pick(1), home1=9, cloud1=9), []
    world.drain_and_uncordon("home1")
    for act in (lambda: setattr(world, "asked", 1), lambda: None, lambda: world.silence("home1")):
        before = {"rollout": world.rollout.dump()}
        act()
        world.reconcile()
        events += events_of(world.summary, before, {"rollout": world.rollout.dump()}, ())
    assert [event.why.reason for event in events] == ["Rebalancing", "RebalanceCancelled"]
    assert "home1 was ruled out" in events[1].why.message and world.pods == {"cloud1": 3}


def test_spread_over_sites_comes_back():
    world = Fleet(pick(2) | FAILBACK | {"topologySpreadConstraints": [{"topologyKey": "site"}]})
    world.drain_and_uncordon("home1", "home2")
    assert world.pods.keys() == {"cloud1", "cloud2"}
    world.settle(after=601)
    assert sorted(name[:-1] for name in world.pods) == ["cloud", "home"]


@pytest.mark.parametrize("policy", [pick(1), DIVIDED, {}])
def test_rebalance_waits_for_a_pause_and_leaves_volumes_alone_unless_allowed(policy):
    policy = GROUPS | policy | FAILBACK
    world = Fleet(policy | {"moveVolumes": True}, more=[CLAIM], home1=9, cloud1=9)
    world.drain_and_uncordon("home1")
    world.edit(policy=policy)
    assert (world.rebalance(), world.settle(after=601), world.pods) == ("Ready", "Ready", {"cloud1": 3})
    assert world.decision.plan.rebalance.notes["cloud1"].reason == "HasVolumes"
    world.edit(policy=policy | {"moveVolumes": True}, strategy={"paused": True})
    assert (world.rebalance(), world.pods) == ("Paused", {"cloud1": 3})
    world.edit(strategy={})
    assert (world.settle(), world.pods) == ("Ready", {"home1": 3})


@pytest.mark.parametrize("policy", [pick(1), DIVIDED, {}])
def test_failing_copy_moves_and_does_not_go_straight_back(policy):
    world = Fleet(GROUPS | policy | APPLICATION | {"rebalance": {"afterSeconds": 0}}, home1=9, cloud1=9)
    world.broken.add("home1")
    world.settle()
    world.settle(after=299)
    assert world.pods == {"home1": 3} and "it fails over at" in world.message
    assert (world.settle(after=3), world.pods) == ("Ready", {"cloud1": 3})
    world.broken.clear()
    assert (world.settle(after=590), world.pods) == ("Ready", {"cloud1": 3})
    assert left_out(world.decision.plan, world.fleet["home1"], {}).reason == "CopyFailed"
    assert (world.settle(after=20), world.pods) == ("Ready", {"home1": 3})


@pytest.mark.parametrize("policy", [pick(1), DIVIDED])
def test_bad_image_stays_where_it_is(policy):
    world = Fleet(GROUPS | policy | APPLICATION, home1=9, cloud1=9)
    world.edit(strategy={"rollingUpdate": {"maxUnavailable": "100%"}})
    world.publish("bad")
    world.settle()
    if "cloud1" in world.copies:
        world.rehearsal.answer("cloud1", world.now)  # it runs no pod, and so is available
    world.now += 301
    world.reconcile()
    assert world.pods == {"home1": 3} and "is not stable and is available nowhere else" in world.message


def test_new_revision_moves_if_it_is_available_elsewhere():
    world = Fleet(GROUPS | pick(2) | APPLICATION)
    world.publish("v2")
    world.reconcile()
    world.answer("home1")
    world.reconcile()
    world.broken.add("home2")
    world.settle()
    assert (world.settle(after=302), "home2" in world.pods, set(world.running.values())) == (
        "Ready",
        False,
        {"v2"},
    )


def test_stable_revision_that_fails_everywhere_tries_three_clusters():
    world = Fleet(pick(1) | APPLICATION, **{f"a{n}": 9 for n in range(8)})
    world.broken.update(world.fleet)
    for _ in range(30):
        world.settle(after=301)
    assert len(world.given) == 3


def test_rebalance_that_has_to_wait_does_not_end_the_wait_of_a_cluster_where_a_copy_failed():
    world = Fleet(GROUPS | DIVIDED | APPLICATION, home1=100, cloud1=100)
    world.edit(strategy={"paused": True})
    world.publish("v1", 4)
    world.rebalance()
    world.broken = {"home1"}
    world.settle()
    world.settle(after=302)
    assert world.decision.goal.asks_to_rebalance
    assert (world.pods, world.decision.plan.choice.selected) == ({"cloud1": 3}, ("cloud1",))

    world.broken = set()
    world.edit(strategy={})
    assert (world.settle(), world.pods) == ("Ready", {"home1": 4})


def test_failing_copy_with_a_volume_moves_once_approved():
    world = Fleet(GROUPS | pick(1) | APPLICATION, more=[CLAIM], home1=9, cloud1=9)
    world.broken.add("home1")
    world.settle()
    assert (world.settle(after=302), world.pods) == ("RemovalHeld", {"home1": 3})
    world.approve()
    assert (world.settle(), world.pods) == ("Ready", {"cloud1": 3})


def test_cluster_where_a_copy_failed_is_the_last_resort_of_a_drain():
    world = Fleet(GROUPS | pick(1) | APPLICATION, home1=9, cloud1=9)
    world.broken.add("home1")
    world.settle()
    world.settle(after=302)
    world.broken.clear()
    world.drain("cloud1")
    assert (world.settle(), world.pods) == ("Ready", {"home1": 3})


@pytest.mark.parametrize("taint", ["pennant.dev/drained", "heat"])
@pytest.mark.parametrize("division", [DIVIDED, EVEN])
def test_drained_clusters_wait_and_do_not_take_each_others_replicas(division, taint):
    world = Fleet(division | {"failover": {}}, 6, a1=9, b1=9)
    for name in ("a1", "b1"):
        world.change(name, taints=(Taint(key=taint, effect="NoExecute"),))
    world.settle()
    assert (world.pods, world.rollout.stranded) == ({"a1": 3, "b1": 3}, ["a1", "b1"])
    world.cpus["c1"], world.fleet["c1"] = 9, cluster("c1", 9)
    assert (world.settle(), world.pods) == ("Ready", {"c1": 6})


def test_two_drains_with_one_spare_cluster_move_one_copy():
    world = Fleet(pick(2), a1=9, b1=9, c1=9)
    for name in world.pods:
        world.drain(name)
    world.settle()
    assert (len(world.up), len(world.rollout.stranded)) == (2, 1)


members = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=8
).map(
    lambda rows: {
        str(n): Member(group, share, share + room, share + room, 0, False)
        for n, (group, share, room) in enumerate(rows)
    }
)


def _sum(members, values, group):
    return sum(values[name] for name, member in members.items() if member.group == group)


@given(members, st.integers(0, 150))
def test_later_group_gains_only_when_earlier_ones_are_full_and_loses_first(members, total):
    totals = group_totals(total, members, by_weight=False)
    had = {g: _sum(members, {n: m.share for n, m in members.items()}, g) for g in totals}
    limit = {g: _sum(members, {n: m.limit for n, m in members.items()}, g) for g in totals}
    assert sum(totals.values()) == total
    for early, late in ((a, b) for a in totals for b in totals if a < b):
        assert totals[late] <= had[late] or totals[early] >= limit[early]
        assert totals[early] >= had[early] or totals[late] == 0


@given(members, st.sets(st.sampled_from("01234567")), st.sets(st.sampled_from("01234567")), st.integers(0, 2))
def test_rebalance_keeps_the_total_and_respects_room_and_who_may_move(members, gaining, staying, margin):
    shares = rebalanced(members, ShareSearch(frozenset(gaining), frozenset(staying), margin), by_weight=False)
    assert sum(shares.values()) == sum(member.share for member in members.values())
    for name, member in members.items():
        assert shares[name] <= (member.limit if name in gaining else member.share)
        assert shares[name] >= (member.share if name in staying else 0)
