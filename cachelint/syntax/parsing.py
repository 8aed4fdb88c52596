"""Gives the graph of a statement, parsing it only if no run has seen the same text."""

import json
import re
from itertools import accumulate

from cachelint.model.places import BadFile
from cachelint.project.masking import mask
from cachelint.project.stamps import digest
from cachelint.syntax.graph import Graph, graph_from_json
from cachelint.syntax.store import GraphStore

# LibCST's parser recurses on the native stack and backtracks on nested brackets, so it is not handed more than this.
MAX_BRACKET_DEPTH = 40
MAX_CHAIN = 1000
_BRACKET = re.compile(r"[()\[\]{}]")
_LINK = re.compile(r"[-+*/%|&^.(\[]|\b(?:and|or|not|if|lambda|await)\b|~+|[,=\n)\]{}]")
_ELIF = re.compile(r"^([ \t]*)(elif|if)\b", re.M)


class Parser:
    """Even a new graph is read back from its JSON, so that it cannot differ from one that an earlier run made."""

    def __init__(self, store: GraphStore | None) -> None:
        self.used: set[str] = set()  # the keys of the graphs that were asked for
        self._store = store or GraphStore()
        self._graphs: dict[str, Graph] = {}

    def graph(self, text: str) -> Graph:
        key = digest(text)
        self.used.add(key)
        if key not in self._graphs:
            entry = self._store.get(key)
            if entry is None:
                entry = _entry(text)
                self._store.put(key, entry)
            plain = json.loads(entry)
            if isinstance(plain, dict):
                raise BadFile(**plain)
            self._graphs[key] = graph_from_json(plain)
        return self._graphs[key]


def _entry(text: str) -> str:
    try:
        return json.dumps(parse(text), separators=(",", ":"), check_circular=False)
    except BadFile as error:
        return json.dumps({"message": str(error), "line": error.line})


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
