"""One line for each finding, in the form that editors read."""

from cachelint.report import wording
from cachelint.report.record import Report
from cachelint.report.summary import asides, summary
from cachelint.report.terminal import SEVERITY_COLOURS, join_lines


def render(report: Report) -> str:
    paint = report.terminal.paint
    lines = [
        f"{report.locator.spot(finding.place)}: {paint(finding.code, SEVERITY_COLOURS[finding.severity], bold=True)} "
        f"{finding.severity.label} [{finding.rule}] {wording.one_line(finding)}"
        for finding in report.findings
    ]
    return join_lines([*lines, *asides(report), *summary(report)])
