"""Tells a loop that runs tools within one turn from the loop that is the whole conversation."""

import re
from itertools import takewhile

from cachelint.evaluate.frames import Frame
from cachelint.model.values import Tag
from cachelint.project.searches import occurs
from cachelint.requests.layout import Draft
from cachelint.requests.timing import Timing, waits_for_the_user
from cachelint.requests.walking import Within

_GROWS_ITS_OWN = re.compile(r"(?<!\w\.)\b\w*messages(?:\.append|\.extend| \+=| = [\w.]+\(\s*messages)")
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


def _runs_tools(loop: Frame) -> bool:
    text = loop.at(loop.scope).text
    return occurs(_HANDLES_TOOL_CALLS, text) and not occurs(_GROWS_ITS_OWN, text) and not waits_for_the_user(loop)


def _passes_behind(run: Within) -> list[Frame]:
    return [one.moment for one in run.origins if one.tag == Tag.PASS and isinstance(one.moment, Frame)]
