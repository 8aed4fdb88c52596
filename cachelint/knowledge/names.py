"""What the words in a name suggest, from rules/names.json. `entries` does not hold the word `tries`."""

import re
from functools import cache

from cachelint.knowledge.data import load

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def mentions(text: str, *meanings: str) -> bool:
    """Whether a name, or any name in some code, holds a word with one of these meanings."""
    return _has(text, meanings, "", "")


def opens_with(name: str, *meanings: str) -> bool:
    """The mark of an asynchronous twin, as in `aload`, is passed over."""
    return _has(name, meanings, "^_*(?:a|async_)?", "")


def ends_with(text: str, *meanings: str) -> bool:
    return _has(text, meanings, "", "$")


def is_named(name: str, *meanings: str) -> bool:
    """Whether the whole name is such a word."""
    return _has(name, meanings, "^_*", "$")


def says(prose: str, meaning: str) -> bool:
    folded = prose.lower()
    return any(phrase.lower() in folded for phrase in load("names.json")[meaning]["phrases"])


def words_for(meaning: str) -> list[str]:
    return list(load("names.json")[meaning]["words"])


def stems(meaning: str) -> list[str]:
    """The fewest texts to search for, so that no word with this meaning is missed."""
    starts = dict.fromkeys(re.split(r"[*_]", word.lstrip("*"))[0] for word in words_for(meaning))
    return [start for start in starts if not any(other in start for other in starts if other != start)]


def word_pattern(*meanings: str, start: str = "") -> str:
    """Matches such a word in lower-case code."""
    words = [word for meaning in meanings for word in words_for(meaning)]
    return f"{start}(?:{'|'.join(_pattern_of(word, is_placed=bool(start)) for word in words)})"


def _pattern_of(word: str, is_placed: bool) -> str:
    # What comes before is looked at last, because a pattern that opens with letters is searched for faster.
    stem, *rest = word.strip("*").split("*")
    before = "" if is_placed or word.startswith("*") else f"(?<![a-z]{stem})"
    return r"\w*".join([stem + before, *rest]) + ("[a-z]*" if word.endswith("*") else "(?![a-z])")


@cache
def _has(text: str, meanings: tuple[str, ...], start: str, end: str) -> bool:
    return _compiled(meanings, start, end).search(_HUMP.sub("_", text).lower()) is not None


@cache
def _compiled(meanings: tuple[str, ...], start: str, end: str) -> re.Pattern[str]:
    return re.compile(word_pattern(*meanings, start=start) + end)
