"""The one model of a provider's cache, shared by findings, `estimate` and `replay`.

A prompt is a list of stops: the points at which a hit could end. Two prompts that agree up to a
stop have the same key there. Where hits end only at breakpoints, only marked stops are stored, and
a later request finds one by looking back from its own breakpoints. Elsewhere every stop is stored.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from cachelint.knowledge.providers import Provider, provider_named


class Stop(NamedTuple):
    key: Hashable
    tokens: float  # from the start of the prompt
    position: int  # what the lookback counts
    marked: bool = False
    ttl: str | None = None


class Usage(NamedTuple):
    """The tokens of one call. Each prompt token is in exactly one of `plain`, `read` and `written`."""

    plain: float
    read: float = 0
    written: Mapping[str | None, float] = frozendict()  # by TTL
    output: float = 0

    @property
    def all_written(self) -> float:
        return sum(self.written.values())

    @property
    def prompt(self) -> float:
        return self.plain + self.read + self.all_written


def mechanics(provider: Provider, marked: bool) -> Provider:
    """The rules that apply to a request, since a marker switches some providers to another mode."""
    return provider_named(provider.once_marked) if marked and provider.once_marked else provider


def readable(tokens: float, provider: Provider, minimum: int) -> float:
    """How much of a matching prefix counts as a hit."""
    rounded = tokens // provider.step * provider.step if provider.step > 1 else tokens
    return rounded if rounded >= minimum else 0


class _Entry(NamedTuple):
    written: float
    used: float
    lifetime: float


class PromptCache:
    """The entries of one account. Past `capacity`, those that were idle longest are forgotten."""

    def __init__(self, capacity: int = 400_000) -> None:
        self._capacity = capacity
        self._entries: dict[Hashable, _Entry] = {}

    def send(self, stops: Sequence[Stop], provider: Provider, minimum: int, now: float) -> Usage:
        """Bills one prompt, whose last stop is its end, and stores what the provider would."""
        if not stops:
            return Usage(0)
        if len(self._entries) > self._capacity:
            self._entries = dict(list(self._entries.items())[self._capacity // 2 :])
        if provider.hits_end_at_breakpoints:
            return self._send_marked(stops, provider, minimum, now)
        return self._send_unmarked(stops, provider, minimum, now)

    def _send_marked(self, stops: Sequence[Stop], provider: Provider, minimum: int, now: float) -> Usage:
        breakpoints = [stop for stop in stops if stop.marked and stop.tokens >= minimum]
        hit = self._look_back(stops, provider.lookback, now) if breakpoints else None
        if hit:
            self._store(hit.key, self._entries[hit.key].lifetime, now)
        read = covered = hit.tokens if hit else 0
        written: dict[str | None, float] = {}
        for stop in breakpoints:
            ttl = provider.ttl_or_default(stop.ttl)
            self._store(stop.key, provider.lifetimes[ttl], now)
            if stop.tokens > covered:
                written[ttl] = written.get(ttl, 0) + stop.tokens - covered
                covered = stop.tokens
        return Usage(stops[-1].tokens - covered, read, written)

    def _look_back(self, stops: Sequence[Stop], lookback: int | None, now: float) -> Stop | None:
        breakpoint_at = None
        for stop in reversed(stops):
            if stop.marked:
                breakpoint_at = stop.position
            in_reach = breakpoint_at is not None and (lookback is None or breakpoint_at - stop.position < lookback)
            if in_reach and self._holds(stop.key, now):
                return stop
        return None

    def _send_unmarked(self, stops: Sequence[Stop], provider: Provider, minimum: int, now: float) -> Usage:
        matched = next((stop.tokens for stop in reversed(stops) if self._holds(stop.key, now)), 0)
        read = readable(matched, provider, minimum)
        ttl = provider.ttl_or_default(stops[-1].ttl)
        for stop in stops:
            if stop.tokens >= minimum:
                self._store(stop.key, provider.lifetimes[ttl], now)
        rest = stops[-1].tokens - read
        pays_to_write = provider.writes[ttl] > 1 and stops[-1].tokens >= minimum
        return Usage(0, read, {ttl: rest}) if pays_to_write else Usage(rest, read)

    def _holds(self, key: Hashable, now: float) -> bool:
        # A request that starts at the very moment of the write cannot read it. A log may list the newest first.
        entry = self._entries.get(key)
        return entry is not None and entry.written != now and abs(now - entry.used) < entry.lifetime

    def _store(self, key: Hashable, lifetime: float, now: float) -> None:
        old = self._entries.pop(key, None)
        if old and abs(now - old.used) < old.lifetime:
            self._entries[key] = _Entry(old.written, now, max(lifetime, old.lifetime))
        else:
            self._entries[key] = _Entry(now, now, lifetime)
