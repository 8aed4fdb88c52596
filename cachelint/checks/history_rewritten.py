"""CL302: earlier messages are dropped or edited on every turn."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, of_cause
from cachelint.checks.spoilage import causes_of, is_prefix
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Cause, Piece, Request


def check(request: Request) -> Iterator[Defect]:
    for _, piece, cause in causes_of(request, (Change.WINDOW, Change.REWRITE)):
        if not (piece.history or _is_a_transcript(request, piece, cause)):
            continue
        if cause.change == Change.WINDOW:
            message = f"once `{cause.label}` is full, the history starts at a new message on every turn"
        else:
            message = f"`{cause.label}` rewrites an earlier message on every turn, and all behind it is lost"
        advice = "Only append. When the history is too long, cut it in one large step that leaves room for many turns."
        yield of_cause(cause, Severity.WARNING, message, advice, Repair(Remedy.STEADY, cause))


def _is_a_transcript(request: Request, piece: Piece, cause: Cause) -> bool:
    """Turns that are joined in one message could be reused only where a hit may end inside a block."""
    is_reusable = request.sent and not request.target.provider.hits_end_at_breakpoints and not is_prefix(piece)
    return is_reusable and cause.grows and cause.cadence == Cadence.CALL
