"""GitHub Actions annotations. Only ten of each level are shown, so the costliest come first."""

from cachelint.model.findings import Severity
from cachelint.report import wording
from cachelint.report.record import Report, Spot
from cachelint.report.safety import printable
from cachelint.report.summary import summary
from cachelint.report.terminal import join_lines

_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}


def render(report: Report) -> str:
    locator = report.locator.from_checkout()
    commands = []
    for finding in report.findings:
        message = "\n".join([wording.one_line(finding), *wording.trace_lines(finding, locator), finding.advice])
        title = f"{finding.code} {finding.rule}"
        commands.append(_command(_LEVELS[finding.severity], locator.spot(finding.place), title, message.strip()))
    for level, title, problems in (("warning", "Not analysed", report.problems), ("notice", "Unused", report.notices)):
        commands += [_command(level, locator.problem_spot(problem), title, problem.message) for problem in problems]
    return "".join(commands) + join_lines(list(summary(report)))


def _command(level: str, spot: Spot, title: str, message: str) -> str:
    message, spot = wording.for_code_host(message, spot)
    properties: dict[str, object] = {"file": printable(spot.path), "line": spot.line, "endLine": spot.end_line}
    if spot.line == spot.end_line and spot.column < spot.end_column:
        properties |= {"col": spot.column, "endColumn": spot.end_column}
    properties["title"] = f"cachelint: {title}"
    listed = ",".join(f"{name}={_escape_property(str(value))}" for name, value in properties.items())
    return f"::{level} {listed}::{_escape(message)}\n"


def _escape(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _escape_property(text: str) -> str:
    return _escape(text).replace(":", "%3A").replace(",", "%2C")
