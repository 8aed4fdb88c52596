"""Finds nodes of a graph without a pass over all of them, since one function may hold thousands of anchors."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from heapq import heappop, heappush

from cachelint.syntax.graph import Graph, Op

_STRETCH = 1024  # characters


def _grouped[Key: Hashable](pairs: Iterable[tuple[Key, int]]) -> dict[Key, list[int]]:
    groups: dict[Key, list[int]] = {}
    for key, index in pairs:
        groups.setdefault(key, []).append(index)
    return groups


class GraphIndex:
    """Nodes are given by their numbers, in the order of the graph."""

    def __init__(self, graph: Graph) -> None:
        self._nodes = graph.nodes

    def of(self, op: int) -> list[int]:
        return self._by_op.get(op, [])

    def around(self, offset: int) -> list[int]:
        nodes, near = self._nodes, self._by_stretch.get(offset // _STRETCH, ())
        return [at for at in near if nodes[at].start <= offset < nodes[at].end]

    def takers(self, index: int, *ops: int) -> list[int]:
        """The nodes of these kinds, or of any kind, that have this one as an operand."""
        return [at for at in self._by_operand.get(index, ()) if not ops or self._nodes[at].op in ops]

    def downstream(self, start: int) -> Iterator[int]:
        """The later nodes that a node's value may flow into."""
        pending, seen = [start], {start}
        while pending:
            index = heappop(pending)
            if index > start:
                yield index
            for taker in self._by_operand.get(index, ()):
                if taker not in seen:
                    seen.add(taker)
                    heappush(pending, taker)

    @cached_property
    def calls(self) -> dict[str, list[int]]:
        """By the last name of what they call."""
        names = ((self._nodes[self._nodes[at].args[0]].data, at) for at in self.of(Op.CALL))
        return _grouped((name.rpartition(":")[2], at) for name, at in names if isinstance(name, str))

    @cached_property
    def _by_op(self) -> dict[int, list[int]]:
        return _grouped((node.op, at) for at, node in enumerate(self._nodes))

    @cached_property
    def _by_operand(self) -> dict[int, list[int]]:
        return _grouped((operand, at) for at, node in enumerate(self._nodes) for operand in node.args)

    @cached_property
    def _by_stretch(self) -> dict[int, list[int]]:
        spans = (range(node.start // _STRETCH, node.end // _STRETCH + 1) for node in self._nodes)
        return _grouped((stretch, at) for at, span in enumerate(spans) for stretch in span)
