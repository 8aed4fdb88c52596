"""What makes a test between fixed texts, tools or settings go another way from one turn to the next."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import takewhile

from cachelint.evaluate.constants import is_none
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.objects import Function, options_of
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.sequences import LENGTH, leaves
from cachelint.evaluate.thresholds import branch_test, is_seldom
from cachelint.knowledge.names import ends_with, is_named, mentions
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place, Step
from cachelint.model.request import Cause, Section
from cachelint.model.values import Choice, Const, Group, Items, Origin, Record, Tag, Value
from cachelint.project.searches import occurs
from cachelint.requests.causes import MADE, causes_from
from cachelint.requests.layout import Draft
from cachelint.requests.schedules import called_name
from cachelint.requests.tool_functions import is_surely_a_tool
from cachelint.requests.turns import Turns
from cachelint.requests.walking import Within
from cachelint.syntax.graph import NO_NODE, Op

_TESTS_A_ROLE = re.compile(r"""role["'\])]* [=!]= """)


class Selections:
    def __init__(self, turns: Turns) -> None:
        self.turns = turns
        self._opens_alike = cache(_opens_alike)
        self._selected: dict[Choice, list[Cause]] = {}

    def of_draft(self, draft: Draft, told: set[Place]) -> list[Cause]:
        """But for those that start at a place which is told already."""
        choices = (choice for choice in draft.within.choices if not self._is_of_the_turns(choice))
        return [_as_withdrawal(cause, draft) for cause in self._of_choices(choices) if cause.trace[0].place not in told]

    def of_setting(self, value: Value | None) -> list[Cause]:
        """What changes a value that is no part of the text, such as the model."""
        if value is None or type(value) is Const:
            return []
        if isinstance(value, Record):
            return [cause for key in value.fields for cause in self.of_setting(value.get(key))]
        if isinstance(value, Choice):
            return [
                *self._of_choices([value]),
                *(cause for option in value.options for cause in self.of_setting(option)),
            ]
        # A settings file that the program can save is changed by its user, not by a turn.
        written = [origin for origin in origins_of(value) if origin.tag in (Tag.STORED, Tag.PASS, Tag.REPLY)]
        drawn = filter(_picks_anew, origins_of(value))
        written += [origin._replace(change=Change.STATE) for origin in drawn if not origin.via]
        return [cause for cause in causes_from(self.turns, written, Within()) if cause.change == Change.STATE]

    def _of_choices(self, choices: Iterable[Choice]) -> Iterator[Cause]:
        for choice in choices:
            if choice not in self._selected:
                self._selected[choice] = list(self._selecting(choice))
            yield from self._selected[choice]

    def _selecting(self, choice: Choice) -> Iterator[Cause]:
        test = branch_test(choice.key)
        if test and mentions(_name_tested(test), "messages", "question"):
            return  # it only asks whether a question was given
        if is_seldom(test) or (test and test.node.op == Op.CALL and mentions(called_name(test), "compaction")):
            return
        ends_a_pass = test is not None and test.frame.parent and test.frame.at(test.node.scope).place == choice.place
        for origin in choice.origins if choice.place else ():
            if (
                self.turns.is_own(origin)
                or (origin.assumption and not _is_read_live(origin))
                or (ends_a_pass and origin.change == Change.DATA)  # what the user typed was a command
                or LENGTH in origin.path
                or (test and not origin.change and not origin.path and origin.label in test.text.split(" and "))
                or _is_any_store(origin, choice)
                or ends_with(origin.label, "ready", "end-of-life")
                or origin.change not in (None, Change.DATA, Change.STATE, Change.COUNTER)
            ):
                continue
            for cause in causes_from(self.turns, (origin,), Within(moments=(test.frame,) if test else ())):
                if cause.cadence == Cadence.CALL and choice.place:
                    is_once = cause.change == Change.COUNTER and not _takes_turns(choice)
                    cadence = Cadence.CONVERSATION if is_once else Cadence.CALL
                    trace = (*cause.trace, Step(choice.place, "it decides this"), *self._way_on(choice, test))
                    yield Cause(Change.STATE, cadence, choice.place, cause.label, trace, cause.assumption, selects=True)

    def _way_on(self, choice: Choice, test: Site | None) -> Iterator[Step]:
        """What a branch makes on a line of its own, and the calls that hand it on towards the send."""
        if test is None:
            return
        # Lines are counted in the text without comments, which must not change a trace.
        lines = test.frame.code.lines
        end = lines.offset(test.place.end_line, test.place.end_column)
        for place in filter(None, (getattr(option, "place", None) for option in choice.options)):
            if place.path == lines.path and lines.text.count("\n", end, lines.offset(place.line, place.column)) == 1:
                yield Step(place, "this is one side")
        for frame in takewhile(lambda one: one not in self.turns.timing.frames, test.frame.outwards()):
            if frame.caller:
                yield frame.caller.at(frame.call).step("this call returns the side that is taken")

    def _is_of_the_turns(self, choice: Choice) -> bool:
        """Whether a choice is between lists that differ only in their turns, or is made while turns are converted."""
        test = branch_test(choice.key)
        passes = takewhile(lambda frame: frame.parent, test.frame.outwards()) if test else ()
        loops = (frame.at(frame.scope) for frame in passes if not self.turns.timing.is_around_the_send(frame))
        return any(map(_walks_the_turns, loops)) or self._opens_alike(choice)


def _picks_anew(origin: Origin) -> bool:
    """Whether it draws one of a few values, or takes them in rotation."""
    if origin.change == Change.COUNTER:
        return origin.label.startswith("next(")
    return origin.change == Change.RANDOM and "choice" in origin.label


def _is_read_live(origin: Origin) -> bool:
    """Whether it is outside state that the test reads itself, such as a command's output."""
    return origin.change == Change.STATE and isinstance(origin.moment, Frame) and not origin.via


def _is_any_store(origin: Origin, choice: Choice) -> bool:
    """That a fixed text is stored over another does not show that turns do so, unless a tool stores it."""
    is_the_store = origin.tag in (Tag.PASS, Tag.STORED) and origin.place == choice.place and choice.key is None
    return is_the_store and not (isinstance(origin.moment, Function) and is_surely_a_tool(origin.moment))


def _takes_turns(choice: Choice) -> bool:
    """Whether the test is of a remainder, and so flips again and again as a counter rises."""
    test = branch_test(choice.key)
    return test is not None and " % " in test.text


def _name_tested(test: Site) -> str:
    """The variable that a test only finds empty or not."""
    name = test.node.data if test.node.op == Op.PARAMETER else test.text.removeprefix("not ")
    return name if name.isidentifier() else ""


def _opens_alike(choice: Choice) -> bool:
    """Whether the sides are lists that open with the same system messages, and so differ only in their turns."""

    def openings(side: Value) -> set[object]:
        firsts = (next(leaves(one.items), one) for one in options_of(side) if isinstance(one, Items | Group))
        messages = (one for first in firsts for one in options_of(first) if isinstance(one, Record))
        # A conversion makes a new message on each side, around the same content.
        return {one.get("content") or one for one in messages if "role" in one.fields}

    first, *others = map(openings, choice.options)
    return bool(first) and all(other == first for other in others)


def _walks_the_turns(loop: Site) -> bool:
    walked = loop.operand_site(0).text if loop.node.args[0] != NO_NODE else ""
    return occurs(_TESTS_A_ROLE, loop.text) or (walked.isidentifier() and is_named(walked, "messages"))


def _as_withdrawal(cause: Cause, draft: Draft) -> Cause:
    """A count or a flag that takes all the tools away does so once, since the model can then only answer."""
    sides = [side for choice in draft.within.choices if choice.place == cause.place for side in options_of(choice)]
    takes_all = draft.section == Section.TOOLS and any(map(is_none, sides)) and Items in map(type, sides)
    is_spent = takes_all and cause.trace[0].note == MADE[Change.STATE]
    return cause._replace(cadence=Cadence.CONVERSATION) if is_spent else cause
