"""CL103: a mapping is dumped into the prefix without sorting its keys."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, of_cause
from cachelint.checks.spoilage import causes_of, is_prefix, part_name
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import EditKind, Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    marked = {piece.block for piece in request.pieces if piece.marker and not piece.marker.automatic}
    for at, piece, cause in causes_of(request, (Change.KEY_ORDER,)):
        is_incurable = any(
            one.cadence == Cadence.CALL for part in request.pieces if cause in part.causes for one in part.causes
        )
        if is_incurable or not (is_prefix(piece) or (piece.block in marked and not _ends_the_request(request, at))):
            continue
        if cause.cadence.changes:
            severity, message = (
                Severity.WARNING,
                f"`{cause.label}` writes keys into {part_name(piece)} in an order that can differ",
            )
        else:
            severity, message = Severity.NOTE, f"`{cause.label}` does not sort keys, but the project fixes their order"
        advice = "Sort the keys: `sort_keys=True`, or `option=orjson.OPT_SORT_KEYS` for orjson."
        defect = of_cause(cause, severity, message, advice, Repair(Remedy.STEADY, cause), at)
        if not cause.cadence.changes:
            defect = defect._replace(piece=None, edit=cause.edit and cause.edit._replace(kind=EditKind.REORDER_KEYS))
        yield defect


def _ends_the_request(request: Request, at: int) -> bool:
    return request.pieces[at].block == request.pieces[-1].block
