"""How many messages a cut keeps, from the way in which its start is worked out."""

import re
from collections.abc import Iterator

from cachelint.evaluate.constants import number
from cachelint.evaluate.frames import Frame, Site
from cachelint.model.values import Unknown
from cachelint.project.searches import occurs
from cachelint.syntax.graph import NO_NODE, RESULT, Op, edit_behind

LARGE_CAP = 200
LARGE_BUDGET = 50_000  # tokens or characters: about as many messages
AN_OLDER_TURN = 3  # messages from the end
ROOM_FOR_FIVE_TURNS = 10
A_CONVERSATION = 1800  # seconds
A_FLOOR = 6  # messages that are kept whatever their size
_BACKWARDS = re.compile(r"reversed\(|, -1, -1\)")
ORDERINGS = (">", ">=", "<", "<=")


def kept_from(start: Site, cut: Site) -> int | None:
    """About how many messages stand behind an index, which a helper may return."""
    found = distance_from_end(start) or _turns_counted_back(cut) or _fitted_to_a_limit(start)
    if found or start.node.op != Op.CALL or start is cut:
        return found
    for function, arguments, _ in start.evaluator.targets(start)[:1]:
        inner = start.evaluator.enter(start, function, arguments)
        if inner and RESULT in inner.graph.exits:
            result = inner.at(inner.graph.exits[RESULT])
            return kept_from(result, result)
    return None


def distance_from_end(bound: Site, depth: int = 0) -> int | None:
    """The `n` of an index that is written as `len(items) - n`, perhaps inside `max`."""
    if bound.node.op in (Op.AFTER, Op.CARRIED):  # it may be moved on a little, to where a turn starts
        return distance_from_end(bound.operand_site(0), depth)
    if depth < 3 and (bound.node.op == Op.BRANCH or (bound.node.op == Op.CALL and bound.text.startswith("max("))):
        sides = (distance_from_end(bound.operand_site(at), depth + 1) for at in range(1, len(bound.node.args)))
        return next(filter(None, sides), None)
    if bound.node.op == Op.BINARY and bound.node.data == "+" and depth < 3:
        return next(filter(None, (distance_from_end(bound.operand_site(at), depth + 1) for at in (0, 1))), None)
    if bound.node.op == Op.INDEX and bound.operand_site(0).node.op == Op.COLLECT:  # of the places where turns start
        turns = -int(number(bound.operand(1)) or 0)
        return 2 * turns if turns > 1 else None
    is_difference = bound.node.op == Op.BINARY and bound.node.data == "-"
    if is_difference and bound.operand_site(0).node.op == Op.CALL and bound.operand_site(0).text.startswith("len("):
        kept = bound.operand_site(1)
        if kept.node.op == Op.CALL and kept.text.startswith("min("):
            return next(
                filter(None, (int(number(kept.operand(at)) or 0) for at in range(1, len(kept.node.args)))), None
            )
        is_less_a_few = kept.node.op == Op.BINARY and kept.node.data == "-" and number(bound.operand(1)) is None
        return int(number(kept.operand(0) if is_less_a_few else bound.operand(1)) or 0) or None
    return None


def _turns_counted_back(cut: Site) -> int | None:
    """About how many messages a cut keeps, where a loop ahead of it counts a few turns back from the end."""
    frame = cut.frame
    for node in frame.nodes[: cut.index] if occurs(_BACKWARDS, frame.code.snippet.text) else ():
        if node.op != Op.COMPARE or node.scope == NO_NODE or node.data not in ("==", ">=", ">"):
            continue
        count = frame.at(node.args[0]).text
        is_count = count.endswith("+= 1") or (count.startswith("len(") and node.data == "==")
        if is_count and _BACKWARDS.search(frame.at(node.scope).text):
            turns = int(number(_first_pass(frame, node.scope).value(node.args[1])) or 0)
            return 2 * turns if turns > 1 else None
    return None


def _fitted_to_a_limit(start: Site) -> int | None:
    """About how many messages a cut keeps, where a loop moves its start until the rest is within a small limit."""
    while start.node.op in (Op.BINARY, Op.TYPED):
        start = start.operand_site(0)
    if start.node.op != Op.AFTER:
        return None
    frame, loop = start.frame, start.operand_site(0).node.scope
    for node in frame.nodes[loop : start.index]:
        if node.op == Op.COMPARE and node.scope == loop and node.data in ORDERINGS:
            limit = fixed_number(frame, node.args[1])
            if A_FLOOR < limit < LARGE_BUDGET:
                return int(limit) if limit < LARGE_CAP else 2 * ROOM_FOR_FIVE_TURNS
    return None


def fixed_number(frame: Frame, index: int) -> float:
    """The value of a node in a loop's body, if the loop does not change it. Otherwise 0."""
    node = frame.nodes[index]
    if node.op not in (Op.CONST, Op.ATTR) and not (node.op == Op.CARRIED and node.args[2] == NO_NODE):
        return 0
    return number(_first_pass(frame, node.scope).value(index)) or 0


def counted_down_from(frame: Frame, index: int) -> float:
    """The start of a variable from which each pass of a loop subtracts. Otherwise 0."""
    nodes = frame.nodes
    index = nodes[index].args[0] if nodes[index].op == Op.BINARY and nodes[index].data[0] == "-" else index
    is_spent = nodes[index].op == Op.CARRIED and nodes[edit_behind(nodes, index)].data == "-="
    return (number(frame.value(nodes[index].args[0])) or 0) if is_spent else 0


def operands_of(formula: Site) -> Iterator[Site]:
    """What a comparison or a sum is worked out from. Those inside a loop are as its first pass finds them."""
    frame, node = formula.frame, formula.node
    if node.scope != NO_NODE and frame.owner(node.scope).scope != node.scope:
        frame = _first_pass(frame, node.scope)
    is_sum = node.op == Op.BINARY and node.data in ("+", "-")
    if is_sum or node.op == Op.COMPARE or (node.op == Op.CARRIED and node.args[2] == NO_NODE):
        for index in node.args:
            yield from operands_of(frame.at(index)) if index != NO_NODE else ()
    else:
        yield frame.at(formula.index)


def _first_pass(frame: Frame, loop: int) -> Frame:
    return frame.loop_pass(loop, Unknown(), lambda carried: frame.value(frame.nodes[carried].args[0]))
