"""Shallow and deep copies, which no edit of the original reaches."""

from cachelint.evaluate.merging import each_option
from cachelint.evaluate.sequences import (
    map_items,
)
from cachelint.model.values import (
    Choice,
    Const,
    Items,
    Lazy,
    Record,
    Text,
    Value,
    force,
)


def copied(value: Value, deep: bool, depth: int = 0) -> Value:
    """A new object with the same content."""
    value = force(value)
    if isinstance(value, Choice):
        return each_option(value, lambda option: copied(option, deep, depth))
    if isinstance(value, Record):
        fields = {key: _copy_later(held, depth) for key, held in value.fields.items()} if deep else value.fields
        return Record(fields, value.place, value.places, value.rest, value.origins)
    if isinstance(value, Items) and deep and depth < 5:
        return Items(map_items(value.items, lambda item: copied(item, True, depth + 1)), value.kind, value.place)
    return value


def _copy_later(value: Value, depth: int) -> Value:
    return value if isinstance(value, Const | Text) else Lazy(lambda: copied(value, True, depth + 1))
