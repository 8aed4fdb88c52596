"""How coarsely a clock is read."""

import re

from cachelint.evaluate.constants import literal
from cachelint.evaluate.objects import Arguments
from cachelint.evaluate.origins import rewritten
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import Origin, Value

_FINE = re.compile(r"%[-_0:#]?[MSfsTXcrR+]|(?<!%)[Hh]:mm")
_ANY_TIME = re.compile(r"%[-_0:#]?[^Zz%\W]|YY|MM|DD")
COARSE_PARTS: frozenset[str] = frozenset(
    """date year month day hour weekday isoweekday isocalendar toordinal days tm_year tm_mon tm_mday tm_wday tm_yday
    tm_hour to_date_string to_formatted_date_string day_name""".split()
)
_ROUNDINGS = ("floor", "ceil", "start_of", "end_of")  # of arrow, pendulum and pandas
_COARSE_UNITS = frozenset("year quarter month week day hour D h H".split())
STEADY_PARTS = frozenset("tzinfo tzname utcoffset dst tm_zone tm_isdst".split())


def is_coarsened_by(method: str, arguments: Arguments) -> bool:
    """Whether a method of a time keeps nothing finer than the hour."""
    if method in _ROUNDINGS:
        return literal(arguments.get(0)) in _COARSE_UNITS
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
