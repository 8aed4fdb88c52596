"""Positions in a project's files."""

from typing import NamedTuple

MAKES_BODY = "the request is put together here"
ENTERS_TEXT = "it enters the text here"
FILLS_TEXT = "the text is filled in here"
JOINS_TEXT = "it is joined into the text here"


class Place(NamedTuple):
    """A span of a file. Lines and columns count code points from 1; the end column is exclusive.

    The path is relative to the project root, with forward slashes. In a notebook, lines count
    through the joined code cells.
    """

    path: str
    line: int
    column: int
    end_line: int
    end_column: int

    def holds(self, other: Place) -> bool:
        return self.path == other.path and self[1:3] <= other[1:3] and other[3:5] <= self[3:5]


class Step(NamedTuple):
    """One stop of a trace."""

    place: Place
    note: str

    @property
    def builds_text(self) -> bool:
        return self.note in (ENTERS_TEXT, FILLS_TEXT, JOINS_TEXT)


class Problem(NamedTuple):
    """A file, or a request in it, that could not be analysed."""

    path: str
    message: str
    line: int | None = None


class BadFile(Exception):
    """A file cannot be read as what its name says it is. The message gives the cause."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line
