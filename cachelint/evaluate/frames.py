"""Activations of functions and of loop bodies, in which graph nodes get their values."""

import re
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any

from cachelint.evaluate.effort import OVERDRAFT, TooCostly
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place, Step
from cachelint.model.values import UNKNOWN, Lazy, Origin, Passage, Unknown, Value
from cachelint.project.outline import Lines, Outline, Snippet, Statement
from cachelint.syntax.graph import NO_NODE, Graph, Node
from cachelint.syntax.graph_index import GraphIndex
lazy from cachelint.evaluate.evaluator import Evaluator
lazy from cachelint.evaluate.objects import Arguments, Function

MAX_LABEL = 60
SYSTEM_TEST = re.compile(
    r"""(?:[=!]= |is |in [({\[])(?:["']system["']|[\w.]+\.(?:SYSTEM|system)\b)|isinstance\(\w+, [\w.]*System[MP]"""
)
EXHAUSTED = Unknown(label="the analysis reached its limit", lost=True)


class Code:
    """The text that a graph's offsets point into."""

    def __init__(self, lines: Lines, snippet: Snippet, statement: Statement | None = None) -> None:
        self.lines = lines
        self.snippet = snippet
        self.statement = statement
        self.path = lines.path
        self._indexes: dict[int, GraphIndex] = {}
        self._places: dict[tuple[int, int], Place] = {}
        self._labels: dict[tuple[int, int], str] = {}

    def place(self, start: int, end: int) -> Place:
        place = self._places.get((start, end))
        if place is None:
            offset = self.snippet.source_offset
            place = self._places[start, end] = self.lines.place(offset(start), offset(max(end - 1, start)) + 1)
        return place

    def label(self, start: int, end: int) -> str:
        label = self._labels.get((start, end))
        if label is None:
            text = self.snippet.text[start : min(end, start + 3 * MAX_LABEL)]
            text = " ".join(text.split()) if "\n" in text else text
            label = self._labels[start, end] = text if len(text) <= MAX_LABEL else _shortened(text)
        return label

    def index_of(self, graph: Graph) -> GraphIndex:
        """For one of its own graphs."""
        if id(graph) not in self._indexes:
            self._indexes[id(graph)] = GraphIndex(graph)
        return self._indexes[id(graph)]

    @cached_property
    def sorts_by_role(self) -> bool:
        return SYSTEM_TEST.search(self.snippet.text) is not None

    @property
    def outline(self) -> Outline:
        assert isinstance(self.lines, Outline)
        return self.lines


def _shortened(label: str) -> str:
    """A word of a string is kept whole or not at all, since half a secret would not be recognised and masked."""
    head = label[: MAX_LABEL - 3]
    quote = max(head.rfind('"'), head.rfind("'"))
    return (head if quote < 0 else head[: max(quote, head.rfind(" ")) + 1]) + "..."


def code_of(outline: Outline, statement: Statement) -> Code:
    return Code(outline, outline.snippet(statement), statement)


class Frame:
    """`site` names the place in the call tree: the passes of one loop share it."""

    __slots__ = (
        "aged",
        "arguments",
        "assumption",
        "call",
        "caller",
        "carried",
        "children",
        "code",
        "depth",
        "element",
        "evaluator",
        "free",
        "function",
        "graph",
        "memo",
        "nodes",
        "outcomes",
        "parent",
        "repeats",
        "scope",
        "site",
        "span",
    )

    def __init__(self, evaluator: Evaluator, code: Code, graph: Graph, free: Callable[[str], Value]) -> None:
        self.evaluator = evaluator
        self.code = code
        self.graph = graph
        self.nodes = graph.nodes
        self.free = free
        self.memo: dict[int, Value] = {}
        self.outcomes: dict[int, bool | None] = {}
        self.children: dict[Any, Any] = {}
        self.function: Function | None = None
        self.arguments: Arguments | None = None  # None where no caller is known
        self.caller: Frame | None = None
        self.call = NO_NODE
        self.parent: Frame | None = None  # of a loop's body
        self.scope = NO_NODE
        self.element: Value = UNKNOWN
        self.carried: Callable[[int], Value] | None = None
        self.repeats = False  # a pass that stands for any number of them
        self.aged = False  # within a pass over the older elements of a list
        self.span = Cadence.CALL  # how often, at most, this code runs
        self.assumption: str | None = None
        self.depth = 0
        self.site = 0

    def value(self, index: int) -> Value:
        value = self.memo.get(index)
        if value is not None or index == NO_NODE:
            return value or UNKNOWN
        node = self.nodes[index]
        frame = self
        while frame.scope != node[1]:
            if frame.parent is None:
                return UNKNOWN
            frame = frame.parent
            value = frame.memo.get(index)
        if value is None:
            evaluator = self.evaluator
            effort = evaluator.effort
            effort.steps -= 1
            if effort.steps < effort.floor:
                raise TooCostly
            if effort.steps < OVERDRAFT:
                return EXHAUSTED
            memo = frame.memo
            memo[index] = UNKNOWN  # a value that needs itself
            try:
                value = evaluator.operations[node[0]](Site(frame, node, index))
            except BaseException:
                del memo[index]
                raise
            if effort.steps >= OVERDRAFT:
                memo[index] = value
            else:
                del memo[index]
        return value

    def left_in(self, name: str) -> Value | None:
        """What the code leaves in a parameter or an outer name that it changes, or in `RESULT`."""
        return self.value(self.graph.exits[name]) if name in self.graph.exits else None

    def lazy(self, index: int) -> Value:
        return self.memo.get(index) or Lazy(partial(self.value, index))

    def at(self, index: int) -> Site:
        return Site(self, self.nodes[index], index)

    @property
    def graph_index(self) -> GraphIndex:
        return self.code.index_of(self.graph)

    def sites(self, op: int) -> Iterator[Site]:
        return map(self.at, self.graph_index.of(op))

    def owner(self, scope: int) -> Frame:
        """This frame, or the one around it, that runs the given loop's body."""
        frame = self
        while frame.scope != scope and frame.parent:
            frame = frame.parent
        return frame

    def loop_pass(self, loop: int, element: Value, carried: Callable[[int], Value]) -> Frame:
        frame = Frame(self.evaluator, self.code, self.graph, self.free)
        frame.function, frame.depth, frame.aged = self.function, self.depth, self.aged
        frame.parent, frame.scope, frame.element, frame.carried = self, loop, element, carried
        frame.site = self.evaluator.site_of(self.site, loop)
        return frame

    def outwards(self) -> Iterator[Frame]:
        """This frame, then the loops and calls around it."""
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.parent or frame.caller


class Site:
    """One node in one frame."""

    __slots__ = ("frame", "index", "node")

    def __init__(self, frame: Frame, node: Node, index: int) -> None:
        self.frame = frame
        self.node = node
        self.index = index

    @property
    def evaluator(self) -> Evaluator:
        return self.frame.evaluator

    @property
    def place(self) -> Place:
        return self.frame.code.place(self.node[2], self.node[3])

    @property
    def text(self) -> str:
        return self.frame.code.snippet.text[self.node[2] : self.node[3]]

    @property
    def label(self) -> str:
        return self.frame.code.label(self.node[2], self.node[3])

    def is_assigned_to(self, name: str) -> bool:
        return self.frame.code.snippet.text.endswith(f"{name} = ", 0, self.node[2])

    def operand(self, position: int) -> Value:
        return self.frame.value(self.node[4][position])

    def operand_site(self, position: int) -> Site:
        frame, index = self.frame, self.node[4][position]
        return Site(frame, frame.nodes[index], index)

    def step(self, note: str) -> Step:
        return Step(self.place, note)

    def passage(self, note: str, place: Place | None = None) -> Passage:
        return Passage(Step(place or self.place, note), self.frame)

    def origin(self, change: Change | None, cadence: Cadence | None = None, tag: str = "") -> Origin:
        return Origin(change, self.place, self.label, self.frame, cadence, tag=tag)
