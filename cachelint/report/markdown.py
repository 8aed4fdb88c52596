"""A summary for a pull request, which leads with the money."""

from collections.abc import Iterable, Iterator

from cachelint.knowledge.price_date import price_date
from cachelint.model.findings import Finding, Severity
from cachelint.report import wording
from cachelint.report.markup import plain, prose
from cachelint.report.record import Locator, Report

# Lets a workflow find its earlier comment and update it.
TAG = "<!-- cachelint -->"
_MOST_ROWS = 50
# A GitHub comment holds 65,536 characters.
_SECTION_LIMIT = 15_000


def render(report: Report) -> str:
    locator = report.locator.from_checkout()
    explained = [finding for finding in report.findings if finding.severity > Severity.NOTE]
    gone = report.comparison.gone if report.comparison else ()
    asides = [
        *(f"Not analysed: {locator.problem_line(problem)}" for problem in report.problems),
        *(locator.problem_line(notice) for notice in report.notices),
        *(f"Gone: {f.rule} at {locator.spot(f.place).file_and_line}, {wording.cost_of(f.waste)}" for f in gone),
    ]
    blocks = [
        f"{TAG}\n### {prose(_headline(report))}",
        prose(" ".join([wording.found(report), *wording.budget(report), *wording.left_out(report)])),
        _table(report, locator),
        _bounded((_details(finding, locator) for finding in explained), "\n\n"),
        _bounded((f"- {prose(aside)}" for aside in asides), "\n"),
        f"{wording.coverage(report)} Prices of {price_date()}.",
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _headline(report: Report) -> str:
    if report.comparison:
        return f"Prompt-cache waste: {wording.change(report.comparison)} since {report.comparison.ref}"
    if report.findings:
        return f"Prompt-cache waste: {wording.total_cost(report.findings)}"
    return f"No {'new ' if report.baselined else ''}prompt-cache waste found"


def _table(report: Report, locator: Locator) -> str:
    if not report.findings:
        return ""
    rows = [
        f"| {plain(wording.cost_of(finding.waste))} | {finding.severity.label} | `{finding.rule}` "
        f"| {plain(locator.spot(finding.place).file_and_line)} |"
        for finding in report.findings[:_MOST_ROWS]
    ]
    if len(report.findings) > _MOST_ROWS:
        rows.append(f"| | | | and {len(report.findings) - _MOST_ROWS:,} more |")
    return "\n".join(["| Waste | Severity | Rule | Where |", "|---|---|---|---|", *rows])


def _details(finding: Finding, locator: Locator) -> str:
    return "\n".join(
        [
            f"<details><summary>{finding.code} {finding.rule}: {wording.cost_of(finding.waste)}</summary>",
            "",
            f"**Finding:** {prose(wording.ended(finding.message))}",
            "",
            *(f"{number}. {prose(line)}" for number, line in enumerate(wording.trace_lines(finding, locator), 1)),
            "",
            *(f"- **{label}:** {prose(text)}" for label, text in _facts(finding) if text),
            "",
            "</details>",
        ]
    )


def _facts(finding: Finding) -> Iterator[tuple[str, str]]:
    yield "Fix", finding.advice
    yield "Sum", finding.waste.working
    yield "Inputs", ". ".join(wording.inputs_by_source(finding.waste))
    yield from (("Assumes", assumption) for assumption in finding.assumptions)


def _bounded(parts: Iterable[str], separator: str) -> str:
    kept: list[str] = []
    for part in parts:
        if sum(map(len, kept)) + len(part) > _SECTION_LIMIT:
            return separator.join(kept) + "\n\nThe rest is left out here. Run `cachelint` to see it."
        kept.append(part)
    return separator.join(kept)
