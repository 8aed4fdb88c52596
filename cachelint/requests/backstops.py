"""Windows that never slide, because the history is compacted before it outgrows them."""

import re

from cachelint.evaluate.constants import number
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.window_sizes import ROOM_FOR_FIVE_TURNS
from cachelint.knowledge.names import word_pattern
from cachelint.model.values import Origin
from cachelint.project.searches import occurs
from cachelint.syntax.graph import Op

_CALLS_A_COMPACTION = re.compile(rf"{word_pattern('compaction')}\w*\(")
_A_SHORT_BLOCK = 400  # characters
_LENGTH = re.compile(r"len\([\w.]*?(\w+)\)( - )?")


def is_a_backstop(window: Origin, frames: list[Frame]) -> bool:
    """Whether the code around a send compacts the history when it has as many messages as the window keeps."""
    if window.keeps is None or window.keeps < 2 * ROOM_FOR_FIVE_TURNS:
        return False
    tests = (
        test
        for frame in frames
        if occurs(_CALLS_A_COMPACTION, frame.code.snippet.text)
        for test in frame.sites(Op.COMPARE)
        if test.node.data in (">", ">=") and test.node.scope == frame.scope
    )
    return any(
        _CALLS_A_COMPACTION.search(test.frame.code.snippet.text, test.node.end, test.node.end + _A_SHORT_BLOCK)
        and _falls_again(test.operand_site(0))
        and ROOM_FOR_FIVE_TURNS < (number(test.operand(1)) or 0) <= window.keeps
        for test in tests
    )


def _falls_again(count: Site) -> bool:
    """A compaction may only archive. The count must start at an offset, or be of a list that is seen to be cut."""
    length = _LENGTH.match(count.text)
    if length is None:
        return False
    cut = rf"\b{length[1]} = [\w.]*\b{length[1]}\[-"
    return length[2] is not None or re.search(cut, count.frame.code.outline.code) is not None
