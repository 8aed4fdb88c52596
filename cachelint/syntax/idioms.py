"""Ways of writing a statement that are recognised before it is lowered."""

import re

from cachelint.model.tree import NOTHING, Kind, Tree
from cachelint.syntax.aliases import called_name

_NEARBY = 600  # characters
_TAKEN = re.compile(r"\b(\w++) :?= ([\w.]+)\.get\(")
_PUT_BACK = re.compile(r"(?<![\w.])([\w.]++)\[.*\] = (\w+)")


def as_for_loop(loop: Tree) -> Tree:
    """`while items: item = items.pop(0)` walks the list. A set's `pop()` does too."""
    test, body, otherwise = loop.kids
    first = _first_statement(body)
    taken = first.kids[0] if first.kind == Kind.ASSIGN and len(first.kids) == 2 else NOTHING
    if test.kind == Kind.COMPARE and test.data == "<" and _is_element_at(taken, test.kids[0], test.kids[1]):
        return _enumerated(loop, test.kids[0], first)
    if test.kind != Kind.NAME or taken.kind != Kind.CALL or called_name(taken) not in ("pop", "popleft"):
        return loop
    method = taken.kids[0]
    if method.kind != Kind.ATTR or (method.kids[0].kind, method.kids[0].data) != (Kind.NAME, test.data):
        return loop
    if any(index.data != 0 for index in taken.kids[1:]) or len(body.kids[0].kids) != 1:
        return loop
    rest = body._replace(kids=body.kids[1:])
    return loop._replace(kind=Kind.FOR, kids=(first.kids[1], method.kids[0], rest, otherwise))


def _is_element_at(taken: Tree, index: Tree, bound: Tree) -> bool:
    if taken.kind != Kind.INDEX or bound.kind != Kind.CALL or called_name(bound) != "len" or len(bound.kids) != 2:
        return False
    pairs = zip(taken.kids, (bound.kids[1], index), strict=True)
    return all(one.kind == other.kind == Kind.NAME and one.data == other.data for one, other in pairs)


def _enumerated(loop: Tree, index: Tree, first: Tree) -> Tree:
    """`while i < len(items): item = items[i]` walks the list."""
    _, body, otherwise = loop.kids
    items = first.kids[0].kids[0]
    target = index._replace(kind=Kind.LIST, kids=(index, first.kids[1]), data="tuple")
    pairs = items._replace(kind=Kind.CALL, kids=(items._replace(data="enumerate"), items), data=[""])
    line = body.kids[0]
    rest = body._replace(kids=(line._replace(kids=line.kids[1:]), *body.kids[1:]))
    return loop._replace(kind=Kind.FOR, kids=(target, pairs, rest, otherwise))


def _first_statement(block: Tree) -> Tree:
    line = block.kids[0] if block.kind == Kind.BLOCK and block.kids else NOTHING
    return line.kids[0] if line.kind == Kind.BLOCK and line.kids else NOTHING


def as_branch(call: Tree) -> Tree:
    """`(one if test else other).append(item)` is an `if` with that call on each side."""
    method = call.kids[0]
    if call.kind != Kind.CALL or method.kind != Kind.ATTR or method.kids[0].kind != Kind.TERNARY:
        return call
    test, *sides = method.kids[0].kids
    calls = (call._replace(kids=(method._replace(kids=(side,)), *call.kids[1:])) for side in sides)
    return Tree(Kind.IF, test.start, test.end, (test, *calls))


def as_assignment(call: Tree) -> Tree:
    """`setattr(owner, "name", value)` is `owner.name = value`."""
    if called_name(call) != "setattr" or call.kids[0].kind != Kind.NAME or call.data != ["", "", ""]:
        return call
    _, owner, name, value = call.kids
    if name.kind != Kind.CONST or not isinstance(name.data, str):
        return call
    return Tree(Kind.ASSIGN, call.start, call.end, (value, Tree(Kind.ATTR, call.start, name.end, (owner,), name.data)))


def checked_name(branch: Tree) -> Tree | None:
    """The `x` of `if x not in choices:`, where the first thing done about that is to refuse or replace it."""
    test, then, otherwise = branch.kids
    if test.kind != Kind.COMPARE or test.data != "not in" or test.kids[0].kind != Kind.NAME or otherwise.kids:
        return None
    name, first = test.kids[0], _first_statement(then)
    targets = first.kids[1:] if first.kind == Kind.ASSIGN else ()  # a bare `with` has none
    is_replaced = any((target.kind, target.data) == (Kind.NAME, name.data) for target in targets)
    is_refused = first.kind in (Kind.RAISE, Kind.RETURN) or (first.kind == Kind.CALL and called_name(first) == "abort")
    return name if is_replaced or is_refused else None


def table_behind(name: Tree, text: str) -> str | None:
    """The table in `x = table.get(key)`, where this store to `x` is soon followed by `table[key] = x`."""
    taken = dict(_TAKEN.findall(text, max(name.start - _NEARBY, 0), name.start)).get(name.data)
    return taken if (taken, name.data) in _PUT_BACK.findall(text, name.end, name.end + _NEARBY) else None
