"""Divided replicas that a member's scheduler finds no node for."""

from dataclasses import replace

import pytest

from e2e.support.node_sets import node, view_of_nodes
from hub.tests.placement.world import WEB, World
from pennant_common.api.cluster import Taint


class Crowded(World):
    """Each member reports `cpus` less its running pods as free, and really runs at most `limits` pods."""

    def __init__(self, cpus, replicas=None, total=6):
        self.cpus, self.limits, self.history = cpus, {}, []
        super().__init__(
            [self.view(name, 0) for name in cpus], policy={"replicas": replicas or {"type": "Divided"}}
        )
        self.revisions.clear()
        self.publish("v", total)

    def view(self, name, running):
        return view_of_nodes(name, [node("n", max(self.cpus[name] - running, 0))])

    def answer(self, name):
        share = self.shares.get(name, 0)
        running = min(share, self.cpus[name], self.limits.get(name, share))
        capacity = self.view(name, running).capacity
        waiting = {WEB: share - running} if share > running else {}
        self.change(name, capacity=capacity._replace(unschedulable=waiting))
        if waiting:
            self.fail(name, running)
        else:
            super().answer(name)

    def reconcile(self):
        is_busy = super().reconcile()
        if self.shares not in self.history[-1:]:
            self.history.append(self.shares)
        return is_busy


def test_they_wait_and_then_go_where_there_is_room_with_the_gain_first():
    world = Crowded({"a": 10, "b": 10})
    world.limits["a"] = 1
    world.settle()
    world.settle(after=59)
    assert world.decision.plan.recheck_at == world.now + 2
    assert world.shares == {"a": 3, "b": 3}
    assert world.settle(after=2) == "Ready"
    assert world.history == [{"a": 3, "b": 3}, {"a": 3, "b": 5}, {"a": 1, "b": 5}]


def test_only_as_many_move_as_fit_elsewhere():
    world = Crowded({"a": 4, "b": 4})
    world.settle()
    world.cpus["a"] = 0
    world.settle()
    world.settle(after=62)
    assert world.shares == {"a": 2, "b": 4}
    world.cpus["b"] = 9
    assert (world.settle(after=62), world.shares) == ("Ready", {"a": 0, "b": 6})


def test_they_do_not_go_back_and_forth_where_the_estimate_is_wrong_everywhere():
    world = Crowded({"a": 10, "b": 10, "c": 10})
    world.limits = {"a": 1, "b": 2, "c": 2}
    for _ in range(10):
        world.settle(after=62)
    seen = len(world.history)
    for _ in range(10):
        world.settle(after=62)
    assert len(world.history) == seen and sum(world.shares.values()) == 6
    assert all(
        min(shares[name], limit) == limit for shares in world.history for name, limit in world.limits.items()
    )


def test_two_crowded_clusters_do_not_wait_for_each_other():
    world = Crowded({"a": 10, "b": 10, "c": 10})
    world.limits = {"a": 1, "b": 1}
    world.settle()
    assert (world.settle(after=62), world.shares) == ("Ready", {"a": 1, "b": 1, "c": 4})


def test_a_move_is_cancelled_if_the_pods_get_a_node_first():
    world = Crowded({"a": 10, "b": 10})
    world.limits["a"] = 1
    world.settle()
    world.now += 62
    world.reconcile()
    assert world.shares == {"a": 3, "b": 5}
    world.limits.clear()
    assert (world.settle(), world.shares) == ("Ready", {"a": 3, "b": 3})


def test_a_cluster_that_adds_nodes_gets_its_time_and_takes_what_fits_nowhere():
    world = Crowded({"a": 3, "b": 3})
    world.settle()
    for name in "ab":
        world.change(name, scale_up_seconds=300)
    world.cpus["a"] = 1
    world.settle()
    world.settle(after=290)
    assert world.shares == {"a": 3, "b": 3}
    world.settle(after=12)
    assert world.shares["b"] == 5
    world.cpus["b"] = 5
    assert (world.settle(), world.shares) == ("Ready", {"a": 1, "b": 5})


@pytest.mark.parametrize("obstacle", ["weights", "paused", "volumes", "cordon"])
def test_they_stay(obstacle):
    weights = {"weights": [{"labelSelector": {}, "weight": 1}]} if obstacle == "weights" else {}
    world = Crowded({"a": 10, "b": 10}, {"type": "Divided", **weights})
    world.limits["a"] = 1
    world.settle()
    if obstacle == "paused":
        world.edit(strategy={"paused": True})
    if obstacle == "volumes":
        workloads = world.revisions[0].workloads
        workloads[WEB] = workloads[WEB]._replace(has_volumes=True)
    if obstacle == "cordon":
        world.fleet["b"] = replace(
            world.fleet["b"], taints=(Taint(key="pennant.dev/cordoned", effect="NoSchedule"),)
        )
    world.settle(after=62)
    assert world.history == [{"a": 3, "b": 3}]


def test_they_overflow_to_the_next_group_and_no_rebalance_brings_them_back():
    world = Crowded({"a": 10, "b": 10})
    first = {"name": "own", "labelSelector": {"matchLabels": {"pennant.dev/name": "a"}}}
    groups = {"clusterGroups": [first, {"name": "rest"}], "rebalance": {"afterSeconds": 100}}
    world.edit(policy=world.spec["policy"] | groups)
    world.limits["a"] = 4
    world.settle()
    for _ in range(8):
        world.settle(after=62)
    assert world.history == [{"a": 6, "b": 0}, {"a": 6, "b": 2}, {"a": 4, "b": 2}]


def test_a_revision_that_cannot_be_scheduled_takes_no_replicas_off_its_first_cluster():
    world = Crowded({"a": 10, "b": 10})
    world.settle()
    world.publish("v1", 6)
    world.reconcile()
    (first,) = (name for name, image in world.running.items() if image == "v1")
    world.limits[first] = 0
    world.settle()
    world.settle(after=62)
    assert world.history == [{"a": 3, "b": 3}]
