"""Clocks and random values that are put into old messages each time a history is converted for a send."""

from collections.abc import Iterator

from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.origins import has_tag
from cachelint.evaluate.thresholds import branch_test
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.model.values import ABSENT, Choice, Group, Items, Origin, Record, Tag, Text, Unknown, Value, force
from cachelint.project.searches import occurs
from cachelint.requests.timing import Timing
from cachelint.requests.walking import Within
from cachelint.syntax.graph import NO_NODE, Op

STEPS_PER_MESSAGE = 200
MAX_VISITS = 200
CONVERTED_AGAIN = "the same earlier messages are converted again for the next call"
_RENDERED = ("content", "parts", "tool_calls", "tool_call_id", "call_id")
_STRUCTURE = (Record, Items, Group)


def made_anew(message: Value, within: Within, timing: Timing) -> list[Origin]:
    """The origins that the loop over a history makes for one kind of message in it."""
    loops = [origin.place for origin in within.run.origins if origin.tag == Tag.LOOP] if within.run else []
    if not loops or timing.send is None or not isinstance(message, Record):
        return []
    evaluator = timing.send.evaluator
    if not any(evaluator.library.may_generate(evaluator.index.outline(loop.path).code) for loop in loops):
        return []
    if any(has_tag(choice.origins, Tag.POSITION) for choice in within.choices):
        return []  # it may be only the newest message
    found: list[Origin] = []
    parts = [message.fields[key] for key in _RENDERED if key in message.fields]
    evaluator.effort.aside(lambda: found.extend(_sure_origins(parts)), STEPS_PER_MESSAGE)
    return [origin for origin in found if _is_made_in(origin, loops, timing)]


def _sure_origins(pending: list[Value]) -> Iterator[Origin]:
    """One of several texts is left out: a fresh id is most often the fallback for a message that has none."""
    for _ in range(MAX_VISITS):
        if not pending:
            return
        value = force(pending.pop())
        if isinstance(value, Unknown):
            yield from (one for one in value.origins if one.change in (Change.CLOCK, Change.RANDOM))
        elif isinstance(value, Text):
            pending += [part for part in value.parts if not isinstance(part, Choice)]
        elif isinstance(value, Items | Group):
            pending += value.items
        elif isinstance(value, Record):
            pending += value.fields.values()
        elif isinstance(value, Choice) and not has_tag(value.origins, Tag.POSITION):
            present = [option for option in value.options if option is not ABSENT]
            is_sure = len(present) == 1 or ((test := branch_test(value.key)) is not None and "role" in test.text)
            pending += [one for one in present if is_sure or isinstance(one, (*_STRUCTURE, Choice))]


def _is_made_in(origin: Origin, loops: list[Place], timing: Timing) -> bool:
    if origin.assumption or not isinstance(origin.moment, Frame) or not timing.is_from_this_turn(origin):
        return False
    passes = [frame.at(frame.scope) for frame in origin.moment.outwards() if frame.repeats]
    passes += _loops_that_read(origin.moment, origin.place)
    # A loop that only counts is the conversation itself, and what it appended stays as it was.
    walks = [
        loop for loop in passes if loop.node.args[0] != NO_NODE and not loop.operand_site(0).text.startswith("range(")
    ]
    return any(loop.place in loops and not occurs(loop.evaluator.sdks.called, loop.text) for loop in walks)


def _loops_that_read(frame: Frame, made: Place) -> list[Site]:
    """The loops that read a variable which was set, ahead of them, to the expression at a place."""
    carried = (site.node for site in frame.sites(Op.CARRIED))
    return [frame.at(node.scope) for node in carried if frame.at(node.args[0]).place == made]
