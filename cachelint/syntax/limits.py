"""What LibCST is not handed. Its parser recurses on the native stack, and an overflow there ends the process."""

import re
from itertools import accumulate

from cachelint.model.places import BadFile
from cachelint.project.masking import mask

MAX_BRACKET_DEPTH = 200  # Python's own limit
MAX_CHAIN = 4000  # each link takes up to 5 kB of the stack that engine/interpreter.py provides
MAX_ADJACENT_STRINGS = 3000  # LibCST's own limit

_LINKS = (*"-+*/%|&^@.<>=~'\"", "and", "or", "not", "in", "is", "if", "lambda", "await", "yield")
_TOKEN = r"[-+*/%|&^@.<>=()\[\]{},;:]|\\?\n|~+|\b(?:and|or|not|in|is|if|lambda|await|yield)\b"


def refuse_extremes(text: str) -> None:
    if _is_plainly_small(text):
        return
    code = mask(text)
    if code.count("elif") > MAX_CHAIN:
        raise BadFile(f"an `if` has more branches than the limit of {MAX_CHAIN:,}", 1)
    levels = [_Level()]
    for found in re.finditer(_TOKEN, code):
        token, level = found[0], levels[-1]
        if token in "([{":
            level.links += 1
            levels.append(_Level())
        elif token in ")]}":
            if len(levels) > 1:
                levels.pop().close(levels[-1])
        elif token[0] == "~":  # the filler of a string, unless it is the operator itself
            is_operator = text[found.start()] == "~"
            level.links += len(token) if is_operator else 0
            level.strings += not is_operator
        elif token in ",;" or (token == "\n" and len(levels) == 1):
            level.end_item()
        elif token == ":":
            level.open_lambdas -= level.open_lambdas > 0
        elif token[-1] != "\n":
            level.links += 1
            level.strings = 0
            level.open_lambdas += token == "lambda"
        if reason := _excess(levels):
            raise BadFile(reason, text.count("\n", 0, found.start()) + 1)


def _is_plainly_small(text: str) -> bool:
    """Counts that take no Python loop, and that all but the longest real functions pass."""
    openers = sum(map(text.count, "([{"))
    if openers > MAX_BRACKET_DEPTH:
        brackets = re.sub(r"[^()\[\]{}]+", "", mask(text))
        if max(accumulate([1 if one in "([{" else -1 for one in brackets]), default=0) > MAX_BRACKET_DEPTH:
            return False
    return len(text) <= MAX_CHAIN or openers + sum(map(text.count, _LINKS)) <= MAX_ADJACENT_STRINGS


class _Level:
    """What lies directly inside one pair of brackets."""

    __slots__ = ("deepest", "inner", "links", "open_lambdas", "strings")

    def __init__(self) -> None:
        self.links = self.inner = self.deepest = self.strings = self.open_lambdas = 0

    def end_item(self) -> None:
        if not self.open_lambdas:  # or else the comma only parts a lambda's parameters
            self.deepest = max(self.deepest, self.links + self.inner)
            self.links = self.inner = self.strings = 0

    def close(self, outer: _Level) -> None:
        outer.inner = max(outer.inner, self.deepest, self.links + self.inner)


def _excess(levels: list[_Level]) -> str | None:
    level = levels[-1]
    if len(levels) > MAX_BRACKET_DEPTH + 1:
        return f"brackets are nested deeper than the limit of {MAX_BRACKET_DEPTH}"
    if level.links + level.inner > MAX_CHAIN:
        return f"an expression chains more operations than the limit of {MAX_CHAIN:,}"
    if level.strings > MAX_ADJACENT_STRINGS:
        return f"more strings are written side by side than the limit of {MAX_ADJACENT_STRINGS:,}"
    return None
