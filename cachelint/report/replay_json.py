"""The result of `replay` as JSON, written call by call so that no log is too long for it."""

import json
from collections.abc import Iterable, Iterator

from cachelint.engine.replay import Call, Miss
from cachelint.engine.replay_summary import Summary, Tally
from cachelint.knowledge.price_date import price_date, prices_are_stale
from cachelint.report.replay_misses import explained, shown
from cachelint.report.safety import clean, sentence


def render(calls: Iterable[Call], summary: Summary) -> Iterator[str]:
    """`summary` is complete once `calls` has been consumed."""
    yield '{\n  "calls": ['
    for index, call in enumerate(calls):
        yield f"{',' if index else ''}\n    {json.dumps(_call(call))}"
    rest = {
        "summary": {**_tally(summary.total), "skipped": summary.skipped},
        "models": [
            {"model": clean(name), "assumed": name in summary.assumed_models, **_tally(tally)}
            for name, tally in summary.by_model.items()
        ],
        "traffic": summary.traffic(),
        "problems": [
            {"path": problem.path, "line": problem.line, "message": sentence(problem.message)}
            for problem in summary.problems
        ],
        "price_date": price_date(),
        "prices_stale": prices_are_stale(),
    }
    yield f"\n  ],{json.dumps(rest, indent=2).removeprefix('{')}\n"


def _call(call: Call) -> dict[str, object]:
    usage = call.usage
    return {
        "path": call.path,
        "line": call.line,
        "model": clean(call.target.model.id),
        "prompt_tokens": round(usage.prompt),
        "read_tokens": round(usage.read),
        "written_tokens": round(usage.read + usage.all_written) - round(usage.read),
        "output_tokens": round(usage.output),
        "source": "billed" if call.billed else "estimated",
        "usd": round(call.usd, 9),
        "uncached_usd": round(call.uncached_usd, 9),
        "markers_billed": call.markers_billed,
        "miss": call.miss and _miss(call, call.miss),
    }


def _miss(call: Call, miss: Miss) -> dict[str, object]:
    difference = None
    if found := miss.difference:
        before, after = shown(found)
        where = {"section": found.section, "piece": clean(found.piece), "byte": found.offset}
        difference = {**where, "kind": found.kind, "before": before.text, "after": after.text}
    return {
        "reason": miss.reason,
        "message": explained(call, miss),
        "compared_with": {"path": miss.earlier[0], "line": miss.earlier[1]},
        "lost_tokens": round(miss.lost_tokens),
        "wasted_usd": round(miss.wasted_usd, 9),
        "difference": difference,
    }


def _tally(tally: Tally) -> dict[str, object]:
    return {
        "calls": tally.calls,
        "billed_calls": tally.billed_calls,
        "request_hit_rate": round(tally.request_hit_rate, 4),
        "token_hit_rate": round(tally.token_hit_rate, 4),
        "read_to_write": tally.read_to_write and round(tally.read_to_write, 2),
        "prompt_tokens": round(tally.prompt_tokens),
        "read_tokens": round(tally.read_tokens),
        "written_tokens": round(tally.written_tokens),
        "usd": round(tally.usd, 9),
        "uncached_usd": round(tally.uncached_usd, 9),
        "saved_usd": round(tally.saved_usd, 9),
        "wasted_usd": round(tally.wasted_usd, 9),
        "unread_writes_usd": round(max(0.0, tally.unread_usd), 9),
        "calls_with_unbilled_markers": tally.unbilled_marked_calls,
    }
