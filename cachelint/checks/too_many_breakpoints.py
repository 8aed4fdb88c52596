"""CL201: a request can carry more markers than the provider accepts."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, marker_steps, model_assumption
from cachelint.model.findings import Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request


def is_over_limit(request: Request) -> bool:
    limit = request.target.provider.max_markers
    if not request.sent or limit is None:
        return False
    return request.most_markers > limit or any(marker.repeats for marker in request.certain_markers)


def check(request: Request) -> Iterator[Defect]:
    if not is_over_limit(request):
        return
    provider = request.target.provider
    endless = next((marker for marker in request.certain_markers if marker.repeats), None)
    count = "a marker on every element of a list with no bound" if endless else f"{request.most_markers} markers"
    message = f"the request carries {count}, and {provider.title} rejects more than {provider.max_markers}"
    advice = "Mark only the last element, and take old markers off first. A breakpoint covers all that is ahead of it."
    if not endless:
        advice = (
            "Keep the markers where the text starts to change more often. A breakpoint covers all that is ahead of it."
        )
    severity = Severity.WARNING if "max-markers" in provider.unverified else Severity.ERROR
    yield Defect(
        severity,
        message,
        endless.place if endless else request.place,
        marker_steps(request),
        advice,
        Repair(Remedy.ACCEPT),
        model_assumption(request) if request.target.gateway else (),
    )
