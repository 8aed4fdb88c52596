"""Settles each figure that a price rests on, and records whether it was read, configured or assumed."""

from typing import NamedTuple

from cachelint.cost.traffic import Traffic, format_duration
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Input
from cachelint.model.request import Request

GAP_SECONDS = 30.0
TURNS = 10
WORKERS = 4
FAN_OUT = 10
DAY = 86_400


class Ledger:
    """The inputs that one price has drawn on."""

    def __init__(self) -> None:
        self.inputs: dict[str, Input] = {}

    def note(self, name: str, value: str, source: str) -> None:
        self.inputs[name] = Input(name, value, source)

    def figure(self, name: str, configured: float | None, assumed: float) -> float:
        value = assumed if configured is None else configured
        self.note(name, f"{value:,.0f}", "assumed" if configured is None else "configured")
        return value


class Rhythm(NamedTuple):
    """How calls follow one another. A figure that cannot matter to the request is neutral."""

    gap: float
    turns: int
    kept_turns: int  # how much history a window holds
    workers: float
    start_share: float  # of calls that are the first of their process
    slow_share: float  # of calls that are the first since a slow value changed


def rhythm_of(request: Request, cadences: set[Cadence], traffic: Traffic, ledger: Ledger) -> Rhythm:
    gap = _gap(request, traffic, ledger)
    calls_per_day = traffic.calls_per_day or DAY / gap
    turns = kept_turns = 1
    windows = [cause for piece in request.pieces for cause in piece.causes if cause.change is Change.WINDOW]
    if request.is_conversation or Cadence.CONVERSATION in cadences or any(window.grows for window in windows):
        turns = kept_turns = int(ledger.figure("calls per conversation", traffic.turns, TURNS))
    if windows:
        kept_turns = int(ledger.figure("turns in the window", traffic.window_turns, max(1, turns // 2)))
    workers, start_share, slow_share = 1.0, 0.0, 0.0
    if Cadence.PROCESS in cadences or (request.storage and not request.storage.single_use):
        workers = ledger.figure("workers", traffic.workers, WORKERS)
        start_share = 1 / ledger.figure("calls per process", traffic.calls_per_process, max(1, calls_per_day / workers))
    if Cadence.SLOW in cadences:
        ledger.note("a slow value changes", "once a day", "assumed")
        slow_share = 1 / max(1, ledger.figure("calls per day", traffic.calls_per_day, calls_per_day))
    return Rhythm(gap, turns, kept_turns, workers, start_share, slow_share)


def _gap(request: Request, traffic: Traffic, ledger: Ledger) -> float:
    if traffic.gap_seconds is not None:
        gap, source = traffic.gap_seconds, "configured"
    elif request.gap_seconds is not None:
        gap, source = request.gap_seconds, "read"
    else:
        # Calls come in bursts, so a low daily count does not show that the cache goes cold between them.
        gap, source = min(GAP_SECONDS, DAY / (traffic.calls_per_day or 1)), "assumed"
    ledger.note("gap between calls", format_duration(gap), source)
    return max(gap, 0.001)
