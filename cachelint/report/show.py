"""Draws a request's layout: its pieces in the provider's order, its breakpoints, and where reuse ends."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cachelint.cost.cache import mechanics
from cachelint.cost.reuse import reuse_end
from cachelint.cost.tokens import piece_tokens
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Resolved
from cachelint.model.places import Place
from cachelint.model.request import Cause, Marker, Piece, Request, Section
from cachelint.report.money import counted
from cachelint.report.record import Locator
from cachelint.report.safety import sentence
from cachelint.report.terminal import Terminal, cells, hanging, head, join_lines, shorten, wrap

_CADENCES = {
    Cadence.CONSTANT: ("never", "green"),
    Cadence.UNKNOWN: ("unknown", None),
    Cadence.SLOW: ("slowly", "cyan"),
    Cadence.PROCESS: ("per process", "magenta"),
    Cadence.CONVERSATION: ("per conversation", "yellow"),
    Cadence.CALL: ("per call", "red"),
}
_PART_CELLS, _CADENCE_CELLS, _TOKEN_CELLS, _BAR_CELLS = 9, 16, 7, 12
_REUSED, _NOT_REUSED = "#", "."
_LEGEND = f"Bars: {_REUSED} is read from the cache by the next call, {_NOT_REUSED} is not, ? is of unknown size."


class _Row(NamedTuple):
    """Neighbouring pieces that would be drawn alike."""

    pieces: list[Piece]
    end: int  # the number of pieces up to and including these
    tokens: float


def render(requests: Sequence[Request], locator: Locator, terminal: Terminal) -> str:
    """Branches of one send that look the same are drawn once."""
    pictures = dict.fromkeys(join_lines(list(_Picture(request, locator, terminal).lines())) for request in requests)
    if not pictures:
        return "No requests found.\n"
    places = len({request.place for request in requests})
    closing = [f"{counted(len(pictures), 'layout')} of {counted(places, 'request')}.", *wrap(_LEGEND, terminal.width)]
    return "\n".join([*pictures, join_lines(closing)])


class _Picture:
    def __init__(self, request: Request, locator: Locator, terminal: Terminal) -> None:
        self.request = request
        self.locator = locator
        self.paint = terminal.paint
        self.width = terminal.width
        self.provider = mechanics(request.target.provider, bool(request.markers))
        self.sizes = list(piece_tokens(request.target.model, request.pieces))
        self.reused = reuse_end(request)

    def lines(self) -> Iterator[str]:
        yield from self._heading()
        if self.request.pieces:
            yield ""
            yield from self._table()
            yield ""
            yield from hanging("  ", self._verdict(), self.width)
        for step in self.request.lost:
            yield from hanging("  Not followed: ", f"{self._at(step.place)}: {sentence(step.note)}", self.width)

    def _heading(self) -> Iterator[str]:
        request, target = self.request, self.request.target
        function = f" in {sentence(request.function)}" if request.function else ""
        yield from (self.paint(line, bold=True) for line in wrap(self._at(request.place) + function, self.width))
        facts = [request.api if request.sent else "its send was not found"]
        facts.append(f"{'assuming ' * target.assumed}{target.model.id}")
        facts.append(f"{'assumed ' * (not target.model.minimum_known)}minimum {target.model.minimum:,} tokens")
        if request.resolved is not Resolved.FULL:
            facts.append("partly resolved" if request.resolved is Resolved.PARTIAL else "not resolved")
        yield from hanging("  ", sentence(", ".join(facts)), self.width)
        if request.route:
            yield from hanging("  called from ", " > ".join(self._at(step.place) for step in request.route), self.width)

    def _table(self) -> Iterator[str]:
        rows = self._rows()
        largest = max(max(row.tokens for row in rows), 1)
        yield self.paint(_columns("part", "changes", "tokens", " " * _BAR_CELLS, "text"), dim=True)
        if self.reused == 0:
            yield self._rule("-", "nothing is reused", "red")
        markers = 0
        for row in rows:
            yield self._row(row, largest)
            if marker := row.pieces[-1].marker:
                markers += 1
                yield self._rule("=", self._marker(marker, markers, row.end), "blue")
            if row.end == self.reused:
                yield self._rule("-", "reuse ends here", "green")

    def _rows(self) -> list[_Row]:
        rows: list[_Row] = []
        for index, (piece, size) in enumerate(zip(self.request.pieces, self.sizes, strict=True)):
            last = rows[-1].pieces[-1] if rows else None
            if last and not last.marker and index != self.reused and _look(last) == _look(piece):
                rows[-1] = _Row([*rows[-1].pieces, piece], index + 1, rows[-1].tokens + size)
            else:
                rows.append(_Row([piece], index + 1, size))
        return rows

    def _row(self, row: _Row, largest: float) -> str:
        piece = row.pieces[0]
        cadence, colour = _CADENCES[piece.cadence]
        if piece.history:
            cadence = "is rewritten" if row.end > self.reused and self._breaker() in piece.causes else "grows"
            colour = "red" if cadence != "grows" else "green"
        tokens, bar = "?", "?"
        if _is_sized(piece):
            tokens = f"{max(1, round(row.tokens)):,}"
            bar = (_REUSED if row.end <= self.reused else _NOT_REUSED) * max(
                1, round(_BAR_CELLS * row.tokens / largest)
            )
        room = self.width - cells(_columns("", "", "", " " * _BAR_CELLS, ""))
        return _columns(
            _part(piece),
            self.paint(cadence.ljust(_CADENCE_CELLS), colour),
            tokens,
            self.paint(bar.ljust(_BAR_CELLS), colour),
            shorten(_excerpt(row.pieces), room),
        )

    def _marker(self, marker: Marker, number: int, end: int) -> str:
        name = "automatic breakpoint" if marker.automatic else f"breakpoint {number}"
        facts = [name + " on each item" * marker.repeats + " (conditional)" * (not marker.certain)]
        if ttl := marker.ttl or self.provider.default_ttl:
            facts.append(sentence(ttl))
        facts.append(f"after {self._amount(end)}")
        if self._is_short(end):
            facts.append("below the minimum")
        return ", ".join(facts)

    def _rule(self, stroke: str, text: str, colour: str) -> str:
        line = shorten(f"  {stroke * 3} {text} ", self.width)
        return self.paint(line + stroke * (self.width - cells(line)), colour)

    def _verdict(self) -> str:
        amount = f"The next call can reuse {self._amount(self.reused)}." if self.reused else ""
        return " ".join(filter(None, [amount, *self._reasons()])) or "No text is seen to repeat in the next call."

    def _reasons(self) -> Iterator[str]:
        request, provider = self.request, self.provider
        only_newest_is_new = self.reused and all(piece.newest for piece in request.pieces[self.reused :])
        cause = None if only_newest_is_new else self._breaker()
        if cause:
            yield f"`{sentence(cause.label)}` at {self._at(cause.place)} changes on each call."
        is_unbounded = any(marker.repeats for marker in request.markers)
        if provider.max_markers and (is_unbounded or len(request.markers) > provider.max_markers):
            yield f"{provider.title} rejects a request with more than {provider.max_markers} breakpoints."
        if not request.sent or request.markers_unknown:
            yield "Breakpoints may be added where the code could not be followed."
        elif provider.needs_markers and not request.markers:
            yield f"{provider.title} caches up to a breakpoint, and there is none."
        elif provider.hits_end_at_breakpoints and self.reused < len(request.pieces) and cause:
            yield "A hit can only end at a breakpoint ahead of that."
        steady = request.first_breaker
        spoils_text = any(_is_sized(piece) and not piece.newest for piece in request.pieces[steady:])
        if not (self.reused or spoils_text) and steady and self._is_short(steady):
            yield f"The text that repeats, {self._amount(steady)}, is below the minimum."

    def _breaker(self) -> Cause | None:
        """The first thing that changes on each call, beyond what is reused."""
        request = self.request
        later = (cause for piece in request.pieces[self.reused :] for cause in piece.causes)
        causes = (*request.cache_key, *request.settings, *later)
        return next((one for one in causes if one.cadence is Cadence.CALL and one.change != Change.REREAD), None)

    def _amount(self, end: int) -> str:
        qualifier = "about" if all(map(_is_sized, self.request.pieces[:end])) else "at least"
        return f"{qualifier} {counted(round(sum(self.sizes[:end])), 'token')}"

    def _is_short(self, end: int) -> bool:
        is_known = all(map(_is_sized, self.request.pieces[:end]))
        return is_known and sum(self.sizes[:end]) < self.request.target.model.minimum

    def _at(self, place: Place) -> str:
        return self.locator.spot(place).file_and_line


def _columns(part: str, cadence: str, tokens: str, bar: str, text: str) -> str:
    part = head(part, _PART_CELLS)
    return (
        f"  {part}{' ' * (_PART_CELLS - cells(part))} {cadence:<{_CADENCE_CELLS}} {tokens:>{_TOKEN_CELLS}} {bar} {text}"
    )


def _is_sized(piece: Piece) -> bool:
    return piece.text is not None and not (piece.media or piece.history)


def _look(piece: Piece) -> tuple[object, ...]:
    if piece.history:
        return ("history",)
    return piece.section, piece.message, piece.cadence, _is_sized(piece) or piece.label


def _part(piece: Piece) -> str:
    if piece.history:
        return "history"
    return sentence(piece.role or "message") if piece.section is Section.MESSAGES else piece.section.value


def _excerpt(pieces: Sequence[Piece]) -> str:
    first = pieces[0]
    if first.history:
        return "other turns"
    if not _is_sized(first):
        return "{" + sentence(first.label or ("media" if first.media else "unknown")) + "}"
    if first.section is Section.TOOLS:
        return counted(len({piece.block for piece in pieces}), "tool")
    return sentence("".join(piece.text or "" for piece in pieces)) or "(white space)"
