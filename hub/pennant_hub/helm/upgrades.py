"""Gives a chart's hooks what they have on an upgrade, although the rest is rendered as an install. Pure.

Each member tells for itself whether a change is an install or an upgrade, so it needs the hooks of both.
"""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from pennant_common.kube.objects import Identity, Obj, dig
from pennant_common.protocol.ordering import HELM_HOOK
from pennant_hub.helm.model import HelmError

_INSTALL = frozenset({"pre-install", "post-install"})
_LATER = frozenset({"pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback"})
_TEST = re.compile(r"[$\w.]*\.Release\.Is(Upgrade|Install)\b")
_SUFFIX = "-upgrade"
_LONGEST_NAME = 63  # a Job's name becomes a label of its pods


class Choice(NamedTuple):
    """One object of the result."""

    from_upgrade: bool
    position: int
    events: frozenset[str] | None = None
    """None leaves the object as it is."""
    is_renamed: bool = False


def may_differ(texts: Collection[str]) -> bool:
    has_hooks = any(event in text for text in texts for event in _INSTALL | _LATER)
    return has_hooks and any("IsUpgrade" in text or "IsInstall" in text for text in texts)


def as_upgrade(text: str) -> str:
    """Only a template that holds a hook is told of the upgrade."""
    return _TEST.sub(lambda test: str(test[1] == "Upgrade").lower(), text) if HELM_HOOK in text else text


def choose(install: list[Obj], upgrade: list[Obj]) -> list[Choice]:
    """Both must be rendered with the same generated values, or their objects would differ by chance."""
    later, first = {Identity.of(obj): at for at, obj in enumerate(upgrade)}, set(map(Identity.of, install))
    choices = [
        choice
        for position, obj in enumerate(install)
        for choice in _choices(position, obj, later.get(Identity.of(obj)), upgrade)
    ]
    for at, obj in enumerate(upgrade):
        if _events(obj) & _LATER and Identity.of(obj) not in first:
            choices.append(Choice(True, at, _events(obj) - _INSTALL))
    return choices


def combined(choices: list[Choice], install: list[Obj], upgrade: list[Obj]) -> list[Obj]:
    objects = []
    for choice in choices:
        source = upgrade if choice.from_upgrade else install
        if choice.position >= len(source):
            raise HelmError("which objects it gives depends on a generated value; set that in the values")
        obj = source[choice.position]
        if choice.events is not None:
            obj = _with_events(obj, choice.events)
        if choice.is_renamed and isinstance(name := dig(obj, "metadata", "name"), str):
            obj["metadata"]["name"] = name[: _LONGEST_NAME - len(_SUFFIX)] + _SUFFIX
        objects.append(obj)
    return objects


def _choices(position: int, obj: Obj, at: int | None, upgrade: list[Obj]) -> Iterator[Choice]:
    events = _events(obj)
    first = events - _LATER
    if at is None:
        if first or not events:
            yield Choice(False, position, None if first == events else first)
        return
    other = upgrade[at]
    later, is_run = _events(other) & _LATER, obj["kind"] in ("Job", "Pod")
    if other == obj or not _events(other) or not (events or is_run):
        yield Choice(False, position)
    elif events and not first:
        yield Choice(True, at, _events(other) - _INSTALL)
    elif not events or (is_run and _with_events(obj, later) != _with_events(other, later)):
        yield Choice(False, position, first or None)
        if later:
            yield Choice(True, at, later, is_renamed=True)
    else:
        yield Choice(False, position, first | later)


def _events(obj: Obj) -> frozenset[str]:
    words = str(dig(obj, "metadata", "annotations", HELM_HOOK, default="")).split(",")
    return frozenset(word.strip().lower() for word in words) - {""}


def _with_events(obj: Obj, events: frozenset[str]) -> Obj:
    annotations = {**dig(obj, "metadata", "annotations", default={}), HELM_HOOK: ",".join(sorted(events))}
    return obj | {"metadata": {**dig(obj, "metadata", default={}), "annotations": annotations}}
