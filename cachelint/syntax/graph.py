"""The intermediate form: one definition as a graph in which every value is a node.

A variable is gone once the graph is built. Each read of it points at the node that holds its value
there, and an edit in place is a node that makes the new value from the old. So any value can be
worked out alone, by following only what it needs. A graph is plain data, and is cached as JSON.
"""

from itertools import count
from typing import Any, NamedTuple

NO_NODE = -1
RESULT = "$result"
YIELDED = "$yielded"
_numbered = count(1).__next__


class Op:
    """Each comment lists a node's `args`, then its `data`.

    This is no enum, since graphs are read back from JSON, and plain numbers need no conversion.
    """

    CONST = _numbered()  # ; the value
    FREE = _numbered()  # ; a name from an enclosing function, the module or the builtins
    PARAMETER = _numbered()  # annotation, default; the name
    IMPORT = _numbered()  # ; "module" or "module:name"
    FUNCTION = _numbered()  # captured values...; the child graph's index, and the captured names
    CLASS = _numbered()  # bases...; the name
    ATTR = _numbered()  # object; the name
    INDEX = _numbered()  # object, index
    SLICE = _numbered()  # object, lower, upper, step; the guard
    CALL = _numbered()  # function, arguments...; a CallData
    TEXT = _numbered()  # parts...
    HOLE = _numbered()  # value; the format spec
    LIST = _numbered()  # elements...; the kind
    USE = _numbered()  # a value at the place where its order is taken, which is the place to sort it
    STAR = _numbered()  # value
    DICT = _numbered()  # key, value...; the guard
    COLLECT = _numbered()  # the list that a comprehension yielded; the kind to make of it
    BINARY = _numbered()  # left, right; the operator
    COMPARE = _numbered()  # left, right; the operator
    AND = _numbered()  # left, right
    OR = _numbered()  # left, right
    NOT = _numbered()  # operand
    OPAQUE = _numbered()  # operands...
    RARE = _numbered()  # the condition of a path that ordinary turns do not take: an exception, or a user's command
    UNPACK = _numbered()  # value; the position, negative after a starred target, or the star's own two bounds
    TYPED = _numbered()  # value, annotation
    ENTERED = _numbered()  # the expression of a `with` that binds a name
    ONCE = _numbered()  # a value that is stored only while its place is still empty
    ONE_OF = _numbered()  # a value, and the collection that a test has found it in
    BRANCH = _numbered()  # test, then, otherwise; whether both are one object, perhaps edited; None if ternary
    LOOP = _numbered()  # iterable, whether it stops, the guard; a LoopData. Nodes of its body have it as their scope
    ELEMENT = _numbered()  # the element of the current pass
    CARRIED = _numbered()  # before the loop, at the end of a pass that goes on, at the end of any pass
    AFTER = _numbered()  # a CARRIED: its value once the loop is over; whether it is still the same object
    EDITED = _numbered()  # loop, element before, after: the edited elements. With a member; its position: that one
    SET_ATTR = _numbered()  # object, value; the name, and whether the value is the old one, edited
    SET_ITEM = _numbered()  # object, index, value; whether the value is the old one, edited, and the guard
    MUTATE = _numbered()  # object, arguments...; the method's name, the keywords, the CALL and the guard
    EFFECT = _numbered()  # value, call; its position among the arguments, 0 for the receiver, or a captured name
    ADOPT = _numbered()  # list, some of its elements in edited form


class Node(NamedTuple):
    op: int
    scope: int  # the innermost LOOP around it
    start: int
    end: int
    args: tuple[int, ...]
    data: Any

    @property
    def guard(self) -> int:
        """What must be true within its scope for it to be reached. Only some kinds of node keep that."""
        if self.op in (Op.CALL, Op.SET_ITEM, Op.MUTATE):
            return int(self.data[-1 if self.op == Op.MUTATE else 1])
        return int(self.data) if self.op in (Op.DICT, Op.SLICE) else NO_NODE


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
    children: list[Graph]
    decorators: list[str]  # as written, without their arguments
    returns: int  # the return annotation
    docstring: str


def edit_behind(nodes: list[Node], index: int) -> int:
    """The statement that changes a variable, behind the branches and loops that only pass its value on."""
    pending, seen = [index], set()
    while pending:
        at = pending.pop()
        node = nodes[at]
        if at not in seen and node.op not in (Op.BRANCH, Op.AFTER, Op.CARRIED, Op.EFFECT):
            return at
        if at not in seen:
            behind = (
                node.args[2:] if node.op == Op.CARRIED else node.args[:0:-1] if node.op == Op.BRANCH else node.args[:1]
            )
            pending += [arg for arg in behind if arg != NO_NODE]
        seen.add(at)
    return index


def graph_from_json(plain: list[Any]) -> Graph:
    graph = Graph(*plain)
    return graph._replace(nodes=list(map(Node._make, graph.nodes)), children=list(map(graph_from_json, plain[6])))
