"""Prices a polling job or an agent loop on one model, with each way of caching that it offers."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from cachelint.cost.cache import PromptCache, Usage
from cachelint.cost.layout import Call, Layout, Span, send
from cachelint.cost.prices import DEFAULT_STORAGE_SECONDS, bill_for, creation_bill, dollars
from cachelint.cost.repairing import well_marked
from cachelint.knowledge.providers import provider_named
from cachelint.knowledge.targets import Provider, Target
from cachelint.model.cadence import Cadence

AUTOMATIC = "automatic"
EXPLICIT = "explicit"


class Scenario(NamedTuple):
    prefix_tokens: int
    input_tokens: int  # new on each call, or on the first step of each run
    output_tokens: int
    calls: int
    interval: float
    steps: int = 1  # calls in one run of an agent
    step_tokens: int = 0  # what each step adds to the history
    batch: bool = False


class Row(NamedTuple):
    target: Target
    ttl: str  # a TTL's label, AUTOMATIC or EXPLICIT
    uncached_usd: float
    cached_usd: float
    break_even_calls: int | None  # the fewest calls that cost less with caching; None when it never pays
    read_tokens: int
    written_tokens: int
    obstacle: str | None  # why nothing is read: "minimum" or "expiry"

    @property
    def saved_usd(self) -> float:
        return round(self.uncached_usd - self.cached_usd, 9)

    @property
    def saved_share(self) -> float:
        return self.saved_usd / self.uncached_usd if self.uncached_usd else 0.0


class _Series(NamedTuple):
    """A figure for each call of the first run, on a cold cache, and for each call of any later run."""

    first: list[float]
    later: list[float]

    def total(self, calls: int) -> float:
        runs, rest = divmod(max(0, calls - len(self.first)), len(self.later))
        return sum(self.first[:calls]) + runs * sum(self.later) + sum(self.later[:rest])


def rows_for(scenario: Scenario, target: Target) -> list[Row]:
    rows = [_row(scenario, target, provider, ttl, label) for provider, ttl, label in _ways(target.provider)]
    if "explicit-cache" in target.model.traits and scenario.prefix_tokens >= target.model.minimum:
        rows.append(_explicit_row(scenario, target))
    return rows


def best_of(rows: list[Row]) -> Row | None:
    """The cheapest way to cache, or None when none costs less than not caching."""
    best = min(rows, key=lambda row: row.cached_usd)
    return best if best.saved_usd > 0 else None


def _ways(provider: Provider) -> Iterator[tuple[Provider, str | None, str]]:
    plain = provider._replace(once_marked=None)
    for ttl in sorted(provider.writes, key=lambda ttl: ttl != provider.default_ttl):
        # A shorter lifetime at the same price is never worth a row.
        if ttl == provider.default_ttl or provider.writes[ttl] > provider.writes[provider.default_ttl]:
            yield plain, ttl, ttl or AUTOMATIC
    if provider.once_marked and (marked := provider_named(provider.once_marked)).writes != provider.writes:
        yield from ((marked, ttl, ttl) for ttl in marked.ttls)


def _layout(scenario: Scenario, target: Target) -> Layout:
    history = [Span(scenario.step_tokens, Cadence.CONVERSATION, history=True)] if scenario.steps > 1 else []
    asked = Span(scenario.input_tokens, Cadence.CONVERSATION if history else Cadence.CALL)
    return Layout((Span(scenario.prefix_tokens), asked, *history), target.model, target.provider, batch=scenario.batch)


def _two_runs(layout: Layout, scenario: Scenario) -> list[tuple[Usage, float]]:
    cache = PromptCache()
    calls = []
    for index in range(2 * scenario.steps):
        run, step = divmod(index, scenario.steps)
        now = index * max(scenario.interval, 0.001)
        usage, bill = send(layout, Call(step, Cadence.CONVERSATION, run), cache, now, scenario.output_tokens)
        calls.append((usage, dollars(bill)))
    return calls


def _series(figures: list[float]) -> _Series:
    return _Series(figures[: len(figures) // 2], figures[len(figures) // 2 :])


def _row(scenario: Scenario, target: Target, provider: Provider, ttl: str | None, label: str) -> Row:
    layout = _layout(scenario, target)._replace(provider=provider, ttl=ttl)
    uncached = [usd for _, usd in _two_runs(layout._replace(rejected=True), scenario)]
    cached = _two_runs(well_marked(layout, scenario.interval), scenario)
    savings = _series([plain - usd for plain, (_, usd) in zip(uncached, cached, strict=True)])
    obstacle = None
    if not any(usage.read for usage, _ in cached):
        obstacle = "expiry" if scenario.interval >= provider.lifetimes[ttl] else "minimum"
    return Row(
        target=target,
        ttl=label,
        uncached_usd=round(_series(uncached).total(scenario.calls), 9),
        cached_usd=round(_series([usd for _, usd in cached]).total(scenario.calls), 9),
        break_even_calls=_break_even(savings),
        read_tokens=round(_series([usage.read for usage, _ in cached]).total(scenario.calls)),
        written_tokens=round(_series([usage.all_written for usage, _ in cached]).total(scenario.calls)),
        obstacle=obstacle,
    )


def _break_even(savings: _Series) -> int | None:
    epsilon = 1e-12
    for calls, saved in enumerate(accumulate(savings.first), 1):
        if saved > epsilon:
            return calls
    behind, each_run = -sum(savings.first), sum(savings.later)
    within = list(accumulate(savings.later))
    if max(within) <= behind + epsilon and each_run <= epsilon:
        return None
    runs = 0 if max(within) > behind + epsilon else math.floor((behind + epsilon - max(within)) / each_run) + 1
    step = next(step for step, saved in enumerate(within, 1) if runs * each_run + saved > behind)
    return len(savings.first) * (1 + runs) + step


def _explicit_row(scenario: Scenario, target: Target) -> Row:
    """One cache object holds the prefix for as long as the calls last, and at least for its default hour."""
    model, provider, prefix = target.model, target.provider, scenario.prefix_tokens
    uncached = _two_runs(_layout(scenario, target)._replace(rejected=True), scenario)
    reading = (usage._replace(plain=usage.plain - prefix, read=prefix) for usage, _ in uncached)
    plain = _series([usd for _, usd in uncached])
    cached = _series([dollars(bill_for(usage, model, provider, batch=scenario.batch)) for usage in reading])

    def kept_for(seconds: float) -> float:
        return dollars(creation_bill(prefix, seconds, model, provider))

    # Either the default hour is paid off within itself, or each call must also pay for its interval.
    each_call = plain.first[0] - cached.first[0]
    net = each_call - (kept_for(scenario.interval) - kept_for(0))
    break_even = None
    if net > 0:
        break_even = math.floor(max(kept_for(DEFAULT_STORAGE_SECONDS) / each_call, kept_for(0) / net)) + 1
    storage = kept_for(max(DEFAULT_STORAGE_SECONDS, scenario.calls * scenario.interval))
    return Row(
        target=target,
        ttl=EXPLICIT,
        uncached_usd=round(plain.total(scenario.calls), 9),
        cached_usd=round(cached.total(scenario.calls) + storage, 9),
        break_even_calls=break_even,
        read_tokens=prefix * scenario.calls,
        written_tokens=prefix,
        obstacle=None,
    )
