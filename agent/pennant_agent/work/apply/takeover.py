"""Whether Pennant may write to an object that it did not put there, or that another Work did."""

from pennant_agent.work.apply import changes, preview
from pennant_agent.work.apply.comparison import Comparison, describe
from pennant_agent.work.apply.managed_fields import entries_of, fields_of, managers_of, paths_in
from pennant_agent.work.apply.managers import is_deployment_tool
from pennant_agent.work.apply.members_own import overwrites
from pennant_agent.work.apply.target import Target
from pennant_agent.work.inventory import Inventory
from pennant_agent.work.model import marks
from pennant_agent.work.model.marks import Stamp
from pennant_agent.work.model.outcome import CONFLICT, Difference, Outcome
from pennant_agent.work.model.settings import Configuration
from pennant_common.api.applying import ApplyStrategy
from pennant_common.kinds.builtin import NAMESPACE, built_in
from pennant_common.kube.objects import Obj, dig


async def take_over(target: Target, comparison: Comparison) -> Outcome | None:
    strategy = target.settings.strategy
    always = strategy.when_to_take_over == "Always"
    if comparison.only_adds and not always:
        # The member makes this object before any manifest can, so `Never` could never be met.
        strategy = strategy.model_copy(update={"when_to_take_over": "IfNoDiff"})
        diffs = tuple(filter(overwrites, comparison.partial()))
    else:
        diffs = () if always else await preview.of_takeover(comparison, target.writer)
    is_own = strategy.when_to_take_over == "IfNoDiff" and _is_own_content(target, comparison.live, diffs)
    if refusal := _refusal(strategy, comparison.live, () if is_own else diffs):
        return refusal
    origin = marks.TAKEN if always else marks.ADOPTED
    return await changes.change(target, comparison, origin, as_is=not (always or diffs))


def _is_own_content(target: Target, live: Obj, diffs: tuple[Difference, ...]) -> bool:
    """Whether a volume or Namespace that has lost its marks differs only in what Pennant alone wrote.

    That does not prove that Pennant created it, so it counts as adopted, and is never deleted.
    """
    manager, kind = target.settings.manager, target.item.identity.group_kind
    if not diffs or not (kind == NAMESPACE or built_in(kind).holds == "data"):
        return False
    ours = set(paths_in(fields_of(live, lambda entry: entry.get("manager") == manager)))
    others = [entry for entry in entries_of(live) if entry.get("manager") != manager]
    if not ours or any(is_deployment_tool(entry.get("manager", "")) for entry in others):
        return False
    is_shared = any(ours.intersection(paths_in(entry["fieldsV1"])) for entry in others)
    return not is_shared and all({manager}.issuperset(managers_of(live, diff.steps)) for diff in diffs)


def held_by_another(target: Target, stamp: Stamp, comparison: Comparison) -> Outcome | None:
    holder = holder_of(target, stamp)
    if holder is None or stamp.vacant or _only_creates(holder, target):
        return None
    orphaned = target.context.orders.get(holder.work) is None
    if orphaned and target.settings.strategy.when_to_take_over == "Always":
        return None
    return _conflict(target.context.orders.cluster, holder, orphaned, tuple(comparison.partial()))


def _only_creates(holder: Inventory, target: Target) -> bool:
    """A ManifestWork with CreateOnly leaves its object to any other ManifestWork."""
    order = target.context.orders.get(holder.work)
    if order is None or not (holder.work.kind == target.work.kind == "ManifestWork"):
        return False
    theirs = Configuration(holder.work.kind, order.spec)
    return theirs.settings_for(target.item.identity, target.watch.resource.plural).mode == "CreateOnly"


def holder_of(target: Target, stamp: Stamp) -> Inventory | None:
    """The other Work that wrote the object last, if it still wants it."""
    identity = target.item.identity
    for other in target.context.inventories.others_wanting(identity, target.work):
        if other.work.inventory_name == stamp.work and not other.entries[identity].read_only:
            return other
    return None


def _refusal(strategy: ApplyStrategy, live: Obj, diffs: tuple[Difference, ...]) -> Outcome | None:
    if strategy.when_to_take_over == "Never":
        message = "it is already on the member, and whenToTakeOver is Never"
        return Outcome(False, "NotTakenOver", message, diffs=diffs)
    if (owner := dig(live, "metadata", "ownerReferences", 0)) and not strategy.allow_co_ownership:
        message = (
            f"it belongs to {owner['kind']} {owner['name']} on the member; allowCoOwnership permits that"
        )
        return Outcome(False, "OwnedByAnother", message, diffs=diffs)
    if strategy.when_to_take_over == "IfNoDiff" and diffs:
        message = (
            f"it is already on the member and differs in {describe(diffs)}; "
            "make the two agree, or set whenToTakeOver to Always"
        )
        return Outcome(False, "FailedToTakeOver", message, diffs=diffs)
    return None


def _conflict(cluster: str, holder: Inventory, orphaned: bool, diffs: tuple[Difference, ...]) -> Outcome:
    who = f"the placement {holder.placement}" if holder.placement else f"the {holder.work}"
    fix = "make them agree, or drop it from one"
    if orphaned:
        fix = f"that is orphaned, so see `pennant prune {cluster} --dry-run`"
    where = f" in {describe(diffs)}" if diffs else ""
    return Outcome(False, CONFLICT, f"{who} holds this object with other content{where}; {fix}", diffs=diffs)
