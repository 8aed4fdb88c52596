"""Where reuse ends in a request's layout."""

from cachelint.cost.cache import mechanics, readable
from cachelint.cost.tokens import piece_tokens
from cachelint.model.cadence import Cadence, Change
from cachelint.model.request import Piece, Request


def reuse_end(request: Request) -> int:
    """How many leading pieces the next call, of the same conversation and process, can read from the cache."""
    pieces, model = request.pieces, request.target.model
    provider = mechanics(request.target.provider, bool(request.markers))
    if any(cause.cadence is Cadence.CALL for cause in (*request.cache_key, *request.settings)):
        return 0
    end = _repeated(pieces)
    if provider.hits_end_at_breakpoints and request.sent and not request.markers_unknown:
        marked = {index + 1 for index, piece in enumerate(pieces) if piece.marker}
        if provider.marks_newest_itself and not request.explicit_mode:
            marked.add(len(pieces))
        end = max((count for count in marked if count <= end), default=0)
    if all(piece.text is not None and not (piece.media or piece.history) for piece in pieces[:end]):
        tokens = sum(piece_tokens(model, pieces[:end]))
        return end if readable(tokens, provider, model.minimum) else 0
    return end


def _repeated(pieces: tuple[Piece, ...]) -> int:
    """How many leading pieces the next call sends again. The newest turn of a conversation is among them."""
    in_conversation = False
    for index, piece in enumerate(pieces):
        if piece.history:
            in_conversation = True
            if any(cause.change in (Change.WINDOW, Change.REWRITE) for cause in piece.causes):
                return index
        elif not in_conversation and (
            piece.cadence is Cadence.CALL or (piece.newest and piece.cadence is Cadence.UNKNOWN and not piece.marker)
        ):
            return index
    return len(pieces)
