"""Sends each document to its converter, and accounts for every field of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from pennant_cli.convert import karmada_overrides, karmada_propagation, kubefleet
from pennant_cli.convert.accounts import report_refused
from pennant_cli.convert.context import FOREIGN, KARMADA, KUBEFLEET, Context, kind_of
from pennant_cli.convert.fields import Fields, Remark
from pennant_cli.convert.karmada_overlap import report_divided, report_overlaps
from pennant_cli.convert.kubefleet_stages import RUNS, STRATEGIES, StagedUpdates
from pennant_cli.files.document import Document, dotted, title_of
from pennant_cli.lint.linter import Linter
from pennant_common.kube.objects import Obj, key_of, namespace_of, split_api_version

Convert = Callable[[Fields], list[Obj]]

_JOIN = "run `pennant join NAME --member-kubeconfig FILE` with its labels, then copy its taints"
_INSTEAD = {
    "MemberCluster": _JOIN,
    "Cluster": _JOIN,
    "ClusterResourcePlacementEviction": "use `pennant drain CLUSTER`",
    "ClusterResourcePlacementDisruptionBudget": "a drain keeps to the placement's maxUnavailable",
    "ClusterApprovalRequest": "use `pennant approve PLACEMENT`",
    "WorkloadRebalancer": "use `pennant rebalance PLACEMENT`",
    "ApprovalRequest": "use `pennant approve PLACEMENT`",
}


@dataclass
class Conversion:
    objects: list[Obj] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    errors: list[tuple[Document, str]] = field(default_factory=list)
    """What the hub would refuse in the result."""
    converted: int = 0


def convert(documents: Sequence[Document], namespace: str | None = None) -> Conversion:
    """`namespace` is for objects that name none. Raises FileError for a document too malformed to read."""
    result, linter, context = Conversion(), Linter(), Context(documents)
    documents = [context.with_namespace(document, namespace) for document in documents]
    sources = [Fields(document, document.value, []) for document in documents]
    converters = _converters(sources, context)
    made: dict[int, list[Obj]] = {}
    for index, source in sorted(enumerate(sources), key=lambda entry: entry[1].value["kind"] in STRATEGIES):
        if converter := _converter_for(source.value, converters):
            made[index] = _whole(source, converter)
    _report_interplay([(sources[index], made[index]) for index in sorted(made)])
    written: dict[str, Obj] = {}
    for index, source in enumerate(sources):
        result.converted += index in made
        if index not in made:
            result.objects.append(source.value)
            _report_unconverted(source, context)
        for obj in made.get(index, ()):
            title = title_of(obj)
            if written.get(title) == obj:
                continue
            problems = [f"{dotted(f.path)}: {f.message}" for f in linter.check(obj) if f.severity == "error"]
            if written.setdefault(title, obj) is not obj:
                problems.append("another document gives the same name; rename one")
            report_refused(source, obj, context)
            result.errors += [(source.document, f"gives {title}: {problem}") for problem in problems]
            result.objects.append(obj)
        result.remarks += sorted(source.remarks, key=lambda remark: source.document.line_of(*remark.path))
    return result


def _report_interplay(made: list[tuple[Fields, list[Obj]]]) -> None:
    policies, overrides = (
        [entry for entry in made if kind_of(entry[0].value) in ((KARMADA, kind), (KARMADA, f"Cluster{kind}"))]
        for kind in ("PropagationPolicy", "OverridePolicy")
    )
    report_overlaps(policies)
    report_divided(overrides, [placement for _, placements in policies for placement in placements])


def _report_unconverted(source: Fields, context: Context) -> None:
    karmada_propagation.report_marks(source)
    if not namespace_of(source.value) and context.is_namespaced(kind_of(source.value)) is None:
        source.note("names no namespace; if its kind needs one, give it with -n")


def _converters(sources: list[Fields], context: Context) -> dict[tuple[str, str], Convert]:
    updates = StagedUpdates([s for s in sources if kind_of(s.value)[0] == KUBEFLEET])
    envelopes = {key_of(s.value) for s in sources if kubefleet.is_config_map_envelope(s.value)}
    namespaced: dict[tuple[str, str], Convert] = {
        (KUBEFLEET, "ResourcePlacement"): partial(kubefleet.placement, updates=updates, envelopes=envelopes),
        (KUBEFLEET, "ResourceOverride"): partial(kubefleet.override, envelopes=envelopes),
        (KUBEFLEET, "ResourceEnvelope"): kubefleet.envelope,
        (KARMADA, "PropagationPolicy"): partial(karmada_propagation.propagation, context=context),
        (KARMADA, "OverridePolicy"): karmada_overrides.override,
    }
    return {
        **namespaced,
        **{(group, f"Cluster{kind}"): converter for (group, kind), converter in namespaced.items()},
        **{(KUBEFLEET, kind): updates.account_for for kind in (*STRATEGIES, *RUNS)},
    }


def _converter_for(obj: Obj, converters: dict[tuple[str, str], Convert]) -> Convert | None:
    group = split_api_version(obj["apiVersion"])[0]
    if kubefleet.is_config_map_envelope(obj):
        return kubefleet.config_map_envelope
    return converters.get((group, obj["kind"]), _left_out if group.endswith(FOREIGN) else None)


def _left_out(source: Fields) -> list[Obj]:
    source.lose(f"left out: {_INSTEAD.get(source.value['kind'], 'Pennant has no such kind')}")
    return []


def _whole(source: Fields, converter: Convert) -> list[Obj]:
    for key in ("apiVersion", "kind", "status"):
        source.take_any(key)
    objects = converter(source)
    for path in list(source.unread()):
        source.lose("Pennant has no such field", *path)
    return objects
