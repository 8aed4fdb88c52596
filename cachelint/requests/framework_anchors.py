"""Finds, by text alone, the calls that may build or run a framework's agent."""

import re
from collections.abc import Iterator
from functools import cache, cached_property

from cachelint.knowledge.frameworks import Framework, frameworks
from cachelint.knowledge.spellings import spellings
from cachelint.project.index import Index
from cachelint.project.outline import Outline

MAX_GENERATIONS = 3
_RECEIVER = re.compile(r"\b(\w+)(?:\(\)|\[[^\]\n]*\])?\s*$")
_NEVER = spellings("no-agents")
_SUBCLASS_CALLS = (re.compile(r"Agent\w*\("), re.compile(r"instruction(?<=[\s(]instruction)s?="))
_FROM_IMPORT = re.compile(r"from ([\w.]+) import (\([^)]*|[^\n]*)")
_WORD = re.compile(r"\w+")
_CALLED_TWICE = re.compile(r"\)\(")


def may_use_a_framework(outline: Outline) -> bool:
    """A look at one file that knows nothing of the others. Agents are often run far from any import."""
    text = outline.text
    if any(word in text and _imports(one).search(text) for one in frameworks() for word in one.words):
        return True
    if any(pattern.search(text) for pattern in _SUBCLASS_CALLS):
        return True
    for found in _any_run().finditer(text):
        name = _receiver(text, found.start())
        if name not in _NEVER and (_source_of(name, text) or any(_tells(one, found[1], name) for one in frameworks())):
            return True
    return False


@cache
def _imports(framework: Framework) -> re.Pattern[str]:
    names = map(re.escape, framework.packages)
    spellings = (rf"{name}(?:(?<=from {name})|(?<=import {name})|(?<=import_module\(.{name}))" for name in names)
    return re.compile(rf"(?:{'|'.join(spellings)})(?![^\W_])")


@cache
def _any_run() -> re.Pattern[str]:
    return re.compile(rf"\.({'|'.join(sorted({method for one in frameworks() for method in one.run_methods}))})\(")


def _receiver(text: str, dot: int) -> str:
    found = _RECEIVER.search(text, max(dot - 60, 0), dot)
    return found[1] if found else ""


def _tells(framework: Framework, method: str, receiver: str) -> bool:
    """Whether the names alone suggest a run."""
    data = framework.data
    return method in framework.run_methods and (
        method in data.get("telling-methods", ()) or re.search(data.get("receivers", "$^"), receiver, re.I) is not None
    )


def _source_of(name: str, text: str) -> str | None:
    """The module from which a file imports a name."""
    imports = _FROM_IMPORT.finditer(text) if name not in ("", "self") else ()
    return next((found[1] for found in imports if name in found[2] and name in _WORD.findall(found[2])), None)


class Usage:
    """How a project uses one framework."""

    def __init__(self, framework: Framework, index: Index) -> None:
        self.framework = framework
        self.index = index

    @cached_property
    def importers(self) -> list[str]:
        return self.index.once((self.framework, "importers"), self._find_importers)

    def _find_importers(self) -> list[str]:
        index, framework = self.index, self.framework
        paths = {path for word in framework.words for path in index.files_matching(word, _imports(framework))}
        # The project may have a package of the same name.
        return sorted(path for path in paths if any(index.module_path(one, path) is None for one in framework.packages))

    @cached_property
    def subclasses(self) -> list[str]:
        """The names of the project's classes that extend a listed class."""
        return self.index.once((self.framework, "subclasses"), self._find_subclasses)

    def _find_subclasses(self) -> list[str]:
        found: list[str] = []
        bases = [name for name in self.framework.constructors if name[0].isupper()]
        for generation in range(MAX_GENERATIONS):
            names = {
                match[1]
                for base in bases
                for outline, match in self.index.search(
                    base, re.compile(rf"class (\w+)(?:\[.*?\])?\([^():]*\b{base}\b")
                )
                if generation or outline.path in self.importers
            }
            bases = sorted(names - set(found))
            found += bases
        return found

    def anchors(self, outline: Outline) -> Iterator[int]:
        if not self.importers:
            return
        is_importer = outline.path in self.importers
        names = [name for name in self.framework.constructors if name in outline.text]
        if is_importer:
            names += [found[1] for name in names for found in re.finditer(rf"{name} as (\w+)", outline.text)]
        else:
            names = [name for name in names if name[0].isupper() and self._comes_from_an_importer(name, outline)]
        names += [name for name in self.subclasses if name in outline.text]
        for name in dict.fromkeys(names):
            pattern = re.compile(rf"{name}(?<!\w{name})(?<!def {name})(?<!class {name})(?:\[[^\n=]*\])?\(")
            yield from _ends_in_code(outline, pattern)
        yield from self._runs(outline, is_importer)
        if "__call__" in self.framework.run_methods:
            yield from self._direct_calls(outline, names)

    def _runs(self, outline: Outline, is_importer: bool) -> Iterator[int]:
        for found in _any_run().finditer(outline.text):
            name = _receiver(outline.text, found.start())
            if found[1] not in self.framework.run_methods or name in _NEVER:
                continue
            is_likely = is_importer or _tells(self.framework, found[1], name)
            if (is_likely or self._comes_from_an_importer(name, outline)) and outline.code[found.start()] == ".":
                yield found.end()

    def _direct_calls(self, outline: Outline, constructors: list[str]) -> Iterator[int]:
        """Calls of the agent itself: under the name that it was given, or straight after it is made."""
        made = "|".join(constructors)
        names = re.findall(rf"\b(\w++)(?:: *\w+)? = (?:{made})\(", outline.text) if made else []
        for name in dict.fromkeys([*names, *self.framework.data["receivers"].split("|")]):
            yield from _ends_in_code(outline, re.compile(rf"{name}\((?<!def {name}\()(?!\)|self\b)"))
        yield from _ends_in_code(outline, _CALLED_TWICE) if made else ()

    def _comes_from_an_importer(self, name: str, outline: Outline) -> bool:
        """Whether a name is imported from a module, or a package, of the project that imports the framework."""
        module = _source_of(name, outline.text)
        path = self.index.module_path(module, outline.path) if module else None
        return path is not None and any(one.startswith(path.removesuffix("__init__.py")) for one in self.importers)


def _ends_in_code(outline: Outline, pattern: re.Pattern[str]) -> list[int]:
    return [found.end() for found in pattern.finditer(outline.code)] if pattern.search(outline.text) else []
