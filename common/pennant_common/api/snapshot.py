"""ClusterResourceSnapshot and ResourceSnapshot: one immutable revision of a placement."""

from __future__ import annotations

from pennant_common.api.base import Count, Manifest, Model, Object

FORMAT = 1
PACKED_FORMAT = 2  # the objects are packed, and further parts are shared between revisions

# Annotations on the master. The hub and the CLI list revisions by metadata alone.
HASH = "pennant.dev/resource-hash"
PARTS = "pennant.dev/number-of-parts"
PART_HASHES = "pennant.dev/part-hashes"
ENVELOPES = "pennant.dev/number-of-envelopes"
SCALING = "pennant.dev/scaling"
ORPHANS = "pennant.dev/orphans"
CHARTS = "pennant.dev/charts"
LAST_EDIT = "pennant.dev/last-edit"
# A label and an annotation on a snapshot that holds a chart or a rendering, and is part of no revision.
CHART_DATA = "pennant.dev/chart-data"
# On a part that revisions share. It has no index, and masters list it by this hash.
PART_HASH = "pennant.dev/part-hash"
# In format 1, on each further part, which also carries the hash of its revision.
SUB_INDEX = "pennant.dev/sub-index"


class SnapshotSpec(Model):
    """One part of a revision."""

    format: Count = FORMAT
    """The version of this layout."""
    selected_resources: list[Manifest] = []
    """Selected objects. One that may hold Secret data is only a name and an `encrypted` field."""
    overrides: list[Manifest] = []
    """The overrides that apply to the revision, stored in the same way."""
    packed: str | None = None
    """In place of those two: one JSON list of their objects, compressed with gzip, in base64."""


class Snapshot(Object):
    """One part of an immutable revision of a placement. The hub writes it."""

    spec: SnapshotSpec
