"""What goes to Helm and what comes back, and the limits on both."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pennant_common.kube.objects import Obj

MIB = 2**20
ARCHIVE_BYTES = 8 * MIB
UNPACKED_BYTES = 32 * MIB
OUTPUT_BYTES = 32 * MIB
FILE_BYTES = 48 * MIB  # the largest download, which is a repository's index
MEMORY_BYTES = 512 * MIB
RENDER_SECONDS = 30.0
FETCH_SECONDS = 120.0


class HelmError(Exception):
    """The message is for a status, and holds no secret value."""

    def __init__(self, message: str, *, transient: bool = False) -> None:
        super().__init__(message)
        self.transient = transient


class ChartInfo(NamedTuple):
    name: str
    version: str
    digest: str
    reads_version: bool
    """Whether a member's Kubernetes version can change its output."""
    apis: list[str] | None
    """The APIs that it asks about. None if it may ask about any."""
    own_apis: list[str] | None = None
    """Those of them that its `crds/` bring. `helm install` creates these before it renders."""


class Values(NamedTuple):
    """One values file. A later one overrides an earlier one."""

    content: str | Obj
    is_secret: bool = False


class Input(NamedTuple):
    """With the chart, all that a rendering depends on."""

    release: str
    namespace: str
    values: list[Values]
    kube_version: str = ""
    apis: list[str] | None = None
    """None for a member that has reported none."""
    crds: bool = True
    certificates: str = ""
    """A change of this renews the generated certificates."""
    checks_schema: bool = True
    fixed: Sequence[tuple[int, str]] = ()
    """What these calls of a generator give, in place of a new value."""


class Difference(NamedTuple):
    """A field that comes out differently when the chart's generators give placeholders."""

    position: int
    """Of its object."""
    path: list[str | int]
    place: str
    """Names the object and the field in a way that outlasts the reordering of lists."""
    with_placeholders: Any
    traced: Any = None
    """With a placeholder of its own for each call of a generator. Only set if some field has `made_from`."""
    made_from: Sequence[tuple[int, Any]] = ()
    """The calls that it is computed from, each with what the field becomes if that call alone changes."""


class Output(NamedTuple):
    objects: list[Obj]
    differences: list[Difference]
    repeated: Sequence[int] = ()
    """The calls of a generator that may run more than once, since they are in a loop or a named template."""
