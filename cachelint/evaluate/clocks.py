"""How coarsely a clock is read."""

import re

from cachelint.evaluate.constants import literal
from cachelint.evaluate.objects import Arguments
from cachelint.evaluate.origins import rewritten
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Count, Group, Items, Origin, Unknown, Value

_FINE = re.compile(r"%[-_0:#]?[MSfsTXcrR+]|(?<!%)[Hh]:mm")
_ANY_TIME = re.compile(r"%[-_0:#]?[^Zz%\W]|YY|MM|DD")
COARSE_PARTS: frozenset[str] = frozenset(spellings("coarse-time-parts"))
STEADY_PARTS = frozenset(spellings("steady-time-parts"))

# What a call yields, with a letter for each field or character. `!` stands for one that is finer than the hour.
_FIELDS, _PRINTED, _ISO = "YMDh!!WJZ", "WWW MMM DD hh:!!:!! YYYY", "YYYY-MM-DD hh:!!:!!.!!!!!!"
_FORMS = {
    **dict.fromkeys(spellings("time-as-fields"), _FIELDS),
    **dict.fromkeys(spellings("time-as-words"), _PRINTED),
    **dict.fromkeys(spellings("time-as-iso"), _ISO),
}
_LAST_CALL = re.compile(r"\b(\w++)\((?:[^()]|\([^()]*\))*+\)\Z")
_HAS_NO_DATE = re.compile(r"\b(?:time|timestamp|monotonic|perf_counter)(?:_ns)?\(\)")


def is_coarse_slice(time: Value, start: int, end: int | None, spelling: str) -> bool:
    """Whether `time[start:end]` keeps nothing finer than the hour. A text of unknown form may open with a date."""
    form = _form_of(time) or ("" if start or _HAS_NO_DATE.search(spelling) else _ISO)
    if form == _ISO and (start < 0 or (end or -1) < 0):
        return False  # it may end in a zone, or lack the fraction
    return _is_coarse(form[start:end])


def is_coarse_field(time: Value, position: int) -> bool:
    return _form_of(time) == _FIELDS and _is_coarse(_FIELDS[position : position + 1 or None])


def split_time(time: Unknown, separator: str, piece: Value) -> Items | None:
    """The pieces of a printed time. Each is like `piece`, or slower."""
    if separator not in ("T", " ", "-") or not any(origin.change == Change.CLOCK for origin in time.origins):
        return None
    form = _form_of(time)
    if form == _PRINTED and separator == " ":
        return Items(tuple(slowed(piece) if _is_coarse(one) else piece for one in form.split()))
    coarse = 1 if separator != "-" else 2 if form == _ISO else 0
    return Items((*[slowed(piece)] * coarse, Group((piece,), Count.FEW))) if coarse else None


def _form_of(time: Value) -> str | None:
    call = _LAST_CALL.search(time.label) if isinstance(time, Unknown) and time.label.endswith(")") else None
    return _FORMS.get(call[1]) if call else None


def _is_coarse(form: str) -> bool:
    return bool(form) and "!" not in form


def is_coarsened_by(method: str, arguments: Arguments) -> bool:
    """Whether a method of a time keeps nothing finer than the hour."""
    if method in spellings("time-roundings"):
        return literal(arguments.get(0)) in spellings("coarse-time-units")
    return method in COARSE_PARTS or (method == "isoformat" and literal(arguments.get(1, "timespec")) == "hours")


def slowed(value: Value) -> Value:
    return rewritten(value, _slow)


def stopped(value: Value) -> Value:
    return rewritten(value, lambda origin: None if origin.change == Change.CLOCK else origin)


def _slow(origin: Origin) -> Origin:
    return origin._replace(cadence=Cadence.SLOW) if origin.change == Change.CLOCK else origin


def formatted(value: Value, pattern: str | None) -> Value:
    """A clock after `strftime(pattern)`. None stands for a pattern that could not be read."""
    if pattern is None:
        note = "the time is formatted to the minute or finer"
        return rewritten(
            value, lambda o: o._replace(assumption=o.assumption or note) if o.change == Change.CLOCK else o
        )
    if _FINE.search(pattern):
        return value
    return slowed(value) if _ANY_TIME.search(pattern) else stopped(value)
