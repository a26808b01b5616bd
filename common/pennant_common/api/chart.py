"""ClusterChartRelease and ChartRelease: a Helm chart with its values, which a placement selects."""

from typing import Annotated, Literal

from pydantic import Field

from pennant_common.api.base import LabelSelector, Manifest, Model, Name, Object, rules

ARCHIVE_CHARS = 1_400_000  # of base64, so that the object fits in etcd

_LABEL = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?"
_NamespaceName = Annotated[str, Field(max_length=63, pattern=rf"^{_LABEL}$")]
_ObjectName = Annotated[str, Field(max_length=253, pattern=rf"^{_LABEL}(\.{_LABEL})*$")]
_REPOSITORY = r"^(https?|oci)://[-A-Za-z0-9.:\[\]]+(/[-A-Za-z0-9_~+@][-A-Za-z0-9_.~+@]*)*/?$"


class SecretRef(Model):
    """A Secret on the hub."""

    name: _ObjectName
    """Its name."""
    namespace: _NamespaceName | None = None
    """Its namespace. Absent: the release's. A ChartRelease can name no other."""


class Chart(Model):
    """Where a chart comes from."""

    model_config = rules(
        ("has(self.repository) != has(self.archive)", "set repository or archive, not both"),
        ("!has(self.repository) || has(self.name)", "a repository needs the chart's name"),
    )

    repository: Annotated[str, Field(max_length=1024, pattern=_REPOSITORY)] | None = None
    """An `https://` repository, or an `oci://` registry path without the chart's name."""
    name: Annotated[str, Field(max_length=253, pattern=r"^[A-Za-z0-9][-A-Za-z0-9_.]*$")] | None = None
    """The chart's name."""
    version: Annotated[str, Field(max_length=253)] | None = None
    """A version, or a range. Absent: the newest. It is fetched once, and stays until `chart` is edited."""
    digest: Annotated[str, Field(pattern=r"^sha256:[0-9a-f]{64}$")] | None = None
    """The SHA-256 that the archive must have."""
    secret_ref: SecretRef | None = None
    """A Secret with `username` and `password`, `.dockerconfigjson`, `ca.crt`, or `tls.crt` and `tls.key`."""
    archive: Annotated[str, Field(max_length=ARCHIVE_CHARS)] | None = None
    """The packaged chart itself, as base64. `pennant chart install` stores a folder or a file here."""


class ValuesRef(SecretRef):
    """A values file in a Secret or a ConfigMap on the hub."""

    kind: Literal["Secret", "ConfigMap"]
    """Its kind."""
    key: Name = "values.yaml"
    """The key that holds the file."""


class ClusterValues(Model):
    """Values for some clusters."""

    label_selector: LabelSelector | None = None
    """The clusters. Absent: all."""
    values: Manifest
    """The values."""


class ChartReleaseSpec(Model):
    """A chart and its values, in which the cluster variables are expanded."""

    chart: Chart
    """The chart."""
    release_name: Annotated[_ObjectName, Field(max_length=53)] | None = None
    """The name that templates see. Absent: this object's."""
    values_from: Annotated[list[ValuesRef], Field(max_length=20)] | None = None
    """Values files. A later one overrides an earlier one."""
    values: Manifest | None = None
    """Values, which override `valuesFrom`."""
    cluster_values: Annotated[list[ClusterValues], Field(max_length=100)] | None = None
    """Each entry that matches a cluster overrides all before it."""
    skip_crds: bool = Field(default=False, alias="skipCRDs")
    """Leave out the chart's `crds/` folder."""
    skip_schema_validation: bool | None = None
    """Do not check the values against `values.schema.json`. Needed if that refers to a file or a URL."""
    renew_certificates: Annotated[str, Field(max_length=63)] | None = None
    """Any new text, such as a date, renews the certificates that the chart generates."""


class ClusterChartReleaseSpec(ChartReleaseSpec):
    """A chart and its values, in which the cluster variables are expanded."""

    namespace: _NamespaceName
    """The release's namespace on members. It is created where it is missing."""


class ChartRelease(Object):
    """A Helm chart for its own namespace on members, confined like a ResourceEnvelope."""

    spec: ChartReleaseSpec


class ClusterChartRelease(Object):
    """A Helm chart, which takes effect on members and not on the hub. It may write anywhere on them."""

    spec: ClusterChartReleaseSpec
