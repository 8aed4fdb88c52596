"""What the last run knew, and how much of it is still true."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cachelint.engine.plain import revived, to_json
from cachelint.engine.results import UnitResult
from cachelint.engine.scanning import Scan
from cachelint.project.sources import ANY_NAME, PYTHON_SUFFIXES, Asked, Sources


class Unit(NamedTuple):
    """A result, with all that it rests on."""

    result: UnitResult
    asked: Asked = Asked()
    graphs: tuple[str, ...] = ()  # their keys


class Memory:
    def __init__(self, saved: bytes | None) -> None:
        plain: dict[str, Any] = json.loads(saved) if saved else {"stamps": {}, "scans": [], "units": [], "words": {}}
        self.stamps: dict[str, str] = plain["stamps"]
        paths = list(self.stamps)
        self.scans = {
            path: Scan(*scan) if scan[-1] is None else revived(Scan, scan)
            for path, scan in zip(paths, plain["scans"], strict=True)
        }
        self.units = {unit.result.path: unit for unit in (revived(Unit, unit) for unit in plain["units"])}
        self.holders: dict[str, dict[str, int]] = {
            word: {paths[number]: count for number, count in zip(*pair, strict=True)}
            for word, pair in plain["words"].items()
        }

    def saved(self) -> bytes:
        numbers = {path: number for number, path in enumerate(self.stamps)}
        asked = [unit.asked for unit in self.units.values()]
        words = {word for one in asked for word in (*one.words, *(word for word, _, _ in one.searches))}
        plain = {
            "stamps": self.stamps,
            "scans": [self.scans[path] for path in self.stamps],
            "units": list(self.units.values()),
            "words": {w: [[numbers[p] for p in self.holders[w]], list(self.holders[w].values())] for w in words},
        }
        return to_json(plain).encode()

    def touched(self, stamps: Mapping[str, str]) -> list[str]:
        """The files that may have changed, and the new ones."""
        return [path for path, stamp in stamps.items() if self.stamps.get(path) != stamp]

    def update(self, stamps: dict[str, str], scans: Mapping[str, Scan], sources: Sources) -> None:
        """Takes in the scans of the touched files, and forgets each unit that would now get another answer."""
        come_or_gone = stamps.keys() ^ self.stamps.keys()
        edited = {p for p, scan in scans.items() if not scan.digest or scan.digest != self.scans.get(p, Scan()).digest}
        changed = edited | come_or_gone
        if not self.units or _packages(stamps) != _packages(self.stamps):
            self.units, self.holders = {}, {}
        else:
            python = [path for path in changed if path.lower().endswith(PYTHON_SUFFIXES)]
            texts = {path: sources.peek(path) if path in stamps else "" for path in python}
            words = self._recount(texts)
            names = {ANY_NAME, *(path.rpartition("/")[2] for path in come_or_gone)} if come_or_gone else set()
            self.units = {
                path: unit
                for path, unit in self.units.items()
                if changed.isdisjoint(unit.asked.files)
                and words.isdisjoint(unit.asked.words)
                and names.isdisjoint(unit.asked.names)
                and not self._finds_more(unit.asked, texts)
            }
        self.scans = {path: scans.get(path) or self.scans[path] for path in stamps}
        self.stamps = stamps

    def _recount(self, texts: Mapping[str, str]) -> set[str]:
        """Brings the answers about words up to date, and gives the words whose answers changed."""
        changed = set()
        for word, holders in self.holders.items():
            counts = {
                path: count for path, text in texts.items() if (count := text.count(word)) != holders.get(path, 0)
            }
            if counts:
                self.holders[word] = {path: count for path, count in sorted((holders | counts).items()) if count}
                changed.add(word)
        return changed

    def _finds_more(self, asked: Asked, texts: Mapping[str, str]) -> bool:
        """A file in which a search found something is among the unit's files, so only new matches are left to see."""
        return any(
            re.search(pattern, texts[path], flags)
            for word, pattern, flags in asked.searches
            for path in texts.keys() & self.holders[word].keys()
        )


def _packages(paths: Iterable[str]) -> set[str]:
    """The folders with code, and which are packages. A change here can give any import another meaning."""
    python = [path for path in paths if path.lower().endswith(PYTHON_SUFFIXES)]
    return {path if path.endswith("__init__.py") else path.rpartition("/")[0] for path in python}
