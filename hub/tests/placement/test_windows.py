"""What waits for a window, and what status and previews say of it. The simulator checks what must not."""

from dataclasses import replace

from hub.tests.placement.world import World, cluster
from pennant_common.api.window import Window
from pennant_common.kube.objects import Identity, Key
from pennant_hub.placement.decision import decide
from pennant_hub.placement.plan.model import Claim
from pennant_hub.placement.preview.forecast import forecast

HOUR = 3600
NIGHTLY = {"schedule": "0 2 * * *", "durationMinutes": 60}


def ready_world(**spec):
    """It is 00:16 UTC."""
    world = World([cluster("a", env="dev"), cluster("b", env="prod")], **spec)
    assert world.settle() == "Ready"
    return world


def test_each_cluster_changes_at_two_in_its_own_zone_and_the_hub_wakes_for_it():
    world = ready_world()
    world.change("b", time_zone="America/New_York")
    world.edit(strategy={"windows": [NIGHTLY], "progressDeadlineSeconds": 1})
    world.publish("v1")
    assert world.settle() == "WindowClosed"
    assert "a waits for its next window, which opens at 1970-01-01T02:00:00Z" in world.message
    assert world.summary.status(world.placement, world.now)["nextWindow"] == "1970-01-01T02:00:00Z"
    assert world.decision.plan.recheck_at == 2 * HOUR

    assert world.settle(after=2 * HOUR - world.now) == "WindowClosed" and not world.summary.problem.stalled
    assert world.running == {"a": "v1", "b": "v0"}
    assert "1970-01-01T07:00:00Z (Thu 02:00 in America/New_York)" in world.message
    assert world.settle(after=5 * HOUR) == "Ready"


def test_a_preview_waits_for_each_window_in_turn():
    world = ready_world()
    world.change("b", time_zone="America/New_York")
    world.edit(strategy={"windows": [NIGHTLY]})
    world.publish("v1")
    world.settle()
    steps = forecast(world.decision.goal, world.decision.env, world.decision.works).steps
    assert [step.wait or step.update for step in steps] == [
        "the window of a, which opens at 1970-01-01T02:00:00Z",
        ["a"],
        "the window of b, which opens at 1970-01-01T07:00:00Z",
        ["b"],
    ]


def test_a_selector_limits_a_window_and_an_approval_covers_one_revision():
    world = ready_world()
    world.edit(strategy={"windows": [NIGHTLY | {"labelSelector": {"matchLabels": {"env": "prod"}}}]})
    for image in ("v1", "v2"):
        world.publish(image)
        assert world.settle() == "WindowClosed" and world.running["a"] == image != world.running["b"]
        world.approve()
        assert world.settle() == "Ready"


def test_a_bad_window_of_a_cluster_is_named_and_holds_only_that_cluster():
    world = ready_world()
    world.change("b", windows=(Window.parse(NIGHTLY | {"type": "Deny"}),), time_zone="Mars/Olympus")
    assert world.settle() == "Ready"
    world.publish("v1")
    assert world.settle() == "InvalidWindow" and world.summary.problem.stalled
    assert "b: its MemberCluster's spec.timeZone: the time zone 'Mars/Olympus' is not known" in world.message
    assert world.running == {"a": "v1", "b": "v0"} and not world.decision.approvals


def test_a_bad_window_of_a_placement_is_named_at_once_and_does_not_stop_failover():
    policy = {"placementType": "PickN", "numberOfClusters": 1}
    world = ready_world(policy=policy)
    world.edit(strategy={"windows": [NIGHTLY | {"schedule": "0 25 * * *"}]})
    assert world.settle() == "InvalidWindow"
    assert "spec.strategy.windows[0].schedule: the schedule '0 25 * * *' has a bad hour" in world.message
    (first,) = world.running
    world.publish("v1")
    world.drain(first)
    world.settle()
    assert world.running == {"ab".replace(first, ""): "v0"}


def test_a_silent_member_is_sent_nothing_that_it_might_apply_after_its_window():
    world = ready_world()
    world.edit(strategy={"windows": [NIGHTLY], "rollingUpdate": {"maxUnavailable": "100%"}})
    world.settle(after=2 * HOUR)
    world.silence("b")
    world.publish("v1")
    assert world.settle() == "ClusterUnreachable" and world.running == {"a": "v1", "b": "v0"}
    assert world.settle(after=HOUR) == "ProgressDeadlineExceeded"
    world.revive("b")
    assert world.settle() == "WindowClosed" and world.running["b"] == "v0"


def test_a_handover_has_no_deadline_while_the_other_placement_waits_for_its_window():
    world = ready_world()
    world.edit(policy={"placementType": "PickFixed", "clusterNames": ["a"]})
    goal = replace(world.decision.goal, placement=world.placement)
    goal = replace(goal, rollout=world.rollout.model_copy(update={"handover_since": "1970-01-01T00:00:00Z"}))
    claim = Claim(Key("", "other"), frozenset({Identity("apps", "Deployment", "app", "web")}))
    env = replace(world.decision.env, claims=lambda _: [claim])
    assert [each.why.reason for each in decide(goal, env, world.decision.works).approvals] == ["RemovalHeld"]
    patient = decide(goal, replace(env, awaits_window=lambda *_: True), world.decision.works)
    assert not patient.approvals and patient.plan.rollout.handover_since is None
    assert patient.plan.recheck_at == world.now + 600
