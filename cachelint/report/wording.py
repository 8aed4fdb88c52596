"""Sentences that several formats share."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cachelint.cost.totals import total
from cachelint.engine.review import Comparison
from cachelint.model.findings import Finding, Resolved, Severity, Waste
from cachelint.report.money import counted
from cachelint.report.record import Locator, Report, Spot

_SMALLEST_AMOUNT = 0.0001
_INPUT_SOURCES = {"read": "read from the code", "configured": "configured", "assumed": "assumed"}


def dollars(amount: float) -> str:
    """Two significant figures, which is all that an estimate can claim."""
    rounded = float(f"{amount:.2g}")
    if rounded < _SMALLEST_AMOUNT:
        return f"under ${_SMALLEST_AMOUNT}" if rounded else "$0"
    return f"${rounded:,.0f}" if rounded >= 10 else f"${rounded:.2f}" if rounded >= 0.1 else f"${rounded:#.2g}"


def cost(per_1k_calls: float, per_month: float | None) -> str:
    monthly = "" if per_month is None else f", {dollars(per_month)} a month"
    return f"{dollars(per_1k_calls)} per 1,000 calls{monthly}"


def cost_of(waste: Waste) -> str:
    return cost(waste.usd_per_1k_calls, waste.usd_per_month)


def total_cost(findings: Sequence[Finding]) -> str:
    summed = total(findings)
    return cost(summed.usd_per_1k_calls, summed.usd_per_month)


def inputs_by_source(waste: Waste) -> Iterator[str]:
    for source, heading in _INPUT_SOURCES.items():
        if items := [f"{item.name} = {item.value}" for item in waste.inputs if item.source == source]:
            yield f"{heading}: {'; '.join(items)}"


def ended(text: str) -> str:
    return text if text.endswith((".", "?", "!")) else text + "."


def one_line(finding: Finding) -> str:
    return f"{ended(finding.message)} Wastes {cost_of(finding.waste)}."


def for_code_host(message: str, spot: Spot) -> tuple[str, Spot]:
    """A host shows a notebook as JSON, whose lines are not the cells' lines, so the message names the cell."""
    if spot.cell is None:
        return message, spot
    return f"Cell {spot.cell}, line {spot.line}: {message}", Spot(spot.path, 1, 1, 1, 1, None)


def trace_lines(finding: Finding, locator: Locator) -> list[str]:
    return [f"{locator.spot(step.place).file_and_line}: {step.note}" for step in finding.trace]


def found(report: Report) -> str:
    new = "new " if report.comparison or report.baselined else ""
    counts = Counter(finding.severity for finding in report.findings)
    kinds = [counted(counts[severity], new + severity.label) for severity in reversed(Severity) if counts[severity]]
    return f"Found {', '.join(kinds)}." if kinds else f"No {new}findings."


def change_in_waste(comparison: Comparison) -> tuple[float, float | None]:
    """Dollars per 1,000 calls, and a month where traffic is known."""
    before, after = total(comparison.before), total(comparison.after)
    per_1k_calls = after.usd_per_1k_calls - before.usd_per_1k_calls
    if before.usd_per_month is None and after.usd_per_month is None:
        return per_1k_calls, None
    return per_1k_calls, (after.usd_per_month or 0) - (before.usd_per_month or 0)


def change(comparison: Comparison) -> str:
    per_1k_calls, per_month = change_in_waste(comparison)
    monthly = "" if per_month is None else f", {_signed(per_month)} a month"
    return f"{_signed(per_1k_calls)} per 1,000 calls{monthly}"


def _signed(amount: float) -> str:
    amount = round(amount, 4)
    return ("+" if amount > 0 else "-" if amount < 0 else "") + dollars(abs(amount))


def left_out(report: Report) -> Iterator[str]:
    if report.baselined:
        yield f"{counted(len(report.baselined), 'finding')} in the baseline: {total_cost(report.baselined)}."
    if report.suppressed:
        yield f"{counted(len(report.suppressed), 'finding')} suppressed by comments."


def budget(report: Report) -> Iterator[str]:
    if report.max_waste is not None:
        monthly = total(report.findings).usd_per_month or 0
        verdict = "over" if monthly > report.max_waste else "within"
        yield f"${monthly:,.2f} a month is {verdict} the limit of ${report.max_waste:,.2f}."
        if unpriced := sum(finding.waste.usd_per_month is None for finding in report.findings):
            yield f"That leaves out {counted(unpriced, 'finding')} on requests that have no calls-per-day."


def coverage(report: Report) -> str:
    if not report.requests:
        return "No requests found: 0 fully resolved, 0 partly, 0 not resolved."
    counts = Counter(listing.resolved for listing in report.requests)
    return (
        f"{counted(len(report.requests), 'request')}: {counts[Resolved.FULL]:,} fully resolved, "
        f"{counts[Resolved.PARTIAL]:,} partly, {counts[Resolved.NONE]:,} not resolved."
    )
