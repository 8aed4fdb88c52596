"""Small changes to LibCST nodes that follow the layout and the quotes of the code around them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import cast

import libcst as cst

Space = cst.BaseParenthesizableWhitespace

_TIGHT = cst.SimpleWhitespace("")
_SPACE = cst.SimpleWhitespace(" ")


class CannotFix(Exception):
    """The code has a shape that this edit is not sure to leave correct."""


def keyword_argument(call: cst.Call, name: str) -> cst.Arg | None:
    return next((arg for arg in call.args if arg.keyword and arg.keyword.value == name), None)


def entry(mapping: cst.Dict, key: str) -> cst.DictElement | None:
    for element in mapping.elements:
        if isinstance(element, cst.DictElement) and string_value(element.key) == key:
            return element
    return None


def string_value(node: cst.BaseExpression) -> str | None:
    value = node.evaluated_value if isinstance(node, cst.SimpleString) else None
    return value if isinstance(value, str) else None


def expression(code: str, like: cst.CSTNode) -> cst.BaseExpression:
    """`code` is written with double quotes, and takes single ones where `like` does."""
    nearby = cst.Module(()).code_for_node(like)
    prefers_single = "'" in nearby and not 0 <= nearby.find('"') < nearby.find("'")
    return cst.parse_expression(code.replace('"', "'") if prefers_single else code)


def with_keyword(call: cst.Call, name: str, value: cst.BaseExpression) -> cst.Call:
    if existing := keyword_argument(call, name):
        return call.with_deep_changes(existing, value=value)
    if not call.args or (isinstance(call.args[0].value, cst.GeneratorExp) and not call.args[0].value.lpar):
        raise CannotFix
    last = call.args[-1]
    closing = last.comma.whitespace_after if isinstance(last.comma, cst.Comma) else last.whitespace_after_arg
    bare = [*call.args[:-1], last.with_changes(whitespace_after_arg=_TIGHT)]
    new = cst.Arg(value, cst.Name(name), cst.AssignEqual(_TIGHT, _TIGHT))
    args, closing = _appended(bare, new, call.whitespace_before_args, closing)
    return call.with_changes(args=[*args[:-1], args[-1].with_changes(whitespace_after_arg=closing)])


def with_entry(mapping: cst.Dict, key: str, value: cst.BaseExpression) -> cst.Dict:
    if existing := entry(mapping, key):
        return mapping.with_deep_changes(existing, value=value)
    new: cst.BaseDictElement = cst.DictElement(expression(f'"{key}"', mapping), value)
    elements, closing = _appended(
        mapping.elements, new, mapping.lbrace.whitespace_after, mapping.rbrace.whitespace_before
    )
    return mapping.with_changes(elements=elements, rbrace=cst.RightCurlyBrace(closing))


def with_element(items: cst.List, value: cst.BaseExpression, after: int) -> cst.List:
    new: cst.BaseElement = cst.Element(value)
    earlier, later = items.elements[: after + 1], items.elements[after + 1 :]
    comma = earlier[-1].comma
    following = comma.whitespace_after if later and isinstance(comma, cst.Comma) else items.rbracket.whitespace_before
    elements, following = _appended(earlier, new, items.lbracket.whitespace_after, following)
    if not later:
        return items.with_changes(elements=elements, rbracket=cst.RightSquareBracket(following))
    joined = elements[-1].with_changes(comma=cst.Comma(whitespace_after=following))
    return items.with_changes(elements=[*elements[:-1], joined, *later])


def _appended[Item: (cst.Arg, cst.BaseElement, cst.BaseDictElement)](
    items: Sequence[Item], new: Item, opening: Space, closing: Space
) -> tuple[list[Item], Space]:
    """Returns the items and the white space that now follows them. A comment stays on the line it was on."""
    if not items:
        return [new], closing
    previous_comma = items[-2].comma if len(items) > 1 else None
    leading = previous_comma.whitespace_after if isinstance(previous_comma, cst.Comma) else opening
    has_trailing_comma = isinstance(items[-1].comma, cst.Comma)
    between: Space = _SPACE
    if isinstance(leading, cst.ParenthesizedWhitespace):
        between = leading.with_changes(first_line=cst.TrailingWhitespace(), empty_lines=())
        if isinstance(closing, cst.ParenthesizedWhitespace):
            between = between.with_changes(first_line=closing.first_line)
            closing = closing.with_changes(first_line=cst.TrailingWhitespace(newline=closing.first_line.newline))
    result = list(items)
    result[-1] = items[-1].with_changes(comma=cst.Comma(whitespace_after=between))
    result.append(new.with_changes(comma=cst.Comma()) if has_trailing_comma else new)
    return result, closing


def surveyed[Visitor: cst.CSTVisitor](module: cst.Module, kind: type[Visitor]) -> Visitor:
    """A visitor that has been over a module. Every edit of a file asks the same of it."""
    return cast(Visitor, _surveyed(module, kind))


@lru_cache(maxsize=16)
def _surveyed(module: cst.Module, kind: Callable[[], cst.CSTVisitor]) -> cst.CSTVisitor:
    visitor = kind()
    module.visit(visitor)
    return visitor
