"""How each provider's cache works, from rules/providers.json."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from cachelint.knowledge.data import load

# Where a provider does not say how long an idle entry lives, the shortest lifetime that any of them offers.
IDLE_SECONDS = 300.0


class Provider(NamedTuple):
    id: str
    title: str
    known: bool  # False when neither model, URL nor SDK tells the provider
    needs_markers: bool
    best_effort: bool  # may cache without the markers that it asks for
    hits_end_at_breakpoints: bool
    marks_newest_itself: bool
    marker_fields: tuple[str, ...]
    max_markers: int | None  # only where the surplus is rejected
    ttls: Mapping[str, float]  # the longest that each lifetime a user can choose keeps an idle entry
    default_ttl: str | None
    ttl_per_request: bool  # a field of the request chooses it, rather than each marker
    write_premium: bool
    unverified: frozenset[str]  # facts that must never alone make an error
    default_model: str
    writes: Mapping[str | None, float]  # the price of a write by TTL, as a multiple of the input price
    lifetimes: Mapping[str | None, float]  # the idle time that can be counted on, by TTL
    read: float | None  # the price of a read as such a multiple, where the mode and not the model sets it
    step: int  # a hit is rounded down to a multiple of this
    lookback: int | None  # how many blocks back from a breakpoint an entry is found
    batch: float
    keyed_by: Mapping[str, Sequence[str]]  # request fields whose change loses a section and all behind it
    once_marked: str | None  # the mechanics that a marker switches to

    def __hash__(self) -> int:
        return hash(self.id)

    def ttl_or_default(self, ttl: str | None) -> str | None:
        return ttl if ttl in self.ttls else self.default_ttl


def _entry(provider_id: str) -> Mapping[str, Any]:
    entry: Mapping[str, Any] = load("providers.json")["providers"][provider_id]
    return {**_entry(entry["like"]), **entry} if "like" in entry else entry


@cache
def provider_named(provider_id: str) -> Provider:
    entry = _entry(provider_id)
    ttls = entry.get("ttls", {})
    default_ttl = entry.get("default-ttl")
    writes = {label: ttl["write"] for label, ttl in ttls.items()} or {None: 1.0}
    return Provider(
        id=provider_id,
        title=entry["title"],
        known=entry.get("known", True),
        needs_markers=entry.get("needs-markers", False),
        best_effort=entry.get("best-effort", False),
        hits_end_at_breakpoints=entry.get("hits-end-at-breakpoints", False),
        marks_newest_itself=entry.get("marks-newest-itself", False),
        marker_fields=tuple(entry.get("marker-fields", ())),
        max_markers=entry.get("max-markers"),
        ttls={label: ttl["seconds"] for label, ttl in ttls.items()},
        default_ttl=default_ttl,
        ttl_per_request=entry.get("ttl-per-request", False),
        write_premium=writes[default_ttl] > 1,
        unverified=frozenset(entry.get("unverified", ())),
        default_model=entry["default-model"],
        writes=writes,
        lifetimes={label: ttl.get("usual-seconds", ttl["seconds"]) for label, ttl in ttls.items()}
        or {None: entry.get("idle-seconds", IDLE_SECONDS)},
        read=entry.get("read"),
        step=entry.get("step", 1),
        lookback=entry.get("lookback"),
        batch=entry.get("batch", 1.0),
        keyed_by=entry.get("keyed-by", {}),
        once_marked=entry.get("once-marked"),
    )


def all_providers() -> list[Provider]:
    return [provider_named(provider_id) for provider_id in load("providers.json")["providers"]]
