"""Where a module's statements begin and end, found without parsing it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Hashable, Iterator
from functools import cache, cached_property
from itertools import accumulate
from typing import Any, NamedTuple, cast

from cachelint.model.places import Place
from cachelint.project.masking import mask

_HEADER = re.compile(r"[ \t\f]*(?:async\s+)?(def|class)[\s\\]+([^\s\\(\[:]+)")
_IMPORT = re.compile(r"\s*(?:lazy\s+)?(?:from|import)\s")
_CONTINUES = re.compile(r"(?:else|elif|except|finally)\b")
_FIRST_LINE = re.compile(r"^\f*([ \t]*)[^\s#]", re.M)
_HEADER_MARK = re.compile(r"[:()\[\]{}]")
_NESTED_CLASS = re.compile(r"^[ \t]+class\s+\w+", re.M)
_LOOP = re.compile(r"\n([ \t]++)(?:while|for|async for) ")
_MAX_INDENT = 400  # Python allows 100 levels


class Statement(NamedTuple):
    """One statement of a module or of a class body. A definition starts at its decorators."""

    kind: str  # def, class or other
    name: str
    start: int
    end: int
    header: int  # where the `def` or `class` line starts
    owner: Statement | None  # the class whose body holds it


class Snippet(NamedTuple):
    """The text of one statement."""

    text: str
    start: int = 0  # in the module

    def source_offset(self, offset: int) -> int:
        return self.start + offset

    def own_offset(self, source_offset: int) -> int:
        return source_offset - self.start


class Lines:
    """Turns offsets into places."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.text = text

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.text.split("\n")])]

    def place(self, start: int, end: int) -> Place:
        starts = self.starts
        first = bisect_right(starts, start)
        last = bisect_right(starts, end, first - 1)
        return Place(self.path, first, start - starts[first - 1] + 1, last, end - starts[last - 1] + 1)

    def offset(self, line: int, column: int) -> int:
        return self.starts[min(line, len(self.starts)) - 1] + column - 1


def open_brackets(code: str, start: int, end: int) -> int:
    count = code.count
    opened = count("(", start, end) + count("[", start, end) + count("{", start, end)
    return opened - count(")", start, end) - count("]", start, end) - count("}", start, end)


def loops_in(code: str) -> Iterator[tuple[int, int]]:
    """Where each loop statement of masked code starts and ends."""
    for loop in _LOOP.finditer(code):
        yield loop.start(), end_of_block(code, loop.end(), len(loop[1]))


def end_of_block(code: str, start: int, indent: int) -> int:
    """Where masked code last has a statement, from `start` on, before a line with no more than this indent."""
    after = re.compile(rf"\n(?:[ \t#]*+\n)*+[ \t]{{0,{indent}}}[^\s#)\]}}~]").search(code, start)
    return after.start() if after else len(code.rstrip())


@cache
def _line_at(indent: str) -> re.Pattern[str]:
    return re.compile(rf"\n\f*{indent}(?=[^\s#)\]}}])")


class Outline(Lines):
    def __init__(self, path: str, text: str) -> None:
        super().__init__(path, text)
        self._facts: dict[Hashable, Any] = {}

    def once[Fact](self, find: Callable[..., Fact], *arguments: Hashable) -> Fact:
        """`find(self, *arguments)`, for what follows from the text alone and so holds for every unit."""
        key = (find, arguments)
        if key not in self._facts:
            self._facts[key] = find(self, *arguments)
        return cast(Fact, self._facts[key])

    @cached_property
    def code(self) -> str:
        return mask(self.text)

    @cached_property
    def statements(self) -> list[Statement]:
        return self._block(0, len(self.text), None)

    def members(self, owner: Statement | None) -> list[Statement]:
        """The statements of a class body, or of the module."""
        return self.statements if owner is None else self.once(Outline._body, owner)

    def _body(self, owner: Statement) -> list[Statement]:
        body = self.code.find("\n", self.header_end(owner), owner.end)
        return self._block(body + 1, owner.end, owner) if body >= 0 else []

    def header_end(self, statement: Statement) -> int:
        """The offset just past the colon that ends a definition's header."""
        return self.once(Outline._find_header_end, statement)

    def _find_header_end(self, statement: Statement) -> int:
        depth = 0
        for found in _HEADER_MARK.finditer(self.code, statement.header, statement.end):
            if found[0] != ":":
                depth += 1 if found[0] in "([{" else -1
            elif depth == 0:
                return found.end()
        return statement.end

    def at(self, offset: int, owner: Statement | None = None) -> Statement | None:
        """The function or plain statement around an offset, looking into classes."""
        siblings = self.members(owner)
        index = bisect_right(siblings, offset, key=lambda statement: statement.start) - 1
        if index < 0:
            return owner
        found = siblings[index]
        if found.kind == "class":
            return self.at(offset, found)
        classes = self.once(Outline._classes_in, found)
        nested = next((inner for inner in classes if inner.start <= offset < inner.end), None)
        return self.at(offset, nested) if nested else found

    def _classes_in(self, statement: Statement) -> list[Statement]:
        """The classes inside a function or a compound statement."""
        if self.code.find("class ", statement.start, statement.end) < 0:
            return []
        classes = []
        for found in _NESTED_CLASS.finditer(self.code, statement.start, statement.end):
            indent = found[0].index("class")
            after = re.compile(rf"\n[ \t]{{0,{indent}}}[^\s#)\]}}]").search(self.code, found.end(), statement.end)
            end = after.start() + 1 if after else statement.end
            classes.append(Statement("class", found[0].split()[1], found.start(), end, found.start(), None))
        return classes

    def is_import(self, offset: int) -> bool:
        statement = self.at(offset)
        start = statement.start if statement and statement.kind == "other" else self.code.rfind("\n", 0, offset) + 1
        return _IMPORT.match(self.code, start) is not None

    def qualified_name(self, statement: Statement | None) -> str:
        names = []
        while statement:
            names.append(statement.name)
            statement = statement.owner
        return ".".join(filter(None, reversed(names)))

    def snippet(self, statement: Statement) -> Snippet:
        """A class gives only its header."""
        if statement.kind == "class":
            return Snippet(self.text[statement.header : self.header_end(statement)] + " pass\n", statement.header)
        return Snippet(self.text[statement.start : statement.end].rstrip("\\ \t\f\n") + "\n", statement.start)

    def _block(self, start: int, end: int, owner: Statement | None) -> list[Statement]:
        code = self.code
        first = _FIRST_LINE.search(code, start, end)
        if first is None or len(first[1]) > _MAX_INDENT:
            return []
        heads = [first.start()]
        counted, depth = first.start(), 0
        for line in _line_at(first[1]).finditer(code, first.end(), end):
            at = line.start()
            depth += open_brackets(code, counted, at)
            counted = at
            # A definition at this indent ends an unclosed bracket, so one broken statement costs no other.
            if depth > 0 and not _HEADER.match(code, at + 1):
                continue
            depth = 0
            if code[at - 1] != "\\" and not _CONTINUES.match(code, line.end()):
                heads.append(at + 1)
        statements = []
        decorated: int | None = None
        for head, stop in zip(heads, [*heads[1:], end], strict=True):
            decorated = head if decorated is None else decorated
            if not code[head : head + len(first[0]) + 1].lstrip().startswith("@"):
                header = _HEADER.match(code, head)
                kind, name = (header[1], header[2]) if header else ("other", "")
                statements.append(Statement(kind, name, decorated, stop, head, owner))
                decorated = None
        return statements
