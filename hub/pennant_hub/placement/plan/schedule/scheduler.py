"""Chooses a placement's clusters. The same request and fleet give the same answer, in any order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

from pennant_common.protocol.reasons import Why
from pennant_hub.clusters.view import ClusterView
from pennant_hub.placement.plan.schedule.filters import filter_for
from pennant_hub.placement.plan.schedule.request import Choice, Request, group_of, picks_one_group, tie_break
from pennant_hub.placement.plan.schedule.scores import totals
from pennant_hub.placement.plan.schedule.spread import Rank, Spread

Fleet = Mapping[str, ClusterView]


def schedule(request: Request, fleet: Fleet) -> Choice:
    if request.stays:
        return _stay(request, fleet)
    if picks_one_group(request.policy):
        return _pick_group(request, fleet)
    pick = {"PickAll": _pick_all, "PickFixed": _pick_fixed, "PickN": _pick_n}[request.policy.placement_type]
    return pick(request, fleet)


def filtered(request: Request, clusters: Iterable[ClusterView]) -> tuple[list[ClusterView], dict[str, Why]]:
    passed, refused, refusal_of = [], {}, filter_for(request)
    for cluster in clusters:
        if refusal := refusal_of(cluster):
            refused[cluster.name] = refusal
        else:
            passed.append(cluster)
    return passed, refused


def _stay(request: Request, fleet: Fleet) -> Choice:
    """Only a failover or a drain still adds a cluster, and nothing else takes one away."""
    kept = [fleet[name] for name in sorted(request.in_use - request.evicting)]
    if request.policy.placement_type != "PickN":
        return Choice(_names(kept), None)
    wanted = len(request.in_use - request.replacements)
    pool, refused = filtered(request, (c for c in fleet.values() if c.name not in request.in_use))
    added = _best(request, kept, pool, max(wanted - len(kept), 0), Spread((), pool))
    return Choice(_names(kept + added), wanted, refused)


def _pick_all(request: Request, fleet: Fleet) -> Choice:
    passed, refused = filtered(request, fleet.values())
    return Choice(_names(passed), None, refused)


def _pick_group(request: Request, fleet: Fleet) -> Choice:
    """It stays with its group while that has a cluster left. A cancelled move takes back what it added."""
    policy, (pool, refused) = request.policy, filtered(request, fleet.values())
    sticky = [cluster for cluster in pool if cluster.name in request.sticky]
    kept = {c.name for c in sticky if c.name not in request.replacements} or {c.name for c in sticky}
    ranks = [group_of(policy, fleet[name]) for name in kept] or [_group_rank(request, c) for c in pool]
    group = min(ranks, default=0) % (len(policy.groups) + 1)
    selected = _names(c for c in pool if c.name in kept or group_of(policy, c) == group)
    in_use = (
        f"the group {policy.groups[group].name}" if group < len(policy.groups) else "clusters in no group"
    )
    other = Why("OtherGroup", f"the placement uses one group at a time, and is on {in_use}")
    return Choice(selected, None, refused | dict.fromkeys({c.name for c in pool}.difference(selected), other))


def _group_rank(request: Request, cluster: ClusterView) -> int:
    return group_of(request.policy, cluster) + _penalty(request, cluster)


def _penalty(request: Request, cluster: ClusterView) -> int:
    """A full cluster comes after all that have room, in whichever group they are.

    In a failover, so does one that would wait for an approver, since the workload may be down meanwhile.
    """
    obstacles = 2 * request.fullness(cluster) + bool(request.evicting and request.is_unreleased(cluster))
    return obstacles * (len(request.policy.groups) + 1)


def _pick_fixed(request: Request, fleet: Fleet) -> Choice:
    named = set(request.policy.cluster_names or ())
    passed, refused = filtered(request, (fleet[name] for name in named if name in fleet))
    unknown = {name: Why("NotFound", "there is no such member") for name in named if name not in fleet}
    return Choice(_names(passed), len(named), refused | unknown)


def _pick_n(request: Request, fleet: Fleet) -> Choice:
    wanted = request.policy.number_of_clusters or 0
    kept, _ = filtered(request, (fleet[name] for name in request.sticky if name in fleet))
    if len(kept) >= wanted:
        return Choice(_names(kept if len(kept) == wanted else _drop_worst(request, kept, wanted)), wanted)
    pool, refused = filtered(request, fleet.values())
    spread = Spread(request.policy.topology_spread_constraints or (), pool)
    for cluster in kept:
        spread.add(cluster)
    selected = _names(kept + _best(request, kept, pool, wanted - len(kept), spread))
    if len(selected) < wanted:
        refused |= {c.name: _too_skewed(spread, c) for c in pool if c.name not in selected}
    return Choice(selected, wanted, refused)


def _best(
    request: Request, kept: list[ClusterView], pool: list[ClusterView], count: int, spread: Spread
) -> list[ClusterView]:
    """A cluster that still runs the copy comes first, as after a restore of the hub from exported objects."""
    score, taken = totals(request.policy, pool), {cluster.name for cluster in kept}

    def rank(cluster: ClusterView) -> Rank:
        merit = (-score[cluster.name], request.is_afresh or cluster.name not in request.in_use)
        tie = tie_break(request.placement, cluster.name)
        return Rank(request.placement not in cluster.orphans, group_of(request.policy, cluster), merit, tie)

    others = [cluster for cluster in pool if cluster.name not in taken]
    is_restored = any(request.placement in cluster.orphans for cluster in others)
    needs_canary = len(kept) + count > 1 and not is_restored and not _canaries(request, kept)
    pick = partial(spread.pick, rank=rank, strict=True, penalty=partial(_penalty, request))
    first = pick(_canaries(request, others), min(count, needs_canary))
    return first + pick((c for c in others if c not in first), count - len(first))


def _canaries(request: Request, clusters: list[ClusterView]) -> list[ClusterView]:
    return [c for c in clusters if request.first_stage.matches(c.labels)] if request.first_stage else []


def _drop_worst(request: Request, kept: list[ClusterView], wanted: int) -> list[ClusterView]:
    """What a cancelled move added goes first, then unavailable copies. One first-stage cluster stays."""
    score = totals(request.policy, kept)

    def rank(cluster: ClusterView) -> Rank:
        tier = 2 if cluster.name in request.replacements else cluster.name in request.unavailable
        tie = tie_break(request.placement, cluster.name)
        return Rank(tier, group_of(request.policy, cluster), (-score[cluster.name],), tie)

    spread = Spread(request.policy.topology_spread_constraints or (), kept)
    canaries = [c for c in _canaries(request, kept) if not rank(c).tier]
    first = spread.pick(canaries, wanted > 1, rank, strict=False)
    return first + spread.pick((c for c in kept if c not in first), wanted - len(first), rank, strict=False)


def _too_skewed(spread: Spread, cluster: ClusterView) -> Why:
    broken = next(
        c for c in spread.broken_by(spread.domains(cluster)) if c.when_unsatisfiable == "DoNotSchedule"
    )
    return Why("Spread", f"it would skew {broken.topology_key} by more than {broken.max_skew}")


def _names(clusters: Iterable[ClusterView]) -> tuple[str, ...]:
    return tuple(sorted(cluster.name for cluster in clusters))
