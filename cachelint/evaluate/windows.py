"""Tells a history that slides or is cut down on every turn from one that is compacted now and then."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from cachelint.evaluate.constants import number
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.guards import tests_in
from cachelint.evaluate.objects import Opaque, frame_name
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.thresholds import is_seldom
from cachelint.evaluate.window_sizes import (
    A_CONVERSATION,
    A_FLOOR,
    AN_OLDER_TURN,
    LARGE_BUDGET,
    LARGE_CAP,
    ORDERINGS,
    ROOM_FOR_FIVE_TURNS,
    counted_down_from,
    distance_from_end,
    fixed_number,
    operands_of,
)
from cachelint.knowledge.names import mentions
from cachelint.model.cadence import Change
from cachelint.model.values import Origin, Tag, Value
from cachelint.project.searches import occurs
from cachelint.syntax.graph import NO_NODE, RESULT, Op

_PICKS = re.compile(r"\bif .*(?:[<>]| in )")
_NOT_A_RESULT = re.compile(r"""if .*(?:!= ["']tool["']|not isinstance\(\w+, Tool)""")
_COMPARES = re.compile(r"return .* [<>]=? ")


def window_origin(site: Site, size: Value | None, keep: int | None, guard: int) -> Origin | None:
    """The cause for keeping only the last `keep` elements, unless that happens seldom."""
    if keep is not None and not 1 < keep < LARGE_CAP:  # the last message alone is no history
        return None
    if keep is None and not (isinstance(size, Opaque) and size.shape == "negative"):
        return None
    if _is_occasional(site) or _follows_a_compaction(site, guard) or _is_periodic(site, guard):
        return None
    for comparison in thresholds(site.frame, guard):
        bounds = [bound for side in (0, 1) if (bound := number(comparison.operand(side))) is not None]
        if any(0 < bound < 1 for bound in bounds):
            return None  # a share of the model's context
        if bounds and max(bounds) <= 2:
            continue
        if not bounds and any(comparison.operand_site(side).text in site.text for side in (0, 1)):
            continue
        if not bounds or keep is None or max(bounds) - keep >= ROOM_FOR_FIVE_TURNS:
            return None
    assumption = f"`{site.label}` keeps fewer than {LARGE_CAP} messages" if keep is None else None
    return site.origin(Change.WINDOW)._replace(assumption=assumption, keeps=keep)


def budget_origin(loop: Site) -> Origin | None:
    """The cause for a loop that takes elements from the newest backwards, up to a small count or budget."""
    if loop.node.args[0] == NO_NODE or not loop.operand_site(0).text.startswith("reversed(") or _is_occasional(loop):
        return None
    is_a_backfill = "[:-" in loop.operand_site(0).text  # the cut that it goes with is the thing to edit
    for at, node in enumerate(loop.frame.nodes[loop.index :], loop.index):
        if node.op == Op.COMPARE and node.scope == loop.index and node.data in ORDERINGS:
            bound = fixed_number(loop.frame, node.args[1]) if node.data[0] == ">" else 0
            is_a_count = A_FLOOR <= bound < LARGE_CAP and _caps_what_is_taken(loop.frame.at(at))
            if not (bound or is_a_backfill):
                bound = max(counted_down_from(loop.frame, side) for side in node.args)
            if is_a_count or LARGE_CAP < bound < LARGE_BUDGET:
                return loop.operand_site(0).origin(Change.WINDOW)
    return None


def _caps_what_is_taken(test: Site) -> bool:
    """Beside another test, a count is only the least that is kept."""
    text, measure = test.frame.code.snippet.text, test.operand_site(0)
    if text.endswith(" and ", 0, test.node.start) or text.startswith(" and ", test.node.end):
        return False
    is_a_length = measure.node.op == Op.CALL and measure.text.startswith("len(")
    return is_a_length and measure.operand_site(1).node.op in (Op.MUTATE, Op.BRANCH, Op.CARRIED)


def filter_origin(loop: Site) -> Origin | None:
    """The cause for a loop that copies only the elements which a test finds to be among the last few."""
    frame = loop.frame
    if not occurs(_PICKS, loop.text):
        return None
    inside = takewhile(lambda node: node.scope != loop.node.scope, islice(frame.nodes, loop.index + 1, None))
    edits = (node for node in inside if node.op == Op.MUTATE and node.scope == loop.index)
    guards = [node.guard for node in edits if node.data[0] in ("append", "insert")]
    negated = {frame.nodes[guard].args[0] for guard in guards if guard != NO_NODE and frame.nodes[guard].op == Op.NOT}
    tests = (test for guard in guards if guard not in negated for test in _sufficient(frame, guard))
    return None if NO_NODE in guards else next(filter(None, map(_window_tested, tests)), None)


def _window_tested(test: Site) -> Origin | None:
    """`message in history[-20:]` or `index >= len(history) - 20`, where the right side is made ahead of the loop."""
    if _keeps_recent_times(test):
        assumption = f"a conversation lasts long enough for `{test.label}` to drop messages"
        return test.origin(Change.WINDOW)._replace(assumption=assumption)
    if test.node.op != Op.COMPARE or test.node.data not in ("in", ">=", ">"):
        return None
    bound = test.operand_site(1)
    bound = bound.operand_site(0) if bound.node.op == Op.CARRIED else bound
    if bound.node.scope == test.node.scope:
        return None
    if test.node.data != "in":
        return window_origin(bound, None, keep, NO_NODE) if (keep := distance_from_end(bound)) else None
    runs = getattr(bound.frame.value(bound.index), "items", ()) if bound.node.op == Op.SLICE else ()
    return next((one for run in runs for one in getattr(run, "origins", ()) if one.change == Change.WINDOW), None)


def _keeps_recent_times(test: Site) -> bool:
    """Whether an element's time is compared with the clock, less a span that a conversation can outlast."""
    frame = test.frame
    if test.node.op != Op.COMPARE or test.node.data not in ORDERINGS or _is_occasional(test):
        return False
    if not test.evaluator.library.may_generate(frame.code.snippet.text):
        return False
    operands = list(operands_of(test))
    reads = (one for one in operands if one.node.op == Op.CALL and len(one.node.args) < 3)
    is_now = any(origin.change == Change.CLOCK for one in reads for origin in origins_of(one.frame.value(one.index)))
    return is_now and any(0 < (number(one.frame.value(one.index)) or 0) <= A_CONVERSATION for one in operands)


def thinning_origins(old: Frame) -> tuple[Origin, ...]:
    """The cause for a pass over the older messages that copies all but the results of tools."""
    loop = old.at(old.scope)
    if not occurs(_NOT_A_RESULT, loop.text):
        return ()
    adds = (node for node in old.nodes[loop.index :] if node.op == Op.MUTATE and node.scope == loop.index)
    tests = [test for node in adds for test in tests_in(old, node.guard)]
    origin = rewrite_origin(tests[0], NO_NODE) if len(tests) == 1 else None
    return (origin,) if origin else ()


def _sufficient(frame: Frame, guard: int) -> Iterator[Site]:
    """The tests that each make a guard hold."""
    if frame.nodes[guard].op == Op.OR:
        for side in frame.nodes[guard].args:
            yield from _sufficient(frame, side)
    else:
        yield frame.at(guard)


def trimming_origin(site: Site, guard: int) -> Origin | None:
    """The cause for dropping the oldest element whenever a list is over its cap, in messages or in tokens."""
    caps = []
    subject = re.split(r"\.pop|\[", site.text.removeprefix("del "))[0]
    for comparison in thresholds(site.frame, guard):
        cap, is_count = number(comparison.operand(1)), comparison.text.startswith(f"len({subject})")
        if (cap is None or cap > 2) and (is_count or _is_loop_test(comparison)):
            caps.append((comparison, cap, LARGE_CAP if is_count else LARGE_BUDGET))
    caps = [one for one in caps if one[1] is None or one[1] > A_FLOOR] or caps
    # A second bound is a high-water mark, above which the list is cut far back.
    if len(caps) != 1 or _is_occasional(site):
        return None
    comparison, cap, large = caps[0]
    if (cap or 0) >= large or (cap is None and large == LARGE_BUDGET):
        return None
    assumption = f"`{comparison.label}` is a cap below {LARGE_CAP} messages" if cap is None else None
    return site.origin(Change.WINDOW)._replace(assumption=assumption)


def _is_loop_test(comparison: Site) -> bool:
    loop = comparison.frame
    test = loop.nodes[loop.scope].data[2] if loop.parent else NO_NODE
    return test != NO_NODE and comparison.node.start < loop.nodes[test].end


def rewrite_origin(site: Site, guard: int) -> Origin | None:
    """The cause for changing a message's text, if that is done to messages as they grow old."""
    frames = list(site.frame.outwards())
    if not any(frame.parent for frame in frames[:4]) or (_is_occasional(site) and not _runs_unasked(site, guard)):
        return None
    by_age = site.frame.aged or _is_at_a_fixed_depth(site)
    for comparison in thresholds(site.frame, guard):
        if _is_loop_test(comparison):
            continue
        if is_seldom(comparison):
            return None
        if comparison.frame.repeats and _compares_position(comparison):
            by_age = True
        elif not comparison.frame.parent and (number(comparison.operand(1)) or LARGE_CAP) > ROOM_FOR_FIVE_TURNS * 2:
            return None
    return site.origin(Change.REWRITE) if by_age else None


def _is_periodic(cut: Site, guard: int) -> bool:
    """Whether it is made only once in five turns or more, as behind `if turn % 30 == 0`."""
    tests = (test for test in tests_in(cut.frame, guard) if test.node.op == Op.COMPARE and test.node.data == "==")
    remainders = (one for test in tests if (one := test.operand_site(0)).node.op == Op.BINARY and one.node.data == "%")
    return any(
        (number(one.operand(1)) or 0) >= (ROOM_FOR_FIVE_TURNS if one.text.startswith("len(") else 5)
        for one in remainders
    )


def _is_at_a_fixed_depth(store: Site) -> bool:
    """Whether it writes to `messages[-5]`, which each message is in its turn."""
    message = store.operand_site(0) if store.node.op in (Op.SET_ITEM, Op.SET_ATTR) else store
    return message.node.op == Op.INDEX and (number(message.operand(1)) or 0) <= -AN_OLDER_TURN


def _follows_a_compaction(cut: Site, guard: int) -> bool:
    """Whether a cut is made only once a call has summed up what it drops."""
    calls = (test for test in tests_in(cut.frame, guard) if test.node.op == Op.CALL)
    return any(mentions(call.operand_site(0).text, "compaction") for call in calls)


def _compares_position(comparison: Site) -> bool:
    left = comparison.operand_site(0)
    if left.node.op == Op.CALL and left.text.startswith("len(") and left.operand_site(1).node.op != Op.CARRIED:
        return False  # the size of the element at hand
    return any(origin.tag == Tag.POSITION for origin in origins_of(comparison.operand(0), comparison.operand(1)))


def _is_occasional(site: Site) -> bool:
    return any(map(_is_named_as_seldom_run, islice(site.frame.outwards(), 4)))


def _is_named_as_seldom_run(frame: Frame) -> bool:
    return mentions(frame_name(frame), "compaction", "summary", "last-resort")


def _runs_unasked(site: Site, guard: int) -> bool:
    """Whether a function that is named as if it ran seldom is called from a loop with no test for its need."""
    calls = [frame for frame in islice(site.frame.outwards(), 5) if frame.caller]
    named = [frame for frame in calls if _is_named_as_seldom_run(frame)]
    if len(named) != 1 or not named[0].caller or not named[0].caller.parent:
        return False
    call = named[0].caller.at(named[0].call)
    inner = next((frame for frame in site.frame.outwards() if (frame.parent or frame.caller) is named[0]), None)
    own_guard = _guard_of(inner) if inner else guard
    return call.node.op == Op.CALL and not _asks(call.frame, call.node.guard) and not _asks(named[0], own_guard)


def _guard_of(frame: Frame) -> int:
    """What must hold, in the code around it, for a loop's pass or a call to run."""
    if frame.parent:
        return frame.nodes[frame.scope].args[2]
    call = frame.caller.nodes[frame.call] if frame.caller else None
    return call.guard if call and call.op == Op.CALL else NO_NODE


def _asks(frame: Frame, guard: int, holds: bool = True) -> bool:
    """Whether a guard needs some test to hold. One that only leaves early, when there is nothing to do, does not."""
    if guard == NO_NODE:
        return False
    node = frame.nodes[guard]
    if node.op in (Op.AND, Op.OR, Op.NOT):
        return any(_asks(frame, side, holds != (node.op == Op.NOT)) for side in node.args)
    return holds and (node.op in (Op.CALL, Op.ATTR) or (node.op == Op.COMPARE and node.data not in ORDERINGS))


def thresholds(frame: Frame, guard: int) -> Iterator[Site]:
    """The comparisons of size on the way to a node: its own guard's, its loops' and its nearest callers'."""
    calls = 0
    current: Frame | None = frame
    while current and calls < 3:
        yield from _comparisons(current, guard)
        if current.parent:
            yield from _comparisons(current, current.nodes[current.scope].data[2])
        guard, calls = _guard_of(current), calls + (not current.parent)
        current = current.parent or current.caller


def _comparisons(frame: Frame, guard: int) -> Iterator[Site]:
    for test in tests_in(frame, guard):
        if test.node.op == Op.COMPARE and test.node.data in ORDERINGS:
            yield test
        elif test.node.op == Op.CALL and test.node.data[2] == "test":
            yield from _in_predicate(test)


def _in_predicate(call: Site) -> Iterator[Site]:
    """The comparisons that a function of the project returns."""
    for function, arguments, _ in call.evaluator.targets(call)[:1]:
        inner = call.evaluator.enter(call, function, arguments) if occurs(_COMPARES, function.source) else None
        yield from _comparisons(inner, inner.graph.exits.get(RESULT, NO_NODE)) if inner else ()
