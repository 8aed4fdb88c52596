"""A request reduced to what its price depends on: sizes, cadences and breakpoints."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

from cachelint.cost.cache import PromptCache, Stop, Usage, mechanics
from cachelint.cost.prices import Bill, bill_for
from cachelint.knowledge.targets import Model, Provider
from cachelint.model.cadence import Cadence
from cachelint.model.request import Cause


class Span(NamedTuple):
    tokens: float  # of a history, what each turn adds
    cadence: Cadence = Cadence.CONSTANT
    causes: tuple[Cause, ...] = ()
    marked: bool = False
    ttl: str | None = None
    history: bool = False  # at most one span; those behind it are the newest turn, which joins it


class Layout(NamedTuple):
    spans: tuple[Span, ...]
    model: Model
    provider: Provider
    marks_end: bool = False  # the provider or a top-level option puts a breakpoint on the last block
    ttl: str | None = None  # of that breakpoint, or of the whole request
    batch: bool = False
    rejected: bool = False  # priced as if nothing were cached
    cold_share: float = 0.0  # of calls that start before any other has written the prefix

    @property
    def history_at(self) -> int | None:
        return next((index for index, span in enumerate(self.spans) if span.history), None)

    @property
    def has_markers(self) -> bool:
        return self.marks_end or any(span.marked for span in self.spans)


class Call(NamedTuple):
    """One call of a layout. Spans of cadence `changed` or faster hold the text that `version` names."""

    turn: float
    changed: Cadence
    version: Hashable


def send(layout: Layout, call: Call, cache: PromptCache, now: float, output: float = 0) -> tuple[Usage, Bill]:
    provider = mechanics(layout.provider, layout.has_markers)
    stops = stops_of(layout, call)
    if layout.rejected:
        usage = Usage(stops[-1].tokens, output=output)
    else:
        usage = cache.send(stops, provider, layout.model.minimum, now)._replace(output=output)
    return usage, bill_for(usage, layout.model, provider, batch=layout.batch)


def stops_of(layout: Layout, call: Call) -> list[Stop]:
    stops: list[Stop] = []
    tokens = 0.0
    fastest = Cadence.CONSTANT
    for name, span in _unrolled(layout, call.turn):
        tokens += span.tokens
        fastest = max(fastest, span.cadence)
        version = call.version if fastest >= call.changed else None
        stops.append(Stop((name, version), tokens, 0, span.marked, span.ttl or layout.ttl))
    if layout.marks_end:
        stops[-1] = stops[-1]._replace(marked=True)
    return stops


def _unrolled(layout: Layout, turn: float) -> Iterator[tuple[Hashable, Span]]:
    """The spans of one turn, each with a name that it keeps in the next turn."""
    at = layout.history_at
    yield from enumerate(layout.spans[:at])
    if at is None:
        return
    history, newest = layout.spans[at], layout.spans[at + 1 :]
    turn = round(turn, 6)
    if turn >= 1:
        # Only the turn before this one can hold the end of a hit, so all earlier ones are a single span.
        before = round(turn - 1, 6)
        yield (before, "history"), Span(history.tokens * before, history.cadence)
        for index, span in enumerate(newest):
            yield (before, index), Span(span.tokens, history.cadence)
    reply = history.tokens - sum(span.tokens for span in newest) if turn >= 1 else 0
    yield (turn, "history"), history._replace(tokens=reply)
    for index, span in enumerate(newest):
        yield (turn, index), span._replace(cadence=history.cadence)
