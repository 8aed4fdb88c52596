"""Keeps values small. What branches and loops have made intricate becomes one group of what it may hold."""

from collections.abc import Collection
from functools import partial

from cachelint.evaluate.origins import ORDERS, VOLATILE, has_tag, origins_of
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.model.values import FURTHER_PARTS, Choice, Const, Count, Group, Origin, Record, Tag, Unknown, Value

MAX_WEIGHT = 80
MAX_MEMBERS = 8
MAX_PLAIN_MEMBERS = MAX_WEIGHT // 2
_KINDS = (VOLATILE, (Change.STATE, Change.REREAD), (Change.DATA,), (*ORDERS, Change.KEY_ORDER))
# What guards each member is lost, so its markers can no longer be counted.
_DOUBT = Origin(None, Place("", 0, 0, 0, 0), "", tag=Tag.POSITION)


def simplified(run: tuple[Value, ...]) -> tuple[Value, ...]:
    return tuple([_flattened(item) if item.weight > MAX_WEIGHT and item.is_spliced else item for item in run])


def _flattened(item: Value) -> Group:
    """Of sides that exclude each other only the first keeps its literal text, or their sizes would add up."""
    members: dict[object, Value] = {}
    origins: dict[object, Origin] = {}
    count = Count.ONCE
    pending, seen = [(item, True)], set()
    while pending:
        value, keeps_text = pending.pop()
        if value in seen:
            continue
        if type(value) is Choice:
            first = next((side for side in value.options if getattr(side, "items", True)), None)
            pending += [(side, keeps_text and side is first) for side in reversed(value.options)]
        elif type(value) is Group and not _stays_whole(value):
            count = max(count, value.count)
            origins |= {(one.change, one.tag): one for one in value.origins if _outlasts_its_group(one, value)}
            pending += [(inner, keeps_text) for inner in reversed(value.items)]
        elif keeps_text or type(value) is not Const:
            members.setdefault(getattr(value, "place", None) or value, value)
        seen.add(value)
    return Group(_first_few(list(members.values()), count), count, (*origins.values(), _DOUBT))


def _stays_whole(group: Group) -> bool:
    return group.weight <= MAX_MEMBERS and (group.step is not None or has_tag(group.origins, Tag.MARKED))


def _outlasts_its_group(origin: Origin, group: Group) -> bool:
    if origin.change in ORDERS or origin.tag == Tag.SORTED:
        return True
    return group.count != Count.ONCE and origin.tag not in (Tag.REVISIT, Tag.OLD)


def _first_few(members: list[Value], count: int) -> tuple[Value, ...]:
    """Unknown values stand for the parts of a text that do not fit: one for each rule that they may break."""
    most = MAX_MEMBERS if count else MAX_PLAIN_MEMBERS
    others = [one for one in members[most:] if type(one) is not Const]
    if not others or any(isinstance(one, Record) for one in members):
        return tuple(members[:most])
    rest = Unknown(partial(_changes_in, others))
    return (*members[:most], *(Unknown(partial(_of_kind, rest, kind), FURTHER_PARTS) for kind in _KINDS))


def _of_kind(parts: Unknown, kind: Collection[Change]) -> tuple[Origin, ...]:
    return tuple(origin for origin in parts.origins if (origin.change or Change.DATA) in kind)


def _changes_in(values: list[Value]) -> tuple[Origin, ...]:
    of_each = (origins for origins in map(origins_of, values) if not has_tag(origins, Tag.TURN))
    return tuple(origin for origins in of_each for origin in origins if origin.change or origin.tag == Tag.RETRIEVED)
