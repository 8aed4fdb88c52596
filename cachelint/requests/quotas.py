"""How many elements of a list get a marker, where a counter or a test of the index picks them."""

import math
import re
from collections.abc import Iterator
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from cachelint.evaluate.constants import integer
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.origins import has_tag
from cachelint.evaluate.sequences import Position
from cachelint.evaluate.thresholds import branch_test
from cachelint.model.values import Tag
from cachelint.requests.schedules import passes_of
from cachelint.requests.walking import Within
from cachelint.syntax.graph import NO_NODE, Op

_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_PICKS_BY_KIND = re.compile(r"\b(?:if|elif) .*\b(?:role|type)\b")
_FORWARD = re.compile(r"[\w.]+|enumerate\([\w.]+\)")
_STEPS = 100
_FEW_PASSES = 4


class Quota(NamedTuple):
    most: float = 0  # infinite for every nth element, and 0 where the tests are not understood
    is_stuck: bool = False  # they are the first elements, which stay where they are as the list grows


def quota_of(within: Within) -> Quota:
    """What the tests around a marker let through."""
    taken = zip(within.choices, within.way, strict=True)
    picks = [(branch_test(key), side == 0) for choice, (key, side) in taken if has_tag(choice.origins, Tag.POSITION)]
    tests = [(test, holds) for test, holds in picks if test]
    if within.has(Tag.POSITION) or not tests or len(tests) < len(picks):
        return Quota()
    most = min(one.evaluator.effort.glance(partial(_let_through, one, holds), _STEPS) or 0 for one, holds in tests)
    return Quota(most, 0 < most < math.inf and all(_counts_from_the_start(test) for test, _ in tests))


def left_by_a_short_loop(within: Within) -> Quota:
    """Each pass of the loop around the send may leave a marker behind, and the loop be over before that matters."""
    growth = [origin for group in within.endless for origin in group.origins]
    frame = growth[0].moment if len(growth) == 1 and growth[0].tag == Tag.PASS else None
    if not isinstance(frame, Frame) or frame.parent is None:
        return Quota()
    loop = frame.parent.at(frame.scope)
    starts_here = all(one.parent is None for one in frame.parent.outwards()) and "." not in growth[0].label
    passes = passes_of(loop) if starts_here else 0
    return Quota(passes - 1) if 1 < passes <= _FEW_PASSES else Quota()


def _counts_from_the_start(test: Site) -> bool:
    loop, function = test.frame.at(test.node.scope), test.frame.code.snippet.text
    if loop.node.args[0] == NO_NODE or "revers" in function or "::-1" in function:
        return False
    bounds = [part.operand_site(1) for part in _parts(test) if part.node.op == Op.COMPARE]
    return _FORWARD.fullmatch(loop.operand_site(0).text) is not None and not any("len(" in one.text for one in bounds)


def _let_through(test: Site, holds: bool) -> float:
    if test.node.op == Op.NOT:
        return _let_through(test.operand_site(0), not holds)
    if test.node.scope == NO_NODE:
        return 0
    counted = next(filter(None, map(_by_counter, _parts(test))), 0)
    if counted or test.node.op != Op.COMPARE or _PICKS_BY_KIND.search(test.frame.at(test.node.scope).text):
        return counted
    return _by_index(test, test.node.data if holds else _OPPOSITES.get(test.node.data, ""))


def _parts(test: Site) -> Iterator[Site]:
    if test.node.op in (Op.AND, Op.OR, Op.NOT):
        for position in range(len(test.node.args)):
            yield from _parts(test.operand_site(position))
    else:
        yield test


def _by_counter(test: Site) -> int:
    """The distance from a counter's start to what it is compared with, if it moves once for each marker."""
    is_comparison = test.node.op == Op.COMPARE
    counter = test.operand_site(0) if is_comparison else test
    counter = counter.operand_site(0) if counter.node.op == Op.BINARY and counter.node.data[1:] == "=" else counter
    if counter.node.op != Op.CARRIED:
        return 0
    start, end = integer(counter.operand(0)), integer(test.operand(1)) if is_comparison else 0
    if start is None or end is None or not _moves_with_the_marker(counter):
        return 0
    is_inclusive = is_comparison and test.node.data in (("<=", ">") if start < end else (">=", "<"))
    return abs(end - start) + is_inclusive


def _moves_with_the_marker(counter: Site) -> bool:
    """Whether the block that steps the counter by one has no test of its own for the kind of message."""
    lines = counter.frame.at(counter.node.scope).text.split("\n")
    step = re.compile(rf"(\s+){counter.node.data} [-+]= 1$")
    steps = [(at, found[1]) for at, line in enumerate(lines) if (found := step.match(line))]
    if len(steps) != 1:
        return False
    at, indent = steps[0]
    block = (takewhile(lambda line: line.startswith(indent), side) for side in (reversed(lines[:at]), lines[at:]))
    return not any(_PICKS_BY_KIND.search(line) for side in block for line in side)


def _by_index(test: Site, sign: str) -> float:
    left, right = test.operand_site(0), test.operand_site(1)
    if left.node.op == Op.BINARY and left.node.data == "%":
        return math.inf if isinstance(left.operand(0), Position) and sign == "==" else 0
    if not isinstance(test.operand(0), Position) or sign in ("", "!="):
        return 0
    if sign == "==":
        return int(integer(test.operand(1)) is not None or right.text.startswith("len("))
    if sign.startswith("<"):
        return max((integer(test.operand(1)) or 0) + (sign == "<="), 0)
    is_from_the_end = right.node.op == Op.BINARY and right.node.data == "-" and right.text.startswith("len(")
    return max((integer(right.operand(1)) or 0) - (sign == ">"), 0) if is_from_the_end else 0
