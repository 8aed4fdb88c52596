"""CL204: markers are in use, but none follows the growing conversation."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, after_steadying, body_steps, marker_steps, model_assumption
from cachelint.checks.too_many_breakpoints import is_over_limit
from cachelint.model.findings import Edit, EditKind, Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Piece, Request


def check(request: Request) -> Iterator[Defect]:
    provider, first_turn = request.target.provider, request.first_turn
    if first_turn is None or not request.sent or not request.markers or request.markers_unknown or request.faults:
        return
    later = _after_the_opening(request.pieces[first_turn:])
    stuck = {marker.place for marker in request.markers if marker.is_stuck}
    if any(piece.marker and piece.marker.place not in stuck for piece in later) or is_over_limit(request):
        return
    if provider.needs_markers or request.explicit_mode:
        message = "no breakpoint follows the conversation, so all of it is billed in full on every turn"
        advice = request.how_to_mark or "On each call, also mark the last block of a copy of the newest message."
        has_room = provider.max_markers is None or len(request.markers) < provider.max_markers
        is_direct = request.api == "anthropic.messages" and request.is_spelled_out and not provider.best_effort
        is_enough = has_room and not request.spoils_its_turns
        edit = Edit(EditKind.ADD_BREAKPOINT, request.place, "conversation") if is_direct and is_enough else None
        repair = Repair(Remedy.MARK)
        yield Defect(
            Severity.WARNING,
            message,
            request.place,
            (*marker_steps(request), *body_steps(request)),
            after_steadying(request, advice),
            repair,
            model_assumption(request),
            edit,
        )


def _after_the_opening(turns: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """A first message that is known by itself, ahead of a run of others, stays where it is."""
    later = tuple(piece for piece in turns if piece.message > turns[0].message)
    has_opening = turns[0].label and turns[0].role == "user" and any(one.history and not one.label for one in later)
    return later if has_opening else turns
