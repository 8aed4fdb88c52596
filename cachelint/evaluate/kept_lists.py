"""Lists in a table or an object that outlives the call, such as one history for each session."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from cachelint.evaluate.effort import remembered
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import methods_of
from cachelint.evaluate.merging import is_spliced
from cachelint.evaluate.objects import Function, options_of
from cachelint.evaluate.sequences import regrouped
from cachelint.evaluate.spots import Definition, Spot
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.model.values import Count, Group, Items, Lazy, Origin, Record, Unknown, Value, force
from cachelint.project.searches import occurs
from cachelint.project.sources import is_module
from cachelint.syntax.graph import Op
lazy from cachelint.evaluate.evaluator import Evaluator

_TRIMS = ("$delete", "$splice", "pop", "popleft")
_MAY_CUT = re.compile(r"del |\.pop|\[:\] = |\[-[^\]\n]+:\]")
_ENTRY = r"(?:\[|\.(?:get|setdefault)\()"
_FROM_A_TABLE = re.compile(rf"((?:self\.)?\w+){_ENTRY}\w")


def is_kept_table(table: Site) -> bool:
    """Whether it is a global or an attribute."""
    return table.node.op in (Op.FREE, Op.ATTR)


def is_kept(call: Site) -> bool:
    """Whether `table.get(...)` is called on such a table."""
    method = call.operand_site(0)
    return method.node.op == Op.ATTR and is_kept_table(method.operand_site(0))


def as_earlier_calls_leave_it(start: Items, call: Site) -> Items:
    """The list holds whatever they added, less what they trimmed through the function that hands it out."""
    getter = call.frame.function
    windows = remembered(call.evaluator.windows, getter, (), _windows_through, getter) if getter else ()
    added = Group((Unknown(label=call.label, place=call.place),), Count.FEW if windows else Count.MANY, windows)
    return Items((*start.items, added), start.kind, start.place)


def as_its_reader_leaves_it(value: Value, read: Site) -> Value:
    """A list in a long-lived object, which the function that reads it added to on its earlier runs."""
    function = read.frame.function
    if type(value) is not Items or function is None or read.frame.parent or any(map(is_spliced, value.items)):
        return value
    source, name = function.source, read.text
    starts_anew = any(reset in source for reset in (f"{name} = [", f"{name}.clear()"))
    if starts_anew or not any(f"{name}.{method}(" in source for method in ("append", "extend")):
        return value
    added = Group((Unknown(label=read.label, place=read.place),), Count.MANY)
    return Items((*value.items, added), value.kind, value.place)


def as_started_earlier(start: Value, store: Site) -> Value:
    """What is stored once under a new key, with the elements that earlier calls added to its lists."""
    earlier = Unknown(label=store.label, place=store.place)
    if isinstance(start, Record):
        fields = {key: Lazy(partial(_grown_if_empty, value, store)) for key, value in start.fields.items()}
        return Record(fields, start.place, start.places, start.rest, start.origins, start.same)
    if not isinstance(start, Items) or start.kind != "list":
        return start
    cap = start.items[0] if start.items else None
    if type(cap) is Group and cap.limit:
        return Items((regrouped(cap, (*cap.items, earlier)),), start.kind, start.place)
    return Items((*start.items, Group((earlier,), Count.MANY)), start.kind, start.place)


def _grown_if_empty(field: Value, store: Site) -> Value:
    value = force(field)
    return as_started_earlier(value, store) if isinstance(value, Items) and not value.items else value


def window_in_its_table(read: Place, evaluator: Evaluator) -> Origin | None:
    """The cause, if a list is read out of a table there, and a function beside the reader cuts that table's lists."""
    if not is_module(read.path):
        return None
    outline = evaluator.index.outline(read.path)
    found = _FROM_A_TABLE.match(outline.code, outline.offset(read.line, read.column))
    statement = outline.at(found.start()) if found else None
    reader = evaluator.definition(outline, statement) if statement and statement.kind == "def" else None
    if not (found and isinstance(reader, Function) and ("." in found[1] or reader.scope.module.has(found[1]))):
        return None
    return next(_windows_on(re.escape(found[1]) + _ENTRY, reader), None)


def _windows_through(getter: Function) -> tuple[Origin, ...]:
    return tuple(islice(_windows_on(rf"(?:self\.)?{getter.name}\(", getter), 1)) if getter.name else ()


def _windows_on(taken: str, reader: Function) -> Iterator[Origin]:
    """`taken` is a pattern for the code by which the functions beside the reader get hold of a list."""
    for sibling in methods_of(reader.owner) if reader.owner else reader.scope.functions:
        if occurs(_MAY_CUT, sibling.source) and re.search(taken, sibling.source):
            names = (rf"{name}\b" for name in re.findall(rf"\b(\w++) = {taken}", sibling.source))
            yield from _windows_in(sibling, re.compile(f"(?:del )?(?:{'|'.join((taken, *names))})"))


def _windows_in(function: Function, subject: re.Pattern[str]) -> Iterator[Origin]:
    callers = function.scope.evaluator.callers
    definition = Definition(function.scope.outline, function.statement)
    graph = callers.graph_of(definition)
    for at, node in enumerate(graph.nodes if graph else ()):
        is_store = node.op == Op.SET_ITEM and not node.data[0]
        is_edit = is_store or (node.op == Op.MUTATE and node.data[0] in _TRIMS)
        if is_edit and (edit := callers.site((Spot(definition, at),))) and subject.match(edit.text):
            left = edit.operand(2) if is_store else edit.frame.value(at)
            runs = (run for one in options_of(left) for run in getattr(one, "items", ()) if isinstance(run, Group))
            yield from (one for run in runs for one in run.origins if one.change == Change.WINDOW)
