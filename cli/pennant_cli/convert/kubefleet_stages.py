"""KubeFleet's staged update strategies, which become the stages of the placements that use them."""

import math

from pennant_cli.convert.fields import Fields
from pennant_cli.convert.kubefleet_labels import relabelled
from pennant_common.kube.objects import Key, Obj, dig, key_of
from pennant_common.runtime.flags import parse_duration

STRATEGIES = ("ClusterStagedUpdateStrategy", "StagedUpdateStrategy")
RUNS = ("ClusterStagedUpdateRun", "StagedUpdateRun")


class StagedUpdates:
    """Only an update run ties a strategy to a placement."""

    def __init__(self, sources: list[Fields]) -> None:
        self._strategies = {key_of(s.value): s for s in sources if s.value["kind"] in STRATEGIES}
        self._runs = [source for source in sources if source.value["kind"] in RUNS]
        self._stages: dict[Key, list[Obj]] = {}

    def strategy_for(self, placement: Fields) -> Obj:
        """What takes the place of `type: External`."""
        key, path = self._choose(key_of(placement.value)), ("spec", "strategy", "type")
        if key is None:
            fix = "convert it together with its strategy and an update run, or write spec.strategy.stages"
            placement.lose(f"found no staged update strategy for it, so it is paused; {fix}", *path)
            return {"paused": True}
        if key not in self._stages:
            self._stages[key] = _stages(self._strategies[key].section("spec"))
        placement.note(
            f"took the stages of {key}. `pennant approve PLACEMENT` starts a rollout, as a run did", *path
        )
        placement.lose(
            "only a new revision waits for approval: a cluster that joins, or that a policy edit adds or "
            "drops, does not, and clusters in no stage go last; set spec.strategy.paused to hold them",
            *path,
        )
        budget = {"maxUnavailable": "100%", "maxSurge": "100%", "unavailablePeriodSeconds": 60}
        return {"stages": self._stages[key], "rollingUpdate": budget}

    def _choose(self, placement: Key) -> Key | None:
        named = {
            Key(placement.namespace, str(dig(run.value, "spec", "stagedRolloutStrategyName")))
            for run in self._runs
            if Key(key_of(run.value).namespace, str(dig(run.value, "spec", "placementName"))) == placement
        }
        candidates = named or {key for key in self._strategies if key.namespace == placement.namespace}
        return next(iter(candidates & self._strategies.keys()), None) if len(candidates) == 1 else None

    def account_for(self, source: Fields) -> list[Obj]:
        """Call this after the placements. Neither a run nor a strategy is an object in Pennant."""
        if source.value["kind"] in RUNS:
            source.take_any("spec")
            source.note(
                "left out: a rollout starts from the placement; `pennant rollout status PLACEMENT` follows it"
            )
        elif key_of(source.value) not in self._stages:
            source.lose("left out: no placement here uses it; convert it together with its placement")
        source.take_any("metadata")
        return []


def _stages(spec: Fields) -> list[Obj]:
    stages: list[Obj] = []
    approval = True  # nothing moved until someone created a run
    for source in spec.each("stages"):
        if source.value.get("labelSelector") is None:
            source.lose("left out: with no labelSelector, the stage has no clusters")
            continue
        selector = relabelled(source, source.take_any("labelSelector"), ("labelSelector",))
        stage = {"name": source.need("name"), "labelSelector": selector}
        if (concurrency := source.take_any("maxConcurrency")) is not None:
            stage["maxConcurrency"] = concurrency
            if str(concurrency).endswith("%"):
                source.lose("Pennant rounds a percentage up, where KubeFleet rounds down", "maxConcurrency")
        source.lose_unless("sortingLabelKey", "", "a stage has no order inside it; split it into stages")
        before, after = source.each("beforeStageTasks"), source.each("afterStageTasks")
        if _approvals(before) or approval:
            stage["requireApproval"] = True
        if waits := [_seconds(task) for task in after if task.value.get("type") == "TimedWait"]:
            stage["soakSeconds"] = max(waits)
        approval = _approvals(after)
        stages.append(stage)
    if stages and approval:
        spec.lose("an approval after the last stage has no stage to hold back", "stages")
    return stages


def _approvals(tasks: list[Fields]) -> bool:
    return "Approval" in [task.choice("type", ("Approval", "TimedWait")) for task in tasks]


def _seconds(task: Fields) -> int:
    text = task.need("waitTime")
    try:
        return 0 if text in ("0", "0s") else math.ceil(parse_duration(text))
    except ValueError:
        raise task.malformed("is not a duration such as 1h30m", "waitTime") from None
