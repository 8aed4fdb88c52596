"""CL401: the lifetime of the cache does not suit the gap between calls."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, model_assumption
from cachelint.cost.traffic import format_duration
from cachelint.model.findings import Edit, EditKind, Severity
from cachelint.model.places import Step
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    provider, gap = request.target.provider, request.gap_seconds
    markers = [marker for marker in request.markers if marker.ttl_known]
    writes = markers or (provider.marks_newest_itself and not request.explicit_mode and not request.markers)
    if not request.sent or gap is None or not provider.write_premium or not writes:
        return
    chosen = [provider.ttl_or_default(marker.ttl or request.retention) for marker in markers]
    ttl = (
        max(chosen or [provider.ttl_or_default(request.retention)], key=lambda ttl: provider.ttls.get(ttl or "", 0))
        or ""
    )
    best = min(
        (label for label, seconds in provider.ttls.items() if seconds > gap),
        key=provider.ttls.__getitem__,
        default=None,
    )
    if best == ttl or ttl not in provider.ttls:
        return
    severity, message = (
        Severity.ERROR,
        f"calls are {format_duration(gap)} apart and the cache lasts {ttl}, so every call writes and none reads",
    )
    advice = (
        f'Use the TTL "{best}".'
        if best
        else "No lifetime is long enough: remove the markers, and save the write premium."
    )
    if provider.ttls[ttl] > gap:
        severity, message = (
            Severity.NOTE,
            f"calls are {format_duration(gap)} apart, so {best} would do and costs less to write than {ttl}",
        )
    elif not markers:
        severity = Severity.WARNING
    trace = (Step(request.gap_place, "the pause between calls"),) if request.gap_place else ()
    spelled = markers[0].spelled_at if len(markers) == 1 and best else None
    edit = Edit(EditKind.SET_TTL, spelled, best or "") if spelled else None
    place = markers[0].place if markers else request.place
    yield Defect(
        severity, message, place, trace, advice, Repair(Remedy.RETIME, ttl=best), model_assumption(request), edit
    )
