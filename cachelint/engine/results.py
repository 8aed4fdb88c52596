"""What one file's anchors gave, and how those results are merged into one Analysis."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from cachelint.knowledge.catalog import PRECEDENCE
from cachelint.model.findings import Analysis, Finding, Listing, Severity
from cachelint.model.places import ENTERS_TEXT, MAKES_BODY, Place, Problem, Step
from cachelint.project.sources import is_module

_TWINS = {
    "CL101": "this changes the same line",
    "CL102": "it is also seen here",
    "CL301": "it is also seen here",
    "CL302": "the history is also changed here",
}
_ECHOING = ("CL101", "CL102", "CL301")


class UnitResult(NamedTuple):
    path: str
    findings: tuple[Finding, ...] = ()
    weak_findings: tuple[Finding, ...] = ()  # of prompts whose send was not reached from here
    listings: tuple[Listing, ...] = ()
    problems: tuple[Problem, ...] = ()
    judged: tuple[Place, ...] = ()  # the causes that were seen on their way to a send
    loaded: tuple[str, ...] = ()  # the files that the code reads
    message_texts: tuple[tuple[Place, Place], ...] = ()  # sources, and their texts that a send has in a message


def source_of(finding: Finding) -> Place:
    """Where a finding's cause is made. Rules on markers and lifetimes have only their own place."""
    is_traced = finding.code[2] in "13" and finding.trace and finding.code not in ("CL103", "CL104", "CL105")
    return finding.trace[0].place if is_traced else finding.place


def _unjudged(results: Sequence[UnitResult]) -> Iterator[Finding]:
    judged = {place for result in results for place in result.judged}
    in_messages = {pair for result in results for pair in result.message_texts}
    for finding in (one for result in results for one in result.weak_findings):
        whole_text = [(source_of(finding), step.place) for step in finding.trace if step.builds_text][-1:]
        is_judged = source_of(finding) in judged or (finding.code == "CL106" and finding.place in judged)
        if not is_judged and in_messages.isdisjoint(whole_text):
            yield finding


def merged_findings(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each cause, however many requests it reaches. The costliest come first."""

    def rank(finding: Finding) -> tuple[object, ...]:
        is_note = finding.severity == Severity.NOTE
        return (
            is_note,
            PRECEDENCE.index(finding.code),
            -finding.severity,
            -finding.waste.usd_per_1k_calls,
            finding.send,
            finding.place,
        )

    told: set[tuple[object, ...]] = set()
    volatile: set[Place] = set()  # where such values enter a text
    kept: list[Finding] = []
    first_of_cause: dict[object, int] = {}
    for finding in sorted(findings, key=rank):
        family = "cause" if finding.code[2] in "13" else finding.code
        keys: set[tuple[object, ...]] = {(family, finding.place), (finding.code, finding.place[:2])}
        if finding.code in ("CL101", "CL301"):
            keys.add((finding.code, source_of(finding)))
        if finding.code == "CL102":
            keys.add((finding.code, source_of(finding), finding.send))
        holes = [step.place for step in finding.trace if step.note == ENTERS_TEXT]
        if finding.code == "CL101" and finding.severity != Severity.NOTE:
            volatile.update(holes[:1])
        elif finding.code == "CL102" and not volatile.isdisjoint(holes):
            continue  # one opaque value that holds both a fresh id and data is moved with one edit
        if finding.code == "CL201":
            keys.add((finding.code, finding.send))
        shared = [(finding.code, cause) for cause in _shared_causes(finding)]
        if (first := next((first_of_cause[one] for one in shared if one in first_of_cause), None)) is not None:
            kept[first] = kept[first] if keys & told else _with_twin(kept[first], finding)
            told |= keys
            continue
        first_of_cause |= {} if keys & told else dict.fromkeys(shared, len(kept))
        if not keys & told:
            kept.append(finding)
        told |= keys
    return sorted(kept, key=lambda one: (-one.waste.usd_per_1k_calls, -one.severity, one.place, one.code))


def without_echoes(findings: list[Finding]) -> Iterable[Finding]:
    """A finding that stands where another's value only passes by is that one again, seen from further off.

    This comes last, since the other may itself be dropped when the results of all files meet.
    """
    kept = dict(enumerate(findings))
    passing: dict[tuple[str, str, int], list[tuple[int, Place]]] = {}
    for at, finding in kept.items():
        for step in finding.trace if finding.code in _ECHOING and finding.severity != Severity.NOTE else ():
            passing.setdefault((finding.code, step.place.path, step.place.line), []).append((at, step.place))
    for at, echo in enumerate(findings):
        # A variable that is given a new prompt changes for the reason that the prompt does.
        for own in (echo.place, *([source_of(echo)] if echo.code == "CL301" else [])):
            passers = passing.get((echo.code, own.path, own.line), ())
            first = next((other for other, place in passers if place == own and other != at and other in kept), None)
            if first is not None and at in kept and kept[first].severity >= echo.severity:
                kept[first] = _with_twin(kept[first], kept.pop(at))
    return kept.values()


def _shared_causes(finding: Finding) -> Iterator[object]:
    """What findings that one edit cures have in common: a body, a marker, a line of the prompt, or their function."""
    if finding.code == "CL101":
        yield from [step.place[:2] for step in finding.trace if step.note == ENTERS_TEXT][:1]
    yield from (step.place for step in finding.trace if step.note == MAKES_BODY)
    if finding.edit:
        return  # each send has a fix of its own
    if finding.code in ("CL203", "CL302") and finding.scope:
        yield finding.place.path, finding.scope, finding.message if finding.code == "CL203" else ""
    if finding.code == "CL302" and finding.send.path == finding.place.path:
        yield finding.send, finding.trace[0].note  # two cuts of one history
    if finding.code == "CL204":
        yield finding.trace[0].place


def _with_twin(finding: Finding, twin: Finding) -> Finding:
    note = _TWINS.get(twin.code, "it is also sent here")
    is_named = any(step.place == twin.place for step in finding.trace)
    return finding if is_named else finding._replace(trace=(*finding.trace, Step(twin.place, note)))


def stands_alone(path: str, loaded: set[str]) -> bool:
    """A prompt file that the code loads is judged only by what the code does with it."""
    return path not in loaded or is_module(path)


def combined(results: Sequence[UnitResult], problems: Iterable[Problem]) -> Analysis:
    loaded = {path for result in results for path in result.loaded}
    results = [result for result in results if stands_alone(result.path, loaded)]
    findings = [*(finding for result in results for finding in result.findings), *_unjudged(results)]
    # An agent is listed where it is built, by each file that runs it. The best resolved listing is kept.
    listed = (listing for result in results for listing in result.listings)
    ranked = sorted(listed, key=lambda one: (one.place, one.resolved != "full", one.resolved == "none", not one.model))
    listings = [next(same) for _, same in groupby(ranked, key=lambda one: one.place)]
    every = {*problems, *(problem for result in results for problem in result.problems)}
    in_order = sorted(every, key=lambda problem: (problem.path, problem.line or 0, problem.message))
    return Analysis(tuple(without_echoes(merged_findings(findings))), tuple(listings), tuple(in_order))
