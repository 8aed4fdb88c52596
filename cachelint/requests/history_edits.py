"""The causes for which earlier turns are not sent again as they were: cuts, edits and conversions."""

from collections.abc import Iterator
from itertools import dropwhile, islice

from cachelint.evaluate.frames import Frame
from cachelint.evaluate.kept_lists import window_in_its_table
from cachelint.evaluate.origins import has_state
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place, Step
from cachelint.model.request import Cause
from cachelint.model.values import Count, Origin, Tag, Unknown
from cachelint.requests.backstops import is_a_backstop
from cachelint.requests.causes import MADE, causes_from
from cachelint.requests.conversions import CONVERTED_AGAIN, made_anew
from cachelint.requests.layout import Draft
from cachelint.requests.saved_windows import saved_window
from cachelint.requests.turns import Turns
from cachelint.requests.walking import Within

_AN_OPENING = 4  # messages


def edits_of(turns: Turns, draft: Draft, one_offs: list[Place]) -> Iterator[Cause]:
    """Those that no turn repeats are added to `one_offs` instead."""
    first = next(one for one in turns.drafts if one.history)
    for origin in dict.fromkeys(
        [*((_windows(turns) or _saved_windows(turns, draft)) if draft is first else ()), *draft.edits]
    ):
        assert origin.change is not None
        if not turns.timing.is_every_turn(origin) or is_a_backstop(origin, turns.timing.frames):
            one_offs.append(origin.place)
            continue
        if origin.change == Change.WINDOW and isinstance(origin.moment, Frame):
            cutters = (frame.function for frame in origin.moment.outwards() if frame.function)
            origin.moment.evaluator.on_the_way_to_a_window.update(cutters)
        trace = (Step(origin.place, MADE[origin.change]),)
        yield Cause(
            origin.change, Cadence.CALL, origin.place, origin.label, trace, origin.assumption, keeps=origin.keeps
        )
    if draft is first and turns.timing.is_sent:
        yield from _of_conversion(turns, draft)


def _windows(turns: Turns) -> list[Origin]:
    """The last few messages are a window if only the opening stands ahead of them, and not all the others."""
    runs = [run for draft in turns.drafts for run in draft.runs]
    # Ahead of turns that are seen to be stored, a list that is only given is part of the opening.
    later = list(dropwhile(_is_only_given, runs))
    for run in later if later and has_state(later[0].origins) else runs:
        windows = [origin for origin in run.origins if origin.change == Change.WINDOW]
        if windows or not (run.times == Count.FEW and 0 < (run.limit or 0) <= _AN_OPENING):
            return windows
    return []


def _saved_windows(turns: Turns, history: Draft) -> list[Origin]:
    loaded = {kind.place for kind in history.kinds if isinstance(kind, Unknown) and kind.place}
    window = saved_window(turns.timing.frames, loaded) if loaded else None
    if window or turns.timing.send is None:
        return [window._replace(moment=None)] if window else []
    in_tables = (window_in_its_table(place, turns.timing.send.evaluator) for place in sorted(loaded))
    return list(islice(filter(None, in_tables), 1))


def _of_conversion(turns: Turns, history: Draft) -> Iterator[Cause]:
    for message, within in zip(history.kinds, history.runs, strict=True):
        if message and within.run is history.runs[0].run:
            for origin in made_anew(message, within, turns.timing):
                causes = causes_from(turns, (origin._replace(assumption=CONVERTED_AGAIN),), Within())
                yield from (cause for cause in causes if cause.cadence == Cadence.CALL and not cause.selects)


def _is_only_given(run: Within) -> bool:
    return not any(origin.change in (Change.STATE, Change.WINDOW) or origin.tag == Tag.OLD for origin in run.origins)
