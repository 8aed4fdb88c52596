"""Branches, comparisons and operators."""

import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from cachelint.evaluate.clocks import slowed
from cachelint.evaluate.components import piped, summed
from cachelint.evaluate.conditions import deciding, origins_of_test, outcome
from cachelint.evaluate.constants import integer, is_none, literal, number, truth
from cachelint.evaluate.files import joined_path
from cachelint.evaluate.frames import Site
from cachelint.evaluate.kinds import narrowed
from cachelint.evaluate.latches import fills_a_latch, keeps_once_set
from cachelint.evaluate.mappings import as_mapping, key_of, merged
from cachelint.evaluate.merging import MAX_OPTIONS, Fork, is_spliced, is_string, join
from cachelint.evaluate.objects import (
    MISSING,
    Class,
    External,
    FilePath,
    Instance,
    Opaque,
    Rendered,
    Test,
    options_of,
)
from cachelint.evaluate.origins import capped, controlling, derived, origins_of, rewritten, without_order
from cachelint.evaluate.sequences import concatenate, items_of, set_of
from cachelint.evaluate.special_methods import operated
from cachelint.evaluate.strings import concatenated, percent_formatted, repeated
from cachelint.knowledge.library import marker_fields
from cachelint.knowledge.names import is_named
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import (
    ABSENT,
    FALSE,
    TRUE,
    Choice,
    Const,
    Count,
    Group,
    Items,
    Lazy,
    Origin,
    Record,
    Tag,
    Text,
    Unknown,
    Value,
)
from cachelint.syntax.graph import Op

MAX_BUCKETS = 100
BUCKET = "bucket"  # the shape of a number that takes only a few values
_END_CUT = re.compile(r"([\w.]+)\[(?:-([\w.]+) ?:|: ?([\w.]+))\]")
_LENGTH_TEST = re.compile(r"len\(([\w.]+)\) [<>]=? ([\w.]+)")
_LAST_KEY = re.compile(r"""(?:\.get\(["']|\[["']|\.)(\w+)["')\]]*$""")
_HASHED = re.compile(r"hash|digest|crc32|adler32")
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ROUNDINGS = ("int(", "round(", "floor(", "ceil(")
_HOUR = 3600


def boolean(known: bool) -> Const:
    return TRUE if known else FALSE


def branch(site: Site) -> Value:
    frame = site.frame
    test, then, otherwise = site.node.args
    if site.node.data:
        first = frame.value(then)
        if isinstance(first, Instance):
            return first.layered(partial(_attribute_of_either, site, first))
        if first is frame.value(otherwise):
            return first
    if (known := outcome(frame, test)) is not None:
        return _as_side(site, frame.value(then if known else otherwise), known)
    for cut, whole in ((then, otherwise), (otherwise, then)):
        if frame.nodes[cut].op == Op.SLICE and frame.nodes[cut].args[0] == whole and _is_needless(site, frame.at(cut)):
            return frame.value(cut)
    one, other = narrowed(frame, test, then, True), narrowed(frame, test, otherwise, False)
    return _either_side(site, _as_side(site, one, True), _as_side(site, other, False)) or MISSING


def _as_side(branch: Site, value: Value, holds: bool) -> Value:
    """What fills a name that is kept from then on is the same for the rest of a conversation."""
    return capped(value, Cadence.CONVERSATION) if fills_a_latch(branch, holds) else value


def _is_needless(branch: Site, cut: Site) -> bool:
    """In `x[-2:] if len(x) > 2 else x` the cut would leave a shorter list as it is."""
    found = _END_CUT.fullmatch(cut.text)
    test = _LENGTH_TEST.fullmatch(branch.operand_site(0).text) if found else None
    return bool(found and test and test[1] == found[1] and test[2] == (found[2] or found[3]))


def _attribute_of_either(branch: Site, first: Instance, name: str) -> Value | None:
    """Most branches leave most attributes alone, and then their tests need not be read."""
    test, _, otherwise = branch.node.args
    second = branch.frame.value(otherwise)
    one, other = first.lookup(name), second.lookup(name) if isinstance(second, Instance) else None
    if one is other:
        return one
    known = outcome(branch.frame, test)
    return _either_side(branch, one, other) if known is None else one if known else other


def _either_side(branch: Site, one: Value | None, other: Value | None) -> Value | None:
    if one is other:
        return one
    frame, test = branch.frame, branch.node.args[0]
    # The sides often need what the test needs, so a second look may now be enough.
    if (known := outcome(frame, test, again=2)) is not None:
        return one if known else other
    if one is None or other is None:
        return one or other
    key = (frame.owner(frame.nodes[test].scope), test)
    return join((one, other), Fork(key, partial(deciding, frame, test), branch.place))


def both(site: Site) -> Value:
    left = site.operand(0)
    known = truth(left)
    if known is not None:
        return site.operand(1) if known else left
    right = site.operand(1)
    return right if truth(right) is False else _combined(site, left, right)


def either(site: Site) -> Value:
    left = site.operand(0)
    known = truth(left)
    if known:
        return left
    right = site.operand(1)
    if keeps_once_set(site, site.operand_site(0)):
        right = capped(right, Cadence.CONVERSATION)
    if known is not None:
        return right
    if site.operand_site(0).node.op in (Op.COMPARE, Op.NOT, Op.AND) or isinstance(left, Test):
        return right if truth(right) else _combined(site, left, right)
    if _is_a_stored_id(left) and any(origin.change == Change.RANDOM for origin in origins_of(right)):
        return left  # nothing shows that the id is ever missing
    kept = [option for option in options_of(left) if truth(option) is not False]
    if truth(right) is False and not isinstance(right, Const):
        return join(kept)
    if type(left) is Unknown and type(right) is Const:
        return Opaque(lambda: origins_of(left), site, right)
    return join([join(kept), right], Fork((site.frame, site.index), (), site.place))


def _is_a_stored_id(value: Value) -> bool:
    """Whether it is read from a record that the code does not show, and so is no argument that callers may omit."""
    key = _LAST_KEY.search(getattr(value, "label", "")) if type(value) in (Unknown, Opaque) else None
    return key is not None and is_named(key[1], "message-id")


def _combined(site: Site, *tests: Value) -> Value:
    return Test(lambda: tuple(origin for test in tests for origin in origins_of_test(test)), site.label, site.place)


def negation(site: Site) -> Value:
    operand = site.operand(0)
    known = truth(operand)
    return _combined(site, operand) if known is None else boolean(not known)


def compare(site: Site) -> Value:
    left, right, sign = site.operand(0), site.operand(1), site.node.data
    if type(left) is Choice or type(right) is Choice:
        outcomes = {_compared(a, b, sign) for a in options_of(left)[:8] for b in options_of(right)[:8]}
        known = outcomes.pop() if len(outcomes) == 1 else None
    else:
        known = _compared(left, right, sign)
    if known is not None:
        return boolean(known)
    sides = (left, right)
    if sign == "in" and literal(left) in marker_fields():
        # Only the few elements that came with a marker pass it on.
        return Test((site.origin(None, tag=Tag.POSITION),), site.label, site.place)
    if is_none(left) or is_none(right) or (sign in ("in", "not in") and isinstance(right, Record)):
        return Test()

    def trace() -> tuple[Any, ...]:
        found = without_order(o for side in sides for o in (origins_of_test(side) or origins_of(side)))
        if sign in ("in", "not in") and isinstance(right, Items):
            found += _deciding_the_members(right)
        if sign not in _ORDERINGS and any(map(_is_names, sides)):
            return tuple(origin for origin in found if origin.change or origin.tag != Tag.PASS)
        is_setting = not any(origin.tag in (Tag.PASS, Tag.POSITION) for origin in found) and Const in map(type, sides)
        return found if is_setting else (*found, site.origin(None, tag=Tag.POSITION))

    return Test(trace, site.label, site.place)


def _deciding_the_members(collection: Items) -> tuple[Origin, ...]:
    """The origins of the tests that put members into a collection."""
    choices = (item for item in collection.items[:MAX_OPTIONS] if type(item) is Choice and is_spliced(item))
    return tuple(origin for choice in choices for origin in choice.origins)


def one_of(site: Site) -> Value:
    """Request data that is checked against a few fixed values only picks one of them."""

    def picking(origin: Origin) -> Origin:
        allowed = site.operand(1) if origin.change == Change.DATA else None
        is_few = (isinstance(allowed, Record) and allowed.fields and not allowed.rest) or (
            allowed and _is_names(allowed)
        )
        return origin._replace(tag=Tag.CONTROL) if is_few else origin

    value = site.operand(0)
    return rewritten(value, picking) if type(value) in (Unknown, Opaque, External, Choice) else value


def _is_names(value: Value) -> bool:
    if isinstance(value, External):
        return "(" not in value.name  # a member of a library's enum
    return is_string(value) or (isinstance(value, Items) and bool(value.items) and all(map(is_string, value.items)))


def _compared(left: Value, right: Value, sign: str) -> bool | None:
    if sign in ("!=", "is not", "not in"):
        known = _compared(left, right, {"!=": "==", "is not": "is", "not in": "in"}[sign])
        return None if known is None else not known
    if sign == "in":
        return _contains(right, left)
    if sign in _ORDERINGS:
        one, other = getattr(left, "value", None), getattr(right, "value", None)
        are_numbers = isinstance(one, int | float) and isinstance(other, int | float)
        return _ORDERINGS[sign](one, other) if are_numbers else None
    if type(left) is Const and type(right) is Const:
        return left.value == right.value
    for one, other in ((left, right), (right, left)):
        if type(one) is Const and (type(other) in (Items, Record, Class) or _is_made(other)):
            return False
        if getattr(other, "shape", "") == "turn" and literal(one) in ("system", "developer"):
            return False
        if type(one) is Const and isinstance(other, Text):
            text = literal(other)
            return False if not isinstance(one.value, str) else None if text is None else text == one.value
    return None


def _is_made(value: Value) -> bool:
    return isinstance(value, Instance) and value.exact and value.cls is not None


def _contains(whole: Value, part: Value) -> bool | None:
    key = key_of(part)
    if key is None:
        return False if isinstance(whole, Items) and not whole.items else None
    if isinstance(whole, Record):
        if key not in whole.fields:
            return None if whole.rest else False
        absent = [option is ABSENT for option in options_of(whole.get(key) or ABSENT)]
        return False if all(absent) else None if any(absent) else True
    if isinstance(whole, Items):
        keys = [None if is_spliced(item) else key_of(item) for item in whole.items]
        return True if key in keys else None if None in keys else False
    text = literal(whole)
    return None if text is None else key in text


def binary(site: Site) -> Value:
    return _applied(site.operand(0), site.operand(1), site.node.data.rstrip("="), site)


def _applied(left: Value, right: Value, sign: str, site: Site) -> Value:
    if type(left) is Const and type(right) is Const and not (is_string(left) or is_string(right)):
        return _computed(left.value, right.value, sign, site)
    if isinstance(left, Instance) and (result := operated(left, right, site)):
        return result
    if sign == "+":
        return summed(left, right, site) or _added(left, right, site)
    if sign == "%" and is_string(left):
        return percent_formatted(left, right, site)
    if sign == "*" and is_string(left) and (times := integer(right)) is not None:
        return repeated(left, times, site)
    if sign == "*" and isinstance(left, Items):
        return Items((Group(left.items, Count.FEW, limit=integer(right)),), left.kind, site.place)
    if sign == "/" and (isinstance(left, FilePath) or is_string(right)):
        return joined_path([left, right], site)
    if sign == "|" and (chain := piped(left, right, site)):
        return chain
    if sign == "|" and (isinstance(left, Record) or isinstance(right, Record)):
        union = merged(as_mapping(left), right)
        return (
            union
            if site.node.data == "|="
            else Record(union.fields, site.place, union.places, union.rest, union.origins)
        )
    sets = [side for side in (left, right) if any(getattr(o, "kind", "") in ("set", "keys") for o in options_of(side))]
    if sets and sign in "|&-^":
        members = items_of(left if sign == "-" else sets[0], site)
        return set_of(members + (items_of(right if sets[0] is left else left, site) if sign in "|^" else ()), site)
    return _calculated(left, right, sign, site)


def _calculated(left: Value, right: Value, sign: str, site: Site) -> Value:
    result = derived(site, left, right)
    if (period := _period_rounded_to(site, sign)) and (number(period.operand(1)) or 0) >= _HOUR:
        return slowed(result)
    if sign == "%" and _HASHED.search(site.operand_site(0).text) and (number(right) or 0) <= MAX_BUCKETS:
        # A bucket is one of a few values, whatever is hashed.
        return Unknown(lambda: controlling(result.origins), site.label, site.place)

    def usually() -> Value:
        one, other = number(left), number(right)
        return Unknown() if one is None or other is None else _computed(one, other, sign, site)

    is_negated = sign == "-" and integer(left) == 0
    return Opaque(
        lambda: result.origins,
        site,
        Lazy(usually),
        "negative" if is_negated else BUCKET if sign == "%" and is_a_few(right) else "",
    )


def is_a_few(count: Value | None) -> bool:
    return 0 < (number(count) or 0) <= MAX_BUCKETS


def _period_rounded_to(site: Site, sign: str) -> Site | None:
    """The operation that divides by `n` in `t // n`, `int(t / n)` or `t - t % n`."""
    if sign == "//" or (sign == "/" and site.frame.code.snippet.text.endswith(_ROUNDINGS, 0, site.node.start)):
        return site
    right = site.operand_site(1)
    return right if sign == "-" and right.node.op == Op.BINARY and right.node.data == "%" else None


def _computed(left: Any, right: Any, sign: str, site: Site) -> Value:
    try:
        result = float(left) ** right if sign == "**" else _ARITHMETIC[sign](left, right)
        if abs(result) < 1e15:
            return Const(result, site.place)
    except ArithmeticError, KeyError, TypeError:
        pass
    return Unknown(label=site.label, place=site.place)


def _added(left: Value, right: Value, site: Site) -> Value:
    options = [*options_of(left), *options_of(right)]
    if any(isinstance(option, Items) for option in options):
        items = concatenate(items_of(left, site), items_of(right, site), site)
        return Items(items, getattr(left, "kind", "list"), site.place)
    if any(is_string(o) or isinstance(o, Rendered) or getattr(o, "shape", "") == "text" for o in options):
        is_count = integer(left) is not None or integer(right) is not None
        return derived(site, left, right) if is_count else concatenated(left, right, site)
    return _calculated(left, right, "+", site)
