"""Lists in a table or an object that outlives the call, such as one history for each session."""

import re
from collections.abc import Iterator

from cachelint.evaluate.effort import remembered
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import methods_of
from cachelint.evaluate.merging import is_spliced
from cachelint.evaluate.objects import Function
from cachelint.evaluate.spots import Definition, Spot
from cachelint.model.cadence import Change
from cachelint.model.values import Count, Group, Items, Origin, Unknown, Value
from cachelint.syntax.graph import Op

_TRIMS = ("$delete", "$splice", "pop", "popleft")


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


def _windows_through(getter: Function) -> tuple[Origin, ...]:
    taken = re.compile(rf"(\w+) = (?:self\.)?{getter.name}\(")
    for sibling in methods_of(getter.owner) if getter.owner else getter.scope.functions:
        name = found[1] if getter.name and (found := taken.search(sibling.source)) else None
        may_trim = name and re.search(rf"del {name}\[|{name}\.pop|{name}\[:\] = ", sibling.source)
        if may_trim and (window := next(_windows_in(sibling), None)):
            return (window,)
    return ()


def _windows_in(function: Function) -> Iterator[Origin]:
    evaluator = function.scope.evaluator
    definition = Definition(function.scope.outline, function.statement)
    graph = evaluator.callers.graph_of(definition)
    for at, node in enumerate(graph.nodes if graph else ()):
        is_trim = node.op == Op.MUTATE and node.data[0] in _TRIMS
        if is_trim and (trim := evaluator.callers.site((Spot(definition, at),))):
            groups = (one for one in getattr(trim.frame.value(at), "items", ()) if isinstance(one, Group))
            yield from (one for group in groups for one in group.origins if one.change == Change.WINDOW)
