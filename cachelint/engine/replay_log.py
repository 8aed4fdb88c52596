"""Streams the records of a JSON or JSONL log, holding one at a time."""

import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, NamedTuple, TextIO

from cachelint.cost.billed import Billed, read_response
from cachelint.model.places import Problem

LONGEST_RECORD = 40_000_000  # characters; providers refuse requests of this size
_CHUNK = 1 << 20
_BETWEEN_RECORDS = re.compile(r"[\s,\[\]]*")
_PROMPT_KEYS = ("messages", "contents", "input", "system", "systemInstruction", "system_instruction", "instructions")
_YEAR_5000 = 1e11  # a later time in seconds is one in milliseconds


class Record(NamedTuple):
    path: str
    line: int
    body: Mapping[str, Any] | None
    billed: Billed
    url: str | None = None
    time: float | None = None
    batch: bool = False
    cache_name: str | None = None  # what the response calls the explicit cache that the request made


def read_log(path: str) -> Iterator[Record | Problem]:
    try:
        with _opened(path) as file:
            for item in _values(path, file):
                try:
                    yield item if isinstance(item, Problem) else _record(path, *item)
                except (ValueError, RecursionError) as error:
                    yield Problem(path, str(error), None if isinstance(item, Problem) else item[0])
    except (OSError, EOFError, zlib.error) as error:
        yield Problem(path, f"cannot be read to its end: {getattr(error, 'strerror', None) or error}")


def _opened(path: str) -> TextIO:
    if path == "-":
        return io.TextIOWrapper(sys.stdin.buffer, encoding="utf-8-sig", errors="replace")
    opener = gzip.open if path.lower().endswith(".gz") else open
    return opener(path, "rt", encoding="utf-8-sig", errors="replace")


def _values(path: str, file: TextIO) -> Iterator[tuple[int, object] | Problem]:
    number, first = 1, file.readline(_CHUNK)
    while first.isspace():
        number, first = number + 1, file.readline(_CHUNK)
    if "\0" in first:
        return iter([Problem(path, "holds NUL bytes: binary data, or text saved as UTF-16 and not UTF-8")])
    name = path.lower().removesuffix(".gz")
    is_array = re.match(r"\s*\[\s*(\{|$)", first)
    is_indented = first.strip() == "{" and not name.endswith((".jsonl", ".ndjson"))
    if is_array or is_indented or (name.endswith(".json") and not first.rstrip().endswith("}")):
        return _documents(path, file, first, number)
    return _lines(path, file, first if first.endswith("\n") else first + file.readline(LONGEST_RECORD), number)


def _lines(path: str, file: TextIO, text: str, number: int) -> Iterator[tuple[int, object] | Problem]:
    while text:
        if len(text) >= LONGEST_RECORD:
            while text and not text.endswith("\n"):
                text = file.readline(_CHUNK)
            yield Problem(path, f"longer than {LONGEST_RECORD:,} characters", number)
        elif not text.isspace():
            try:
                yield number, json.loads(text)
            except (ValueError, RecursionError) as error:
                yield Problem(path, _not_json(error), number)
        number, text = number + 1, file.readline(LONGEST_RECORD)


def _documents(path: str, file: TextIO, buffer: str, number: int) -> Iterator[tuple[int, object] | Problem]:
    """Objects that span lines, alone, in a row or in an array. Nothing marks where to resume after a broken one."""
    decoder = json.JSONDecoder()
    at = 0
    while True:
        start = skipped.end() if (skipped := _BETWEEN_RECORDS.match(buffer, at)) else at
        number += buffer.count("\n", at, start)
        try:
            value, at = decoder.raw_decode(buffer, start)
        except (ValueError, RecursionError) as error:
            pending = len(buffer) - start
            more = file.read(max(_CHUNK, pending)) if pending < LONGEST_RECORD else ""
            if not more:
                if pending:
                    number += buffer.count("\n", start, getattr(error, "pos", start))
                    yield Problem(path, f"{_not_json(error)}; the rest of the file is skipped", number)
                return
            buffer, at = buffer[start:] + more, 0
            continue
        yield number, value
        number += buffer.count("\n", start, at)


def _not_json(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    return "not valid JSON: nested too deeply" if isinstance(error, RecursionError) else "a number is too long"


def _record(path: str, line: int, value: object) -> Record:
    if not isinstance(value, dict):
        raise ValueError("not a JSON object")
    batch = "custom_id" in value
    body: object
    response: object
    if "request" in value or "response" in value:
        body, response = _embedded(value, "request"), _embedded(value, "response")
    elif batch and ("body" in value or "params" in value):
        body, response = value.get("body") or value.get("params"), None
    else:
        is_request = any(key in value for key in _PROMPT_KEYS) and not isinstance(value.get("usage"), dict)
        body, response = (value, None) if is_request else (None, value)
    if body is not None and not isinstance(body, dict):
        raise ValueError("the request is not a JSON object")
    billed = read_response(response)
    if not body and billed.usage is None:
        raise ValueError("holds neither a request nor a response with usage")
    url, name = value.get("url"), response.get("name") if isinstance(response, dict) else None
    url, name = (text if isinstance(text, str) else None for text in (url, name))
    return Record(path, line, body or None, billed, url, _time(value.get("timestamp")), batch, name)


def _embedded(record: Mapping[str, Any], key: str) -> object:
    """Loggers often keep a body as the text that went over the wire. A streamed response is not one object."""
    value = record.get(key)
    if not (isinstance(value, str) and value.lstrip().startswith("{")):
        return value
    try:
        return json.loads(value)
    except ValueError as error:
        raise ValueError(f"the {key} is {_not_json(error)}") from error


def _time(value: object) -> float | None:
    if value is None or value == "":
        return None
    if isinstance(value, str) and re.fullmatch(r"\d{9,}(\.\d+)?", value.strip()):
        value = float(value)
    if isinstance(value, int | float) and 0 <= value < _YEAR_5000 * 1000:
        return value / 1000 if value > _YEAR_5000 else float(value)
    try:
        moment = datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError("the timestamp is neither ISO 8601 nor seconds or milliseconds since 1970") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
