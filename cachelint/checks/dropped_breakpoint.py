"""CL207: blocks that the project marks lose their marker on the way to the provider."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, model_assumption
from cachelint.model.findings import Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    provider = request.target.provider
    if request.sent and request.dropped and provider.needs_markers:
        message = f"only the text of a marked block is passed on, so {provider.title} never sees its marker"
        advice = "Pass the blocks as a list, and copy `cache_control` when rebuilding one."
        place, repair = request.dropped[-1].place, Repair(Remedy.MARK)
        yield Defect(Severity.ERROR, message, place, request.dropped, advice, repair, model_assumption(request))
