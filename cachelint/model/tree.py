"""The plain syntax tree that Python definitions and templates are both read into.

`start` and `end` are offsets into the text that was read. Each kind's comment lists its `kids`,
then its `data`. A missing optional kid is NOTHING.
"""

from itertools import count
from typing import Any, NamedTuple

_numbered = count(1).__next__


class Kind:
    """No enum, for speed."""

    NOTHING = _numbered()
    CONST = _numbered()  # ; the value
    NAME = _numbered()  # ; the name
    ATTR = _numbered()  # object; the name
    INDEX = _numbered()  # object, index
    SLICE = _numbered()  # object, lower, upper, step
    CALL = _numbered()  # function, arguments...; for each argument its keyword, "", "*" or "**"
    TEXT = _numbered()  # parts..., each a CONST or a HOLE
    HOLE = _numbered()  # expression; the format spec, or ""
    LIST = _numbered()  # elements...; "list", "tuple" or "set"
    STAR = _numbered()  # expression
    DICT = _numbered()  # key, value, key, value...; the key of a `**` merge is NOTHING
    BINARY = _numbered()  # left, right; the operator as written: + - * / // % | & ^ **
    COMPARE = _numbered()  # left, right; == != < <= > >= in, not in, is, is not
    AND = _numbered()  # left, right
    OR = _numbered()  # left, right
    NOT = _numbered()  # operand
    TERNARY = _numbered()  # test, then, otherwise
    WALRUS = _numbered()  # target, value
    COMPREHENSION = _numbered()  # a FOR that ends in a YIELD; "list", "set", "dict" of pairs or "merge" of dicts
    YIELD = _numbered()  # value, which is a STAR for `yield from`
    ENTERED = _numbered()  # the expression of a `with` that binds a name
    OPAQUE = _numbered()  # operands...: any other expression

    BLOCK = _numbered()  # statements...; an expression may stand as a statement
    ASSIGN = _numbered()  # value, targets...
    ANNOTATED = _numbered()  # target, annotation, value
    AUGMENT = _numbered()  # target, value; the operator without its "="
    DELETE = _numbered()  # target
    RETURN = _numbered()  # value
    RAISE = _numbered()
    BREAK = _numbered()
    CONTINUE = _numbered()
    IF = _numbered()  # test, then, otherwise
    FOR = _numbered()  # target, iterable, body, otherwise
    WHILE = _numbered()  # test, body, otherwise
    TRY = _numbered()  # body with its else, finally, handlers...
    IMPORT = _numbered()  # ; pairs of a local name and a dotted name, which starts with dots if it is relative
    SHARE = _numbered()  # ; the names of a `global` or `nonlocal`
    PARAMETER = _numbered()  # annotation, default; the name, with its stars. A bare "*" ends the positional ones
    FUNCTION = _numbered()  # BLOCKs of PARAMETERs and of decorators, return annotation, body; the name, "" for a lambda
    CLASS = _numbered()  # BLOCK of bases, body; the name


class Tree(NamedTuple):
    kind: int
    start: int
    end: int
    kids: tuple[Tree, ...] = ()
    data: Any = None


NOTHING = Tree(Kind.NOTHING, 0, 0)
