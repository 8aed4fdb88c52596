"""Makes Requests of a body: one for each way that its branches can go."""

from dataclasses import replace
from itertools import compress
from typing import NamedTuple

from cachelint.evaluate.constants import is_none, literal, truth, usual, usual_text
from cachelint.evaluate.effort import Effort
from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import as_mapping, merged
from cachelint.evaluate.objects import Opaque
from cachelint.knowledge.models import Overrides
from cachelint.knowledge.sdks import body_keys
from cachelint.knowledge.targets import NO_OVERRIDES, Target, is_foreign, resolve_target
from cachelint.model.findings import Resolved
from cachelint.model.places import Place, Step
from cachelint.model.request import Fault, Marker, Piece, Request, Section, Storage
from cachelint.model.values import Choice, Const, Origin, Record, Tag, Unknown, Value
from cachelint.requests.cache_keys import key_causes
from cachelint.requests.layout import Draft, Layout
from cachelint.requests.pieces import Judge
from cachelint.requests.tails import is_sent_again, left_out_of_history
from cachelint.requests.timing import Timing
from cachelint.requests.variants import Picker

MAX_MODELS = 3
_CLOSE_IT = "declare it under `[[tool.cachelint.sources]]` if it changes"


class Submission(NamedTuple):
    """A request body in any wire format, and what is known of where it goes."""

    body: Record
    api: str
    place: Place
    host: str | None = None
    base_url: str | None = None
    sent: bool = True
    is_spelled_out: bool = False
    batch: bool = False
    repeats: bool = False
    trims_markers: bool = False  # a framework keeps their number within the limit
    markers_unknown: bool = False
    how_to_mark: str = ""
    faults: tuple[Fault, ...] = ()
    storage: Storage | None = None
    assumptions: tuple[str, ...] = ()
    run: tuple[Step, ...] = ()  # of an agent, whose `place` is its constructor


def left_to_callers(anchor: Site) -> Submission:
    """No request yet, though a longer route may show one."""
    *_, top = anchor.frame.outwards()
    symbol = Origin(None, anchor.place, anchor.label, top)
    return Submission(Record({}, rest=(Unknown((symbol,)),)), "", anchor.place, sent=False)


class Assembled(NamedTuple):
    requests: list[Request]
    symbols: list[Origin]  # the unbound parameters that the reusable part depends on
    is_open: bool  # part of the structure is unknown, and may hold markers


def assemble(
    submission: Submission, timing: Timing, overrides: Overrides = NO_OVERRIDES, default_model: str | None = None
) -> Assembled:
    body = submission.body
    for key in body_keys("nested"):
        if (inner := body.get(key)) is not None:
            body = merged(as_mapping(inner), body)
    model = next((found for key in body_keys("model") if (found := body.get(key))), None)
    names = _model_names(model, submission)
    candidates: list[str | None] = [*names] if names else [default_model]
    resolved = [
        (name, resolve_target(name, submission.api, submission.base_url, host=submission.host, overrides=overrides))
        for name in reversed(candidates)
    ]
    targets = {target.model.id + target.provider.id: (name, target) for name, target in resolved}
    # Fixed text stays in the layout, since it is a prefix that goes uncached.
    is_last = all("instructions-last" in target.model.traits for _, target in targets.values())
    if is_last and literal(body.get("instructions")) is None:
        body = Record({**body.fields, "instructions": Const(None)}, body.place, body.places, body.rest)
    picker = Picker()
    requests: list[Request] = []
    symbols: list[Origin] = [] if names else list(getattr(model, "origins", ()))
    is_open = bool(body.rest)
    for _ in picker.variants():
        handles_turns = timing.handles_turns or _offers_tools(body)
        layout = Layout(
            picker,
            timing.send.evaluator.effort if timing.send else Effort(),
            handles_turns,
            any(target.gateway for _, target in targets.values()),
            submission.is_spelled_out,
        )
        layout.read(body)
        judge = Judge(layout.drafts, timing)
        is_open |= layout.is_open
        symbols += _symbols(layout.drafts, judge, body)
        first, *others = reversed(targets.values())
        request = _request(submission, body, layout, judge, model, *first)
        if request.markers and submission.sent and not any(one.provider.needs_markers for _, one in targets.values()):
            request = _as_its_markers_suggest(request, overrides)
        for one in (request, *(replace(request, model_id=name, target=target) for name, target in others)):
            is_for_any = _is_for_any_model(submission, one.target, model, one.model_id)
            requests.append(replace(one, markers_unknown=True) if is_for_any else one)
    # A marker that another branch delivers is left out on purpose here.
    delivered = {marker.place for one in requests for marker in map(_sure_marker, one.pieces) if marker}
    requests = [
        replace(one, dropped=()) if one.dropped and one.dropped[0].place in delivered else one for one in requests
    ]
    best = max(map(_coverage, requests))
    doubted = [replace(one, markers_unknown=True) if _coverage(one) < best else one for one in requests]
    return Assembled(
        doubted, [origin for origin in symbols if origin.change is None], is_open or not picker.is_complete
    )


def _offers_tools(body: Record) -> bool:
    """A tool that the model is made to call only gives the answer a shape."""
    choice = body.get("tool_choice")
    is_forced = isinstance(choice, Record) and not choice.fields.keys().isdisjoint(("name", "function"))
    return any(key in body.fields for key in body_keys("tools")) and not is_forced


def _model_names(model: Value | None, submission: Submission) -> list[str]:
    """A default that several adapters share may be another provider's model, which this one is never given."""
    names = [name for name in usual(model) if isinstance(name, str) and name]
    place = model.place if type(model) is Const else None
    is_spelled_here = place is not None and any(one.holds(place) for one in submission.body.places.values())
    is_own = (is_spelled_here or not is_foreign(name, submission.api, submission.base_url) for name in names)
    return list(compress(names, is_own))[:MAX_MODELS]


def _as_its_markers_suggest(request: Request, overrides: Overrides) -> Request:
    """With no model in sight, or only a default that has no use for them, markers show whom a request is for."""
    provider, field = request.target.provider, request.markers[0].field
    is_unnamed = request.model_id is None and not provider.known
    is_open = is_unnamed or (request.is_model_a_default and field not in provider.marker_fields)
    if not is_open or field != "cache_control":
        return request
    target = resolve_target(None, "anthropic.messages", host="gateway", overrides=overrides)
    return replace(request, model_id=None, target=target)


def _coverage(request: Request) -> int:
    """How far markers reach. A branch with fewer than another is taken to be for a provider that needs none."""
    marked = [at for at, piece in enumerate(request.pieces) if piece.marker]
    first_turn = request.first_turn
    return 0 if not marked else 1 if first_turn is None or marked[-1] < first_turn else 2


def _symbols(drafts: list[Draft], judge: Judge, body: Record) -> list[Origin]:
    # Where the newest message is all there is, as in a helper that takes a prompt, its start is the reusable part.
    is_all = len(drafts) == 1 and judge.timing.is_sent
    values = [
        one.value for one in drafts if one.value and (is_all or one.message != judge.turns.newest or one.within.run)
    ]
    keys = [body.get(key) for key in body_keys("cache-key")] if judge.timing.is_sent else []
    return [
        origin
        for value in (*values, *body.rest, *keys)
        if isinstance(value, Unknown)
        for origin in judge.timing.traced(value, 50)
    ]


def _request(
    submission: Submission,
    body: Record,
    layout: Layout,
    judge: Judge,
    model: Value | None,
    name: str | None,
    target: Target,
) -> Request:
    timing, pieces = judge.timing, judge.pieces()
    if submission.trims_markers:
        pieces = tuple(piece.with_marker_in_doubt() for piece in pieces)
    is_conversation = judge.turns.first_turn is not None
    keys = body_keys("settings") + (body_keys("settings-with-markers") if target.provider.needs_markers else ())
    settings = [model, *(body.get(key) for key in keys)] if is_conversation else []
    options = as_mapping(body.get("prompt_cache_options") or Const(None))
    lost = tuple(_lost(layout.drafts, body, name, submission.place))
    has_text = any(piece.text for piece in pieces)
    gap = timing.gap
    function = next((frame.function for frame in timing.frames if frame.function), None)
    return Request(
        place=submission.place,
        api=submission.api,
        target=target,
        pieces=pieces,
        model_id=name,
        is_model_a_default=target.gateway and literal(model) is None,
        function=function.scope.outline.qualified_name(function.statement) if function else "",
        sent=submission.sent,
        resolved=Resolved.NONE if not has_text and lost else Resolved.PARTIAL if lost else Resolved.FULL,
        lost=lost,
        route=(*timing.route, *submission.run),
        explicit_mode=literal(options.get("mode")) == "explicit",
        retention=usual_text(options.get("ttl") or body.get("prompt_cache_retention")),
        retention_place=body.places.get("prompt_cache_retention") or options.places.get("ttl"),
        markers_unknown=submission.markers_unknown or timing.is_wrapped_by_a_marker,
        may_have_more=bool(body.rest) or layout.has_unknown_messages,
        how_to_mark=submission.how_to_mark,
        messages_place=body.places.get("messages"),
        tools_place=body.places.get("tools"),
        is_spelled_out=submission.is_spelled_out,
        batch=submission.batch,
        repeats=submission.repeats or submission.batch or is_conversation or bool(timing.loops),
        sums_up=is_conversation and timing.serves_a_compaction,
        left_out=left_out_of_history(layout.drafts, timing),
        is_sent_again=not is_conversation and timing.send is not None and is_sent_again(pieces, timing.send),
        gap_seconds=gap and gap[0],
        gap_place=gap[1] if gap else None,
        fan_out=timing.fan_out,
        cache_key=tuple(key_causes(body, judge.turns, submission.place, target)),
        cache_key_place=body.places.get("prompt_cache_key"),
        settings=tuple(cause for value in settings for cause in judge.selections.of_setting(value)),
        dropped=_dropped(layout.drafts),
        faults=(*submission.faults, *layout.markers.faults, *_beside_a_cache(body)),
        one_offs=tuple(judge.one_offs),
        storage=submission.storage,
        assumptions=(*timing.assumptions, *submission.assumptions),
    )


def _is_for_any_model(submission: Submission, target: Target, model: Value | None, name: str | None) -> bool:
    """An adapter for any server of OpenAI's format, to which only a shared default gives a Claude model."""
    if not submission.api.startswith("openai") or literal(model) is not None:
        return False
    is_generic = target.gateway and not target.routed
    # A router names the maker ahead of the model. A bare id is for the maker's own adapter.
    is_bare = target.provider.needs_markers and not target.provider.best_effort and name is not None and "/" not in name
    return submission.host in ("gateway", None) and (is_generic or is_bare)


def _beside_a_cache(body: Record) -> list[Fault]:
    """A Gemini request that names a cache cannot also carry what belongs in the cache."""
    cache = next(filter(None, map(body.get, body_keys("stored-cache"))), None)
    if cache is None or isinstance(cache, Choice) or is_none(cache):
        return []
    keys = [key for key in ("system_instruction", "systemInstruction", "tools", "tool_config") if key in body.places]
    sure = [key for key in keys if truth(body.get(key) or Const(None))]
    return [
        Fault(
            body.places[key], f"`{key}` is sent beside `cached_content`", "Put it in the cache instead.", rejected=False
        )
        for key in sure[:1]
    ]


def _sure_marker(part: Draft | Piece) -> Marker | None:
    """One that some earlier turn may happen to carry makes up for nothing."""
    return part.marker if part.marker and (part.marker.certain or part.marker.quota or not part.history) else None


def _dropped(drafts: list[Draft]) -> tuple[Step, ...]:
    """Text that was taken out of a marked block, with no marker behind it now."""
    for at, draft in enumerate(drafts):
        if draft.unmarked and not any(one.marker for one in drafts[at:]):
            return _steps_of(draft.unmarked[0])
        if not draft.within.has(Tag.MARKED):
            continue
        taken = next(origin for origin in draft.within.origins if origin.tag == Tag.MARKED)
        is_kept = any(one.marker and one.marker.place == taken.place for one in drafts[:at])
        if not is_kept and not any(map(_sure_marker, drafts[at:])):
            return _steps_of(taken)
    return ()


def _steps_of(taken: Origin) -> tuple[Step, ...]:
    return (Step(taken.place, "the block is marked here"), *taken.via)


def _lost(drafts: list[Draft], body: Record, model: str | None, send: Place) -> list[Step]:
    steps = [] if model else [Step(send, "the model is not known; set `model` in the settings")]
    for part in body.rest[:1]:
        if isinstance(part, Unknown) and not any(draft.section == Section.MESSAGES for draft in drafts):
            steps.append(
                Step(
                    part.place or send,
                    f"`{part.label}` is not known; declare its caller under `[[tool.cachelint.wrappers]]`",
                )
            )
    for draft in drafts:
        value = draft.value
        if value is None or isinstance(value, Opaque):
            continue
        if value.lost or (draft.role is None and draft.within.run and not any(o.change for o in draft.within.origins)):
            advice = (
                _CLOSE_IT if value.lost else "declare the function that takes it under `[[tool.cachelint.wrappers]]`"
            )
            steps.append(Step(value.place or send, f"`{value.label}` could not be followed; {advice}"))
    return list(dict.fromkeys(steps))[:5]
