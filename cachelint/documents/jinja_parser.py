"""Runs Jinja's parser so that its nodes carry offsets, and so that tags of extensions do not stop it."""

from functools import cache
from itertools import pairwise

from jinja2 import Environment, TemplateSyntaxError, nodes
from jinja2.lexer import TokenStream
from jinja2.parser import Parser

from cachelint.documents.spans import line_at
from cachelint.documents.templates import Delimiters
from cachelint.model.places import BadFile

CLOCK_TAG = "now"

_EXTENSIONS = ("jinja2.ext.do", "jinja2.ext.loopcontrols")
_OPENING_TAGS = {"autoescape", "block", "call", "filter", "for", "if", "macro", "raw", "set", "with"}
_SINGLE_TAGS = {"break", "continue", "do", "elif", "else", "extends", "from", "import", "include", "print"}
_KNOWN_TAGS = _OPENING_TAGS | _SINGLE_TAGS | {f"end{tag}" for tag in _OPENING_TAGS}


class Tokens:
    """A template's tokens, each with its offset in the place where Jinja keeps the line."""

    def __init__(self, text: str, environment: Environment) -> None:
        self.all: list[tuple[int, str, str]] = []
        self._ends: dict[int, int] = {}
        cursor = 0
        opened = []
        for _, kind, spelling in environment.lex(text):
            if not spelling or kind == "whitespace":
                continue
            start = max(cursor, text.find(spelling, cursor))  # the lexer drops what `{%-` trims
            cursor = self._ends[start] = start + len(spelling)
            self.all.append((start, kind, spelling))
            if kind == "operator" and spelling in "([{":
                opened.append(start)
            elif kind == "operator" and spelling in ")]}":
                self._ends[opened.pop()] = cursor
        self._following = {token[0]: following[0] for token, following in pairwise(self.all)}

    def end(self, start: int) -> int:
        """Where the token at `start` ends; for an opening bracket, where its partner does."""
        return self._ends.get(start, start)

    def after(self, start: int) -> int:
        return self._following.get(start, start)

    def foreign_tags(self) -> set[str]:
        tags = {tag for (_, kind, _), (_, _, tag) in pairwise(self.all) if kind == "block_begin"}
        return tags - _KNOWN_TAGS


@cache
def _environment(delimiters: Delimiters) -> Environment:
    return Environment(extensions=_EXTENSIONS, keep_trailing_newline=True, **delimiters._asdict())


def parse_jinja(text: str, delimiters: Delimiters) -> tuple[nodes.Template, Tokens]:
    """The `lineno` of each node is the offset of one of its tokens."""
    environment = _environment(delimiters)
    try:
        tokens = Tokens(text, environment)
    except TemplateSyntaxError as error:
        raise BadFile("not a valid Jinja template: a tag, string or bracket is malformed", error.lineno) from None
    parser = Parser(environment, "")
    parser.extensions.update(dict.fromkeys(tokens.foreign_tags(), _read_foreign_tag))
    try:
        parser.stream = TokenStream(environment.lexer.wrap(tokens.all), None, None)
        return parser.parse(), tokens
    except TemplateSyntaxError as error:
        # Jinja's own message quotes the template.
        unclosed = "end of template" in str(error.message)
        cause = "a block or tag is not closed" if unclosed else "a tag or expression is malformed"
        raise BadFile(f"not a valid Jinja template: {cause}", line_at(text, error.lineno)) from None


def _read_foreign_tag(parser: Parser) -> nodes.Node | list[nodes.Node]:
    """Skips a tag, so that any text it encloses is kept. The clock tag becomes a node with its format."""
    tag = next(parser.stream)
    formats = []
    while parser.stream.current.type not in ("block_end", "eof"):
        token = next(parser.stream)
        if token.type == "string" and "%" in token.value:
            formats.append(token.value)
    if tag.value != CLOCK_TAG:
        return []
    clock = nodes.ExtensionAttribute(CLOCK_TAG, formats[-1] if formats else "%Y-%m-%d", lineno=tag.lineno)
    return nodes.Output([clock], lineno=tag.lineno)
