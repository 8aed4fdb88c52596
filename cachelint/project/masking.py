"""Blanks out strings and comments, so that plain searches of the result see only code."""

import re

STRING_FILLER = "~"

_BODIES = r"""
    \"\"\"[^"\\]*+(?:(?:\\.|"(?!""))[^"\\]*+)*+\"\"\"
  | '''[^'\\]*+(?:(?:\\.|'(?!''))[^'\\]*+)*+'''
  | (?P<unclosed>\"\"\"|''')
  | "[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"
  | '[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'
"""
_TOKEN = re.compile(rf"(?=[\"'\#])(?:\#[^\n]*+|{_BODIES}|[\"'])", re.S | re.X)
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[fFtT][rR]?|[rR][fFtT])$")
_IN_TEXT = re.compile(r"\\[^{}]|\{\{|\{|\"\"\"|'''|[\"']", re.S)
_IN_FIELD = re.compile(r"[\"'#:()\[\]{}]")
_IN_SPEC = re.compile(r"[{}]")
_MAX_NESTING = 50
_MAX_UNCLOSED = 20  # each costs a search to the end of the text, which by then is plainly not Python


def mask(text: str) -> str:
    """Same length as `text`. A comment becomes "###" and a string "~~~", its line breaks included.

    The fields of an f-string stay visible, since they hold code.
    """
    pieces = []
    done = unclosed = 0
    search = _TOKEN.search
    while unclosed < _MAX_UNCLOSED and (token := search(text, done)):
        start, end = token.span()
        pieces.append(text[done:start])
        if text[start] == "#":
            pieces.append("#" * (end - start))
        elif text[start - 1] in "fFtTrR" and _is_format(text, start):
            fields: list[tuple[int, int]] = []
            format_end = _format_end(text, start, fields, 0)
            unclosed += format_end is None
            end = format_end or end
            pieces.append(_with_fields(text, start, end, [field for field in fields if field[1] <= end]))
        else:
            unclosed += end - start == 1 or token.lastindex is not None
            pieces.append(STRING_FILLER * (end - start))
        done = end
    pieces.append(text[done:])
    return "".join(pieces)


def _is_format(text: str, quote_at: int) -> bool:
    return _FORMAT_PREFIX.search(text, max(quote_at - 2, 0), quote_at) is not None


def _with_fields(text: str, start: int, end: int, fields: list[tuple[int, int]]) -> str:
    pieces = []
    for first, last in fields:
        code = mask(text[first:last]).replace("\n", " ").replace("#", " ")
        pieces += [STRING_FILLER * (first - start), code]
        start = last
    return "".join(pieces) + STRING_FILLER * (end - start)


def _format_end(text: str, start: int, fields: list[tuple[int, int]], nesting: int) -> int | None:
    """Where an f-string ends. Since Python 3.12 its fields may reuse its quotes, so no pattern can tell."""
    quote = text[start] * 3 if text.startswith(text[start] * 3, start) else text[start]
    at: int | None = start + len(quote)
    while at is not None and (found := _IN_TEXT.search(text, at)):
        if found[0].startswith(quote):
            return found.start() + len(quote)
        at = _field_end(text, found.end(), fields, nesting) if found[0] == "{" else found.end()
    return None


def _field_end(text: str, start: int, fields: list[tuple[int, int]], nesting: int) -> int | None:
    depth = 0
    at: int | None = start
    while nesting < _MAX_NESTING and at is not None and (found := _IN_FIELD.search(text, at)):
        mark, at = found[0], found.end()
        if mark in "\"'" and _is_format(text, found.start()):
            at = _format_end(text, found.start(), [], nesting + 1)
        elif mark in "\"'#":
            token = _TOKEN.match(text, found.start())
            at = token.end() if token else None
        elif depth == 0 and mark in ":}":
            fields.append((start, found.start()))
            return at if mark == "}" else _spec_end(text, at, fields, nesting)
        elif mark != ":":
            depth += 1 if mark in "([{" else -1
    return None


def _spec_end(text: str, start: int, fields: list[tuple[int, int]], nesting: int) -> int | None:
    at: int | None = start
    while at is not None and (found := _IN_SPEC.search(text, at)):
        if found[0] == "}":
            return found.end()
        at = _field_end(text, found.end(), fields, nesting + 1)
    return None
