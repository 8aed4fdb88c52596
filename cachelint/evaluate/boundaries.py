"""Cuts a text in two at a boundary word, as code does to part a prompt's fixed start from its changing end."""

from cachelint.evaluate.merging import Run, parts_of
from cachelint.evaluate.sequences import regrouped
from cachelint.model.values import Const, Count, Group, Items, Text, Value

SHORTEST_BOUNDARY = 4  # a shorter separator may well occur in the unknown parts too


def halves(text: Value, method: str, boundary: str) -> Value | None:
    """The result of `split` or `partition` at the first place where a literal part holds the boundary."""
    cut = _cut(parts_of(text), boundary) if len(boundary) >= SHORTEST_BOUNDARY else None
    if cut is None:
        return None
    middle = (Const(boundary),) if method == "partition" else ()
    return Items((Text(cut[0]), *middle, Text(cut[1])))


def _cut(parts: Run, boundary: str) -> tuple[Run, Run] | None:
    for at, part in enumerate(parts):
        sides: list[Value] = []
        if type(part) is Const and boundary in str(part.value):
            sides = [Const(side, part.place) for side in str(part.value).split(boundary, 1)]
        elif type(part) is Group and part.count == Count.ONCE:
            sides = [regrouped(part, side) for side in _cut(part.items, boundary) or ()]
        if sides:
            return (*parts[:at], sides[0]), (sides[1], *parts[at + 1 :])
    return None
