"""The result of `replay` for a terminal, and as Markdown."""

import json
from collections.abc import Iterator

from cachelint.engine.replay_summary import MissGroup, Summary, Tally
from cachelint.report.markup import plain
from cachelint.report.money import aligned, amount, counted, markdown_table, price_notes
from cachelint.report.replay_misses import explained, shown
from cachelint.report.safety import clean, sentence
from cachelint.report.terminal import Terminal, cells, join_lines, wrap

_SHOWN_GROUPS = 8
_SHOWN_PROBLEMS = 20


def render_text(summary: Summary, terminal: Terminal) -> str:
    heading, *rows = aligned(_table(summary), left=1)
    lines = [*wrap(_headline(summary), terminal.width), "", terminal.paint(heading, bold=True), *rows]
    for group in summary.misses[:_SHOWN_GROUPS]:
        title = wrap(_title(group), terminal.width)
        lines += ["", *(terminal.paint(line, "yellow", bold=True) for line in title)]
        lines += [f"  {line}" for line in _evidence(group)]
    for warning in _warnings(summary):
        lines += ["", *wrap(warning, terminal.width)]
    if settings := _settings(summary):
        lines += ["", "To price findings with this traffic, add to pyproject.toml:", "", *settings]
    if summary.skipped:
        lines += ["", *_skipped(summary)]
    return join_lines([*lines, "", *(line for note in _notes(summary) for line in wrap(note, terminal.width))])


def render_markdown(summary: Summary) -> str:
    lines = [plain(_headline(summary)), "", *markdown_table(_table(summary), left=1)]
    for group in summary.misses[:_SHOWN_GROUPS]:
        lines += ["", f"**{plain(_title(group))}**", "", *(f"    {line}" for line in _evidence(group))]
    for warning in _warnings(summary):
        lines += ["", plain(warning)]
    if settings := _settings(summary):
        lines += ["", "```toml", *settings, "```"]
    if summary.skipped:
        lines += ["", *(f"    {line}" for line in _skipped(summary))]
    return join_lines([*lines, "", plain(" ".join(_notes(summary)))])


def _headline(summary: Summary) -> str:
    total = summary.total
    sources = f"{total.billed_calls:,} billed, {total.calls - total.billed_calls:,} estimated"
    skipped = f"; {counted(summary.skipped, 'bad line')} skipped" if summary.skipped else ""
    saved = round(total.saved_usd, 9)
    effect = f"saved {amount(saved)}" if saved >= 0 else f"cost an extra {amount(-saved)}"
    return (
        f"{counted(total.calls, 'call')} ({sources}){skipped}. "
        f"Caching {effect}; {amount(total.wasted_usd)} is still wasted."
    )


def _table(summary: Summary) -> list[list[str]]:
    rows = [(clean(name) + "*" * (name in summary.assumed_models), tally) for name, tally in summary.by_model.items()]
    rows.sort(key=lambda row: -row[1].usd)
    rows += [("Total", summary.total)] if len(rows) > 1 else []
    heading = ["Model", "Calls", "Request hits", "Token hits", "Read:write", "Cost", "Saved", "Wasted"]
    return [heading, *([name, *_figures(tally)] for name, tally in rows)]


def _figures(tally: Tally) -> list[str]:
    ratio = "-" if tally.read_to_write is None else f"{tally.read_to_write:,.1f}"
    rates = f"{tally.request_hit_rate:.0%}", f"{tally.token_hit_rate:.0%}"
    return [f"{tally.calls:,}", *rates, ratio, *map(amount, (tally.usd, tally.saved_usd, tally.wasted_usd))]


def _title(group: MissGroup) -> str:
    misses = counted(group.count, "miss", "misses")
    return f"{misses}, {amount(group.wasted_usd)} wasted: {explained(group.call, group.first)}"


def _place(place: tuple[str, int | None]) -> str:
    return clean(place[0]) + ("" if place[1] is None else f":{place[1]}")


def _evidence(group: MissGroup) -> Iterator[str]:
    earlier, later = _place(group.first.earlier), _place(group.places[0])
    if found := group.first.difference:
        before, after = shown(found)
        width = max(cells(earlier), cells(later)) + 2
        for place, excerpt in ((earlier, before), (later, after)):
            yield place + " " * (width - cells(place)) + (excerpt.text or "(nothing)")
        yield " " * (width + cells(after.text[: after.at])) + f"^ {clean(found.piece)}, byte {found.offset:,}"
    else:
        yield f"{later} repeats {earlier}"
    if group.count > 1:
        more = group.count - len(group.places)
        others = (f"line {place[1]}" if place[0] == group.places[0][0] else _place(place) for place in group.places[1:])
        yield f"also {', '.join(others)}" + (f" and {more:,} more" if more else "")


def _warnings(summary: Summary) -> Iterator[str]:
    if rest := summary.misses[_SHOWN_GROUPS:]:
        misses = counted(sum(group.count for group in rest), "other miss", "other misses")
        yield f"{misses} wasted {amount(sum(group.wasted_usd for group in rest))}; --format json lists each."
    for name, tally in summary.by_model.items():
        if tally.unbilled_marked_calls:
            yield (
                f"Markers were sent but never billed on {tally.unbilled_marked_calls:,} of "
                f"{counted(tally.marked_calls, 'marked call')} to {clean(name)}. A gateway on the way may strip them."
            )
    if summary.total.unread_usd > 0.01 * summary.total.wasted_usd + 1e-6:
        yield f"{amount(summary.total.unread_usd)} of the waste went on writing text that no later call repeats."


def _settings(summary: Summary) -> list[str]:
    lines = [f"{key} = {json.dumps(value)}" for key, value in summary.traffic().items()]
    return ["[tool.cachelint.traffic]", *lines] if lines else []


def _skipped(summary: Summary) -> Iterator[str]:
    for problem in summary.problems[:_SHOWN_PROBLEMS]:
        yield f"Skipped {_place((problem.path, problem.line))}: {sentence(problem.message)}"
    if summary.skipped > _SHOWN_PROBLEMS:
        yield f"Skipped {summary.skipped - _SHOWN_PROBLEMS:,} more."


def _notes(summary: Summary) -> Iterator[str]:
    if summary.assumed_models:
        yield "* Stands in for a model that is unnamed or not in the price table."
    if summary.total.billed_calls < summary.total.calls:
        yield "Calls without usage have estimated tokens, and no output."
    yield from price_notes()
