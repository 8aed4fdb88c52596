"""The intermediate form: one definition as a graph in which every value is a node.

A variable is gone once the graph is built. Each read of it points at the node that holds its value
there, and an edit in place is a node that makes the new value from the old. So any value can be
worked out alone, by following only what it needs. A graph is plain data, and is cached as JSON.
"""

from enum import IntEnum, auto
from typing import Any, NamedTuple

NO_NODE = -1
RESULT = "$result"
YIELDED = "$yielded"


class Op(IntEnum):
    """Each comment lists a node's `args`, then its `data`."""

    CONST = auto()  # ; the value
    FREE = auto()  # ; a name from an enclosing function, the module or the builtins
    PARAMETER = auto()  # annotation, default; the name
    IMPORT = auto()  # ; "module" or "module:name"
    FUNCTION = auto()  # captured values...; the child graph's index, and the captured names
    CLASS = auto()  # bases...; the name
    ATTR = auto()  # object; the name
    INDEX = auto()  # object, index
    SLICE = auto()  # object, lower, upper, step; the guard
    CALL = auto()  # function, arguments...; a CallData
    TEXT = auto()  # parts...
    HOLE = auto()  # value; the format spec
    LIST = auto()  # elements...; the kind
    USE = auto()  # a value at the place where its order is taken, which is the place to sort it
    STAR = auto()  # value
    DICT = auto()  # key, value...; the guard
    COLLECT = auto()  # the list that a comprehension yielded; the kind to make of it
    BINARY = auto()  # left, right; the operator
    COMPARE = auto()  # left, right; the operator
    AND = auto()  # left, right
    OR = auto()  # left, right
    NOT = auto()  # operand
    OPAQUE = auto()  # operands...
    RARE = auto()  # the condition of a path that ordinary turns do not take: an exception, or a user's command
    UNPACK = auto()  # value; the position, negative after a starred target, or the star's own two bounds
    TYPED = auto()  # value, annotation
    ONCE = auto()  # a value that is stored only while its place is still empty
    BRANCH = auto()  # test, then, otherwise; whether both sides are the same object, perhaps edited
    LOOP = auto()  # iterable, whether it stops, the guard; a LoopData. Nodes of its body have it as their scope
    ELEMENT = auto()  # the element of the current pass
    CARRIED = auto()  # before the loop, at the end of a pass that goes on, at the end of any pass
    AFTER = auto()  # a CARRIED: its value once the loop is over; whether it is still the same object
    EDITED = auto()  # loop, element before, element after: the elements that the loop edited
    SET_ATTR = auto()  # object, value; the name, and whether the value is the old one, edited
    SET_ITEM = auto()  # object, index, value; whether the value is the old one, edited, and the guard
    MUTATE = auto()  # object, arguments...; the method's name, the keywords, the CALL and the guard
    EFFECT = auto()  # value, call; its position among the arguments, 0 for the receiver, or a captured name
    ADOPT = auto()  # list, some of its elements in edited form


class Node(NamedTuple):
    op: int
    scope: int  # the innermost LOOP around it
    start: int
    end: int
    args: tuple[int, ...]
    data: Any


class CallData(NamedTuple):
    keywords: list[str]  # for each argument its keyword, "", "*" or "**"
    guard: int  # what must be true within the scope for the call to be reached
    use: str  # "statement", "test" or "value"
    captured: dict[str, int]  # for a call of a nested function: its free variables as they are now


class LoopData(NamedTuple):
    is_retry: bool
    breaks: bool
    test: int  # of a `while`


class Graph(NamedTuple):
    name: str
    start: int
    end: int
    nodes: list[Node]
    parameters: list[tuple[str, int]]  # names, with their stars, and PARAMETER nodes
    exits: dict[str, int]  # the RESULT, and what is left in parameters and outer names
    children: list["Graph"]
    decorators: list[str]  # as written, without their arguments
    returns: int  # the return annotation
    docstring: str


def graph_from_json(plain: list[Any]) -> Graph:
    graph = Graph(*plain)
    return graph._replace(nodes=list(map(Node._make, graph.nodes)), children=list(map(graph_from_json, plain[6])))
