"""Finds, by text alone, where the program writes a file that it reads."""

import posixpath
import re
from collections.abc import Iterator
from functools import partial

from cachelint.evaluate.frames import Site
from cachelint.evaluate.seldom_writes import is_seldom_written
from cachelint.evaluate.tools import tool_bodies
from cachelint.knowledge.names import mentions, opens_with
from cachelint.model.places import Place
from cachelint.project.index import Index
from cachelint.project.outline import Outline
from cachelint.syntax.graph import Op

_PROSE = (".md", ".txt")
_MODE = r"""["'][wa][bt+]?["']"""
_WRITE_METHOD = r"\.write_(?:text|bytes)\("
_SAVER = r"(?:write|append_|save)\w*\("
_IS_WRITTEN = rf"(?:{_WRITE_METHOD}|(?:\.open\(|,\s*)(?:mode=)?{_MODE})"  # after a path
_WRITES = re.compile(rf"{_WRITE_METHOD}|open\([^\n]*{_MODE}")
_SAVES = re.compile(rf"\s*(?:await )?(?:\w+\.)*_?{_SAVER}")
_MOVES_A_COPY_TO = r"(?:(?:os\.replace|os\.rename|shutil\.move)\([^,\n]+, |te?mp\w*\.(?:replace|rename)\()"
_NAMES_A_PATH = re.compile(
    r"""(?:(?:self\.|\n(?=[A-Z_]))(\w+)(?:: \w+)? = |def (\w+)\([^\n]*\n(?:\s+"[^\n]*\n)?\s+return )[^\n]*\Z"""
)
_END_OF_A_PATH = re.compile(r"(?:\([^()\n]*\))?\)?[ \t]*[#\n]")
_KEPT = re.compile(r"[ \t]+(\w+) = ")
_LAST_NAME = re.compile(r"(\.?\w+)\W*$")
_HELPER = re.compile(r"(?:self\.)?(\w+\(\))")


def spelled(path: Site, written: str) -> str:
    """How the code names a path: by a variable, by an attribute with its dot, or by the call of a helper."""
    if path.node.op == Op.CALL and (helper := _HELPER.fullmatch(path.text)):
        return helper[1]
    found = _LAST_NAME.search(written) if not written.endswith((")", '"', "'")) else None
    return found[1] if found else ""


def write_of(file_name: str, spelling: str, read: Site) -> Place | None:
    lines = read.frame.code.lines
    module = lines if isinstance(lines, Outline) else None
    return (
        (module.once(_write_beside, file_name, spelling) if module else None)
        or _write_by_a_tool(file_name, read)
        or next(_writes_by_name(file_name, read), None)
        or (module.once(_write_under_another_name, file_name) if module else None)
    )


def _write_beside(module: Outline, file_name: str, spelling: str) -> Place | None:
    """A write in the same module, to a path that is spelled in the same way."""
    word = spelling.lstrip(".")
    names = [rf"\b{word}"] if word.isidentifier() and len(word) > 1 and not word.islower() else []
    names += [rf"\.{word}"] if word != spelling else []
    names += [rf"{re.escape(file_name)}[\"']\)?"] if "." in file_name else []
    if spelling.endswith("()"):
        helper = re.escape(spelling)
        names += [helper, rf"\b(?P<kept>\w+) = (?:self\.)?{helper}\n(?:(?!.*\bdef ).*\n){{0,20}}?.*\b(?P=kept)"]
    if not names:
        return None
    writing = f"(?:{'|'.join(names)}){_IS_WRITTEN}"
    found = next((one for one in re.finditer(writing, module.text) if not is_seldom_written(module, one.start())), None)
    if found is None and word.isidentifier() and (word != spelling or not word.islower()):
        found = re.search(rf"{_MOVES_A_COPY_TO}(?:self\.)?{word}\)", module.text)
    return module.place(*found.span()) if found else None


def _write_by_a_tool(file_name: str, read: Site) -> Place | None:
    """Where a tool, in any module, that names the file writes one."""
    index = read.evaluator.index
    writers = index.once(_WRITES, partial(_tools_that_write, index)) if "." in file_name[1:] else []
    quoted = rf"[\"'/]{re.escape(file_name)}[\"']"
    return next((place for text, place in writers if file_name in text and re.search(quoted, text)), None)


def _tools_that_write(index: Index) -> list[tuple[str, Place]]:
    return [
        (outline.text[start:end], outline.place(*found.span()))
        for outline, start, end, _ in tool_bodies(index)
        if (found := _WRITES.search(outline.text, start, end))
    ]


def _writes_by_name(file_name: str, read: Site) -> Iterator[Place]:
    """The lines, in any module, that name a file of notes as they write it."""
    if not _holds_notes(file_name):
        return
    index, named = read.evaluator.index, re.compile(rf"""{re.escape(file_name)}["']""")
    for outline in map(index.outline, index.files_matching(posixpath.splitext(file_name)[0], named)):
        text = outline.text
        for found in named.finditer(text):
            line = text[text.rfind("\n", 0, found.start()) + 1 : text.find("\n", found.end())]
            if (_WRITES.search(line) or _SAVES.match(line)) and _may_run_again(outline, found.start()):
                yield outline.place(*found.span())


def _holds_notes(file_name: str) -> bool:
    return file_name[1:].lower().endswith(_PROSE) and mentions(file_name, "notes")


def _write_under_another_name(outline: Outline, file_name: str) -> Place | None:
    """A write of a file of notes in the same module, through a constant, an attribute, a helper or a variable."""
    if not _holds_notes(file_name):
        return None
    for found in _names_of(file_name, outline.text).finditer(outline.text):
        if (write := _write_to(outline, found)) and _may_run_again(outline, write.start()):
            return outline.place(*found.span())
    return None


def _names_of(file_name: str, text: str) -> re.Pattern[str]:
    path = re.compile(rf"""{re.escape(file_name)}["']""")
    for _ in range(2):  # a constant holds the file's name, and an attribute its path
        ends = (text[max(found.start() - 300, 0) : found.start()] for found in path.finditer(text) if _ends(found))
        names = {named[1] or named[2] for ahead in ends if (named := _NAMES_A_PATH.search(ahead))}
        path = re.compile("|".join([path.pattern, *(rf"\b{name}\b" for name in sorted(names))]))
    return path


def _ends(found: re.Match[str]) -> bool:
    return _END_OF_A_PATH.match(found.string, found.end()) is not None


def _write_to(outline: Outline, found: re.Match[str]) -> re.Match[str] | None:
    """A write of a path in the line that names it or, if that line puts it in a variable, later in the function."""
    text = outline.text
    start = text.rfind("\n", 0, found.start()) + 1
    kept, home = _KEPT.match(text, start, found.start()), outline.at(found.start())
    if kept and home and _ends(found):
        return _writing(kept[1]).search(text, found.end(), home.end)
    return _writing(re.escape(found[0])).search(text, start, text.find("\n", found.end()))


def _writing(path: str) -> re.Pattern[str]:
    return re.compile(rf"\b{path}(?:\([^()]*\))?\)?{_IS_WRITTEN}|{_SAVER}(?:self\.)?{path}, ")


def _may_run_again(outline: Outline, write: int) -> bool:
    """False where a file is only given its first contents."""
    home = outline.at(write)
    if home is None or home.kind != "def" or opens_with(home.name, "set-up", "creation"):
        return False
    return "exists(" not in outline.code[home.start : write] and not is_seldom_written(outline, write)
