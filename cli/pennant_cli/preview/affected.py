"""Which placements may select a changed object, so that a plan need not read the objects of all. Pure."""

from collections.abc import Collection, Iterable

from pennant_common.api import resources
from pennant_common.api.names import GROUP
from pennant_common.kube.objects import Identity, Obj, labels_of, name_of
from pennant_hub.preview import PlacementView, selector_update


def may_concern(placement: PlacementView, changed: Iterable[Identity], namespaces: Collection[Obj]) -> bool:
    """`namespaces` are the hub's, both as they are and as they would be."""
    selectors = placement.spec.resource_selectors
    kinds = {(selector_update(s.group, s.kind).get("group", s.group), s.kind) for s in selectors}
    homes = {placement.key.namespace} | {
        name_of(namespace)
        for selector in selectors
        if (selector.group, selector.kind) == ("", "Namespace")
        for namespace in namespaces
        if selector.name in (None, "", name_of(namespace))
        and (not selector.label_selector or selector.label_selector.matches(labels_of(namespace)))
    }
    # An envelope's contents may be in any namespace, with that namespace's overrides and dependencies.
    if kinds & {(GROUP, resources.CLUSTER_ENVELOPES.kind), (GROUP, resources.CLUSTER_CHART_RELEASES.kind)}:
        return any(identity.kind != resources.MEMBER_CLUSTERS.kind for identity in changed)
    for group, kind, namespace, name in changed:
        if home := name if (group, kind) == ("", "Namespace") else namespace:
            if home in homes:
                return True
        elif (group, kind) in kinds or (group, kind) == (GROUP, resources.CLUSTER_OVERRIDES.kind):
            return True
    return False
