"""Lets an object keep a password or a certificate that a chart generated before this hub rendered it.

The stamp has a word for each generated field: a hash of its path, its `id` and `series`, and a `+` if the
value is the member's own. The hub changes an `id` when the field must be written anew. A `-` in its place
marks a field that the user has set since, so that a rollback brings the generated value back.
"""

from collections.abc import Mapping
from typing import NamedTuple

from pennant_agent.work.apply.retained import counterpart
from pennant_agent.work.model.marks import Stamp
from pennant_agent.work.model.outcome import SOON, Refused
from pennant_agent.work.model.plan import Item
from pennant_common.api.names import short_hash
from pennant_common.api.work import GeneratedField
from pennant_common.kube.objects import Obj, dig


class OwnValues(NamedTuple):
    paths: list[list[str | int]]
    record: str
    """For the stamp."""


def own_values(
    item: Item, wanted: Obj, live: Obj, stamp: Stamp | None, known: Mapping[str, bool], *, applied: bool
) -> OwnValues:
    """`applied` says that the live object came from this very manifest, so that a difference is drift.

    `known` says for each generated value whether the member has its own, as far as any object has shown that.
    """
    recorded = dict(word.partition("=")[::2] for word in stamp.generated.split()) if stamp else {}
    paths, words = [], []
    for field in item.generated:
        name, theirs = _name_of(field, wanted), live_value(wanted, live, field)
        differs, findings = theirs != dig(wanted, *field.path), set(map(known.get, field.values))
        is_own = theirs is not None and differs
        if (before := recorded.pop(name, None)) is not None:
            id_, _, series = before.removesuffix("+").partition(".")
            was_own = before.endswith("+")
            if id_ != field.id and is_own and field.series and series and (was_own or series != field.series):
                raise Refused("GeneratedValueDiffers", _cannot_merge(field))
            is_own &= id_ == field.id and (was_own or not applied)
        elif stamp and False in findings and True not in findings:
            is_own = False  # an earlier manifest set the field, and the member uses the hub's value elsewhere
        if True in findings and differs and not is_own:
            if theirs is None or field.id:
                raise Refused("GeneratedValueDiffers", _would_not_match(field), retry=SOON)
            is_own = True
        paths += [field.path] * is_own
        words.append(f"{name}={field.id}.{field.series}{'+' * is_own}")
    return OwnValues(paths, " ".join([*words, *(f"{name}=-" for name in recorded)]))


def _name_of(field: GeneratedField, wanted: Obj) -> str:
    """A list's item goes by its name, since a new one may come before it."""
    steps = (
        dig(wanted, *field.path[: depth + 1], "name", default=step) if isinstance(step, int) else step
        for depth, step in enumerate(field.path)
    )
    return short_hash("/".join(map(str, steps)))


def live_value(ours: object, theirs: object, field: GeneratedField) -> object:
    for step in field.path:
        ours, theirs = dig(ours, step), counterpart(ours, theirs, step)
    return theirs


def _cannot_merge(field: GeneratedField) -> str:
    return (
        f"the chart changes {'.'.join(map(str, field.path))}, which holds a generated value that only this "
        "member has; set that value in the release's values"
    )


def _would_not_match(field: GeneratedField) -> str:
    return (
        f"{'.'.join(map(str, field.path))} would get the hub's generated value, but this member uses another "
        "of its own; set that in the release's values, or restore the object on the member"
    )
