"""Colour, and the width of text in terminal cells."""

import re
from typing import NamedTuple
lazy from unicodedata import combining, east_asian_width

import click

from cachelint.model.findings import Severity

SEVERITY_COLOURS = {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}


class Terminal(NamedTuple):
    colour: bool = False
    width: int = 100

    def paint(self, text: str, colour: str | None = None, *, bold: bool = False, dim: bool = False) -> str:
        return click.style(text, fg=colour, bold=bold or None, dim=dim or None) if self.colour and text else text


def cells(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if combining(letter) else 2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def head(text: str, width: int) -> str:
    """The longest start of `text` that fits."""
    text = text[: max(width, 0)]
    while text and cells(text) > width:
        text = text[:-1]
    return text


def shorten(text: str, width: int) -> str:
    return text if cells(text) <= width else head(text, width - 3) + "..."


def wrap(text: str, width: int) -> list[str]:
    """Breaks at spaces, and inside a word only when it is wider than a line, as a Chinese sentence can be."""
    width = max(width, 20)
    lines = [""]
    for word in text.split():
        if lines[-1] and cells(lines[-1]) + 1 + cells(word) <= width:
            lines[-1] += " " + word
            continue
        if not lines[-1]:
            lines.pop()
        while cells(word) > width:
            lines.append(head(word, width))
            word = word[len(lines[-1]) :]
        lines.append(word)
    return lines


def hanging(label: str, text: str, width: int, painted_label: str | None = None) -> list[str]:
    """`text` after `label`, with its later lines indented to match."""
    first, *rest = wrap(text, width - cells(label))
    return [(painted_label or label) + first, *(" " * cells(label) + line for line in rest)]


def join_lines(lines: list[str]) -> str:
    """A CI runner obeys a log line that starts with `::`, and a path or a wrapped message could."""
    return re.sub(r"(?m)^([^\S\n]*)::", r"\1: :", "".join(line.rstrip() + "\n" for line in lines))
