"""CL106: the field that partitions the cache is new on each call."""

from collections.abc import Iterator

from cachelint.checks.defects import Defect, error_if, of_cause
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request


def check(request: Request) -> Iterator[Defect]:
    for cause in request.cache_key[:1]:
        message = f"`{cause.label}` is new on every call, so no request finds what another cached"
        advice = "Use one key for a conversation, or for all requests that share a prefix, or leave it out."
        yield of_cause(cause, error_if(request.sent), message, advice, Repair(Remedy.STEADY, cause))
