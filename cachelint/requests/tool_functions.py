"""Tells which of a project's functions a model can make run."""

import re

from cachelint.evaluate.objects import Function
from cachelint.evaluate.tools import (
    ToolBody,
    declares_a_tool,
    is_a_tool_class,
    is_handed_out,
    is_listed_as_a_tool,
    tool_bodies,
)
from cachelint.knowledge.names import ends_with, is_named, mentions
from cachelint.project.outline import Outline

_BY_TOOL_NAME = re.compile(r"""getattr\(self, f?["'](\w+_)(?:\{|["'] \+ )[\w.]+""")
_LAST_RETURN = re.compile(r"\breturn (\w+)\s*\Z")


def serves_a_tool(function: Function) -> bool:
    """Whether a model may make a function run. A nested one, or one whose name is a string in its file, counts."""
    if function.closure or is_surely_a_tool(function):
        return True
    text, name = function.scope.outline.text, function.name
    return (
        (f'"{name}"' in text or f"'{name}'" in text) and not _is_a_decorator(function) and not _is_in_a_tool(function)
    )


def is_surely_a_tool(function: Function) -> bool:
    """Whether it is declared as one, stands in a table of them, or is called by one."""
    if declares_a_tool(function.decorators):
        return not _makes_a_tool(function)
    if function.closure and is_handed_out(function.name, function.closure.frame.code.snippet.text):
        return True
    if _is_in_a_tool(function):
        return is_named(function.name.strip("_"), "tool-method")
    outline, name = function.scope.outline, function.name
    if not name or _is_a_decorator(function):
        return False  # it registers tools
    if function.owner and name.startswith(outline.once(_prefixes_of_handlers)):
        return True
    if is_listed_as_a_tool(name, outline):
        return True
    return any(_is_called_in(function, body) for body in tool_bodies(function.scope.evaluator.index))


def _makes_a_tool(function: Function) -> bool:
    """Then the program gives it its arguments, once, and the model runs what it returns."""
    _, arrow, returned = function.header.rpartition("->")
    return function.is_factory or bool(arrow and ends_with(returned.strip(" \n:"), "tool-class"))


def _is_called_in(function: Function, tool: ToolBody) -> bool:
    """In another file, a call by a method's name counts if the file also names the method's class."""
    home, start, end, _ = tool
    if home is function.scope.outline:
        return home.code.find(function.name + "(", start, end) >= 0
    owner = function.owner
    return owner is not None and home.code.find(f".{function.name}(", start, end) >= 0 and owner.label in home.code


def _is_in_a_tool(function: Function) -> bool:
    owner = function.owner
    return owner is not None and is_a_tool_class(owner.label, owner.outline, function.scope.evaluator.index)


def _prefixes_of_handlers(outline: Outline) -> tuple[str, ...]:
    """The starts of method names that the name of a tool completes, as in `getattr(self, f"do_{call.name}")`."""
    reads_blocks = "tool_use" in outline.text
    lookups = _BY_TOOL_NAME.finditer(outline.text)
    return tuple(
        one[1] for one in lookups if mentions(one[0], "tool-call") or (reads_blocks and one[0].endswith(".name"))
    )


def _is_a_decorator(function: Function) -> bool:
    """Whether it ends by handing back the function that it was given."""
    name = found[1] if (found := _LAST_RETURN.search(function.source)) else None
    is_used_as_one = name and re.search(rf"\b{name}(?:\.__(?:name|doc)__|: [\w.]*Callable)", function.source)
    return name is not None and bool(is_used_as_one or is_named(name, "function"))
