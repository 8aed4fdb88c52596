"""Calls that search a store, and so give other text for each question."""

from collections.abc import Callable

from cachelint.evaluate.frames import Site
from cachelint.evaluate.objects import options_of
from cachelint.evaluate.origins import guessed, origins_of
from cachelint.knowledge.names import ends_with, is_named, mentions
from cachelint.model.cadence import Change
from cachelint.model.values import Origin, Tag, Unknown, Value
from cachelint.syntax.graph import Op

_WORKED_OUT = (Op.CALL, Op.INDEX, Op.ATTR, Op.BRANCH, Op.AFTER, Op.TYPED, Op.OR)


def asks_a_store(call: Site) -> bool:
    """Whether a memory or a retriever is asked for what goes with the user's question."""
    method = call.operand_site(0)
    if is_named(method.node.data, "run"):
        is_named_so = ends_with(method.operand_site(0).text.partition("(")[0], "retriever")
        return is_named_so or any(map(is_a_retriever, options_of(method.operand(0))))
    if not ends_with(method.node.data, "look-up"):
        return False
    return mentions(method.text, "store") and _names_a_question(call)


def is_a_retriever(value: Value) -> bool:
    """Whether a library's class, or the call that made it, says so. Its variable may have any name."""
    made_by = f"{getattr(value, 'label', '').partition('(')[0]} {getattr(value, 'name', '')}"
    return isinstance(value, Unknown) and mentions(made_by, "retriever")


def found_with(inputs: list[Value], call: Site) -> Callable[[], tuple[Origin, ...]]:
    """The origins of what a search finds. Its arguments are the inputs but for the first."""
    passed_on = guessed(call, inputs, Tag.RETRIEVED)

    def trace() -> tuple[Origin, ...]:
        origins = passed_on()
        is_known = any(origin.change == Change.DATA for origin in origins)
        query = None if is_known or call.node.op != Op.CALL else _fresh_query(call)
        if query is None:
            return origins
        assumption = f"`{query.label}`, which the search is made with, differs from call to call"
        step = call.step("it passes through this call")
        return (*origins, query.origin(Change.DATA)._replace(assumption=assumption, via=(step,)))

    return trace


def _names_a_question(call: Site) -> bool:
    return mentions(call.text[len(call.operand_site(0).text) :], "question")


def _fresh_query(call: Site) -> Site | None:
    """A question that is worked out as often as the search is made. A parameter or a kept one has its own cadence."""
    keywords = call.node.data[0]
    at = next((at for at, keyword in enumerate(keywords) if mentions(keyword, "question")), 0)
    if not keywords or not _names_a_question(call):
        return None
    query = call.operand_site(at + 1)
    if query.node.op not in _WORKED_OUT or query.node.scope != call.node.scope or query.text.startswith("self."):
        return None
    is_from_outside = any(origin.change is None and origin.moment for origin in origins_of(call.operand(at + 1)))
    return query if is_from_outside else None
