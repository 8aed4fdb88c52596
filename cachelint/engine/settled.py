"""What a sent request settles, so that a prompt with no known send is not reported for it again."""

from collections.abc import Iterator

from cachelint.model.places import Place
from cachelint.model.request import Piece, Request, Section


def judged_by(request: Request) -> Iterator[Place]:
    """The causes of which a sent request says all that a prompt with no known send could."""
    causes = [cause for piece in request.pieces if not _is_one_message(piece) for cause in piece.causes]
    yield from (place for cause in causes for place in (cause.place, cause.trace[0].place))
    yield from (cause.place for cause in request.cache_key)
    yield from request.one_offs
    yield from [request.cache_key_place] if request.cache_key_place and request.repeats else []


def message_texts(request: Request) -> Iterator[tuple[Place, Place]]:
    """Where a message's changing texts are built. Their sources may still reach a system prompt by another way."""
    causes = (cause for piece in request.pieces if _is_one_message(piece) for cause in piece.causes)
    return ((cause.trace[0].place, step.place) for cause in causes for step in cause.trace if step.builds_text)


def _is_one_message(piece: Piece) -> bool:
    return piece.section == Section.MESSAGES and not piece.history
