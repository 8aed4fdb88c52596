"""Finds where words occur in the project's code, and which file a module name means."""

import posixpath
import re
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property, partial
from typing import NamedTuple, cast

from cachelint.project.compact import CompactOutline, Shape
from cachelint.project.outline import Outline
from cachelint.project.sources import Questions, Sources, is_python
from cachelint.project.words import Words, answer, search_question


class Answers(NamedTuple):
    """What is known of the project's Python files, from this run or an earlier one."""

    words: dict[str, dict[str, int]]  # for each question, the files whose answer is not 0
    shapes: dict[str, Shape]


class Definitions:
    """Where functions of a name seem to be defined. Counting them reads no file."""

    def __init__(self, index: Index, header: str, counts: dict[str, int]) -> None:
        self._index = index
        self._header = header
        self._counts = counts

    def __len__(self) -> int:
        return sum(self._counts.values())

    def __iter__(self) -> Iterator[tuple[str, int]]:
        for path in self._counts:
            text, at = self._index.outline(path).text, -1
            while (at := text.find(self._header, at + 1)) >= 0:
                yield path, at


class Index:
    """Every question is recorded in `sources.questions`."""

    def __init__(self, sources: Sources, answers: Answers) -> None:
        self.sources = sources
        self._answers = answers
        self._outlines: dict[str, CompactOutline] = {}
        self._facts: dict[Hashable, tuple[object, Questions]] = {}
        self._python = [path for path in sources.listed if is_python(path)]
        self.words = Words(self._python, sources.peek)

    def once[Fact](self, key: Hashable, find: Callable[[], Fact]) -> Fact:
        """A fact about the project that needs no evaluation. Each unit that uses it rests on the same questions."""
        if key not in self._facts:
            outer, self.sources.questions = self.sources.questions, Questions()
            try:
                self._facts[key] = find(), self.sources.questions
            finally:
                self.sources.questions = outer
        fact, questions = self._facts[key]
        self.sources.questions.add(questions)
        return cast(Fact, fact)

    def outline(self, path: str) -> Outline:
        self.sources.questions.outlines.add(path)
        if path not in self._outlines:
            self._outlines[path] = CompactOutline(path, self.sources.peek(path))
            self._answers.shapes[path] = self._outlines[path].shape
        return self._outlines[path]

    def files_with(self, word: str) -> list[str]:
        """The Python files whose text holds `word`, in code or not."""
        return list(self._ask(word, word))

    def files_matching(self, word: str, pattern: re.Pattern[str]) -> list[str]:
        """The Python files whose text, in code or not, matches a pattern that holds `word`."""
        return list(self._ask(word, search_question(word, pattern)))

    def search(self, word: str, pattern: re.Pattern[str]) -> Iterator[tuple[Outline, re.Match[str]]]:
        """Matches in code, outside strings and comments, of a pattern that holds `word`."""
        for path in self._ask(word, search_question(word, pattern)):
            outline = self.outline(path)
            yield from ((outline, found) for found in pattern.finditer(outline.code))

    def definitions(self, name: str) -> Definitions:
        header = f"def {name}("
        return Definitions(self, header, self._ask(header, header))

    def module_path(self, dotted: str, importer: str) -> str | None:
        """The file or package folder that an import names. Leading dots make it relative."""
        folder = importer.rpartition("/")[0]
        return self.once((dotted, folder), partial(self._module_from, folder, dotted))

    def _module_from(self, folder: str, dotted: str) -> str | None:
        name = dotted.lstrip(".")
        relative = name.replace(".", "/")
        if name != dotted:
            for _ in range(len(dotted) - len(name) - 1):
                folder = posixpath.dirname(folder)
            return self.module_at(posixpath.join(folder, relative).rstrip("/"))
        # Python puts a script's folder and the folders above packages on the path, never a package itself.
        while True:
            is_package = folder and posixpath.join(folder, "__init__.py") in self.sources
            if not is_package and (found := self.module_at(posixpath.join(folder, relative))):
                return found
            if not folder:
                break
            folder = posixpath.dirname(folder)
        top, _, below = relative.partition("/")
        return next(
            (found for home in self._homes.get(top, ()) if (found := self.module_at(posixpath.join(home, below)))), None
        )

    def module_at(self, stem: str) -> str | None:
        stem = stem.rstrip("/")
        for path in (posixpath.join(stem, "__init__.py"), stem + ".py"):
            if path in self.sources:
                return path
        return stem + "/" if stem in self._folders or not stem else None

    def files_named(self, name: str) -> list[str]:
        self.sources.questions.names.add(name)
        return self._by_name.get(name, [])

    def _ask(self, word: str, question: str) -> dict[str, int]:
        self.sources.questions.words.add(question)
        known = self._answers.words
        if question not in known:
            answers = ((path, answer(question, self.sources.peek(path))) for path in self.words.holders(word))
            known[question] = {path: count for path, count in answers if count}
        return known[question]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.sources.listed:
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found

    @cached_property
    def _folders(self) -> set[str]:
        folders: set[str] = set()
        for path in self._python:
            while (path := path.rpartition("/")[0]) and path not in folders:
                folders.add(path)
        return folders

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """Top-level packages by name, wherever they lie: under src/, in a monorepo, or the root itself."""
        homes: dict[str, list[str]] = {}
        if "__init__.py" in self.sources:
            homes[posixpath.basename(self.sources.root)] = [""]
        for folder in sorted(self._folders):
            parent, _, name = folder.rpartition("/")
            is_top = f"{parent}/__init__.py" not in self.sources
            if parent.endswith("src") or (is_top and f"{folder}/__init__.py" in self.sources):
                homes.setdefault(name, []).append(folder)
        return homes
