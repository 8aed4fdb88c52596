"""The entries of a graph's state, which one node reads and others write by returning a dict."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import islice

from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.mappings import as_mapping
from cachelint.evaluate.merging import is_spliced
from cachelint.evaluate.objects import frame_name
from cachelint.evaluate.origins import origins_of, rewritten
from cachelint.evaluate.tools import tool_bodies
from cachelint.evaluate.windows import window_origin
from cachelint.knowledge.frameworks import graph_spelling
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Group, Items, Origin, Tag, Value
from cachelint.project.outline import Outline, Statement
from cachelint.syntax.graph import Op

MAX_WRITES = 4
_TARGET = re.compile(r"(\w+) = (?:await )?$")
_TAKES_STATE = re.compile(r"def \w+\([^)]*\bstate\b")
_FIRST_PARAMETER = re.compile(r"\(\s*(?:self,\s*)?(\w+)")
_UPDATE = re.compile(r"(?:return|update=)\s*$")


def is_in_a_graph(site: Site) -> bool:
    """Whether a graph is built in this file, or elsewhere of functions that, like this one, take its state."""
    code, builder = site.frame.code, graph_spelling("builder")
    takes_state = _TAKES_STATE.search(code.snippet.text) is not None
    return builder in code.lines.text or (takes_state and bool(site.evaluator.index.files_with(builder)))


def is_in_a_middleware(site: Site) -> bool:
    """Whether the function replaces the system prompt of each request that an agent makes."""
    return re.search(graph_spelling("replaces-system"), site.frame.code.snippet.text) is not None


def with_graph_state(fields: dict[str, Value], site: Site) -> dict[str, Value]:
    """A body, with each entry of the state judged by what the nodes and tools put there."""

    @cache
    def written(key: str) -> Origin | None:
        return _written(key, site)

    def judged(origin: Origin) -> Origin:
        way = origin.path if origin.path[:1] == ("state",) else (origin.label, *origin.path)
        is_entry = origin.change is None and way[1:2] not in ((), ("messages",))
        cause = written(way[1]) if is_entry and _is_the_state(way[0], origin) else None
        return cause._replace(via=(*cause.via, *origin.via)) if cause else origin

    fields = fields | {key: rewritten(fields[key], judged) for key in ("tools", "system", "messages") if key in fields}
    messages = fields["messages"]
    if isinstance(messages, Items) and (window := _removal(site)):
        fields["messages"] = Items(
            tuple(Group((one,), origins=(window,)) if is_spliced(one) else one for one in messages.items)
        )
    return fields


def _is_the_state(name: str, symbol: Origin) -> bool:
    node = symbol.moment.function if isinstance(symbol.moment, Frame) else None
    return name.startswith("state") or (node is not None and name == node.scope.outline.once(_state_in, node.statement))


def _state_in(outline: Outline, function: Statement) -> str | None:
    """The name of its first parameter, if its own module adds it to a graph."""
    header = outline.code[function.header : outline.header_end(function)]
    is_a_node = function.name in outline.once(_nodes_added)
    return first[1] if is_a_node and (first := _FIRST_PARAMETER.search(header)) else None


def _nodes_added(outline: Outline) -> set[str]:
    return set(re.findall(graph_spelling("adds-node"), outline.text))


def _removal(site: Site) -> Origin | None:
    """The cause for a node that deletes all but the last few messages of the thread."""
    outline = site.evaluator.index.outline(site.frame.code.path)
    found = re.search(graph_spelling("removes-old"), outline.text)
    cut = _in_a_node(site, outline, found.start(1), Op.SLICE) if found else None
    window = window_origin(cut, None, int(found[1]), cut.node.data) if found and cut else None
    return window and window._replace(moment=None, assumption="this node runs on every turn")


def _in_a_node(site: Site, outline: Outline, offset: int, op: int) -> Site | None:
    """The expression of this kind at an offset, if it is in a function that takes the state."""
    statement, callers = outline.at(offset), site.evaluator.callers
    if not statement or statement.kind != "def":
        return None
    if not (_TAKES_STATE.search(outline.code, statement.start, offset) or outline.once(_state_in, statement)):
        return None
    spot = callers.spot_around(outline, offset + 1, op)
    return callers.site((spot,)) if spot else None


def _holds_the_reply(expression: str, send: Site) -> bool:
    target = _TARGET.search(send.frame.code.snippet.text, max(send.node.start - 80, 0), send.node.start)
    return target is not None and re.search(rf"\b{target[1]}\b", expression.partition(', "')[0]) is not None


def _entries(key: str, site: Site) -> Iterator[tuple[Outline, re.Match[str]]]:
    """Where a dict has the key: first in the file at hand, then in the others."""
    index, pattern = site.evaluator.index, re.compile(rf"""["']{re.escape(key)}["']:([^\n]*)""")
    for path in dict.fromkeys([site.frame.code.path, *index.files_matching(key, pattern)]):
        outline = index.outline(path)
        yield from ((outline, found) for found in islice(pattern.finditer(outline.text), MAX_WRITES))


def _is_a_tools_update(outline: Outline, offset: int, site: Site) -> bool:
    bodies = ((start, end) for home, start, end, _ in tool_bodies(site.evaluator.index) if home is outline)
    update = re.compile(graph_spelling("tool-update"))
    return any(start < offset < end and update.search(outline.code, start, offset) for start, end in bodies)


def _entry_text(update: Site, key: str) -> str:
    """The expression under a key, or the one that its variable was set to."""
    pairs = zip(update.node.args[::2], update.node.args[1::2], strict=True)
    return next((update.frame.at(value).text for name, value in pairs if update.frame.nodes[name].data == key), "")


def _written(key: str, site: Site) -> Origin | None:
    for outline, found in islice(_entries(key, site), 3 * MAX_WRITES):
        place = outline.place(found.start(), found.start(1) - 1)
        if _is_a_tools_update(outline, found.start(), site):
            return Origin(Change.STATE, place, key, None, Cadence.CALL, assumption="the model calls this tool")
        update = _in_a_node(site, outline, found.start(), Op.DICT)
        if update is None or not _UPDATE.search(update.frame.code.snippet.text[: update.node.start]):
            continue
        assumption = f"`{frame_name(update.frame)}` runs between one request and the next"
        if re.match(rf"""\s*\w+[.\[][^\n+]*{re.escape(key)}[^\n+]*\+ 1\b""", _entry_text(update, key)):
            return Origin(Change.COUNTER, place, key, None, Cadence.CALL, assumption=assumption)
        entry = as_mapping(update.frame.value(update.index)).get(key)
        for origin in origins_of(entry) if entry else ():
            if origin.change in (Change.CLOCK, Change.RANDOM) and origin.cadence is None:
                return origin._replace(moment=None, cadence=Cadence.CALL, assumption=assumption)
            if origin.tag == Tag.RETRIEVED:
                return Origin(Change.DATA, place, key, None, Cadence.CALL, assumption=assumption)
        if update.frame.graph is site.frame.graph and _holds_the_reply(found[1], site):
            return Origin(Change.STATE, place, key, None, Cadence.CALL)
    return None
