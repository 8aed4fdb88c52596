"""GitLab Code Quality."""

import json
from typing import Any

from cachelint.model.findings import Finding, Severity
from cachelint.report import wording
from cachelint.report.record import Locator, Report

_SEVERITIES = {Severity.ERROR: "major", Severity.WARNING: "minor", Severity.NOTE: "info"}


def render(report: Report) -> str:
    locator = report.locator.from_checkout()
    issues = [_issue(*pair, locator) for pair in zip(report.findings, report.fingerprints, strict=True)]
    return json.dumps(issues, indent=2) + "\n"


def _issue(finding: Finding, fingerprint: str, locator: Locator) -> dict[str, Any]:
    description, spot = wording.for_code_host(wording.one_line(finding), locator.spot(finding.place))
    return {
        "description": f"{finding.code} {description}",
        "check_name": finding.rule,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[finding.severity],
        "location": {"path": spot.path, "lines": {"begin": spot.line, "end": spot.end_line}},
    }
