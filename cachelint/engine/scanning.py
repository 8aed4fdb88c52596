"""The first look at a file, by its text alone: whether there is anything in it to analyse."""

import os
from functools import cached_property
from typing import NamedTuple

from cachelint.model.places import BadFile, Problem
from cachelint.project.outline import Outline, open_brackets
from cachelint.project.settings import Settings
from cachelint.project.sources import PYTHON_SUFFIXES, Sources, TooLarge, is_python, read_opening
from cachelint.project.stamps import digest
lazy from cachelint.documents.prompts import may_hold_requests
lazy from cachelint.knowledge.sdks import Sdks
lazy from cachelint.requests.anchors import AnchorFinder, Kind
lazy from cachelint.requests.framework_anchors import may_use_a_framework

SCANNED_SUFFIXES = (*PYTHON_SUFFIXES, ".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".toml")
SEND_WEIGHT = 5


class Scan(NamedTuple):
    digest: str = ""  # of the text, if it was read
    weight: int = 0  # a guess at how much work its anchors are; 0 if it has none
    problem: Problem | None = None


class Scanner:
    def __init__(self, sources: Sources, settings: Settings) -> None:
        self._sources = sources
        self._settings = settings

    def scan(self, path: str) -> Scan:
        is_code = is_python(path)
        try:
            text = self._sources.read(path, keep=is_code)
        except BadFile as error:
            if isinstance(error, TooLarge) and not is_code:
                opening = read_opening(os.path.join(self._sources.root, path))
                if not _may_hold_requests(path, opening):
                    return Scan()
            return Scan(problem=Problem(path, str(error), error.line))
        return Scan(digest(text), self._weight(Outline(path, text)) if is_code else _may_hold_requests(path, text))

    def fingerprint(self, path: str) -> Scan:
        """For a file that matters only because code reads it."""
        text = self._sources.peek(path)
        return Scan("" if path in self._sources.problems else digest(text))

    def _weight(self, outline: Outline) -> int:
        weights = [SEND_WEIGHT if anchor.kind < Kind.MESSAGE else 1 for anchor in self._finder.find(outline)]
        return sum(weights) or is_unbalanced(outline)

    @cached_property
    def _finder(self) -> AnchorFinder:
        # Which calls are a framework's depends on other files, so here one anchor stands for any.
        return AnchorFinder(Sdks(self._settings.wrappers), lambda outline: [0] if may_use_a_framework(outline) else [])


def _may_hold_requests(path: str, text: str) -> bool:
    return may_hold_requests(path, text)


def is_unbalanced(outline: Outline) -> bool:
    """A cheap sign of a syntax error in a file that would otherwise never be parsed."""
    return bool(open_brackets(outline.text, 0, len(outline.text)) and open_brackets(outline.code, 0, len(outline.code)))
