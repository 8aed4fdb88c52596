"""Tells a loop that runs tools within one turn from the loop that is the whole conversation."""

import re
from itertools import takewhile

from cachelint.evaluate.frames import Frame
from cachelint.model.places import Place
from cachelint.model.values import Tag
from cachelint.project.searches import occurs
from cachelint.requests.layout import Draft
from cachelint.requests.timing import Timing, waits_for_the_user
from cachelint.requests.walking import Within
from cachelint.syntax.graph import Op

_GROWS_ITS_OWN = re.compile(r"(?<!\w\.)\b\w*messages(?:\.append|\.extend| \+=| = [\w.]+\(\s*messages)")
_COUNTS_STEPS = re.compile(r"(?:while |for \w+ in range\()(?![^\n]*len\()")
_HANDLES_TOOL_CALLS = re.compile(r"tool_(?:use|calls)")


def tool_loops(turns: list[Draft], timing: Timing) -> set[int]:
    """The loops that add to a conversation behind a question, or behind earlier turns that came from outside."""
    opening = len(list(takewhile(lambda draft: draft.history, turns)))
    passes = [pass_ for draft in turns[opening:] for run in draft.runs for pass_ in _passes_behind(run)]
    first = turns[0].runs
    if first and not _passes_behind(first[0]):
        passes += [pass_ for run in first[1:] for pass_ in _passes_behind(run) if not waits_for_the_user(pass_)]
    if not passes and not any(_passes_behind(run) or run.has(Tag.STORED) for run in first):
        # The turns are loaded anew for each step, so they outlast the loop.
        passes = [loop for loop in timing.loops[:1] if _runs_tools(loop)]
    return {pass_.site for pass_ in passes}


def home_of_the_turns(turns: list[Draft], timing: Timing) -> Frame | None:
    """The frame around the send in which a loop, now over, made all the turns. Each run of it is a conversation."""
    runs = [run.origins for draft in turns for run in draft.runs]
    if not runs or any(one.change for origins in runs for one in origins):
        return None
    makers = [[one.place for one in origins if one.tag == Tag.LOOP] for origins in runs]
    for frame in timing.frames if all(makers) else ():
        for loop in () if frame.parent else _loops_of_steps(frame):
            if all(any(map(loop.holds, places)) for places in makers):
                return frame
    return None


def _loops_of_steps(frame: Frame) -> list[Place]:
    """Any other loop walks a list, and may only be converting turns that were made elsewhere."""
    loops = frame.sites(Op.LOOP)
    return [loop.place for loop in loops if _COUNTS_STEPS.match(loop.text)]


def _runs_tools(loop: Frame) -> bool:
    text = loop.at(loop.scope).text
    return occurs(_HANDLES_TOOL_CALLS, text) and not occurs(_GROWS_ITS_OWN, text) and not waits_for_the_user(loop)


def _passes_behind(run: Within) -> list[Frame]:
    return [one.moment for one in run.origins if one.tag == Tag.PASS and isinstance(one.moment, Frame)]
