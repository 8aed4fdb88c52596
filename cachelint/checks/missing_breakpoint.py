"""CL203: nothing turns caching on, where the provider needs that."""

from collections.abc import Iterator
from itertools import takewhile

from cachelint.checks.defects import Defect, after_steadying, body_steps, error_if, model_assumption
from cachelint.cost.tokens import known_tokens
from cachelint.model.cadence import Cadence
from cachelint.model.findings import Edit, EditKind, Severity
from cachelint.model.repairs import Remedy, Repair
from cachelint.model.request import Request
from cachelint.project.sources import is_python

FEW_MESSAGES = 10


def check(request: Request) -> Iterator[Defect]:
    provider = request.target.provider
    if not request.sent or request.markers or request.markers_unknown or request.faults or request.dropped:
        return
    if not provider.hits_end_at_breakpoints or (request.gap_seconds or 0) > max(provider.ttls.values(), default=0):
        return
    reusable = request.pieces[: request.first_breaker]
    # What cannot be read in the newest message is most likely this call's own data.
    tokens = known_tokens(request, list(takewhile(lambda piece: piece.text is not None or not piece.newest, reusable)))
    is_long = tokens >= request.target.model.minimum
    is_conversation = request.is_conversation and (request.has_tools or not request.sums_up)
    is_one_off = not request.repeats and not request.function and is_python(request.place.path)
    if is_one_off or not (is_long or (is_conversation and not _slides_at_once(request))):
        return
    what = "a growing conversation" if is_conversation else f"a fixed prefix of about {tokens:,} tokens"
    if provider.needs_markers or request.explicit_mode:
        message = f"{what} is sent to {provider.title} with no breakpoint, so none of it is cached"
        severity = error_if(request.repeats and is_long and not provider.best_effort)
    elif not request.is_conversation and not request.target.assumed and _has_new_tail(request):
        message = f"{what} has no breakpoint, and {provider.title} writes only at the new message behind it"
        severity = Severity.WARNING
    else:
        return
    edit = Edit(EditKind.ADD_BREAKPOINT, request.place, "conversation" if is_conversation else "system")
    is_direct = request.api == "anthropic.messages" and not provider.best_effort and not request.spoils_its_turns
    advice = request.how_to_mark or _advice(request, is_conversation)
    yield Defect(
        severity,
        message,
        request.place,
        body_steps(request),
        after_steadying(request, advice),
        Repair(Remedy.MARK),
        model_assumption(request) or _choice_assumption(request),
        edit if is_direct and (request.is_spelled_out or not is_conversation) else None,
    )


def _slides_at_once(request: Request) -> bool:
    """Whether so few messages are kept, with no tool loop behind them, that a marker would be written and not read."""
    windows = [cause.keeps for piece in request.pieces for cause in piece.causes if cause.keeps]
    return not request.has_tools and any(keeps <= FEW_MESSAGES for keeps in windows)


def _choice_assumption(request: Request) -> tuple[str, ...]:
    is_one_of_several = request.has_other_providers and request.target.provider.needs_markers
    return (f"of the models that the code can pick, {request.target.model.id} is in use",) if is_one_of_several else ()


def _has_new_tail(request: Request) -> bool:
    return any(piece.newest and piece.cadence == Cadence.CALL for piece in request.pieces)


def _advice(request: Request, is_conversation: bool) -> str:
    field = request.target.provider.marker_fields[0] if request.target.provider.marker_fields else "cache_control"
    if field == "prompt_cache_breakpoint":
        return 'Put `"prompt_cache_breakpoint": {"mode": "explicit"}` on the last fixed part, and use explicit mode.'
    where = "the system prompt and the newest message" if is_conversation else "the fixed text"
    if request.api == "bedrock.converse":
        return f'Add `{{"cachePoint": {{"type": "default"}}}}` after {where}.'
    if is_conversation and request.api == "anthropic.messages" and not request.target.provider.best_effort:
        return 'Pass `cache_control={"type": "ephemeral"}` with the request, which marks the newest message.'
    return f'Put `"cache_control": {{"type": "ephemeral"}}` on the last block of {where}.'
