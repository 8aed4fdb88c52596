"""Compares rules/models.json with the genai-prices package, and prints the differences.

Exit status: 0 when every price that both know agrees, 1 otherwise.
"""

import math
import sys
from collections.abc import Iterator
from datetime import UTC, datetime

from genai_prices import Usage, calc_price

from cachelint.cost import cache
from cachelint.cost.prices import bill_for, dollars
from cachelint.knowledge.models import listed_ids
from cachelint.knowledge.price_date import price_date
from cachelint.knowledge.targets import Target, resolve_target

SELLERS = {"gemini": "google", "zhipu": "zai", "xai": "x-ai", "moonshot": "moonshotai", "nova": "aws"}
SPELLINGS = {
    "claude-haiku-3-5": "claude-3-5-haiku",
    "claude-sonnet-3-7": "claude-3-7-sonnet",
    "gemini-3-flash": "gemini-3-flash-preview",
    "gemini-3-pro": "gemini-3-pro-preview",
    "gemini-3.1-pro": "gemini-3.1-pro-preview",
    "nova-pro": "amazon.nova-pro-v1:0",
}
TOKENS = 1000
PEAK_HOUR = 2  # UTC; the table holds DeepSeek's peak prices


def probes(target: Target) -> Iterator[tuple[str, cache.Usage, Usage]]:
    """The same usage as each side spells it. In genai-prices, input includes reads and writes."""
    yield "input", cache.Usage(TOKENS), Usage(input_tokens=TOKENS)
    yield "read", cache.Usage(0, TOKENS), Usage(input_tokens=TOKENS, cache_read_tokens=TOKENS)
    yield "output", cache.Usage(0, output=TOKENS), Usage(output_tokens=TOKENS)
    if target.provider.write_premium:
        yield "write", cache.Usage(0, 0, {None: TOKENS}), Usage(input_tokens=TOKENS, cache_write_tokens=TOKENS)
    if "1h" in target.provider.ttls:
        theirs = Usage(input_tokens=TOKENS, cache_write_tokens=TOKENS, cache_write_1h_tokens=TOKENS)
        yield "1h write", cache.Usage(0, 0, {"1h": TOKENS}), theirs
    long = 300 * TOKENS
    yield "long input", cache.Usage(long), Usage(input_tokens=long)


def differences(target: Target, when: datetime) -> Iterator[str]:
    """Raises LookupError when genai-prices does not list the model."""
    model, provider = target.model, target.provider
    seller = SELLERS.get(provider.id, provider.id.partition("-")[0])
    for name, usage, their_usage in probes(target):
        spelling = SPELLINGS.get(model.id, model.id)
        quote = calc_price(their_usage, spelling, provider_id=seller, genai_request_timestamp=when)
        millions = (usage.prompt + usage.output) / 1e6
        ours, theirs = dollars(bill_for(usage, model, provider)) / millions, float(quote.total_price) / millions
        if not math.isclose(ours, theirs, rel_tol=0.005):
            yield f"{model.id}: {name} is {ours:g} here and {theirs:g} in genai-prices"


def main() -> int:
    when = datetime.now(UTC).replace(hour=PEAK_HOUR)
    found: list[str] = []
    missing = []
    for model_id in listed_ids():
        try:
            found += differences(resolve_target(model_id, "unknown"), when)
        except LookupError:
            missing.append(model_id)
    for line in found:
        print(line)
    if missing:
        print(f"Not in genai-prices: {', '.join(missing)}")
    print(f"{len(listed_ids()) - len(missing)} models of the {price_date()} table compared; differences: {len(found)}")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
