"""Gives each piece of a request a size and a cadence, assuming those that the code does not show."""

from collections import Counter
from collections.abc import Iterable, Sequence

from cachelint.cost.assumptions import TURNS, Ledger
from cachelint.cost.layout import Layout, Span
from cachelint.cost.tokens import piece_tokens
from cachelint.cost.traffic import Traffic
from cachelint.model.cadence import HISTORY_EDITS, Cadence, Change
from cachelint.model.request import Cause, Piece, Request, Section

INPUT_TOKENS = 200
TURN_TOKENS = 500
PREFIX_TOKENS = 2000
VALUE_TOKENS = 10  # a time, an id, or a name set into a sentence
# A block with less known text than this is only a frame around its unknown part.
FRAME_TOKENS = 100

_SHORT_VALUES = (Change.CLOCK, Change.RANDOM, Change.COUNTER)


class Blamed:
    """The causes that findings name. One cause reaches a request by many ways, so its trace does not count."""

    def __init__(self, causes: Iterable[Cause | None]) -> None:
        self._sources = {(cause.change, cause.place) for cause in causes if cause}

    def __contains__(self, cause: Cause) -> bool:
        return (cause.change, cause.place) in self._sources


def layout_of(request: Request, traffic: Traffic, ledger: Ledger, blamed: Blamed) -> Layout:
    """In a history, most causes that are not blamed only describe its content."""
    pieces, provider = request.pieces, request.target.provider
    cadences = _cadences(pieces, ledger)
    sizes = _sizes(request, cadences, traffic, ledger)
    spans = [
        Span(size, cadence, piece.causes, _is_marked(piece), piece.marker.ttl if piece.marker else None)
        for piece, size, cadence in zip(pieces, sizes, cadences, strict=True)
    ]
    turns = [index for index, piece in enumerate(pieces) if piece.history]
    if not turns and not provider.hits_end_at_breakpoints:
        # Where a hit can end inside a block, a transcript that grows within one message is read like a history.
        turns = [index for index, piece in enumerate(pieces) if _is_transcript(piece)]
        turns = [index for passed, index in enumerate(turns) if index == turns[0] + passed]
    if turns:
        run, newest = spans[turns[0] : turns[-1] + 1], spans[turns[-1] + 1 :]
        run += [Span(0, causes=(request.stored_otherwise,))] if request.stored_otherwise else []
        spans[turns[0] :] = _conversation(run, newest, blamed, traffic, ledger)

    # Claude keeps tools and system across a change of setting; a change of model or key loses everything.
    messages_at = next((i for i, piece in enumerate(pieces) if piece.section is Section.MESSAGES), len(spans))
    late = tuple(cause for cause in request.settings if provider.needs_markers and "model" not in cause.label.lower())
    early = (*request.cache_key, *(cause for cause in request.settings if cause not in late))
    for at, causes in ((messages_at, late), (0, early)):
        if causes:
            spans.insert(at, Span(0, max(cause.cadence for cause in causes), causes))

    automatic = [marker for marker in request.markers if marker.automatic]
    return Layout(
        spans=tuple(spans) or (Span(0),),
        model=request.target.model,
        provider=provider,
        marks_end=bool(automatic) or (provider.marks_newest_itself and not request.explicit_mode),
        ttl=(automatic[0].ttl if automatic else None) or request.retention,
        batch=request.batch,
    )


def _is_transcript(piece: Piece) -> bool:
    return piece.section is Section.MESSAGES and any(cause.grows for cause in piece.causes)


def _is_marked(piece: Piece) -> bool:
    return piece.marker is not None and not piece.marker.automatic


def _cadences(pieces: Sequence[Piece], ledger: Ledger) -> list[Cadence]:
    cadences = [piece.cadence for piece in pieces]
    unknown = [index for index, piece in enumerate(pieces) if piece.cadence is Cadence.UNKNOWN and not piece.history]
    asks = any(piece.newest and piece.cadence is Cadence.CALL for piece in pieces)
    if unknown and pieces[unknown[-1]].newest and not asks:
        cadences[unknown.pop()] = Cadence.CALL
        ledger.note("the newest message", "new on each call", "assumed")
    if unknown:
        ledger.note("text of unknown cadence", "steady", "assumed")
    return cadences


def _sizes(request: Request, cadences: Sequence[Cadence], traffic: Traffic, ledger: Ledger) -> list[float]:
    pieces, model = request.pieces, request.target.model
    sizes = list(piece_tokens(model, pieces))
    ledger.note("tokens of known text", f"{sum(sizes):,.0f}", "read")
    known: Counter[tuple[Section, int, int]] = Counter()
    for piece, size in zip(pieces, sizes, strict=True):
        known[piece.section, piece.message, piece.block] += round(size)

    bulk: list[int] = []
    for index, piece in enumerate(pieces):
        if piece.history or (piece.text is not None and not piece.media):
            continue
        framed = known[piece.section, piece.message, piece.block] < FRAME_TOKENS or piece.section is Section.TOOLS
        changes = [cause.change for cause in piece.causes]
        if piece.label in traffic.sizes:
            sizes[index] += ledger.figure(f"tokens in {piece.label}", traffic.sizes[piece.label], 0)
        elif _is_transcript(piece):
            turns = ledger.figure("calls per conversation", traffic.turns, TURNS)
            sizes[index] += (
                ledger.figure("tokens added by each turn", traffic.turn_tokens, TURN_TOKENS) * (turns - 1) / 2
            )
        elif changes and piece.section is not Section.TOOLS and all(change in _SHORT_VALUES for change in changes):
            sizes[index] += VALUE_TOKENS
        elif cadences[index] >= Cadence.CONVERSATION and piece.section is not Section.TOOLS:
            sizes[index] += ledger.figure("tokens in each changing piece", traffic.input_tokens, INPUT_TOKENS)
        elif framed or traffic.prefix_tokens is not None:
            bulk.append(index)
        else:
            sizes[index] += ledger.figure("tokens in each other unknown piece", None, VALUE_TOKENS)
    if bulk:
        assumed = max(PREFIX_TOKENS, model.minimum)
        share = ledger.figure("tokens of unknown stable text", traffic.prefix_tokens, assumed) / len(bulk)
        for index in bulk:
            sizes[index] += share
    return sizes


def _conversation(
    run: Sequence[Span], newest: Sequence[Span], blamed: Blamed, traffic: Traffic, ledger: Ledger
) -> list[Span]:
    """One span for all earlier turns, then the newest turn."""
    causes = tuple(cause for span in run for cause in span.causes if cause.change in HISTORY_EDITS or cause in blamed)
    marker = next((span for span in reversed(run) if span.marked), Span(0))
    if not newest:
        # The list's last element is the newest message, and a marker on the list is on it.
        asked = ledger.figure("tokens in each changing piece", traffic.input_tokens, INPUT_TOKENS)
        newest, marker = [Span(asked, Cadence.CALL, (), marker.marked, marker.ttl)], Span(0)
    asked = sum(span.tokens for span in newest)
    added = ledger.figure("tokens added by each turn", traffic.turn_tokens, asked + TURN_TOKENS - INPUT_TOKENS)
    cadence = max([Cadence.CONVERSATION, *(cause.cadence for cause in causes)])
    return [Span(max(added, asked), cadence, causes, marker.marked, marker.ttl, history=True), *newest]
