"""SARIF 2.1.0, with the fields that GitHub code scanning requires."""

import json
import os
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from cachelint import DISTRIBUTION
from cachelint.knowledge.catalog import RULES, page
from cachelint.model.findings import Finding
from cachelint.report import wording
from cachelint.report.record import Locator, Report, Spot

Json = dict[str, Any]

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
# A square bracket would start a link, and a brace a placeholder.
_ESCAPES = str.maketrans({"\\": "\\\\", "[": "\\[", "]": "\\]", "{": "{{", "}": "}}"})


def render(report: Report) -> str:
    locator = report.locator.from_checkout()
    notifications = [
        {"level": level, **_message_at(problem.message, locator.problem_spot(problem))}
        for level, problems in (("warning", report.problems), ("note", report.notices))
        for problem in problems
    ]
    run = {
        "tool": {"driver": {"name": "cachelint", "version": version(DISTRIBUTION), "rules": _rules()}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [_result(*pair, locator) for pair in zip(report.findings, report.fingerprints, strict=True)],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rules() -> list[Json]:
    return [
        {
            "id": rule.code,
            "name": rule.name,
            "shortDescription": {"text": rule.name},
            "fullDescription": {"text": rule.summary},
            "help": {"text": f"{rule.summary} Run `cachelint explain {rule.name}`.", "markdown": page(rule.name)},
            "properties": {"precision": "high", "tags": ["performance", "prompt-cache"]},
        }
        for rule in RULES
    ]


def _result(finding: Finding, fingerprint: str, locator: Locator) -> Json:
    waste = finding.waste
    result = {
        "ruleId": finding.code,
        "ruleIndex": [rule.code for rule in RULES].index(finding.code),
        "level": finding.severity.label,
        **_message_at(f"{wording.one_line(finding)} {finding.advice}".strip(), locator.spot(finding.place)),
        # GitHub computes primaryLocationLineHash itself, and warns if it is given a different one.
        "partialFingerprints": {"cachelint/v1": fingerprint},
        "properties": {"usdPer1kCalls": waste.usd_per_1k_calls, "usdPerMonth": waste.usd_per_month},
    }
    if finding.trace:
        stops = [_message_at(step.note or finding.rule, locator.spot(step.place)) for step in finding.trace]
        flow = [{"location": {**stop["locations"][0], "message": stop["message"]}} for stop in stops]
        result["codeFlows"] = [{"threadFlows": [{"locations": flow}]}]
    return result


def _message_at(text: str, spot: Spot) -> Json:
    text, spot = wording.for_code_host(text, spot)
    region = {
        "startLine": spot.line,
        "startColumn": spot.column,
        "endLine": spot.end_line,
        "endColumn": spot.end_column,
    }
    return {
        "message": {"text": text.translate(_ESCAPES)},
        "locations": [
            {"physicalLocation": {"artifactLocation": {"uri": quote(os.fsencode(spot.path))}, "region": region}}
        ],
    }
