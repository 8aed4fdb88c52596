"""What calls into Python's library and other packages do, from rules/library.json."""

import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from cachelint.knowledge.data import load

Entry = Mapping[str, Any]


class ByName[T]:
    """Entries under dotted names, in which `*` stands for any run of characters."""

    def __init__(self, entries: Iterable[tuple[str, T]]) -> None:
        self._by_ending: dict[str, list[tuple[str, T]]] = {}
        self._found: dict[str, T | None] = {}
        for pattern, entry in entries:
            self._by_ending.setdefault(pattern.rpartition(".")[2], []).append((pattern, entry))

    def get(self, name: str) -> T | None:
        if name not in self._found:
            candidates = self._by_ending.get(name.rpartition(".")[2], [])
            if not name.endswith(")") and "()" not in name:
                candidates = candidates + self._by_ending.get("*", [])
            self._found[name] = next((entry for pattern, entry in candidates if _fits(name, pattern)), None)
        return self._found[name]

    @property
    def endings(self) -> list[str]:
        return [ending for ending in self._by_ending if ending != "*"]


def _fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name, pattern) if "*" in pattern else name == pattern


def under(key: str, entries: Iterable[Entry]) -> ByName[Entry]:
    return ByName((pattern, entry) for entry in entries for pattern in entry.get(key, ()))


class Library:
    """`own_sources` are a user's, in the form of the built-in ones. They may name functions of the project."""

    def __init__(self, own_sources: Sequence[Entry] = ()) -> None:
        data = load("library.json")
        sources = [*own_sources, *data["sources"]]
        self.has_own_sources = bool(own_sources)
        self.source_calls = under("calls", sources)
        self.source_values = under("values", sources)
        self.source_methods = {name: entry for entry in reversed(sources) for name in entry.get("methods", ())}
        self.behaviours = ByName((name, kind) for kind, names in data["behaviours"].items() for name in names)
        self.records = under("calls", data["records"])
        self.retrieval = re.compile(data["retrieval"])
        self.route = re.compile(rf"@(?:[\w.]*\.|(?=\w+_))(?:{'|'.join(data['route-decorators'])})\b")
        self.web_request = str(data["web-request"])  # a pattern, in which REQUEST stands for a parameter
        self.session = re.compile(data["session"])
        generators = (
            call for entry in sources if entry["change"] in ("clock", "random") for call in entry.get("calls", ())
        )
        spellings = {call.rpartition(".")[2] + "(" for call in generators}
        self.may_generate = cache(lambda code: any(spelling in code for spelling in spellings))
        slow = (call for entry in sources if entry.get("cadence") == "slow" for call in entry.get("calls", ()))
        self.slow_calls = re.compile("|".join(re.escape(".".join(call.split(".")[-2:]) + "(") for call in slow))
        prompts = (call for entry in sources if entry["change"] == "data" for call in entry.get("calls", ()))
        self.asks = re.compile(rf"\b(?:{'|'.join(re.escape(call.rpartition('*.')[2]) for call in prompts)})\(")
        self._commands = [(command.split(), entry) for entry in sources for command in entry.get("commands", ())]

    def source_of_command(self, line: str) -> Entry | None:
        """Options may stand between a program and its subcommand."""
        program, *words = line.split() or [""]
        fitting = (entry for (first, *rest), entry in self._commands if first == program and set(rest) <= set(words))
        return next(fitting, None)


@cache
def marker_fields() -> tuple[str, ...]:
    return tuple(load("library.json")["marker-fields"])
