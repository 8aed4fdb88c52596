"""CL206: the provider rejects or ignores a cache option."""

from collections.abc import Iterator
from itertools import pairwise

from cachelint.checks.defects import Defect, error_if
from cachelint.model.places import Step
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Fault, Request


def check(request: Request) -> Iterator[Defect]:
    if not request.sent:
        return
    faults = [*request.faults, *([] if request.target.gateway else _of_provider(request)), *_of_lifetimes(request)]
    for fault in {fault.place: fault for fault in reversed(faults)}.values():
        spelled = fault.spelled_at or next((m.spelled_at for m in request.markers if m.place == fault.place), None)
        trace = (*([Step(spelled, "it is written here")] if spelled else []), Step(fault.place, "it is set here"))
        yield Defect(error_if(fault.rejected), fault.message, fault.place, trace, fault.advice, Repair(Remedy.ACCEPT))


def _of_provider(request: Request) -> Iterator[Fault]:
    provider = request.target.provider
    foreign = [marker for marker in request.certain_markers if marker.field not in provider.marker_fields]
    # A marker under a test may be meant for another provider, and compatible servers pass over what they do not know.
    if foreign and provider.known and not request.target.assumed and not foreign[0].conditional:
        advice = (
            f"Use `{provider.marker_fields[0]}`."
            if provider.marker_fields
            else "Remove it: this provider caches by itself."
        )
        yield Fault(foreign[0].place, f"{provider.title} has no `{foreign[0].field}` here", advice, rejected=False)
    if request.retention and provider.ttl_per_request and request.retention not in provider.ttls:
        message = f'{request.target.model.id} does not offer the lifetime "{request.retention}"'
        if not request.target.assumed:
            yield Fault(request.retention_place or request.place, message, f"Use {_offered(request)}.", rejected=False)


def _of_lifetimes(request: Request) -> Iterator[Fault]:
    provider = request.target.provider
    markers = [marker for marker in request.certain_markers if marker.field in provider.marker_fields]
    if not provider.needs_markers or (request.target.gateway and request.api != "anthropic.messages"):
        return
    for marker in markers:
        if marker.ttl is not None and marker.ttl not in provider.ttls:
            message = f'{provider.title} does not offer the TTL "{marker.ttl}"'
            yield Fault(marker.place, message, f"Use {_offered(request)}.", "ttls" not in provider.unverified)
    known = [marker for marker in markers if marker.ttl_known and (marker.ttl is None or marker.ttl in provider.ttls)]
    for ahead, behind in pairwise(known):
        short, long = (provider.ttl_or_default(marker.ttl) or "" for marker in (ahead, behind))
        if provider.ttls.get(short, 0) < provider.ttls.get(long, 0):
            message = f"a {long} marker follows a {short} one, in the order tools, system, messages"
            yield Fault(behind.place, message, f"Give the earlier marker {long} too, or this one {short}.")
            return


def _offered(request: Request) -> str:
    return " or ".join(f'"{ttl}"' for ttl in request.target.provider.ttls)
