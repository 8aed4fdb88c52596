"""Compares one string across the rows of a batch, to tell the text they share from the text that each row brings."""

import re
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import NamedTuple

from cachelint.documents.placeholders import UUID
from cachelint.documents.prefixes import common_prefix
from cachelint.model.cadence import Change

_FEW_VALUES = 8
_MANY_ROWS = 10
_ODD_SHARE = 0.2  # of rows whose text no other row has
_FEWEST_WITH_AN_ODD_ONE = 4
_PROBE_LENGTH = 48
_PROBES = (4, 2, 6, 1, 3, 5, 7, 0)  # eighths of the way through a text
_MAX_SPLITS = 4
_STRUCTURAL_KEYS = {"model", "modelId", "role", "ttl", "type"}

_WORD_CHARACTERS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-:.+"
_TIMESTAMP = re.compile(r"(?:(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?|1\d{9}\.\d+)")
_RANDOM = re.compile(rf"(?:[A-Za-z]+-)?(?:{UUID}|[0-9a-f]{{32}})")


class Stretch(NamedTuple):
    """A slice of the first row's text. Without `change`, every row has the same text there."""

    start: int
    end: int
    change: Change | None = None


def shape_of(data: object) -> Hashable:
    """Equal for bodies that differ only in their text and numbers."""
    if isinstance(data, dict):
        return frozenset(
            (key, item if key in _STRUCTURAL_KEYS and isinstance(item, str) else shape_of(item))
            for key, item in data.items()
        )
    if isinstance(data, list):
        return tuple(map(shape_of, data))
    return isinstance(data, str)


def is_fixed_choice(texts: list[str]) -> bool:
    """Whether each text is sent often enough to have a cache entry of its own."""
    counts = Counter(texts)
    rows_each = len(texts) / len(counts)
    unique = sum(count == 1 for count in counts.values())
    return rows_each >= _MANY_ROWS or (len(counts) <= _FEW_VALUES and unique <= _ODD_SHARE * len(texts))


def odd_rows(texts: list[str]) -> set[int]:
    """The few rows that lack most of what the others share, and would hide it if all were compared."""
    typical = sorted(texts, key=len)[len(texts) // 2]
    lacking = [{at for at, text in enumerate(texts) if probe not in text} for probe in _probes(typical)]
    most = max(_ODD_SHARE * len(texts), len(texts) >= _FEWEST_WITH_AN_ODD_ONE)
    shared = [rows for rows in lacking if len(rows) <= most]
    odd = {row for row, count in Counter(chain(*shared)).items() if 2 * count > len(shared)}
    return odd if len(odd) <= most else set()


def compare(texts: list[str]) -> list[Stretch]:
    """The first text, cut into shared and differing stretches."""
    stretches: list[Stretch] = []
    for stretch in _compare(texts, 0, _MAX_SPLITS):
        if stretches and not stretch.change and not stretches[-1].change:
            stretches[-1] = Stretch(stretches[-1].start, stretch.end)
        elif stretch.change or stretch.start < stretch.end:
            stretches.append(stretch)
    return stretches


def _compare(texts: list[str], offset: int, splits: int) -> Iterator[Stretch]:
    end = offset + len(texts[0])
    if is_fixed_choice(texts) or len(set(texts)) == 1:
        yield Stretch(offset, end)
        return
    head = _shared_opening(texts)
    tail = _shared_opening([text[head:][::-1] for text in texts])
    middles = [text[head : len(text) - tail] for text in texts]
    yield Stretch(offset, offset + head)
    if splits and (cuts := _shared_passage(middles)):
        halves = list(zip(middles, cuts, strict=True))
        yield from _compare([text[:cut] for text, cut in halves], offset + head, splits - 1)
        yield from _compare([text[cut:] for text, cut in halves], offset + head + cuts[0], splits - 1)
    else:
        yield Stretch(offset + head, end - tail, _change_among(middles))
    yield Stretch(end - tail, end)


def _shared_opening(texts: list[str]) -> int:
    """The length of the common prefix, short of any word or timestamp that it would cut in two."""
    first, last = min(texts), max(texts)  # what these two share, all do
    return len(first[: common_prefix(first, last)].rstrip(_WORD_CHARACTERS))


def _shared_passage(texts: list[str]) -> list[int] | None:
    """An offset into each text, in the middle of a passage that they all hold."""
    for probe in _probes(min(texts, key=len)):
        if all(probe in text for text in texts):
            return [text.find(probe) + _PROBE_LENGTH // 2 for text in texts]
    return None


def _probes(text: str) -> Iterator[str]:
    for eighths in _PROBES if len(text) >= _PROBE_LENGTH else ():
        start = (len(text) - _PROBE_LENGTH) * eighths // 8
        yield text[start : start + _PROBE_LENGTH]


def _change_among(texts: list[str]) -> Change:
    for pattern, change in ((_TIMESTAMP, Change.CLOCK), (_RANDOM, Change.RANDOM)):
        if all(pattern.fullmatch(text.strip(".:")) for text in texts):
            return change
    return Change.DATA
