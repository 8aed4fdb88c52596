"""Indexing and slicing."""

import re

from cachelint.evaluate.clocks import is_coarse_field, is_coarse_slice, slowed
from cachelint.evaluate.constants import integer, is_none, literal, number
from cachelint.evaluate.frames import Site
from cachelint.evaluate.list_classes import elements_of
from cachelint.evaluate.mappings import any_field, field, key_of
from cachelint.evaluate.merging import each_option, is_string
from cachelint.evaluate.objects import (
    MISSING,
    Class,
    External,
    Instance,
    Opaque,
    Rendered,
)
from cachelint.evaluate.origins import derived, origins_of, part_of, with_origin
from cachelint.evaluate.queries import newest_slice
from cachelint.evaluate.sequences import Position, any_item, item_at, items_of, reverse, sliced
from cachelint.evaluate.special_methods import item_of
from cachelint.evaluate.strings import text_of
from cachelint.knowledge.names import mentions
from cachelint.model.cadence import Change
from cachelint.model.values import (
    Choice,
    Const,
    Items,
    Lazy,
    Record,
    Tag,
    Text,
    Unknown,
    Value,
)
from cachelint.syntax.graph import NO_NODE, Op

_DRAWS = re.compile(r"(?:randint|randrange|integers|choice|sample|permutation)\(")


def index(site: Site) -> Value:
    owner, key = elements_of(site.operand(0)), site.operand(1)
    found = subscript(owner, key, site)
    if type(key) in (Unknown, Opaque) and isinstance(key, Unknown) and not isinstance(owner, Record):
        found = _picked_by(key, found, site)
    return Unknown(label=site.label, place=site.place) if found is MISSING else found


def _picked_by(key: Unknown, element: Value, site: Site) -> Value:
    """An element at a position that is drawn, that a search finds, or that the loop around a send counts up."""
    cause = site.operand_site(1).node.op
    if cause not in (Op.ELEMENT, Op.CARRIED, Op.CALL) or not isinstance(element, Unknown | Choice):
        return element
    for origin in key.origins:
        if origin.change == Change.RANDOM and _DRAWS.search(origin.label) and not origin.assumption:
            assumption = "a choice expires from the cache before it is drawn again"
            return Unknown((origin._replace(assumption=assumption),), site.label, site.place)
        if origin.change == Change.COUNTER and origin.tag == Tag.PASS and isinstance(element, Unknown):
            return with_origin(element, origin._replace(change=Change.DATA))
        if origin.tag == Tag.RETRIEVED:
            element = with_origin(element, origin)
    return element


def subscript(owner: Value, key: Value, site: Site) -> Value:
    if isinstance(owner, Choice):
        return each_option(owner, lambda option: subscript(option, key, site))
    name, position = key_of(key), integer(key)
    if isinstance(owner, Record):
        return any_field(owner, key, site) if name is None else field(owner, name, site)
    if isinstance(owner, Items):
        if position is not None:
            return item_at(owner, position, site)
        return key.element if isinstance(key, Position) else any_item(owner.items)
    if isinstance(owner, Class) or (isinstance(owner, External) and owner.name.rpartition(".")[2][:1].isupper()):
        return owner
    if found := item_of(owner, key, site):
        return found
    if isinstance(owner, Instance) and position is not None:
        return item_at(owner, position, site)  # of a named tuple, or in a class pattern
    if isinstance(owner, Instance) and name is not None and (found := owner.lookup(name)):
        return found
    if is_none(owner):
        return MISSING
    if isinstance(owner, External) and name is not None and site.evaluator.library.source_values.get(owner.name):
        return site.evaluator.attribute(owner, name, site)
    if isinstance(owner, Unknown) and name is not None:
        part = part_of(owner, name, site)
        return slowed(part) if position is not None and is_coarse_field(owner, position) else part
    if isinstance(owner, Unknown) and isinstance(key, Position):
        return key.element
    return part_of(owner, "*", site) if isinstance(owner, Unknown) else derived(site, owner)


def slice_(site: Site) -> Value:
    lower, upper, step = (site.operand(at) if site.node.args[at] != NO_NODE else None for at in (1, 2, 3))
    return _sliced(elements_of(site.operand(0)), lower, upper, step, site)


def _sliced(owner: Value, lower: Value | None, upper: Value | None, step: Value | None, site: Site) -> Value:
    if isinstance(owner, Choice):
        return each_option(owner, lambda option: _sliced(option, lower, upper, step, site))
    if is_none(owner):
        return MISSING
    if (text := literal(owner)) is not None and all(b is None or integer(b) is not None for b in (lower, upper)):
        return Const(text[integer(lower) : integer(upper)], getattr(owner, "place", None))
    if is_string(owner) or isinstance(owner, Rendered):
        return _cut_text(text_of(owner, site), lower, upper, site)
    if isinstance(owner, Unknown) and lower is None and (rows := newest_slice(owner, upper, site)):
        return rows
    may_be_list = upper is None or (integer(upper) or 0) < 0
    if not isinstance(owner, Items) and (not may_be_list or getattr(owner, "shape", "") == "text"):
        return _cut_text(owner, lower, upper, site)
    if not isinstance(owner, Items) and any(o.change in (Change.CLOCK, Change.RANDOM) for o in origins_of(owner)):
        return slowed(derived(site, owner)) if _keeps_a_date(owner, lower, upper, site) else derived(site, owner)
    items = sliced(items_of(owner, site), lower, upper, site, site.node.data)
    return Items(reverse(items) if integer(step) == -1 else items, "list", site.place)


def _cut_text(text: Value, lower: Value | None, upper: Value | None, site: Site) -> Value:
    head = part_of(text, "head") if isinstance(text, Unknown) and is_none(lower) else text
    # What looks like a text may turn out to be a list, and then the cut bounds its length.
    few = Lazy(lambda: Items(sliced(items_of(text, site), lower, upper, site, NO_NODE)))
    cut = Opaque(lambda: origins_of(head), site, few if isinstance(text, Unknown) and is_none(lower) else None, "cut")
    if _keeps_a_date(text, lower, upper, site):
        return slowed(cut)
    is_a_budget = is_none(lower) and number(upper) is None and mentions(site.text.rpartition(":")[2], "size", "room")
    return text if isinstance(text, Text) and (is_a_budget or (number(upper) or 0) >= 1000) else cut


def _keeps_a_date(time: Value, lower: Value | None, upper: Value | None, site: Site) -> bool:
    is_fixed = all(bound is None or integer(bound) is not None for bound in (lower, upper))
    return is_fixed and is_coarse_slice(time, integer(lower) or 0, integer(upper), site.text)
