"""The time between calls, where a pause in a loop or a scheduler shows it."""

import re
from collections.abc import Collection, Sequence
from functools import cache

from cachelint.evaluate.calls import arguments_at, enter, targets
from cachelint.evaluate.constants import number
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.objects import Function
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.running_loops import running_pass
from cachelint.knowledge.data import load
from cachelint.knowledge.names import mentions
from cachelint.knowledge.spellings import any_spelling
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.syntax.graph import NO_NODE, Op

Gap = tuple[float, Place]
_A_SHORT_FUNCTION = 400  # characters
_FIRST_STATEMENT = re.compile(r":\n([ \t]*)")


def calls_in(frame: Frame, names: Collection[str]) -> list[Site]:
    by_name = frame.graph_index.calls
    return [frame.at(index) for index in sorted(index for name in names for index in by_name.get(name, ()))]


def called_name(call: Site) -> str:
    function = call.operand_site(0).node
    return function.data.rpartition(":")[2] if isinstance(function.data, str) else ""


def pause_in(loop: Frame) -> Gap | None:
    """The pause that a loop makes on every pass."""
    for call in calls_in(loop, load("schedules.json")["pauses"]):
        if _is_usual(call) and (seconds := _seconds_in_a_pass(call, loop)):
            return seconds, call.place
    helpers = [name for name in loop.graph_index.calls if _may_pause(name, loop)] if loop.parent else []
    for call in calls_in(loop, helpers):
        if call.node.scope == loop.scope and _is_usual(call):
            for function, arguments, _ in targets(call)[:1]:
                if (frame := enter(call, function, arguments)) and (gap := pause_in(frame)):
                    return gap
    return _pause_between_elements(loop.at(loop.scope)) if loop.parent else None


def _seconds_in_a_pass(pause: Site, loop: Frame) -> float | None:
    """A long pause may be taken in slices, by an inner loop that always runs to its end."""
    scope, times = pause.node.scope, 1.0
    if scope != loop.scope:
        inner = loop.at(scope)
        if scope == NO_NODE or inner.node.scope != loop.scope or inner.node.args[2] != NO_NODE or inner.node.data[1]:
            return None
        times, pause = passes_of(inner), running_pass(loop, scope).at(pause.index)
    seconds = times and (number(arguments_at(pause).get(0, "delay", "secs", "timeout")) or _period_made_up(pause))
    return seconds * times if seconds else None


def _walked_by(loop: Site) -> Site:
    """The iterable of a `for`. A `while` stands for itself."""
    return loop if loop.node.args[0] == NO_NODE else loop.operand_site(0).operand_site(0)


def passes_of(loop: Site) -> float:
    """The `n` of a loop over `range(n)`, or 0."""
    walked = _walked_by(loop)
    is_range = walked.node.op == Op.CALL and len(walked.node.args) == 2 and called_name(walked) == "range"
    return (number(walked.operand(1)) or 0) if is_range else 0


def _period_made_up(pause: Site) -> float | None:
    """The period in `sleep(max(0, period - elapsed))`."""
    for rest in map(pause.frame.at, pause.node.args[1:]):
        if rest.node.op == Op.CALL and called_name(rest) == "max":
            return _period_made_up(rest)
        if rest.node.op == Op.BINARY and rest.node.data == "-":
            is_elapsed = any(origin.change == Change.CLOCK for origin in origins_of(rest.operand(1)))
            return number(rest.operand(0)) if is_elapsed else None
    return None


def _pause_between_elements(loop: Site) -> Gap | None:
    """The pause of a generator that the loop walks, if it is made for each element."""
    walked = _walked_by(loop)
    if walked.node.op != Op.CALL or not _may_pause(called_name(walked), loop.frame):
        return None
    for function, arguments, _ in targets(walked)[:1]:
        frame = enter(walked, function, arguments)
        nodes = frame.nodes if frame else []
        yields = [node for node in nodes if node.op == Op.MUTATE and node.data[2] == NO_NODE]
        scope = yields[0].scope if len(yields) == 1 and yields[0].data[0] == "append" else NO_NODE
        if frame and scope != NO_NODE and nodes[scope].scope == NO_NODE:
            return pause_in(running_pass(frame, scope))
    return None


def _may_pause(name: str, loop: Frame) -> bool:
    """Whether a function is named for waiting, or is a short one of the same file that does."""
    if mentions(name, "pause"):
        return True
    code = loop.code.outline.code
    opening = code[at : at + _A_SHORT_FUNCTION] if (at := code.find(f"def {name}(")) >= 0 else ""
    return any(f"{pause}(" in opening for pause in load("schedules.json")["pauses"])


def _is_usual(call: Site) -> bool:
    """Whether a call is made unless the pass has been left early."""
    if call.node.scope == NO_NODE:
        return bool(call.node.guard == NO_NODE)
    text = call.frame.code.snippet.text
    line = text[text.rfind("\n", 0, call.node.start) + 1 : call.node.start]
    body = _FIRST_STATEMENT.search(text, call.frame.nodes[call.node.scope].start)
    return call.node.guard == NO_NODE or (body is not None and len(line) - len(line.lstrip()) == len(body[1]))


def schedule_of(frames: Sequence[Frame]) -> Gap | None:
    """The period of a scheduler that is handed, or that decorates, one of these functions."""
    for frame in frames:
        if frame.function is None or frame.parent:
            continue
        start = frame.code.snippet.text.rfind("def ", 0, frame.graph.start)
        if frame.graph.decorators and (seconds := _period(frame.code.snippet.text[:start], frame)):
            return seconds, frame.code.place(frame.graph.start, frame.graph.start + len(frame.graph.name))
        call = frame.caller.at(frame.call) if frame.caller else None
        if call and call.node.op == Op.CALL and (seconds := _period(call.text, call.frame)):
            return seconds, call.place
        if gap := _own_timer(frame, frame.function.name) or _timetable_entry(frame, frame.function):
            return gap
    return None


def _own_timer(frame: Frame, name: str) -> Gap | None:
    """The delay after which a function has itself run again."""
    for call in calls_in(frame, load("schedules.json")["timers"]):
        is_own = len(call.node.args) > 2 and call.operand_site(2).node.data == name and call.node.guard == NO_NODE
        if is_own and (seconds := number(arguments_at(call).get(0))):
            return seconds, call.place
    return None


def _timetable_entry(frame: Frame, task: Function) -> Gap | None:
    """The period of a task that a timetable names in a string, as Celery's does."""
    if "task" not in task.decorators:
        return None
    entry = re.compile(rf"""["']task["']: ["'][\w.]*\b{task.name}["'][^{{}}]*""")
    for outline, _ in frame.evaluator.index.search(task.name, re.compile(any_spelling("timetables"))):
        if (found := entry.search(outline.text)) and (seconds := _period(found[0], frame)):
            return seconds, outline.place(*found.span())
    return None


def _period(text: str, frame: Frame) -> float | None:
    if (spelled := _spelled_period(text)) is None:
        return None
    written, seconds = spelled
    count = float(written) if written.replace(".", "", 1).isdecimal() else number(frame.free(written))
    return count * seconds if count else None


@cache
def _spelled_period(text: str) -> tuple[str, float] | None:
    """The count as it is written, and the seconds in its unit."""
    data = load("schedules.json")
    for pattern in data["periods"]:
        if found := re.search(pattern, text, re.S):
            unit = (found.groupdict().get("unit") or "second").removesuffix("s")
            return found.groupdict().get("count") or "1", data["seconds"][unit]
    return None
