"""Tells which of a project's functions a model can make run."""

import re

from cachelint.evaluate.objects import Function
from cachelint.evaluate.tool_state import tool_bodies
from cachelint.knowledge.names import is_named
from cachelint.project.outline import Outline

_TOOL = re.compile(r"tool", re.I)
_TOOL_LIST = re.compile(r"tools ?= ?\[([^\]\n]*)")
_BY_TOOL_NAME = re.compile(r"""getattr\(self, f?["'](\w+_)(?:\{|["'] \+ )[\w.]+""")
_NAMES_A_CALL = re.compile(r"tool|call|function")
_LAST_RETURN = re.compile(r"\breturn (\w+)\s*\Z")


def serves_a_tool(function: Function) -> bool:
    """Whether a model can make a function run: it is a tool, or a tool in its file calls it."""
    if _TOOL.search(function.decorators) or function.closure:
        return True
    if function.owner and function.owner.label.endswith("Tool"):
        return function.name.lstrip("_") in ("call", "run", "arun", "execute", "call__")
    outline, name = function.scope.outline, function.name
    if function.owner and name.startswith(outline.once(_prefixes_of_handlers)):
        return True
    if _is_a_decorator(function):
        return False  # it registers tools
    is_listed = any(re.search(rf"\b{name}\b", listed) for listed in _TOOL_LIST.findall(outline.text))
    if is_listed or f'"{name}"' in outline.text or f"'{name}'" in outline.text:
        return True
    if "tool" in outline.text and re.search(rf"""["']\w+["']: lambda .*\b{name}\(""", outline.text):
        return True
    bodies = tool_bodies(function.scope.evaluator.index)
    return any(home is outline and outline.code.find(name + "(", start, end) >= 0 for home, start, end in bodies)


def _prefixes_of_handlers(outline: Outline) -> tuple[str, ...]:
    """The starts of method names that the name of a tool completes, as in `getattr(self, f"do_{call.name}")`."""
    return tuple(found[1] for found in _BY_TOOL_NAME.finditer(outline.text) if _NAMES_A_CALL.search(found[0]))


def _is_a_decorator(function: Function) -> bool:
    """Whether it ends by handing back the function that it was given."""
    name = found[1] if (found := _LAST_RETURN.search(function.source)) else None
    is_used_as_one = name and re.search(rf"\b{name}(?:\.__(?:name|doc)__|: [\w.]*Callable)", function.source)
    return name is not None and bool(is_used_as_one or is_named(name, "function"))
