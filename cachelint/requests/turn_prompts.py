"""Whether a system prompt that stands alone, with no send in sight, is made anew for each turn of a conversation."""

import re

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Function
from cachelint.evaluate.windows import tests_in
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.names import mentions, opens_with
from cachelint.syntax.graph import Op

_TAKES_A_MESSAGE = re.compile(r"[(,]\s*message\s*[:,)=]")
_PASSES_A_HISTORY = re.compile(r"(?:\.extend\(|\+=? |\*)[\w.]*history\b")


def is_made_for_each_turn(prompt: Site) -> bool:
    """A caller that is given the user's message builds it, whatever the history holds, and then adds that history."""
    for frame in prompt.frame.outwards():
        call = frame.caller.at(frame.call) if frame.caller else None
        if call is None:
            continue
        function = call.frame.function
        if function is None or call.node.op != Op.CALL or _runs_seldom(function):
            return False
        if any(mentions(test.text, "messages") for test in tests_in(call.frame, call.node.data[1])):
            return False
        is_asked = mentions(function.header, "question") or _TAKES_A_MESSAGE.search(function.header)
        if is_asked and _PASSES_A_HISTORY.search(call.frame.code.snippet.text, call.node.end):
            return True
    return False


def _runs_seldom(function: Function) -> bool:
    name = function.name
    return name in CONSTRUCTORS or opens_with(name, "set-up", "setter") or mentions(name, "compaction", "command")
