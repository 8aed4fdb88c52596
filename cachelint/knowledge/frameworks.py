"""What agent frameworks do with their arguments, from rules/frameworks/."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, lru_cache
from typing import NamedTuple

from cachelint.knowledge.data import load, names_in
from cachelint.knowledge.library import Entry

_LISTED = ("agent", "task", "team", "call")


class Framework:
    def __init__(self, name: str, data: Entry) -> None:
        self.name = name
        self.data = data
        self.packages: tuple[str, ...] = tuple(data["packages"])
        self.words: list[str] = data.get("words", data["packages"])  # a file that imports it holds one of these
        self.objects: list[Entry] = data.get("objects", [])
        self.runs: list[Entry] = data.get("runs", [])
        self.run_methods = frozenset(method for run in self.runs for method in run["methods"])
        self.links: dict[str, Entry] = {name: link for link in data.get("links", ()) for name in link["methods"]}
        self.templates: Entry = data.get("templates", {})

    def owns(self, dotted: str) -> bool:
        """A package's name also stands for its plug-ins, as `name_plugin`."""
        return any(dotted.startswith((package + ".", package + "_")) for package in self.packages)

    def names_a_model(self, spelling: str) -> bool:
        """Whether a value of unknown class is spelled as a model is."""
        return re.search(self.data.get("unknown-models", "(?!)"), spelling, re.I) is not None

    def run_of(self, method: str, kind: str) -> Entry | None:
        return next((run for run in self.runs if method in run["methods"] and kind in run["on"]), None)

    @property
    def constructors(self) -> list[str]:
        """The last names of the calls that are listed as requests."""
        calls = (call for entry in self.objects if is_listed(entry) for call in entry["calls"])
        return sorted({call.rpartition(".")[2] for call in calls})


class Known(NamedTuple):
    framework: Framework
    entry: Entry


def is_listed(entry: Entry) -> bool:
    return entry.get("kind") in _LISTED or entry.get("listed", False)


@cache
def frameworks() -> tuple[Framework, ...]:
    files = [name for name in names_in("frameworks") if name.endswith(".json")]
    return tuple(Framework(re.split(r"[/.]", name)[1], load(name)) for name in files)


@cache
def _packages() -> tuple[str, ...]:
    return tuple(package for framework in frameworks() for package in framework.packages)


@lru_cache(maxsize=4096)
def owner_of(dotted: str) -> Framework | None:
    return next((one for one in frameworks() if one.owns(dotted)), None) if dotted.startswith(_packages()) else None


@lru_cache(maxsize=4096)
def object_named(dotted: str) -> Known | None:
    """The first entry that describes what a call of this name makes."""
    framework = None if "()" in dotted else owner_of(dotted)
    for entry in framework.objects if framework else ():
        if framework and any(fnmatchcase(dotted, call) for call in entry["calls"]):
            return Known(framework, entry)
    return None


def held_attribute(generic: str) -> str | None:
    """The attribute in which a generic class holds an object of its type argument."""
    framework = owner_of(generic)
    return framework.data.get("holders", {}).get(generic) if framework else None


def keeps_turns(dotted: str) -> bool:
    framework = owner_of(dotted)
    return framework is not None and any(fnmatchcase(dotted, name) for name in framework.data.get("kept-turns", ()))


@cache
def shared_reads(name: str) -> list[Entry]:
    reads: list[Entry] = next(one.data["shared"][name] for one in frameworks() if name in one.data.get("shared", ()))
    return reads


@cache
def graph_spelling(key: str) -> str:
    return str(next(one.data["graph"][key] for one in frameworks() if "graph" in one.data))


@cache
def piping_framework() -> Framework:
    return next(one for one in frameworks() if "pipe" in one.data)


def reads_of(entry: Entry) -> Iterator[Entry]:
    yield from shared_reads(entry["like"]) if "like" in entry else ()
    yield from entry.get("reads", ())


@cache
def evaluated_methods() -> frozenset[str]:
    """The methods whose result the evaluator works out: links, and those that fill a template."""
    return frozenset(
        name
        for one in frameworks()
        for name in (*one.links, *one.templates.get("to-messages", ()), *one.templates.get("to-text", ()))
    )


@cache
def link_telling_a_model(method: str) -> Known | None:
    """A link with so rare a name that whatever has it is a chat model."""
    links = (Known(one, one.links[method]) for one in frameworks() if method in one.links)
    return next((link for link in links if link.entry.get("tells-model")), None)
