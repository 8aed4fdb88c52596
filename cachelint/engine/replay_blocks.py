"""The blocks of a recorded request, sized with all that a provider bills beside their text."""

import json
import re
import zlib
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from cachelint.cost.billed import field_at
from cachelint.cost.tokens import count_tokens, piece_tokens, tokenizer_named
from cachelint.knowledge.data import load
from cachelint.knowledge.models import Model
from cachelint.knowledge.sdks import body_keys
from cachelint.model.request import Piece, Request, Section

SETTINGS = "settings"
MEDIA = "media"  # the role of a block whose text is only a checksum, so that no part of it can be shared
MEDIA_TOKENS = 1000  # about one photograph or page; the bytes say little about the tokens

_TOOL_CALL = re.compile(r'[{,]"(?:input|arguments|args)":[{"]')
_FORCING = ("any", "tool", "required", "function")
_DEFERRED = '"defer_loading":true'


class Block(NamedTuple):
    text: str
    section: str
    role: str  # SETTINGS for the request fields that key the cache, one on each line
    name: str
    tokens: float
    marked: bool = False
    ttl: str | None = None
    in_run: bool = False  # continues a run of tool calls or of results, which the lookback counts as one
    position: int = 0
    end: float = 0  # tokens from the start of the prompt
    key: int = 0


def body_field(body: Mapping[str, Any], purpose: str) -> Any:
    return next(filter(None, (field_at(body, path) for path in load("usage.json")["requests"][purpose])), None)


def blocks_of(request: Request, model: Model, body: Mapping[str, Any]) -> list[Block]:
    tools = [piece for piece in request.pieces if piece.section is Section.TOOLS]
    schema = body_field(body, "output-schema")
    schema_text = json.dumps(schema, ensure_ascii=False, separators=(",", ":")) if schema else ""
    if schema and tools and schema_text in (tools[-1].text or "") and not tools[-1].marker:
        tools.pop()
    deferred = [piece for piece in tools if _DEFERRED in (piece.text or "")]
    pieces = [piece for piece in tools if piece not in deferred]
    pieces += (piece for piece in request.pieces if piece.section is not Section.TOOLS)

    blocks = _blocks(pieces, model, request.retention, _media(body))
    tokenizer = tokenizer_named(model.tokenizer)
    for piece in deferred:
        _load_when_named(piece, blocks, model)
    first = next((index for index, block in enumerate(blocks) if block.section == Section.MESSAGES), None)
    if tools and first is not None and _forces_a_tool(body):
        blocks[first] = blocks[first]._replace(tokens=blocks[first].tokens + tokenizer.forced_tool)
    if schema:
        tokens = tokenizer.output_prompt + tokenizer.output_schema * count_tokens(schema_text, model)
        # Claude keeps its tools and system text when the schema changes; the others render it with the tools.
        section = Section.SYSTEM if request.target.provider.needs_markers else Section.TOOLS
        blocks.append(Block(schema_text, section, "schema", "the output schema", tokens))
    return blocks


def _blocks(pieces: list[Piece], model: Model, retention: str | None, media: Iterator[str]) -> list[Block]:
    framing = tokenizer_named(model.tokenizer).tool_call
    blocks: list[Block] = []
    message = calls_in = -2
    for piece, tokens in zip(pieces, piece_tokens(model, pieces), strict=True):
        text = next(media, "(media)") if piece.media else piece.text or ""
        ttl = (piece.marker.ttl if piece.marker else None) or retention
        if not text:
            if piece.marker and blocks and not blocks[-1].marked:
                blocks[-1] = blocks[-1]._replace(marked=True, ttl=ttl)
            continue
        in_run = piece.message == message and message - calls_in in (0, 1)
        calls = len(_TOOL_CALL.findall(text)) if piece.role in ("assistant", "tool") and '"name":' in text else 0
        message, calls_in = piece.message, piece.message if calls else calls_in
        name = f"tools[{len(blocks)}]" if piece.section is Section.TOOLS else f"messages[{message}]"
        name = "system" if piece.section is Section.SYSTEM else name
        role = MEDIA if piece.media else piece.role or "tools"
        tokens += MEDIA_TOKENS * piece.media + framing * calls
        blocks.append(Block(text, piece.section, role, name, tokens, bool(piece.marker), ttl, in_run))
    return blocks


def _load_when_named(tool: Piece, blocks: list[Block], model: Model) -> None:
    """A deferred tool is not in the prefix. It is rendered where the conversation first refers to it."""
    text = tool.text or ""
    references = [f'"tool_name":{name}' for name in re.findall(r'"name":("[^"]+")', text)]
    at = next((index for index, block in enumerate(blocks) if any(one in block.text for one in references)), None)
    if at is not None:
        tokens = count_tokens(text, model) * tokenizer_named(model.tokenizer).schema
        blocks[at] = blocks[at]._replace(tokens=blocks[at].tokens + tokens)


def _forces_a_tool(body: Mapping[str, Any]) -> bool:
    choice = body_field(body, "forced-tool")
    return any(key in choice for key in _FORCING) if isinstance(choice, dict) else choice in _FORCING


def _media(body: Mapping[str, Any]) -> Iterator[str]:
    """A short text for each image or document, in order, that differs when its content does."""
    kinds = body_keys("media")
    pending: list[object] = [body.get(key) for key in reversed((*body_keys("system"), *body_keys("messages")))]
    while pending:
        value = pending.pop()
        if isinstance(value, list):
            pending += reversed(value)
        elif isinstance(value, dict):
            if field_at(value, "source.type") == "text":
                continue
            if value["type"] in kinds if isinstance(value.get("type"), str) else any(key in value for key in kinds):
                content = {key: item for key, item in value.items() if key != "cache_control"}
                yield f"(media {zlib.crc32(json.dumps(content, sort_keys=True).encode()):010})"
            else:
                pending += reversed(value.values())
