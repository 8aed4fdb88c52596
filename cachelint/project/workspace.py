"""The project as one run sees it: its files, what stands in for some of them, and their text."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cachelint.model.places import BadFile, Problem
from cachelint.project.discovery import is_within
from cachelint.project.settings import Config
from cachelint.project.sources import is_notebook, read_text
lazy from cachelint.documents.notebooks import Notebook, read_notebook


class Workspace(NamedTuple):
    root: str
    config: Config = Config()
    files: Sequence[str] = ()
    named: Sequence[str] = ("",)  # the files and folders to report on; "" is the root
    cache_dir: str | None = None
    overrides: Mapping[str, str] = {}
    problems: Sequence[Problem] = ()
    piped: bytes = b""  # standard input as it came, where it stands in for a file

    def is_named(self, path: str) -> bool:
        return is_within(path, self.named)


class Texts:
    """The lines that places count through, read when first asked for. A file that cannot be read has none."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known = {*workspace.files, *workspace.overrides}
        self._lines: dict[str, list[str]] = {}
        self._notebooks: dict[str, Notebook] = {}

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            try:  # a baseline can name any path
                self._lines[path] = self._read(path).split("\n") if path in self._known else []
            except BadFile:
                self._lines[path] = []
        return self._lines[path]

    def line(self, path: str, number: int) -> str:
        lines = self.lines(path)
        return lines[number - 1] if 0 < number <= len(lines) else ""

    def locate(self, path: str, line: int) -> tuple[int | None, int]:
        """A line as its reader counts it: the notebook's cell, if it is in one, and the line there."""
        if is_notebook(path) and self.lines(path):
            return self._notebooks[path].locate(line)
        return None, line

    def _read(self, path: str) -> str:
        text = self._workspace.overrides.get(path)
        if text is None:
            text = read_text(os.path.join(self._workspace.root, path))
        if not is_notebook(path):
            return text

        self._notebooks[path] = read_notebook(text)
        return self._notebooks[path].source
