"""A release as a revision holds it, and what Helm is given for each cluster. Pure."""

import hashlib
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import orjson
from pydantic import ValidationError

from pennant_common.api.base import describe_invalid
from pennant_common.api.chart import ChartReleaseSpec
from pennant_common.kube.objects import Identity, Obj, dig, name_of, namespace_of
from pennant_hub.clusters.view import ClusterView
from pennant_hub.helm.model import ChartInfo, Input, Values
from pennant_hub.helm.templates import capabilities_read
from pennant_hub.placement.revisions.charts.expiry import Expiry
from pennant_hub.placement.revisions.rendering.model import RenderError
from pennant_hub.placement.revisions.rendering.variables import Cluster, expand, labels_among, variables_in
from pennant_hub.placement.revisions.snapshots.encryption import Keyring

RESOLVED = "resolved"
FETCHING, RENDERING = "FetchingChart", "RenderingChart"


class ChartError(RenderError):
    def __init__(self, message: str, reason: str = "ChartFailed") -> None:
        super().__init__(message)
        self.reason = reason


@dataclass(frozen=True, eq=False)
class Rendering:
    objects: list[Obj]
    generated: dict[str, list[Obj]]
    """By an object's position: the entries of its `generated` directive."""
    expiry: Expiry | None = None
    """Of the generated certificate that must be renewed first."""


class Request(NamedTuple):
    """A rendering that some cluster needs."""

    release: "Release"
    digest: str
    """Equal for equal inputs to Helm."""
    given: Input

    @property
    def key(self) -> tuple[str, str]:
        return self.release.digest, self.digest


def home_of(release: Obj) -> str:
    """Its namespace on members."""
    return namespace_of(release) or str(dig(release, "spec", "namespace", default=""))


def spec_of(release: Obj) -> ChartReleaseSpec:
    try:
        return ChartReleaseSpec.parse(release.get("spec"))
    except ValidationError as error:
        raise ChartError(
            f"{Identity.of(release)} is not valid: {describe_invalid(error)}", "InvalidChart"
        ) from None


class Release:
    def __init__(self, obj: Obj, keys: Keyring) -> None:
        self.obj, self.identity, self.namespace = obj, Identity.of(obj), home_of(obj)
        self.spec, self._keys = spec_of(obj), keys
        self.name = self.spec.release_name or name_of(obj)
        self.digest = keys.digest(obj).hex()[:20]
        self.source: str = obj[RESOLVED]["source"]
        self.chart = ChartInfo(**obj[RESOLVED]["chart"])
        self._common = [
            *(
                Values(each["data"]["values"], each["kind"] == "Secret")
                for each in obj[RESOLVED]["valuesFrom"]
            ),
            Values(self.spec.values or {}),
        ]
        self._entries = self.spec.cluster_values or []
        self._variables = [sorted(set(variables_in(entry.values))) for entry in self._entries]
        self._common_variables = sorted(set(variables_in([each.content for each in self._common])))
        # A chart can render its values as templates.
        written = orjson.dumps([[each.content for each in self._common], [e.values for e in self._entries]])
        reads_version, apis = capabilities_read([written.decode()])
        self._reads_version = self.chart.reads_version or reads_version
        self._apis = self.chart.apis if apis == [] else None
        self._requests: dict[Hashable, Request] = {}

    def __str__(self) -> str:
        return f"{self.identity} (chart {self.chart.name} {self.chart.version})"

    @property
    def label_keys(self) -> frozenset[str]:
        selectors = (entry.label_selector for entry in self._entries)
        variables = [name for names in (self._common_variables, *self._variables) for name in names]
        return frozenset(labels_among(variables)) | {key for s in selectors if s for key, _ in s.terms()}

    def request_for(self, view: ClusterView) -> Request:
        """Raises ChartError."""
        cluster = Cluster(view.name, view.labels)
        if (self._reads_version or self._apis != []) and not (view.version or view.ready):
            raise ChartError(f"{self} waits for the cluster to report its version and APIs", RENDERING)
        matching = tuple(
            number
            for number, entry in enumerate(self._entries)
            if entry.label_selector is None or entry.label_selector.matches(view.labels)
        )
        names = [*self._common_variables, *(name for number in matching for name in self._variables[number])]
        version = view.version if self._reads_version else ""
        variant = matching, tuple(map(cluster.value_of, names)), version, self._apis != [] and view.kinds
        if variant not in self._requests:
            files = [*self._common, *(Values(self._entries[number].values) for number in matching)]
            try:
                values = [each._replace(content=expand(each.content, cluster)) for each in files]
            except RenderError as error:
                cause = str(error).replace("the rule's clusterSelector", "the entry's labelSelector")
                raise ChartError(f"{self}, values for {view.name}: {cause}") from None
            given = Input(
                self.name,
                self.namespace,
                values,
                version,
                self._served(view),
                not self.spec.skip_crds,
                self.spec.renew_certificates or "",
                not self.spec.skip_schema_validation,
            )
            self._requests[variant] = Request(self, self.keyed([self.chart.digest, given])[:20], given)
        return self._requests[variant]

    def keyed(self, value: Any) -> str:
        """A hash from which no secret can be guessed."""
        canonical = orjson.dumps(value, default=list, option=orjson.OPT_SORT_KEYS)
        return hashlib.blake2b(canonical, key=self._keys.hash_key).hexdigest()

    def _served(self, view: ClusterView) -> list[str] | None:
        if self._apis == [] or not view.kinds:
            return None
        kinds = {(f"{group}/{version}".lstrip("/"), kind) for group, version, kind in view.kinds}
        served = {name for api, kind in kinds for name in (api, f"{api}/{kind}")}
        served.update(() if self.spec.skip_crds else self.chart.own_apis or ())
        return sorted(served if self._apis is None else served.intersection(self._apis))
