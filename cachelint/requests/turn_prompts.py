"""Whether a system prompt that stands alone, with no send in sight, is made anew for each turn of a conversation."""

import re
from collections.abc import Iterator

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Function
from cachelint.evaluate.origins import has_state
from cachelint.evaluate.sequences import leaves
from cachelint.evaluate.windows import tests_in
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.names import mentions, opens_with
from cachelint.knowledge.sdks import body_keys
from cachelint.model.values import Group
from cachelint.requests.roles import role_of
from cachelint.syntax.graph import Op

_TAKES_A_MESSAGE = re.compile(r"[(,]\s*message\s*[:,)=]")
_STEPS = 300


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
        lists = list(_lists_added_after(call))
        if (is_asked and any(_is_named_as_a_history(one) for one in lists)) or any(map(_gains_replies, lists)):
            return True
    return False


def _lists_added_after(call: Site) -> Iterator[Site]:
    for node in call.frame.nodes[call.index :]:
        is_sum = node.op == Op.BINARY and node.data[0] == "+"
        if is_sum or node.op == Op.STAR or (node.op == Op.MUTATE and node.data[0] == "extend"):
            added = call.frame.at(node.args[-1])
            added = added.operand_site(0) if added.node.op == Op.USE else added
            yield from [added] if added.node.op in (Op.PARAMETER, Op.ATTR, Op.FREE, Op.CARRIED) else ()


def _is_named_as_a_history(added: Site) -> bool:
    name = added.node.data
    return isinstance(name, str) and name.endswith("history")


def _gains_replies(added: Site) -> bool:
    """Whether the program adds a model's turns to a list, whatever that is called."""
    value = added.evaluator.effort.glance(lambda: added.frame.value(added.index), _STEPS)
    runs = [run for run in getattr(value, "items", ()) if type(run) is Group and has_state(run.origins)]
    return any(role_of(message) in body_keys("reply-roles") for message in leaves(tuple(runs)))


def _runs_seldom(function: Function) -> bool:
    name = function.name
    return name in CONSTRUCTORS or opens_with(name, "set-up", "setter") or mentions(name, "compaction", "command")
