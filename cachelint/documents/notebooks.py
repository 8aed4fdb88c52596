"""Jupyter notebooks as one Python module."""

import re
from bisect import bisect_right
from typing import Any, NamedTuple

from cachelint.documents.json_spans import parse_json
from cachelint.model.places import BadFile

_CELL_MAGIC = re.compile(r"\s*%%(\w+)")
_MAGICS_AROUND_PYTHON = {"capture", "debug", "prun", "time", "timeit"}
_IPYTHON_LINE = re.compile(
    r"""
    (?P<indent> [ \t]*+ )
    (?: [%!?] | (?P<targets> [\w., ]++ ) = [ \t]* [%!] | [\w.]++ \?{1,2} [ \t]* $ | pip [ ] install [ ] )
    (?: .* \\\n )* .*
    """,
    re.VERBOSE | re.MULTILINE,
)
_PYTHON_TOKEN = re.compile(
    r"""
      \#.* | \\\n | [\n()\[\]{}]
    | (?P<triple> "{3} | '{3} ) (?: \\[\s\S] | [^\\] )*? (?: (?P=triple) | \Z )
    | " (?: [^"\\\n]++ | \\[\s\S] )*+ "?
    | ' (?: [^'\\\n]++ | \\[\s\S] )*+ '?
    """,
    re.VERBOSE,
)


class Notebook(NamedTuple):
    source: str
    first_lines: tuple[int, ...] = ()  # the line of `source` on which each code cell starts
    cells: tuple[int, ...] = ()  # the number of each code cell, counting every kind of cell from 1

    def locate(self, line: int) -> tuple[int, int]:
        """The cell that holds a line of `source`, and the line within that cell."""
        index = bisect_right(self.first_lines, line) - 1
        return (self.cells[index], line - self.first_lines[index] + 1) if index >= 0 else (1, line)


def read_notebook(text: str) -> Notebook:
    notebook = parse_json(text).data
    if not isinstance(notebook, dict) or not isinstance(notebook.get("cells"), list):
        raise BadFile("not a notebook of format 4: it has no list of cells")
    if not _is_python(notebook.get("metadata")):
        return Notebook("")
    sources, first_lines, numbers = [], [], []
    line = 1
    for number, cell in enumerate(notebook["cells"], 1):
        if isinstance(cell, dict) and cell.get("cell_type") == "code":
            sources.append(_without_magics(_cell_text(cell, number)))
            first_lines.append(line)
            numbers.append(number)
            line += sources[-1].count("\n")
    return Notebook("".join(sources), tuple(first_lines), tuple(numbers))


def _is_python(metadata: Any) -> bool:
    for section, key in (("language_info", "name"), ("kernelspec", "language")):
        described = metadata.get(section) if isinstance(metadata, dict) else None
        if isinstance(described, dict) and described.get(key):
            return "python" in str(described[key]).lower()
    return True


def _cell_text(cell: dict[str, Any], number: int) -> str:
    source = cell.get("source", "")
    lines = source if isinstance(source, list) else [source]
    if not all(isinstance(line, str) for line in lines):
        raise BadFile(f"the source of cell {number} is not text")
    return re.sub(r"\r\n?", "\n", "".join(lines)).removesuffix("\n") + "\n"


def _without_magics(code: str) -> str:
    """The cell with what only IPython reads replaced, line for line."""
    magic = _CELL_MAGIC.match(code)
    if magic and magic[1] not in _MAGICS_AROUND_PYTHON:
        return "\n" * code.count("\n")
    statements = []
    start = 0
    while start < len(code):
        if line := _IPYTHON_LINE.match(code, start):
            # The result of `files = !ls` has to stay a value of unknown content.
            stand_in = f"{line['targets']}= get_ipython()" if line["targets"] else "pass"
            statements.append(line["indent"] + stand_in + "\n" * line[0].count("\n"))
            start = line.end()
        end = _statement_end(code, start)
        statements.append(code[start:end])
        start = end
    return "".join(statements)


def _statement_end(code: str, start: int) -> int:
    depth = 0
    for token in _PYTHON_TOKEN.finditer(code, start):
        if token[0] == "\n" and depth <= 0:
            return token.end()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(code)
