"""Turns a request body, or the like bodies of a batch, into one symbolic value."""

import re
from collections import Counter
from typing import Any

from cachelint.documents.batches import compare, is_fixed_choice
from cachelint.documents.data import entry_place, located_value
from cachelint.documents.placeholders import ALL_PLACEHOLDERS, PLAIN_PLACEHOLDERS, split_text
from cachelint.documents.spans import Source, Span, StringPlaces
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Choice, Const, Items, Origin, Record, Text, Unknown, Value

_TOOL_KEYS = {"tools", "functions", "toolConfig"}
_MAX_OPTIONS = 4
_LABELS = {Change.CLOCK: "each row's time", Change.RANDOM: "each row's id", Change.DATA: "each row's own text"}


def merged_record(rows: list[Any], span: Span, source: Source, pattern: re.Pattern[str]) -> Record:
    """`rows` are dicts of one shape, and `span` is the first one's. `pattern` is what to look for in shared text."""
    fields = {}
    for key in rows[0]:
        inner = PLAIN_PLACEHOLDERS if key in _TOOL_KEYS and pattern is ALL_PLACEHOLDERS else pattern
        column = [row[key] for row in rows]
        fields[key] = _merged(column, span.child(key), source, inner)
        if key == "prompt_cache_key" and 1 < len(rows) == len(set(map(str, column))):
            place = source.place(span.child(key).start, span.child(key).end)
            fields[key] = Unknown((Origin(Change.RANDOM, place, "each row's key", cadence=Cadence.CALL),), key, place)
    places = {key: entry_place(span.child(key), source.place) for key in fields}
    return Record(fields, source.place(span.start, span.end), places)


def _merged(rows: list[Any], span: Span, source: Source, pattern: re.Pattern[str]) -> Value:
    first = rows[0]
    if isinstance(first, dict):
        return merged_record(rows, span, source, pattern)
    if isinstance(first, list):
        columns = enumerate(zip(*rows, strict=True))
        items = tuple(_merged(list(column), span.child(index), source, pattern) for index, column in columns)
        return Items(items, "list", source.place(span.start, span.end))
    if isinstance(first, str):
        return _merged_text(rows, span, source, pattern)
    return located_value(first, span, source.place)


def _merged_text(texts: list[str], span: Span, source: Source, pattern: re.Pattern[str]) -> Value:
    place = source.place(span.start, span.end)
    if len(set(texts)) > 1 and is_fixed_choice(texts):
        commonest = Counter(texts).most_common(_MAX_OPTIONS)
        return Choice(tuple(Const(text, place) for text, _ in commonest), place=place)
    first = texts[0]
    places = StringPlaces(first, span, source)
    parts: list[Value] = []
    for start, end, change in compare(texts):
        if change:
            origin = Origin(change, places.find(start, end), _LABELS[change], cadence=Cadence.CALL)
            parts.append(Unknown((origin,), origin.label, origin.place))
        else:
            parts += split_text(first, start, end, pattern, places)
    if all(type(part) is Const for part in parts):
        return Const(first, place)
    return Text(tuple(parts))
