"""How old the price table is."""

import time

from cachelint.knowledge.data import load

STALE_AFTER_DAYS = 183


def price_date() -> str:
    """The day on which the price table was last checked, in ISO form."""
    date: str = load("models.json")["date"]
    return date


def prices_are_stale(now: float | None = None) -> bool:
    cutoff = (time.time() if now is None else now) - STALE_AFTER_DAYS * 86_400
    return price_date() < time.strftime("%Y-%m-%d", time.gmtime(cutoff))
