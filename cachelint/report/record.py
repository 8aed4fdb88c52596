"""The one record that every format renders. Its text is already safe to print."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cachelint.engine.review import Comparison, Review
from cachelint.fixes.safety import is_fixable, is_safe
from cachelint.model.findings import Edit, Finding, Listing
from cachelint.model.places import Place, Problem
from cachelint.project.git import checkout_of
from cachelint.project.workspace import Texts
from cachelint.report.safety import clean_finding, clean_listing, printable, sentence
from cachelint.report.terminal import Terminal


class Spot(NamedTuple):
    """A place as the user counts it: in a notebook, lines count within `cell`."""

    path: str
    line: int
    column: int
    end_line: int
    end_column: int
    cell: int | None

    @property
    def file(self) -> str:
        return printable(self.path) + ("" if self.cell is None else f":cell {self.cell}")

    @property
    def file_and_line(self) -> str:
        return f"{self.file}:{self.line}"

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Locator(NamedTuple):
    root: str
    base: str  # the folder that printed paths are relative to
    texts: Texts

    def path(self, path: str) -> str:
        return os.path.relpath(os.path.join(self.root, path), self.base).replace(os.sep, "/")

    def spot(self, place: Place) -> Spot:
        cell, line = self.texts.locate(place.path, place.line)
        return Spot(
            self.path(place.path), line, place.column, line + place.end_line - place.line, place.end_column, cell
        )

    def problem_spot(self, problem: Problem) -> Spot:
        return self.spot(Place(problem.path, problem.line or 1, 1, problem.line or 1, 1))

    def problem_line(self, problem: Problem) -> str:
        spot = self.problem_spot(problem)
        return f"{spot.file_and_line if problem.line else printable(spot.path)}: {problem.message}"

    def from_checkout(self) -> Locator:
        """Code hosts want paths from the top of the repository, wherever the command ran."""
        return self._replace(base=checkout_of(self.root) or self.base)


class Report(NamedTuple):
    locator: Locator
    findings: Sequence[Finding]
    fingerprints: Sequence[str]  # one for each finding
    requests: Sequence[Listing]
    problems: Sequence[Problem]
    notices: Sequence[Problem]
    suppressed: Sequence[Finding]
    baselined: Sequence[Finding]
    comparison: Comparison | None
    terminal: Terminal = Terminal()
    show_unresolved: bool = False
    max_waste: float | None = None
    fixed: int | None = None  # None unless fixes were asked for
    tried_unsafe: bool = False

    def offer(self, finding: Finding) -> Edit | None:
        """The finding's edit, unless this run has tried it and found that it does not fit."""
        edit = finding.edit
        if edit is None or not is_fixable(edit):
            return None
        return None if self.fixed is not None and (self.tried_unsafe or is_safe(edit)) else edit


Renderer = Callable[[Report], str]


def report_of(review: Review) -> Report:
    comparison = review.comparison
    return Report(
        Locator(review.workspace.root, os.getcwd(), review.texts),
        [clean_finding(finding) for finding in review.findings],
        [review.fingerprints[finding] for finding in review.findings],
        [clean_listing(listing) for listing in review.requests],
        [problem._replace(message=sentence(problem.message)) for problem in review.problems],
        [notice._replace(message=sentence(notice.message)) for notice in review.notices],
        review.suppressed,
        review.baselined,
        comparison
        and comparison._replace(ref=sentence(comparison.ref), gone=list(map(clean_finding, comparison.gone))),
    )
