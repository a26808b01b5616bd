"""Tells a user's edit from a revision that the hub makes by itself, which must not end a rollback. Pure."""

from collections.abc import Callable, Sequence

from pennant_common.api.resources import CLUSTER_OVERRIDES, OVERRIDES
from pennant_common.kube.objects import Identity, Obj
from pennant_hub.placement.revisions.rendering.envelopes import readable_contents
from pennant_hub.placement.revisions.rendering.override import Override, Target, namespaces_of
from pennant_hub.placement.revisions.revision import Revision

_ACCOUNT = ("", "ServiceAccount")
_OVERRIDES = {(each.group, each.kind) for each in (CLUSTER_OVERRIDES, OVERRIDES)}


def is_edit(
    before: Sequence[Obj],
    after: Sequence[Obj],
    is_left_out: Callable[[Identity], bool],
    *,
    is_upgrade: bool,
    rendered: Revision | None = None,
) -> bool:
    """Both hold objects and overrides. `is_left_out` says that the hub has an object, but never places it.

    An upgrade also changes which ServiceAccounts travel, and overrides come and go with their objects.
    `rendered` is the earlier revision, if it has charts. Some of its overrides may reach no object.
    """
    old, new = ({Identity.of(obj): obj for obj in each} for each in (before, after))
    changed = {identity for identity in old.keys() | new.keys() if old.get(identity) != new.get(identity)}
    by_hub = {identity for identity in changed - new.keys() if is_left_out(identity)}
    if rendered and (overrides := [identity for identity in changed if identity.group_kind in _OVERRIDES]):
        targets = _targets(rendered)
        by_hub |= {
            identity
            for identity in overrides
            if not any(_reaches(each[identity], targets) for each in (old, new) if identity in each)
        }
    if is_upgrade:
        by_hub |= {identity for identity in changed & new.keys() if identity.group_kind == _ACCOUNT}
    if is_upgrade and by_hub:
        by_hub |= {identity for identity in old.keys() ^ new.keys() if identity.group_kind in _OVERRIDES}
    # With the same objects, a revision stands for an edit of a profile or of the placement.
    return not changed or changed != by_hub


def _targets(revision: Revision) -> list[Target]:
    """A custom object of a chart may turn out to be cluster-scoped on a member."""
    charts = revision.charts
    homes = (
        {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": r.namespace}} for r in charts.releases
    )
    enveloped = (each for obj in revision.objects for each in readable_contents(obj))
    manifests = list(charts.manifests())
    objects = (*revision.objects, *enveloped, *homes, *manifests, *map(charts.without_scope, manifests))
    return [Target.of(obj) for obj in objects]


def _reaches(obj: Obj, targets: list[Target]) -> bool:
    override, matched = Override.parse(obj), namespaces_of(obj)
    return any(override.reaches(target, matched) for target in targets)
