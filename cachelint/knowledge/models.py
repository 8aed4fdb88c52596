"""Models, their minimums and their prices, from rules/models.json and the user's own tables."""

import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from cachelint.knowledge.data import load

Entry = Mapping[str, Any]
Overrides = Mapping[str, Entry]

ASSUMED_MINIMUM = 1024
_PRICE_KEYS = ("input", "read", "write", "output")


class LongPrompt(NamedTuple):
    """Above this many prompt tokens, every price of the request is multiplied."""

    above: int
    input: float
    output: float


class Model(NamedTuple):
    """Prices are USD per million tokens."""

    id: str
    provider: str
    minimum: int
    minimum_known: bool
    tokenizer: str
    input: float
    read: float
    output: float
    write: Mapping[str, float]  # by TTL, where it is not the provider's multiple of `input`
    storage: float | None  # per hour, of an explicit cache
    long_prompt: LongPrompt | None
    tool_prompt: int | None  # hidden tokens that come with any tool, where the tokenizer's figure does not fit
    traits: frozenset[str]
    unverified: frozenset[str]  # facts that must never alone make an error
    negotiated: bool  # the user gave a price

    def __hash__(self) -> int:
        return hash(self.id)


def canonical(model_id: str) -> str:
    """An id without its provider, region, date and version, and with dashes for dots."""
    name = model_id.strip().lower().rpartition("/")[2].partition("@")[0]
    name = re.sub(r"^[a-z_-]+:(?=[a-z_-]+[-.\d]|o\d)", "", name).partition(":")[0]
    name = re.sub(r"^([a-z-]+\.)?deepseek\.(?!deepseek)", "deepseek-", name)
    name = re.sub(r"^([a-z-]+\.)+(?=[a-z])", "", name)
    name = re.sub(r"[._ ]", "-", name)
    name = re.sub(r"(-(\d{8}|\d{4}-\d\d-\d\d|\d\d-\d\d(\d\d)?|00\d|v\d|latest|preview|exp)|\[1m\])+$", "", name)
    name = re.sub(r"^claude-(\d(?:-\d)?)-([a-z]+)", r"claude-\2-\1", name)
    return name.removesuffix("-0")


@cache
def _listed() -> Mapping[str, str]:
    return {canonical(model_id): model_id for model_id in load("models.json")["models"]}


def listed_ids() -> list[str]:
    return list(_listed().values())


@cache
def lowest_minimum(provider: str) -> int:
    """What a prefix must be under to be too short for whichever of a provider's models is used."""
    entries = load("models.json")["models"].values()
    minimums = (entry["minimum"] for entry in entries if entry["provider"] == provider and "minimum" in entry)
    return min(minimums, default=ASSUMED_MINIMUM)


def listed_entry(model_id: str) -> Entry:
    return {"id": model_id, **load("models.json")["models"][model_id]}


def stand_in(model_id: str, provider: str | None = None) -> Entry:
    """A listed model in the place of an unlisted one, which shares its mechanics but perhaps not its minimum."""
    entry = {key: value for key, value in listed_entry(model_id).items() if key not in ("minimum", "traits")}
    return {**entry, "assumed": True, "provider": provider or entry["provider"]}


def find_entry(model_id: str) -> Entry | None:
    """The table's entry for an id, or a stand-in from its family."""
    name = canonical(model_id)
    if name in _listed():
        return listed_entry(_listed()[name])
    for family in load("models.json")["families"]:
        if re.search(family["pattern"], name):
            return stand_in(family["like"], family.get("provider"))
    return None


def find_override(model_id: str, overrides: Overrides) -> Entry | None:
    if model_id in overrides or not overrides:
        return overrides.get(model_id)
    name = canonical(model_id)
    return next((entry for key, entry in overrides.items() if canonical(key) == name), None)


def overridden(entry: Entry, override: Entry) -> Entry:
    merged = {**entry, **override, "negotiated": any(key in override for key in _PRICE_KEYS)}
    if "input" in override and "read" not in override:
        merged["read"] = override["input"] * entry["read"] / entry["input"]
    if "minimum" in override:
        merged["unverified"] = [fact for fact in merged.get("unverified", ()) if fact != "minimum"]
    return merged


def model_from(entry: Entry) -> Model:
    unverified = frozenset(entry.get("unverified", ()))
    return Model(
        id=entry["id"],
        provider=entry["provider"],
        minimum=entry.get("minimum", ASSUMED_MINIMUM),
        minimum_known="minimum" in entry and "minimum" not in unverified,
        tokenizer=entry["tokenizer"],
        input=entry["input"],
        read=entry["read"],
        output=entry["output"],
        write=entry.get("write", {}),
        storage=entry.get("storage"),
        long_prompt=LongPrompt(**entry["long-prompt"]) if "long-prompt" in entry else None,
        tool_prompt=entry.get("tool-prompt"),
        traits=frozenset(entry.get("traits", ())),
        unverified=unverified,
        negotiated=entry.get("negotiated", False),
    )
