"""What a changing piece spoils, given how the provider matches a prefix."""

from collections.abc import Collection
from operator import itemgetter
from typing import NamedTuple

from cachelint.cost.tokens import known_tokens
from cachelint.model.cadence import Cadence, Change
from cachelint.model.places import Step
from cachelint.model.request import Cause, Piece, Request, Section

NEAR = 0.8  # of the minimum
SHORT = 150  # tokens that are not worth a finding


class Spoiled(NamedTuple):
    tokens: int  # of known, steady text
    history: bool
    is_sheltered: bool  # behind a breakpoint, with nothing ahead of it or behind it to lose

    def matters(self, request: Request) -> bool:
        return self.history or self.tokens >= NEAR * request.target.model.minimum

    def is_sure(self, request: Request) -> bool:
        """Text that merely grows may never reach the minimum."""
        return (self.history and request.is_conversation) or self.tokens >= request.target.model.minimum

    def describe(self) -> str:
        text = f"about {_rounded(self.tokens):,} tokens of reusable text" if self.tokens >= SHORT else ""
        return " and ".join(filter(None, [text, "the conversation" if self.history else ""])) or "the prefix"


def _rounded(tokens: int) -> int:
    return int(float(f"{tokens:.2g}"))


def causes_of(request: Request, changes: Collection[Change]) -> list[tuple[int, Piece, Cause]]:
    """For each piece, its fastest cause of these kinds. A source is given once, where it first changes fastest."""
    fastest: dict[tuple[Step, ...], tuple[int, Piece, Cause]] = {}
    for at, piece in enumerate(request.pieces):
        if found := piece.causes and [cause for cause in piece.causes if cause.change in changes]:
            cause = max(found, key=lambda cause: cause.cadence)
            known = fastest.get(cause.trace[:1])
            if known is None or known[2].cadence < cause.cadence:
                fastest[cause.trace[:1]] = at, piece, cause
    return sorted(fastest.values(), key=itemgetter(0))


def is_prefix(piece: Piece) -> bool:
    return piece.section != Section.MESSAGES


def spoiled_by(request: Request, at: int, cause: Cause) -> Spoiled:
    pieces, provider = request.pieces, request.target.provider
    if pieces[at].history:
        return Spoiled(0, True, False)
    marked = [index for index, piece in enumerate(pieces) if piece.marker]
    first_turn = request.first_turn
    grows = not is_prefix(pieces[at]) and _is_ahead_of_a_growing_text(pieces[at:])
    is_ahead = first_turn is not None and at < first_turn
    history = cause.cadence == Cadence.CALL and (is_ahead or (grows and first_turn is None))
    start = max((index + 1 for index in marked if index < at), default=0)
    ends_at_markers = provider.hits_end_at_breakpoints or not provider.known
    is_behind_markers = ends_at_markers and bool(marked) and marked[-1] < at
    if is_behind_markers and not is_ahead:
        return Spoiled(0, False, is_prefix(pieces[at]) or not grows)
    # Text between the shared part's breakpoint and a conversation is read only by that conversation.
    is_private = ends_at_markers and start > 0 and not any(at <= index < (first_turn or 0) for index in marked)
    if is_ahead and is_private and not history and is_prefix(pieces[start - 1]) and pieces[start - 1].role:
        return Spoiled(0, False, True)
    own = [piece for piece in pieces[at:] if cause in piece.causes or piece.cadence == Cadence.CONSTANT]
    after = known_tokens(request, [piece for piece in own if piece.text])
    is_own_tail = start > 0 and cause.cadence < Cadence.CALL and pieces[start - 1].section == Section.SYSTEM
    if is_own_tail and not ends_at_markers and after < NEAR * request.target.model.minimum:
        return Spoiled(0, False, True)
    if first_turn is not None and not is_ahead:
        return Spoiled(0, False, True)
    before = 0
    if ends_at_markers and not pieces[at].newest and (marked or not provider.needs_markers):
        steady = [piece for piece in pieces[start:at] if piece.text and piece.cadence == Cadence.CONSTANT]
        before = known_tokens(request, steady) if provider.known or is_prefix(pieces[at]) else 0
    has_shared_part = start > 0 if ends_at_markers else _ends_a_long_prefix(request, at)
    return Spoiled(after + before, history, has_shared_part and not history and after + before < SHORT)


def _is_ahead_of_a_growing_text(pieces: tuple[Piece, ...]) -> bool:
    """Behind this call's own data, such a text could not be reused in any case."""
    for at, piece in enumerate(pieces):
        if at and any(cause.grows for cause in piece.causes):
            return True
        if any(cause.change == Change.DATA and (not at or cause.cadence == Cadence.CALL) for cause in piece.causes):
            return False
    return False


def _ends_a_long_prefix(request: Request, at: int) -> bool:
    """Whether a provider that needs no breakpoint is sure to reuse all that there is to share."""
    ahead, behind = request.pieces[:at], request.pieces[at + 1 :]
    if request.is_model_a_default or any(is_prefix(piece) and _is_unread(piece) for piece in behind):
        return False
    return any(map(_is_unread, ahead)) or known_tokens(request, ahead) >= NEAR * request.target.model.minimum


def _is_unread(piece: Piece) -> bool:
    return piece.text is None and not piece.causes


def is_caching(request: Request) -> bool:
    return request.sent and (bool(request.markers) or not request.target.provider.needs_markers)


def where_to_move(request: Request, what: str) -> str:
    """Advice on where a changing value can stand, which differs between providers."""
    provider = request.target.provider
    if request.is_conversation:
        return f"Put {what} in the newest user message. Anywhere in the system prompt, it spoils the history behind it."
    if provider.hits_end_at_breakpoints:
        return (
            f"Put {what} in the user message, or in a block of its own after the last breakpoint. "
            f"On {provider.title} the end of the same block is no better than its start."
        )
    if provider.known:
        return f"Put {what} after all the fixed text: in the user message, or at the very end of the system prompt."
    return f"Put {what} in the newest user message, after all the fixed text."


def how_often(cadence: Cadence) -> str:
    return {
        Cadence.CALL: "on every call",
        Cadence.CONVERSATION: "with each conversation",
        Cadence.PROCESS: "with each process",
    }.get(cadence, "now and then")


def part_name(piece: Piece) -> str:
    if piece.history:
        return "earlier messages"
    return {Section.TOOLS: "a tool definition", Section.SYSTEM: "the system prompt"}.get(piece.section, "a message")
