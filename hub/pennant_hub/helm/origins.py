"""Finds the fields that a chart computes from a generated value, such as the hash of a password.

A site is one call of a generator in the chart's text. A field depends on a site if it changes when that site
alone gets another placeholder.
"""

import base64
import re
from collections.abc import Callable, Container
from typing import Any

from pennant_common.kube.objects import Obj, dig
from pennant_hub.helm.model import Difference
from pennant_hub.helm.templates import RANDOM, SITE

Probe = Callable[[Container[int] | None], list[Obj]]
"""Renders with a placeholder of its own for each of these sites, or for all."""

_BASE64 = re.compile(r"[A-Za-z0-9+/]{8,}={0,2}")
_DEEPEST = 3


def decoded_words(text: str, depth: int = _DEEPEST) -> str:
    """With all base64 in it decoded."""

    def decoded(word: re.Match[str]) -> str:
        try:
            return decoded_words(base64.b64decode(word[0], validate=True).decode(), depth - 1)
        except ValueError:
            return word[0]

    return _BASE64.sub(decoded, text) if depth else text


def with_origins(differences: list[Difference], probe: Probe) -> list[Difference]:
    suspects = [n for n, each in enumerate(differences) if _may_be_computed(each)]
    if not suspects:
        return differences
    objects = probe(None)
    traced = [_value(each, objects) for each in differences]
    if not (suspects := [n for n in suspects if _is_computed(differences[n], traced[n])]):
        return differences
    shown = {int(site, 16) for each in traced for site in SITE.findall(decoded_words(str(each)))}
    made_from: dict[int, list[tuple[int, Any]]] = {n: [] for n in suspects}
    for site in sorted(shown):
        objects = probe({site})
        for n in suspects:
            if _is_computed(differences[n], value := _value(differences[n], objects)):
                made_from[n].append((site, value))
    return [
        each._replace(traced=traced[n], made_from=made_from.get(n, ())) for n, each in enumerate(differences)
    ]


def _may_be_computed(difference: Difference) -> bool:
    """A checksum only has to change with what it covers, so it need not match."""
    is_checksum = {"annotations", "labels"} & set(difference.path) or "checksum" in difference.place.lower()
    return not is_checksum and decoded_words(str(difference.with_placeholders)) != RANDOM


def _is_computed(difference: Difference, value: Any) -> bool:
    shape = difference.with_placeholders
    if isinstance(shape, str) and isinstance(value, str):
        return SITE.sub(RANDOM, decoded_words(value)) != decoded_words(shape)
    return bool(value != shape)


def _value(difference: Difference, objects: list[Obj]) -> Any:
    return dig(objects, difference.position, *difference.path)
