"""Describes the first difference between two requests: where it is, and what kind of value changed."""

import re
from typing import NamedTuple

from cachelint.documents.placeholders import UUID
from cachelint.engine.replay_blocks import MEDIA, SETTINGS, Block
from cachelint.engine.replay_compare import Comparison, changed_middles, is_reordering
from cachelint.engine.replay_prompt import Prompt

# Far more than is shown, so that a secret can be recognised whole before the excerpt is cut from it.
_CONTEXT = 400
_NEARBY = 60
_VALUES = {
    "uuid": re.compile(UUID),
    "timestamp": re.compile(r"(\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d?:\d\d(:\d\d([.,]\d+)?)?|\b1\d{9}(\d{3}|\.\d+)?\b"),
    "date": re.compile(r"\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d?[/.]\d\d?[/.]\d{4}|[A-Z][a-z]{2,8} \d\d?, \d{4}"),
    "id": re.compile(r"\b(?=[\w-]*\d)(?=[\w-]*[A-Za-z])[\w-]{8,}", re.ASCII),
    "number": re.compile(r"\d+([.,]\d+)*"),
}


class Excerpt(NamedTuple):
    text: str  # not yet safe to print
    at: int  # of the first character that differs


class Difference(NamedTuple):
    section: str
    piece: str  # such as tools[2], system or messages[3], or the name of a setting
    offset: int  # in bytes of UTF-8, from the start of the piece
    kind: str
    before: Excerpt
    after: Excerpt


def describe(comparison: Comparison, prompt: Prompt) -> Difference | None:
    pair = comparison.differing(prompt)
    if pair is None:
        return None
    old, new = pair
    at = comparison.offset
    if old.role == new.role == SETTINGS:
        return _setting(old, new)
    # A tool or a system block was added or removed when the other request is already past its section.
    named = old if new.role == SETTINGS else new
    before, after = (Excerpt("", 0) if block.role == SETTINGS else _excerpt(block.text, at) for block in pair)
    offset = len(new.text[:at].encode(errors="replace"))
    return Difference(named.section, named.name, offset, _kind(comparison, prompt, old, new), before, after)


def _excerpt(text: str, at: int) -> Excerpt:
    start = max(0, at - _CONTEXT)
    return Excerpt(text[start : at + _CONTEXT], at - start)


def _setting(old: Block, new: Block) -> Difference:
    before, after = (dict(line.partition(": ")[::2] for line in block.text.splitlines()) for block in (old, new))
    name = next((name for name in (*after, *before) if before.get(name) != after.get(name)), "model")
    excerpts = (_excerpt(f"{name}: {fields.get(name, 'null')}", len(name) + 2) for fields in (before, after))
    return Difference(SETTINGS, name, 0, "model" if name == "model" else "setting", *excerpts)


def _kind(comparison: Comparison, prompt: Prompt, old: Block, new: Block) -> str:
    at = comparison.same_blocks
    old_moved = any(block.text == old.text for block in prompt.blocks[at + 1 :])
    new_moved = any(block.text == new.text for block in comparison.earlier.blocks[at + 1 :])
    if SETTINGS in (old.role, new.role):
        return "added" if old.role == SETTINGS else "removed"
    if old_moved or new_moved:
        return "order" if old_moved and new_moved else "added" if old_moved else "removed"
    if MEDIA in (old.role, new.role):
        return MEDIA
    offset = comparison.offset
    value = next((kind for kind in _VALUES if _holds(kind, old.text, offset) and _holds(kind, new.text, offset)), None)
    middles = changed_middles(old.text, new.text)
    if value not in ("uuid", "timestamp", "date") and len(middles[0]) > 4 and is_reordering(*middles):
        return "key order" if '":' in middles[1] else "order"
    if "".join(middles[0].split()) == "".join(middles[1].split()):
        return "whitespace" if old.role == new.role else "role"
    return value or "text"


def _holds(kind: str, text: str, at: int) -> bool:
    """Whether a value of this kind covers the position, or ends right at it."""
    matches = _VALUES[kind].finditer(text, max(0, at - _NEARBY), at + _NEARBY)
    return any(match.start() <= at <= match.end() for match in matches)
