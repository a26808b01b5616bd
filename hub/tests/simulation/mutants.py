"""For each invariant, a planner with that rule broken. The oracle must find every one."""

import math

from pennant_hub.placement.plan import admit, budget, floor, holds, planner, replicas, stages, unschedulable
from pennant_hub.placement.status import verdict
from pennant_hub.placement.works import observe


def _nothing(*arguments, **keywords):
    return None


def _stable_at_once(inputs, slots, rollout):
    return rollout.model_copy(update={"stable_revision": inputs.goal.target.index}), math.inf


def _withdraws_early(self, name, copy, others_serving, needed=admit._Guard._needed):
    return None if others_serving else needed(self, name, copy, others_serving)


def _with_todays_settings(goal, cluster, head, index, stored=observe._assignment):
    """It works a copy's Assignment out again, in place of reading it."""
    found = stored(goal, cluster, head, index)
    return found._replace(
        settings=goal.settings, content=goal.revisions[index].fingerprint(cluster, goal.settings)
    )


def _no_gates(inputs, slots):
    return stages.Gates([stages.Gate()] * 3)


MUTANTS = {
    "Floor": (floor.ReplicaFloor, "short_of", lambda *arguments: []),
    "NewBeforeOld": (admit._Guard, "_needed", _withdraws_early),
    "Order": (planner, "open_gates", _no_gates),
    "Budget": (budget.Budget, "wait_of", _nothing),
    "Proof": (stages._Stages, "_without_proof", _nothing),
    "Doubt": (holds, "removal_hold", _nothing),
    "Stable": (planner, "prove", _stable_at_once),
    "Handover": (admit, "claimed", _nothing),
    "Dependency": (stages, "_dependency", _nothing),
    "Dependents": (admit._Guard, "_has_dependents", _nothing),
    "Capacity": (replicas._Divider, "_fits", lambda *arguments: 1000),
    "Rescheduling": (unschedulable, "movable", lambda *arguments: {}),
    "NoMemory": (observe, "_assignment", _with_todays_settings),
    "Liveness": (verdict, "_overdue", _nothing),
}
