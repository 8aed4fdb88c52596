"""Jinja templates as syntax trees. A template is parsed, never rendered."""

from typing import NamedTuple

from cachelint.documents.spans import check_size
from cachelint.model.tree import Kind, Tree
lazy from cachelint.documents.jinja_statements import read_jinja

MAX_CHARACTERS = 2_000_000
BLOCK_PREFIX = "block "


class Delimiters(NamedTuple):
    """Named as Jinja's `Environment` takes them."""

    variable_start_string: str = "{{"
    variable_end_string: str = "}}"
    block_start_string: str = "{%"
    block_end_string: str = "%}"
    comment_start_string: str = "{#"
    comment_end_string: str = "#}"

    def occur_in(self, text: str) -> bool:
        return any(start in text for start in self[::2])


USUAL_DELIMITERS = Delimiters()


def read_template(text: str, as_module: bool = False, delimiters: Delimiters = USUAL_DELIMITERS) -> Tree:
    """The template as the body of a generator function that yields its output. Offsets point into `text`.

    A filter is a call of the name `|filter`, a test of `?test`, and the tags that name another template of
    `@include`, `@extends` and `@import`. A block is a function `block name`, and a call of `#name` where it stands.
    With `as_module`, all that is yielded is a dict of the names that an import can take.
    """
    if delimiters.occur_in(text):
        check_size(len(text), MAX_CHARACTERS, "a template")
        return read_jinja(text, as_module, delimiters)
    tree = Tree(Kind.CONST, 0, len(text), (), text)
    for kind in (Kind.TEXT, Kind.YIELD, Kind.BLOCK):
        tree = Tree(kind, 0, len(text), (tree,))
    return tree
