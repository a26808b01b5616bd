"""A member's capacity changes with every pod, so it must wake only the placements that wait for room."""

from unittest.mock import MagicMock

from hub.tests.placement.test_unschedulable import Crowded
from hub.tests.placement.world import KEY
from pennant_hub.placement.fleet import FleetState


def woken_by_more_room(world):
    hub, works, woken = MagicMock(), MagicMock(), []
    works.placements_on = lambda _: {KEY}
    fleet = FleetState(hub, MagicMock(), works, 60, lambda key, after=0: woken.append(key))
    fleet.claims = fleet.dependencies = MagicMock()
    fleet.note(world.decision)
    (changed,) = hub.clusters.on_change.call_args.args
    changed(world.view("b", 2), world.view("b", 1))
    return woken


def test_only_a_placement_with_unschedulable_replicas_is_woken():
    world = Crowded({"a": 3, "b": 3})
    world.settle()
    assert woken_by_more_room(world) == []
    world.limits["a"] = 1
    world.settle()
    assert woken_by_more_room(world) == [KEY]
