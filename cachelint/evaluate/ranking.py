"""The order that a sort gives a list."""

from functools import partial

from cachelint.evaluate.constants import truth
from cachelint.evaluate.frames import Site
from cachelint.evaluate.merging import Run, is_spliced
from cachelint.evaluate.objects import Arguments, Instance
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.sequences import leaves
from cachelint.model.cadence import Change
from cachelint.model.values import FALSE, Group, Items, Origin, Record, Tag, Value, force

MAX_RANKED = 24
_STEPS_FOR_A_RANK = 150


def by_rank(items: Run, arguments: Arguments, sort: Site) -> Run:
    key = arguments.get(None, "key")
    if known := _by_priority(items, key, truth(arguments.get(None, "reverse") or FALSE) is True, sort):
        return known
    element = force(next(leaves(items), FALSE))
    if not (key or isinstance(element, Items)):
        return items
    asked = sort.evaluator.effort.aside(partial(_request_data_in_rank, element, key, sort), _STEPS_FOR_A_RANK)
    return (Group(items, origins=asked),) if asked else items


def _by_priority(items: Run, key: Value | None, is_reversed: bool, sort: Site) -> Run | None:
    """A few sections in the order of their priorities, where those are plain numbers or flags."""
    if not 1 < len(items) <= MAX_RANKED or any(map(is_spliced, items)):
        return None
    ranks = []
    for item in map(force, items):
        rank = _rank(item, key, sort) if isinstance(item, Instance | Items | Record) else None
        if not isinstance(known := getattr(rank, "value", None), int):
            return None
        ranks.append(known)
    return tuple(items[at] for at in sorted(range(len(items)), key=ranks.__getitem__, reverse=is_reversed))


def _rank(item: Value, key: Value | None, sort: Site) -> Value:
    rank = sort.evaluator.call(key, Arguments([item]), sort, item) if key else item
    return force(rank.items[0]) if isinstance(rank, Items) and rank.items else rank


def _request_data_in_rank(element: Value, key: Value | None, sort: Site) -> tuple[Origin, ...]:
    """To rank by the question is to search with it. What the elements themselves are made from is no question."""
    rank = _rank(element, key, sort)
    inputs = [one for one in origins_of(rank) if one.change in (None, Change.DATA) and one.tag in (Tag.NONE, Tag.USER)]
    others = [one for one in element.items if force(one) is not rank] if isinstance(element, Items) else [element]
    own = {one.place for one in origins_of(*others)} if inputs else ()
    step = sort.step("the order is chosen by it here")
    return tuple(one._replace(tag=Tag.RETRIEVED, via=(*one.via, step)) for one in inputs if one.place not in own)
