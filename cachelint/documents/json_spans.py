"""JSON and JSON Lines with positions. `json` reads the data; positions are found only where they are asked for."""

import json
import re
from collections.abc import Iterator
from typing import Any

from cachelint.documents.spans import Parsed, Span, check_nesting, check_size, line_at, too_deep
from cachelint.model.places import BadFile

MAX_CHARACTERS = 16_000_000
MAX_BAD_LINES = 20

_DECODER = json.JSONDecoder()
_NEXT_TOKEN = re.compile(r"[^ \t\n\r,:]")
_FILLED_LINE = re.compile(r"\S.*")


class _JsonSpan(Span):
    """The span of a value that is known to be valid."""

    __slots__ = ("_scanned", "_text")

    def __init__(self, text: str, start: int, end: int, key: Span | None = None) -> None:
        quote = text[start] == '"'
        super().__init__(start + quote, end - quote, key)
        self._text = text
        self._scanned = False

    def child(self, step: str | int) -> Span:
        if not self._scanned:
            self._scanned = True
            members = self._members()
            if self._text[self.start] == "[":
                for index, (_, start, end) in enumerate(members):
                    self.children[index] = _JsonSpan(self._text, start, end)
            else:
                for (name, key_start, key_end), (_, start, end) in zip(members, members, strict=True):
                    self.children[name] = _JsonSpan(self._text, start, end, Span(key_start, key_end))
        return self.children[step]

    def _members(self) -> Iterator[tuple[Any, int, int]]:
        """The keys and values directly inside the brackets, each with its offsets."""
        end = self.start + 1
        while token := _NEXT_TOKEN.search(self._text, end, self.end - 1):
            member, end = _DECODER.raw_decode(self._text, token.start())
            yield member, token.start(), end


def parse_json(text: str) -> Parsed:
    return _parse_slice(text, 0, len(text))


def parse_json_lines(text: str, faults: list[BadFile]) -> Iterator[Parsed]:
    """Lines that cannot be read go to `faults`. After many of them, the rest is not looked at."""
    for line in _FILLED_LINE.finditer(text):
        try:
            yield _parse_slice(text, *line.span())
        except BadFile as error:
            faults.append(error)
            if len(faults) >= MAX_BAD_LINES:
                return


def _parse_slice(text: str, start: int, end: int) -> Parsed:
    check_size(end - start, MAX_CHARACTERS, "one JSON value")
    written = text[start:end]
    try:
        data = json.loads(written)
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at").removesuffix(" starting")
        raise BadFile(f"not valid JSON: {cause[0].lower()}{cause[1:]}", line_at(text, start + error.pos)) from None
    except RecursionError:
        raise too_deep(line_at(text, start)) from None
    except ValueError:
        raise BadFile("not valid JSON: a number has too many digits", line_at(text, start)) from None
    check_nesting(data)
    return Parsed(data, _JsonSpan(text, end - len(written.lstrip()), start + len(written.rstrip())))
