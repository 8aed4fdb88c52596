"""Gives the graph of a statement, parsing it only if no run has seen the same text."""

import json

from cachelint.model.places import BadFile
from cachelint.project.stamps import digest
from cachelint.syntax.graph import Graph, graph_from_json
from cachelint.syntax.store import GraphStore
lazy from cachelint.syntax.limits import refuse_extremes
lazy from cachelint.syntax.lowering import lower_statement
lazy from cachelint.syntax.statements import read_statement
lazy from cachelint.syntax.thinning import thinned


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
    refuse_extremes(text)
    return lower_statement(read_statement(thinned(text)), text)
