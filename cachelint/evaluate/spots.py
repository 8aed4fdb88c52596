"""Names a node of a definition, apart from any frame that runs it."""

from typing import NamedTuple

from cachelint.project.outline import Outline, Statement


class Definition(NamedTuple):
    """A function or a plain statement, or a function nested in one, reached through these FUNCTION nodes."""

    outline: Outline
    statement: Statement
    nesting: tuple[int, ...] = ()


class Spot(NamedTuple):
    definition: Definition
    node: int


Route = tuple[Spot, ...]  # a node, then the calls that lead to it
