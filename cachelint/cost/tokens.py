"""Estimates token counts offline, by tokenizer family."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from string import ascii_letters, ascii_uppercase, digits
from typing import NamedTuple

from cachelint.knowledge.data import load
from cachelint.knowledge.models import Model
from cachelint.model.request import Piece, Request, Section

# An estimate is surely below a limit only if it still is after being multiplied by this.
UNDERCOUNT = 1.6

# Bytes are mapped to their class and then counted, which is many times faster than a regular expression.
_KINDS = bytes(ord("a" if chr(code) in ascii_letters else " " if code <= 32 else ".") for code in range(256))
_OPENINGS = bytes.maketrans(f"{ascii_uppercase}{digits}\n".encode(), b"A" * 26 + b"0" * 10 + b" ")
_CJK = re.compile("[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]+")
# Other languages in Latin letters split into more tokens than English, and accents give them away.
_ACCENTED = re.compile("[\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f]")
_ACCENTS_PER_WORD = 0.03
_LONGEST_REMEMBERED = 100_000


class Tokenizer(NamedTuple):
    """Tokens for each thing counted. rules/schemas/tokenizers.json describes the fields."""

    cjk: float
    letter: float
    word: float
    other_word: float
    capitals: float
    number: float
    symbol: float
    message: int
    tool_prompt: int
    schema: float
    tool_call: int
    forced_tool: int
    output_prompt: int
    output_schema: float


@cache
def tokenizer_named(name: str) -> Tokenizer:
    return Tokenizer(**{key.replace("-", "_"): value for key, value in load("tokenizers.json")[name].items()})


def count_tokens(text: str, model: Model) -> int:
    return round(_weigh(text, tokenizer_named(model.tokenizer)))


def _weigh(text: str, tokenizer: Tokenizer) -> float:
    return (_remembered_weight if len(text) <= _LONGEST_REMEMBERED else _weight)(text, tokenizer)


def _weight(text: str, tokenizer: Tokenizer) -> float:
    in_ascii = text.encode("ascii", "ignore")
    kinds, openings = in_ascii.translate(_KINDS), in_ascii.translate(_OPENINGS)
    foreign = len(text) - len(kinds)
    cjk = sum(map(len, _CJK.findall(text))) if foreign else 0
    words = kinds.count(b" a") + kinds.count(b".a") + kinds.startswith(b"a")
    accented = foreign > cjk and len(_ACCENTED.findall(text)) > _ACCENTS_PER_WORD * words
    return (
        (tokenizer.other_word if accented else tokenizer.word) * words
        + tokenizer.capitals * openings.count(b" AA")
        + tokenizer.number * openings.count(b" 0")
        + tokenizer.symbol * kinds.count(b".")
        + tokenizer.cjk * cjk
        + tokenizer.letter * (foreign - cjk)
    )


# The same system text is weighed for every finding and every replayed call.
_remembered_weight = lru_cache(maxsize=128)(_weight)


def known_tokens(request: Request, pieces: Iterable[Piece]) -> int:
    """The size of the pieces whose text is known, with what the provider adds around them."""
    return round(sum(piece_tokens(request.target.model, pieces)))


def piece_tokens(model: Model, pieces: Iterable[Piece]) -> Iterator[float]:
    tokenizer = tokenizer_named(model.tokenizer)
    previous: Piece | None = None
    for piece in pieces:
        size = 0.0 if piece.text is None or piece.media else _weigh(piece.text, tokenizer)
        if piece.section is Section.TOOLS:
            size *= tokenizer.schema
            if previous is None:
                size += tokenizer.tool_prompt if model.tool_prompt is None else model.tool_prompt
        elif previous is None or (previous.section, previous.message) != (piece.section, piece.message):
            size += tokenizer.message
        previous = piece
        yield size
