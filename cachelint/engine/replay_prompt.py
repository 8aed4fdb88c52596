"""A recorded request as the provider's cache sees it: blocks of known text, each keyed by all that precedes it."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from cachelint.cost.billed import field_at
from cachelint.cost.cache import mechanics
from cachelint.cost.prices import DEFAULT_STORAGE_SECONDS
from cachelint.cost.traffic import parse_duration
from cachelint.engine.replay_blocks import SETTINGS, Block, blocks_of, body_field
from cachelint.engine.replay_log import Record
from cachelint.knowledge.models import Overrides
from cachelint.knowledge.sdks import body_keys
from cachelint.knowledge.targets import Provider, Target, resolve_target
from cachelint.model.places import Place
from cachelint.model.request import Piece, Request, Section
from cachelint.requests.recorded import request_from_body

_MODEL_IN_URL = re.compile(r"/(?:model|models|deployments)/([^/?]+?)(?::[a-zA-Z]+)?(?:[/?]|$)")
_NOWHERE = Place("", 1, 1, 1, 1)  # a record is named by its line, not by places inside it
_ANSWERING_ROLES = ("assistant", "tool")


@dataclass(eq=False, slots=True)
class Prompt:
    origin: tuple[str, int]
    clock: float
    timed: bool
    target: Target
    provider: Provider
    blocks: Sequence[Block]
    ttl: str | None
    sends_markers: bool
    continues: bool  # holds earlier turns of a conversation
    kept_seconds: float | None  # on a request that creates an explicit cache
    reads_cache: str | None  # the name of the explicit cache that it uses
    unread_usd: float = 0.0  # the premium on its tail, until a later request repeats that

    @property
    def tokens(self) -> float:
        return self.blocks[-1].end


def target_of(record: Record, request: Request | None, overrides: Overrides, default_model: str | None) -> Target:
    """The response knows best which model answered: the request may name an alias or a deployment."""
    in_url = _MODEL_IN_URL.search(record.url or "")
    names = [record.billed.model, request and request.model_id, in_url and unquote(in_url[1]), default_model]
    api = request.api if request else record.billed.api
    spelled: list[str | None] = [name for name in names if isinstance(name, str) and name]
    targets = [resolve_target(name, api, record.url, overrides=overrides) for name in spelled[:2] or [None]]
    return max(targets, key=lambda target: (target.model.negotiated, not target.assumed))


def prompt_of(record: Record, clock: float, overrides: Overrides, default_model: str | None) -> Prompt | None:
    body = record.body
    request = body and _request_of(body, record.url)
    if not body or not request:
        return None
    target = target_of(record, request, overrides, default_model)
    provider = mechanics(target.provider, bool(request.markers))
    blocks = blocks_of(request, target.model, body)
    if not blocks:
        return None
    blocks = _keyed(_with_settings(blocks, body, target, request.model_id))
    ttl = next((marker.ttl for marker in reversed(request.markers) if marker.ttl), request.retention)
    if provider.marks_newest_itself and not request.explicit_mode:
        blocks[-1] = blocks[-1]._replace(marked=True)
    cache_name = body_field(body, "explicit-cache")
    return Prompt(
        origin=(record.path, record.line),
        clock=clock,
        timed=record.time is not None,
        target=target,
        provider=provider,
        blocks=blocks,
        ttl=provider.ttl_or_default(ttl),
        sends_markers=bool(request.markers),
        continues=any(piece.role in _ANSWERING_ROLES for piece in request.pieces),
        kept_seconds=_kept_seconds(body) if _makes_cache(record, body) else None,
        reads_cache=cache_name if isinstance(cache_name, str) else None,
    )


def _request_of(body: Mapping[str, Any], url: str | None) -> Request | None:
    """Tools take the longest to lay out and are the same on most calls, so they are laid out apart, and once."""
    tools = {key: body[key] for key in body_keys("tools") if body.get(key)}
    request = request_from_body({**body, **{key: [] for key in tools}}, url, _NOWHERE)
    if request is None or not tools:
        return request
    alone = json.dumps({**tools, "model": request.model_id, "messages": []})
    return replace(request, pieces=(*_tool_pieces(alone, url), *request.pieces))


@lru_cache(maxsize=32)
def _tool_pieces(body: str, url: str | None) -> tuple[Piece, ...]:
    request = request_from_body(json.loads(body), url, _NOWHERE)
    return request.pieces if request else ()


def _makes_cache(record: Record, body: Mapping[str, Any]) -> bool:
    path = (record.url or "").partition("?")[0]
    return path.endswith("/cachedContents") or ("ttl" in body and "messages" not in body)


def _kept_seconds(body: Mapping[str, Any]) -> float:
    try:
        return parse_duration(body["ttl"])
    except KeyError, ValueError:
        return DEFAULT_STORAGE_SECONDS


def _with_settings(blocks: list[Block], body: Mapping[str, Any], target: Target, model: str | None) -> list[Block]:
    """Puts each field that keys the cache ahead of the section that its change loses."""
    ordered: list[Block] = []
    for section in Section:
        fields = {path: field_at(body, path) for path in target.provider.keyed_by.get(section, ())}
        lines = [f"{path}: {json.dumps(value, sort_keys=True)}" for path, value in fields.items() if value is not None]
        if section is Section.TOOLS:
            lines.insert(0, f"model: {model if model and target.assumed else target.model.id}")
        ordered.append(Block("\n".join(lines), section, SETTINGS, SETTINGS, 0))
        ordered += (block for block in blocks if block.section == section)
    while ordered[-1].role == SETTINGS:
        ordered.pop()
    return ordered


def _keyed(blocks: list[Block]) -> list[Block]:
    keyed = []
    end, key, position = 0.0, 0, 0
    for block in blocks:
        end += block.tokens
        key = hash((key, block.role, block.text))
        position += block.role != SETTINGS and not block.in_run
        keyed.append(block._replace(position=position, end=end, key=key))
    return keyed
