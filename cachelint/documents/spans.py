"""Where the values of a parsed data file stand in its text."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import Any, NamedTuple

from cachelint.model.places import BadFile, Place

MAX_NESTING = 100


class Span:
    """The offsets of one value. A string's span leaves out its quotes; `key` is the span of the key that names it."""

    __slots__ = ("children", "end", "key", "start")

    def __init__(self, start: int, end: int, key: Span | None = None) -> None:
        self.start = start
        self.end = end
        self.key = key
        self.children: dict[str | int, Span] = {}

    def child(self, step: str | int) -> Span:
        return self.children.get(step, self)


class Parsed(NamedTuple):
    """Plain dicts, lists and scalars, with the span of the outermost value."""

    data: Any
    span: Span


class Source:
    """A file's text, which turns offsets into places and back."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(newline.end() for newline in re.finditer("\n", self.text))]

    def place(self, start: int, end: int) -> Place:
        starts = self._line_starts
        line, end_line = bisect_right(starts, start), bisect_right(starts, end)
        return Place(self.path, line, start - starts[line - 1] + 1, end_line, end - starts[end_line - 1] + 1)


class StringPlaces:
    """Places the slices of one string, taken in order, although the file may escape, indent or fold its text."""

    def __init__(self, text: str, span: Span, source: Source) -> None:
        self._text = text
        self._source = source
        self._limit = span.end
        self._read, self._written = 0, span.start  # one point, as an offset into the string and into the file

    def find(self, start: int, end: int) -> Place:
        """Exact where the file spells the slice as it reads."""
        wanted = self._text[start:end]
        written = self._written
        for _ in range(self._text.count(wanted, self._read, start) + 1):
            found = self._source.text.find(wanted, written, self._limit)
            if found < 0 or not wanted:
                return self.estimate(start, end)
            written = found + len(wanted)
        self._read, self._written = end, written
        return self._source.place(written - len(wanted), written)

    def estimate(self, start: int, end: int) -> Place:
        shift = self._written - self._read
        return self._source.place(min(start + shift, self._limit), min(end + shift, self._limit))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def too_deep(line: int | None = None) -> BadFile:
    return BadFile(f"nested more than {MAX_NESTING} levels deep", line)


def check_size(size: int, limit: int, kind: str) -> None:
    if size > limit:
        raise BadFile(f"longer than the limit of {limit:,} characters for {kind}")


def check_nesting(data: object) -> None:
    level = [data] if isinstance(data, dict | list) else []
    for _ in range(MAX_NESTING):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise too_deep()
