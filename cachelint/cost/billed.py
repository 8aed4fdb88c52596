"""Reads what a response was billed for. Providers disagree on whether input includes cached tokens."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cachelint.cost.cache import Usage
from cachelint.knowledge.data import load

_MOST_TOKENS = 10**12
_DEEPEST_ENVELOPE = 3


class Billed(NamedTuple):
    usage: Usage | None  # tokens written for a TTL that the response does not name are under None
    model: str | None
    api: str = "unknown"


def read_response(response: object) -> Billed:
    """Raises ValueError, naming the field, when a count is not one."""
    known = load("usage.json")
    for _ in range(_DEEPEST_ENVELOPE):
        if not isinstance(response, dict):
            break
        holder = next((response[key] for key in known["holders"] if isinstance(response.get(key), dict)), None)
        inner = next((response[key] for key in known["envelopes"] if isinstance(response.get(key), dict)), None)
        if holder is not None or inner is None:
            model = next((name for path in known["models"] if isinstance(name := field_at(response, path), str)), None)
            return _billed(response if holder is None else holder, model, known["formats"])
        response = inner
    return Billed(None, None)


def _billed(fields: Mapping[str, Any], model: str | None, formats: Iterable[Mapping[str, Any]]) -> Billed:
    for form in formats:
        if ("when" not in form or form["when"] in fields) and any(fields.get(key) is not None for key in form["input"]):
            return Billed(_read_as(form, fields), model, form["api"])
    return Billed(None, model)


def _read_as(form: Mapping[str, Any], fields: Mapping[str, Any]) -> Usage:
    written: dict[str | None, float] = {
        ttl: _count(fields, paths) for ttl, paths in form.get("written-by-ttl", {}).items()
    }
    listed = form.get("written-list")
    if listed and isinstance(items := fields.get(listed["field"]), list):
        for item in items:
            written[str(field_at(item, listed["ttl"]))] = _count(item, [listed["tokens"]])
    written[None] = _count(fields, form.get("written", ())) - sum(written.values())
    written = {ttl: tokens for ttl, tokens in written.items() if tokens > 0}

    plain, read = _count(fields, form["input"]), _count(fields, form["read"])
    cached = read + sum(written.values())
    # Some gateways pass on Anthropic's count, without the cached tokens, under OpenAI's name.
    if form["includes-cached"] and cached <= plain:
        plain -= cached
    return Usage(plain, read, written, _count(fields, form["output"]) + _count(fields, form.get("more-output", ())))


def _count(fields: object, paths: Iterable[str]) -> float:
    """The first count above zero."""
    for path in paths:
        value = field_at(fields, path)
        if isinstance(value, str) and value.isdecimal():
            value = int(value)  # as protobuf writes 64-bit numbers in JSON
        if value is not None and (type(value) not in (int, float) or not 0 <= value <= _MOST_TOKENS):
            raise ValueError(f"{path} in the usage is not a number of tokens")
        if value:
            return float(value)
    return 0


def field_at(value: Any, path: str) -> Any:
    for key in path.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value
