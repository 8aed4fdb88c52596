"""Queries that ask a store for only its newest few rows."""

import re

from cachelint.evaluate.constants import number, truth, usual_text
from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.objects import Arguments
from cachelint.evaluate.sequences import last_few
from cachelint.evaluate.window_sizes import LARGE_CAP
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.model.values import TRUE, Items, Record, Unknown, Value
from cachelint.syntax.graph import Node, Op

QUERY = "query"  # the kind of such a list, whose methods only fetch it
_SQL = re.compile(r"order\s+by\b.*\bdesc\b.*\blimit\s+(\d*)", re.I | re.S)
_NEWEST_FIRST = re.compile(r"""desc\b|DESC|order_by\(\s*["']-|,\s*-1\)""")
_DESCENDING = re.compile(r"""order_by\(\s*["']-""")
_TRIM = re.compile(r"ltrim\([^,\n]+, -([\w.]+), -1\)")
_STORED_TURNS = re.compile(r"(?:get|load|fetch|list|read)_\w*(?:messages|history|turns)$|history$")


def newest_rows(name: str, arguments: Arguments, site: Site) -> Value | None:
    if name in spellings("query-runners"):
        first = arguments.get(0)
        if isinstance(first, Items) and first.kind == QUERY:
            return first
        found = _SQL.search(usual_text(first) or site.text)
        return _window(float(found[1]) if found[1] else None, site) if found else None
    if name == "limit" and _NEWEST_FIRST.search(site.text):
        return _window(number(arguments.get(0)), site)
    if name == "query" and truth(arguments.get(None, "ScanIndexForward") or TRUE) is False:  # DynamoDB
        rows = _window(size, site) if (size := number(arguments.get(None, "Limit"))) else None
        return rows and Record({"Items": rows}, site.place)
    if name == "lrange" and (start := number(arguments.get(1, "start"))) is not None and start < 0:
        return _window(-start, site)
    if name == "lrange" and (trim := _TRIM.search((lines := site.frame.code.lines).text)):
        size = float(trim[1]) if trim[1].isdecimal() else number(_named(trim[1], site))
        return _window(size, site, lines.place(*trim.span())) if size else None
    if _STORED_TURNS.match(name) and (size := number(arguments.get(None, *spellings("row-limits")))):
        return _window(size, site)
    return None


def query_behind(frame: Frame, method: Node) -> int | None:
    """The call `cursor.execute(...)` whose rows a later `cursor.fetchall()` gives."""
    cursor = frame.nodes[method.args[0]]
    if cursor.op != Op.EFFECT or cursor.data != 0 or not method.data.startswith("fetch"):
        return None
    runner = frame.nodes[frame.nodes[cursor.args[1]].args[0]]
    return cursor.args[1] if runner.data in spellings("query-runners") else None


def _named(dotted: str, site: Site) -> Value:
    """A global or an attribute, as the code at hand would read it."""
    first, *attributes = dotted.split(".")
    node = dict(site.frame.graph.parameters).get(first)
    value = site.frame.free(first) if node is None else site.frame.value(node)
    for name in attributes:
        value = site.evaluator.attribute(value, name, site)
    return value


def newest_slice(query: Unknown, upper: Value | None, site: Site) -> Value | None:
    """The head of a query that is ordered newest first, which is how Django spells a limit."""
    is_ordered = _DESCENDING.search(site.text) or _DESCENDING.search(query.label)
    return _window(size, site) if is_ordered and (size := number(upper)) else None


def _window(size: float | None, site: Site, place: Place | None = None) -> Value | None:
    if size is not None and not 1 < size < LARGE_CAP:
        return None
    assumption = None if size else f"the query's limit is below {LARGE_CAP}"
    origin = site.origin(Change.WINDOW)._replace(assumption=assumption, place=place or site.place)
    return Items(
        (last_few((Unknown(label=site.label, place=site.place),), int(size) if size else None, origin),), QUERY
    )
