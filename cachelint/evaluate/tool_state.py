"""State that tools write. A model runs them between two sends, though no code in sight calls them."""

import re

from cachelint.evaluate.agent_notes import notes_named
from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Instance, Opaque, options_of
from cachelint.evaluate.origins import derived
from cachelint.evaluate.sequences import items_of
from cachelint.evaluate.tools import ToolBody, declares_a_tool, tool_bodies
from cachelint.evaluate.writers import find_write
from cachelint.knowledge.names import mentions
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Count, Group, Items, Origin, Record, Unknown, Value
from cachelint.project.outline import open_brackets

_ENDS_AN_ARGUMENT = re.compile(r"\.\w+\s*,")
_HELD = re.compile(r"self\._*(\w+)\Z")


def as_tools_leave_it(value: Value, owner: Instance, name: str, site: Site) -> Value:
    """An attribute of a long-lived object, read from outside it."""
    options = options_of(value)
    if any(isinstance(option, Items | Record) for option in options) and (
        origins := _written_by_tools(owner, name, site)
    ):
        if isinstance(value, Record):
            rest = (*value.rest, Group((Items((derived(site), derived(site)), "tuple"),), Count.MANY, origins))
            return Record(value.fields, value.place, value.places, rest, value.origins, value.same)
        return Items((*items_of(value, site), Group((derived(site),), Count.MANY, origins)))
    if type(value) in (Unknown, Opaque) and isinstance(value, Unknown) and not getattr(value, "default", None):
        return Unknown(
            lambda: value.origins + _written_by_tools(owner, name, site), value.label, value.place, value.lost
        )
    return value


def as_a_to_do_list(value: Value, read: Site) -> Value:
    """A list of tasks that is made empty and never seen to be filled is filled by a tool."""
    is_unfilled = type(value) is Items and not value.items and mentions(read.node.data, "to-do-list")
    origins = notes_named(read.text, read) if is_unfilled else ()
    return Items((Group((derived(read),), Count.MANY, origins),)) if origins else value


def _written_by_tools(owner: Instance, name: str, site: Site) -> tuple[Origin, ...]:
    """A cause if a tool writes an attribute of this name, on any object but its own."""
    for tool in tool_bodies(site.evaluator.index):
        at = find_write(tool.outline.code, "." + name, tool.start, tool.end)
        if at is not None and not _is_an_argument(tool.outline.code, at) and _may_be_the_same(tool, at, owner, site):
            place = tool.outline.place(at + 1, at + 1 + len(name))
            assumption = f"a tool's `.{name}` is the same as `{site.label}`"
            return (Origin(Change.STATE, place, site.label, cadence=Cadence.CALL, assumption=assumption),)
    return ()


def _is_an_argument(code: str, at: int) -> bool:
    """`f(a=x.name, b=1)` looks like a store to `x.name, b`."""
    return (
        open_brackets(code, max(code.rfind("def ", 0, at), 0), at) > 0 and _ENDS_AN_ARGUMENT.match(code, at) is not None
    )


def _may_be_the_same(tool: ToolBody, write: int, owner: Instance, read: Site) -> bool:
    """A class of tools has much code besides, so there the object must be one that it holds."""
    code, statement = tool.outline.code, tool.outline.at(write)
    if statement and statement.owner and not declares_a_tool(code[statement.start : statement.header]):
        holder = _HELD.search(code, max(write - 80, 0), write)
        return holder is not None and _holds(tool, holder[1], owner, read)
    return not code.endswith("self", 0, write)


def _holds(tool: ToolBody, attribute: str, owner: Instance, read: Site) -> bool:
    """Whether it has the object under the reader's name for it, declares its class, or is made with it."""
    spelling = read.text.rpartition(".")[0]
    if spelling.rpartition(".")[2].lstrip("_") == attribute:
        return True
    body = tool.outline.text[tool.start : tool.end]
    given = re.search(rf"self\._*{attribute} = (\w+)\n", body)
    names = f"{attribute}|{given[1]}" if given else attribute
    if owner.cls and re.search(rf"""\b_*(?:{names}): ["']?{owner.cls.label}\b""", body):
        return True
    made = rf"\b{tool.class_name}\((?:[^()]*[ =])?{re.escape(spelling)}\s*[,)]"
    return bool(given and tool.class_name and re.search(made, read.frame.code.lines.text))
