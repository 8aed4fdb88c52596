"""CL102: data that comes with the request stands ahead of reusable text."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, error_if, of_cause
from cachelint.checks.spoilage import causes_of, how_often, is_caching, part_name, spoiled_by, where_to_move
from cachelint.model.cadence import Cadence, Change
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request
from cachelint.model.values import FURTHER_PARTS


def check(request: Request) -> Iterator[Defect]:
    for at, piece, cause in causes_of(request, (Change.DATA,)):
        spoiled = spoiled_by(request, at, cause)
        if not cause.selects and cause.cadence >= Cadence.CONVERSATION and spoiled.matters(request):
            name = cause.label if piece.label in ("", FURTHER_PARTS) else piece.label
            message = f"`{name}` changes {part_name(piece)} {how_often(cause.cadence)}, and spoils {spoiled.describe()}"
            severity = error_if(cause.cadence == Cadence.CALL and is_caching(request))
            yield of_cause(cause, severity, message, where_to_move(request, "the data"), Repair(Remedy.MOVE, cause), at)
            # Whatever else comes with the request moves along with the first.
            return
