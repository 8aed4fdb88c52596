"""Messages that are put together only to be measured, and so are no prompt."""

from cachelint.evaluate.callers import Callers
from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import Function, called_in
from cachelint.evaluate.spots import Definition
from cachelint.knowledge.names import opens_with
from cachelint.syntax.graph import RESULT, Graph, Op

MAX_CALLERS = 3
_PASS_IT_ON = ("append", "extend", "insert", "list")


def is_only_measured(made: Site) -> bool:
    function, graph = made.frame.function, made.frame.graph
    if function is None or not (_spells_a_measure(function.source) or _has_measuring_callers(function, made)):
        return False
    uses = _uses(graph, made.index)
    if RESULT in uses and _has_measuring_callers(function, made):
        uses = (uses - {RESULT}) | _uses_by_callers(function, made.evaluator.callers)
    return bool(uses - {"len"}) and all(map(_measures, uses))


def _measures(use: str) -> bool:
    return use == "len" or opens_with(use, "measuring")


def _spells_a_measure(code: str) -> bool:
    return any(opens_with(name, "measuring") for name in called_in(code))


def _has_measuring_callers(function: Function, made: Site) -> bool:
    """A look at their text, to save parsing them."""
    places = [] if function.closure or "return " not in function.source else made.evaluator.callers.mentions(function)
    homes = ((outline.code, outline.at(end)) for outline, end in places)
    return 0 < len(places) <= MAX_CALLERS and all(
        at and _spells_a_measure(code[at.start : at.end]) for code, at in homes
    )


def _uses_by_callers(function: Function, callers: Callers) -> set[str]:
    calls = callers.leading_to(Definition(function.scope.outline, function.statement))
    return {use for call in calls if (graph := callers.graph_of(call.definition)) for use in _uses(graph, call.node)}


def _uses(graph: Graph, start: int) -> set[str]:
    """The calls that take a node's value or anything that holds it, and the exits that it leaves by."""
    holders, uses = {start}, set()
    for _ in range(2):  # a loop carries a value back to an earlier node
        for index, node in enumerate(graph.nodes):
            if holders.isdisjoint(
                node.args[1:] if node.op == Op.BRANCH else node.args[:1] if node.op == Op.EFFECT else node.args
            ):
                continue
            name = graph.nodes[node.args[0]].data if node.op == Op.CALL else None
            if isinstance(name, str) and name not in _PASS_IT_ON:
                uses.add(name.rpartition(":")[2])
            else:
                holders.add(index)
    return uses | {name for name, index in graph.exits.items() if index in holders}
