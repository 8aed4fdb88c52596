"""Runs the small programs in tests/cases/*.md. tests/cases/README.md describes their format."""

import gc
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path

import pytest

from cachelint.engine.analysis import analyse
from cachelint.model.findings import Finding, Severity
from cachelint.project.settings import Settings

CASES = Path(__file__).with_name("cases")

# No quotes, braces or other punctuation that a string literal or a template would read.
PROSE = (
    "Read the whole request before you answer, and say plainly when something is outside what you know. "
    "Keep each reply short enough to take in at a glance, with the most useful fact first. "
    "When two instructions disagree, follow the more specific one and explain the difference. "
    "Give amounts with their units, and never promise a refund or a delivery that the records do not support."
)

FILE_BLOCK = re.compile(r"^`(?P<path>[^`\n]+)`:\n```\w*\n(?P<text>.*?)^```$", re.MULTILINE | re.DOTALL)
EXPECTED = r"expect: (?P<note>note )?(?P<rules>[\w|-]+)"
EXPECT_COMMENT = re.compile(rf"\s*# {EXPECTED}$")
EXPECT_PROSE = re.compile(rf"{EXPECTED} at (?P<path>[^\s:]+)(?::(?P<line>\d+))?")
FILLER = re.compile(r"<<(\d+) words>>")


@dataclass(frozen=True)
class Expectation:
    rules: tuple[str, ...]
    path: str
    line: int | None
    note_is_enough: bool

    def __str__(self) -> str:
        return f"{'|'.join(self.rules)} at {self.path}" + (f":{self.line}" if self.line else "")

    def met_by(self, finding: Finding) -> bool:
        if finding.rule not in self.rules or (finding.severity is Severity.NOTE and not self.note_is_enough):
            return False
        spans = [(finding.place.path, finding.place.line, finding.place.end_line)]
        spans += [(step.place.path, step.place.line, step.place.line) for step in finding.trace]
        return any(
            path == self.path and (self.line is None or first <= self.line <= last) for path, first, last in spans
        )


@dataclass
class Case:
    name: str
    files: dict[str, str] = field(default_factory=dict)
    expected: list[Expectation] = field(default_factory=list)
    may: set[str] = field(default_factory=set)
    silent: set[str] = field(default_factory=set)
    severity: str | None = None
    gap: str | None = None

    def add_file(self, path: str, text: str) -> None:
        lines = []
        for number, line in enumerate(text.split("\n"), start=1):
            if mark := EXPECT_COMMENT.search(line):
                self.expected.append(Expectation(tuple(mark["rules"].split("|")), path, number, bool(mark["note"])))
            lines.append(line[: mark.start()] if mark else line)
        self.files[path] = FILLER.sub(lambda mark: filler(int(mark[1])), "\n".join(lines))

    def add_prose(self, line: str) -> None:
        key, _, value = line.partition(": ")
        if key == "expect":
            mark = EXPECT_PROSE.fullmatch(line)
            assert mark, f"{self.name}: cannot read {line!r}"
            number = int(mark["line"]) if mark["line"] else None
            self.expected.append(Expectation(tuple(mark["rules"].split("|")), mark["path"], number, bool(mark["note"])))
        elif key == "may":
            self.may.update(value.split(", "))
        elif key == "silent":
            self.silent.update(value.split(", "))
        elif key == "severity":
            self.severity = value
        elif key == "gap":
            self.gap = value


def filler(words: int) -> str:
    return " ".join(islice(cycle(PROSE.split()), words))


def read_cases(path: Path) -> Iterator[Case]:
    # A Markdown file inside a case may have headings of its own, so code blocks are matched first and skipped.
    parts = re.compile(rf"{FILE_BLOCK.pattern}|^## (?P<name>[^\n]+)$|^(?P<prose>[^\n]+)$", FILE_BLOCK.flags)
    case = None
    for part in parts.finditer(path.read_text(encoding="utf-8")):
        if part["name"]:
            if case:
                yield case
            case = Case(f"{path.stem}/{part['name']}")
        elif case and part["path"]:
            case.add_file(part["path"], part["text"])
        elif case:
            case.add_prose(part["prose"])
    if case:
        yield case


def describe(finding: Finding) -> str:
    return f"{finding.severity.label} {finding.rule} at {finding.place.path}:{finding.place.line}: {finding.message}"


def faults(case: Case, findings: tuple[Finding, ...]) -> Iterator[str]:
    loud = [finding for finding in findings if finding.severity > Severity.NOTE]
    for expectation in case.expected:
        met = [finding for finding in findings if expectation.met_by(finding)]
        if not met:
            yield f"missed {expectation}"
        elif sum(finding in loud for finding in met) > 1:
            yield f"reported more than once: {expectation}"
        elif case.severity and max(finding.severity for finding in met).label != case.severity:
            yield f"{expectation} should have the severity {case.severity}"
    for finding in findings:
        allowed = finding.rule in case.may or any(expectation.met_by(finding) for expectation in case.expected)
        if finding.rule in case.silent or (finding in loud and not allowed):
            yield f"unexpected {finding.rule} at {finding.place.path}:{finding.place.line}"
    for (rule, place), count in Counter((finding.rule, finding.place) for finding in loud).items():
        if count > 1:
            yield f"reported more than once: {rule} at {place.path}:{place.line}"


ALL_CASES = [case for path in sorted(CASES.glob("*.md")) if path.name != "README.md" for case in read_cases(path)]


@pytest.fixture(autouse=True)
def collector_restored() -> Iterator[None]:
    """An analysis turns the garbage collector off, which suits a short process but not a test run."""
    yield
    gc.enable()


def as_parameter(case: Case) -> object:
    marks = [pytest.mark.xfail(reason=case.gap, strict=True)] if case.gap else []
    return pytest.param(case, id=case.name, marks=marks)


@pytest.mark.parametrize("case", [as_parameter(case) for case in ALL_CASES])
def test_case(case: Case, tmp_path: Path) -> None:
    for name, text in case.files.items():
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    analysis = analyse(str(tmp_path), sorted(case.files), Settings(), cache_dir=None)

    wrong = [*map(str, analysis.problems), *faults(case, analysis.findings)]
    if wrong:
        pytest.fail("\n".join(["; ".join(wrong), *map(describe, analysis.findings)]), pytrace=False)


def test_every_case_has_files_and_a_name_of_its_own() -> None:
    assert ALL_CASES
    assert [case.name for case in ALL_CASES if not case.files] == []
    assert [name for name, count in Counter(case.name for case in ALL_CASES).items() if count > 1] == []
