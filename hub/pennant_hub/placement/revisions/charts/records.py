"""Finds the entry of a text that a generated value belongs to, such as one user of a list. Pure."""

import re
from collections.abc import Iterator

Record = tuple[int, tuple[str, ...], tuple[str, ...]]
"""How it was delimited, and its words before and after the value."""

_REACH = 1000  # characters on each side
_WORDS = 24
_DELIMITERS = (r"\n", r"[{}\n]", r"[,;\n]")
_INDENT = re.compile(r"[ \t]*(?:- +)?")


def records_around(text: str, at: int) -> Iterator[Record]:
    """The indented block, and then the line and the pieces of it that hold the position."""
    before, after = text[max(at - _REACH, 0) : at], text[at : at + _REACH]
    pieces = [(re.split(each, before)[-1], re.split(each, after)[0]) for each in _DELIMITERS]
    for number, (start, end) in enumerate([_block(before, after), *pieces]):
        yield number, tuple(re.findall(r"\w+", start)[-_WORDS:]), tuple(re.findall(r"\w+", end)[:_WORDS])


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
