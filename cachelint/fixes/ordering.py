"""Edits that give keys, strings or tools a fixed order."""

import libcst as cst

from cachelint.fixes.bindings import is_rebound
from cachelint.fixes.nodes import CannotFix, expression, keyword_argument, string_value, surveyed, with_keyword
from cachelint.fixes.site import Site

_TOOL_NAMES = {
    "anthropic.messages": 'tool["name"]',
    "openai.chat": 'tool["function"]["name"]',
    "openai.responses": 'tool.get("name", tool["type"])',  # a built-in tool has only a type
}
# Where an expression is only iterated, so that a list can take the place of a set.
_ITERATING_CALLS = frozenset({"join", "list", "tuple", "enumerate", "map", "filter", "zip", "extend", "fromkeys"})


class _KeyTypes(cst.CSTVisitor):
    """Whether any dict display has both a string and a number among its keys."""

    are_mixed = False

    def visit_Dict(self, node: cst.Dict) -> None:
        types = {type(element.key) for element in node.elements if isinstance(element, cst.DictElement)}
        self.are_mixed |= cst.SimpleString in types and not types.isdisjoint((cst.Integer, cst.Float))


def sort_keys(node: cst.BaseExpression, site: Site) -> cst.BaseExpression:
    library, _, function = site.edit.argument.rpartition(".")
    if not isinstance(node, cst.Call) or function not in ("dumps", "dump") or any(arg.star for arg in node.args):
        raise CannotFix
    if surveyed(site.module, _KeyTypes).are_mixed:
        raise CannotFix  # sorting them would raise TypeError
    if library == "orjson":
        return _with_orjson_option(node)
    existing = keyword_argument(node, "sort_keys")
    if existing and not (isinstance(existing.value, cst.Name) and existing.value.value == "False"):
        raise CannotFix
    return with_keyword(node, "sort_keys", cst.Name("True"))


def _with_orjson_option(call: cst.Call) -> cst.Call:
    by_position = sum(arg.keyword is None for arg in call.args) > 2
    if by_position or not isinstance(call.func, cst.Attribute):
        raise CannotFix
    option: cst.BaseExpression = cst.Attribute(call.func.value.deep_clone(), cst.Name("OPT_SORT_KEYS"))
    if existing := keyword_argument(call, "option"):
        if not isinstance(existing.value, cst.Attribute | cst.BinaryOperation):
            raise CannotFix  # it may be None
        option = cst.BinaryOperation(existing.value, cst.BitOr(), option)
    return with_keyword(call, "option", option)


def sort_strings(node: cst.BaseExpression, site: Site) -> cst.BaseExpression:
    if _callee(node) == "tuple" and isinstance(node, cst.Call) and len(node.args) == 1:
        return node.with_deep_changes(node.args[0], value=_sorted_strings(node.args[0].value, site))
    is_iterated = isinstance(site.parent, cst.For | cst.CompFor | cst.StarredElement) or (
        isinstance(site.parent, cst.Call) and _callee(site.parent) in _ITERATING_CALLS
    )
    if not (is_iterated or _callee(node) in ("list", "listdir")):
        raise CannotFix
    return _sorted_strings(node, site)


def _sorted_strings(node: cst.BaseExpression, site: Site) -> cst.Call:
    if site.edit.argument and _callee(site.parent) != "join":  # which only takes strings
        return with_keyword(_sorted(node, site), "key", cst.Name(site.edit.argument))
    return _sorted(node, site)


def is_listed(node: cst.CSTNode) -> bool:
    """Whether it is a call of `list`, which `sorted` can replace."""
    return isinstance(node, cst.Call) and isinstance(node.func, cst.Name) and node.func.value == "list"


def sets_the_tools(statement: cst.Assign) -> bool:
    target = statement.targets[0].target
    index = target.slice[0].slice if isinstance(target, cst.Subscript) else None
    return isinstance(index, cst.Index) and string_value(index.value) == "tools"


def sort_tools(node: cst.BaseExpression, site: Site) -> cst.BaseExpression:
    may_be_none = isinstance(node, cst.IfExp | cst.BooleanOperation)
    if site.api not in _TOOL_NAMES or may_be_none or site.in_f_string:
        raise CannotFix
    if isinstance(node, cst.GeneratorExp) and not node.lpar:
        raise CannotFix
    key = expression(f"lambda tool: {_TOOL_NAMES[site.api]}", site.parent)
    return with_keyword(_sorted(node, site), "key", key)


def _sorted(node: cst.BaseExpression, site: Site) -> cst.Call:
    if is_rebound(site.module, "sorted"):
        raise CannotFix
    if is_listed(node):
        return cst.ensure_type(node, cst.Call).with_changes(func=cst.Name("sorted"))
    if node.lpar and not isinstance(node, cst.Tuple | cst.GeneratorExp | cst.Yield):
        # The brackets that grouped the expression become those of the call.
        inner = node.with_changes(lpar=node.lpar[1:], rpar=node.rpar[:-1])
        argument = cst.Arg(inner, whitespace_after_arg=node.rpar[-1].whitespace_before)
        return cst.Call(cst.Name("sorted"), [argument], whitespace_before_args=node.lpar[0].whitespace_after)
    if isinstance(node, cst.Tuple) and not node.lpar:
        raise CannotFix
    return cst.Call(cst.Name("sorted"), [cst.Arg(node)])


def _callee(node: cst.CSTNode) -> str:
    function = node.func if isinstance(node, cst.Call) else None
    name = function.attr if isinstance(function, cst.Attribute) else function
    return name.value if isinstance(name, cst.Name) else ""
