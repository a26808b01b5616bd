"""Records for which of a chart's generated values the member has one of its own.

It runs before anything is applied, since a hook or a new object may come before the Secret that tells.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from pennant_agent.work.apply.generated import live_value, own_values
from pennant_agent.work.context import Context
from pennant_agent.work.inventory import Inventory
from pennant_agent.work.model.live import Live
from pennant_agent.work.model.outcome import Refused
from pennant_agent.work.model.plan import Item
from pennant_common.kube.objects import dig


async def with_own_values(context: Context, inventory: Inventory, items: Iterable[Item]) -> Inventory:
    own: list[list[str]] = []
    of_hub: set[str] = set()
    for item in items:
        if item.problem or item.settings.only_reads or not any(field.values for field in item.generated):
            continue
        if (live := await _find(context, inventory, item)) is None:
            continue
        with suppress(Refused):  # applying the object reports that
            wanted, obj = item.body(), live.object()
            for field in item.generated:
                if live_value(wanted, obj, field) == dig(wanted, *field.path):
                    of_hub.update(field.values)
            applied = live.stamp is not None and item.was_applied_to(live, live.stamp.hash)
            paths = own_values(item, wanted, obj, live.stamp, {}, applied=applied).paths
            own += [field.values for field in item.generated if field.path in paths]
    # An earlier finding outlasts its object, and a revision that sets the value, which may be rolled back.
    earlier = {value: True for value, is_own in inventory.own_values.items() if is_own}
    found = {value: True for values in own if of_hub.isdisjoint(values) for value in values}
    return replace(inventory, own_values=earlier | found | dict.fromkeys(of_hub, False))


async def _find(context: Context, inventory: Inventory, item: Item) -> Live | None:
    """The watch does not show an object that has yet to be adopted."""
    assert item.resource is not None
    if live := context.watches.get(inventory.work, item.resource, item.identity):
        return live
    found = await context.member.find(item.resource, item.identity.name, item.identity.namespace)
    return Live.of(found) if found else None
