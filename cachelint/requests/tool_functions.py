"""Tells which of a project's functions a model can make run."""

import re

from cachelint.evaluate.objects import Function
from cachelint.evaluate.tool_state import tool_bodies
from cachelint.knowledge.names import is_named
from cachelint.project.outline import Outline

_TOOL = re.compile(r"tool(?!\w*\.setter)", re.I)
_HANDLER = re.compile(r"""["'](\w+)["']: (?:(?:self\.)?\1[,}\n]|lambda [^:\n]*: ([\w.]+)\()""")
_TOOL_LIST = re.compile(r"tools ?= ?\[([^\]\n]*)")
_BY_TOOL_NAME = re.compile(r"""getattr\(self, f?["'](\w+_)(?:\{|["'] \+ )[\w.]+""")
_NAMES_A_CALL = re.compile(r"tool|call|function")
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
    if _TOOL.search(function.decorators):
        return True
    if _is_in_a_tool(function):
        return function.name.lstrip("_") in ("call", "run", "arun", "execute", "call__")
    outline, name = function.scope.outline, function.name
    if not name or _is_a_decorator(function):
        return False  # it registers tools
    if function.owner and name.startswith(outline.once(_prefixes_of_handlers)):
        return True
    listed = [*_TOOL_LIST.findall(outline.text), *outline.once(_handlers_in_tables)]
    if any(name in names and re.search(rf"\b{name}\b", names) for names in listed):
        return True
    bodies = tool_bodies(function.scope.evaluator.index)
    return any(_is_called_in(function, *body) for body in bodies)


def _is_called_in(function: Function, home: Outline, start: int, end: int) -> bool:
    """In another file, a call by a method's name counts if the file also names the method's class."""
    if home is function.scope.outline:
        return home.code.find(function.name + "(", start, end) >= 0
    owner = function.owner
    return owner is not None and home.code.find(f".{function.name}(", start, end) >= 0 and owner.label in home.code


def _is_in_a_tool(function: Function) -> bool:
    return function.owner is not None and function.owner.label.endswith("Tool")


def _handlers_in_tables(outline: Outline) -> list[str]:
    """What dicts hold under the handler's own name, or call in a lambda, in a file that deals in tools."""
    return [found[2] or found[1] for found in _HANDLER.finditer(outline.text)] if "tool" in outline.text else []


def _prefixes_of_handlers(outline: Outline) -> tuple[str, ...]:
    """The starts of method names that the name of a tool completes, as in `getattr(self, f"do_{call.name}")`."""
    return tuple(found[1] for found in _BY_TOOL_NAME.finditer(outline.text) if _NAMES_A_CALL.search(found[0]))


def _is_a_decorator(function: Function) -> bool:
    """Whether it ends by handing back the function that it was given."""
    name = found[1] if (found := _LAST_RETURN.search(function.source)) else None
    is_used_as_one = name and re.search(rf"\b{name}(?:\.__(?:name|doc)__|: [\w.]*Callable)", function.source)
    return name is not None and bool(is_used_as_one or is_named(name, "function"))
