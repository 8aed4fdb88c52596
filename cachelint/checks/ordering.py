"""What the two rules on order share."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, error_if, of_cause
from cachelint.checks.spoilage import causes_of, how_often, is_caching, is_prefix, spoiled_by
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Edit, EditKind, Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request, Section

_SOURCES = {
    Change.SET_ORDER: ("a set", "Sort it: `sorted(...)`."),
    Change.COMPLETION_ORDER: ("tasks as they finish", "Collect the results in a fixed order, or sort them."),
    Change.LISTING_ORDER: ("a directory listing", "Sort the listing."),
}
# The entries of `scandir` have no order, and a sorted `walk` can no longer be pruned.
_SORTABLE_LISTINGS = ("listdir(", "glob(", "iterdir(")


def unordered(request: Request, in_tools: bool, subject: str) -> Iterator[Defect]:
    for at, piece, cause in causes_of(request, _SOURCES):
        if (piece.section == Section.TOOLS) != in_tools:
            continue
        spoiled = spoiled_by(request, at, cause)
        if not (is_prefix(piece) or spoiled.matters(request)):
            continue
        if spoiled.is_sheltered and request.markers and not in_tools:
            continue
        source, advice = _SOURCES[cause.change]
        severity = error_if(cause.cadence == Cadence.CALL and is_caching(request) and spoiled.matters(request))
        message = (
            f"{subject} takes its order from {source}, `{cause.label}`, which can differ {how_often(cause.cadence)}"
        )
        defect = of_cause(cause, severity, message, advice, Repair(Remedy.STEADY, cause), at)
        if cause.change == Change.LISTING_ORDER:
            is_sortable = any(call in cause.label for call in _SORTABLE_LISTINGS)
            defect = defect._replace(
                severity=Severity.NOTE,
                message=f"{subject} takes its order from {source}, which differs between machines",
                edit=Edit(EditKind.SORT_STRINGS, cause.place) if is_sortable else None,
            )
        yield defect
