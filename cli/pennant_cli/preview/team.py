"""Previews for a caller who cannot read Works, such as a team. They rest on the placement's status. Pure."""

from dataclasses import replace

from pennant_cli.errors import CliError
from pennant_cli.preview.changes import Change, changes_between
from pennant_cli.preview.placement_state import LivePlacement
from pennant_cli.preview.prediction import Prediction, grouped, manifest_changes
from pennant_common.api.names import cluster_labels
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.reasons import some
from pennant_hub.preview import UNDIVIDED, Goal, RenderError, Revision, as_written
from pennant_hub.stored import ClusterView

_CHOSEN = "each chosen cluster"


def rendering(placed: LivePlacement, goal: Goal, cluster: str) -> tuple[list[Obj], list[str]]:
    """One cluster's manifests, and remarks on them."""
    if hidden := _hidden_labels(placed, goal.target, cluster):
        raise CliError(
            f"its overrides read the cluster labels {some(hidden)}, and you may not list MemberClusters; "
            "ask the fleet's admin for that right"
        )
    entries = dig(placed.placement.status, "placementStatuses", default=())
    entry: Obj = next((each for each in entries if each["clusterName"] == cluster), {})
    remarks, index, has = [], goal.target.index, placed.reported_revisions.get(cluster)
    if not entry:
        remarks.append(f"{cluster} is not in the placement's status. This is what it would get.")
    elif has != index:
        remarks.append(
            f"This is revision {index}. {cluster} has {'none yet' if has is None else f'revision {has}'}."
        )
    if goal.settings.divides:
        remarks.append(
            "Replicas are the cluster's present shares, and an autoscaler has the whole fleet's range."
        )
    replicas = UNDIVIDED._replace(shares=entry.get("replicas", {}))
    return goal.target.manifests(_view(placed, cluster), goal.settings, replicas), remarks


def predict(before: LivePlacement, after: LivePlacement, goal: Goal) -> Prediction:
    held, policy = before.reported_revisions, goal.spec.policy
    tenancy = after.tenancies.of(after.placement.key.namespace)
    notes, problems = [], set()
    if policy.placement_type == "PickFixed":
        chosen = {name for name in policy.cluster_names or () if tenancy.allows(name)}
    else:
        chosen = {name for name in held if tenancy.allows(name)}
        if not held or policy != before.placement.spec.policy:
            notes.append("which clusters the policy chooses is not predicted")
    if goal.settings.divides:
        notes.append("replicas are the totals of the fleet, since the shares are not predicted")
    diffs: dict[str, list[Change]] = {}
    for name in sorted(chosen | held.keys()) or ([_CHOSEN] if policy.placement_type != "PickFixed" else []):
        old, new = (
            before.revisions.get(held.get(name, -1)),
            goal.target if name in chosen or name not in held else None,
        )
        if hidden := {key for each in (old, new) if each for key in _hidden_labels(after, each, name)}:
            notes.append(
                f"overrides are shown and not applied, since the labels {some(hidden)} are not known"
            )
            changes = changes_between(_sources(old), _sources(new))
        else:
            try:
                changes = manifest_changes(_manifests(before, old, name), _manifests(after, new, name), False)
            except RenderError as error:
                problems.add(str(error))
                continue
        if changes or before.settings.work_fields != after.settings.work_fields:
            diffs[name] = changes
    return Prediction(
        str(after.placement.key),
        gained=sorted(chosen - held.keys()),
        lost=sorted(held.keys() - chosen),
        groups=grouped(diffs),
        problems=sorted(problems),
        notes=list(dict.fromkeys(notes)),
    )


def predict_deletion(placed: LivePlacement) -> Prediction:
    held = placed.reported_revisions
    deletion = Prediction(str(placed.placement.key), "delete", lost=sorted(held))
    if placed.placement.spec.strategy.delete_strategy.propagation_policy == "Abandon":
        return replace(deletion, notes=["its objects stay on the members, since the policy is Abandon"])
    diffs = {
        name: [Change("remove", title) for title in sorted(map(str, placed.revisions[index].identities))]
        for name, index in sorted(held.items())
        if index in placed.revisions
    }
    return replace(deletion, groups=grouped(diffs))


def _hidden_labels(placed: LivePlacement, revision: Revision, cluster: str) -> frozenset[str]:
    if cluster in placed.fleet:
        return frozenset()
    return (
        revision.label_keys
        if cluster == _CHOSEN
        else revision.label_keys.difference(cluster_labels(cluster, {}))
    )


def _view(placed: LivePlacement, cluster: str) -> ClusterView:
    return placed.fleet.get(cluster) or ClusterView(cluster, labels=cluster_labels(cluster, {}), ready=True)


def _manifests(placed: LivePlacement, revision: Revision | None, cluster: str) -> list[Obj]:
    whole = placed.settings._replace(divides=False)
    return revision.manifests(_view(placed, cluster), whole) if revision else []


def _sources(revision: Revision | None) -> list[Obj]:
    return [*map(as_written, revision.objects), *revision.overrides] if revision else []
