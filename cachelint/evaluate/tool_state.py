"""State that tools write. A model runs them between two sends, though no code in sight calls them."""

import re
from collections.abc import Iterator

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Opaque, options_of
from cachelint.evaluate.origins import derived
from cachelint.evaluate.sequences import items_of
from cachelint.evaluate.writers import find_write
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Count, Group, Items, Origin, Record, Unknown, Value
from cachelint.project.index import Index
from cachelint.project.outline import Outline, end_of_block

_TOOL = re.compile(r"@(?<=[ \t\n]@)[\w.]*tool\w*+(?!\.setter)")
_TOOL_CLASS = re.compile(r"class(?<!\Sclass)(?<! class) \w+(?:Tool\b|\([\w.]*Tool\b)")
_HELD = re.compile(r"self\._*(\w+)\Z")
_HEADER = re.compile(r"^([ \t]*)(?:async )?def ", re.M)


def as_tools_leave_it(value: Value, name: str, site: Site) -> Value:
    """An attribute of a long-lived object, read from outside it."""
    options = options_of(value)
    if any(isinstance(option, Items | Record) for option in options) and (origins := _written_by_tools(name, site)):
        if isinstance(value, Record):
            rest = (*value.rest, Group((Items((derived(site), derived(site)), "tuple"),), Count.MANY, origins))
            return Record(value.fields, value.place, value.places, rest, value.origins, value.same)
        return Items((*items_of(value, site), Group((derived(site),), Count.MANY, origins)))
    if type(value) in (Unknown, Opaque) and isinstance(value, Unknown) and not getattr(value, "default", None):
        return Unknown(lambda: value.origins + _written_by_tools(name, site), value.label, value.place, value.lost)
    return value


def tool_bodies(index: Index) -> list[tuple[Outline, int, int]]:
    """The span of each function that is decorated as a tool, and of each class of tools."""
    return index.once(_TOOL, lambda: list(_find_tool_bodies(index)))


def _find_tool_bodies(index: Index) -> Iterator[tuple[Outline, int, int]]:
    for outline, found in index.search("tool", _TOOL):
        if header := _HEADER.search(outline.code, found.end()):
            yield outline, header.end(), end_of_block(outline.code, header.end(), len(header[1]))
    for outline, found in index.search("Tool", _TOOL_CLASS):
        yield outline, found.end(), end_of_block(outline.code, found.end(), 0)


def _written_by_tools(name: str, site: Site) -> tuple[Origin, ...]:
    """A cause if a tool writes an attribute of this name, on any object but its own."""
    for outline, start, end in tool_bodies(site.evaluator.index):
        at = find_write(outline.code, "." + name, start, end)
        if at is not None and _may_be_the_same(outline, at, site):
            place = outline.place(at + 1, at + 1 + len(name))
            assumption = f"a tool's `.{name}` is the same as `{site.label}`"
            return (Origin(Change.STATE, place, site.label, cadence=Cadence.CALL, assumption=assumption),)
    return ()


def _may_be_the_same(outline: Outline, write: int, read: Site) -> bool:
    """A class of tools has much code besides, so there the object must be one that it holds, under the same name."""
    statement = outline.at(write)
    if statement and statement.owner and not _TOOL.search(outline.code, statement.start, statement.header):
        holder = _HELD.search(outline.code, max(write - 80, 0), write)
        return holder is not None and read.text.rpartition(".")[0].rpartition(".")[2].lstrip("_") == holder[1]
    return not outline.code.endswith("self", 0, write)
