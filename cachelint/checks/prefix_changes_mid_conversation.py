"""CL301: the system prompt, the tools, the model or a setting changes between the turns of a conversation."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, of_cause
from cachelint.checks.spoilage import causes_of, part_name
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Cause, Request


def check(request: Request) -> Iterator[Defect]:
    first_turn = request.first_turn
    if first_turn is None:
        return
    for cause in request.settings[:1]:
        advice = "Keep the model and its settings for the whole conversation, or hand side tasks to a separate one."
        yield _defect(cause, "the model or one of its settings", advice, None)
    ahead = [cause for piece in request.pieces[:first_turn] for cause in piece.causes if not cause.selects]
    # Whether a section with request data is there at all is part of that finding.
    has_data = any(cause.change == Change.DATA and cause.cadence == Cadence.CALL for cause in ahead)
    for at, piece, cause in causes_of(request, (Change.STATE, Change.REREAD)):
        if (
            at < first_turn
            and not (cause.selects and has_data)
            and not (cause.grows and piece.role not in (None, "system", "developer"))
        ):
            advice = "Keep the prefix as it was at the start, and tell the model of the change in a new message."
            yield _defect(cause, part_name(piece), advice, at)


def _defect(cause: Cause, what: str, advice: str, at: int | None) -> Defect:
    severity, message = (
        Severity.WARNING,
        f"`{cause.label}` changes {what} between turns, and the conversation is lost each time",
    )
    if cause.change == Change.REREAD:
        severity, message, at = (
            Severity.NOTE,
            f"`{cause.label}` is read on every turn; an edit to the file loses the conversation",
            None,
        )
    elif cause.is_midway:
        message = f"`{cause.label}` changes {what} partway through a conversation, and all before is lost"
    elif cause.cadence < Cadence.CALL:
        severity, message = Severity.NOTE, f"{what} changes at one step, which loses the conversation once"
    return of_cause(cause, severity, message, advice, Repair(Remedy.STEADY, cause), at)
