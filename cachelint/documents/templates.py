"""Jinja templates as syntax trees. A template is parsed, never rendered."""

from cachelint.documents.spans import check_size
from cachelint.model.tree import Kind, Tree

MAX_CHARACTERS = 2_000_000
BLOCK_PREFIX = "block "


def read_template(text: str, as_module: bool = False) -> Tree:
    """The template as the body of a generator function that yields its output. Offsets point into `text`.

    A filter is a call of the name `|filter`, a test of `?test`, and the tags that name another template of
    `@include`, `@extends` and `@import`. A block is a function `block name`, and a call of `#name` where it stands.
    With `as_module`, all that is yielded is a dict of the names that an import can take.
    """
    if "{{" in text or "{%" in text or "{#" in text:
        check_size(len(text), MAX_CHARACTERS, "a template")
        from cachelint.documents.jinja_statements import read_jinja

        return read_jinja(text, as_module)
    tree = Tree(Kind.CONST, 0, len(text), (), text)
    for kind in (Kind.TEXT, Kind.YIELD, Kind.BLOCK):
        tree = Tree(kind, 0, len(text), (tree,))
    return tree
