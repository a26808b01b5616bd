"""Finds the entry of a text that a generated value belongs to, such as one user of a list. Pure."""

import re
from collections.abc import Iterator
from itertools import product

Record = tuple[int, tuple[str, ...], tuple[str, ...]]
"""How it was delimited, and its words before and after the value."""

_REACH = 1000  # characters on each side
_WORDS = 24
_DELIMITERS = (r"\n", r"[{}\n]", r"[,;\n]")
_MOST_LINES = 4
_KEY = re.compile(r"[\w.-]+(?=[ \t=:])")
_INDENT = re.compile(r"[ \t]*(?:- +)?")


def records_around(text: str, at: int) -> Iterator[Record]:
    """The indented block, and then the line and the pieces of it that hold the position."""
    before, after = text[max(at - _REACH, 0) : at], text[at : at + _REACH]
    pieces = [(re.split(each, before)[-1], re.split(each, after)[0]) for each in _DELIMITERS]
    for number, (start, end) in enumerate([_block(before, after), *pieces]):
        yield number, tuple(re.findall(r"\w+", start)[-_WORDS:]), tuple(re.findall(r"\w+", end)[:_WORDS])


def flat_records(around: list[str], number: int) -> Iterator[tuple[Record, bool]]:
    """For a text in which nothing marks where an entry begins: the runs of lines that hold that value.

    `around` has the texts between the values. Each run comes with whether it may be the value's entry.
    """
    (*above, start), (end, *below) = around[number].split("\n"), around[number + 1].split("\n")
    if start[:1].isspace():
        return
    extent = _extent(around) if len(around) > 2 else None
    for up, down in product(
        range(min(len(above), _MOST_LINES) + 1), range(1, min(len(below), _MOST_LINES) + 1)
    ):
        before, after = (*above[len(above) - up :], start), (end, *below[:down])
        if after[-1].strip():
            yield (up + down, before, after), extent in (None, (up, down))


def _extent(around: list[str]) -> tuple[int, int]:
    """An entry's lines above and below its value. Those below also follow the last value."""
    between, last = around[1].split("\n")[1:-1], around[-1].split("\n")[1:]
    down = 0
    for ours, theirs in zip(between, last, strict=False):
        if not theirs.strip() or _KEY.findall(ours)[:1] != _KEY.findall(theirs)[:1]:
            break
        down += 1
    return min(len(between) - down, _MOST_LINES), min(down, _MOST_LINES)


def _block(before: str, after: str) -> tuple[str, str]:
    (*above, start), (end, *below) = before.split("\n"), after.split("\n")
    column = len(start) - len(_INDENT.sub("", start, count=1))

    def is_inside(line: str) -> bool:
        return bool(line.strip()) and not line[:column].strip() and not line.lstrip().startswith("[")

    is_first = bool(start[:column].strip())
    while above and not is_first:
        line = above.pop()
        start, is_first = f"{line}\n{start}", not is_inside(line)
    while below and is_inside(below[0]):
        end = f"{end}\n{below.pop(0)}"
    return start, end
