"""Variables of a function as they are once the functions nested in it have edited them any number of times."""

from collections.abc import Callable

from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.merging import Growth, settle
from cachelint.evaluate.objects import Function
from cachelint.evaluate.tools import declares_a_tool, is_handed_out
from cachelint.model.cadence import Change
from cachelint.model.values import Count, Origin, Tag, Unknown, Value
from cachelint.syntax.graph import NO_NODE, Graph, Op, edit_behind


def aged_closure(function: Function, frame: Frame) -> Callable[[str], Value]:
    """The outer names of a nested function that is on the way to a send."""
    outer = frame.free
    return lambda name: _after_runs_of(function, name, outer(name))


def as_handlers_leave_it(value: Value, variable: Site) -> Value:
    """A variable in the loop around a send, where nested functions that edit it are handed out as tools."""
    frame, name = variable.frame, variable.node.data
    editors = [at for at, child in enumerate(frame.graph.children) if name in child.exits and _is_a_tool(child, frame)]
    for made in frame.sites(Op.FUNCTION) if editors else ():
        is_editor = made.node.scope == NO_NODE and made.node.data[0] in editors
        if is_editor and isinstance(function := frame.value(made.index), Function):
            value = _after_runs_of(function, name, value, frame.evaluator.site_of(frame.site, made.index))
    return value


def _is_a_tool(nested: Graph, frame: Frame) -> bool:
    decorators = " ".join("@" + name for name in nested.decorators)
    return declares_a_tool(decorators) or is_handed_out(nested.name, frame.code.snippet.text)


def _after_runs_of(function: Function, name: str, value: Value, site: int = 0) -> Value:
    """`site` sets the runs apart from the function around them, which makes its values less often."""
    assert function.parsed is not None
    code, graph = function.parsed
    if name not in graph.exits or isinstance(value, Unknown) or any(name == own for own, _ in graph.parameters):
        return value
    edit = graph.nodes[edit_behind(graph.nodes, graph.exits[name])]

    def run(before: Value) -> Value:
        again = function.scope.evaluator.root_frame(function, None, {name: before})
        if again is None:
            return before
        again.site = site or again.site
        return again.value(graph.exits[name])

    origin = Origin(Change.STATE, code.place(edit.start, edit.end), name, function, tag=Tag.STORED)
    return settle(value, run, Growth(Count.MANY, (origin,)))
