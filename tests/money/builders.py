"""Requests of exact sizes, built without any source code."""

from collections.abc import Mapping
from typing import Any

from cachelint.cost.traffic import Traffic
from cachelint.cost.waste import prices
from cachelint.knowledge.targets import resolve_target
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Waste
from cachelint.model.places import Place
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Cause, Marker, Piece, Request, Section

SEND = Place("app.py", 1, 1, 1, 9)
MARKER = Marker(SEND)
AUTOMATIC = Marker(SEND, automatic=True)


def cause(change: Change, cadence: Cadence = Cadence.CALL, line: int = 2) -> Cause:
    return Cause(change, cadence, Place("app.py", line, 1, line, 9), change.value)


CLOCK = cause(Change.CLOCK)


def system(tokens: int, *causes: Cause, marker: Marker | None = None) -> Piece:
    """A piece whose label gives its size, which `waste_of` then configures."""
    cadence = max((one.cadence for one in causes), default=Cadence.CONSTANT)
    return Piece(Section.SYSTEM, 0, None, cadence=cadence, causes=causes, marker=marker, label=str(tokens))


def history(*causes: Cause, marker: Marker | None = None) -> Piece:
    return Piece(Section.MESSAGES, 1, None, 0, "user", Cadence.CONVERSATION, causes, marker, history=True)


def question(tokens: int = 200, marker: Marker | None = None) -> Piece:
    return Piece(Section.MESSAGES, 2, None, 1, "user", Cadence.CALL, (), marker, newest=True, label=str(tokens))


def request(
    *pieces: Piece, model: str = "claude-sonnet-4-5", overrides: Mapping[str, Any] | None = None, **fields: Any
) -> Request:
    return Request(
        SEND, "unknown", resolve_target(model, "unknown", overrides=overrides or {}), pieces, model, **fields
    )


def waste_of(sent: Request, repair: Repair | Remedy, *others: Repair, **traffic: Any) -> Waste:
    repair = Repair(repair) if isinstance(repair, Remedy) else repair
    sizes = {piece.label: int(piece.label) for piece in sent.pieces if piece.label.isdecimal()}
    return prices(sent, [repair, *others], Traffic(sizes=sizes, **traffic))[repair]


def prose(words: int, topic: str = "refund") -> str:
    sentence = f"Check each {topic} against the order before you reply to the customer."
    return "\n".join([sentence] * (words // 12))
