"""A revision's content, and what each cluster gets of it."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import orjson

from pennant_common.api.override import OverrideRule
from pennant_common.kinds.registry import Registry
from pennant_common.kube.objects import Identity, Key, Obj, namespace_of
from pennant_hub.placement.revisions.rendering import envelopes
from pennant_hub.placement.revisions.rendering.defaults import (
    defaults_of,
    in_full,
    without,
)
from pennant_hub.placement.revisions.rendering.model import FieldPath, Rendered, RenderError, TenantEdit
from pennant_hub.placement.revisions.rendering.override import (
    Override,
    Target,
    labels_read_by,
    namespaces_of,
    selects_cluster,
)
from pennant_hub.placement.revisions.rendering.patches import Patched, patched, variables_of
from pennant_hub.placement.revisions.rendering.schemas import Schema
from pennant_hub.placement.revisions.rendering.variables import Cluster, labels_among

__all__ = ["Content", "RenderError", "Rendered"]


@dataclass(frozen=True, eq=False)
class _Step:
    """One rule of one override."""

    override: Identity
    number: int
    rule: OverrideRule
    schema: Schema

    @property
    def deletes(self) -> bool:
        return self.rule.override_type == "Delete"

    def on(self, manifest: Obj, cluster: str) -> str:
        return f"{self.override}, rule {self.number}, on {Identity.of(manifest)} for {cluster}"


@dataclass
class _Item:
    """A selected object or one of an envelope's contents, with the rules that reach it."""

    manifest: Obj
    steps: list[_Step] = field(default_factory=list)
    contents: "dict[str, _Item] | None" = None
    admin_only: bool = False
    """It is in a ClusterResourceEnvelope, where no ResourceOverride reaches it."""
    defaults: Sequence[FieldPath] = ()

    @cached_property
    def written(self) -> Obj:
        return without(self.manifest, self.defaults)


class Content:
    """`overrides` are as selection gives them, in the order of application."""

    def __init__(self, key: Key, objects: list[Obj], overrides: list[Obj]) -> None:
        self.key = key
        self.objects = objects
        self.overrides = overrides
        self._items = [_item_of(obj) for obj in objects]
        self.manifests = [leaf.manifest for item in self._items for leaf in _leaves(item)]
        """In full, with the hub's defaults."""
        self._check()
        self._variables: dict[_Step, list[str]] = {}
        self.label_keys: frozenset[str] = frozenset()
        if overrides:
            self._attach(overrides)

    @property
    def shared(self) -> list[Obj]:
        """The very objects that `render` gives where no override changes them."""
        return [leaf.written for item in self._items for leaf in _leaves(item)]

    def variant(self, cluster_name: str, labels: dict[str, str]) -> Hashable:
        """Clusters with equal variants get equal content, or fail alike."""
        if not self._variables:
            return ()
        cluster = Cluster(cluster_name, labels)
        return tuple(
            tuple(map(cluster.value_of, variables)) if selects_cluster(step.rule, labels) else None
            for step, variables in self._variables.items()
        )

    def render(self, cluster_name: str, labels: dict[str, str]) -> list[Rendered]:
        cluster = Cluster(cluster_name, labels)
        active = {step for step in self._variables if selects_cluster(step.rule, labels)}
        return [rendered for item in self._items for rendered in _render(item, active, cluster)]

    def tenant_edits(self, cluster_name: str, labels: dict[str, str]) -> Iterator[TenantEdit]:
        active = {s for s in self._variables if s.override.namespace and selects_cluster(s.rule, labels)}
        for item in (item for item in self._items if active and item.contents is None):
            for step in (step for step in item.steps if step in active):
                yield TenantEdit(
                    step.on(item.manifest, cluster_name), Identity.of(item.manifest), step.deletes
                )

    def _attach(self, overrides: list[Obj]) -> None:
        items = [each for item in self._items for each in (item, *(item.contents or {}).values())]
        targets = [(Target.of(item.manifest), item) for item in items]
        schema = Schema.with_crds_in(self.manifests)
        for obj in overrides:
            override, matched = Override.parse(obj), namespaces_of(obj)
            steps = [_Step(override.identity, n, rule, schema) for n, rule in enumerate(override.rules, 1)]
            for target, item in targets:
                if override.reaches(target, matched) and not (item.admin_only and namespace_of(obj)):
                    item.steps += steps
            for step in steps:
                self._variables[step] = variables_of(step.rule)
                self.label_keys |= {*labels_among(self._variables[step]), *labels_read_by(step.rule)}

    def _check(self) -> None:
        defined = Registry().with_crds_in(self.manifests).definitions
        cluster_scoped = {kind for kind, each in defined.items() if each.cluster_scoped}
        sources: dict[Identity, str] = {}
        for item in self._items:
            for key, leaf in (item.contents if item.contents is not None else {"": item}).items():
                identity = Identity.of(leaf.manifest)
                source = "the hub" if leaf is item else f"{Identity.of(item.manifest)} (key {key!r})"
                if identity in sources:
                    raise RenderError(
                        f"{identity} comes from both {sources[identity]} and {source}; keep one"
                    )
                if leaf is not item and namespace_of(item.manifest) and identity[:2] in cluster_scoped:
                    raise envelopes.refusal(item.manifest, key, envelopes.cluster_scoped(identity))
                if self.key.namespace not in ("", identity.namespace):
                    raise RenderError(f"{identity} is outside the placement's namespace {self.key.namespace}")
                sources[identity] = source


def _item_of(obj: Obj) -> _Item:
    if envelopes.is_envelope(obj):
        contents, admin_only = envelopes.unwrap(obj), not namespace_of(obj)
        return _Item(obj, contents={key: _Item(m, admin_only=admin_only) for key, m in contents.items()})
    return _Item(in_full(obj), defaults=defaults_of(obj))


def _leaves(item: _Item) -> list[_Item]:
    return [item] if item.contents is None else list(item.contents.values())


def _render(item: _Item, active: set[_Step], cluster: Cluster) -> Iterator[Rendered]:
    manifest, by_tenant = _override(item.manifest, item, active, cluster)
    if manifest is None:
        return
    if item.contents is None:
        yield Rendered(item.written if manifest is item.manifest else manifest, tenant_authored=by_tenant)
        return
    untouched = {key: content.manifest for key, content in item.contents.items()}
    for key, inner in (untouched if manifest is item.manifest else envelopes.unwrap(manifest)).items():
        result, changed = _override(inner, item.contents[key], active, cluster)
        if result is not None:
            yield Rendered(result, enveloped=True, tenant_authored=changed or bool(namespace_of(manifest)))


def _override(manifest: Obj, item: _Item, active: set[_Step], cluster: Cluster) -> tuple[Obj | None, bool]:
    """The result, or None if it is deleted, and whether a ResourceOverride changed it.

    It is the very manifest if no rule had an effect, and otherwise lacks the defaults that none touched.
    """
    steps, by_tenant = [step for step in item.steps if step in active], False
    if any(step.deletes for step in steps):
        return None, False
    current = start = Patched(manifest, list(item.defaults))
    for step in steps:
        try:
            result = patched(current, step.rule, cluster, step.schema)
            if item.contents is not None:
                _check_same_objects(result.manifest, item.contents)
        except RenderError as error:
            raise RenderError(f"{step.on(manifest, cluster.name)}: {error}") from None
        by_tenant |= bool(step.override.namespace) and result.manifest != current.manifest
        current = result
    is_untouched = not steps or (not by_tenant and orjson.dumps([*current]) == orjson.dumps([*start]))
    return manifest if is_untouched else without(*current), by_tenant


def _check_same_objects(envelope: Obj, before: dict[str, _Item]) -> None:
    for key, manifest in envelopes.unwrap(envelope).items():
        if key not in before or Identity.of(manifest) != Identity.of(before[key].manifest):
            raise RenderError(f"an override cannot add or rename an object, as it does under the key {key!r}")
