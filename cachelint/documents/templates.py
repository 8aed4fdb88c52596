"""Jinja templates as syntax trees. A template is parsed, never rendered."""

from cachelint.documents.spans import check_size
from cachelint.syntax.tree import Kind, Tree

MAX_CHARACTERS = 2_000_000


def read_template(text: str) -> Tree:
    """The template as the body of a generator function that yields its output. Offsets point into `text`.

    A filter is a call of the name `|filter`, a test of `?test`, and `include` and `extends` of `@include`.
    """
    if "{{" in text or "{%" in text or "{#" in text:
        check_size(len(text), MAX_CHARACTERS, "a template")
        from cachelint.documents.jinja_statements import read_jinja

        return read_jinja(text)
    tree = Tree(Kind.CONST, 0, len(text), (), text)
    for kind in (Kind.TEXT, Kind.YIELD, Kind.BLOCK):
        tree = Tree(kind, 0, len(text), (tree,))
    return tree
