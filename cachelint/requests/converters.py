"""A marker that one module puts on a message, and that a converter near the send leaves out of the message it makes.

The way between the two is seldom followed, so the converter is tried on one such message.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from cachelint.evaluate.constants import literal
from cachelint.evaluate.evaluator import Evaluator
from cachelint.evaluate.frames import Site
from cachelint.evaluate.guards import tests_in
from cachelint.evaluate.objects import Arguments, Function, called_in, options_of
from cachelint.evaluate.sequences import leaves
from cachelint.knowledge.names import is_named, mentions
from cachelint.model.places import Place, Step
from cachelint.model.request import Request
from cachelint.model.values import ABSENT, Const, Items, Lazy, Record, Unknown, Value, force
from cachelint.project.outline import Outline
from cachelint.project.searches import occurs
from cachelint.requests.roles import names_of_messages
from cachelint.syntax.graph import Op

MAX_TRIED = 4
_FIELD = "cache_control"
_MARKS = re.compile(rf"""(?<!\w)(\w++)\[["']{_FIELD}["']\](?= = )""")
_TESTS_FOR_A_RESULT = re.compile(r"""== ["']tool["']""")
_FIRST_PARAMETER = re.compile(r"\(\s*(?:(?:self|cls),\s*)?(\w+)")
_CONTENT = re.compile(r"""\bcontent["')\]]*$""")
_CLAUDES_BLOCK = re.compile(r"""["']type["']: ["']tool_result["']""")


class _Marking(NamedTuple):
    store: Site
    role: str


def with_lost_markers(requests: list[Request], send: Site) -> list[Request]:
    """Adds a request for each marker that may be lost on the way to a send whose messages show none."""
    open_ones = (one for one in requests if one.sent and one.target.provider.needs_markers)
    request = next(open_ones, None)
    if request is None or any(one.markers or one.dropped for one in requests):
        return requests
    found = []
    for marking in islice(_markings(send.evaluator), MAX_TRIED):
        for converter in islice(_converters(request, send, marking), MAX_TRIED):
            if place := _rebuilt_without(marking, converter):
                steps = (marking.store.step("the message is marked here"), Step(place, "it is made anew here"))
                assumptions = (*request.assumptions, f"marked messages reach the send through `{converter.name}`")
                found.append(replace(request, dropped=steps, assumptions=assumptions))
    return [*requests, *found]


def _markings(evaluator: Evaluator) -> Iterator[_Marking]:
    """A module with a send of its own marks for that send."""
    index, callers = evaluator.index, evaluator.callers
    for outline in map(index.outline, index.files_matching(_FIELD, _MARKS)):
        for found in () if occurs(evaluator.sdks.called, outline.code) else _MARKS.finditer(outline.text):
            if not _is_of_a_message(outline, found):
                continue
            evaluator.effort.renew()
            spot = callers.spot_around(outline, found.end(), Op.SET_ITEM)
            if store := spot and callers.site((spot,)):
                yield _Marking(store, _role_marked(store))


def _is_of_a_message(outline: Outline, mark: re.Match[str]) -> bool:
    """A block is marked in the same way."""
    home = outline.at(mark.start())
    has_a_role = home is not None and mark[1] in names_of_messages(outline.text[home.start : home.end])
    return has_a_role or is_named(mark[1], "message")


def _role_marked(store: Site) -> str:
    """Only a tool's result, or a turn that is nothing but tool calls, has no block of text to hold a marker."""
    comparisons = [test for test in tests_in(store.frame, store.node.guard) if test.node.op == Op.COMPARE]
    is_for_no_content = any(_CONTENT.search(test.operand_site(0).text) for test in comparisons)
    return "assistant" if is_for_no_content else "tool"


def _converters(request: Request, send: Site, marking: _Marking) -> Iterator[Function]:
    """Those that the sending function calls and, for Claude's own format, those that make its blocks."""
    evaluator = send.evaluator
    markers = {function.name for function in evaluator.scope(marking.store.place.path).functions}
    beside = called_in(send.frame.code.snippet.text)
    index = evaluator.index
    for outline in map(
        index.outline, index.files_matching("tool", _TESTS_FOR_A_RESULT) if not markers & beside else ()
    ):
        homes = (outline.at(found.start()) for found in _TESTS_FOR_A_RESULT.finditer(outline.text))
        for statement in dict.fromkeys(home for home in homes if home and home.kind == "def"):
            makes_blocks = _CLAUDES_BLOCK.search(outline.text, statement.start, statement.end) is not None
            if statement.name in beside or (makes_blocks and request.api == "anthropic.messages"):
                function = evaluator.definition(outline, statement)
                if (
                    isinstance(function, Function)
                    and _takes_messages(function)
                    and not markers & called_in(outline.code)
                ):
                    yield function


def _takes_messages(function: Function) -> bool:
    first = _FIRST_PARAMETER.search(function.header)
    if first is None:
        return False
    walks = re.findall(rf"for (?:\w+, )?(\w+) in (?:enumerate\()?{first[1]}\b", function.source)
    return mentions(first[1], "messages") or not names_of_messages(function.unmasked).isdisjoint(walks)


def _rebuilt_without(marking: _Marking, converter: Function) -> Place | None:
    """Where the converter makes a message of a marked one, if it is sure to hold no marker."""
    site, evaluator = marking.store, marking.store.evaluator
    is_method = converter.owner is not None and "staticmethod" not in converter.decorators
    given = [evaluator.some_instance(converter.owner, site)] if is_method and converter.owner else []
    evaluator.effort.renew(is_vital=True)
    result = evaluator.call(
        converter, Arguments([*given, _round_of_a_tool(marking.role)], starred=[Lazy(Unknown)]), site, converter
    )
    parts = list(_parts(result))
    made = [part for part in parts if isinstance(part, Record) and "role" in part.fields and part.place]
    is_kept = any(isinstance(part, Record) and part.get(_FIELD) not in (None, ABSENT) for part in parts)
    own = [message for message in made if (literal(message.get("role")) == "assistant") == (marking.role != "tool")]
    return own[-1].place if own and not is_kept and not any(map(_may_hold_a_marker, own)) else None


def _round_of_a_tool(marked_role: str) -> Items:
    """A call and its result. A converter may throw out either if it stands alone."""
    function = Record({"name": Const("tool"), "arguments": Const("{}")})
    call = Record({"id": Const("1"), "type": Const("function"), "function": function})
    text = Record({"type": Const("text"), "text": Const("result")})
    turns: dict[str, dict[str, Value]] = {
        "assistant": {"content": Const(""), "tool_calls": Items((call,))},
        "tool": {"content": Items((text,)), "tool_call_id": Const("1")},
    }
    turns[marked_role][_FIELD] = Record({"type": Const("ephemeral")})
    return Items(tuple(Record({"role": Const(role), **fields}) for role, fields in turns.items()))


def _parts(value: Value, depth: int = 0) -> Iterator[Value]:
    for option in options_of(force(value)) if depth < 6 else ():
        yield option
        inner = leaves(option.items) if isinstance(option, Items) else ()
        content = option.get("content") if isinstance(option, Record) else None
        for part in (content,) if content else inner:
            yield from _parts(part, depth + 1)


def _may_hold_a_marker(message: Record) -> bool:
    return any(getattr(part, "lost", False) or getattr(part, "rest", ()) for part in _parts(message))
