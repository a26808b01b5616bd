from dataclasses import replace

import pytest

from hub.tests.placement.world import World, cluster

STAGES = [
    {"name": "canary", "labelSelector": {"matchLabels": {"ring": "canary"}}, "soakSeconds": 60},
    {"name": "prod", "labelSelector": {"matchLabels": {"ring": "prod"}}, "requireApproval": True},
]


def fleet(count=4):
    return [cluster(name) for name in "abcdefgh"[:count]]


def fixed(*names):
    return {"placementType": "PickFixed", "clusterNames": list(names)}


def live(clusters, **spec):
    world = World(clusters, **spec)
    assert world.settle() == "Ready"
    return world


@pytest.fixture
def staged():
    clusters = [
        cluster("a", ring="canary"),
        cluster("b", ring="prod"),
        cluster("c", ring="prod"),
        cluster("d"),
    ]
    world = World(clusters, strategy={"stages": STAGES, "autoRollback": True})
    assert world.settle() == "Soaking"
    assert world.running == {"a": "v0"}
    assert world.settle(after=61) == "NeedsApproval"
    world.approve()
    assert world.settle() == "Ready"
    return world


def test_first_placement_goes_everywhere_at_once():
    world = World(fleet())
    world.reconcile()
    assert set(world.running) == set("abcd")


@pytest.mark.parametrize(("allowance", "first"), [("25%", 2), ("1%", 1), (3, 3), (0, 1), ("100%", 5)])
def test_percentages_round_up_and_zero_means_one_at_a_time(allowance, first):
    world = live(fleet(5), strategy={"rollingUpdate": {"maxUnavailable": allowance}})
    world.publish("bad")
    world.settle()
    assert list(world.running.values()).count("bad") == first


def test_newer_revision_starts_with_the_disturbed_cluster():
    world = live(fleet())
    world.publish("bad")
    world.settle()
    (broken,) = (name for name, image in world.running.items() if image == "bad")
    world.publish("v2")
    world.reconcile()
    assert {name for name, image in world.running.items() if image == "v2"} == {broken}
    assert world.settle() == "Ready"


def test_unreachable_cluster_blocks_until_it_is_drained():
    world = live(fleet())
    world.silence("c")
    world.publish("v1")
    assert world.settle() == "ClusterUnreachable"
    assert "c: is silent; `pennant drain c`" in world.message
    assert set(world.running.values()) == {"v0"}
    world.drain("c")
    world.settle()
    assert set(world.running.values()) == {"v1"}
    assert world.rollout.last_available == 1


def test_silent_fleet_is_not_sent_an_untried_revision():
    world = live(fleet())
    for name in "abcd":
        world.silence(name)
    world.publish("bad")
    world.settle()
    assert set(world.running.values()) == {"v0"}


def test_stall_on_a_silent_cluster_does_not_roll_back():
    world = live(fleet(), strategy={"autoRollback": True, "rollingUpdate": {"maxUnavailable": 2}})
    world.silence("c")
    world.publish("v1")
    world.settle()
    assert world.settle(after=700) == "ProgressDeadlineExceeded"
    assert world.rollout.rolled_back_from is None


def test_bad_image_stops_at_the_canary_and_rolls_back_until_the_next_change(staged):
    staged.publish("bad")
    assert staged.settle() == "NotAvailable"
    assert staged.settle(after=602) == "RolledBack"
    assert set(staged.running.values()) == {"v0"}
    assert [name for name, images in staged.given.items() if "bad" in images] == ["a"]
    assert staged.settle(after=5000) == "RolledBack"
    staged.publish("v2")
    assert staged.settle() == "Soaking"


def test_a_revision_that_no_edit_made_ends_no_rollback(staged):
    staged.publish("bad")
    staged.settle()
    assert staged.settle(after=602) == "RolledBack"
    staged.publish("bad, as an upgrade stores it")
    staged.last_edit = 1
    assert staged.settle() == "RolledBack"
    staged.last_edit = None  # a preview reads only the status
    assert staged.settle(after=5000) == "RolledBack" and staged.rollout.rolled_back_from == 1
    assert set().union(*staged.given.values()) == {"v0", "bad"}
    staged.publish("v3")
    staged.publish("v3, without an object that is left out")
    staged.last_edit = 3
    assert staged.settle() == "Soaking"


def test_approval_is_for_one_revision(staged):
    staged.publish("v1")
    staged.settle()
    staged.settle(after=61)
    staged.approve()
    staged.publish("v2")
    staged.settle()
    assert staged.settle(after=61) == "NeedsApproval"
    assert staged.running == {"a": "v2", "b": "v0", "c": "v0", "d": "v0"}


def test_soak_starts_again_when_the_canary_falters(staged):
    staged.publish("v1")
    staged.settle()
    staged.now += 50
    staged.fail("a")
    staged.reconcile()
    staged.settle()
    assert staged.settle(after=20) == "Soaking"
    assert staged.settle(after=41) == "NeedsApproval"


def test_cluster_that_joins_mid_rollout_gets_what_its_stage_is_on(staged):
    staged.publish("v1")
    staged.settle()
    staged.fleet |= {"x": cluster("x", ring="prod"), "y": cluster("y", ring="canary")}
    staged.settle()
    assert (staged.given["x"], staged.given["y"]) == ({"v0"}, {"v1"})


def test_pause_holds_updates_and_first_copies():
    world = live(fleet(2))
    world.edit(strategy={"paused": True})
    assert world.settle() == "Ready"
    world.publish("v1")
    world.fleet["x"] = cluster("x")
    assert world.settle(after=5000) == "Paused"
    assert world.running == {"a": "v0", "b": "v0"}
    assert world.rehearsal.works["x"].head.revision is None


def test_pinned_revision_outranks_the_latest():
    world = live(fleet(2))
    world.publish("v1")
    world.settle()
    world.edit(strategy={"revision": 0})
    assert world.settle() == "Ready"
    assert set(world.running.values()) == {"v0"}


def test_moved_copy_stays_until_the_new_one_is_available():
    world = live(fleet(2), policy=fixed("a"))
    world.edit(policy=fixed("b"))
    world.reconcile()
    world.reconcile()
    assert set(world.copies) == {"a", "b"}
    assert world.settle() == "Ready"
    assert set(world.rehearsal.works) == {"b"}


def test_without_surge_the_old_copy_goes_first():
    world = live(fleet(2), policy=fixed("a"), strategy={"rollingUpdate": {"maxSurge": 0}})
    world.edit(policy=fixed("b"))
    world.reconcile()
    assert not world.copies
    assert world.settle() == "Ready"


def test_edit_to_no_cluster_is_held_but_zero_clusters_is_not():
    world = live(fleet(2), policy=fixed("a", "b"))
    world.edit(policy=fixed("typo"))
    assert world.settle() == "RemovalHeld"
    assert set(world.copies) == {"a", "b"}
    world.edit(policy={"placementType": "PickN", "numberOfClusters": 0})
    assert world.settle() == "Ready"
    assert not world.rehearsal.works


def test_objects_of_unknown_health_wait_out_the_period():
    world = World(fleet(1), strategy={"rollingUpdate": {"unavailablePeriodSeconds": 30}})
    world.settle()
    world.say("a", replace(world.copies["a"].report, unverified="Widget app/w"))
    world.reconcile()
    assert "unavailablePeriodSeconds" in world.message
    world.now = world.decision.plan.recheck_at
    world.reconcile()
    assert (world.now, world.summary.problem) == (1031, None)


def test_cluster_that_returns_late_has_time_to_report():
    world = live(fleet(8), strategy={"autoRollback": True})
    world.silence("c")
    world.publish("v1")
    world.settle()
    world.settle(after=700)
    world.revive("c")
    world.reconcile()
    assert (world.settle(), set(world.running.values())) == ("Ready", {"v1"})


def test_silent_cluster_that_missed_one_revision_is_spared_an_untried_next():
    world = live(fleet(8))
    world.silence("h")
    for image in ("v1", "bad"):
        world.publish(image)
        world.settle()
    assert world.given["h"] == {"v0", "v1"}


def test_copy_that_is_being_updated_stays_until_its_replacement_is_available():
    world = live(fleet(2), policy=fixed("a"))
    world.publish("v1")
    world.reconcile()
    world.edit(policy=fixed("b"))
    world.reconcile()
    world.reconcile()
    assert set(world.copies) == {"a", "b"}
    assert (world.settle(), set(world.copies)) == ("Ready", {"b"})


def test_draining_the_only_destination_keeps_the_old_copy():
    world = live(fleet(2), policy=fixed("a"))
    world.silence("b")
    world.edit(policy=fixed("b"))
    world.settle()
    world.drain("b")
    world.settle()
    assert world.up == {"a"}
    world.revive("b")
    assert (world.settle(), world.up) == ("Ready", {"b"})


def test_later_stage_that_uses_up_the_allowance_names_the_way_out(staged):
    staged.fail("c")
    staged.publish("v1")
    staged.reconcile()
    assert "waits for c" in staged.decision.plan.step.waits["a"].message
    assert "`pennant drain c`" in staged.decision.plan.step.waits["a"].message
    staged.drain("c")
    staged.reconcile()
    assert staged.running["a"] == "v1"


def test_cluster_that_joins_does_not_take_what_the_canary_fails_on():
    stages = [{**STAGES[0], "soakSeconds": 0}, {**STAGES[1], "requireApproval": False}]
    world = live([cluster("a", ring="canary"), cluster("b", ring="prod"), cluster("c")])
    world.edit(strategy={"stages": [*stages, {"name": "last", "requireApproval": True}]})
    for image in ("v1", "bad"):
        world.publish(image)
        world.settle()
    world.fleet["x"] = cluster("x", ring="prod")
    world.settle()
    assert world.given["x"] == {"v1"}


def test_fix_goes_to_a_canary_that_failed_and_is_then_not_ready(staged):
    staged.publish("bad")
    staged.settle()
    staged.change("a", ready=False)
    staged.publish("fix")
    staged.reconcile()
    assert staged.running["a"] == "fix"
