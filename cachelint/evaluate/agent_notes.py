"""An agent's memory or to-do list, read through code that shows no write, in a project whose tools keep one."""

import re
from collections.abc import Iterator

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import frame_name
from cachelint.evaluate.tools import tool_bodies
from cachelint.knowledge.names import ends_with, mentions, opens_with, stems
from cachelint.knowledge.spellings import any_spelling
from cachelint.model.cadence import Change
from cachelint.model.places import Place, Step
from cachelint.model.values import Origin
from cachelint.project.index import Index
from cachelint.syntax.graph import Op

SUBJECTS = ("memory", "to-do-list")
_LINE = re.compile(r"\S.*")
_OF_A_TOOL = re.compile(rf"""Tool\w*[()]|["']{any_spelling("tool-schemas")}["']:|{any_spelling("tool-schemas")}=""")
_NAME = re.compile(r"\w+")
_DECLARES_A_NAME = r"""name(?<!\wname)(?:["']|: str|\(self\) -> str)? ?[:=]\s*(?:return )?["']"""


def notes_read_by(call: Site) -> tuple[Origin, ...]:
    """The cause for a call that was not followed, if it or the function around it is named for reading such notes."""
    spelling = call.operand_site(0).text if call.node.op == Op.CALL else ""
    return notes_named(spelling, call) if mentions(spelling.rpartition(".")[2], "reading") else ()


def notes_named(spelling: str, read: Site) -> tuple[Origin, ...]:
    """The same for any read, by how the code names what is read."""
    reader, index = frame_name(read.frame), read.evaluator.index
    names = f"{spelling} {reader}" if mentions(reader, "reading") else spelling
    subject = next((one for one in SUBJECTS if mentions(names, one)), None)
    if subject is None or mentions(names, "messages", "settings") or ends_with(names.rstrip(), "about-notes"):
        return ()
    write = index.once((__name__, subject), lambda: next(_writes(subject, index), None))
    if write is None:
        return ()
    assumption = f"the model changes what `{read.label}` gives, through a tool"
    return (read.origin(Change.STATE)._replace(via=(Step(write, "this writes it"),), assumption=assumption),)


def _writes(subject: str, index: Index) -> Iterator[Place]:
    """The tools that keep the notes, then the lines of a prompt that leave that to a tool for any file."""
    for name, place in _tool_names(subject, index):
        # One tool often does it all, and is then named for the subject alone.
        if mentions(name, subject) and not mentions(name, "reading", "searching"):
            yield place
    for stem in stems(subject):
        named = re.compile(rf"{stem.upper()}\.md")
        for outline in map(index.outline, index.files_matching(stem.upper(), named)):
            for line in _LINE.finditer(outline.text):
                if named.search(line[0]) and "#" not in outline.code[line.start() : line.end()]:
                    yield from [outline.place(*line.span())] if mentions(line[0], "file-tool") else []


def _tool_names(subject: str, index: Index) -> Iterator[tuple[str, Place]]:
    """Of decorated functions, of classes, in schemas, and of what saves the subject in a module of tools."""
    for outline, start, _, class_name in tool_bodies(index):
        if name := _NAME.match(outline.code, start - len(class_name)):
            yield name[0], outline.place(*name.span())
    for stem in stems(subject):
        declared = re.compile(rf"""{_DECLARES_A_NAME}(?=\w*{stem})(\w++)["']""")
        for outline in map(index.outline, index.files_matching(stem, declared)):
            names = filter(_is_of_a_tool, declared.finditer(outline.text))
            yield from ((name[1], outline.place(*name.span(1))) for name in names)
        for outline, name in index.search(stem, re.compile(rf"def (?=\w*{stem})(\w+)")):
            if mentions(outline.path, "tool") and opens_with(name[1], "saving"):
                yield name[1], outline.place(*name.span(1))


def _is_of_a_tool(name: re.Match[str]) -> bool:
    """Commands and options have names too."""
    around = name.string[max(name.start() - 300, 0) : name.end() + 1000]
    return _OF_A_TOOL.search(around) is not None
