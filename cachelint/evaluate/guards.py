"""The tests that code runs under, read off the graph without evaluating them."""

from collections.abc import Callable, Iterator

from cachelint.evaluate.frames import Frame, Site
from cachelint.knowledge.names import mentions
from cachelint.syntax.graph import NO_NODE, Op

MAX_HOPS = 4


def tests_in(frame: Frame, guard: int) -> Iterator[Site]:
    """The plain tests that a guard is made of."""
    pending, seen = [guard], {NO_NODE}
    while pending:
        index = pending.pop()
        if index not in seen:
            seen.add(index)
            node = frame.nodes[index]
            if node.op in (Op.AND, Op.OR, Op.NOT, Op.BRANCH):
                pending += node.args
            else:
                yield frame.owner(node.scope).at(index)


def lists_added_after(site: Site) -> Iterator[Site]:
    """The variables and attributes whose elements the rest of a function adds to some list."""
    frame = site.frame
    for adds in (one for op in (Op.BINARY, Op.STAR, Op.MUTATE) for one in frame.sites(op) if one.index >= site.index):
        if adds.node.op == Op.STAR or adds.node.data[0] in ("+", "extend"):
            added = adds.operand_site(-1)
            added = added.operand_site(0) if added.node.op == Op.USE else added
            yield from [added] if added.node.op in (Op.PARAMETER, Op.ATTR, Op.FREE, Op.CARRIED) else ()


def depends_on_the_history(call: Site) -> bool:
    """Whether a call is made under a test of the messages, or of a list that is added later, as on a first turn."""
    tests = [test.text for test in tests_in(call.frame, call.node.guard)]
    if any(mentions(test, "messages") for test in tests):
        return True
    return bool(tests) and any(added.text in tests for added in lists_added_after(call))


def is_only_used_if(value: Site, fits: Callable[[Site, bool], bool], hops: int = MAX_HOPS) -> bool:
    """Whether each use of a value lies behind a test that `fits`, which is also told how the test went."""
    frame = value.frame

    def is_guarded(use: Site) -> bool:
        if use.node.op == Op.BRANCH and value.index != use.node.args[0]:
            known = _implied(frame, use.node.args[0], value.index == use.node.args[1])
        else:
            known = _implied(frame, use.node.guard, True)
        return any(fits(*test) for test in known) or (hops > 0 and is_only_used_if(use, fits, hops - 1))

    if any(fits(*test) for test in _implied(frame, value.node.guard, True)):
        return True
    uses = frame.graph_index.takers(value.index)
    return bool(uses) and all(map(is_guarded, map(frame.at, uses)))


def _implied(frame: Frame, guard: int, holds: bool) -> Iterator[tuple[Site, bool]]:
    """The plain tests whose outcomes follow from that of a guard."""
    pending = [(guard, holds)] if guard != NO_NODE else []
    while pending:
        index, holds = pending.pop()
        node = frame.nodes[index]
        if node.op == Op.NOT:
            pending.append((node.args[0], not holds))
        elif node.op == (Op.AND if holds else Op.OR):
            pending += [(side, holds) for side in node.args]
        else:
            yield frame.at(index), holds
