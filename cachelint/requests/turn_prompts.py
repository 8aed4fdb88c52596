"""Whether a system prompt that stands alone, with no send in sight, is made anew for each turn of a conversation."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import islice

from cachelint.evaluate.callers import is_reached
from cachelint.evaluate.frames import Site
from cachelint.evaluate.guards import tests_in
from cachelint.evaluate.objects import Function
from cachelint.evaluate.origins import has_state
from cachelint.evaluate.sequences import leaves
from cachelint.evaluate.spots import Route
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.names import mentions, opens_with
from cachelint.knowledge.sdks import body_keys
from cachelint.model.cadence import Cadence
from cachelint.model.values import Group, Record
from cachelint.requests.assembly import Submission
from cachelint.requests.roles import role_of
from cachelint.requests.schedules import called_name
from cachelint.requests.sends import conversation
from cachelint.syntax.commands import is_in_a_command
from cachelint.syntax.graph import Op

MAX_ROUTES = 8
MAX_CALLERS = 4
_TAKES_A_MESSAGE = re.compile(r"[(,]\s*message\s*[:,)=]")
_STEPS = 300
_TAKES_A_HISTORY = re.compile(r"[(,]\s*\w*history\s*[:,)=]")
_ADDS_A_TURN = re.compile(r"(?:history|messages)\.append\(")
_HAS_EARLIER_TURNS = re.compile(r"history|session\b|conversation")


def is_made_for_each_turn(prompt: Site) -> bool:
    """A caller that is given the user's message builds it, whatever the history holds, and then adds that history."""
    return any(map(_then_passes_a_history, _calls_on_any_turn(prompt)))


def is_built_for_each_turn(route: Route, prompt: Site) -> bool:
    """The same by looser signs, on this route or a longer one. The prompt is not read again, so this is cheap."""
    callers = prompt.evaluator.callers
    pending = deque([route])
    for _ in range(MAX_ROUTES):
        if not pending:
            break
        route = pending.popleft()
        site = callers.site(route)
        calls = _calls_on_any_turn(site) if site else []
        if any(map(_serves_a_turn, calls)):
            return True
        if site and len(calls) == len(route) - 1:
            prompt.evaluator.effort.renew()
            pending += [(*route, spot) for spot in islice(callers.leading_to(route[-1].definition), MAX_CALLERS)]
    return False


def ahead_of_turns(submission: Submission, site: Site) -> Submission:
    body = submission.body
    fields = {**body.fields, "messages": conversation(body.get("messages"), site)}
    return submission._replace(body=Record(fields, body.place, body.places))


def _calls_on_any_turn(prompt: Site) -> list[Site]:
    """The calls around a prompt, as far out as nothing shows them to be made only now and then."""
    calls: list[Site] = []
    if prompt.frame.span < Cadence.CALL:
        return calls  # a constructor's prompt is for the object's own conversation, whoever makes the object
    for call in (frame.caller.at(frame.call) for frame in prompt.frame.outwards() if frame.caller):
        function = call.frame.function
        if function is None or call.node.op != Op.CALL or _runs_seldom(function) or not is_reached(call):
            break
        if called_name(call) == "Thread":
            break  # a job in the background has a conversation of its own
        if any(mentions(test.text, "messages") for test in tests_in(call.frame, call.node.guard)):
            break
        if is_in_a_command(call.frame.code.outline, call.frame.code.snippet.source_offset(call.node.start)):
            break
        calls.append(call)
    return calls


def _is_asked(call: Site) -> bool:
    header = call.frame.function.header if call.frame.function else ""
    return mentions(header, "question") or _TAKES_A_MESSAGE.search(header) is not None


def _then_passes_a_history(call: Site) -> bool:
    lists = list(_lists_added_after(call))
    return (_is_asked(call) and any(map(_is_named_as_a_history, lists))) or any(map(_gains_replies, lists))


def _serves_a_turn(call: Site) -> bool:
    function = call.frame.function
    assert function is not None
    loop = call.frame.at(call.frame.scope).text if call.frame.parent else ""
    if _TAKES_A_HISTORY.search(function.header) or (loop.startswith(("while", "for _")) and _ADDS_A_TURN.search(loop)):
        return True
    is_asked = _is_asked(call) or "user_message" in function.source
    return is_asked and _HAS_EARLIER_TURNS.search(function.source) is not None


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
