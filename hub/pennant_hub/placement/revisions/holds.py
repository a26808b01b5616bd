"""When a change on the hub makes a revision, and when that waits for `pennant approve`. Pure."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from pennant_common.api.names import short_hash
from pennant_common.api.placement import PlacementSpec, ResourceSelector
from pennant_common.api.placement_status import PendingApproval
from pennant_common.kinds.registry import Registry
from pennant_common.kube.objects import Identity, Obj
from pennant_common.protocol.reasons import counted, some
from pennant_hub.placement.problem import Problem
from pennant_hub.placement.revisions.rendering.envelopes import is_release, readable_contents
from pennant_hub.placement.revisions.selection.model import Selection
from pennant_hub.placement.revisions.snapshots.history import SnapshotView
from pennant_hub.placement.revisions.workloads import BUILT_IN_SCALING, DEFERRED_SCALING, Scaling, scaling_of
from pennant_hub.placement.view import PlacementView


def selector_hashes(spec: PlacementSpec) -> list[str]:
    return [
        short_hash(selector.model_dump_json(exclude_defaults=True)) for selector in spec.resource_selectors
    ]


def selectors_in_force(placement: PlacementView) -> list[str] | None:
    """Those that the latest revision was made with."""
    if (
        placement.rollout.selectors is None
        and placement.brief_status.get("observedGeneration") == placement.generation
    ):
        return selector_hashes(placement.spec)
    return placement.rollout.selectors


def may_rescale(placement: PlacementView, latest: SnapshotView) -> bool:
    """Whether a change in what can be divided makes a revision.

    A snapshot that does not say waits for the user's next edit, so that an upgrade moves no replica.
    """
    is_edited = placement.brief_status.get("observedGeneration") not in (None, placement.generation)
    return placement.spec.policy.divides and (latest.scaling is not None or is_edited)


def scaling_to_keep(
    placement: PlacementView,
    latest: SnapshotView | None,
    before: Sequence[Obj],
    objects: Sequence[Obj],
    kinds: Registry,
) -> Scaling | None:
    """None where a new revision divides all that it can.

    An upgrade may itself make a revision, say without Helm's records. After a snapshot that does not say
    what it divides, only an edit of a custom workload, an autoscaler or a chart starts to divide those.
    """
    if latest is None or not placement.spec.policy.divides or may_rescale(placement, latest):
        return None
    old, new = (
        {Identity.of(each): each for obj in stored for each in (obj, *readable_contents(obj))}
        for stored in (before, objects)
    )
    edited = [manifest for identity, manifest in new.items() if old.get(identity) != manifest]
    is_asked = scaling_of(edited, kinds.with_crds_in(new.values())) != BUILT_IN_SCALING
    return None if is_asked or any(map(is_release, edited)) else DEFERRED_SCALING


def objects_hold(
    placement: PlacementView,
    selection: Selection,
    *,
    in_force: Sequence[str] | None,
    latest: int,
    lost: Collection[Identity],
    lost_sources: Sequence[str],
) -> Problem | None:
    """`lost` is what `latest` has and the selection lacks. `lost_sources` are deleted namespaces and CRDs."""
    hashes, selectors = selector_hashes(placement.spec), placement.spec.resource_selectors
    added = [at for at in selection.unmatched if lost and hashes[at] not in (in_force or ())]
    if lost_sources:
        cause = f"{some(lost_sources)} was deleted on the hub"
    elif selection.is_empty_for(placement.spec):
        cause = "the selectors now match nothing"
    elif added:
        cause = f"the new selector for {some(_described(selectors[at]) for at in added)} matches nothing"
    else:
        return None
    doubts = [*lost_sources, *(hashes[at] for at in added)]
    token = f"objects:{placement.uid[:8]}:{latest}:{short_hash(','.join(doubts))}"
    if token in placement.approved:
        return None
    what = f"{counted(len(lost), 'object')} ({some(map(str, lost))})" if lost else "everything"
    message = f"{cause}, which would remove {what} from the members"
    return Problem.held(PendingApproval(type="Removal", token=token, message=message))


def _described(selector: ResourceSelector) -> str:
    labels = selector.label_selector.terms() if selector.label_selector else ()
    terms = ",".join(key if value is None else f"{key}={value}" for key, value in labels)
    return " ".join(filter(None, [selector.kind, selector.name or terms]))
