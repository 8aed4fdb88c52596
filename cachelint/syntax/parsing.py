"""Gives the graph of a statement, parsing it only if no run has seen the same text."""

import re
from hashlib import blake2b
from itertools import accumulate
from typing import Protocol

from cachelint.model.places import BadFile
from cachelint.project.masking import mask
from cachelint.syntax.graph import Graph

# LibCST's parser recurses on the native stack and backtracks on nested brackets, so it is not handed more than this.
MAX_BRACKET_DEPTH = 40
MAX_CHAIN = 1000
_BRACKET = re.compile(r"[()\[\]{}]")
_LINK = re.compile(r"[-+*/%|&^.(\[]|\b(?:and|or|not|if|lambda|await)\b|~+|[,=\n)\]{}]")
_ELIF = re.compile(r"^([ \t]*)(elif|if)\b", re.M)


class GraphStore(Protocol):
    def load_graph(self, key: str) -> Graph | None: ...

    def save_graph(self, key: str, graph: Graph) -> None: ...


class Parser:
    def __init__(self, store: GraphStore | None) -> None:
        self._store = store
        self._graphs: dict[str, Graph] = {}

    def graph(self, text: str) -> Graph:
        graph = self._graphs.get(text)
        if graph is None:
            key = blake2b(text.encode("utf-8", "replace"), digest_size=16).hexdigest() if self._store else ""
            graph = self._store.load_graph(key) if self._store else None
            if graph is None:
                graph = parse(text)
                if self._store:
                    self._store.save_graph(key, graph)
            self._graphs[text] = graph
        return graph


def parse(text: str) -> Graph:
    from cachelint.syntax.lowering import lower_statement
    from cachelint.syntax.statements import read_statement

    if len(text) > 2 * MAX_BRACKET_DEPTH:
        _refuse_extremes(text)
    return lower_statement(read_statement(text), text)


def _refuse_extremes(text: str) -> None:
    if text.count("(") + text.count("[") + text.count("{") <= MAX_BRACKET_DEPTH and len(text) < 2 * MAX_CHAIN:
        return
    code = mask(text)
    depths = accumulate([1 if bracket in "([{" else -1 for bracket in _BRACKET.findall(code)])
    if max(depths, default=0) > MAX_BRACKET_DEPTH:
        raise BadFile(f"brackets are nested deeper than the limit of {MAX_BRACKET_DEPTH}", 1)
    if len(code) >= 2 * MAX_CHAIN and _longest_expression(code) > MAX_CHAIN:
        raise BadFile(f"an expression has more terms than the limit of {MAX_CHAIN}", 1)
    if code.count("elif") > MAX_CHAIN and _longest_elif_chain(code) > MAX_CHAIN:
        raise BadFile(f"an `if` has more branches than the limit of {MAX_CHAIN}", 1)


def _longest_expression(code: str) -> int:
    longest = 0
    operators, strings = [0], 0
    for link in _LINK.findall(code):
        if link[0] == "~":
            strings += 1
        elif link in "([{":
            operators[-1] += 1
            operators.append(0)
        elif link in ")]}":
            operators = operators[:-1] or [0]
        elif link in ",=" or (link == "\n" and len(operators) == 1):
            operators[-1] = strings = 0
        elif link != "\n":
            operators[-1] += 1
        longest = max(longest, operators[-1], strings)
    return longest


def _longest_elif_chain(code: str) -> int:
    longest = 0
    chains: dict[str, int] = {}
    for indent, word in _ELIF.findall(code):
        chains[indent] = chains.get(indent, 0) + 1 if word == "elif" else 0
        longest = max(longest, chains[indent])
    return longest
