"""Finds the request bodies in a JSON, JSON Lines, YAML or TOML file that no code has to fill in."""

import re
from collections.abc import Hashable, Iterator
from functools import reduce
from itertools import islice, pairwise
from os.path import splitext
from typing import Any, NamedTuple

from cachelint.documents.batches import shape_of
from cachelint.documents.bodies import fits_a_schema, has_key, seems_request, texts_of, turns_of
from cachelint.documents.data import Format, parse
from cachelint.documents.json_spans import parse_json_lines
from cachelint.documents.merging import merged_record
from cachelint.documents.placeholders import ALL_PLACEHOLDERS, LITERALS, has_placeholder
from cachelint.documents.spans import Parsed, Source, Span
from cachelint.model.places import BadFile
from cachelint.model.values import Record

MAX_BODIES = 200
MAX_SEARCH_DEPTH = 6

_FORMATS: dict[str, Format] = {".json": "json", ".yaml": "yaml", ".yml": "yaml", ".toml": "toml"}
_LINE_FORMATS = (".jsonl", ".ndjson")

# Each pattern opens with a literal, which is what makes a search of a large file quick.
_ROLE = re.compile(r"""role["']?\s*[:=]\s*["']?(?:system|developer|user)\b""")
_MODEL = re.compile(r"""model(?:Id)?["']?\s*[:=]\s*(?:["']?[A-Za-z][\w./:@]{0,80}[-\d]|["']\{|["']?\$)""")
_SYSTEM_BLOCKS = re.compile(r"""system(?:["']?\s*[:=]\s*[\[-]|\]\])""")
_INSTRUCTIONS = re.compile(r"""instructions["']?\s*[:=]""")
_PARTS = re.compile(r"""parts["']?\s*[:=]\s*[\[-]""")


class PromptBody(NamedTuple):
    body: Record
    url: str | None  # the endpoint, where the file names one
    batch: bool  # it goes through a provider's batch API
    repeats: bool  # it stands for several rows


class _Found(NamedTuple):
    body: dict[str, Any]
    document: Span
    route: tuple[str | int, ...]  # from the document to the body
    url: str | None = None
    batch: bool = False
    named: bool = False
    bare: bool = False  # the file holds only the messages

    def span(self) -> Span:
        span = reduce(lambda parent, step: parent.child(step), self.route, self.document)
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
    return bool((_SYSTEM_BLOCKS.search(text) or _INSTRUCTIONS.search(text)) and _MODEL.search(text))


def read_requests(path: str, text: str) -> list[PromptBody]:
    """The bodies in the file, with the like rows of a batch merged into one."""
    if not may_hold_requests(path, text):
        return []
    suffix = splitext(path)[1].lower()
    by_line = suffix in _LINE_FORMATS
    try:
        documents = parse_json_lines(text) if by_line else [parse(text, _FORMATS[suffix])]
        found = [body for document in documents for body in _bodies_in(document)]
    except BadFile:
        if _MODEL.search(text) and (_ROLE.search(text) or _SYSTEM_BLOCKS.search(text)):
            raise
        return []
    if by_line and _is_conversation_log(found):
        return []
    groups: dict[Hashable, list[_Found]] = {}
    for index, row in enumerate(found):
        groups.setdefault((row.url, shape_of(row.body)) if by_line or _is_row(row) else index, []).append(row)
    source = Source(path, text)
    return [_merge(rows, source) for rows in islice(groups.values(), MAX_BODIES) if fits_a_schema(rows[0].body)]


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
        if seems_request(data):
            yield here._replace(body=data)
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


def _is_conversation_log(rows: list[_Found]) -> bool:
    """Whether some row carries on from the one before it, as the calls of one conversation do."""
    turns = [turns_of(row.body) for row in rows if not row.batch]
    return any(0 < len(earlier) < len(later) and later[: len(earlier)] == earlier for earlier, later in pairwise(turns))


def _merge(rows: list[_Found], source: Source) -> PromptBody:
    first = rows[0]
    # A batch is uploaded as it stands, so braces in it are only text.
    pattern = LITERALS if first.batch else ALL_PLACEHOLDERS
    body = merged_record([row.body for row in rows], first.span(), source, pattern)
    return PromptBody(body, first.url, first.batch, len(rows) > 1)
