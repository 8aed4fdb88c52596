"""The plain syntax tree that Python definitions and templates are both read into.

`start` and `end` are offsets into the text that was read. Each kind's comment lists its `kids`,
then its `data`. A missing optional kid is NOTHING.
"""

from enum import IntEnum, auto
from typing import Any, NamedTuple


class Kind(IntEnum):
    NOTHING = auto()
    CONST = auto()  # ; the value
    NAME = auto()  # ; the name
    ATTR = auto()  # object; the name
    INDEX = auto()  # object, index
    SLICE = auto()  # object, lower, upper, step
    CALL = auto()  # function, arguments...; for each argument its keyword, "", "*" or "**"
    TEXT = auto()  # parts..., each a CONST or a HOLE
    HOLE = auto()  # expression; the format spec, or ""
    LIST = auto()  # elements...; "list", "tuple" or "set"
    STAR = auto()  # expression
    DICT = auto()  # key, value, key, value...; the key of a `**` merge is NOTHING
    BINARY = auto()  # left, right; the operator as written: + - * / // % | & ^ **
    COMPARE = auto()  # left, right; == != < <= > >= in, not in, is, is not
    AND = auto()  # left, right
    OR = auto()  # left, right
    NOT = auto()  # operand
    TERNARY = auto()  # test, then, otherwise
    WALRUS = auto()  # target, value
    COMPREHENSION = auto()  # a FOR whose innermost statement is a YIELD; "list", "set" or "dict" (yields pairs)
    YIELD = auto()  # value, which is a STAR for `yield from`
    OPAQUE = auto()  # operands...: any other expression

    BLOCK = auto()  # statements...; an expression may stand as a statement
    ASSIGN = auto()  # value, targets...
    ANNOTATED = auto()  # target, annotation, value
    AUGMENT = auto()  # target, value; the operator without its "="
    DELETE = auto()  # target
    RETURN = auto()  # value
    RAISE = auto()
    BREAK = auto()
    CONTINUE = auto()
    IF = auto()  # test, then, otherwise
    FOR = auto()  # target, iterable, body, otherwise
    WHILE = auto()  # test, body, otherwise
    TRY = auto()  # body with its else, finally, handlers...
    IMPORT = auto()  # ; pairs of a local name and a dotted name, which starts with dots if it is relative
    SHARE = auto()  # ; the names of a `global` or `nonlocal`
    PARAMETER = auto()  # annotation, default; the name, with its stars. A bare "*" ends the positional ones
    FUNCTION = auto()  # BLOCK of PARAMETERs, BLOCK of decorators, return annotation, body; the name, "" for a lambda
    CLASS = auto()  # BLOCK of bases, body; the name


class Tree(NamedTuple):
    kind: Kind
    start: int
    end: int
    kids: tuple["Tree", ...] = ()
    data: Any = None


NOTHING = Tree(Kind.NOTHING, 0, 0)
