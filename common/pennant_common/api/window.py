"""Windows: the times at which changes may start on a cluster."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from pennant_common.api.base import LabelSelector, Model

TimeZone = Annotated[str, Field(min_length=1, max_length=64)]


class Window(Model):
    """A recurring time in which changes may start, or may not."""

    type: Literal["Allow", "Deny"] = "Allow"
    """In a list with Allow windows, changes start only inside one of them. None starts in a Deny window."""
    schedule: Annotated[str, Field(min_length=1, max_length=256)]
    """When it begins, in cron's five fields, such as `0 2 * * MON-FRI`."""
    duration_minutes: Annotated[int, Field(ge=1, le=366 * 24 * 60)]
    """How long it lasts."""
    time_zone: TimeZone | None = None
    """The zone of the schedule, such as `Europe/Berlin`. Absent: the cluster's `spec.timeZone`, or UTC."""


class PlacementWindow(Window):
    """A recurring time in which changes may start on some of a placement's clusters, or may not."""

    label_selector: LabelSelector | None = None
    """Its clusters. Absent: all."""
