"""The entries of a graph's state, which one node reads and others write by returning a dict."""

import re
from functools import cache

from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import as_mapping
from cachelint.evaluate.merging import is_spliced
from cachelint.evaluate.objects import frame_name
from cachelint.evaluate.origins import origins_of, rewritten
from cachelint.evaluate.windows import window_origin
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Group, Items, Origin, Tag, Value
from cachelint.project.outline import Outline
from cachelint.syntax.graph import Op

MAX_WRITES = 4
_TARGET = re.compile(r"(\w+) = (?:await )?$")
_REMOVAL = re.compile(r"RemoveMessage\(id=\w+\.id\) for \w+ in [^\s:]+:-(\d+)\]")


def with_graph_state(fields: dict[str, Value], site: Site) -> dict[str, Value]:
    """A body, with each entry of the state judged by what the nodes of the same file put there."""
    if "StateGraph" not in site.frame.code.lines.text:
        return fields

    @cache
    def written(key: str) -> Origin | None:
        return _written(key, site)

    def judged(origin: Origin) -> Origin:
        is_entry = (
            origin.change is None and origin.label.startswith("state") and origin.path[:1] not in ((), ("messages",))
        )
        cause = written(origin.path[0]) if is_entry else None
        return cause._replace(via=(*cause.via, *origin.via)) if cause else origin

    fields = fields | {key: rewritten(fields[key], judged) for key in ("tools", "messages") if key in fields}
    messages = fields["messages"]
    if isinstance(messages, Items) and (window := _removal(site)):
        fields["messages"] = Items(
            tuple(Group((one,), origins=(window,)) if is_spliced(one) else one for one in messages.items)
        )
    return fields


def _removal(site: Site) -> Origin | None:
    """The cause for a node that deletes all but the last few messages of the thread."""
    outline = site.evaluator.index.outline(site.frame.code.path)
    found = _REMOVAL.search(outline.text)
    cut = _in_a_node(site, outline, found.start(1), Op.SLICE) if found else None
    window = window_origin(cut, None, int(found[1]), cut.node.data) if found and cut else None
    return window and window._replace(moment=None, assumption="this node runs on every turn")


def _in_a_node(site: Site, outline: Outline, offset: int, op: int) -> Site | None:
    """The expression of this kind at an offset, if it is in a function that takes the state."""
    evaluator, statement = site.evaluator, outline.at(offset)
    if (
        not statement
        or statement.kind != "def"
        or "state" not in outline.code[statement.start : outline.header_end(statement)]
    ):
        return None
    spot = evaluator.callers.spot_around(outline, offset + 1, op)
    return evaluator.callers.site((spot,)) if spot else None


def _holds_the_reply(expression: str, send: Site) -> bool:
    target = _TARGET.search(send.frame.code.snippet.text, max(send.node.start - 80, 0), send.node.start)
    return target is not None and re.search(rf"\b{target[1]}\b", expression.partition(', "')[0]) is not None


def _written(key: str, site: Site) -> Origin | None:
    outline = site.evaluator.index.outline(site.frame.code.path)
    name = re.escape(key)
    for found in list(re.finditer(rf"""["']{name}["']:([^\n]*)""", outline.text))[:MAX_WRITES]:
        update = _in_a_node(site, outline, found.start(), Op.DICT)
        if update is None or not re.search(
            r"(?:return|update=)\s*$", update.frame.code.snippet.text[: update.node.start]
        ):
            continue
        place = outline.place(found.start(), found.start(1) - 1)
        assumption = f"`{frame_name(update.frame)}` runs between one request and the next"
        if re.match(rf"""\s*state[^\n+]*{name}[^\n+]*\+ 1\b""", found[1]):
            return Origin(Change.COUNTER, place, key, None, Cadence.CALL, assumption=assumption)
        entry = as_mapping(update.frame.value(update.index)).get(key)
        for origin in origins_of(entry) if entry else ():
            if origin.change in (Change.CLOCK, Change.RANDOM) and origin.cadence is None:
                return origin._replace(moment=None, cadence=Cadence.CALL, assumption=assumption)
            if origin.tag == Tag.RETRIEVED:
                return Origin(Change.DATA, place, key, None, Cadence.CALL, assumption=assumption)
        if frame_name(update.frame) == frame_name(site.frame) and _holds_the_reply(found[1], site):
            return Origin(Change.STATE, place, key, None, Cadence.CALL)
    return None
