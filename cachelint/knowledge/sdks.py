"""How SDKs spell a send, and where a request body keeps its parts, from rules/sdks.json."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache

from cachelint.knowledge.data import load
from cachelint.knowledge.library import Entry, under
from cachelint.knowledge.spellings import any_spelling


class Sdks:
    """`wrappers` are a user's own sends, in the form of the built-in ones."""

    def __init__(self, wrappers: Sequence[Entry] = ()) -> None:
        data = load("sdks.json")
        self.wrappers = under("calls", wrappers)
        self.sends: list[Entry] = data["sends"]
        self.http: Entry = data["http"]
        self.prompt_names: list[str] = data["prompt-names"]
        self.system_adders: list[str] = data["system-adders"]
        self.counters: list[str] = data["token-counters"]
        self.client_types = tuple(package + "." for package in data["client-types"])
        self._by_name = under("calls", data["sends"])
        self._hosts: dict[str, str] = data["hosts"]
        self._ignored = re.compile(rf"\(\)|\.(?:{'|'.join(data['ignored-links'])})\b")
        self._endings = tuple("." + ending for send in self.sends for ending in send.get("endings", ()))
        endings = (re.escape(ending[1:]) for ending in self._endings)
        self.called = re.compile(rf"\.(?:{'|'.join(endings)})\(|\b{any_spelling('bare-sends')}")

    def plain(self, name: str) -> str:
        """A dotted name without its calls and without the links that change nothing."""
        return self._ignored.sub("", name)

    def send_named(self, name: str) -> Entry | None:
        name = self.plain(name)
        return self.wrappers.get(name) or self._by_name.get(name)

    def send_ending(self, spelling: str) -> Entry | None:
        """The send that a call on an object of unknown type is spelled like."""
        spelling = "." + self.plain(spelling)
        for send in self.sends if spelling.endswith(self._endings) else ():
            if any(spelling.endswith("." + ending) for ending in send.get("endings", ())):
                return send
        return None

    def host_of(self, name: str) -> str | None:
        return next((host for pattern, host in self._hosts.items() if fnmatchcase(name, pattern)), None)


@cache
def body_keys(purpose: str) -> tuple[str, ...]:
    return tuple(load("sdks.json")["body"][purpose])
