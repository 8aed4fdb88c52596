"""CL402: an explicit cache costs more to keep than it saves."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect
from cachelint.cost.traffic import format_duration
from cachelint.model.findings import Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request

_DAY = 86_400


def check(request: Request) -> Iterator[Defect]:
    storage = request.storage
    if storage is None or request.faults:
        return
    if not storage.used:
        message, advice = (
            "the cache is paid for, but no request names it",
            "Pass its name as `cached_content`, or do not make it.",
        )
    elif storage.single_use:
        message, advice = "the cache is made anew for each request, and read once", "Make it once, and reuse its name."
    elif (storage.ttl_seconds or 0) >= _DAY and not storage.deleted:
        message = (
            f"the cache is billed for {format_duration(storage.ttl_seconds or 0)} of storage, and nothing deletes it"
        )
        advice = "Delete it when the work is done, or give it a shorter `ttl`."
    else:
        return
    yield Defect(Severity.WARNING, message, request.place, (), advice, Repair(Remedy.REUSE_STORAGE))
