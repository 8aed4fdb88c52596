"""Tells by text alone which code runs only when the user types a command, such as `/clear`."""

import re
from collections.abc import Iterator
from functools import cache

from cachelint.project.outline import Outline, Statement, end_of_block

_COMMAND = re.compile(  # in a test, or at the start of a pattern of `case`
    r"""(?:==|startswith\(|\bin|^)\s*[(\[{]*\s*["'](?:/(?:[a-z][\w-]*)?|[:!][a-z]+)(?: [a-z]*)*["'](?! (?:not )?in )"""
)
_TEST = re.compile(r"""\n([ \t]++)(?:if|elif|case) (?!not \()([^\n]*?["'][/:!][^\n]*?):(?=\s)""")
_CONNECTIVE = re.compile(r"\b(?:and|or)\b")
_NEGATION = re.compile(r"\bnot\b")
_OF_A_SERVER = re.compile(r"path|route|url")


def is_a_command(test: str) -> bool:
    """Whether a test holds for a command. One that rules commands out lets the ordinary turns through."""
    found = _COMMAND.search(test)
    return found is not None and not _NEGATION.search(_CONNECTIVE.split(test[: found.start()])[-1])


def _branches(text: str, code: str) -> Iterator[tuple[int, int]]:
    for test in _TEST.finditer(text):
        if is_a_command(test[2]) and not _OF_A_SERVER.search(test[2]):
            yield test.end(), end_of_block(code, test.end(), len(test[1]))


@cache
def without_commands(text: str, code: str) -> str:
    """Code with the branches for commands blanked. `text` is the same code with its strings."""
    for start, end in _branches(text, code):
        code = code[:start] + " " * (end - start) + code[end:]
    return code


def is_in_a_command(outline: Outline, offset: int) -> bool:
    home = outline.at(offset)
    if home is None:
        return False
    return any(start <= offset - home.start < end for start, end in outline.once(_branches_in, home))


def _branches_in(outline: Outline, home: Statement) -> list[tuple[int, int]]:
    return list(_branches(outline.text[home.start : home.end], outline.code[home.start : home.end]))
