"""What a check reports, before it is priced."""

from typing import NamedTuple

from cachelint.model.findings import Edit, Severity
from cachelint.model.places import MAKES_BODY, Place, Step
from cachelint.model.repairs import Repair
from cachelint.model.request import Cause, Marker, Request


class Defect(NamedTuple):
    severity: Severity
    message: str
    place: Place
    trace: tuple[Step, ...]  # up to the calls that lead to the send
    advice: str
    repair: Repair
    assumptions: tuple[str, ...] = ()
    edit: Edit | None = None
    piece: int | None = None  # defects of one piece have one cause, and only one of them is reported


def of_cause(
    cause: Cause, severity: Severity, message: str, advice: str, repair: Repair, piece: int | None = None
) -> Defect:
    assumptions = (cause.assumption,) if cause.assumption else ()
    return Defect(severity, message, cause.place, cause.trace, advice, repair, assumptions, cause.edit, piece)


def error_if(is_sure: bool) -> Severity:
    """The engine lowers an error to a warning if it rests on any assumption."""
    return Severity.ERROR if is_sure else Severity.WARNING


def model_assumption(request: Request) -> tuple[str, ...]:
    return (f"the model is {request.target.model.id}, or caches as it does",) if request.target.assumed else ()


def marker_steps(request: Request) -> tuple[Step, ...]:
    steps: list[Step] = []
    for marker in request.markers:
        steps += [*marker.trace, Step(marker.place, _described(marker))]
    return tuple(dict.fromkeys(steps))


def _described(marker: Marker) -> str:
    if marker.quota:
        return f"a marker on up to {marker.quota} elements" if marker.quota > 1 else "a marker"
    return "a marker on each element" if marker.repeats else "the top-level marker" if marker.automatic else "a marker"


def body_steps(request: Request) -> tuple[Step, ...]:
    """Where the body is put together, if that is away from the send. Other sends may share it."""
    place = request.messages_place
    return (Step(place, MAKES_BODY),) if place and not request.place.holds(place) else ()


def after_steadying(request: Request, advice: str) -> str:
    """Advice to add a marker, with what must come first if it is to pay."""
    return f"First move what changes ahead of the conversation. {advice}" if request.spoils_its_turns else advice
