"""CL101: a clock, a random value or a counter stands ahead of reusable text."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, error_if, of_cause
from cachelint.checks.spoilage import causes_of, how_often, is_caching, is_prefix, part_name, spoiled_by, where_to_move
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Edit, EditKind, Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Cause, Request


def check(request: Request) -> Iterator[Defect]:
    for at, piece, cause in causes_of(request, (Change.CLOCK, Change.RANDOM, Change.COUNTER)):
        spoiled = spoiled_by(request, at, cause)
        if cause.selects or spoiled.is_sheltered or not (is_prefix(piece) or spoiled.matters(request)):
            continue
        is_rhythm_unknown = cause.cadence == Cadence.CALL and not request.sent
        when = "each time it is built" if is_rhythm_unknown else how_often(cause.cadence)
        message = f"`{cause.label}` changes {part_name(piece)} {when}"
        severity = error_if(cause.cadence == Cadence.CALL and is_caching(request) and spoiled.is_sure(request))
        if cause.cadence == Cadence.SLOW:
            severity, message = (
                Severity.NOTE,
                f"`{cause.label}` in {part_name(piece)} costs a new write when it changes",
            )
        elif request.sent and not is_caching(request):
            message += ", which will defeat caching once a marker is set"
        elif (
            not request.sent
            or spoiled.matters(request)
            or any(one.text is None and not one.causes and not one.newest for one in request.pieces)
        ):
            message += f", and spoils {spoiled.describe()}"
        else:
            message += ", though the prompt is still too short to cache"
        if piece.history:
            remedy, advice = (
                Remedy.STEADY,
                "Make the value once and store it with its message, or derive it from the text.",
            )
        elif piece.text is None:
            remedy, advice = Remedy.MOVE, where_to_move(request, "the value")
        else:
            remedy, advice = Remedy.STEADY, "Keep one order, or seed the generator."
        yield of_cause(cause, severity, message, advice, Repair(remedy, cause), at)._replace(
            edit=_split(request, at, cause)
        )


def _split(request: Request, at: int, cause: Cause) -> Edit | None:
    """With no history behind it, a value at the end of the last marked block can have a block of its own."""
    marked = [piece for piece in request.pieces[at:] if piece.marker]
    if len(marked) != 1 or marked[0].block != request.pieces[at].block or request.is_conversation:
        return None
    block = marked[0].marker and marked[0].marker.block
    entered = [step.place for step in cause.trace if block and block.holds(step.place)]
    return Edit(EditKind.SPLIT_BLOCK, block, inner=entered[0]) if block and entered else None
