"""The outcome of tests.

Most tests in real code cannot be decided, and working that out would be nine tenths of all the work.
So a test gets only a glance: a few steps, after which it is left open and both sides count.
"""

from functools import partial

from cachelint.evaluate.constants import truth
from cachelint.evaluate.frames import Frame
from cachelint.evaluate.objects import options_of
from cachelint.model.values import Choice, Origin, Tag, Unknown, Value
from cachelint.syntax.graph import NO_NODE, Op

_CONNECTIVES = (Op.AND, Op.OR, Op.NOT)
_OF_A_PASS = (Tag.PASS, Tag.POSITION)
_STEPS_FOR_ORIGINS = 300


def outcome(frame: Frame, test: int, again: int = 0) -> bool | None:
    """`again` looks anew, that many connectives deep, at what was left open."""
    if test == NO_NODE:
        return True
    op, scope, _, _, args, _ = frame.nodes[test]
    if frame.scope != scope:
        frame = frame.owner(scope)
    outcomes = frame.outcomes
    if test in outcomes and (again <= 0 or outcomes[test] is not None):
        return outcomes[test]
    if op == Op.NOT:
        inner = outcome(frame, args[0], again - 1)
        found = None if inner is None else not inner
    elif op in _CONNECTIVES:
        decisive = op == Op.OR
        found = outcome(frame, args[0], again - 1)
        if found is not decisive and (right := outcome(frame, args[1], again - 1)) is not (not decisive):
            found = right
    else:
        value = frame.memo.get(test) or frame.evaluator.effort.test(partial(frame.value, test))
        found = None if value is None else truth(value)
    outcomes[test] = found
    return found


def deciding(frame: Frame, test: int) -> tuple[Origin, ...]:
    """What the open parts of a test depend on."""
    found: list[Origin] = []
    pending, seen = [test], {NO_NODE}
    while pending and len(seen) < 24:
        index = pending.pop()
        if index in seen or outcome(frame, index) is not None:
            continue
        seen.add(index)
        if frame.nodes[index].op == Op.OR and frame.nodes[frame.nodes[index].args[1]].op == Op.COMPARE:
            # A side that is the same for every element can let all of them through.
            sides = [deciding(frame, side) for side in frame.nodes[index].args if outcome(frame, side) is None]
            steady = [side for side in sides if not any(origin.tag in _OF_A_PASS for origin in side)]
            found += [origin for side in steady or sides for origin in side]
        elif frame.nodes[index].op in _CONNECTIVES:
            pending += frame.nodes[index].args
        else:
            found += _origins_at(frame, index)
    return tuple(found)


def _origins_at(frame: Frame, index: int) -> tuple[Origin, ...]:
    found = frame.evaluator.effort.glance(lambda: origins_of_test(frame.value(index)), _STEPS_FOR_ORIGINS)
    return (frame.at(index).origin(None, tag=Tag.PASS),) if found is None else found


def origins_of_test(condition: Value) -> tuple[Origin, ...]:
    """Whether a list or a text is empty is taken not to change, so only an unknown value has any."""
    if isinstance(condition, Choice):
        inner = [one for option in options_of(condition) if isinstance(option, Unknown) for one in option.origins]
        return condition.origins + tuple(one for one in inner if one.tag in _OF_A_PASS and not one.change)
    return condition.origins if isinstance(condition, Unknown) else ()
