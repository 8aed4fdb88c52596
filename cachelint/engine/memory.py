"""What the last run knew, and how much of it is still true."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cachelint.engine.plain import revived, to_json
from cachelint.engine.results import UnitResult
from cachelint.engine.scanning import Scan
from cachelint.model.places import Place
from cachelint.project.compact import CompactOutline, Shape
from cachelint.project.index import Answers
from cachelint.project.sources import ANY_NAME, Asked, Sources, is_python
from cachelint.project.words import answer

_NOTHING: dict[str, Any] = {"stamps": {}, "scans": [], "units": [], "words": {}, "shapes": {}}


class Unit(NamedTuple):
    """A result, with all that it rests on."""

    result: UnitResult
    asked: Asked = Asked()
    graphs: tuple[str, ...] = ()  # their keys


class Memory:
    def __init__(self, saved: bytes | None) -> None:
        plain = json.loads(saved) if saved else _NOTHING
        self.stamps: dict[str, str] = plain["stamps"]
        paths = list(self.stamps)
        self.scans = {
            path: Scan(*scan) if scan[-1] is None else revived(Scan, scan)
            for path, scan in zip(paths, plain["scans"], strict=True)
        }
        self.units = {unit.result.path: unit for unit in (revived(Unit, unit) for unit in plain["units"])}
        self.answers = Answers(
            {question: {paths[number]: count for number, count in pairs} for question, pairs in plain["words"].items()},
            {path: Shape(*shape) for path, shape in plain["shapes"].items()},
        )

    def saved(self) -> bytes:
        """Holds only what some unit rests on."""
        numbers = {path: number for number, path in enumerate(self.stamps)}
        words, shapes = self.answers
        questions = {question for unit in self.units.values() for question in unit.asked.words}
        plain = {
            "stamps": self.stamps,
            "scans": [self.scans[path] for path in self.stamps],
            "units": list(self.units.values()),
            "words": {
                question: [(numbers[p], count) for p, count in words[question].items()] for question in questions
            },
            "shapes": {path: shapes[path] for unit in self.units.values() for path in unit.asked.outlines},
        }
        return to_json(plain).encode()

    def update(self, stamps: dict[str, str], scans: Mapping[str, Scan], sources: Sources) -> None:
        """Takes in the scans of the touched files, and forgets each unit that would now get another answer."""
        come_or_gone = stamps.keys() ^ self.stamps.keys()
        edited = {p for p, scan in scans.items() if not scan.digest or scan.digest != self.scans.get(p, Scan()).digest}
        if come_or_gone and _packages(stamps) != _packages(self.stamps):
            self.units, self.answers = {}, Answers({}, {})
        self.scans = {path: scans.get(path) or self.scans[path] for path in stamps}
        self.stamps = stamps
        if not self.units:
            return

        changed = edited | come_or_gone
        python = [path for path in changed if is_python(path)]
        texts = {path: sources.peek(path) if path in stamps else "" for path in python}
        words = self._ask_again(texts)
        names = {ANY_NAME, *(path.rpartition("/")[2] for path in come_or_gone)} if come_or_gone else set()
        moves = self._reshape(changed, sources)
        rewritten = changed - moves.keys()
        self.units = {
            path: unit._replace(result=_moved(unit.result, moves)) if moves.keys() & unit.asked.outlines else unit
            for path, unit in self.units.items()
            if self.scans.get(path, Scan()).weight
            and changed.isdisjoint(unit.asked.files)
            and changed.isdisjoint(problem.path for problem in unit.result.problems)
            and rewritten.isdisjoint(unit.asked.outlines)
            and words.isdisjoint(unit.asked.words)
            and names.isdisjoint(unit.asked.names)
        }

    def _ask_again(self, texts: Mapping[str, str]) -> set[str]:
        """Puts every remembered question to the changed files alone, and gives those that got another answer."""
        changed = set()
        for question, known in self.answers.words.items():
            news = {
                path: count for path, text in texts.items() if (count := answer(question, text)) != known.get(path, 0)
            }
            if news:
                self.answers.words[question] = {path: count for path, count in sorted((known | news).items()) if count}
                changed.add(question)
        return changed

    def _reshape(self, changed: set[str], sources: Sources) -> dict[str, tuple[Shape, Shape]]:
        """The old and new shapes of the files in which only comments and blank lines changed."""
        shapes = self.answers.shapes
        moves = {}
        for path in changed & shapes.keys():
            old = shapes.pop(path)
            if path in self.stamps and (new := CompactOutline(path, sources.peek(path)).shape).digest == old.digest:
                moves[path], shapes[path] = (old, new), new
        return moves


def _moved(value: Any, moves: Mapping[str, tuple[Shape, Shape]]) -> Any:
    """A result, or any part of one, with its places on the lines where they now are."""
    if isinstance(value, Place) and value.path in moves:
        old, new = moves[value.path]
        line, end_line = (new.file_line(old.own_line(number)) for number in (value.line, value.end_line))
        return value._replace(line=line, end_line=end_line)
    if isinstance(value, Place) or not isinstance(value, tuple):
        return value
    return tuple.__new__(type(value), [_moved(part, moves) for part in value])


def _packages(paths: Iterable[str]) -> set[str]:
    """The folders with code, and which are packages. A change here can give any import another meaning."""
    python = [path for path in paths if is_python(path)]
    return {path if path.endswith("__init__.py") else path.rpartition("/")[0] for path in python}
