"""The entry point for commands that work out what the hub would decide, with the hub's own code."""

from pennant_hub.helm.archives import pack as pack_chart
from pennant_hub.helm.archives import unpack as unpack_chart
from pennant_hub.helm.model import HelmError
from pennant_hub.helm.runner import Helm
from pennant_hub.placement.decision import Decision, decide, revisions_needed
from pennant_hub.placement.parts import TooLarge, check_limits
from pennant_hub.placement.plan.model import Goal, with_labels
from pennant_hub.placement.plan.restrictions import Restrictions, window_problems
from pennant_hub.placement.plan.schedule.request import can_move, group_of
from pennant_hub.placement.plan.schedule.scheduler import filtered
from pennant_hub.placement.plan.schedule.scores import scores
from pennant_hub.placement.preview.capacity import room_note, shortages_after
from pennant_hub.placement.preview.forecast import Forecast, Step, content_of, forecast
from pennant_hub.placement.preview.refusals import left_out
from pennant_hub.placement.preview.state import PlacementState
from pennant_hub.placement.revisions.charts.library import Library
from pennant_hub.placement.revisions.charts.release import ChartError
from pennant_hub.placement.revisions.charts.resolution import download, resolved, values_files
from pennant_hub.placement.revisions.charts.store import ChartStore
from pennant_hub.placement.revisions.holds import (
    may_rescale,
    objects_hold,
    scaling_to_keep,
    selectors_in_force,
)
from pennant_hub.placement.revisions.rendering.compression import compressed, decompressed, is_compressed
from pennant_hub.placement.revisions.rendering.defaults import as_written
from pennant_hub.placement.revisions.rendering.envelopes import (
    is_envelope,
    is_release,
    readable_contents,
    selector_update,
    unwrap,
)
from pennant_hub.placement.revisions.rendering.model import RenderError
from pennant_hub.placement.revisions.rendering.patches import Patched, patched, variables_of
from pennant_hub.placement.revisions.rendering.schemas import Schema
from pennant_hub.placement.revisions.rendering.variables import Cluster, expand, labels_among, variables_in
from pennant_hub.placement.revisions.revision import Revision
from pennant_hub.placement.revisions.selection.carry_over import as_last_stored
from pennant_hub.placement.revisions.selection.catalog import Catalog, is_extension
from pennant_hub.placement.revisions.selection.defaults import with_defaults_noted
from pennant_hub.placement.revisions.selection.exclusions import FOR_AN_OWNER
from pennant_hub.placement.revisions.selection.model import InvalidSelection, Selection, SelectionUnavailable
from pennant_hub.placement.revisions.selection.omissions import (
    Omission,
    kinds_never_placed,
    omissions_in,
    why_never_placed,
)
from pennant_hub.placement.revisions.selection.query import query_of
from pennant_hub.placement.revisions.selection.reads import Scope
from pennant_hub.placement.revisions.selection.rules import Rules
from pennant_hub.placement.revisions.selection.select import select
from pennant_hub.placement.revisions.selection.store import Candidate, Filter, FixedStore, candidate_of
from pennant_hub.placement.revisions.selection.strip import strip
from pennant_hub.placement.revisions.snapshots.codec import (
    snapshot_names,
    snapshot_resource,
    stored_in,
    unpack,
)
from pennant_hub.placement.revisions.snapshots.history import History, snapshot_view
from pennant_hub.placement.revisions.workloads import BUILT_IN_SCALING, UNDIVIDED
from pennant_hub.placement.status.entries import entries, worst_first
from pennant_hub.placement.status.rows import rows_of
from pennant_hub.placement.status.verdict import nothing_selected, unscheduled
from pennant_hub.placement.tenancy.model import Tenancies, parse_approval
from pennant_hub.placement.view import PlacementView, invalid_policy, placement_view
from pennant_hub.placement.works.reservations import selector_at
from pennant_hub.placement.works.view import WorkSet, WorkView, by_cluster, work_view

__all__ = [
    "BUILT_IN_SCALING",
    "FOR_AN_OWNER",
    "UNDIVIDED",
    "Candidate",
    "Catalog",
    "ChartError",
    "ChartStore",
    "Cluster",
    "Decision",
    "Filter",
    "FixedStore",
    "Forecast",
    "Goal",
    "Helm",
    "HelmError",
    "History",
    "InvalidSelection",
    "Library",
    "Omission",
    "Patched",
    "PlacementState",
    "PlacementView",
    "RenderError",
    "Restrictions",
    "Revision",
    "Rules",
    "Schema",
    "Scope",
    "Selection",
    "SelectionUnavailable",
    "Step",
    "Tenancies",
    "TooLarge",
    "WorkSet",
    "WorkView",
    "as_last_stored",
    "as_written",
    "by_cluster",
    "can_move",
    "candidate_of",
    "check_limits",
    "compressed",
    "content_of",
    "decide",
    "decompressed",
    "download",
    "entries",
    "expand",
    "filtered",
    "forecast",
    "group_of",
    "invalid_policy",
    "is_compressed",
    "is_envelope",
    "is_extension",
    "is_release",
    "kinds_never_placed",
    "labels_among",
    "left_out",
    "may_rescale",
    "nothing_selected",
    "objects_hold",
    "omissions_in",
    "pack_chart",
    "parse_approval",
    "patched",
    "placement_view",
    "query_of",
    "readable_contents",
    "resolved",
    "revisions_needed",
    "room_note",
    "rows_of",
    "scaling_to_keep",
    "scores",
    "select",
    "selector_at",
    "selector_update",
    "selectors_in_force",
    "shortages_after",
    "snapshot_names",
    "snapshot_resource",
    "snapshot_view",
    "stored_in",
    "strip",
    "unpack",
    "unpack_chart",
    "unscheduled",
    "unwrap",
    "values_files",
    "variables_in",
    "variables_of",
    "why_never_placed",
    "window_problems",
    "with_defaults_noted",
    "with_labels",
    "work_view",
    "worst_first",
]
