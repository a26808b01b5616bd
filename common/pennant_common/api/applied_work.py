"""AppliedWork: a member's own record of what one Work put there."""

from __future__ import annotations

from typing import Literal

from pennant_common.api.applying import DeleteOption, ServiceAccountRef
from pennant_common.api.base import Count, Model, Object
from pennant_common.api.work import Identifier

FORMAT = 1


class InventoryGroup(Model):
    """Objects of one kind in one namespace."""

    group: str = ""
    """Their API group."""
    kind: str
    """Their kind."""
    namespace: str = ""
    """Their namespace."""
    names: list[str]
    """Their names."""
    executor: ServiceAccountRef | None = None
    """The account that deletes them. Absent: the agent's own."""
    read_only: bool | None = None
    """The Work only reads them, so it never deletes them."""


class JobRun(Model):
    """A Job with a TTL, which must not run again once that has removed it."""

    namespace: str
    """Its namespace."""
    name: str
    """Its name."""
    hash: str
    """The hash of the manifest that ran."""
    state: Literal["Started", "Complete", "Failed"]
    """How far it was seen to get."""


class HookRun(Model):
    """How far the hooks of one change have come."""

    change: str
    """The Work's `delivery.change`, or `withdrawal`."""
    id: str
    """Tells this run from any other of the same change."""
    revision: int | None = None
    """The Work's `delivery.revision`. It is dropped when a restored hub is accepted."""
    events: list[str] = []
    """Those whose hooks have yet to pass, by Helm's names. The fields below are about the first."""
    done: Count = 0
    """How many of its hooks have passed."""
    started: bool | None = None
    """The next one has been created."""
    retries: Count = 0
    """How often a person has had that one run again."""
    failure: str | None = None
    """Why it failed."""


class LeftInPlace(Model):
    """An object that is no longer wanted, and that a protection kept."""

    identifier: Identifier
    """The object."""
    message: str
    """Why it stays."""
    executor: ServiceAccountRef | None = None
    """The account that deletes it, should it go later. Absent: the agent's own."""


class AppliedWorkSpec(Model):
    """The inventory, and the Work behind it."""

    format: Count
    """The version of this layout. An agent leaves alone a layout that it does not know."""
    work_kind: Literal["Work", "ManifestWork"]
    """The kind of the Work on the hub."""
    work_name: str
    """Its name."""
    work_uid: str
    """Its UID."""
    work_generation: int
    """Its generation when this was written. The marks on the objects tell of later ones."""
    epoch: str
    """Changes when a restored hub is accepted. The generation in a mark counts only within its epoch."""
    held: bool | None = None
    """A restored hub's order waits for approval."""
    placement: str | None = None
    """The placement that the Work belongs to."""
    delete_option: DeleteOption | None = None
    """The Work's delete option, for when the Work is gone."""
    count: Count = 0
    """How many objects the inventory lists."""
    objects: list[InventoryGroup] | None = None
    """The inventory. Each object is listed before it is created."""
    compressed_objects: str | None = None
    """A large inventory, in place of `objects`: the same JSON, compressed with zlib, in base64."""
    job_runs: list[JobRun] | None = None
    """The Jobs with a TTL that were started."""
    hook_runs: list[HookRun] | None = None
    """The last 50 changes that had hooks, with the present one last."""
    own_values: dict[str, bool] | None = None
    """By the hash of a password or certificate that a chart generated: whether the member has its own."""
    completed: list[Identifier] | None = None
    """The objects of a ManifestWork that have been Complete, and are not applied again."""
    kept: list[LeftInPlace] | None = None
    """The last 100 objects that a protection kept from deletion."""
    kept_count: Count = 0
    """How many such objects there are in all."""


class AppliedWork(Object):
    """What one Work or ManifestWork put on this member. The agent writes it. Deleting it deletes nothing."""

    spec: AppliedWorkSpec
