"""Gives a new rendering the passwords and certificates of earlier ones. Pure.

Where the rendering with placeholders differs from the real one, a field holds something generated. The text
around the placeholders tells which part of it, so that the rest of the field still follows the chart.
"""

import base64
import re
import secrets
from collections import Counter
from collections.abc import Awaitable, Callable, Container, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pennant_common.kube.objects import Identity, Obj, dig
from pennant_hub.helm.model import Difference, HelmError, Input, Output
from pennant_hub.helm.origins import decoded_words
from pennant_hub.helm.templates import CERTIFICATE, DERIVED, RANDOM, SITE, root_of
from pennant_hub.placement.revisions.charts.expiry import first_expiry
from pennant_hub.placement.revisions.charts.records import flat_records, records_around
from pennant_hub.placement.revisions.charts.release import Rendering

Kept = dict[str, Any]
"""Generated values by where they occur, with the most recently used last."""

_MOST_KEPT = 100_000
_CONTEXT_WORDS = 24
_WHOLE_RECORD = 100  # counts for more than any number of words
_FLAT_RECORD = 50  # and this for less than a record whose ends are marked
_DISTINCT_CHARS = 6  # a shorter value may occur in a text by chance


def _encoded(text: str) -> str:
    return base64.b64encode(text.encode()).decode()


def _decoded(text: str) -> str | None:
    try:
        decoded = base64.b64decode(text, validate=True).decode()
    except ValueError:
        return None
    return decoded if _encoded(decoded) == text else None


_PLAIN = rf"{RANDOM}|(?:{DERIVED}|{CERTIFICATE})[0-9a-f]{{24}}"
_IN_BASE64 = rf"{_encoded(RANDOM)}|(?:{_encoded(DERIVED)}|{_encoded(CERTIFICATE)})[\w+/]{{32}}"
_PLACEHOLDER = re.compile(rf"((?:{_PLAIN})+|{_IN_BASE64})")
_WORD = re.compile(r"([A-Za-z0-9+/]+(?:=+(?![A-Za-z0-9+/]))?)")  # base64 is one word


@dataclass
class _Part:
    """One generated piece of a field."""

    placeholder: str
    value: str
    in_base64: bool

    @property
    def is_transformed(self) -> bool:
        """Its placeholder is then what the chart has made of one, such as a hash."""
        return not _PLACEHOLDER.fullmatch(self.placeholder)


class _Place(NamedTuple):
    """One way to recognise a generated value in another rendering."""

    value: str
    name: object
    field: str = ""
    words: int = 0
    """How many words before the value the name holds. 0 if it holds the value's position."""
    is_shared: bool = False
    """Several values have this name, so it must not lead to the one that had it alone before."""


@dataclass
class _Field:
    difference: Difference
    real: Any
    in_base64: bool = False
    around: list[str] = field(default_factory=list)
    parts: list[_Part] = field(default_factory=list)
    """Empty if what is generated cannot be told from the rest."""

    @property
    def is_one_value(self) -> bool:
        return self.around == ["", ""] and self.parts[0].placeholder == RANDOM

    def filled(self, earlier: dict[str, str]) -> str:
        values = (_encoded(earlier[p.value]) if p.in_base64 else earlier[p.value] for p in self.parts)
        text = self.around[0] + "".join(map(str.__add__, values, self.around[1:]))
        return _encoded(text) if self.in_base64 else text


class MadeFromAnother(HelmError):
    """A new field was computed from a new value, where the other fields get an earlier one."""

    def __init__(self, where: str, fixed: dict[int, str]) -> None:
        super().__init__(
            f"{where} is computed from a generated value, and would not match the one that members have; "
            "set that value in the values, as a member has it"
        )
        self.fixed = fixed
        """What the generators must give for it to match. Empty if that cannot be arranged."""


async def stable_rendering(
    output: Output,
    given: Input,
    render: Callable[[Input], Awaitable[Output]],
    kept: Kept,
    keyed: Callable[[Any], str],
) -> Rendering:
    """Renders once more if the chart needs an earlier value to compute a field. Raises HelmError."""
    try:
        return with_kept_values(output, kept, keyed)
    except MadeFromAnother as error:
        if not error.fixed:
            raise
        return with_kept_values(await render(given._replace(fixed=list(error.fixed.items()))), kept, keyed)


def with_kept_values(output: Output, kept: Kept, keyed: Callable[[Any], str]) -> Rendering:
    """Changes the output's objects, and adds the values that are new to `kept`. Raises MadeFromAnother."""
    fields = [_read(each, dig(output.objects[each.position], *each.path)) for each in output.differences]
    fields.sort(key=lambda each: not each.is_one_value)
    parts = [part for each in fields for part in each.parts]
    # A CA and the certificates that it signs are all kept or all renewed.
    certificates = {part.value: part.placeholder for part in parts if CERTIFICATE in part.placeholder}
    places = [*_certificate_places(certificates), *(place for each in fields for place in _places(each))]
    names = [keyed(place.name)[:24] for place in places]
    found, sources = _recognised(list(zip(places, names, strict=True)), kept), _sources(fields)
    _forget_outdated(fields, sources, output.repeated, found)
    unsplit = {id(each) for each in fields if not each.parts and _whole_name(each, keyed) not in kept}
    _check_computed(output, fields, sources, found, unsplit)
    earlier = {p.value: _replaced(p.value, found) if p.is_transformed else p.value for p in parts} | found
    for place, name in zip(places, names, strict=True):
        if place.is_shared:
            kept.pop(name, None)
        else:
            _keep(kept, name, earlier[place.value])
    credentials = _credentials(output, fields)
    series = _keep(kept, "series", kept.get("series") or secrets.token_hex(3))
    generated: dict[str, list[Obj]] = {}
    for each in fields:
        position, path = each.difference[:2]
        if each.parts:
            value = each.filled(earlier)
        else:
            name = _whole_name(each, keyed)
            value = _keep(kept, name, kept[name] if name in kept else _replaced(each.real, earlier))
        dig(output.objects[position], *path[:-1])[path[-1]] = value
        directive = {"path": path, **_directive(each, certificates, series, keyed)}
        if held := _held_by(each, credentials, sources):
            directive["values"] = sorted({keyed(["value", earlier[value]])[:10] for value in held})
        generated.setdefault(str(position), []).append(directive)
    for name in list(kept)[:-_MOST_KEPT]:
        del kept[name]
    return Rendering(output.objects, generated, first_expiry(earlier[value] for value in certificates))


def _whole_name(each: _Field, keyed: Callable[[Any], str]) -> str:
    return keyed([each.difference.place, each.difference.with_placeholders])[:24]


def _sources(fields: list[_Field]) -> dict[int, set[str]]:
    """The new values that each call of a generator has put into the fields."""
    found: dict[int, set[str]] = {}
    for each in fields:
        for part in _read(
            each.difference._replace(with_placeholders=each.difference.traced), each.real
        ).parts:
            if site := SITE.fullmatch(part.placeholder):
                found.setdefault(int(site[1], 16), set()).add(part.value)
    return found


def _computed(each: _Field, site: int) -> list[_Part]:
    """The parts that change with that call's value, and do not simply hold it."""
    probes = [str(probe) for number, probe in each.difference.made_from if number == site]
    return [
        part
        for probe in probes
        for part in each.parts
        if part.placeholder != RANDOM
        and part.placeholder not in f"{probe} {_decoded(probe)} {decoded_words(probe)}"
    ]


def _forget_outdated(
    fields: list[_Field], sources: dict[int, set[str]], repeated: Container[int], found: dict[str, str]
) -> None:
    """An earlier hash does not match a password that the chart shows for the first time."""
    for site, values in sources.items():
        if site not in repeated and values.isdisjoint(found):
            for part in (part for each in fields for part in _computed(each, site)):
                if CERTIFICATE not in part.placeholder:
                    found.pop(part.value, None)


def _check_computed(
    output: Output,
    fields: list[_Field],
    sources: dict[int, set[str]],
    found: dict[str, str],
    unsplit: set[int],
) -> None:
    """`unsplit` has the `id` of each new field in which what is generated cannot be told from the rest."""
    fixed, first = {}, ""
    for site, values in sources.items():
        dependent = [each for each in fields if site in dict(each.difference.made_from)]
        new = {
            part.value: each
            for each in dependent
            for part in _computed(each, site)
            if part.value not in found
        }
        new |= {str(each.real): each for each in dependent if id(each) in unsplit}
        replaced = [found[value] for value in values if found.get(value, value) != value]
        # In a loop, each new value may bring its own hash along.
        if not replaced or len(new) <= len(values) - len(replaced):
            continue
        position, path = next(iter(new.values())).difference[:2]
        where = f"{'.'.join(map(str, path))} of {Identity.of(output.objects[position])}"
        if site in output.repeated or len(values) > 1:
            raise MadeFromAnother(where, {})
        fixed[site], first = replaced[0], first or where
    if fixed:
        raise MadeFromAnother(first, fixed)


def _credentials(output: Output, fields: list[_Field]) -> set[str]:
    """The values for which no other would do. A random annotation or a salted hash is not one of them."""
    return {
        part.value
        for each in fields
        for part in each.parts
        if CERTIFICATE in part.placeholder
        or (
            output.objects[each.difference.position]["kind"] == "Secret"
            and each.difference.path[0] in ("data", "stringData")
            and DERIVED not in part.placeholder
        )
    }


def _held_by(each: _Field, credentials: set[str], sources: dict[int, set[str]]) -> set[str]:
    held = {part.value for part in each.parts}
    held.update(*(sources.get(site, ()) for site, _ in each.difference.made_from))
    if not each.parts or any(part.is_transformed for part in each.parts):
        text = f"{each.real} {decoded_words(str(each.real))}"
        held |= {value for value in credentials if len(value) >= _DISTINCT_CHARS and value in text}
    return held & credentials


def _directive(each: _Field, certificates: dict[str, str], series: str, keyed: Callable[[Any], str]) -> Obj:
    """`id` changes when the field must be written anew, even on a member that has a value of its own."""
    if each.is_one_value:
        return {}
    shape = each.difference.with_placeholders
    chains = [_chain(p.placeholder, certificates) for p in each.parts if CERTIFICATE in p.placeholder]
    has_password = any(p.placeholder == RANDOM for p in each.parts) or (
        isinstance(shape, str) and RANDOM in (_decoded(shape) or shape)
    )
    return {"id": keyed([shape, chains])[:10], **({"series": series} if has_password else {})}


def _keep(kept: Kept, name: str, value: Any) -> Any:
    kept.pop(name, None)
    kept[name] = value
    return value


def _recognised(places: list[tuple[_Place, str]], kept: Kept) -> dict[str, str]:
    """The earlier value that takes the place of a new one, where there is any."""
    found: dict[str, str] = {}
    in_field: dict[str, set[str]] = {}
    for place, _ in places:
        in_field.setdefault(place.field, set()).add(place.value)
    order = {where: number for number, where in enumerate(in_field)}
    for place, name in sorted(places, key=lambda each: (order[each[0].field], -each[0].words)):
        if place.value not in found and name in kept and not place.is_shared:
            # A name says little once the value that had it has been recognised elsewhere in the field.
            others = in_field[place.field] if place.field else ()
            if kept[name] not in map(found.get, others):
                found[place.value] = kept[name]
    return found


def _replaced(real: Any, earlier: dict[str, str]) -> Any:
    """A text that is new must still hold the same passwords as the other fields."""
    pairs = {new: old for new, old in earlier.items() if new != old and len(new) >= _DISTINCT_CHARS}
    if not (pairs and isinstance(real, str)):
        return real
    pairs |= {_encoded(new): _encoded(old) for new, old in pairs.items()}
    pattern = re.compile("|".join(map(re.escape, sorted(pairs, key=len, reverse=True))))
    if (decoded := _decoded(real)) and pattern.search(decoded):
        return _encoded(pattern.sub(lambda found: pairs[found[0]], decoded))
    return pattern.sub(lambda found: pairs[found[0]], real)


def _chain(placeholder: str, certificates: dict[str, str]) -> list[str]:
    return sorted(each for each in certificates.values() if root_of(each) == root_of(placeholder))


def _certificate_places(certificates: dict[str, str]) -> Iterator[_Place]:
    seen: Counter[str] = Counter()
    for value, placeholder in certificates.items():
        seen[placeholder] += 1
        yield _Place(value, [_chain(placeholder, certificates), placeholder, seen[placeholder]])


def _places(each: _Field) -> Iterator[_Place]:
    """A part is known by its record, by the words before it that no other part has, or by its position."""
    yield from _record_places(each)
    yield from _flat_places(each)
    where, words = each.difference.place, list[str]()
    contexts: list[tuple[_Part, tuple[str, ...]]] = []
    for number, part in enumerate(each.parts):
        words += re.findall(r"\w+", each.around[number])
        if CERTIFICATE not in part.placeholder:
            lengths = range(1, min(len(words), _CONTEXT_WORDS) + 1)
            contexts += [(part, tuple(words[-length:])) for length in lengths]
            yield _Place(part.value, [where, part.placeholder, number, len(each.parts)], where)
        words.append("")
    counts = Counter((part.placeholder, before) for part, before in contexts)
    for part, before in contexts:
        if counts[part.placeholder, before] == 1:
            yield _Place(part.value, [where, part.placeholder, before], where, len(before))


def _record_places(each: _Field) -> Iterator[_Place]:
    """The words before a password are another user's where each name follows its password."""
    where, text, at, records = each.difference.place, "*".join(each.around), -1, []
    for part, before in zip(each.parts, each.around, strict=False):
        at += len(before) + 1
        if CERTIFICATE not in part.placeholder and len(text) > 1:
            records += [(part, record) for record in records_around(text, at)]
    counts = Counter((part.placeholder, record) for part, record in records)
    for part, record in records:
        is_shared = counts[part.placeholder, record] > 1
        yield _Place(
            part.value, [where, part.placeholder, record], where, _WHOLE_RECORD - record[0], is_shared
        )


def _flat_places(each: _Field) -> Iterator[_Place]:
    where = each.difference.place
    runs = [
        (part, record, is_entry)
        for number, part in enumerate(each.parts)
        if CERTIFICATE not in part.placeholder
        for record, is_entry in flat_records(each.around, number)
    ]
    counts = Counter((part.placeholder, record) for part, record, _ in runs)
    for part, record, is_entry in runs:
        is_shared = not is_entry or counts[part.placeholder, record] > 1
        name = [where, part.placeholder, "lines", record]
        yield _Place(part.value, name, where, _FLAT_RECORD + record[0], is_shared)


def _read(difference: Difference, real: Any) -> _Field:
    shape = difference.with_placeholders
    if isinstance(real, str) and isinstance(shape, str):
        forms = ((True, (_decoded(real), _decoded(shape))), (False, (real, shape)))
        for split in (_split, _split_by_words):
            for in_base64, texts in forms:
                if texts[0] and texts[1] and (found := split(texts[0], texts[1])):
                    return _Field(difference, real, in_base64, *found)
    return _Field(difference, real)


def _split_by_words(real: str, shape: str) -> tuple[list[str], list[_Part]] | None:
    """For a text in which the chart has transformed a value, so that no placeholder marks it."""
    reals, shapes = _WORD.split(real), _WORD.split(shape)
    if reals[::2] != shapes[::2]:
        return None
    around, parts = [""], list[_Part]()
    for ours, theirs in zip(reals, shapes, strict=True):
        if ours == theirs:
            around[-1] += ours
        elif len(ours) < _DISTINCT_CHARS:
            return None
        else:
            texts, found = _split(ours, theirs) or (["", ""], [_Part(theirs, ours, False)])
            around[-1:] = [around[-1] + texts[0], *texts[1:]]
            parts += found
    return around, parts


def _split(real: str, shape: str) -> tuple[list[str], list[_Part]] | None:
    pieces = _PLACEHOLDER.split(shape)
    around, parts, at = pieces[::2], [], len(pieces[0])
    if len(around) == 1 or not (real.startswith(around[0]) and real.endswith(around[-1])):
        return None
    for number, placeholder in enumerate(pieces[1::2], 1):
        is_last = number == len(around) - 1
        end = len(real) - len(around[-1]) if is_last else real.find(around[number], at + 1)
        in_base64 = not placeholder.startswith("pennant")
        value = _decoded(real[at:end]) if in_base64 else real[at:end]
        if end <= at or not value:
            return None
        parts.append(_Part((_decoded(placeholder) or "") if in_base64 else placeholder, value, in_base64))
        at = end + len(around[number])
    return around, parts
