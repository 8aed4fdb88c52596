"""CL403: many requests with one marked prefix start before any has written it."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect
from cachelint.model.findings import Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    is_shared = any(piece.marker for piece in request.pieces[: request.first_breaker])
    if request.sent and request.fan_out and is_shared and request.target.provider.write_premium:
        message = "these requests start together, so on a cold cache each writes its own copy of the prefix"
        advice = "Send one request first, and start the others once its response has begun."
        yield Defect(Severity.NOTE, message, request.fan_out.place, (request.fan_out,), advice, Repair(Remedy.WARM))
