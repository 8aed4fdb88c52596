"""Moves the sentence that changes out of a marked block, into a block of its own after it."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import libcst as cst

from cachelint.fixes.nodes import CannotFix, entry, with_element
from cachelint.fixes.site import Site

# An escape is matched whole, so that the `n` of `\\n` ends no line and no escape is cut in two.
_SENTENCE_END = re.compile(r"(?P<end>(?:[.!?] +|。|\\n|\r?\n)+)|\\N\{[^}]*\}|\\\r?\n|\\.", re.DOTALL)
_RAW_SENTENCE_END = re.compile(r"(?P<end>(?:[.!?] +|。|\r?\n)+)|\\.", re.DOTALL)
_CODE = cst.Module(())


class _Operand(NamedTuple):
    """One string literal, or one other term of a sum."""

    node: cst.BaseExpression
    joint: str  # the source that joins it to the operand before


class _Atom(NamedTuple):
    operand: int
    source: str
    is_literal: bool
    ends_sentence: bool = False
    changes: bool = False


def split_block(blocks: cst.List, index: int, site: Site) -> cst.List:
    block = blocks.elements[index].value
    if not isinstance(block, cst.Dict) or site.inner is None or site.in_f_string:
        raise CannotFix
    text, kind = entry(block, "text"), entry(block, "type")
    if text is None or kind is None:
        raise CannotFix
    operands = list(_operands(text.value.with_changes(lpar=(), rpar=()), ""))
    if any("#" in operand.joint for operand in operands):
        raise CannotFix  # a comment between the parts would be lost, or end up beside the wrong one
    atoms = [atom for number, operand in enumerate(operands) for atom in _atoms(number, operand.node, site.inner)]
    first, last = _sentence_around_change(atoms)
    stable = [*atoms[:first], *atoms[last + 1 :]]
    if not any(not atom.is_literal or atom.source.replace("\\n", "").strip() for atom in stable):
        raise CannotFix

    kept = _joined(stable, operands, keep_layout=True).with_changes(lpar=text.value.lpar, rpar=text.value.rpar)
    moved = _joined(atoms[first : last + 1], operands, keep_layout=False)
    new = cst.Dict([cst.DictElement(kind.key, kind.value), cst.DictElement(text.key, moved)]).deep_clone()
    return with_element(blocks.with_deep_changes(text, value=kept), new, after=index)


def _operands(node: cst.BaseExpression, joint: str) -> Iterator[_Operand]:
    if isinstance(node, cst.BinaryOperation) and isinstance(node.operator, cst.Add) and not node.lpar:
        yield from _operands(node.left, joint)
        yield from _operands(node.right, _CODE.code_for_node(node.operator))
    elif isinstance(node, cst.ConcatenatedString) and not node.lpar:
        yield from _operands(node.left, joint)
        yield from _operands(node.right, _CODE.code_for_node(node.whitespace_between))
    else:
        yield _Operand(node, joint)


def _atoms(number: int, node: cst.BaseExpression, inner: cst.CSTNode) -> Iterator[_Atom]:
    if isinstance(node, cst.SimpleString) and not node.lpar:
        yield from _sentences(number, node.raw_value, node.prefix)
    elif isinstance(node, cst.FormattedString) and not node.lpar:
        for part in node.parts:
            if isinstance(part, cst.FormattedStringText):
                yield from _sentences(number, part.value, node.prefix)
            else:
                yield _Atom(number, _CODE.code_for_node(part), False, changes=_contains(part, inner))
    else:
        yield _Atom(number, _CODE.code_for_node(node), False, changes=_contains(node, inner))


def _sentences(number: int, source: str, prefix: str) -> Iterator[_Atom]:
    start = 0
    for match in (_RAW_SENTENCE_END if "r" in prefix else _SENTENCE_END).finditer(source):
        if match["end"]:
            yield _Atom(number, source[start : match.end()], True, ends_sentence=True)
            start = match.end()
    if start < len(source):
        yield _Atom(number, source[start:], True)


def _contains(node: cst.CSTNode, inner: cst.CSTNode) -> bool:
    return node is inner or any(_contains(child, inner) for child in node.children)


def _sentence_around_change(atoms: Sequence[_Atom]) -> tuple[int, int]:
    """The words that introduce the value go with it. Another value ends the sentence, since it may be long."""
    first = last = next((index for index, atom in enumerate(atoms) if atom.changes), -1)
    if first < 0:
        raise CannotFix
    while first > 0 and atoms[first - 1].is_literal and not atoms[first - 1].ends_sentence:
        first -= 1
    while last + 1 < len(atoms) and atoms[last + 1].is_literal and not atoms[last].ends_sentence:
        last += 1
    return first, last


def _joined(atoms: Sequence[_Atom], operands: Sequence[_Operand], keep_layout: bool) -> cst.BaseExpression:
    source = ""
    after_string = False
    for number, group in groupby(atoms, key=lambda atom: atom.operand):
        operand, parts = operands[number], list(group)
        is_string = isinstance(operand.node, cst.SimpleString | cst.FormattedString) and not operand.node.lpar
        if source:
            fits = "+" in operand.joint or (is_string and after_string)
            source += operand.joint if keep_layout and fits else " + "
        source += _literal(operand.node, parts) if is_string else parts[0].source
        after_string = is_string
    try:
        return cst.parse_expression(f"({source})").with_changes(lpar=(), rpar=())
    except cst.ParserSyntaxError as error:
        raise CannotFix from error


def _literal(node: cst.BaseExpression, parts: Sequence[_Atom]) -> str:
    assert isinstance(node, cst.SimpleString | cst.FormattedString)
    body, prefix = "".join(part.source for part in parts), node.prefix
    if "f" in prefix and all(part.is_literal for part in parts):
        body, prefix = body.replace("{{", "{").replace("}}", "}"), prefix.replace("f", "")
    if len(node.quote) > 1 and (body.endswith(node.quote[0]) or node.quote in body):
        raise CannotFix  # the cut has left a quote where it would close the string
    return f"{prefix}{node.quote}{body}{node.quote}"
