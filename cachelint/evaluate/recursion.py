"""Tool loops that are written as a function which calls itself with a longer conversation."""

from cachelint.evaluate.frames import Site
from cachelint.evaluate.merging import Growth, is_spliced, settle
from cachelint.evaluate.origins import capped
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Count, Items, Origin, Tag, Value
from cachelint.syntax.graph import NO_NODE, Op


def as_its_own_calls_pass_it(given: Items, parameter: Site, position: int | None) -> Value:
    """A list that a function on the way to a send is given, once that has called itself any number of times."""
    frame, function = parameter.frame, parameter.frame.function
    if function is None or function.closure or position is None:
        return given
    calls = map(frame.at, frame.graph_index.calls.get(function.name, ()))
    call = next((one for one in calls if one.node.scope == NO_NODE and _calls_itself(one)), None)
    if call is None:
        return given
    has_receiver = call.operand_site(0).node.op == Op.ATTR

    def step(before: Value) -> Value:
        again = frame.evaluator.root_frame(function, None)
        assert again is not None
        again.arguments, again.memo[parameter.index] = frame.arguments, before
        arguments = frame.evaluator.arguments(again, call.node.args[1:], call.node.data[0])
        return arguments.get(position - has_receiver, parameter.node.data) or before

    growth = Growth(Count.MANY, (Origin(Change.STATE, call.place, parameter.node.data, function, tag=Tag.STORED),))
    grown = settle(given, step, growth)
    if not (isinstance(grown, Items) and any(map(is_spliced, grown.items[len(given.items) :]))):
        return given
    return Items((*(capped(one, Cadence.CONVERSATION) for one in given.items), *grown.items[len(given.items) :]))


def _calls_itself(call: Site) -> bool:
    function = call.frame.function
    return function is not None and call.text.startswith(f"{'self.' if function.owner else ''}{function.name}(")
