"""Gives the graph of a statement, parsing it only if no run has seen the same text."""

import json

from cachelint.model.places import BadFile
from cachelint.project.stamps import digest
from cachelint.syntax.graph import Graph, graph_from_json
from cachelint.syntax.store import GraphStore

_compact_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Parser:
    def __init__(self, store: GraphStore | None) -> None:
        self.used: set[str] = set()  # the keys of the graphs that were asked for
        self._store = store or GraphStore()
        self._graphs: dict[str, tuple[str, Graph]] = {}

    def graph(self, text: str) -> Graph:
        if text not in self._graphs:
            self.used.add(key := digest(text))
            self._graphs[text] = key, self._stored(key) or self._parsed(key, text)
        key, graph = self._graphs[text]
        self.used.add(key)
        return graph

    def _stored(self, key: str) -> Graph | None:
        plain = json.loads(self._store.get(key) or "null")
        if isinstance(plain, dict):
            raise BadFile(**plain)
        return plain and graph_from_json(plain)

    def _parsed(self, key: str, text: str) -> Graph:
        try:
            graph = parse(text)
        except BadFile as error:
            self._store.put(key, json.dumps({"message": str(error), "line": error.line}))
            raise
        self._store.put(key, _compact_json(graph))
        return graph


def parse(text: str) -> Graph:
    from cachelint.syntax.limits import refuse_extremes
    from cachelint.syntax.lowering import lower_statement
    from cachelint.syntax.statements import read_statement
    from cachelint.syntax.thinning import thinned

    refuse_extremes(text)
    return lower_statement(read_statement(thinned(text)), text)
