"""Applies what a check proposes to a layout."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from cachelint.cost.layout import Layout, Span
from cachelint.cost.sizing import Blamed
from cachelint.model.cadence import Cadence
from cachelint.model.repairs import Remedy, Repair

# Markers are placed once the text is in its final order, and given their lifetime last.
_ORDER = {Remedy.STEADY: 0, Remedy.MOVE: 1, Remedy.RETIME: 3}


def repaired(layout: Layout, repairs: Iterable[Repair], gap: float, fan_out: float) -> Layout:
    in_order = sorted(repairs, key=lambda repair: _ORDER.get(repair.remedy, 2))
    for (remedy, ttl), alike in groupby(in_order, key=lambda repair: (repair.remedy, repair.ttl)):
        blamed = Blamed(repair.cause for repair in alike)
        match remedy:
            case Remedy.STEADY:
                layout = layout._replace(spans=tuple(_steadied(span, blamed) for span in layout.spans))
            case Remedy.MOVE:
                for cadence in sorted({span.cadence for span in layout.spans if _is_blamed(span, blamed)}):
                    layout = _moved(layout, blamed, cadence)
            case Remedy.MARK:
                layout = well_marked(layout, gap)
            case Remedy.ACCEPT:
                layout = well_marked(layout._replace(rejected=False), gap)
            case Remedy.GROW:
                layout = layout._replace(model=layout.model._replace(minimum=1))
            case Remedy.RETIME:
                layout = _retimed(layout, ttl)
            case Remedy.WARM:
                layout = layout._replace(cold_share=1 / fan_out)
    return layout


def without_other_breakers(layout: Layout, repairs: Sequence[Repair]) -> Layout:
    """Steadies what no repair names, yet changes on each call ahead of the history or the longest fixed text."""
    spans = layout.spans
    end = layout.history_at
    if end is None:
        end = max(range(len(spans)), key=lambda at: spans[at].tokens * (spans[at].cadence < Cadence.CALL))
    ahead, named = spans[: end + 1], Blamed(repair.cause for repair in repairs)
    others = Blamed(one for span in ahead for one in span.causes if one.cadence is Cadence.CALL and one not in named)
    return layout._replace(spans=(*(_steadied(span, others) for span in ahead), *spans[end + 1 :]))


def well_marked(layout: Layout, gap: float) -> Layout:
    """Breakpoints where reusable text ends, with the layout's own lifetime or else the first that lasts."""
    if not layout.provider.hits_end_at_breakpoints:
        return layout
    lasting = (ttl for ttl, seconds in layout.provider.lifetimes.items() if seconds > gap)
    ttl = _ttl_in_use(layout) if any(span.marked for span in layout.spans) else layout.ttl or next(lasting, None)
    return _with_markers(layout._replace(marks_end=False, ttl=ttl), _reuse_ends(layout.spans), keep=False)


def hopefully_marked(layout: Layout) -> Layout:
    """Breakpoints where an author who overlooked the breakers would put them."""
    if not layout.provider.hits_end_at_breakpoints:
        return layout
    at = layout.history_at
    steady = [index for index, span in enumerate(layout.spans[:at]) if span.cadence < Cadence.CONVERSATION]
    ends = {*steady[-1:], *([] if at is None else [len(layout.spans) - 1])}
    return _with_markers(layout._replace(marks_end=False), ends, keep=False)


def _ttl_in_use(layout: Layout) -> str | None:
    return next((span.ttl for span in layout.spans if span.marked and span.ttl), layout.ttl)


def _with_markers(layout: Layout, ends: set[int], *, keep: bool) -> Layout:
    ttl = _ttl_in_use(layout)
    spans = (
        span if keep and span.marked else span._replace(marked=index in ends, ttl=ttl)
        for index, span in enumerate(layout.spans)
    )
    return layout._replace(spans=tuple(spans))


def _reuse_ends(spans: Sequence[Span]) -> set[int]:
    """The last span ahead of each rise in cadence, and the end of a conversation that nothing spoils."""
    ends: set[int] = set()
    fastest = Cadence.UNKNOWN
    for index, span in enumerate(spans):
        if span.cadence > fastest:
            ends.add(index - 1)
            fastest = span.cadence
        if fastest is Cadence.CALL:
            return ends
        if span.history:
            break
    return ends | {len(spans) - 1}


def _is_blamed(span: Span, blamed: Blamed) -> bool:
    return any(cause in blamed for cause in span.causes)


def _steadied(span: Span, blamed: Blamed) -> Span:
    if not _is_blamed(span, blamed):
        return span
    others = tuple(cause for cause in span.causes if cause not in blamed)
    floor = Cadence.CONVERSATION if span.history else Cadence.CONSTANT
    return span._replace(causes=others, cadence=max([floor, *(other.cadence for other in others)]))


def _moved(layout: Layout, blamed: Blamed, cadence: Cadence) -> Layout:
    """With the blamed spans of one cadence behind all that changes less often."""
    at = layout.history_at
    kept: list[Span] = []
    moving: list[Span] = []
    for index, span in enumerate(layout.spans):
        if span.cadence is not cadence or not _is_blamed(span, blamed) or (at is not None and index > at):
            kept.append(span)
        elif span.history or not span.tokens:
            kept.append(_steadied(span, blamed))
        else:
            moving.append(span._replace(marked=False))
            if span.marked and kept:
                kept[-1] = kept[-1]._replace(marked=True, ttl=span.ttl)
    if not moving:
        return layout._replace(spans=tuple(kept))

    head = next((index for index, span in enumerate(kept) if span.history), len(kept))
    slower = [index for index in range(head) if kept[index].cadence < cadence]
    behind = slower[-1] + 1 if slower else 0
    to = len(kept) if cadence is Cadence.CALL else behind
    if cadence is Cadence.CALL and at is not None:
        # In a conversation the text joins the newest message, and so the history.
        kept[head] = kept[head]._replace(tokens=kept[head].tokens + sum(span.tokens for span in moving))
    result = layout._replace(spans=(*kept[:to], *moving, *kept[to:]))
    if layout.has_markers and layout.provider.hits_end_at_breakpoints:
        return _with_markers(result, {behind - 1}, keep=True)
    return result


def _retimed(layout: Layout, ttl: str | None) -> Layout:
    spans = tuple(span._replace(marked=span.marked and ttl is not None, ttl=ttl) for span in layout.spans)
    return layout._replace(spans=spans, ttl=ttl, marks_end=layout.marks_end and ttl is not None)
