"""A module as the analysis sees it: without comments, trailing spaces and blank lines.

An edit to those then cannot change a result, but for its line numbers.
"""

import re
from bisect import bisect_right
from typing import NamedTuple

from cachelint.model.places import Place
from cachelint.project.masking import mask
from cachelint.project.outline import Outline
from cachelint.project.stamps import digest

_COMMENT = re.compile(r"#+")
_COMMENT_OR_TRAILING_SPACE = re.compile(r"#+|[ \t](?=\n)")  # much slower to search for
_BLANK_LINES = re.compile(r"\n(?<!\\\n)((?:[ \t\f]*+\n)++)")


class Shape(NamedTuple):
    """A compact text's digest, and where each run of its lines starts: in that text, and in the file."""

    digest: str
    own_lines: list[int]
    file_lines: list[int]

    def file_line(self, own_line: int) -> int:
        run = bisect_right(self.own_lines, own_line) - 1
        return self.file_lines[run] + own_line - self.own_lines[run]

    def own_line(self, file_line: int) -> int:
        run = max(bisect_right(self.file_lines, file_line) - 1, 0)
        return self.own_lines[run] + file_line - self.file_lines[run]


class CompactOutline(Outline):
    """Offsets count in the compact text, and places in the file. Columns are the same in both."""

    def __init__(self, path: str, source: str) -> None:
        # With a line break in front, blank lines at the top look like any others.
        text, code = _with_lines_trimmed("\n" + source, "\n" + mask(source))
        runs, own_lines, file_lines = [], [1], [1]
        start = 1
        for blank in _BLANK_LINES.finditer(code):
            runs.append(slice(start, blank.start(1)))
            kept = text.count("\n", start, blank.start(1))
            own_lines.append(own_lines[-1] + kept)
            file_lines.append(file_lines[-1] + kept + blank[1].count("\n"))
            start = blank.end(1)
        runs.append(slice(start, None))
        super().__init__(path, "".join([text[run] for run in runs]))
        self.code = "".join([code[run] for run in runs])
        self.shape = Shape(digest(self.text), own_lines, file_lines)

    def place(self, start: int, end: int) -> Place:
        path, line, column, end_line, end_column = super().place(start, end)
        return Place(path, self.shape.file_line(line), column, self.shape.file_line(end_line), end_column)

    def offset(self, line: int, column: int) -> int:
        return super().offset(self.shape.own_line(line), column)


def _with_lines_trimmed(text: str, code: str) -> tuple[str, str]:
    runs = []
    start = 0
    pattern = _COMMENT_OR_TRAILING_SPACE if " \n" in code or "\t\n" in code else _COMMENT
    for comment in pattern.finditer(code):
        runs.append(slice(start, start + len(code[start : comment.start()].rstrip(" \t"))))
        start = comment.end()
    runs.append(slice(start, None))
    return "".join([text[run] for run in runs]), "".join([code[run] for run in runs])
