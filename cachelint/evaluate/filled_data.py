"""JSON, YAML and TOML that is parsed only after values were put into its text."""

import re

from cachelint.documents.data import read_data
from cachelint.evaluate.frames import Site
from cachelint.evaluate.sequences import leaves
from cachelint.evaluate.strings import substituted
from cachelint.model.places import BadFile
from cachelint.model.values import Const, Count, Group, Items, Lazy, Record, Text, Value, force

_HOLE = re.compile(r"__hole_(\d+)__")


def parsed_with_holes(text: Text, kind: str, site: Site) -> Value | None:
    """A word stands in for each value while the text is parsed. None if the text is not a file's, or does not parse."""
    holes: list[Value] = []

    def file_of(part: Value) -> str | None:
        place = part.place if type(part) is Const else None
        return place.path if place and place.path in site.evaluator.loaded else None

    def spelled(part: Value) -> str:
        if type(part) is Const:
            return str(part.value)
        if type(part) is Group and part.count == Count.ONCE and any(map(file_of, leaves(part.items))):
            return "".join(map(spelled, part.items))
        holes.append(part)
        return f"__hole_{len(holes) - 1}__"

    def hole(found: re.Match[str]) -> Value | None:
        return Text((holes[int(found[1])],)) if int(found[1]) < len(holes) else None

    def restored(value: Value) -> Value:
        value = force(value)
        if isinstance(value, Record):
            return Record({key: later(held) for key, held in value.fields.items()}, value.place, value.places)
        if isinstance(value, Items):
            return Items(tuple(map(restored, value.items)), value.kind, value.place)
        return substituted(value, _HOLE, hole, site)

    def later(value: Value) -> Value:
        return Lazy(lambda: restored(value))

    path = next(filter(None, map(file_of, leaves(text.parts))), None)
    try:
        data = read_data(path, "".join(map(spelled, text.parts)), kind) if path else None  # type: ignore[arg-type]
    except BadFile:
        return None
    return restored(data) if isinstance(data, Record | Items) else None
