"""The bill of an average call, once traffic has been running for a while.

Calls differ only in what changed since the one before: the turn, the conversation, the process or
the day. Each such pair of calls goes through the cache model, and the bills are weighed by how often
they occur.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from cachelint.cost.assumptions import Rhythm
from cachelint.cost.cache import PromptCache, Usage, mechanics
from cachelint.cost.layout import Call, Layout, Span, send
from cachelint.cost.prices import Bill, combined
from cachelint.model.cadence import Cadence, Change

# Within a stretch of turns the bill is linear but for rounding, so a few turns stand for all.
SAMPLED_TURNS = 3


class Outcome(NamedTuple):
    bill: Bill
    reads: dict[Cadence, float]  # tokens read on average by a call, by the slowest cadence that just changed
    written: float


def average_call(layout: Layout, rhythm: Rhythm) -> Outcome:
    late = _compacted(layout, window_full=True)
    return _average(late if late.history_at is None else _compacted(layout, window_full=False), late, rhythm)


# Once compacted, the routes and branches of a request, and their repaired forms, are mostly alike.
@lru_cache(maxsize=1024)
def _average(early: Layout, late: Layout, rhythm: Rhythm) -> Outcome:
    parts: list[tuple[float, Bill]] = []
    reads: dict[Cadence, float] = {}
    shares: dict[Cadence, float] = {}
    written = 0.0
    for share, turn, changed in _kinds_of_call(late, rhythm):
        current = late if turn > rhythm.kept_turns else early
        usage, bill = _after_another(current, min(turn, rhythm.kept_turns), changed, rhythm.gap)
        parts.append((share, bill))
        reads[changed] = reads.get(changed, 0) + share * usage.read
        shares[changed] = shares.get(changed, 0) + share
        written += share * usage.all_written
    return Outcome(combined(parts), {key: reads[key] / share for key, share in shares.items() if share}, written)


def _kinds_of_call(layout: Layout, rhythm: Rhythm) -> Iterator[tuple[float, float, Cadence]]:
    """The share of calls, the turn, and the slowest cadence that changed. At constant, the cache is cold."""
    opening = 1 / rhythm.turns
    provider = mechanics(layout.provider, layout.has_markers)
    ttls = [span.ttl or layout.ttl for span in layout.spans if span.marked] or [layout.ttl]
    lifetime = max(provider.lifetimes[provider.ttl_or_default(ttl)] for ttl in ttls)
    # Each worker has a prefix of its own, which sees only its share of the calls.
    starts = opening if rhythm.workers > 1 and rhythm.gap * rhythm.workers >= lifetime else rhythm.start_share
    starts = min(starts, opening)
    usual = (1 - layout.cold_share) * (1 - rhythm.slow_share)

    kinds = [
        (layout.cold_share, 0.0, Cadence.CONSTANT),
        ((1 - layout.cold_share) * rhythm.slow_share, (rhythm.turns - 1) / 2, Cadence.SLOW),
        (usual * starts, 0.0, Cadence.PROCESS),
        (usual * (opening - starts), 0.0, Cadence.CONVERSATION),
    ]
    filling = min(rhythm.kept_turns, rhythm.turns - 1)
    samples = min(filling, SAMPLED_TURNS)
    for index in range(samples):
        kinds.append((usual * opening * filling / samples, 0.5 + filling * (index + 0.5) / samples, Cadence.CALL))
    kinds.append((usual * opening * (rhythm.turns - 1 - filling), rhythm.turns, Cadence.CALL))
    return (kind for kind in kinds if kind[0] > 0)


def _after_another(layout: Layout, turn: float, changed: Cadence, gap: float) -> tuple[Usage, Bill]:
    cache = PromptCache()
    if changed is not Cadence.CONSTANT:
        send(layout, Call(max(turn - 1, 0), changed, "before"), cache, 0)
    return send(layout, Call(turn, changed, "now"), cache, gap)


def _compacted(layout: Layout, *, window_full: bool) -> Layout:
    """The layout with spans joined wherever no hit can end between them."""
    runs: list[list[Span]] = []
    limit = None  # the fastest cadence that may join the last run
    for span in layout.spans:
        if span.history and not window_full:
            changes = (cause.cadence for cause in span.causes if cause.change is not Change.WINDOW)
            span = span._replace(cadence=max([Cadence.CONVERSATION, *changes]))
        if limit is None or span.history or span.cadence > limit:
            runs.append([])
            limit = max(span.cadence, Cadence.UNKNOWN)
        runs[-1].append(span)
        limit = None if span.marked or span.history else limit
    return layout._replace(spans=tuple(map(_joined, runs)))


def _joined(run: list[Span]) -> Span:
    last = run[-1]
    return Span(sum([span.tokens for span in run]), run[0].cadence, (), last.marked, last.ttl, last.history)
