"""Turns the origins in a layout into causes with a cadence, and its drafts into pieces."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import dropwhile, starmap, takewhile

from cachelint.evaluate.constants import is_none
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.objects import Function, options_of
from cachelint.evaluate.operators import BUCKET
from cachelint.evaluate.origins import ORDERS, STRUCTURAL, VOLATILE, has_state, has_tag, origins_of
from cachelint.evaluate.sequences import LENGTH, leaves
from cachelint.evaluate.thresholds import branch_test, is_seldom
from cachelint.knowledge.names import ends_with, is_named, mentions, opens_with
from cachelint.knowledge.sdks import body_keys
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place, Step
from cachelint.model.request import Cause, Piece, Section
from cachelint.model.values import Choice, Const, Count, Group, Items, Origin, Record, Tag, Text, Unknown, Value
from cachelint.project.searches import occurs
from cachelint.requests.backstops import is_a_backstop
from cachelint.requests.conversions import made_anew
from cachelint.requests.late_tools import found_in_the_turns
from cachelint.requests.layout import Draft
from cachelint.requests.roles import may_be_a_turn, role_tests
from cachelint.requests.saved_windows import saved_window
from cachelint.requests.timing import Timing
from cachelint.requests.tool_functions import is_surely_a_tool
from cachelint.requests.tool_loops import home_of_the_turns, tool_loops
from cachelint.requests.variants import tests_on
from cachelint.requests.walking import Within
from cachelint.syntax.graph import NO_NODE, Op

_SILENT_TAGS = (*STRUCTURAL, Tag.TURN)
_LAST_MESSAGE = "-1"
_ONE_OF_A_FEW = re.compile(  # as a field of a row
    r"""^[\w.\["'(]*(?<![a-z])(?:type|kind|category|language|locale|mode|agent)(?:["'\]]*|["'], "\w+"\))$"""
)
_TESTS_A_ROLE = re.compile(r"""role["'\])]* [=!]= """)
_ASKS_FOR_A_SETTING = re.compile(r"""[\w.]+\( ?(?:label=)?["'][^"']*system (?:prompt|message|instruction)""", re.I)
_AN_OPENING = 4  # messages
_A_LOOK = 150  # steps
_MADE = {
    Change.CLOCK: "the clock is read here",
    Change.RANDOM: "the value is drawn here",
    Change.COUNTER: "the count moves on here",
    Change.DATA: "the data comes from here",
    Change.STATE: "it is changed here",
    Change.REREAD: "the file is read here",
    Change.KEY_ORDER: "the mapping is dumped here",
    Change.WINDOW: "older messages are dropped here",
    Change.REWRITE: "an older message is rewritten here",
}


def _same_symbol(one: Origin, other: Origin) -> bool:
    return one.place == other.place and one.path[: len(other.path)] == other.path


def _is_named_as_said(symbol: Origin) -> bool:
    return mentions(" ".join((symbol.label, *symbol.path)), "messages", "question")


def _follows_the_turns(part: Origin, history: Origin) -> bool:
    """Whether a part of the symbol that is the history is its length or its last message."""
    if history.assumption and not _is_named_as_said(history):
        return False  # an unread call made the history of this, among other things
    if part.path == (*history.path[:-1], LENGTH):
        return part.tag == Tag.NONE and not part.assumption
    way = part.path[: part.path.index(_LAST_MESSAGE)] if _LAST_MESSAGE in part.path else None
    return way is not None and set(way) <= {*history.path, "*"}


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
        return {one for first in firsts for one in options_of(first) if "role" in getattr(one, "fields", ())}

    first, *others = map(openings, choice.options)
    return bool(first) and all(other == first for other in others)


def _walks_the_turns(loop: Site) -> bool:
    walked = loop.operand_site(0).text if loop.node.args[0] != NO_NODE else ""
    return occurs(_TESTS_A_ROLE, loop.text) or (walked.isidentifier() and is_named(walked, "messages"))


def _is_only_given(run: Within) -> bool:
    return not any(origin.change in (Change.STATE, Change.WINDOW) or origin.tag == Tag.OLD for origin in run.origins)


def _as_withdrawal(cause: Cause, draft: Draft) -> Cause:
    """A count or a flag that takes all the tools away does so once, since the model can then only answer."""
    sides = [side for choice in draft.within.choices if choice.place == cause.place for side in options_of(choice)]
    takes_all = draft.section == Section.TOOLS and any(map(is_none, sides)) and Items in map(type, sides)
    is_spent = takes_all and cause.trace[0].note == _MADE[Change.STATE]
    return cause._replace(cadence=Cadence.CONVERSATION) if is_spent else cause


class Judge:
    def __init__(self, drafts: list[Draft], timing: Timing) -> None:
        self.drafts = drafts
        self.timing = timing
        self._opens_alike = cache(_opens_alike)
        self._transcripts: dict[Place, bool] = {}  # by the place of each window
        self.one_offs: list[Place] = []
        self._selected: dict[Choice, list[Cause]] = {}
        for draft in drafts:
            if draft.section == Section.MESSAGES and draft.value and draft.message < drafts[-1].message:
                draft.history = draft.history or any(
                    map(timing.is_from_earlier_turn, timing.traced(draft.value, _A_LOOK))
                )
        turns = [at for at, draft in enumerate(drafts) if draft.history]
        self.first_turn = turns[0] if turns else None
        self._history = {origin.place for at in turns for within in drafts[at].runs for origin in within.origins}
        listed = [origin for at in turns if (value := drafts[at].value) for origin in timing.traced(value, _A_LOOK)]
        self.whole = [origin for origin in listed if not origin.change]  # the symbols that are the history
        self._stores = {origin.place for origin in listed if origin.change == Change.STATE}  # that it is loaded from
        timing.inner_loops = tool_loops(drafts[turns[0] :], timing) if turns else set()
        timing.home_of_the_turns = home_of_the_turns([drafts[at] for at in turns], timing)
        spoken = [draft for draft in drafts if draft.section == Section.MESSAGES and not draft.history]
        is_after_history = bool(spoken) and (not turns or spoken[-1].message > drafts[turns[0]].message)
        self.newest = spoken[-1].message if is_after_history else None
        last = (draft for draft in spoken if draft.message == self.newest)
        asked = [draft.value for draft in last if draft.value and draft.role not in body_keys("system-roles")]
        self._last_asked = asked[-1] if asked else None
        self._said = [origin for value in asked for origin in timing.traced(value, 4 * _A_LOOK)]
        self._question = [origin for origin in self._said if origin.change is None and origin.moment]
        self._asked_paths: dict[Place, set[tuple[str, ...]]] = {}
        for origin in self._question:
            if origin.tag != Tag.RETRIEVED:
                self._asked_paths.setdefault(origin.place, set()).add(origin.path)
        self._is_one_question = len({(asked.place, asked.path) for asked in self._question}) == 1

    def pieces(self) -> tuple[Piece, ...]:
        return tuple(starmap(self._piece, enumerate(self.drafts)))

    def _piece(self, at: int, draft: Draft) -> Piece:
        is_newest = draft.message == self.newest and draft.section == Section.MESSAGES
        causes = tuple(self._of_history(draft) if draft.history else self._of_text(draft, is_newest))
        if causes and self.first_turn is not None and at > self.first_turn and not draft.history:
            causes = tuple(cause for cause in causes if cause.change != Change.STATE)
        cadence = Cadence.CONSTANT
        for cause in causes:
            # A file that only its user edits is the same from one call to the next.
            if cause.change != Change.REREAD and (not cause.selects or self.first_turn is not None):
                cadence = max(cadence, cause.cadence)
        if draft.history:
            cadence = Cadence.CONVERSATION
        elif draft.texts is None and not cadence.changes:
            is_question = (
                is_newest and draft.value is self._last_asked and not draft.within.run and self._is_asked(draft)
            )
            cadence = Cadence.CALL if is_question else Cadence.UNKNOWN
        text = None if draft.texts is None else "".join(draft.texts)
        label = draft.value.label if draft.value else ""
        return Piece(
            draft.section, draft.block, text, draft.message, draft.role, cadence, causes, draft.marker, draft.history,
            is_newest, draft.media, label, draft.place,
        )  # fmt: skip

    def _is_asked(self, draft: Draft) -> bool:
        """Whether the last unknown text of the newest message comes from whoever makes this call."""
        origins = self.timing.traced(draft.value, _A_LOOK) if draft.value else ()
        return self.timing.send is None or any(self.timing.cadence(origin)[0] == Cadence.CALL for origin in origins)

    def _of_history(self, draft: Draft) -> Iterator[Cause]:
        first = next(one for one in self.drafts if one.history)
        for origin in dict.fromkeys(
            [*((self._windows() or self._saved_windows(draft)) if draft is first else ()), *draft.edits]
        ):
            assert origin.change is not None
            if not self.timing.is_every_turn(origin) or is_a_backstop(origin, self.timing.frames):
                self.one_offs.append(origin.place)
                continue
            if origin.change == Change.WINDOW and isinstance(origin.moment, Frame):
                cutters = (frame.function for frame in origin.moment.outwards() if frame.function)
                origin.moment.evaluator.on_the_way_to_a_window.update(cutters)
            trace = (Step(origin.place, _MADE[origin.change]),)
            yield Cause(
                origin.change, Cadence.CALL, origin.place, origin.label, trace, origin.assumption, keeps=origin.keeps
            )
        if draft is first and self.timing.is_sent:
            yield from self._of_conversion(draft)

    def _windows(self) -> list[Origin]:
        """The last few messages are a window if only the opening stands ahead of them, and not all the others."""
        runs = [run for draft in self.drafts for run in draft.runs]
        # Ahead of turns that are seen to be stored, a list that is only given is part of the opening.
        later = list(dropwhile(_is_only_given, runs))
        for run in later if later and has_state(later[0].origins) else runs:
            windows = [origin for origin in run.origins if origin.change == Change.WINDOW]
            if windows or not (run.times == Count.FEW and 0 < (run.limit or 0) <= _AN_OPENING):
                return windows
        return []

    def _saved_windows(self, history: Draft) -> list[Origin]:
        loaded = {kind.place for kind in history.kinds if isinstance(kind, Unknown) and kind.place}
        window = saved_window(self.timing.frames, loaded) if loaded else None
        return [window._replace(moment=None)] if window else []

    def _of_conversion(self, history: Draft) -> Iterator[Cause]:
        for message, within in zip(history.kinds, history.runs, strict=True):
            if message and within.run is history.runs[0].run:
                for origin in made_anew(message, within, self.timing):
                    assumption = "the same earlier messages are converted again for the next call"
                    causes = self.causes((origin._replace(assumption=assumption),), Within())
                    yield from (cause for cause in causes if cause.cadence == Cadence.CALL and not cause.selects)

    def _of_text(self, draft: Draft, is_newest: bool) -> list[Cause]:
        is_prefix = draft.section != Section.MESSAGES
        own = draft.within.origins
        if draft.value:
            own += self.timing.traced(draft.value, 20 * _A_LOOK if is_prefix else 2 * _A_LOOK)
        causes = self._of_origins(own, draft, is_newest) if own else []
        if causes and any(holds and is_seldom(test) for test, holds in tests_on(draft.within.way)):
            return [
                cause._replace(cadence=min(cause.cadence, Cadence.SLOW)) for cause in causes if cause.change in VOLATILE
            ]
        if (is_prefix and may_be_a_turn(draft.within)) or (causes and self._is_at_a_threshold(draft)):
            return [cause for cause in causes if cause.change not in (Change.STATE, Change.DATA)]
        if is_prefix and self.first_turn is not None and draft.within.choices and not any(role_tests(draft.within)):
            choices = (choice for choice in draft.within.choices if not self._is_of_the_turns(choice))
            told = {cause.trace[0].place for cause in causes}
            selecting = [cause for cause in self.selections(choices) if cause.trace[0].place not in told]
            causes += [_as_withdrawal(cause, draft) for cause in selecting]
            if not causes and self._is_an_added_tool(draft):
                causes += found_in_the_turns(draft.within.choices[-1], self.whole)
        return causes

    def _is_an_added_tool(self, draft: Draft) -> bool:
        """A lone stand-in, for a history with tool calls, changes no tools that were there before."""
        others = (one for one in self.drafts if draft.within.choices[-1] not in one.within.choices)
        return draft.section == Section.TOOLS and any(one.section == Section.TOOLS for one in others)

    def _is_of_the_turns(self, choice: Choice) -> bool:
        """Whether a choice is between lists that differ only in their turns, or is made while turns are converted."""
        test = branch_test(choice.key)
        passes = takewhile(lambda frame: frame.parent, test.frame.outwards()) if test else ()
        loops = (frame.at(frame.scope) for frame in passes if not self.timing.is_around_the_send(frame))
        return any(map(_walks_the_turns, loops)) or self._opens_alike(choice)

    def _of_origins(self, own: tuple[Origin, ...], draft: Draft, is_newest: bool) -> list[Cause]:
        if draft.section != Section.MESSAGES:
            is_tool = draft.section == Section.TOOLS
            own = () if has_tag(own, Tag.TURN) else tuple(o for o in own if not (is_tool and o.tag == Tag.USER))
        elif self.first_turn is not None:
            own = tuple(origin for origin in own if origin.tag != Tag.REPLY and origin.place not in self._stores)
            # A count of the turns that were cut goes with that cut.
            own = tuple(origin for origin in own if origin in draft.within.origins or not self._is_a_new_turn(origin))
        if draft.value and _ONE_OF_A_FEW.search(draft.value.label):
            own = tuple(origin for origin in own if origin.change != Change.DATA)
        growth = [origin for origin in draft.within.origins if origin.change == Change.STATE]
        if growth and draft.within.has(Tag.POSITION):  # in a flattened text, it may be another part that grows
            growth = [origin for origin in growth if self.timing.cadence(origin)[0] == Cadence.CALL]
        if growth:
            # What was added to a growing text stays as it was then.
            own = tuple(origin for origin in own if origin.change not in (*VOLATILE, Change.DATA))
        if growth and draft.section == Section.MESSAGES:
            own = tuple(origin for origin in own if origin.change != Change.COMPLETION_ORDER)
        return list(self.causes(own, draft.within, is_newest))

    def _is_own(self, origin: Origin) -> bool:
        """Whether an origin is the growth of the history itself."""
        return origin.place in self._history

    def _is_a_new_turn(self, origin: Origin) -> bool:
        return origin.change == Change.STATE and (self._is_own(origin) or mentions(origin.label, "messages"))

    def _is_at_a_threshold(self, draft: Draft) -> bool:
        """Text that is there only once the history has some length, such as a summary of its start."""
        if self.timing.builds_a_compaction:
            return True
        choices = draft.within.choices if self._history else ()
        return any(self._is_own(origin) for choice in choices for origin in choice.origins)

    def causes(self, origins: Iterable[Origin], within: Within, is_newest: bool = False) -> Iterator[Cause]:
        for origin in origins:
            if origin.tag in _SILENT_TAGS or (origin.assumption and self._is_a_new_turn(origin)):
                continue
            change, assumption = (origin.change, None) if origin.change else self._as_data(origin, is_newest)
            # A loop around the send has a counter of its own. Any other only numbers the parts of one prompt.
            if change is None or (change == Change.COUNTER and origin.tag == Tag.POSITION):
                continue
            if change == Change.DATA and _ASKS_FOR_A_SETTING.match(origin.label):
                continue
            cadence, doubt = self.timing.cadence(origin)
            is_stored = change == Change.STATE and not self.timing.is_from_this_turn(origin)
            if is_stored and any(map(self.timing.is_ahead_of_the_conversation, within.fixed_in)):
                continue  # the prompt keeps what it was given then
            if origin.tag == Tag.USER and self.first_turn is not None and not is_newest:
                cadence = min(cadence, Cadence.CONVERSATION)
            if (change in (Change.STATE, Change.REREAD) or origin.tag == Tag.REPLY) and cadence != Cadence.CALL:
                continue
            if assumption and origin.tag == Tag.NONE and cadence < Cadence.CALL:
                continue  # what is only guessed to be data, and lasts a conversation, is as a rule a setting
            if cadence.changes or change == Change.KEY_ORDER:
                yield self._cause(origin, change, cadence, assumption or doubt, within)

    def _cause(self, origin: Origin, change: Change, cadence: Cadence, assumption: str | None, within: Within) -> Cause:
        made = Step(origin.place, _MADE.get(change, "the order is taken here"))
        before = origin.via if change in (*ORDERS, Change.KEY_ORDER) else ()
        trace = (*before, made, *(() if before else origin.via), *reversed(within.trail))
        is_data = change in (Change.DATA, Change.STATE) or (change == Change.COUNTER and bool(within.trail))
        place = within.trail[-1].place if is_data and within.trail else origin.place
        grows = (
            origin in within.origins if change == Change.STATE else change == Change.WINDOW and self._is_said(origin)
        )
        selects = origin.tag == Tag.CONTROL
        return Cause(change, cadence, place, origin.label, trace, assumption, origin.edit, grows, selects)

    def _is_said(self, window: Origin) -> bool:
        """Whether a window is on a transcript: a text that holds what the model answered to this very send."""
        if window.place not in self._transcripts:
            self._transcripts[window.place] = self.timing.is_sent and self._holds_a_reply(window)
        return self._transcripts[window.place]

    def _holds_a_reply(self, window: Origin) -> bool:
        calls = {step.place for step in self.timing.route} | ({self.timing.send.place} if self.timing.send else set())
        inside = (draft.value for draft in self.drafts if draft.value and window in draft.within.origins)
        origins = (origin for value in inside for origin in self.timing.traced(value, _A_LOOK))
        return any(origin.tag == Tag.REPLY and origin.place in calls for origin in origins)

    def _as_data(self, origin: Origin, is_newest: bool) -> tuple[Change | None, str | None]:
        """A symbol is request data if the newest message or the history shows it to be."""
        if origin.tag == Tag.REPLY:
            return (Change.STATE if self.first_turn is not None else Change.DATA), None
        if origin.moment is None or origin.tag in (Tag.PASS, Tag.POSITION) or opens_with(origin.label, "limit"):
            return None, None
        if self.first_turn is not None and self.timing.is_given_to_a_tool(origin):
            return Change.STATE, None
        is_searched = origin.tag == Tag.RETRIEVED
        asked = self._asked_paths.get(origin.place, ())
        is_asked = any(origin.path[: len(path)] == path or (is_searched and not origin.path) for path in asked)
        # All of a request may be made from one list of messages, of which only the last is new.
        is_any_message = mentions(origin.label, "messages") and _LAST_MESSAGE not in origin.path
        may_be_new = self._is_one_question and not is_any_message and not ends_with(origin.label, "fixed-table")
        if is_asked and (is_searched or (may_be_new and not is_newest)):
            return Change.DATA, f"`{origin.label}` differs from call to call, since the newest message is made from it"
        if is_searched and not is_newest and _is_named_as_said(origin):
            return Change.DATA, f"`{origin.label}`, which the search is made with, differs from call to call"
        for whole in self.whole:
            if origin.place == whole.place and (is_searched or _follows_the_turns(origin, whole)):
                return Change.DATA, f"`{origin.label}` is the conversation, and so differs from call to call"
        return None, None

    def selections(self, choices: Iterable[Choice]) -> Iterator[Cause]:
        """What makes a test between fixed alternatives go another way from one turn to the next."""
        for choice in choices:
            if choice not in self._selected:
                self._selected[choice] = list(self._selecting(choice))
            yield from self._selected[choice]

    def _selecting(self, choice: Choice) -> Iterator[Cause]:
        test = branch_test(choice.key)
        if test and mentions(_name_tested(test), "messages", "question"):
            return  # it only asks whether a question was given
        if is_seldom(test):
            return
        ends_a_pass = test is not None and test.frame.parent and test.frame.at(test.node.scope).place == choice.place
        for origin in choice.origins if choice.place else ():
            if (
                self._is_own(origin)
                or (origin.assumption and not _is_read_live(origin))
                or (ends_a_pass and origin.change == Change.DATA)  # what the user typed was a command
                or LENGTH in origin.path
                or (test and not origin.change and not origin.path and origin.label in test.text.split(" and "))
                or _is_any_store(origin, choice)
                or ends_with(origin.label, "ready", "end-of-life")
                or origin.change not in (None, Change.DATA, Change.STATE, Change.COUNTER)
            ):
                continue
            for cause in self.causes((origin,), Within(moments=(test.frame,) if test else ())):
                if cause.cadence == Cadence.CALL and choice.place:
                    is_once = cause.change == Change.COUNTER and not _takes_turns(choice)
                    cadence = Cadence.CONVERSATION if is_once else Cadence.CALL
                    trace = (*cause.trace, Step(choice.place, "it decides this"))
                    yield Cause(Change.STATE, cadence, choice.place, cause.label, trace, cause.assumption, selects=True)

    def of_setting(self, value: Value | None) -> list[Cause]:
        """What changes a value that is no part of the text, such as the model."""
        if value is None or type(value) is Const:
            return []
        if isinstance(value, Record):
            return [cause for key in value.fields for cause in self.of_setting(value.get(key))]
        if isinstance(value, Choice):
            return [
                *self.selections([value]),
                *(cause for option in value.options for cause in self.of_setting(option)),
            ]
        # A settings file that the program can save is changed by its user, not by a turn.
        written = [origin for origin in origins_of(value) if origin.tag in (Tag.STORED, Tag.PASS, Tag.REPLY)]
        drawn = [origin for origin in origins_of(value) if origin.change == Change.RANDOM and "choice" in origin.label]
        written += [origin._replace(change=Change.STATE) for origin in drawn if not origin.via]
        return [cause for cause in self.causes(written, Within()) if cause.change == Change.STATE]

    def of_key(self, value: Value) -> Iterator[Cause]:
        """What makes a cache key new on each call. One of a few shards spreads the load, as providers advise."""
        parts = leaves(value.parts) if isinstance(value, Text) else (value,)
        for origin in origins_of(*(part for part in parts if getattr(part, "shape", "") != BUCKET)):
            if "head" in origin.path and mentions(origin.label, "messages"):
                continue  # a conversation's opening stays as it is
            is_whole = any(origin.place == whole.place and len(origin.path) <= len(whole.path) for whole in self.whole)
            is_whole |= self.first_turn is not None and mentions(origin.label, "messages")
            is_whole &= origin.change is None and set(origin.path) <= {"*"}
            if is_whole or (origin.change is None and any(_same_symbol(origin, asked) for asked in self._question)):
                origin = origin._replace(change=Change.DATA, assumption=f"`{origin.label}` differs from call to call")
            elif origin.change == Change.DATA and not self._is_spoken(origin):
                continue
            is_new = self.first_turn is None and self.timing.is_made_for_one_send(origin)
            for cause in self.causes((origin,), Within()):
                if (cause.cadence == Cadence.CALL or is_new) and not cause.selects:
                    yield cause._replace(cadence=Cadence.CALL)

    def _is_spoken(self, origin: Origin) -> bool:
        """Request data may be a user's id. It is new on each call only if it is what the user said."""
        return any(_same_symbol(origin, asked) for asked in self._said)
