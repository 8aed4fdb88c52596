"""Tells a loop that sends one request again from one that sends a new request on each pass."""

import re

from cachelint.knowledge.names import ends_with, mentions
from cachelint.model.tree import NOTHING, Kind, Tree
from cachelint.syntax.aliases import names_in
from cachelint.syntax.flow import OpenLoop
from cachelint.syntax.graph import NO_NODE, Node, Op

FEW_RETRIES = 5
_LONGEST_HEADER = 300
_BUILDS_UP = re.compile(r"\.(?:append|extend|add\w*)\(|\+=")
_ADDS_A_REPLY = re.compile(r"""["']role["']: ["']assistant["']""")


def is_retry(tree: Tree, loop: OpenLoop, nodes: list[Node], text: str) -> bool:
    header = tree.kids[:-2]
    written = [text[part.start : min(part.end, part.start + _LONGEST_HEADER)] for part in header]
    if any(mentions(part, "retry") for part in written):
        # Many attempts, each of which hears what was wrong with the one before, are a conversation.
        return not (_allows_many(header[-1], loop, nodes) and _ADDS_A_REPLY.search(text, tree.start, tree.end))
    if loop.returns and (any(ends_with(part, "stand-ins") for part in written) or _goes_on_if_it_fails(tree, text)):
        return True  # the first that answers ends it
    going_on = [edge.guard for edge, goes_on in loop.edges if goes_on]
    return len(going_on) < len(loop.edges) and all(_is_rare(guard, nodes) for guard in going_on)


def _goes_on_if_it_fails(loop: Tree, text: str) -> bool:
    """Whether a `for` loop that builds nothing up ends in a `try` that returns."""
    last = _last_statement(loop.kids[-2])
    tries_to_return = last.kind == Kind.TRY and _last_statement(last.kids[0]).kind == Kind.RETURN
    return loop.kind == Kind.FOR and tries_to_return and not _BUILDS_UP.search(text, loop.start, loop.end)


def _last_statement(block: Tree) -> Tree:
    while block.kind == Kind.BLOCK and block.kids:
        block = next((kid for kid in reversed(block.kids) if kid is not NOTHING), NOTHING)
    return block


def _allows_many(bound: Tree, loop: OpenLoop, nodes: list[Node]) -> bool:
    held = [nodes[loop.entry[name]] for kid in bound.kids for name in names_in(kid) if name in loop.entry]
    numbers = [node.data for node in held if node.op == Op.CONST] + [kid.data for kid in bound.kids]
    return any(type(number) is int and number > FEW_RETRIES for number in numbers)


def _is_rare(guard: int, nodes: list[Node]) -> bool:
    node = nodes[guard] if guard != NO_NODE else None
    if node is None or node.op not in (Op.AND, Op.OR):
        return node is not None and node.op == Op.RARE
    return _is_rare(node.args[0], nodes) or (node.op == Op.AND and nodes[node.args[1]].op == Op.RARE)
