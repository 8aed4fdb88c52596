"""Puts recorded calls through the cache model: what each cost, what it could have cost, and why it missed."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from cachelint.cost.cache import PromptCache, Stop, Usage, readable
from cachelint.cost.prices import bill_for, creation_bill, dollars, write_price
from cachelint.engine.replay_compare import Comparison, Memory
from cachelint.engine.replay_difference import Difference, describe
from cachelint.engine.replay_log import Record
from cachelint.engine.replay_prompt import Prompt, prompt_of, target_of
from cachelint.knowledge.models import Overrides
from cachelint.knowledge.targets import Provider, Target
from cachelint.model.places import BadFile, Problem

# A loss smaller than this is the wording that two questions share by chance, not a miss.
_SLACK_TOKENS = 64
_SLACK_SHARE = 0.02
_BILLED_SLACK_SHARE = 0.15  # a bill and an estimate never split a prompt at quite the same token
_CONCURRENT_SECONDS = 2.0
_TICK = 1e-4  # between calls that have no timestamp
_REMEMBERED_CACHES = 10_000


class Reason(StrEnum):
    CHANGED = "changed"
    TOO_SHORT = "too-short"
    EXPIRED = "expired"
    CONCURRENT = "concurrent"
    NO_MARKER = "no-marker"
    MARKER_MISPLACED = "marker-misplaced"
    MARKER_IGNORED = "marker-ignored"
    CACHE_REMADE = "cache-remade"
    PROVIDER = "provider"


class Miss(NamedTuple):
    reason: Reason
    earlier: tuple[str, int]  # the path and line of the request that it was compared with
    lost_tokens: float
    wasted_usd: float
    difference: Difference | None = None


class Call(NamedTuple):
    path: str
    line: int
    time: float | None
    target: Target
    usage: Usage
    billed: bool
    usd: float
    uncached_usd: float
    miss: Miss | None = None
    markers_billed: bool | None = None  # None unless the bill should show the markers that were sent
    unread_usd: float = 0.0  # the premium on a new tail; a later call that reads the tail takes it back
    gap: float | None = None  # since the request that this one most resembles
    continues: bool | None = None  # whether it is a later turn of a conversation; None without a request
    new_tokens: float | None = None


class Replayer:
    def __init__(self, overrides: Overrides, default_model: str | None = None) -> None:
        self._overrides = overrides
        self._default_model = default_model
        self._cache = PromptCache()
        self._memory = Memory()
        self._clock = 0.0
        self._explicit_tokens: dict[str | None, float] = {}  # by name; None is the newest

    def run(self, records: Iterable[Record | Problem]) -> Iterator[Call | Problem]:
        for record in records:
            yield record if isinstance(record, Problem) else self._replay(record)

    def _replay(self, record: Record) -> Call | Problem:
        self._clock = self._clock + _TICK if record.time is None else record.time
        try:
            prompt = prompt_of(record, self._clock, self._overrides, self._default_model)
        except BadFile, RecursionError:
            return Problem(record.path, "the request is nested too deeply", record.line)
        if prompt is None and record.billed.usage is None:
            return Problem(record.path, "the request is not in the form of any known API", record.line)
        if prompt is None:
            target = target_of(record, None, self._overrides, self._default_model)
            return _priced(record, target, target.provider, record.billed.usage or Usage(0))
        comparison = self._memory.closest(prompt)
        if prompt.kept_seconds is not None:
            call = self._creation(record, prompt, prompt.kept_seconds, comparison)
        elif prompt.reads_cache is not None:
            stored = self._explicit_tokens.get(prompt.reads_cache, self._explicit_tokens.get(None, 0))
            call = _priced(record, prompt.target, prompt.provider, record.billed.usage or Usage(prompt.tokens, stored))
        else:
            call = self._generation(record, prompt, comparison)
        self._memory.add(prompt)
        return call

    def _generation(self, record: Record, prompt: Prompt, comparison: Comparison | None) -> Call:
        billed, provider, minimum = record.billed.usage, prompt.provider, prompt.target.model.minimum
        scale = billed.prompt / prompt.tokens if billed and prompt.tokens else 1.0
        stops = _stops(prompt, comparison, scale)
        predicted = self._cache.send(stops, provider, minimum, prompt.clock)
        usage = _with_ttls(billed, prompt.ttl) if billed else predicted
        call = _priced(record, prompt.target, provider, usage)._replace(continues=prompt.continues)
        marked = max((stop.tokens for stop in stops if stop.marked), default=0) if prompt.sends_markers else 0
        if billed and provider.hits_end_at_breakpoints and marked * (1 - _BILLED_SLACK_SHARE) >= minimum:
            call = call._replace(markers_billed=billed.read + billed.all_written > 0)
        if comparison is None:
            return call

        earlier = comparison.earlier
        repeated = comparison.repeated * scale
        return call._replace(
            miss=_miss(call, prompt, comparison, predicted, scale, record.batch),
            unread_usd=_settle_unread(prompt, comparison, usage, repeated, record.batch),
            gap=abs(prompt.clock - earlier.clock) if prompt.timed and earlier.timed else None,
            new_tokens=usage.prompt - repeated if 2 * comparison.repeated >= earlier.tokens else None,
        )

    def _creation(self, record: Record, prompt: Prompt, seconds: float, comparison: Comparison | None) -> Call:
        if len(self._explicit_tokens) > _REMEMBERED_CACHES:
            self._explicit_tokens.clear()
        self._explicit_tokens[None] = self._explicit_tokens[record.cache_name] = prompt.tokens
        usd = dollars(creation_bill(prompt.tokens, seconds, prompt.target.model, prompt.provider))
        miss = None
        if comparison and (earlier := comparison.earlier).kept_seconds is not None:
            same = earlier.blocks[-1].key == prompt.blocks[-1].key
            if same and prompt.clock - earlier.clock < earlier.kept_seconds:
                miss = Miss(Reason.CACHE_REMADE, earlier.origin, prompt.tokens, usd)
        usage = Usage(0, 0, {None: prompt.tokens})
        return Call(record.path, record.line, record.time, prompt.target, usage, False, usd, 0.0, miss)


def _priced(record: Record, target: Target, provider: Provider, usage: Usage) -> Call:
    usd, uncached = (
        dollars(bill_for(one, target.model, provider, batch=record.batch))
        for one in (usage, Usage(usage.prompt, output=usage.output))
    )
    return Call(record.path, record.line, record.time, target, usage, record.billed.usage is not None, usd, uncached)


def _with_ttls(usage: Usage, ttl: str | None) -> Usage:
    """A response that does not split its writes by TTL is billed for the one that the request asked for."""
    return usage._replace(written={ttl: usage.written[None]}) if set(usage.written) == {None} else usage


def _stops(prompt: Prompt, comparison: Comparison | None, scale: float) -> list[Stop]:
    stops = [Stop(block.key, block.end * scale, block.position, block.marked, block.ttl) for block in prompt.blocks]
    pair = comparison.differing(prompt) if comparison else None
    if comparison and comparison.offset and pair and not prompt.provider.hits_end_at_breakpoints:
        # Here a hit can end inside a block, for as long as the earlier block is stored.
        stops.insert(comparison.same_blocks, Stop(pair[0].key, comparison.matching * scale, pair[1].position))
    return stops


def _miss(
    call: Call, prompt: Prompt, comparison: Comparison, predicted: Usage, scale: float, batch: bool
) -> Miss | None:
    usage, provider, model = call.usage, prompt.provider, prompt.target.model
    repeated = comparison.repeated * scale
    slack = provider.step + max(_SLACK_TOKENS, repeated * (_BILLED_SLACK_SHARE if call.billed else _SLACK_SHARE))
    if usage.read and repeated - usage.read <= slack:
        return None
    gap = abs(prompt.clock - comparison.earlier.clock)
    if predicted.read and repeated - predicted.read <= slack:
        concurrent = prompt.timed and gap < _CONCURRENT_SECONDS
        reason = Reason.CONCURRENT if concurrent else Reason.PROVIDER
        reason = Reason.MARKER_IGNORED if call.markers_billed is False else reason
    else:
        reason = _reason_in_the_requests(prompt, comparison, scale, gap)

    ideal = _at_best(prompt, usage, repeated, gap)
    wasted = max(0.0, call.usd - dollars(bill_for(ideal, model, provider, batch=batch)))
    difference = describe(comparison, prompt) if reason in (Reason.CHANGED, Reason.TOO_SHORT) else None
    return Miss(reason, comparison.earlier.origin, max(0, ideal.read - usage.read), wasted, difference)


def _reason_in_the_requests(prompt: Prompt, comparison: Comparison, scale: float, gap: float) -> Reason:
    provider, minimum = prompt.provider, prompt.target.model.minimum
    intact = comparison.whole if provider.hits_end_at_breakpoints else comparison.matching
    pair = comparison.differing(prompt)
    spoiled = comparison.repeated - intact
    if prompt.tokens * scale < minimum:
        return Reason.CHANGED if pair and 2 * spoiled > prompt.tokens else Reason.TOO_SHORT
    if pair and spoiled > _SLACK_TOKENS:
        return Reason.CHANGED
    if not readable(intact * scale, provider, minimum):
        in_the_newest = comparison.same_blocks == len(prompt.blocks) - 1
        return Reason.CHANGED if pair and not in_the_newest else Reason.TOO_SHORT
    marks = (any(block.marked for block in one.blocks) for one in (prompt, comparison.earlier))
    if provider.hits_end_at_breakpoints and not all(marks):
        return Reason.NO_MARKER
    if gap >= provider.lifetimes[provider.ttl_or_default(comparison.earlier.ttl)]:
        return Reason.EXPIRED
    if gap == 0:
        return Reason.CONCURRENT
    return Reason.MARKER_MISPLACED if provider.hits_end_at_breakpoints else Reason.EXPIRED


def _at_best(prompt: Prompt, usage: Usage, repeated: float, gap: float) -> Usage:
    """The usage if all repeated text came first, under a breakpoint whose TTL outlasts the gap."""
    provider = prompt.provider
    lasting = [ttl for ttl, seconds in provider.lifetimes.items() if seconds > gap]
    read = max(usage.read, readable(min(repeated, usage.prompt), provider, prompt.target.model.minimum))
    if not lasting:
        return Usage(usage.prompt - usage.read, usage.read, output=usage.output)
    if not read:
        return usage
    tail = usage.prompt - read
    written = tail if prompt.continues else max(0, tail - usage.plain)
    ttl = prompt.ttl if prompt.ttl in lasting else lasting[0]
    return Usage(tail - written, read, {ttl: written}, usage.output)


def _settle_unread(prompt: Prompt, comparison: Comparison, usage: Usage, repeated: float, batch: bool) -> float:
    """Charges a single-turn request for writing its new tail, and credits the earlier one if its tail came back."""
    earlier, provider, model = comparison.earlier, prompt.provider, prompt.target.model
    credit = 0.0
    if comparison.repeated >= earlier.tokens - 1:
        credit, earlier.unread_usd = earlier.unread_usd, 0.0
    if not prompt.continues and repeated >= model.minimum:
        tail = min(usage.all_written, max(0, usage.prompt - repeated - usage.plain))
        premium = (write_price(model, provider, prompt.ttl) - model.input) * (provider.batch if batch else 1)
        prompt.unread_usd = tail * premium / 1e6
    return prompt.unread_usd - credit
