"""Whether a later request repeats the marked end of this one."""

from collections.abc import Iterator
from itertools import takewhile

from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.origins import MAX_ORIGINS, origins_of
from cachelint.model.cadence import Cadence, Change
from cachelint.model.request import Piece, Section
from cachelint.model.values import Origin, Record, Tag, Unknown
from cachelint.requests.layout import Draft
from cachelint.requests.roles import role_of
from cachelint.requests.schedules import called_name, calls_in
from cachelint.requests.timing import Timing
from cachelint.syntax.graph import NO_NODE, Op

_STEPS = 400


def left_out_of_history(drafts: list[Draft], timing: Timing) -> int | None:
    """The first part that is sent behind the history and not stored in it, if every marked turn ends behind that."""
    turns = [draft for draft in drafts if draft.history]
    marked = next((at for at, one in enumerate(drafts) if one.marker and one.section == Section.MESSAGES), None)
    if not turns or marked is None or drafts[marked].history:
        return None
    fresh = [
        (at, origin)
        for at, draft in enumerate(drafts[: marked + 1])
        if draft.value and draft.message > turns[-1].message
        for origin in timing.traced(draft.value, _STEPS)
        if (origin.change in (Change.CLOCK, Change.RANDOM) and not origin.assumption) or origin.tag == Tag.RETRIEVED
    ]
    kept = _stored_in(turns, timing) if fresh else None
    lost = (at for at, origin in fresh if kept is not None and _is_missing(origin, kept, timing))
    return next(lost, None)


def _stored_in(turns: list[Draft], timing: Timing) -> tuple[Origin, ...] | None:
    """What the earlier messages, but for the model's, are made of. None unless the code shows all of them."""
    kinds = [kind for draft in turns for kind in draft.kinds]
    asked = [kind for kind in kinds if kind and role_of(kind) != "assistant"]
    if not asked or not all(isinstance(kind, Record) and role_of(kind) and not kind.rest for kind in kinds):
        return None
    kept = timing.traced(Unknown(lambda: origins_of(*asked)), _STEPS)
    return kept if 0 < len(kept) < MAX_ORIGINS else None


def _is_missing(fresh: Origin, kept: tuple[Origin, ...], timing: Timing) -> bool:
    """A parameter in a stored message may hold whatever is made outside its function."""
    if not isinstance(fresh.moment, Frame) or timing.cadence(fresh)[0] != Cadence.CALL:
        return False
    makers = {frame.function for frame in fresh.moment.outwards()}
    given = (one.moment for one in kept if one.change is None and one.tag != Tag.REPLY)
    if any(isinstance(frame, Frame) and frame.function not in makers for frame in given):
        return False
    return not any(one.place == fresh.place and one.tag == fresh.tag for one in kept)


def is_sent_again(pieces: tuple[Piece, ...], send: Site) -> bool:
    """Whether all that is new ahead of the last marker is also given to a second call like one on the way here."""
    last = max((at for at, piece in enumerate(pieces) if piece.marker), default=-1)
    new = {piece.place for piece in pieces[: last + 1] if piece.cadence == Cadence.CALL}
    callers = (frame.caller.at(frame.call) for frame in send.frame.outwards() if frame.caller)
    for call in takewhile(lambda one: one.node.op == Op.CALL, (send, *callers)) if new else ():
        for twin in calls_in(call.frame, [called_name(call)]):
            if twin.index != call.index and (twin.node.scope, twin.node.guard) == (
                call.node.scope,
                call.node.guard,
            ):
                shared = set(_inputs(call)).intersection(_inputs(twin))
                if new <= {call.frame.at(index).place for index in shared}:
                    return True
    return False


def _inputs(call: Site) -> Iterator[int]:
    pending, seen = list(call.node.args[1:]), {NO_NODE}
    while pending:
        if (index := pending.pop()) not in seen:
            seen.add(index)
            yield index
            node = call.frame.nodes[index]
            pending += node.args[:1] if node.op == Op.EFFECT else node.args
