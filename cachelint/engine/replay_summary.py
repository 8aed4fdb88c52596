"""Adds up replayed calls in constant memory."""

from collections import Counter
from dataclasses import dataclass, field

from cachelint.cost.traffic import format_duration
from cachelint.engine.replay import Call, Miss, Reason
from cachelint.model.places import Problem

LISTED_PROBLEMS = 1000
LISTED_CALLS = 5
_LISTED_MODELS = 200
_SHORTEST_SPAN = 3600  # a shorter log says too little about a day


@dataclass
class Tally:
    calls: int = 0
    billed_calls: int = 0
    hits: int = 0
    prompt_tokens: float = 0
    read_tokens: float = 0
    written_tokens: float = 0
    usd: float = 0
    uncached_usd: float = 0
    missed_usd: float = 0
    unread_usd: float = 0
    marked_calls: int = 0  # those whose bill should show their markers
    unbilled_marked_calls: int = 0

    def add(self, call: Call) -> None:
        self.calls += 1
        self.billed_calls += call.billed
        self.hits += call.usage.read > 0
        self.prompt_tokens += call.usage.prompt
        self.read_tokens += call.usage.read
        self.written_tokens += call.usage.all_written
        self.usd += call.usd
        self.uncached_usd += call.uncached_usd
        self.missed_usd += call.miss.wasted_usd if call.miss else 0
        self.unread_usd += call.unread_usd
        self.marked_calls += call.markers_billed is not None
        self.unbilled_marked_calls += call.markers_billed is False

    @property
    def request_hit_rate(self) -> float:
        return self.hits / self.calls if self.calls else 0.0

    @property
    def token_hit_rate(self) -> float:
        return self.read_tokens / self.prompt_tokens if self.prompt_tokens else 0.0

    @property
    def read_to_write(self) -> float | None:
        return self.read_tokens / self.written_tokens if self.written_tokens else None

    @property
    def saved_usd(self) -> float:
        return self.uncached_usd - self.usd

    @property
    def wasted_usd(self) -> float:
        return max(0.0, self.missed_usd + self.unread_usd)


@dataclass
class MissGroup:
    """Misses with one reason, in one part of the prompt, by one kind of value."""

    call: Call
    first: Miss
    count: int = 0
    wasted_usd: float = 0
    places: list[tuple[str, int]] = field(default_factory=list)


class Summary:
    def __init__(self) -> None:
        self.total = Tally()
        self.by_model: dict[str, Tally] = {}
        self.assumed_models: set[str] = set()
        self.problems: list[Problem] = []
        self.skipped = 0
        self._groups: dict[tuple[str, ...], MissGroup] = {}
        self._first_time = self._last_time = 0.0
        self._timed = 0
        # Figures are rounded to two digits first, so that a median needs no list of them.
        self._gaps: Counter[float] = Counter()
        self._new_tokens: dict[bool, Counter[float]] = {True: Counter(), False: Counter()}
        self._turns: Counter[bool] = Counter()

    def add(self, call: Call | Problem) -> None:
        if isinstance(call, Problem):
            self.skipped += 1
            self.problems += [call] if len(self.problems) < LISTED_PROBLEMS else []
            return
        self.total.add(call)
        name = call.target.model.id
        if name in self.by_model or len(self.by_model) < _LISTED_MODELS:
            self.by_model.setdefault(name, Tally()).add(call)
            if call.target.assumed:
                self.assumed_models.add(name)
        if call.miss:
            self._add_miss(call, call.miss)
        self._add_traffic(call)

    def _add_miss(self, call: Call, miss: Miss) -> None:
        found = miss.difference
        key = (miss.reason, found.section, found.kind) if found and miss.reason is Reason.CHANGED else (miss.reason,)
        group = self._groups.setdefault(key, MissGroup(call, miss))
        group.count += 1
        group.wasted_usd += miss.wasted_usd
        if len(group.places) < LISTED_CALLS:
            group.places.append((call.path, call.line))

    def _add_traffic(self, call: Call) -> None:
        if call.time is not None:
            self._first_time = min(self._first_time, call.time) if self._timed else call.time
            self._last_time = max(self._last_time, call.time)
            self._timed += 1
        if call.gap is not None:
            self._gaps[_two_digits(call.gap)] += 1
        if call.continues is not None:
            self._turns[call.continues] += 1
            if call.new_tokens is not None:
                self._new_tokens[call.continues][_two_digits(call.new_tokens)] += 1

    @property
    def misses(self) -> list[MissGroup]:
        return sorted(self._groups.values(), key=lambda group: (-round(group.wasted_usd, 9), -group.count))

    def traffic(self) -> dict[str, int | str]:
        """The settings of [tool.cachelint.traffic] that the log shows."""
        settings: dict[str, int | str] = {}
        span = self._last_time - self._first_time
        if span >= _SHORTEST_SPAN:
            settings["calls-per-day"] = max(1, round(_two_digits((self._timed - 1) * 86_400 / span)))
        if self._gaps:
            settings["gap"] = format_duration(_median(self._gaps))
        if self._turns[True] and self._turns[False]:
            settings["turns"] = round(self._turns.total() / self._turns[False])
        for key, continues in (("turn-tokens", True), ("input-tokens", False)):
            if (tokens := round(_median(self._new_tokens[continues]))) > 0:
                settings[key] = tokens
        return settings


def _two_digits(value: float) -> float:
    return float(f"{round(value, 2):.2g}")


def _median(counts: Counter[float]) -> float:
    below = 0
    for value, count in sorted(counts.items()):
        below += count
        if 2 * below >= counts.total():
            return value
    return 0.0
