"""JSON, YAML and TOML as symbolic values that know their places."""

import json
from collections.abc import Callable
from datetime import date, time
from functools import partial
from typing import Literal

from cachelint.documents.json_spans import parse_json
from cachelint.documents.spans import Parsed, Source, Span, check_nesting
from cachelint.model.places import Place
from cachelint.model.values import Const, Items, Lazy, Record, Unknown, Value
lazy from cachelint.documents.toml_spans import parse_toml
lazy from cachelint.documents.yaml_spans import parse_yaml

Format = Literal["json", "yaml", "toml"]

# The ways in which a string on one line may be written.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
    lambda text: json.dumps(text)[1:-1],
)


def read_data(path: str, text: str, format: Format) -> Value:
    """A string's place leaves out its quotes, and starts on the line where its text does."""
    return located_value(*parse(text, format), Source(path, text).place)


def plain_value(data: object, place: Place) -> Value:
    """Data that is already parsed, with one place for all of it."""
    check_nesting(data)
    return located_value(data, Span(0, 0), lambda start, end: place)


def parse(text: str, format: Format) -> Parsed:
    if format == "yaml":
        return parse_yaml(text)
    if format == "toml":
        return parse_toml(text)
    return parse_json(text)


def located_value(data: object, span: Span, locate: Callable[[int, int], Place]) -> Value:
    place = locate(span.start, span.end)
    if isinstance(data, dict):
        fields = {str(key): Lazy(partial(located_value, item, span.child(key), locate)) for key, item in data.items()}
        return Record(fields, place, {str(key): entry_place(span.child(key), locate) for key in data})
    if isinstance(data, list):
        items = tuple(located_value(item, span.child(index), locate) for index, item in enumerate(data))
        return Items(items, "list", place)
    if data is None or isinstance(data, str | int | float):
        return Const(data, place)
    if isinstance(data, date | time):
        return Const(str(data), place)
    return Unknown((), "a value with a custom tag", place)


def entry_place(span: Span, locate: Callable[[int, int], Place]) -> Place:
    """The place of the key that names a value."""
    key = span.key or span
    return locate(key.start, key.end)


def place_within(const: Const, start: int, end: int) -> Place | None:
    """The place of `const.value[start:end]`. It never leaves the constant's own place."""
    place, text = const.place, const.value
    if place is None or not isinstance(text, str):
        return place
    position = _position_on_line if place.line == place.end_line else _position_in_block
    first, last = (place.line, place.column), (place.end_line, place.end_column)
    begins, ends = (min(max(position(place, text, offset), first), last) for offset in (start, end))
    return Place(place.path, *begins, *max(begins, ends))


def _position_on_line(place: Place, text: str, offset: int) -> tuple[int, int]:
    width = place.end_column - place.column
    for quote in (0, 1):
        for spell in _SPELLINGS:
            if len(spell(text)) + 2 * quote == width:
                return place.line, place.column + quote + len(spell(text[:offset]))
    return place.line, place.column + offset


def _position_in_block(place: Place, text: str, offset: int) -> tuple[int, int]:
    line_start = text.rfind("\n", 0, offset) + 1
    # Where the last line is indented as far as the first, every line is: a YAML block.
    indent = place.end_column - 1 - len(text.rstrip("\n ").rpartition("\n")[2])
    is_indented = indent == place.column - 1 or (text.startswith("\n") and place.column == 1 and indent > 0)
    margin = indent if is_indented else place.column - 1 if line_start == 0 else 0
    return place.line + text.count("\n", 0, offset), margin + offset - line_start + 1
