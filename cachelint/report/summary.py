"""What follows the findings in a terminal report."""

from collections.abc import Iterator

from cachelint.fixes.safety import is_safe
from cachelint.knowledge.price_date import price_date, prices_are_stale
from cachelint.model.findings import Resolved
from cachelint.report import wording
from cachelint.report.money import counted
from cachelint.report.record import Report
from cachelint.report.terminal import wrap


def asides(report: Report) -> Iterator[str]:
    """One line for each thing that is not a finding, but that the user should know."""
    locator, paint = report.locator, report.terminal.paint
    for problem in report.problems:
        yield paint("not analysed: ", "yellow", bold=True) + locator.problem_line(problem)
    for notice in report.notices:
        yield paint("notice: ", "cyan", bold=True) + locator.problem_line(notice)
    for finding in report.comparison.gone if report.comparison else ():
        spot = locator.spot(finding.place).file_and_line
        yield f"{paint('gone:', 'green', bold=True)} {spot}: {finding.rule}, {wording.cost_of(finding.waste)}"
    for listing in report.requests if report.show_unresolved else ():
        if listing.resolved is not Resolved.FULL:
            label = "partly resolved:" if listing.resolved is Resolved.PARTIAL else "not resolved:"
            yield f"{paint(label, bold=True)} {locator.spot(listing.place)}: {listing.api}"
            yield from (f"  {locator.spot(step.place)}: {step.note}" for step in listing.lost)


def summary(report: Report) -> Iterator[str]:
    terminal = report.terminal
    for line in wrap(_headline(report), terminal.width):
        yield terminal.paint(line, None if report.findings else "green", bold=True)
    for sentence in _details(report):
        yield from wrap(sentence, terminal.width)


def _headline(report: Report) -> str:
    waste = f" Total waste: {wording.total_cost(report.findings)}." if report.findings else ""
    return wording.found(report) + waste


def _details(report: Report) -> Iterator[str]:
    if report.comparison:
        yield f"Change in waste since {report.comparison.ref}: {wording.change(report.comparison)}."
    yield from wording.budget(report)
    if report.findings:
        has_traffic = any(finding.waste.usd_per_month is not None for finding in report.findings)
        stale = ", which may be out of date" if prices_are_stale() else ""
        yield f"Prices of {price_date()}{stale}.{'' if has_traffic else ' --calls-per-day gives a monthly figure.'}"
    yield from wording.left_out(report)
    yield from _fixes(report)
    unresolved = not report.show_unresolved and any(
        listing.resolved is not Resolved.FULL for listing in report.requests
    )
    yield wording.coverage(report) + (" --show-unresolved says why." if unresolved else "")


def _fixes(report: Report) -> Iterator[str]:
    if report.fixed is not None:
        yield f"Fixed {counted(report.fixed, 'finding')}."
    edits = [edit for finding in report.findings if (edit := report.offer(finding))]
    safe = sum(map(is_safe, edits))
    offers = [f"{safe} with --fix"] * (safe > 0) + [f"{len(edits) - safe} with --fix --unsafe-fixes"] * (
        len(edits) > safe
    )
    if offers:
        yield f"May be fixable: {', '.join(offers)}."
