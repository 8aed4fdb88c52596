"""Tasks or threads that run side by side and add to one shared list or dict, each when its wait is over."""

import re

from cachelint.evaluate.frames import Site
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Group, Origin, Value
from cachelint.project.outline import Outline
from cachelint.syntax.graph import NO_NODE, Op

# A coroutine that is made for each element, and is not awaited where it is made.
_IN_A_COMPREHENSION = re.compile(r"[(\[]\s*(?:self\.)?(\w+)\((?:[^()]|\([^()]*\))*+\)\)?\s+for ")
_IN_A_LOOP = re.compile(r"for [^\n]*:\n[^\n]*(?:append|create_task|ensure_future)\((?:self\.)?(\w+)\(")
_IN_A_POOL = re.compile(r"(?:\.submit\(|Thread\(target=)(?:self\.)?(\w+)\b(?![.(])")
_MAPPED = re.compile(r"\.map\((?:self\.)?(\w+),")


def as_tasks_finish(added: tuple[Value, ...], edit: Site) -> tuple[Value, ...]:
    """What an edit adds, with a cause if the order of such edits is a race."""
    origin = _race(edit)
    return (Group(added, origins=(origin,)),) if origin else added


def _race(edit: Site) -> Origin | None:
    function, code = edit.frame.function, edit.frame.code
    if function is None or code.statement is None:
        return None
    has_waited = code.snippet.text.find("await ", edit.frame.graph.start, edit.node.end) >= 0
    is_a_task = has_waited and function.name in code.outline.once(_started_together)
    if not ((is_a_task or function.name in code.outline.once(_run_in_threads)) and _is_shared(edit)):
        return None
    assumption = f"several runs of `{function.name}` overlap, and finish in another order each time"
    return edit.origin(Change.COMPLETION_ORDER, Cadence.PROCESS)._replace(assumption=assumption)


def _is_shared(edit: Site) -> bool:
    name = re.split(r"\W", edit.text, maxsplit=1)[0]
    if edit.node.op == Op.MUTATE and edit.node.data[2] == NO_NODE:
        return False  # a `yield`, or an element of a comprehension
    return name == "self" or any(free.node.data == name for free in edit.frame.sites(Op.FREE))


def _started_together(outline: Outline) -> set[str]:
    return {*_IN_A_COMPREHENSION.findall(outline.code), *_IN_A_LOOP.findall(outline.code)}


def _run_in_threads(outline: Outline) -> set[str]:
    """The functions that threads run, one for each element of something."""
    code = outline.code
    if "Thread" not in code:
        return set()
    starts = _IN_A_POOL.finditer(code)
    each = (one[1] for one in starts if "for " in _line_and_the_one_before(code, one.start()))
    return {*each, *_MAPPED.findall(code)}


def _line_and_the_one_before(code: str, at: int) -> str:
    ahead = [line for line in code[max(at - 400, 0) : at].split("\n") if line.strip(" #")]
    return " ".join(ahead[-2:]) + code[at : at + 200].partition("\n")[0]
