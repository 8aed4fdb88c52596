"""The result of `estimate`, as a table with bars, as Markdown or as JSON."""

import json
from collections.abc import Iterator, Mapping

from cachelint.cost.prices import ASSUMED_STORAGE_RATE
from cachelint.cost.scenario import AUTOMATIC, EXPLICIT, Row, Scenario, best_of
from cachelint.cost.traffic import format_duration
from cachelint.knowledge.price_date import price_date, prices_are_stale
from cachelint.report.markup import plain
from cachelint.report.money import aligned, amount, counted, markdown_table, price_notes
from cachelint.report.safety import clean
from cachelint.report.terminal import Terminal, cells, hanging, join_lines, wrap

Estimates = Mapping[str, list[Row]]  # by the model's id as the user gave it

_LONGEST_BAR = 24
_SHORTEST_BAR = 6


def render_text(scenario: Scenario, estimates: Estimates, terminal: Terminal) -> str:
    heading, *body = aligned(_table(estimates), left=2)
    rows = [row for rows in estimates.values() for row in rows]
    room = min(_LONGEST_BAR, terminal.width - cells(heading) - 2)
    dearest = max(max(row.cached_usd, row.uncached_usd) for row in rows)
    if room >= _SHORTEST_BAR and dearest:
        body = [f"{line}  {_bar(row, room / dearest, terminal)}" for line, row in zip(body, rows, strict=True)]
        body.append(terminal.paint("█ cost   ░ saved   ▒ extra".rjust(cells(heading) + 2 + room), dim=True))
    lines = [*wrap(_described(scenario), terminal.width), "", terminal.paint(heading, bold=True), *body, ""]
    for name, options in estimates.items():
        lines += hanging(f"{clean(name)}: ", _advice(scenario, options), terminal.width)
    lines += ["", *(line for note in _notes(estimates) for line in wrap(note, terminal.width))]
    return join_lines(lines)


def render_markdown(scenario: Scenario, estimates: Estimates) -> str:
    advice = [f"- **{plain(clean(name))}**: {plain(_advice(scenario, rows))}" for name, rows in estimates.items()]
    table = markdown_table(_table(estimates), left=2)
    return join_lines([_described(scenario), "", *table, "", *advice, "", plain(" ".join(_notes(estimates)))])


def render_json(scenario: Scenario, estimates: Estimates) -> str:
    document = {
        "scenario": scenario._asdict(),
        "rows": [_record(name, row, row is best_of(rows)) for name, rows in estimates.items() for row in rows],
        "recommendations": [
            {"model": name, "ttl": best.ttl if (best := best_of(rows)) else None, "text": _advice(scenario, rows)}
            for name, rows in estimates.items()
        ],
        "price_date": price_date(),
        "prices_stale": prices_are_stale(),
    }
    return json.dumps(document, indent=2) + "\n"


def _record(name: str, row: Row, recommended: bool) -> dict[str, object]:
    return {
        "model": name,
        "priced_as": row.target.model.id,
        "assumed": row.target.assumed,
        "ttl": row.ttl,
        "uncached_usd": row.uncached_usd,
        "cached_usd": row.cached_usd,
        "saved_usd": row.saved_usd,
        "saved_percent": round(100 * row.saved_share, 1),
        "break_even_calls": row.break_even_calls,
        "read_tokens": row.read_tokens,
        "written_tokens": row.written_tokens,
        "recommended": recommended,
    }


def _described(scenario: Scenario) -> str:
    runs = f", in runs of {scenario.steps:,} steps that each add {scenario.step_tokens:,} tokens"
    return (
        f"{counted(scenario.calls, 'call')}, {format_duration(scenario.interval)} apart"
        f"{runs if scenario.steps > 1 else ''}{', at batch prices' if scenario.batch else ''}: "
        f"{scenario.prefix_tokens:,} tokens of prefix, {scenario.input_tokens:,} of input, "
        f"{scenario.output_tokens:,} of output."
    )


def _table(estimates: Estimates) -> list[list[str]]:
    table = [["Model", "TTL", "Uncached", "Cached", "Saved", "Break-even"]]
    for name, rows in estimates.items():
        for row in rows:
            break_even = "never" if row.break_even_calls is None else counted(row.break_even_calls, "call")
            costs = amount(row.uncached_usd), amount(row.cached_usd)
            table.append([clean(name), row.ttl, *costs, f"{row.saved_share:.0%}", break_even])
    return table


def _bar(row: Row, cells_per_usd: float, terminal: Terminal) -> str:
    uncached, cached = (max(1, round(usd * cells_per_usd)) for usd in (row.uncached_usd, row.cached_usd))
    saved, extra = "░" * (uncached - cached), "▒" * (cached - uncached)
    return "█" * min(cached, uncached) + terminal.paint(saved, "green") + terminal.paint(extra, "red")


def _advice(scenario: Scenario, rows: list[Row]) -> str:
    best = best_of(rows)
    if best is None:
        return _why_not(scenario, rows)
    saving = f"which saves {amount(best.saved_usd)} ({best.saved_share:.0%})."
    provider = best.target.provider
    if best.ttl == EXPLICIT:
        return f"use an explicit cache, {saving}"
    if best.ttl == AUTOMATIC or (best.ttl == provider.default_ttl and not provider.hits_end_at_breakpoints):
        return f"rely on automatic caching, {saving}"
    return f"cache with the {best.ttl} TTL, {saving}"


def _why_not(scenario: Scenario, rows: list[Row]) -> str:
    if all(row.obstacle == "expiry" for row in rows if row.ttl != EXPLICIT):
        return f"do not cache: no entry outlasts a gap of {format_duration(scenario.interval)}."
    if any(row.obstacle == "minimum" for row in rows):
        return f"do not cache: the prefix is too short, as a hit needs {_least_hit(rows[0]):,} tokens."
    needed = min((row.break_even_calls for row in rows if row.break_even_calls), default=None)
    return (
        f"do not cache: it pays from {needed:,} calls on." if needed else "do not cache: it costs more than it saves."
    )


def _least_hit(row: Row) -> int:
    return max(row.target.model.minimum, row.target.provider.step)


def _notes(estimates: Estimates) -> Iterator[str]:
    for name, rows in estimates.items():
        target = rows[0].target
        if target.assumed:
            yield f"{clean(name)} is not in the price table, and is priced as {target.model.id}."
        if target.model.storage is None and any(row.ttl == EXPLICIT for row in rows):
            yield f"Storage for {clean(name)} is assumed to cost ${ASSUMED_STORAGE_RATE:.2f} a million token-hours."
    if any(row.ttl == AUTOMATIC for rows in estimates.values() for row in rows):
        yield "Automatic caching is best effort, and its lifetime is assumed."
    yield from price_notes()
