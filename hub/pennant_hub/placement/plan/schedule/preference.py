"""Which clusters a placement would rather be on than those that it has."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

from pennant_common.api.policy import Affinity, Policy
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.schedule.filters import refusal_of
from pennant_hub.placement.plan.schedule.request import Request, group_of, picks_one_group
from pennant_hub.placement.plan.schedule.scheduler import Fleet, schedule
from pennant_hub.placement.plan.schedule.scores import totals


def contenders(policy: Policy, chosen: Collection[str], fleet: Fleet) -> Collection[str]:
    """The chosen clusters, and those that may be better. It spares the others the filters on each pass."""
    if policy.topology_spread_constraints:
        return fleet.keys()
    score = totals(_without_sorters(policy), list(fleet.values()))
    merit = {name: (group_of(policy, cluster), -score[name]) for name, cluster in fleet.items()}
    worst = max((merit[name] for name in chosen), default=(0, 0))
    return {*chosen, *(name for name, each in merit.items() if each < worst)}


def better_choice(
    request: Request,
    chosen: Sequence[ClusterView],
    candidates: Sequence[ClusterView],
    staying: Collection[str],
    *,
    by_command: bool,
) -> tuple[set[str], set[str]]:
    """The clusters to leave, and those to have instead. `candidates` may be new or chosen already.

    By command, that is what a new placement would choose. Otherwise it must be strictly better, by inputs
    that the move itself does not change, so that no move can lead to the opposite one.
    """
    policy, names = request.policy, {cluster.name for cluster in chosen}
    staying = {name for name in staying if name in names}
    if not by_command:  # a change of labels or properties takes no cluster away
        anew = replace(request, sticky=frozenset())
        staying |= {cluster.name for cluster in chosen if refusal_of(anew, cluster)}
    if picks_one_group(policy):
        return _better_group(policy, chosen, candidates, staying)
    if policy.placement_type != "PickN":
        return set(), set()
    pool = {cluster.name: cluster for cluster in (*chosen, *candidates)}
    policy = policy if by_command else _without_sorters(policy)
    asked = replace(request, policy=policy, sticky=frozenset(staying), is_afresh=by_command)
    best = [pool[name] for name in schedule(asked, pool).selected]
    if len(best) != len(chosen):
        return set(), set()
    if not by_command:
        clusters = list(pool.values())
        if _demerit(policy, best, clusters) >= _demerit(policy, chosen, clusters):
            return set(), set()
    best_names = {cluster.name for cluster in best}
    return names - best_names, best_names - names


def _better_group(
    policy: Policy, chosen: Sequence[ClusterView], candidates: Sequence[ClusterView], staying: set[str]
) -> tuple[set[str], set[str]]:
    best = min((group_of(policy, cluster) for cluster in candidates), default=len(policy.groups))
    leaving = {cluster.name for cluster in chosen if group_of(policy, cluster) > best}
    if not leaving or leaving & staying:
        return set(), set()
    return leaving, {cluster.name for cluster in candidates if group_of(policy, cluster) == best}


def _without_sorters(policy: Policy) -> Policy:
    """A copy lowers its own cluster's free CPU, so by such a property another would always look better."""
    affinity = policy.cluster_affinity
    by_labels = [each for each in affinity.preferred or () if each.preference.property_sorter is None]
    kept = Affinity(cluster_affinity=affinity.model_copy(update={"preferred": by_labels}))
    return policy.model_copy(update={"affinity": kept})


def _demerit(
    policy: Policy, choice: Sequence[ClusterView], pool: Sequence[ClusterView]
) -> tuple[int, list[int], int, list[int]]:
    """Lower is better, in the order in which the scheduler ranks."""
    skew = Counter[str]()
    for constraint in policy.topology_spread_constraints or ():
        key = constraint.topology_key
        counts = Counter(cluster.labels.get(key) for cluster in choice)
        fewest = min((counts[cluster.labels[key]] for cluster in pool if key in cluster.labels), default=0)
        excess = sum(max(count - fewest - constraint.max_skew, 0) for count in counts.values())
        skew[constraint.when_unsatisfiable] += excess
    groups = sorted(group_of(policy, cluster) for cluster in choice)
    points = sorted(-each for each in totals(policy, choice).values())
    return skew["DoNotSchedule"], groups, skew["ScheduleAnyway"], points
