"""Finds the request bodies in a JSON, JSON Lines, YAML or TOML file that no code has to fill in."""

import re
from collections.abc import Hashable, Iterator
from functools import reduce
from itertools import islice, pairwise
from os.path import splitext
from typing import Any, NamedTuple

from cachelint.documents.batches import odd_rows, shape_of
from cachelint.documents.bodies import fits_a_schema, has_key, seems_request, template_keys, texts_of, turns_of
from cachelint.documents.data import Format, parse
from cachelint.documents.json_spans import parse_json_lines
from cachelint.documents.merging import merged_record
from cachelint.documents.placeholders import ALL_PLACEHOLDERS, LITERALS, has_placeholder
from cachelint.documents.spans import Parsed, Source, Span
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import BadFile
from cachelint.model.values import Group, Items, Origin, Record

MAX_BODIES = 200
MAX_SEARCH_DEPTH = 6

_FORMATS: dict[str, Format] = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml"}
_SHUFFLED = "the rows list the same tools in different orders, as they would if a set had held them"
_LINE_FORMATS = (".jsonl", ".ndjson")

# Each pattern opens with a literal, which is what makes a search of a large file quick.
_ROLE = re.compile(r"""role["']?\s*[:=]\s*["']?(?:system|developer|user)\b""")
_MODEL = re.compile(r"""model(?:Id)?["']?\s*[:=]\s*(?:["']?[A-Za-z][\w./:@]{0,80}[-\d]|["']\{|["']?\$)""")
_SYSTEM_BLOCKS = re.compile(r"""system(?:["']?\s*[:=]\s*[\[-]|\]\])""")
_SYSTEM_TEXT = re.compile(r"""system(?:_prompt|_template|_message)?["']?\s*[:=]\s*["'|>]""")
_INSTRUCTIONS = re.compile(r"""instructions["']?\s*[:=]""")
_PARTS = re.compile(r"""parts["']?\s*[:=]\s*[\[-]""")


class PromptBody(NamedTuple):
    body: Record
    url: str | None  # the endpoint, where the file names one
    batch: bool  # it goes through a provider's batch API
    repeats: bool  # it stands for several rows


class PromptFile(NamedTuple):
    bodies: list[PromptBody]
    faults: list[BadFile]  # of the file, or of single rows


class _Found(NamedTuple):
    body: dict[str, Any]
    document: Span
    route: tuple[str | int, ...]  # from the document to the body
    url: str | None = None
    batch: bool = False
    named: bool = False
    bare: bool = False  # the file holds only the messages
    reordered: bool = False  # it lists an earlier row's tools in another order
    renamed: tuple[tuple[str, str], ...] = ()  # the keys of a prompt, as a request and as the file spells them

    def span(self) -> Span:
        span = reduce(lambda parent, step: parent.child(step), self.route, self.document)
        if self.renamed:
            holder = Span(span.start, span.end)
            holder.children.update({key: span.child(own) for key, own in self.renamed})
            return holder
        if not self.bare:
            return span
        holder = Span(span.start, span.end)
        holder.children["messages"] = span
        return holder


def may_hold_requests(path: str, text: str) -> bool:
    """A quick test that nearly all other data fails, so that it is never parsed."""
    suffix = splitext(path)[1].lower()
    if suffix not in _FORMATS and suffix not in _LINE_FORMATS:
        return False
    if "content" in text and (_ROLE.search(text) or ("contents" in text and _PARTS.search(text))):
        return True
    has_prompt = (
        _SYSTEM_BLOCKS.search(text) or _INSTRUCTIONS.search(text) or ("{" in text and _SYSTEM_TEXT.search(text))
    )
    return bool(has_prompt and _MODEL.search(text))


def read_requests(path: str, text: str) -> PromptFile:
    """The bodies in the file, with the like rows of a batch merged into one."""
    if not may_hold_requests(path, text):
        return PromptFile([], [])
    suffix = splitext(path)[1].lower()
    by_line = suffix in _LINE_FORMATS
    faults: list[BadFile] = []
    try:
        documents = parse_json_lines(text, faults) if by_line else [parse(text, _FORMATS[suffix])]
        found = [body for document in documents for body in _bodies_in(document)]
    except BadFile as error:
        found, faults = [], [error]
    if faults and not (_MODEL.search(text) and (_ROLE.search(text) or _SYSTEM_BLOCKS.search(text))):
        faults = []  # it is some other data
    if by_line and _is_conversation_log(found):
        found = []
    source = Source(path, text)
    groups = islice(_like_rows(found, by_line), MAX_BODIES)
    return PromptFile([_merge(rows, source) for rows in groups if fits_a_schema(rows[0].body)], faults)


def _like_rows(found: list[_Found], by_line: bool) -> Iterator[list[_Found]]:
    groups: dict[Hashable, list[_Found]] = {}
    for index, row in enumerate(_with_one_tool_order(found)):
        groups.setdefault((row.url, shape_of(row.body)) if by_line or _is_row(row) else index, []).append(row)
    for rows in groups.values():
        odd = odd_rows(["".join(texts_of(row.body)) for row in rows]) if len(rows) > 1 else set()
        yield [row for at, row in enumerate(rows) if at not in odd]
        if odd:
            yield [rows[at] for at in sorted(odd)]


def _bodies_in(document: Parsed) -> Iterator[_Found]:
    data = document.data
    if isinstance(data, list) and data and isinstance(data[0], dict) and data[0].get("role") == "system":
        if seems_request({"messages": data}):
            yield _Found({"messages": data}, document.span, (), bare=True)
    else:
        yield from _search(data, _Found({}, document.span, ()))


def _search(data: object, here: _Found) -> Iterator[_Found]:
    children: Any = enumerate(data) if isinstance(data, list) else ()
    if isinstance(data, dict):
        if has_key(data, "recording"):
            return
        url = data.get("url")
        here = here._replace(
            url=url if isinstance(url, str) else here.url,
            batch=here.batch or has_key(data, "batch_row"),
            named=has_key(data, "title") or here.named,
        )
        if seems_request(data, here.batch):
            yield here._replace(body=data)
            return
        if keys := template_keys(data):
            body = {key: data[own] for key, own in keys.items()}
            yield here._replace(body=body, renamed=tuple(keys.items()), named=True)
            return
        children = data.items()
    if len(here.route) < MAX_SEARCH_DEPTH:
        for step, child in children:
            if isinstance(child, dict | list):
                # The title of a list is not the title of its rows.
                yield from _search(
                    child, here._replace(route=(*here.route, step), named=here.named and step == str(step))
                )


def _is_row(found: _Found) -> bool:
    """Whether a body is one call of many, rather than one prompt in a collection."""
    if found.batch:
        return True
    is_listed = any(isinstance(step, int) for step in found.route[-2:])
    return is_listed and not found.named and not any(map(has_placeholder, texts_of(found.body)))


def _with_one_tool_order(rows: list[_Found]) -> Iterator[_Found]:
    """Rows with the same tools get them in the first such row's order, so that they can be compared."""
    firsts: dict[frozenset[str], list[Any]] = {}
    for row in rows:
        tools = row.body.get("tools")
        first = firsts.setdefault(frozenset(map(str, tools)), tools) if isinstance(tools, list) else tools
        is_reordered = first != tools and _is_row(row)
        yield row._replace(body={**row.body, "tools": first}, reordered=True) if is_reordered else row


def _is_conversation_log(rows: list[_Found]) -> bool:
    """Whether some row carries on from the one before it, as the calls of one conversation do."""
    turns = [turns_of(row.body) for row in rows if not row.batch]
    return any(0 < len(earlier) < len(later) and later[: len(earlier)] == earlier for earlier, later in pairwise(turns))


def _merge(rows: list[_Found], source: Source) -> PromptBody:
    first = rows[0]
    # A batch is uploaded as it stands, so braces in it are only text.
    pattern = LITERALS if first.batch else ALL_PLACEHOLDERS
    body = merged_record([row.body for row in rows], first.span(), source, pattern)
    tools = body.get("tools")
    if isinstance(tools, Items) and any(row.reordered for row in rows):
        origin = Origin(Change.SET_ORDER, body.places["tools"], "tools", cadence=Cadence.CALL)
        shuffled = Items((Group(tools.items, origins=(origin._replace(assumption=_SHUFFLED),)),), place=tools.place)
        body = Record({**body.fields, "tools": shuffled}, body.place, body.places)
    return PromptBody(body, first.url, first.batch, len(rows) > 1)
