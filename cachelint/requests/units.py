"""The Requests that start from one file."""

from collections.abc import Callable, Iterator
from functools import partial
lazy import logging

from cachelint.documents.prompts import read_requests
from cachelint.evaluate.evaluator import Evaluator
from cachelint.evaluate.frames import Site
from cachelint.evaluate.spots import Spot
from cachelint.model.places import Place, Problem
from cachelint.model.request import Request
from cachelint.project.errors import OUT_OF_MEMORY
from cachelint.project.outline import Outline
from cachelint.project.settings import Settings
from cachelint.requests.anchors import Anchor, AnchorFinder, Kind
from cachelint.requests.assembly import Submission, assemble
from cachelint.requests.builders import built_submissions, spot_of
from cachelint.requests.frameworks import Frameworks
from cachelint.requests.recorded import submission_of
from cachelint.requests.sends import http_submissions
from cachelint.requests.timing import Timing
from cachelint.requests.tracing import Tracer

ROUTES_PER_SEND = 16
ROUTES_PER_BUILDER = 5


def python_requests(
    path: str, evaluator: Evaluator, finder: AnchorFinder, settings: Settings
) -> Iterator[list[Request]]:
    """One list for each anchor, then for each further caller. A fault in one is reported, and the others go on."""
    outline = evaluator.index.outline(path)
    frameworks = Frameworks(evaluator.index)
    tracer = Tracer(evaluator, settings)
    readers: dict[Kind, Callable[[Site], list[Submission]]] = {
        Kind.SEND: frameworks.sends,
        Kind.HTTP: http_submissions,
        Kind.FRAMEWORK: frameworks.submissions,
    }
    done: set[Spot] = set()

    def trace(anchor: Anchor) -> list[Request]:
        evaluator.effort.renew()
        if anchor.kind in readers:
            spot = next(evaluator.callers.calls_naming(outline, anchor.end), None)
        else:
            spot = spot_of(anchor, outline, evaluator.callers)
        if spot is None or spot in done:
            return []
        read = readers.get(anchor.kind) or partial(built_submissions, anchor=anchor)
        requests = tracer.trace((spot,), read, ROUTES_PER_SEND if anchor.kind in readers else ROUTES_PER_BUILDER)
        done.update([spot] if requests else [])
        return requests

    def guarded(work: Callable[[], list[Request]], home: Outline, end: int) -> list[Request]:
        try:
            return work()
        except Exception as error:
            evaluator.problems.add(internal_problem(home.place(end, end), error))
            return []

    for anchor in finder.find(outline):
        yield guarded(partial(trace, anchor), outline, anchor.end)
    for lead in tracer.leads():
        yield guarded(partial(tracer.follow, lead), lead.outline, lead.end)


def internal_problem(place: Place, error: Exception) -> Problem:
    """The error's own message may quote the source, so only the debug log has it."""
    logging.getLogger("cachelint").debug("at %s:%d", place.path, place.line, exc_info=error)
    if isinstance(error, RecursionError):
        return Problem(place.path, "the code is nested too deeply to follow", place.line)
    if isinstance(error, MemoryError):
        return Problem(place.path, OUT_OF_MEMORY, place.line)
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    where = f" in {trace.tb_frame.f_code.co_name}:{trace.tb_lineno}" if trace else ""
    return Problem(place.path, f"internal error ({type(error).__name__}{where}); this request was skipped", place.line)


def file_requests(path: str, evaluator: Evaluator, settings: Settings) -> Iterator[list[Request]]:
    bodies, faults = read_requests(path, evaluator.index.sources.text(path))
    evaluator.problems.update(Problem(path, str(fault), fault.line) for fault in faults)
    for found in bodies:
        submission = submission_of(found.body, found.url, found.body.place or Place(path, 1, 1, 1, 1))
        if submission:
            submission = submission._replace(batch=found.batch, repeats=found.repeats)
            yield assemble(submission, Timing(None), settings.models, settings.model).requests
