"""Turns tokens into dollars."""

from collections.abc import Iterable
from typing import NamedTuple

from cachelint.cost.cache import Usage
from cachelint.knowledge.targets import Model, Provider

ASSUMED_STORAGE_RATE = 1.0
DEFAULT_STORAGE_SECONDS = 3600.0


class Rate(NamedTuple):
    kind: str  # plain, read, written, output or token-hours
    usd_per_million: float


# Quantities are kept apart from prices, so that a finding can show its sum.
Bill = dict[Rate, float]


def bill_for(usage: Usage, model: Model, provider: Provider, *, batch: bool = False) -> Bill:
    scale = output_scale = provider.batch if batch else 1.0
    if model.long_prompt and usage.prompt > model.long_prompt.above:
        scale *= model.long_prompt.input
        output_scale *= model.long_prompt.output
    read = model.read if provider.read is None else model.input * provider.read
    bill = {
        Rate("plain", model.input * scale): usage.plain,
        Rate("read", read * scale): usage.read,
        Rate("output", model.output * output_scale): usage.output,
    }
    for ttl, tokens in usage.written.items():
        rate = Rate("written", write_price(model, provider, ttl) * scale)
        bill[rate] = bill.get(rate, 0) + tokens
    return bill


def write_price(model: Model, provider: Provider, ttl: str | None) -> float:
    ttl = provider.ttl_or_default(ttl)
    return model.write.get(ttl or "", model.input * provider.writes[ttl])


def storage_bill(tokens: float, seconds: float, model: Model) -> Bill:
    rate = ASSUMED_STORAGE_RATE if model.storage is None else model.storage
    return {Rate("token-hours", rate): tokens * seconds / 3600}


def creation_bill(tokens: float, seconds: float, model: Model, provider: Provider) -> Bill:
    """Making an explicit cache, and keeping it for that long."""
    return bill_for(Usage(tokens), model, provider) | storage_bill(tokens, seconds, model)


def combined(parts: Iterable[tuple[float, Bill]]) -> Bill:
    """The sum of several bills, each taken so many times."""
    total: Bill = {}
    for times, bill in parts:
        for rate, quantity in bill.items():
            total[rate] = total.get(rate, 0) + times * quantity
    return total


def dollars(bill: Bill) -> float:
    return sum(rate.usd_per_million * quantity for rate, quantity in bill.items()) / 1e6
