"""TOML with positions. `tomllib` reads the data; a scan of the text, by then known to be valid, finds the spans."""

import re
import tomllib

from cachelint.documents.spans import MAX_NESTING, Parsed, Span, check_nesting, check_size, too_deep
from cachelint.model.places import BadFile

MAX_CHARACTERS = 2_000_000

_TOKEN = re.compile(
    r"""
      \#.*
    | "{3} (?: [^"\\]++ | \\[\s\S] | "(?!"") )*+ "{3,5}
    | '{3} (?: [^']++ | '(?!'') )*+ '{3,5}
    | " (?: [^"\\\n]++ | \\. )*+ "
    | ' [^'\n]*+ '
    | [\[\]{}=,.\n]
    | [^\s\[\]{}=,.\#"']+
    """,
    re.VERBOSE,
)
# tomllib takes quadratic time and memory over a key of very many parts.
_LONG_KEY = re.compile(
    rf"""(?:^|[{{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){{{MAX_NESTING}}}""", re.M
)
_ERROR = re.compile(r"(?P<cause>[A-Za-z ]*).*?(?:\(at line (?P<line>\d+), column \d+\))?$", re.DOTALL)
_TRIMMED_OPENING = {'"""': re.compile(r"(?:\n|\\\s+)?"), "'''": re.compile(r"\n?")}


def parse_toml(text: str) -> Parsed:
    check_size(len(text), MAX_CHARACTERS, "TOML")
    if _LONG_KEY.search(text):
        raise too_deep()
    try:
        data = tomllib.loads(text)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        # Only the leading words are kept: the rest of the message may quote the file.
        parts = _ERROR.match(str(error))
        cause, line = (parts["cause"], parts["line"]) if parts else ("", None)
        raise BadFile(f"not valid TOML: {cause.strip().lower()}", int(line) if line else None) from None
    check_nesting(data)
    return Parsed(data, _Scanner(text).document())


class _Scanner:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens = [
            token for token in _TOKEN.finditer(text + "\n") if text[token.start() : token.start() + 1] != "#"
        ]
        self.tokens.reverse()

    def peek(self) -> str:
        return self.tokens[-1][0]

    def document(self) -> Span:
        table = root = Span(0, len(self.text.rstrip()))
        while self.tokens:
            if self.peek() == "\n":
                self.tokens.pop()
            elif self.peek() == "[":
                table = self.header(root)
            else:
                self.pair(table)
        return root

    def header(self, root: Span) -> Span:
        self.tokens.pop()
        is_array = self.peek() == "["
        if is_array:
            self.tokens.pop()
        parent, name, key = self.dotted_key(root)
        del self.tokens[-1 - is_array :]
        table = parent.children.setdefault(name, Span(key.start, key.end, key))
        if is_array:
            return table.children.setdefault(len(table.children), Span(key.start, key.end))
        return table

    def pair(self, table: Span) -> None:
        parent, name, key = self.dotted_key(table)
        self.tokens.pop()
        parent.children[name] = self.value()
        parent.children[name].key = key

    def dotted_key(self, table: Span) -> tuple[Span, str, Span]:
        """The table that holds the key's last part, then that part's name and span."""
        while True:
            token = self.tokens.pop()
            name = tomllib.loads(f"name = {token[0]}")["name"] if token[0][0] in "\"'" else token[0]
            key = Span(*token.span())
            if self.peek() != ".":
                return table, name, key
            self.tokens.pop()
            table = table.children.setdefault(name, Span(key.start, key.end, key))
            table = table.child(len(table.children) - 1)  # an array of tables continues in its newest one

    def value(self) -> Span:
        token = self.tokens.pop()
        if token[0][0] in "\"'":
            return self.string(token)
        span = Span(*token.span())
        if token[0] not in ("[", "{"):
            while self.peek() not in (",", "]", "}", "\n"):
                span.end = self.tokens.pop().end()
            return span
        while self.peek() not in ("]", "}"):
            if self.peek() in (",", "\n"):
                self.tokens.pop()
            elif token[0] == "[":
                span.children[len(span.children)] = self.value()
            else:
                self.pair(span)
        span.end = self.tokens.pop().end()
        return span

    def string(self, token: re.Match[str]) -> Span:
        trimmed = _TRIMMED_OPENING.get(token[0][:3])
        opening = trimmed and trimmed.match(self.text, token.start() + 3)
        if not opening:
            return Span(token.start() + 1, token.end() - 1)
        return Span(opening.end(), token.end() - 3)
