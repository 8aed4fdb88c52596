"""Prices a finding: the cost of a request as written, minus its cost once repaired."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

from cachelint.cost.assumptions import FAN_OUT, Ledger, Rhythm, rhythm_of
from cachelint.cost.layout import Layout
from cachelint.cost.prices import (
    ASSUMED_STORAGE_RATE,
    DEFAULT_STORAGE_SECONDS,
    Bill,
    combined,
    creation_bill,
    dollars,
    storage_bill,
)
from cachelint.cost.repairing import hopefully_marked, repaired, without_other_breakers
from cachelint.cost.sizing import Blamed, layout_of
from cachelint.cost.steady import Outcome, average_call
from cachelint.cost.traffic import Traffic, format_duration
from cachelint.model.findings import Waste
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request, Storage

DAYS_PER_MONTH = 30
MAX_PRICED_APART = 20  # findings of one request, since each price is a pass over the whole prompt

# These turn caching on. Until then a breaker costs nothing, so its price does not take them for granted.
_SWITCHES = (Remedy.MARK, Remedy.GROW)


class _Saving(NamedTuple):
    """What a repair saves on an average call."""

    bill: Bill
    tokens: float

    @property
    def usd_per_1k_calls(self) -> float:
        return max(0.0, round(dollars(self.bill) * 1000, 6))


def prices(request: Request, repairs: Sequence[Repair], traffic: Traffic) -> dict[Repair, Waste]:
    """Where two findings spoil the same text each gets the full price, and `totals` counts it once."""
    groups: dict[Hashable, list[Repair]] = {}
    for repair in dict.fromkeys(repairs):
        groups.setdefault(repair if len(repairs) <= MAX_PRICED_APART else _kind(repair), []).append(repair)
    found: dict[Repair, Waste] = {}
    for group in groups.values():
        others = [repair for other in groups.values() if other is not group for repair in other]
        found |= dict.fromkeys(group, _price(request, group, others, traffic))
    return found


def _kind(repair: Repair) -> Hashable:
    return repair.remedy, repair.ttl, repair.cause and (repair.cause.change, repair.cause.cadence)


def _price(request: Request, repairs: list[Repair], others: list[Repair], traffic: Traffic) -> Waste:
    if request.target.unbilled and not request.target.model.negotiated:
        return _unbilled(request, traffic)
    ledger = Ledger()
    _note_model(request, traffic, ledger)
    if len(repairs) > 1:
        ledger.note("like findings priced as one", f"{len(repairs):,}", "read")
    layout = _as_written(request, repairs + others, traffic, ledger)
    rhythm = rhythm_of(request, {span.cadence for span in layout.spans}, traffic, ledger)
    if repairs[0].remedy is Remedy.REUSE_STORAGE and request.storage:
        own = whole = _storage_saving(request.storage, layout, rhythm, ledger)
    else:
        fan_out = ledger.figure("requests started at once", traffic.fan_out, FAN_OUT) if layout.cold_share else 1
        own, whole = _savings(layout, repairs, others, rhythm, fan_out)
        if not own.usd_per_1k_calls and (calmer := without_other_breakers(layout, repairs + others)) != layout:
            ledger.note("other text that may change", "steady", "assumed")
            own, whole = _savings(calmer, repairs, others, rhythm, fan_out)

    usd = own.usd_per_1k_calls
    monthly = None
    if traffic.calls_per_day is not None:
        monthly = round(usd * ledger.figure("calls per day", traffic.calls_per_day, 0) * DAYS_PER_MONTH / 1000, 6)
    return Waste(
        tokens=round(own.tokens) if usd else 0,
        model=layout.model.id,
        usd_per_1k_calls=usd,
        usd_per_month=monthly,
        working=_working(own.bill) if usd else _why_nothing(layout, repairs, rhythm),
        inputs=tuple(ledger.inputs.values()),
        request_usd_per_1k_calls=max(usd, whole.usd_per_1k_calls),
    )


def _unbilled(request: Request, traffic: Traffic) -> Waste:
    return Waste(
        tokens=0,
        model=request.model_id or "a local model",
        usd_per_1k_calls=0.0,
        usd_per_month=None if traffic.calls_per_day is None else 0.0,
        working="nothing: this host does not charge by the token, so a miss costs only time",
        inputs=(),
        request_usd_per_1k_calls=0.0,
    )


def _note_model(request: Request, traffic: Traffic, ledger: Ledger) -> None:
    model = request.target.model
    configured = traffic.model is not None and request.model_id in (None, traffic.model)
    ledger.note("model", model.id, "assumed" if request.target.assumed else "configured" if configured else "read")
    if model.negotiated:
        ledger.note("prices", "negotiated", "configured")
    if not model.minimum_known:
        ledger.note("minimum tokens", f"{model.minimum:,}", "assumed")


def _as_written(request: Request, repairs: Sequence[Repair], traffic: Traffic, ledger: Ledger) -> Layout:
    layout = layout_of(request, traffic, ledger, Blamed(repair.cause for repair in repairs))
    remedies = {repair.remedy for repair in repairs}
    if (request.markers_unknown or not request.sent) and not request.markers:
        ledger.note("breakpoints", "well placed", "assumed")
        layout = hopefully_marked(layout)
    if Remedy.ACCEPT in remedies:
        only_ignored = (request.faults or request.dropped) and not any(fault.rejected for fault in request.faults)
        layout = layout._replace(rejected=not only_ignored)
    if Remedy.WARM in remedies:
        ledger.note("cache before each fan-out", "cold", "assumed")
        layout = layout._replace(cold_share=1.0)
    return layout


def _savings(
    layout: Layout, own: list[Repair], others: list[Repair], rhythm: Rhythm, fan_out: float
) -> tuple[_Saving, _Saving]:
    """What a finding's own repairs save, and what all of them save together."""

    def cost(applied: Sequence[Repair]) -> Outcome:
        return average_call(repaired(layout, applied, rhythm.gap, fan_out), rhythm)

    as_written = cost(())
    alone = _difference(as_written, cost(own))
    if not others:
        return alone, alone
    whole = _difference(as_written, cost(own + others))
    hiding = [repair for repair in others if repair.remedy not in _SWITCHES]
    if not hiding:
        return alone, whole
    # Another breaker may hide this one, so it is also priced as the last to be repaired.
    last = _difference(cost(hiding), cost(own + hiding))
    last = min(last, whole, key=lambda saving: saving.usd_per_1k_calls)
    return max(alone, last, key=lambda saving: saving.usd_per_1k_calls), whole


def _difference(before: Outcome, after: Outcome) -> _Saving:
    regained = [read - before.reads.get(changed, min(before.reads.values())) for changed, read in after.reads.items()]
    tokens = max(regained) if max(regained) >= 1 else (before.written - after.written or before.written)
    return _Saving(combined([(1, before.bill), (-1, after.bill)]), tokens)


def _storage_saving(storage: Storage, layout: Layout, rhythm: Rhythm, ledger: Ledger) -> _Saving:
    model, tokens = layout.model, sum(span.tokens for span in layout.spans)
    kept = storage.ttl_seconds or DEFAULT_STORAGE_SECONDS
    if storage.deleted:
        kept = min(kept, rhythm.gap)
    ledger.note("cache kept", format_duration(kept), "read" if kept == storage.ttl_seconds else "assumed")
    if model.storage is None:
        ledger.note("storage per million token-hours", f"${ASSUMED_STORAGE_RATE:.2f}", "assumed")
    made = creation_bill(tokens, kept, model, layout.provider)
    if storage.single_use:
        shared = storage_bill(tokens, rhythm.gap if storage.used else 0, model)
        return _Saving(combined([(1, made), (-1, shared)]), tokens)
    surplus = storage_bill(tokens, max(0, kept - DEFAULT_STORAGE_SECONDS), model) if storage.used else made
    return _Saving(combined([(rhythm.start_share, surplus)]), tokens)


def _working(bill: Bill) -> str:
    terms = sorted(((quantity, rate) for rate, quantity in bill.items() if abs(quantity) > 1e-6), reverse=True)
    text = " ".join(
        f"{'+' if quantity > 0 else '-'} {_quantity(abs(quantity))} {rate.kind} x ${_rate(rate.usd_per_million)}"
        for quantity, rate in terms
    )
    return f"({text.removeprefix('+ ')}) per million tokens x 1,000 calls"


def _quantity(quantity: float) -> str:
    return f"{quantity:,.0f}" if quantity >= 10 else f"{quantity:.2g}"


def _rate(usd: float) -> str:
    return f"{usd:.2f}" if abs(usd - round(usd, 2)) < 1e-9 else f"{usd:.4g}"


def _why_nothing(layout: Layout, repairs: Sequence[Repair], rhythm: Rhythm) -> str:
    provider = layout.provider
    turns = min(rhythm.turns, rhythm.kept_turns)
    if sum(span.tokens * (turns if span.history else 1) for span in layout.spans) < layout.model.minimum:
        return f"nothing yet: the prompt is below the {layout.model.minimum:,} tokens that can be cached"
    if provider.needs_markers and not layout.has_markers and repairs[0].remedy not in _SWITCHES:
        return "nothing yet: no marker turns caching on"
    if rhythm.gap >= max(provider.lifetimes.values()):
        return "nothing: the cache expires between calls anyway"
    return "the request costs the same once repaired"
