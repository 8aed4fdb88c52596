"""Adds up findings so that a lost token counts once. A cached run loads this module, so it stays light."""

from collections.abc import Iterable
from typing import NamedTuple

from cachelint.model.findings import Finding, Waste
from cachelint.model.places import Place


class Total(NamedTuple):
    usd_per_1k_calls: float  # with 1,000 calls of each request
    usd_per_month: float | None  # of the requests whose traffic is configured; None when there is none


def total(findings: Iterable[Finding]) -> Total:
    by_send: dict[Place, list[Waste]] = {}
    for finding in findings:
        by_send.setdefault(finding.send, []).append(finding.waste)
    per_1k = 0.0
    monthly: list[float] = []
    for wastes in by_send.values():
        summed = sum(waste.usd_per_1k_calls for waste in wastes)
        capped = min(summed, max(max(waste.request_usd_per_1k_calls, waste.usd_per_1k_calls) for waste in wastes))
        per_1k += capped
        share = capped / summed if summed else 0.0
        monthly += [waste.usd_per_month * share for waste in wastes if waste.usd_per_month is not None]
    return Total(per_1k, sum(monthly) if monthly else None)
