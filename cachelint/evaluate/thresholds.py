"""Code that runs now and then, because it takes back what brought a count over its threshold."""

import re
from collections.abc import Hashable
from functools import cache

from cachelint.evaluate.constants import number
from cachelint.evaluate.frames import Frame, Site
from cachelint.project.outline import end_of_block
from cachelint.syntax.graph import Op

_HOUR = 3600
_MANY_TURNS = 10
_MEASURED = re.compile(r"(?:[\w.]+\(|.* - )?(?P<name>[\w.]+)\)?")
_CUTS = re.compile(r"(?<![\w.])(\w++\.[\w.]++)(?:\[:\])? = .*\1\[-|del (\w++\.[\w.]++)\[:")


def branch_test(key: Hashable) -> Site | None:
    """The test behind a choice, if a branch in the code made it."""
    frame, test = key if isinstance(key, tuple) and len(key) == 2 else (None, None)
    return frame.at(test) if isinstance(frame, Frame) and isinstance(test, int) else None


def is_seldom(test: Site | None) -> bool:
    """As in `if len(history) > 100: history = ...`, or `if time() - built > 3600: built = ...`."""
    if test is None or test.node.op != Op.COMPARE or test.node.data not in (">", ">="):
        return False
    measure = test.text.partition(" >")[0]
    found = _MEASURED.fullmatch(measure)
    if found is None or not _resets(found["name"], test):
        return False
    bound = number(test.operand(1))
    return (bound or 0) >= _HOUR if " - " in measure else bound is None or bound >= _MANY_TURNS


def _resets(name: str, test: Site) -> bool:
    text = test.frame.code.snippet.text
    line = text[text.rfind("\n", 0, test.node.start) + 1 : test.node.start]
    if line.strip() not in ("if", "elif"):
        return False
    block = text[test.node.end : end_of_block(text, test.node.end, len(line) - len(line.lstrip()))]
    return any(reset in block for reset in (f"{name} = ", f"{name}[:] = ", f"{name}.clear(", f"del {name}["))


@cache
def only_cuts_a_list(code: str) -> bool:
    """Whether a method cuts a list of its object and adds nothing to it. What else it stores goes with that cut."""
    found = _CUTS.search(code)
    return found is not None and f"{found[1] or found[2]}.append(" not in code
