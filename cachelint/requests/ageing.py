"""A weak anchor: old tool results or images are swapped for a stub, far from any send that can be followed."""

import re

from cachelint.evaluate.constants import number
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.guards import tests_in
from cachelint.evaluate.objects import Function
from cachelint.evaluate.window_sizes import ROOM_FOR_FIVE_TURNS
from cachelint.knowledge.names import mentions, word_pattern
from cachelint.model.cadence import Change
from cachelint.model.values import Const, Count, Group, Items, Origin, Record, Unknown
from cachelint.project.searches import occurs
from cachelint.requests.assembly import Submission, left_to_callers
from cachelint.requests.roles import names_of_messages
from cachelint.syntax.graph import NO_NODE, Op

_ALL_BUT_THE_LAST = re.compile(r"\[\d?: ?-")
_ASKS_A_MODEL = re.compile(rf"(?i){word_pattern('call-of-a-model')}\w*\(|agent\.(?:run|iter)\w*\(")


def may_age_messages(function: Function) -> bool:
    source = function.source
    walks_messages = "for " in source and (mentions(source, "messages") or bool(names_of_messages(function.unmasked)))
    return walks_messages and (mentions(source, "age") or occurs(_ALL_BUT_THE_LAST, source))


def ageing_submissions(stub: Site) -> list[Submission]:
    """A conversation that is rewritten, once a caller is seen to do so ahead of a request with no test for the need."""
    frames = list(stub.frame.outwards())
    calls = [frame.caller.at(frame.call) for frame in frames if frame.caller]
    if stub.node.scope == NO_NODE or _weighs_the_history(stub.frame) or not all(map(_is_unconditional, calls)):
        return []
    turn = next(filter(_precedes_a_request, calls), None)
    if turn is None:
        return [left_to_callers(stub)]
    note = f"the list that `{turn.label}` edits is sent on each turn"
    rewrite = Origin(Change.REWRITE, stub.place, stub.label if len(stub.label) > 1 else turn.label, assumption=note)
    message = Record(
        {"role": Const("tool"), "content": Unknown(label="older messages")}, stub.place, origins=(rewrite,)
    )
    body = Record({"messages": Items((Group((message,), Count.MANY),))})
    return [Submission(body, "unknown", turn.place, sent=False)]


def _weighs_the_history(frame: Frame) -> bool:
    """Whether the function looks at a size in all, and so may act seldom."""
    orderings = (test for test in frame.sites(Op.COMPARE) if test.node.data[0] in "<>")
    return any(mentions(one.text, "size") and not _measures_one_element(one) for one in orderings)


def _measures_one_element(test: Site) -> bool:
    """Whether it takes the length of something that the pass of a loop has just picked out."""
    left = test.operand_site(0)
    if test.node.scope == NO_NODE or left.node.op != Op.CALL or not left.text.startswith("len("):
        return False
    measured = left.operand_site(1).node
    return measured.scope == test.node.scope and measured.op not in (Op.CARRIED, Op.MUTATE)


def _is_unconditional(call: Site) -> bool:
    return call.node.op == Op.CALL and not any(map(_tests_the_need, tests_in(call.frame, call.node.guard)))


def _tests_the_need(test: Site) -> bool:
    if test.node.op != Op.COMPARE or test.node.data[0] not in "<>":
        return mentions(test.text, "need", "compaction")
    is_of_a_size = test.text.startswith("len(") or mentions(test.text, "size")
    return is_of_a_size and not 0 < (number(test.operand(1)) or 0) <= 2 * ROOM_FOR_FIVE_TURNS


def _precedes_a_request(call: Site) -> bool:
    function = call.frame.function
    code = call.frame.code
    after = code.snippet.source_offset(call.node.end)
    if function is None or mentions(function.name, "on-demand"):
        return False
    return bool(_ASKS_A_MODEL.search(code.outline.code, after, function.statement.end))
