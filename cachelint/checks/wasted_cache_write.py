"""CL205: a breakpoint ends on a tail that no later request repeats."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect
from cachelint.checks.too_many_breakpoints import is_over_limit
from cachelint.model.findings import Severity
from cachelint.model.places import Step
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    provider, pieces = request.target.provider, request.pieces
    at = request.left_out if request.is_conversation else request.first_breaker
    if at is None or not request.sent or request.is_sent_again or request.may_have_more or is_over_limit(request):
        return
    if not (provider.write_premium and provider.hits_end_at_breakpoints) or at == len(pieces) or not pieces[at].newest:
        return
    marker = next((piece.marker for piece in reversed(pieces[at:]) if piece.marker and piece.marker.certain), None)
    if marker is None or any(piece.role == "assistant" for piece in pieces if piece.message > pieces[at].message):
        return
    name = f"`{pieces[at].label}`" if pieces[at].label else "the newest message"
    message = f"this breakpoint ends on {name}, which no later request repeats, so its write is never read"
    advice = "Mark the end of the fixed text instead, and leave the tail unmarked."
    repair = Repair(Remedy.MARK)
    if request.is_conversation:
        advice = "Store the message as it is sent, or mark the last block that the history keeps."
        repair = Repair(Remedy.STEADY, request.stored_otherwise)
    assumptions = () if pieces[at].causes else (f"{name} is different on each call",)
    trace = (*(step for cause in pieces[at].causes[:1] for step in cause.trace), Step(marker.place, "the breakpoint"))
    yield Defect(Severity.WARNING, message, marker.place, trace, advice, repair, assumptions, piece=at)
