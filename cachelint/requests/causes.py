"""Turns origins into causes, each with its cadence and its trace."""

import re
from collections.abc import Iterable, Iterator

from cachelint.evaluate.origins import ORDERS, STRUCTURAL
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Step
from cachelint.model.request import Cause
from cachelint.model.values import Origin, Tag
from cachelint.requests.turns import Turns
from cachelint.requests.walking import Within

_SILENT_TAGS = (*STRUCTURAL, Tag.TURN)
_ASKS_FOR_A_SETTING = re.compile(r"""[\w.]+\( ?(?:label=)?["'][^"']*system (?:prompt|message|instruction)""", re.I)
MADE = {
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


def causes_from(turns: Turns, origins: Iterable[Origin], within: Within, is_newest: bool = False) -> Iterator[Cause]:
    for origin in origins:
        if origin.tag in _SILENT_TAGS or (origin.assumption and turns.is_a_new_turn(origin)):
            continue
        change, assumption = (origin.change, None) if origin.change else turns.as_data(origin, is_newest)
        # A loop around the send has a counter of its own. Any other only numbers the parts of one prompt.
        if change is None or (change == Change.COUNTER and origin.tag == Tag.POSITION):
            continue
        if change == Change.DATA and _ASKS_FOR_A_SETTING.match(origin.label):
            continue
        cadence, doubt = turns.timing.cadence(origin)
        is_stored = change == Change.STATE and not turns.timing.is_from_this_turn(origin)
        if is_stored and any(map(turns.timing.is_ahead_of_the_conversation, within.fixed_in)):
            continue  # the prompt keeps what it was given then
        if origin.tag == Tag.USER and turns.first_turn is not None and not is_newest:
            cadence = min(cadence, Cadence.CONVERSATION)
        if (change in (Change.STATE, Change.REREAD) or origin.tag == Tag.REPLY) and cadence != Cadence.CALL:
            continue
        if assumption and origin.tag == Tag.NONE and cadence < Cadence.CALL:
            continue  # what is only guessed to be data, and lasts a conversation, is as a rule a setting
        if cadence.changes or change == Change.KEY_ORDER:
            yield _cause(turns, origin, change, cadence, assumption or doubt, within)


def _cause(
    turns: Turns, origin: Origin, change: Change, cadence: Cadence, assumption: str | None, within: Within
) -> Cause:
    made = Step(origin.place, MADE.get(change, "the order is taken here"))
    before = origin.via if change in (*ORDERS, Change.KEY_ORDER) else ()
    trace = (*before, made, *(() if before else origin.via), *reversed(within.trail))
    is_data = change in (Change.DATA, Change.STATE) or (change == Change.COUNTER and bool(within.trail))
    place = within.trail[-1].place if is_data and within.trail else origin.place
    grows = origin in within.origins if change == Change.STATE else change == Change.WINDOW and turns.is_said(origin)
    selects = origin.tag == Tag.CONTROL
    return Cause(change, cadence, place, origin.label, trace, assumption, origin.edit, grows, selects)
