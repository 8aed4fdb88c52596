"""Where many sends start together, with none going first."""

import re

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Function
from cachelint.knowledge.spellings import spellings
from cachelint.model.places import Step
from cachelint.requests.schedules import called_name, calls_in
from cachelint.syntax.graph import Op


def fan_out_around(send: Site) -> Step | None:
    """The launch of the send itself, or of a function on the way to it."""
    entered = ((inner.caller.at(inner.call), inner.function) for inner in send.frame.outwards() if inner.caller)
    for call, function in ((send, None), *entered):
        launches = calls_in(call.frame, spellings("fan-out")) if call.node.op == Op.CALL else ()
        for launch in launches:
            if _starts_many(launch, call) and (function or _is_handed_to(launch, call)):
                is_warm = _is_warm(call, function, min(launch.node.start, call.node.start))
                return None if is_warm else launch.step("they start together here")
    return None


def _starts_many(launch: Site, call: Site) -> bool:
    name = called_name(launch)
    if name.endswith("batch"):
        return launch.index == call.index and not call.evaluator.targets(call)  # a framework's model or chain
    if launch.index == call.index:
        return call.frame.parent is not None or (name.endswith("map") and "." in launch.operand_site(0).text)
    is_awaited = call.frame.code.snippet.text.endswith("await ", 0, call.node.start)
    return (
        call.frame.parent is not None
        and not is_awaited
        and name not in ("map", "wait")
        and launch.node.end >= call.node.end
    )


def _is_handed_to(launch: Site, send: Site) -> bool:
    """A send in a loop may be over by the time that the loop starts tools together."""
    if launch.node.start <= send.node.start:
        return True
    is_collected = bool(send.frame.graph_index.takers(send.index, Op.MUTATE))
    return is_collected and launch.node.scope != send.node.scope


def _is_warm(call: Site, function: Function | None, first: int) -> bool:
    """Whether the same function, or any send, is run ahead of an offset."""
    code, sends = call.frame.code, call.evaluator.sdks.called
    if call.frame.function is None:
        ahead = code.outline.code[: code.snippet.source_offset(first)]
        if function is None:
            return sends.search(ahead) is not None
        return (
            re.search(rf"(?m)^(?!(?:async )?def )\S.*?(?<=\W){function.name}\(|^{function.name}\(", ahead) is not None
        )
    if function and any(one.node.end <= first for one in calls_in(call.frame, (function.name,))):
        return True
    return not (function and function.closure) and sends.search(code.snippet.text, 0, first) is not None
