"""The report for scripts. Keys are added over time, and never renamed or removed."""

import json
from collections.abc import Sequence
from typing import Any

from cachelint.cost.totals import total
from cachelint.engine.review import Comparison
from cachelint.fixes.safety import describe, is_fixable, is_safe
from cachelint.knowledge.price_date import price_date
from cachelint.model.findings import Finding, Listing
from cachelint.model.places import Place, Problem, Step
from cachelint.report.record import Locator, Report
from cachelint.report.wording import change_in_waste

Json = dict[str, Any]


def render(report: Report) -> str:
    locator = report.locator
    document = {
        "findings": [
            {**_finding(finding, locator), "fingerprint": fingerprint}
            for finding, fingerprint in zip(report.findings, report.fingerprints, strict=True)
        ],
        "requests": [_request(listing, locator) for listing in report.requests],
        "problems": [_problem(problem, locator) for problem in report.problems],
        "notices": [_problem(notice, locator) for notice in report.notices],
        "total": _total(report.findings),
        "suppressed": _total(report.suppressed),
        "baselined": _total(report.baselined),
        "since": report.comparison and _comparison(report.comparison, locator),
        "fixed": report.fixed or 0,
        "price_date": price_date(),
    }
    return json.dumps(document, indent=2) + "\n"


def _place(place: Place, locator: Locator) -> Json:
    return {key: value for key, value in locator.spot(place)._asdict().items() if value is not None}


def _steps(steps: Sequence[Step], locator: Locator) -> list[Json]:
    return [{**_place(step.place, locator), "note": step.note} for step in steps]


def _finding(finding: Finding, locator: Locator) -> Json:
    waste, edit = finding.waste, finding.edit
    return {
        "rule": finding.rule,
        "code": finding.code,
        "severity": finding.severity.label,
        "message": finding.message,
        **_place(finding.place, locator),
        "scope": finding.scope,
        "trace": _steps(finding.trace, locator),
        "request": _place(finding.send, locator),
        "advice": finding.advice,
        "assumptions": finding.assumptions,
        "waste": {
            "tokens": waste.tokens,
            "model": waste.model,
            "usd_per_1k_calls": _money(waste.usd_per_1k_calls),
            "usd_per_month": _money(waste.usd_per_month),
            "working": waste.working,
            "assumed": [f"{item.name}: {item.value}" for item in waste.inputs if item.source == "assumed"],
            "inputs": [item._asdict() for item in waste.inputs],
        },
        "fix": {"description": describe(edit), "safe": is_safe(edit)} if edit and is_fixable(edit) else None,
    }


def _request(listing: Listing, locator: Locator) -> Json:
    return {
        **_place(listing.place, locator),
        "api": listing.api,
        "model": listing.model,
        "resolved": listing.resolved.value,
        "lost": _steps(listing.lost, locator),
    }


def _problem(problem: Problem, locator: Locator) -> Json:
    spot = locator.problem_spot(problem)
    cell = {"cell": spot.cell} if problem.line and spot.cell is not None else {}
    return {"path": spot.path, "line": problem.line and spot.line, **cell, "message": problem.message}


def _total(findings: Sequence[Finding]) -> Json:
    summed = total(findings)
    return {
        "findings": len(findings),
        "usd_per_1k_calls": _money(summed.usd_per_1k_calls),
        "usd_per_month": _money(summed.usd_per_month),
    }


def _comparison(comparison: Comparison, locator: Locator) -> Json:
    per_1k_calls, per_month = change_in_waste(comparison)
    return {
        "ref": comparison.ref,
        "before": _total(comparison.before),
        "after": _total(comparison.after),
        "change": {"usd_per_1k_calls": _money(per_1k_calls), "usd_per_month": _money(per_month)},
        "gone": [_finding(finding, locator) for finding in comparison.gone],
    }


def _money(usd: float | None) -> float | None:
    return None if usd is None else round(usd, 6)
