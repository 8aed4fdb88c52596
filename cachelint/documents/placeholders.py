"""Finds what may change in the text of a prompt file: placeholders, and literals that look generated."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from cachelint.documents.spans import StringPlaces
from cachelint.knowledge.data import load
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Place
from cachelint.model.values import Const, Group, Origin, Tag, Unknown, Value

MAX_PLACEHOLDERS = 500  # in one string; any more are read as text

UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_ZONE = r"(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"

_GENERATED = rf"(?<![0-9A-Za-z])(?:(?P<clock>\d{{4}}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d{_ZONE})|(?P<random>{UUID}))"
_DOUBLE = r"\{\{-?(?u:\s*+\$?(?P<double>[^\W\d][^{}\n]{0,200}?)\s*)-?\}\}"
_DOLLAR = r"\$\{(?P<braced>[^\W\d][\w.]*+)(?::[^{}\n]*+)?\}"
_SINGLE = r"\{(?P<single>[^\W\d][\w.]*+(?:![rsa])?(?::[%<>^.,\d][^{}\n]*+)?)\}|(?<![\w$])\$(?P<bare>[A-Za-z_]\w*+)"
_COMMENT = r"(?P<comment>\{\#[^#]*+\#\})"

# What to look for: in text that is sent as it stands, in a tool's definition (where `/users/{id}` is prose), elsewhere.
LITERALS = re.compile(_GENERATED, re.ASCII)
PLAIN_PLACEHOLDERS = re.compile(f"{_DOUBLE}|{_DOLLAR}|{_GENERATED}", re.ASCII)
ALL_PLACEHOLDERS = re.compile(f"{_COMMENT}|{_DOUBLE}|{_DOLLAR}|{_SINGLE}|{_GENERATED}", re.ASCII)

_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|:.*""")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_DIRECTIVE = re.compile(r"%-?([A-Za-z])")
_FINER_THAN_AN_HOUR = set("MSTRXcfrs")


def has_placeholder(text: str) -> bool:
    return any(found.lastgroup not in ("clock", "random", "comment") for found in ALL_PLACEHOLDERS.finditer(text))


def placeholder_names(text: str) -> set[str]:
    """The variables that a template of any dialect reads."""
    expressions = (found["double"] or found["braced"] or found["single"] for found in ALL_PLACEHOLDERS.finditer(text))
    return {re.split(r"\W", expression, maxsplit=1)[0] for expression in expressions if expression}


def split_text(text: str, start: int, end: int, pattern: re.Pattern[str], places: StringPlaces) -> Iterator[Value]:
    """The parts of `text[start:end]`."""
    for found in islice(pattern.finditer(text, start, end), MAX_PLACEHOLDERS):
        generated = found.lastgroup in ("clock", "random")
        if found.lastgroup == "comment" or (generated and _is_example(text, found.start())):
            continue
        if start < found.start():
            yield Const(text[start : found.start()], places.estimate(start, found.start()))
        place = places.find(*found.span())
        yield _literal(found, place) if generated else _placeholder(found, place)
        start = found.end()
    if start < end:
        yield Const(text[start:end], places.estimate(start, end))


def _is_example(text: str, offset: int) -> bool:
    lead = text[max(0, offset - 40) : offset].lower()
    return any(word in lead for word in load("placeholders.json")["example_leads"])


def _literal(found: re.Match[str], place: Place) -> Value:
    # A uuid may be a credential, so the label does not repeat it.
    change, label = (Change.CLOCK, found[0]) if found["clock"] else (Change.RANDOM, "a literal uuid")
    origin = Origin(change, place, label, cadence=Cadence.SLOW, tag=Tag.LITERAL)
    return Group((Const(found[0], place),), origins=(origin,))


def _placeholder(found: re.Match[str], place: Place) -> Value:
    expression = found[found.lastgroup or 0]
    label = f"${{{expression}}}" if found.lastgroup == "braced" else found[0]  # a default may be a credential
    return Unknown(judged_by_name(expression, label, place), label, place)


def judged_by_name(expression: str, label: str, place: Place) -> tuple[Origin, ...]:
    """What a placeholder that nothing binds is taken to be."""
    kinds = [kind for name in re.findall(r"\w+", _QUOTED.sub("", expression)) if (kind := _kind_of(name))]
    if not kinds:
        return ()
    # `now.date()` changes as seldom as its slowest part.
    kind = min(kinds, key=lambda kind: Cadence[kind["cadence"].upper()])
    cadence = Cadence[kind["cadence"].upper()]
    directives = set(_DIRECTIVE.findall(expression))
    if directives and kind["change"] == Change.CLOCK:
        cadence = Cadence.CALL if directives & _FINER_THAN_AN_HOUR else Cadence.SLOW
    assumption = f"judged by its name: {label} is taken to be {kind['meaning']}"
    return (Origin(Change(kind["change"]), place, label, cadence=cadence, assumption=assumption),)


def _kind_of(name: str) -> Any:
    known = load("placeholders.json")
    words = [word.lower() for word in _WORD.findall(name)]
    core = "_".join(word for word in words if word not in known["qualifiers"])
    return next((kind for kind in known["kinds"] if core in kind["names"]), None)
