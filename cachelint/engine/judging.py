"""Runs the checks on a Request, keeps one defect for each cause, and prices what is left."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from importlib import import_module

from cachelint.checks.defects import Defect
from cachelint.cost.traffic import traffic_for
from cachelint.cost.waste import prices
from cachelint.knowledge.catalog import PRECEDENCE, RULES, Rule
from cachelint.model.findings import Finding, Severity
from cachelint.model.places import Step
from cachelint.model.request import Request
from cachelint.project.settings import Settings

Check = Callable[[Request], Iterable[Defect]]


@cache
def _checks() -> list[tuple[Rule, Check]]:
    """Each rule of the catalogue is the module of its name."""
    rules = sorted(RULES, key=lambda rule: PRECEDENCE.index(rule.code))
    return [(rule, import_module("cachelint.checks." + rule.name.replace("-", "_")).check) for rule in rules]


def findings_of(request: Request, settings: Settings) -> Iterator[Finding]:
    traffic = traffic_for(settings.traffic, request.place.path, request.function)
    if traffic.gap_seconds is not None:
        request = replace(request, gap_seconds=traffic.gap_seconds, gap_place=None)
    found = [(rule, defect) for rule, check in _checks() for defect in check(request)]
    told: set[int] = set()
    kept = []
    for rule, defect in sorted(found, key=lambda pair: pair[1].severity == Severity.NOTE):
        if defect.piece not in told:
            kept.append((rule, defect))
            told.update([] if defect.piece is None else [defect.piece])
    wastes = prices(request, [defect.repair for _, defect in kept], traffic)
    for rule, defect in kept:
        assumptions = (*defect.assumptions, *request.assumptions)
        if not request.sent:
            assumptions += ("this prompt is sent to a provider that caches; the way to its send was not followed",)
        end = Step(request.place, "it is sent here" if request.sent else "the prompt is built here")
        steps = {step.place: step for step in (*defect.trace, *request.route, end)}
        yield Finding(
            code=rule.code,
            rule=rule.name,
            severity=min(defect.severity, Severity.WARNING) if assumptions else defect.severity,
            message=defect.message,
            place=defect.place,
            trace=tuple({**steps, **{step.place: step for step in reversed(defect.trace)}}.values()),
            advice=defect.advice,
            waste=wastes[defect.repair],
            send=request.place,
            assumptions=tuple(dict.fromkeys(assumptions)),
            edit=defect.edit,
        )
