"""LibCST's view of a whole file, against which the outline and the reader are checked."""

from collections.abc import Iterator, Sequence

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from cachelint.evaluate.frames import Code
from cachelint.model.tree import Kind, Tree
from cachelint.project.compact import CompactOutline
from cachelint.project.outline import Outline, Statement
from cachelint.syntax.statements import read_statement

_KINDS = {cst.FunctionDef: "def", cst.ClassDef: "class"}
_NODES = {Kind.NAME: cst.Name, Kind.ATTR: cst.Attribute, Kind.CALL: cst.Call, Kind.DICT: cst.Dict}


def paired(
    outline: Outline, nodes: Sequence[cst.CSTNode], owner: Statement | None = None
) -> Iterator[tuple[Statement, cst.CSTNode]]:
    """Each statement of the outline with its node, through class bodies."""
    for statement, node in zip(outline.members(owner), nodes, strict=True):
        yield statement, node
        if isinstance(node, cst.ClassDef) and isinstance(node.body, cst.IndentedBlock):
            yield from paired(outline, node.body.body, statement)


def check_against_libcst(source: str) -> int:
    """Gives how many places were compared."""
    module = cst.parse_module(source)
    ranges = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
    spans = set()
    for node in ranges:
        inner = node
        while isinstance(inner, cst.Await | cst.UnaryOperation):  # which the reader may pass over, keeping its brackets
            inner = inner.expression
        if isinstance(inner, (*_NODES.values(), cst.SimpleString, cst.ConcatenatedString)):
            first, last = (node.lpar[0], node.rpar[-1]) if node.lpar else (node, node)
            start, end = ranges[first].start, ranges[last].end
            kind = str if isinstance(inner, cst.BaseString) else type(inner)
            spans.add((kind, start.line, start.column + 1, end.line, end.column + 1))

    case_lines = {ranges[node].start.line for node in ranges if isinstance(node, cst.MatchCase)}
    outline = CompactOutline("module.py", source)
    compared = 0
    for statement, node in paired(outline, module.body):
        name = node.name.value if type(node) in _KINDS else ""
        line = outline.place(statement.header, statement.header).line
        assert (statement.kind, statement.name, line) == (
            _KINDS.get(type(node), "other"),
            name,
            ranges[node].start.line,
        )
        code = Code(outline, outline.snippet(statement), statement)
        for tree, kind in _checked(read_statement(code.snippet.text)):
            place = code.place(tree.start, tree.end)
            if place.line in case_lines and _stands_for_a_pattern(tree):
                continue
            assert (kind, *place[1:]) in spans, (place, code.snippet.text[tree.start : tree.end], tree.data)
            compared += 1
    return compared


def _stands_for_a_pattern(tree: Tree) -> bool:
    """A pattern is read as tests of the subject, which the source does not spell."""
    return tree.start == tree.end or any(kid.start < tree.start for kid in tree.kids)


def _checked(tree: Tree) -> Iterator[tuple[Tree, type]]:
    if tree.kind in _NODES:
        yield tree, _NODES[tree.kind]
    for kid in tree.kids:
        if tree.kind != Kind.TEXT and kid.kind == Kind.CONST and isinstance(kid.data, str):
            yield kid, str
        yield from _checked(kid)
