"""What counts as a tool: code that a model can make run. It is told by its decorator, its class or a list."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cachelint.knowledge.names import ends_with, mentions, stems, word_pattern
from cachelint.project.index import Index
from cachelint.project.outline import Outline, end_of_block
from cachelint.project.searches import occurs

_DECORATOR = re.compile(r"@([\w.]+)")
_FUNCTION = re.compile(r"^([ \t]*)(?:async )?def ", re.M)
_BASES = re.compile(r"(?:\[[^\]]*\])?\(([^():]*)")
_BASE = re.compile(r"\[[^\]]*\]|\w+=|(\w+?)\d*\b(?!\.)")
_TOOL = re.compile(word_pattern("tool"))
_LIST = re.compile(rf"{_TOOL.pattern} ?= ?\[([^\]\n]*)")
_HANDLER = re.compile(r"""["'](\w+)["']: (?:(?:self\.)?\1[,}\n]|lambda [^:\n]*: ([\w.]+)\()""")


class ToolBody(NamedTuple):
    outline: Outline
    start: int
    end: int
    class_name: str = ""  # empty for a function


def declares_a_tool(decorators: str) -> bool:
    return any(mentions(name, "tool") and not name.endswith(".setter") for name in _DECORATOR.findall(decorators))


def is_a_tool_class(name: str, outline: Outline, index: Index) -> bool:
    return ends_with(name, "tool-class") or any(
        body.class_name == name and body.outline is outline for body in tool_bodies(index)
    )


def is_listed_as_a_tool(name: str, outline: Outline) -> bool:
    """Whether it stands in a list of tools, or in a table of handlers in a file that deals in tools."""
    return name in outline.once(_listed_names)


def is_handed_out(name: str, maker: str) -> bool:
    """Whether a function that deals in tools passes on one that is nested in it."""
    return bool(name and occurs(_TOOL, maker) and re.search(rf"(?:: |, |[(\[]){name}[,)\]}}]", maker))


def tool_bodies(index: Index) -> list[ToolBody]:
    """Each function that is decorated as a tool, and each class of tools."""
    return index.once(ToolBody, lambda: [*_decorated(index), *_classes(index)])


def _listed_names(outline: Outline) -> set[str]:
    text = outline.text
    handlers = [found[2] or found[1] for found in _HANDLER.finditer(text)] if _TOOL.search(text) else []
    return set(re.findall(r"\w+", " ".join([*_LIST.findall(text), *handlers])))


def _decorated(index: Index) -> Iterator[ToolBody]:
    for stem in stems("tool"):
        for outline, found in index.search(stem, re.compile(rf"@(?<=[ \t\n]@)[\w.]*{stem}[\w.]*")):
            if declares_a_tool(found[0]) and (header := _FUNCTION.search(outline.code, found.end())):
                yield ToolBody(outline, header.end(), end_of_block(outline.code, header.end(), len(header[1])))


def _classes(index: Index) -> list[ToolBody]:
    """The classes that are named as tools, and what derives from them under any name."""
    found: dict[tuple[str, int], ToolBody] = {}
    words = [stem.title() for stem in stems("tool-class")]
    for word in words:  # it grows as bases are found
        for outline, header in index.search(word, re.compile(rf"class(?<!.class) (?=[^:]{{0,200}}?{word})(\w+)")):
            name, bases = header[1], _bases(outline, header.end())
            if any(ends_with(one, "tool-class") or one in words for one in (name, *bases)):
                body = ToolBody(outline, header.end(), end_of_block(outline.code, header.end(), 0), name)
                found[outline.path, body.start] = body
                if not (name in words or ends_with(name, "tool-class")) and _may_be_a_base(body):
                    words.append(name)
    return list(found.values())


def _bases(outline: Outline, name_end: int) -> list[str]:
    listed = _BASES.match(outline.code, name_end)
    return [name for name in _BASE.findall(listed[1]) if name] if listed else []


def _may_be_a_base(body: ToolBody) -> bool:
    """A search of the project for each class of tools would cost too much."""
    code = body.outline.code
    own = code[body.start : body.end]
    return f"({body.class_name})" in code or "abstractmethod" in own or "NotImplementedError" in own
