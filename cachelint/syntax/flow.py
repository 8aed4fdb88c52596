"""Tracks which node each variable holds, through branches and loops."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from cachelint.model.tree import Tree
from cachelint.syntax.graph import NO_NODE, Node, Op

Variables = dict[str, int]
_EDITS = (Op.SET_ATTR, Op.SET_ITEM, Op.MUTATE, Op.EFFECT, Op.ADOPT, Op.CARRIED)


class Edge(NamedTuple):
    """One way to reach a point: when it is taken, and the variables on it."""

    guard: int
    variables: Variables


class OpenLoop:
    def __init__(self, node: int, entry: Variables) -> None:
        self.node = node
        self.entry = entry
        self.carried: Variables = {}
        self.edges: list[tuple[Edge, bool]] = []  # with whether the loop goes on
        self.returns = False
        self.breaks = False


class Flow:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.variables: Variables = {}
        self.free: Variables = {}
        self.loops: list[OpenLoop] = []
        self.scope = NO_NODE
        self.guard = NO_NODE
        self.alive = True
        self._objects: dict[int, int] = {}

    def add(self, op: int, at: Tree, args: Sequence[int] = (), data: Any = None, scope: int | None = None) -> int:
        index = len(self.nodes)
        self.nodes.append(Node(op, self.scope if scope is None else scope, at.start, at.end, tuple(args), data))
        if op in _EDITS or (op == Op.AFTER and data):
            self._objects[index] = self.object_of(args[0])
        return index

    def object_of(self, node: int) -> int:
        """The node that made the object of which `node` is an edited form."""
        return self._objects.get(node, node)

    def read(self, name: str, at: Tree, variables: Variables | None = None, depth: int | None = None) -> int:
        """The node that a name holds. A value from outside a loop is seen through the loop's CARRIED node."""
        held = (self.variables if variables is None else variables).get(name, NO_NODE)
        depth = len(self.loops) if depth is None else depth
        if depth:
            loop = self.loops[depth - 1]
            if held > loop.node:
                return held
            if name not in loop.carried:
                before = self.read(name, at, loop.entry, depth - 1)
                loop.carried[name] = self.add(Op.CARRIED, at, (before, NO_NODE, NO_NODE), name, loop.node)
            return loop.carried[name]
        if held == NO_NODE:
            if name not in self.free:
                self.free[name] = self.add(Op.FREE, at, (), name, NO_NODE)
            return self.free[name]
        return held

    def both(self, guard: int, test: int, at: Tree) -> int:
        return test if guard == NO_NODE else self.add(Op.AND, at, (guard, test))

    def branch(self, test: int, then: int, otherwise: int, at: Tree) -> int:
        if then == otherwise or test == NO_NODE:
            return then
        same = self.object_of(then) == self.object_of(otherwise)
        node = self.add(Op.BRANCH, at, (test, then, otherwise), same)
        if same:
            self._objects[node] = self.object_of(then)
        return node

    def pick(self, name: str, edges: Sequence[Edge], at: Tree) -> int:
        """A variable's value on whichever edge is taken; the last is taken if no other is."""
        value = self.read(name, at, edges[-1].variables)
        for edge in reversed(edges[:-1]):
            value = self.branch(edge.guard, self.read(name, at, edge.variables), value, at)
        return value

    def merge(self, edges: Sequence[Edge], at: Tree) -> Variables:
        merged = dict(edges[-1].variables)
        for name in differing([edge.variables for edge in edges]):
            merged[name] = self.pick(name, edges, at)
        return merged


def differing(states: Sequence[Variables]) -> list[str]:
    return sorted({name for state in states[1:] for name, _ in state.items() ^ states[0].items()})
