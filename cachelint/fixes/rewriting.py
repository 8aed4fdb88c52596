"""Applies edits to the bytes of one Python file, and leaves every other byte as it was."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from importlib.util import decode_source
from typing import NamedTuple

import libcst as cst
from libcst.metadata import CodeRange, MetadataWrapper, PositionProvider

from cachelint.fixes.markers import add_breakpoint, set_ttl
from cachelint.fixes.nodes import CannotFix
from cachelint.fixes.ordering import is_listed, sets_the_tools, sort_keys, sort_strings, sort_tools
from cachelint.fixes.site import Site
from cachelint.fixes.splitting import split_block
from cachelint.model.findings import Edit, EditKind
from cachelint.model.places import BadFile, Place
from cachelint.syntax.limits import refuse_extremes

_REWRITES = {
    EditKind.SORT_KEYS: sort_keys,
    EditKind.REORDER_KEYS: sort_keys,
    EditKind.SORT_STRINGS: sort_strings,
    EditKind.SORT_TOOLS: sort_tools,
    EditKind.ADD_BREAKPOINT: add_breakpoint,
    EditKind.SET_TTL: set_ttl,
}
_FAILURES = (
    CannotFix,
    BadFile,
    cst.CSTValidationError,
    cst.ParserSyntaxError,
    SyntaxError,
    UnicodeError,
    RecursionError,
)


class Task(NamedTuple):
    edit: Edit
    api: str = ""


class Rewritten(NamedTuple):
    content: bytes
    done: list[Task]


class _Replace(cst.CSTTransformer):
    def __init__(self, replacements: Mapping[cst.CSTNode, cst.CSTNode]) -> None:
        self.replacements = replacements

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        return self.replacements.get(original_node, updated_node)  # type: ignore[return-value]


def parse_module(content: bytes) -> cst.Module:
    refuse_extremes(decode_source(content))
    return cst.parse_module(content)


class _Source:
    def __init__(self, content: bytes) -> None:
        self.module = parse_module(content).with_changes(has_trailing_newline=content.endswith((b"\n", b"\r")))
        self.ranges: Mapping[cst.CSTNode, CodeRange] = MetadataWrapper(self.module, unsafe_skip_copy=True).resolve(
            PositionProvider
        )

    def path_to(self, place: Place) -> list[cst.CSTNode]:
        """The expression that `place` covers, with or without its own brackets, after all the nodes around it."""
        start, end = (place.line, place.column - 1), (place.end_line, place.end_column - 1)
        for path in self._overlapping([self.module], start, end):
            node = path[-1]
            if isinstance(node, cst.Assign) and sets_the_tools(node) and self._span(node) == (start, end):
                return [*path, node.value]
            if isinstance(node, cst.BaseExpression):
                pairs = [self._span(node)]
                pairs += [(self._span(a)[0], self._span(b)[1]) for a, b in zip(node.lpar, node.rpar[::-1], strict=True)]
                if (start, end) in pairs:
                    return path
        raise CannotFix

    def _span(self, node: cst.CSTNode) -> tuple[tuple[int, int], tuple[int, int]]:
        found = self.ranges[node]
        return (found.start.line, found.start.column), (found.end.line, found.end.column)

    def _overlapping(
        self, path: list[cst.CSTNode], start: tuple[int, int], end: tuple[int, int]
    ) -> Iterator[list[cst.CSTNode]]:
        for child in path[-1].children:
            if child in self.ranges and self._span(child)[0] <= end and start <= self._span(child)[1]:
                yield [*path, child]
                yield from self._overlapping([*path, child], start, end)


def rewrite(
    content: bytes, tasks: Sequence[Task], imported: Callable[[str], cst.Module | None] = lambda name: None
) -> Rewritten:
    """Skips an edit that does not fit the code, and one inside another edit's node, which a later pass can make."""
    unchanged = Rewritten(content, [])
    try:
        source = _Source(content)
    except _FAILURES:
        return unchanged

    replacements: dict[cst.CSTNode, cst.CSTNode] = {}
    around_replacements: set[cst.CSTNode] = set()
    done = []
    for task in tasks:
        try:
            path, replacement = _replacement(source, task, imported)
        except _FAILURES:
            continue
        if path[-1] not in around_replacements and replacements.keys().isdisjoint(path):
            replacements[path[-1]] = replacement
            around_replacements.update(path)
            done.append(task)
    try:
        result = _carried_over(source.module.bytes, source.module.visit(_Replace(replacements)).bytes, content)
        cst.parse_module(result)
    except _FAILURES:
        return unchanged
    return Rewritten(result, done)


def _carried_over(printed: bytes, edited: bytes, content: bytes) -> bytes:
    """LibCST drops some whitespace, such as a form feed, so the lines that no edit touched come from the file."""
    if printed == content:
        return edited
    old, new, own = (text.splitlines(keepends=True) for text in (printed, edited, content))
    if len(old) != len(own):
        raise CannotFix
    lines = []
    for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if change != "equal" and old[start:end] != own[start:end]:
            raise CannotFix
        lines += own[start:end] if change == "equal" else new[new_start:new_end]
    return b"".join(lines)


def _replacement(
    source: _Source, task: Task, imported: Callable[[str], cst.Module | None]
) -> tuple[list[cst.CSTNode], cst.CSTNode]:
    edit = task.edit
    path = source.path_to(edit.place)
    if edit.kind is EditKind.SORT_STRINGS and len(path) > 2 and is_listed(path[-3]):
        path = path[:-2]
    node = path[-1]
    assert isinstance(node, cst.BaseExpression)
    parent = next(outer for outer in reversed(path[:-1]) if not isinstance(outer, cst.Arg | cst.Element))
    inner = source.path_to(edit.inner)[-1] if edit.inner and edit.inner.path == edit.place.path else None
    in_f_string = any(isinstance(outer, cst.FormattedString) for outer in path[:-1])
    site = Site(edit, task.api, source.module, parent, inner, in_f_string, imported)
    if edit.kind is not EditKind.SPLIT_BLOCK:
        return path, _REWRITES[edit.kind](node, site)
    if not isinstance(parent, cst.List):
        raise CannotFix
    return path[:-2], split_block(parent, [element.value for element in parent.elements].index(node), site)
