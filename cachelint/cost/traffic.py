"""What the user says of traffic that the code does not show."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

_UNIT_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}


class Traffic(NamedTuple):
    """None stands for a figure that was not configured, and so is read from the code or assumed."""

    calls_per_day: float | None = None
    gap_seconds: float | None = None
    turns: int | None = None  # calls in one conversation
    window_turns: int | None = None  # earlier turns that a sliding window keeps
    workers: int | None = None
    calls_per_process: float | None = None
    fan_out: int | None = None  # requests that start at once
    turn_tokens: int | None = None  # what each turn adds to the history
    input_tokens: int | None = None  # a piece of unknown text that changes
    prefix_tokens: int | None = None  # the stable text of unknown size, all told
    model: str | None = None  # for requests whose model the code does not name
    sizes: Mapping[str, int] = frozendict()  # pieces of unknown text, by how the source spells them


def parse_duration(value: str | float) -> float:
    """Seconds, from a number of them or from text such as `30s`, `6m` or `1.5h`."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?(?:e[+-]\d+)?) ?(ms|[smhd]?)", str(value).strip())
    if match is None:
        raise ValueError(f"{value!r} is not a duration; write one such as 30s, 6m, 2h or 1d")
    return float(match[1]) * _UNIT_SECONDS[match[2]]


def format_duration(seconds: float) -> str:
    unit = next((unit for unit in "dhm" if seconds >= _UNIT_SECONDS[unit]), "s")
    return f"{round(seconds / _UNIT_SECONDS[unit], 2):g}{unit}"


def traffic_for(table: Mapping[str, Any], path: str, function: str) -> Traffic:
    """The project's figures, with those of each matching override laid over them in order."""
    merged = dict(table)
    for override in table.get("overrides", ()):
        if _applies(override, path, function):
            merged |= {**override, "sizes": {**merged.get("sizes", {}), **override.get("sizes", {})}}
    return Traffic(
        calls_per_day=merged.get("calls-per-day"),
        gap_seconds=parse_duration(merged["gap"]) if "gap" in merged else None,
        turns=merged.get("turns"),
        window_turns=merged.get("window-turns"),
        workers=merged.get("workers"),
        calls_per_process=merged.get("calls-per-process"),
        fan_out=merged.get("fan-out"),
        turn_tokens=merged.get("turn-tokens"),
        input_tokens=merged.get("input-tokens"),
        prefix_tokens=merged.get("prefix-tokens"),
        model=merged.get("model"),
        sizes=merged.get("sizes", {}),
    )


def _applies(override: Mapping[str, Any], path: str, function: str) -> bool:
    glob = override.get("path", "*").removeprefix("./").rstrip("/")
    name = override.get("function", "*")
    in_path = any(fnmatchcase(path, pattern) for pattern in (glob, f"{glob}/*", glob.replace("**/", "")))
    return in_path and (fnmatchcase(function, name) or fnmatchcase(function, f"*.{name}"))
