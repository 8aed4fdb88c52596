"""CL202: a breakpoint, or an explicit cache, ends a prefix that is too short to be cached."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, error_if, model_assumption
from cachelint.checks.too_many_breakpoints import is_over_limit
from cachelint.cost.tokens import UNDERCOUNT, known_tokens
from cachelint.knowledge.models import lowest_minimum
from cachelint.model.findings import Severity
from cachelint.model.places import Step
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Piece, Request


def check(request: Request) -> Iterator[Defect]:
    model, pieces = request.target.model, request.pieces
    ends = [len(pieces) - 1] if request.storage and pieces else [at for at, piece in enumerate(pieces) if piece.marker]
    if not request.sent or is_over_limit(request) or not (request.storage or request.target.provider.marker_fields):
        return
    short = [
        at for at in ends if _is_known(pieces[: at + 1]) and known_tokens(request, pieces[: at + 1]) < model.minimum
    ]
    if not short or request.may_have_more:
        return
    at = short[-1]
    tokens, marker = known_tokens(request, pieces[: at + 1]), pieces[at].marker
    minimum = min(model.minimum, lowest_minimum(model.provider)) if request.target.assumed else model.minimum
    is_sure = tokens * UNDERCOUNT < minimum and at == ends[-1] and not request.markers_unknown
    severity = error_if(request.storage is not None and model.minimum_known) if is_sure else Severity.NOTE
    subject = "the cache holds" if request.storage else "the prefix up to this breakpoint has"
    message = f"{subject} about {tokens:,} tokens, and {model.id} caches nothing under {model.minimum:,}"
    advice = "Move the breakpoint behind more fixed text, or remove it: below the minimum it buys nothing."
    if request.storage:
        advice = "Send the text with each request instead. Creating a cache this small fails."
    place, trace = (marker.place, (Step(marker.place, "the breakpoint"),)) if marker else (request.place, ())
    yield Defect(severity, message, place, trace, advice, Repair(Remedy.GROW), model_assumption(request))


def _is_known(pieces: tuple[Piece, ...]) -> bool:
    return all(piece.text is not None and not piece.history for piece in pieces)
