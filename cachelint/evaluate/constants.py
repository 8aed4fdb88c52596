"""Reads plain strings, numbers, truth and markers out of symbolic values."""

from cachelint.evaluate.objects import Bound, Class, FilePath, Function, Instance, Module, Opaque, options_of
from cachelint.knowledge.library import marker_fields
from cachelint.model.values import Choice, Const, Count, Group, Items, Record, Text, Unknown, Value, force

MAX_PARTS = 4000
_ALWAYS_TRUE = (Function, Bound, Class, Module)


def literal(value: Value | None) -> str | None:
    """The exact text of a value, if it is known."""
    if type(value) is Const:
        return value.value if isinstance(value.value, str) else None
    if not isinstance(value, Text):
        return None
    found: list[str] = []
    pending = list(reversed(value.parts))
    for _ in range(MAX_PARTS):
        if not pending:
            return "".join(found)
        part = pending.pop()
        if type(part) is Const:
            found.append(str(part.value))
        elif isinstance(part, Text):
            pending += reversed(part.parts)
        elif type(part) is Group and part.count == Count.ONCE:
            pending += reversed(part.items)
        else:
            break
    return None


def usual(value: Value | None, depth: int = 0) -> list[str | float | bool]:
    """The constants that a value takes when nothing is configured: its own, its options', or its default's."""
    if value is None or depth > 8:
        return []
    value = force(value)
    if type(value) is Const:
        return [] if value.value is None else [value.value]
    if isinstance(value, Choice):
        return list(dict.fromkeys(found for option in value.options for found in usual(option, depth + 1)))
    if isinstance(value, Opaque):
        return usual(value.default, depth + 1)
    if isinstance(value, FilePath):
        return usual(value.text, depth + 1)
    if isinstance(value, Text | Group):
        texts = [""]
        for part in value.parts if isinstance(value, Text) else value.items:
            texts = [start + str(found) for start in texts for found in usual(part, depth + 1)][:4]
        return list(texts)
    return []


def usual_text(value: Value | None) -> str | None:
    return next((found for found in usual(value) if isinstance(found, str) and found), None)


def number(value: Value | None) -> float | None:
    """The smallest number that a value usually is."""
    numbers = []
    for found in usual(value):
        if isinstance(found, str) and found.replace(".", "", 1).isdecimal():
            numbers.append(float(found))
        elif isinstance(found, int | float) and not isinstance(found, bool):
            numbers.append(found)
    return min(numbers, default=None)


def integer(value: Value | None) -> int | None:
    return value.value if type(value) is Const and type(value.value) is int else None


def is_none(value: Value | None) -> bool:
    return value is None or (type(value) is Const and value.value is None)


def truth(value: Value) -> bool | None:
    if type(value) is Const:
        return bool(value.value)
    if isinstance(value, Unknown):
        if isinstance(value, Instance):
            return True if value.exact and value.cls else None
        return True if type(value) in _ALWAYS_TRUE else None
    if type(value) is Choice:
        outcomes = set(map(truth, options_of(value)))
        return outcomes.pop() if len(outcomes) == 1 else None
    if type(value) is Record:
        return None if value.rest else bool(value.fields)
    if type(value) is Text:
        return _has_content(value.parts, True)
    return _has_content(value.items, False) if type(value) is Items else None


def _has_content(run: tuple[Value, ...], is_text: bool, depth: int = 0) -> bool | None:
    outcome: bool | None = False
    for item in run[:50]:
        found: bool | None
        if type(item) is Group:
            found = _has_content(item.items, is_text, depth + 1) if item.count == Count.ONCE and depth < 3 else None
        elif type(item) is Choice:
            found = None
        else:
            found = truth(item) if is_text else True
        if found:
            return True
        outcome = None if found is None else outcome
    return outcome


def has_marker(value: Value, depth: int = 0) -> bool:
    """Whether a message, a block or a list of them may hold a marker."""
    value = force(value)
    if isinstance(value, Record):
        if any(name in value.fields and not is_none(value.get(name)) for name in marker_fields()):
            return True
        return depth < 4 and "content" in value.fields and has_marker(value.fields["content"], depth + 1)
    inner = value.items if isinstance(value, Items | Group) else value.options if isinstance(value, Choice) else ()
    return depth < 6 and any(has_marker(item, depth + 1) for item in inner[:50])
