"""Which other variable, attribute or list an expression shares its object with."""

from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from cachelint.model.tree import NOTHING, Kind, Tree

_VIEWS = frozenset("list tuple reversed enumerate zip sorted filter next iter values items copy".split())


class Alias(NamedTuple):
    """Where else a variable's object lives, so that an edit through the variable shows there too."""

    home: Tree
    relation: str  # "same" object, "elements" of the same list, one "element" of it, or a shallow "copy"
    own_levels: int = 0  # of a copy: how many levels of containers are its own


def called_name(call: Tree) -> str:
    function = call.kids[0]
    return str(function.data) if function.kind in (Kind.NAME, Kind.ATTR) else ""


def as_location(tree: Tree) -> Tree | None:
    """The variable, attribute or item that an expression reads, if that is all it does."""
    kind, kids = tree.kind, tree.kids
    if kind == Kind.NAME:
        return tree
    if kind in (Kind.ATTR, Kind.INDEX):
        owner = as_location(kids[0])
        return owner and (tree if owner is kids[0] else tree._replace(kids=(owner, *kids[1:])))
    if kind == Kind.OR:
        return as_location(kids[0])
    if kind == Kind.CALL and len(kids) > 1:
        name = called_name(tree)
        if name in ("get", "setdefault") and kids[0].kind == Kind.ATTR:
            return as_location(Tree(Kind.INDEX, tree.start, tree.end, (kids[0].kids[0], kids[1])))
        if name == "cast":
            return as_location(kids[-1])
    return None


def chain_start(receiver: Tree) -> Tree:
    """The `builder` of `builder.one().other()`, which the methods may hand on by returning it."""
    while receiver.kind == Kind.CALL and receiver.kids[0].kind == Kind.ATTR and not as_location(receiver):
        receiver = receiver.kids[0].kids[0]
    return receiver


def list_behind(tree: Tree) -> Tree | None:
    """The location of the list whose own elements an expression slices, filters or reorders."""
    if tree.kind in (Kind.SLICE, Kind.STAR):
        return list_behind(tree.kids[0])
    if tree.kind == Kind.CALL and called_name(tree) in _VIEWS:
        function = tree.kids[0]
        if function.kind == Kind.ATTR and len(tree.kids) == 1:
            return list_behind(function.kids[0])
        return list_behind(tree.kids[-1 if function.data == "filter" else 1]) if len(tree.kids) > 1 else None
    if tree.kind == Kind.COMPREHENSION:
        loop = body = tree.kids[0]
        while body.kind != Kind.YIELD:
            body = body.kids[2 if body.kind == Kind.FOR else 1]
        return list_behind(loop.kids[1]) if body.kids[0].kind == Kind.NAME else None
    return as_location(tree)


def held_in(display: Tree, home: Tree, is_in_a_dict: bool = False) -> Iterator[tuple[str, Tree]]:
    """The variables that the dicts of a display hold, at any depth, and where each is once the display is at `home`."""
    members: Iterable[tuple[Tree, Tree]] = ()
    if display.kind == Kind.NAME and is_in_a_dict:
        yield display.data, home
    elif display.kind == Kind.DICT:
        members = zip(display.kids[::2], display.kids[1::2], strict=True)
    elif display.kind == Kind.LIST and display.data == "list":
        plain = takewhile(lambda kid: kid.kind != Kind.STAR, display.kids)
        members = ((Tree(Kind.CONST, kid.start, kid.end, (), at), kid) for at, kid in enumerate(plain))
    for key, held in members:
        if key.kind == Kind.CONST and held.kind in (Kind.NAME, Kind.DICT, Kind.LIST):
            place = Tree(Kind.INDEX, held.start, held.end, (home, key), "held")
            yield from held_in(held, place, is_in_a_dict or display.kind == Kind.DICT)


def is_at_the_end(place: Tree, variable: str) -> bool:
    """Whether a place that `held_in` gave is inside the last element of a list under this variable."""
    while place.kind == Kind.INDEX and place.data == "held" and place.kids[1].data != -1:
        place = place.kids[0]
    return place.kind == Kind.INDEX and place.data == "held" and root_name(place) == variable


def shallow_copy(tree: Tree) -> Alias | None:
    """What an expression shares with one message, or with each message of a list, that it copies."""
    if tree.kind == Kind.COMPREHENSION and tree.data == "list" and tree.kids[0].kids[2].kind == Kind.YIELD:
        target, iterable, body = tree.kids[0].kids[:3]
        original, home = _copied(body.kids[0]), as_location(iterable)
        is_each = original is not None and (original.kind, original.data) == (target.kind, target.data)
        return Alias(home, "copy", 2) if home and is_each else None
    original = _copied(tree)
    is_element = original and original.kind == Kind.INDEX and original.kids[1].kind == Kind.BINARY  # such as [-1]
    return Alias(home, "copy", 1) if original and is_element and (home := as_location(original)) else None


def _copied(tree: Tree) -> Tree | None:
    """The `x` of `dict(x)`, `x.copy()`, `copy.copy(x)` or `{**x}`."""
    if tree.kind == Kind.DICT and len(tree.kids) == 2 and tree.kids[0] is NOTHING:
        return tree.kids[1]
    if tree.kind != Kind.CALL or called_name(tree) not in ("dict", "copy") or len(tree.kids) > 2 or any(tree.data):
        return None
    function = tree.kids[0]
    return tree.kids[1] if len(tree.kids) == 2 else function.kids[0] if function.kind == Kind.ATTR else None


def root_name(location: Tree) -> str:
    while location.kind != Kind.NAME:
        location = location.kids[0]
    return str(location.data)


def names_in(target: Tree) -> list[str]:
    if target.kind == Kind.NAME:
        return [target.data]
    return [name for kid in target.kids for name in names_in(kid)] if target.kind in (Kind.LIST, Kind.STAR) else []
