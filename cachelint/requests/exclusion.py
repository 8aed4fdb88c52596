"""Tells when separate `if` statements exclude each other, as `if a` and `if not a` do."""

from cachelint.evaluate.frames import Frame
from cachelint.evaluate.objects import options_of
from cachelint.model.values import Choice, Value
from cachelint.requests.variants import Decisions, tests_on
from cachelint.syntax.graph import Op


class Tests:
    """What the branches taken so far say of the values that they test."""

    def __init__(self) -> None:
        self._known: dict[tuple[Frame, int, int], object] = {}

    def can_all_hold(self, way: Decisions) -> bool:
        is_possible = True
        for test, holds in tests_on(way):
            is_possible &= self._agrees(test.frame, test.index, holds)
        return is_possible

    def _agrees(self, frame: Frame, test: int, holds: bool) -> bool:
        node = frame.nodes[test]
        if node.op == Op.NOT:
            return self._agrees(frame, node.args[0], not holds)
        if node.op in (Op.BRANCH, Op.EFFECT, Op.AFTER) and _is_a_flag(frame.memo.get(test)):
            return False  # it tells which of the earlier branches were taken, and that is not followed
        if holds and node.op == Op.COMPARE and node.data == "==" and frame.nodes[node.args[1]].op == Op.CONST:
            value = frame.nodes[node.args[1]].data
            return bool(self._known.setdefault((frame, node.args[0], Op.COMPARE), value) == value)
        return self._known.setdefault((frame, test, Op.NOT), holds) == holds


def _is_a_flag(value: Value | None) -> bool:
    return isinstance(value, Choice) and all(isinstance(getattr(one, "value", 0), bool) for one in options_of(value))
