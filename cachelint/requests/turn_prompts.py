"""Whether a system prompt that stands alone, with no send in sight, is made anew for each turn of a conversation."""

import re
from collections import deque
from itertools import islice

from cachelint.evaluate.callers import is_reached
from cachelint.evaluate.frames import Site
from cachelint.evaluate.guards import depends_on_the_history, lists_added_after
from cachelint.evaluate.objects import Function
from cachelint.evaluate.origins import has_state
from cachelint.evaluate.sequences import leaves
from cachelint.evaluate.spots import Route
from cachelint.evaluate.writers import CONSTRUCTORS
from cachelint.knowledge.names import ends_with, is_named, mentions, opens_with
from cachelint.knowledge.sdks import body_keys
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Cadence
from cachelint.model.values import Group, Record
from cachelint.project.searches import all_matches
from cachelint.requests.assembly import Submission
from cachelint.requests.roles import role_of
from cachelint.requests.schedules import called_name
from cachelint.requests.sends import conversation
from cachelint.syntax.commands import is_in_a_command
from cachelint.syntax.graph import Op

MAX_ROUTES = 8
MAX_CALLERS = 4
_STEPS = 300
_PARAMETER = re.compile(r"[(,]\s*(\w+)\s*(?=[:,)=])")
_APPEND = re.compile(r"""(?<!\w)(\w++)\.append\((\s*\{\s*["']role["'])?""")


def is_built_for_each_turn(route: Route, prompt: Site) -> bool:
    """By the signs of a caller on this route or a longer one. The prompt is not read again, so this is cheap."""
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
        if called_name(call) in spellings("threads"):
            break  # a job in the background has a conversation of its own
        if depends_on_the_history(call):
            break
        if is_in_a_command(call.frame.code.outline, call.frame.code.snippet.source_offset(call.node.start)):
            break
        calls.append(call)
    return calls


def _serves_a_turn(call: Site) -> bool:
    """Whether a caller is given earlier turns, adds one on each pass, or answers a user and has some at hand."""
    function = call.frame.function
    assert function is not None
    parameters = all_matches(_PARAMETER, function.header)
    if any(ends_with(name, "given-history") for name in parameters) or _adds_a_turn_on_each_pass(call):
        return True
    is_asked = mentions(function.header, "question") or any(is_named(name, "asked") for name in parameters)
    if (is_asked or mentions(function.source, "user-message")) and mentions(function.source, "earlier-turns"):
        return True
    return any(map(_gains_replies, lists_added_after(call)))


def _adds_a_turn_on_each_pass(call: Site) -> bool:
    loop = call.frame.at(call.frame.scope).text if call.frame.parent else ""
    appends = _APPEND.findall(loop) if loop.startswith(("while", "for _")) else ()
    return any(has_a_role or mentions(name, "messages") for name, has_a_role in appends)


def _gains_replies(added: Site) -> bool:
    """Whether the program adds a model's turns to a list, whatever that is called."""
    value = added.evaluator.effort.glance(lambda: added.frame.value(added.index), _STEPS)
    runs = [run for run in getattr(value, "items", ()) if type(run) is Group and has_state(run.origins)]
    return any(role_of(message) in body_keys("reply-roles") for message in leaves(tuple(runs)))


def _runs_seldom(function: Function) -> bool:
    name = function.name
    return name in CONSTRUCTORS or opens_with(name, "set-up", "setter") or mentions(name, "compaction", "command")
