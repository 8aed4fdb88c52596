"""The names that libraries give to things which the analysis knows, from rules/spellings.json."""

import re
from functools import cache

from cachelint.knowledge.data import load


@cache
def spellings(purpose: str) -> tuple[str, ...]:
    return tuple(load("spellings.json")[purpose]["names"])


def any_spelling(purpose: str) -> str:
    """The same as a pattern."""
    return f"(?:{'|'.join(map(re.escape, spellings(purpose)))})"
