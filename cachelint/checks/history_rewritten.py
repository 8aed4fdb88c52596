"""CL302: earlier messages are dropped or edited on every turn."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, of_cause
from cachelint.checks.spoilage import causes_of
from cachelint.model.cadence import Change
from cachelint.model.findings import Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    for _, piece, cause in causes_of(request, (Change.WINDOW, Change.REWRITE)):
        if not piece.history:
            continue
        if cause.change == Change.WINDOW:
            message = f"once `{cause.label}` is full, the history starts at a new message on every turn"
        else:
            message = f"`{cause.label}` rewrites an earlier message on every turn, and all behind it is lost"
        advice = "Only append. When the history is too long, cut it in one large step that leaves room for many turns."
        yield of_cause(cause, Severity.WARNING, message, advice, Repair(Remedy.STEADY, cause))
