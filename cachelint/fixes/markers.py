"""Edits that add a breakpoint or change its lifetime."""

import libcst as cst

from cachelint.fixes.bindings import is_text
from cachelint.fixes.nodes import (
    CannotFix,
    entry,
    expression,
    keyword_argument,
    string_value,
    with_element,
    with_entry,
    with_keyword,
)
from cachelint.fixes.site import Site

_MARKER = '{"type": "ephemeral"}'
_CACHE_POINT = '{"cachePoint": {"type": "default"}}'


def add_breakpoint(node: cst.BaseExpression, site: Site) -> cst.BaseExpression:
    if not isinstance(node, cst.Call) or site.in_f_string:
        raise CannotFix
    if site.edit.argument == "conversation":
        # A batch takes the option in each request, and a wrapper may not take it at all.
        is_direct = isinstance(node.func, cst.Attribute) and node.func.attr.value in ("create", "stream", "parse")
        if site.api != "anthropic.messages" or not is_direct or not keyword_argument(node, "messages"):
            raise CannotFix
        if keyword_argument(node, "cache_control"):
            raise CannotFix
        return with_keyword(node, "cache_control", expression(_MARKER, node))
    system = keyword_argument(node, "system")
    if system is None:
        raise CannotFix
    return with_keyword(node, "system", _marked_system(system.value, node, site))


def _marked_system(system: cst.BaseExpression, send: cst.Call, site: Site) -> cst.BaseExpression:
    if site.api == "bedrock.converse" and isinstance(system, cst.List) and system.elements:
        return with_element(system, expression(_CACHE_POINT, send), after=len(system.elements) - 1)
    if site.api != "anthropic.messages":
        raise CannotFix
    if isinstance(system, cst.List) and system.elements:
        last = system.elements[-1]
        if (
            isinstance(last, cst.Element)
            and isinstance(last.value, cst.Dict)
            and not entry(last.value, "cache_control")
        ):
            return system.with_deep_changes(
                last, value=with_entry(last.value, "cache_control", expression(_MARKER, send))
            )
    elif is_text(system, site.module, site.imported):
        block = expression(f'{{"type": "text", "text": ..., "cache_control": {_MARKER}}}', send)
        return cst.List([cst.Element(with_entry(cst.ensure_type(block, cst.Dict), "text", system))])
    raise CannotFix


def set_ttl(node: cst.BaseExpression, site: Site) -> cst.BaseExpression:
    if not isinstance(node, cst.Dict) or not site.edit.argument.isalnum() or site.in_f_string:
        raise CannotFix
    is_merged = any(isinstance(element, cst.StarredDictElement) for element in node.elements)
    existing = entry(node, "ttl")
    is_computed = existing is not None and string_value(existing.value) is None
    if is_merged or is_computed or entry(node, "text") or not (entry(node, "type") or entry(node, "mode")):
        raise CannotFix
    return with_entry(node, "ttl", expression(f'"{site.edit.argument}"', node))
