"""Turns the drafts of a layout into pieces, each with its causes and its cadence."""

import re
from itertools import starmap

from cachelint.evaluate.frames import Frame
from cachelint.evaluate.merging import is_spliced
from cachelint.evaluate.origins import VOLATILE, has_tag, origins_of
from cachelint.evaluate.sequences import items_of
from cachelint.evaluate.thresholds import is_seldom
from cachelint.knowledge.names import words_for
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place
from cachelint.model.request import Cause, Piece, Section
from cachelint.model.values import Origin, Tag
from cachelint.requests.causes import causes_from
from cachelint.requests.history_edits import edits_of
from cachelint.requests.late_tools import found_in_the_turns
from cachelint.requests.layout import Draft
from cachelint.requests.roles import may_be_a_turn, role_tests
from cachelint.requests.selections import Selections
from cachelint.requests.timing import Timing
from cachelint.requests.turns import A_LOOK, Turns
from cachelint.requests.variants import tests_on

MAX_FIXED_CHOICES = 8
_ONE_OF_A_FEW = re.compile(  # as a field of a row
    rf"""^[\w.\["'(]*(?<![a-z])(?:{"|".join(words_for("category"))})(?:["'\]]*|["'], "\w+"\))$"""
)


class Judge:
    def __init__(self, drafts: list[Draft], timing: Timing) -> None:
        self.drafts = drafts
        self.timing = timing
        self.turns = Turns(drafts, timing)
        self.selections = Selections(self.turns)
        self.one_offs: list[Place] = []

    def pieces(self) -> tuple[Piece, ...]:
        return tuple(starmap(self._piece, enumerate(self.drafts)))

    def _piece(self, at: int, draft: Draft) -> Piece:
        is_newest = draft.message == self.turns.newest and draft.section == Section.MESSAGES
        causes = tuple(edits_of(self.turns, draft, self.one_offs) if draft.history else self._of_text(draft, is_newest))
        if causes and self.turns.first_turn is not None and at > self.turns.first_turn and not draft.history:
            causes = tuple(cause for cause in causes if cause.change != Change.STATE)
        cadence = Cadence.CONSTANT
        for cause in causes:
            # A file that only its user edits is the same from one call to the next.
            if cause.change != Change.REREAD and (not cause.selects or self.turns.first_turn is not None):
                cadence = max(cadence, cause.cadence)
        if draft.history:
            cadence = Cadence.CONVERSATION
        elif draft.texts is None and not cadence.changes:
            is_question = (
                is_newest and draft.value is self.turns.last_asked and not draft.within.run and self._is_asked(draft)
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
        origins = self.timing.traced(draft.value, A_LOOK) if draft.value else ()
        return self.timing.send is None or any(self.timing.cadence(origin)[0] == Cadence.CALL for origin in origins)

    def _of_text(self, draft: Draft, is_newest: bool) -> list[Cause]:
        is_prefix = draft.section != Section.MESSAGES
        own = draft.within.origins
        if draft.value:
            own += self.timing.traced(draft.value, 20 * A_LOOK if is_prefix else 2 * A_LOOK)
        causes = self._of_origins(own, draft, is_newest) if own else []
        if causes and any(holds and is_seldom(test) for test, holds in tests_on(draft.within.way)):
            return [
                cause._replace(cadence=min(cause.cadence, Cadence.SLOW)) for cause in causes if cause.change in VOLATILE
            ]
        if (is_prefix and may_be_a_turn(draft.within)) or (causes and self._is_at_a_threshold(draft)):
            return [cause for cause in causes if cause.change not in (Change.STATE, Change.DATA)]
        if (
            is_prefix
            and self.turns.first_turn is not None
            and draft.within.choices
            and not any(role_tests(draft.within))
        ):
            causes += self.selections.of_draft(draft, {cause.trace[0].place for cause in causes})
            if not causes and self._is_an_added_tool(draft):
                causes += found_in_the_turns(draft.within.choices[-1], self.turns.whole)
        return causes

    def _is_an_added_tool(self, draft: Draft) -> bool:
        """A lone stand-in, for a history with tool calls, changes no tools that were there before."""
        others = (one for one in self.drafts if draft.within.choices[-1] not in one.within.choices)
        return draft.section == Section.TOOLS and any(one.section == Section.TOOLS for one in others)

    def _of_origins(self, own: tuple[Origin, ...], draft: Draft, is_newest: bool) -> list[Cause]:
        if draft.section != Section.MESSAGES:
            is_tool = draft.section == Section.TOOLS
            own = () if has_tag(own, Tag.TURN) else tuple(o for o in own if not (is_tool and o.tag == Tag.USER))
        elif self.turns.first_turn is not None:
            own = tuple(origin for origin in own if origin.tag != Tag.REPLY and origin.place not in self.turns.stores)
            # A count of the turns that were cut goes with that cut.
            own = tuple(
                origin for origin in own if origin in draft.within.origins or not self.turns.is_a_new_turn(origin)
            )
        if self.turns.first_turn is None:
            own = tuple(origin for origin in own if not self._comes_round_again(origin))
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
        return list(causes_from(self.turns, own, draft.within, is_newest))

    def _comes_round_again(self, origin: Origin) -> bool:
        """Whether it is one of a few fixed texts that a loop walks again for each input."""
        inner = origin.moment
        if origin.tag != Tag.PASS or origin.change != Change.DATA or inner not in self.timing.loops:
            return False
        if inner is self.timing.loops[-1] and not self.turns.is_asked_from_outside(origin):
            return False
        assert isinstance(inner, Frame)
        loop = inner.at(inner.scope)
        walked = items_of(loop.operand(0), loop)
        return len(walked) <= MAX_FIXED_CHOICES and not any(map(is_spliced, walked)) and not origins_of(*walked)

    def _is_at_a_threshold(self, draft: Draft) -> bool:
        """Text that is there only once the history has some length, such as a summary of its start."""
        return self.timing.builds_a_compaction or self.turns.decide_any(draft.within.choices)
