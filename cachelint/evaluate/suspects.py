"""Where there are more callers, subclasses or branches than can be read, tells cheaply which may hold a breaker."""

import re
from collections.abc import Callable, Sequence
from enum import IntEnum

from cachelint.evaluate.hierarchy import body_of
from cachelint.evaluate.objects import Class, Function
from cachelint.knowledge.library import Library
from cachelint.model.cadence import Change
from cachelint.model.values import Choice, Group, Items, Tag, Text, Unknown, Value
from cachelint.project.outline import Outline, Statement
from cachelint.project.searches import all_matches, occurs

MAX_LOOK = 60  # parts of a value
_SOURCES = (Change.CLOCK, Change.RANDOM, Change.COUNTER)
_NAME = re.compile(r"[^\W\d]\w*+")
_ORDER = re.compile(r"set\(|dumps\(|\{~+(?:,\s*~+)+,?\s*\}")
_FORMATS = re.compile(r"\bf~|\.format\(|\.render\(| \+=? ")


class Suspicion(IntEnum):
    NONE = 0
    BUILDS_TEXT = 1
    HAS_A_SOURCE = 2  # a clock, a random value, a set or a dump


def likeliest[T](candidates: Sequence[T], most: int, rank: Callable[[T], int]) -> list[T]:
    """Those that rank highest, in their own order."""
    if len(candidates) <= most:
        return list(candidates)
    best = sorted(range(len(candidates)), key=lambda at: -rank(candidates[at]))[:most]
    return [candidates[at] for at in sorted(best)]


def first_and_likeliest[T](candidates: Sequence[T], most: int, rank: Callable[[T], int]) -> list[T]:
    """The first few, which often lead to a breaker that their text does not show, and one that outranks them all."""
    first, others = list(candidates[:most]), candidates[most:]
    best = max(others, key=rank, default=None)
    return [*first, best] if best is not None and rank(best) > max(map(rank, first)) else first


def promise(whole: Value) -> int:
    """How likely a value is to hold a cause, by what is already known of it."""
    score = 0
    for value in _first_parts(whole):
        if type(value) is Group:
            is_telling = value.origins and any(origin.tag == Tag.MARKED or origin.change for origin in value.origins)
            score += 1 + MAX_LOOK if is_telling else 1
        elif type(value) is Function:
            score += suspicion(value.scope.outline, value.statement, value.scope.evaluator.library)
    return score


def shows_a_source(whole: Value) -> bool:
    """Whether a clock, a random value or a counter is already known to be in it."""
    traced = (value for value in _first_parts(whole) if isinstance(value, Unknown) and value.is_traced)
    return any(origin.change in _SOURCES for value in traced for origin in value.origins)


def _first_parts(whole: Value) -> list[Value]:
    found: list[Value] = []
    pending = [whole]
    while pending and len(found) < MAX_LOOK:
        found.append(value := pending.pop())
        if type(value) is Group or type(value) is Items:
            pending += value.items
        elif type(value) is Text:
            pending += value.parts
        elif type(value) is Choice:
            pending += value.options
    return found


def suspicion_of_member(cls: Class | None, name: str) -> Suspicion:
    if cls is None:
        return Suspicion.NONE
    return suspicion(cls.outline, body_of(cls).first_mention(name), cls.outer.evaluator.library)


def suspicion(outline: Outline, statement: Statement | None, library: Library) -> Suspicion:
    """By the text of a statement, and of the functions and constants beside it that it names."""
    return outline.once(_suspicion, statement, library) if statement else Suspicion.NONE


def _suspicion(outline: Outline, statement: Statement, library: Library) -> Suspicion:
    own = outline.code[statement.start : statement.end]
    homes = (outline.once(_code_by_name, owner) for owner in dict.fromkeys([None, statement.owner]))
    named = [home[name] for home in homes for name in all_matches(_NAME, own) if name in home]
    if any(library.may_generate(code) or occurs(_ORDER, code) for code in (own, *named)):
        return Suspicion.HAS_A_SOURCE
    return Suspicion.BUILDS_TEXT if occurs(_FORMATS, own) else Suspicion.NONE


def _code_by_name(outline: Outline, owner: Statement | None) -> dict[str, str]:
    codes = ((one.name, outline.code[one.start : one.end]) for one in outline.members(owner) if one.kind != "class")
    return {name or first[0]: code for name, code in codes if (first := _NAME.search(code))}
