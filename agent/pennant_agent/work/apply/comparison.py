"""How one object differs from its manifest, leaving aside the fields that the member keeps."""

from collections.abc import Iterable, Mapping

from pennant_agent.work.apply import defaults
from pennant_agent.work.apply.diff import differences
from pennant_agent.work.apply.extras import Field
from pennant_agent.work.apply.generated import own_values
from pennant_agent.work.apply.members_own import with_members_own
from pennant_agent.work.apply.ownership import Ownership
from pennant_agent.work.apply.retained import (
    REPLICAS,
    SIZE,
    Parts,
    assigned_fields,
    keeps_replicas,
    keeps_size,
    retain_fields,
)
from pennant_agent.work.model.ignored import ignored_in, paths_of
from pennant_agent.work.model.marks import stamp_of
from pennant_agent.work.model.outcome import Difference
from pennant_agent.work.model.plan import Item
from pennant_common.api.names import short_hash
from pennant_common.kinds.builtin import NAMESPACE
from pennant_common.kinds.paths import Path
from pennant_common.kube.objects import Obj, dig
from pennant_common.protocol.default_account import is_default_account


class Comparison:
    def __init__(
        self,
        item: Item,
        live: Obj,
        scale_path: Path,
        *,
        autoscaled: bool,
        applied: bool,
        whole: bool,
        known_values: Mapping[str, bool],
    ) -> None:
        """`applied` says that the live object came from this very manifest.

        `whole` says that the manifest stands for the whole object, and not only for the fields that it names.
        """
        self._takes_fields = whole and item.settings.force
        self.live, self.settings = live, item.settings
        self._item, self._scale_path = item, scale_path or REPLICAS
        manifest = item.body()
        body = with_members_own(manifest, live, item.settings.manager) if whole else manifest
        self.only_adds = whole and is_default_account(item.identity)
        kept: list[Parts] = []
        rules: set[str] = set()
        self.note = ""
        if keeps_replicas(body, live, self._scale_path, item.settings, autoscaled=autoscaled):
            kept, rules = [self._scale_path], {"replicas"}
        if keeps_size(body, live, item.settings.manager):
            kept, rules = [SIZE], {"size"}
            self.note = f"it was grown to {dig(live, *SIZE)} on the member, and a claim cannot shrink"
        for ignored in item.settings.ignored:
            if applied or ignored.condition == "OnSpokePresent":
                kept += ignored_in(body, ignored)
                rules.update(map(short_hash, paths_of(ignored)))
        stamp = stamp_of(live)
        own, self.generated = own_values(item, body, live, stamp, known_values, applied=applied)
        kept += own
        rules.update(short_hash(str(path)) for path in own)
        self.yielded = " ".join(sorted(rules))
        # Once a rule has ended, Pennant manages a field whose value never came from the manifest.
        trusted = applied and (stamp is None or rules.issuperset(stamp.yielded.split()))
        self.trusted_manager = item.settings.manager if trusted else None
        self._kept, self.copies_live = kept, bool(kept) or body is not manifest
        self.wanted = retain_fields(body, live, kept) if kept else body

    def partial(self, live: Obj | None = None) -> list[Difference]:
        return differences(self.wanted, live or self.live, manager=self.trusted_manager)

    @property
    def can_inherit(self) -> bool:
        """Not from an owner that is still at work, nor on a Namespace, which many tools label at once."""
        shared = self._item.identity.group_kind == NAMESPACE or dig(self.live, "metadata", "ownerReferences")
        return self._takes_fields and self.settings.mode != "Update" and not (shared or self.only_adds)

    def ownership(self, *, inherit: bool, repair: bool = False) -> Ownership:
        return Ownership(
            self.wanted,
            self.live,
            self.settings.manager,
            force=self._takes_fields,
            inherit=inherit,
            repair=repair,
            retained=self._left_to_member(),
        )

    def lasting(self) -> list[Field]:
        """The fields that should go and cannot. A partial manifest says nothing of another manager's."""
        found = defaults.lasting(self.wanted, self.live)
        if not found or self.settings.mode == "Update":
            return found
        return list(filter(self.ownership(inherit=False).may_remove, found))

    def _left_to_member(self) -> list[Path]:
        ignored = [parts for rule in self.settings.ignored for parts in ignored_in(self.live, rule)]
        open_count = [self._scale_path] if dig(self.wanted, *self._scale_path) is None else []
        fields: list[Parts] = [*self._kept, *open_count, *assigned_fields(self.wanted), *ignored]
        return [tuple(part for part in parts if isinstance(part, str)) for parts in fields]


def describe(found: Iterable[Difference]) -> str:
    paths = [difference.path for difference in found]
    return ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if len(paths) > 3 else "")
