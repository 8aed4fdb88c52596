"""Reading and editing dicts."""

from functools import partial

from cachelint.evaluate.constants import is_none, literal
from cachelint.evaluate.frames import Site
from cachelint.evaluate.guards import is_only_used_if
from cachelint.evaluate.merging import Fork, Run, as_record, each_option, fork_of, is_string, join, join_records
from cachelint.evaluate.objects import MISSING, Opaque, options_of
from cachelint.evaluate.origins import controlling, derived, origins_of, part_of, with_origin
from cachelint.knowledge.library import marker_fields
from cachelint.model.values import (
    ABSENT,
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
    force,
)
from cachelint.syntax.graph import Op

MAX_REST_VALUES = 6
MAX_ENTRIES = 32  # of a table that is read by an unknown key
_BARE = (Unknown, Opaque)
_SYSTEM = Const("system")
_SYSTEM_ROLES = ("system", "developer")
TEXT_KEYS = ("text", "content", "output")


class PresentKey(Unknown):
    """The key of a store that only replaces a value, and so adds none to the table."""

    __slots__ = ()


def key_of(value: Value) -> str | None:
    if type(value) is Const:
        return value.value if isinstance(value.value, str) else repr(value.value)
    return literal(value)


def field(record: Record, key: str, site: Site, default: Value = MISSING) -> Value:
    found = record.get(key)
    if found is None and record.rest and key == "description":
        found = _from_rest(record, key, site, default)  # of a tool that is given, and then marked
    if found is None or found is ABSENT:
        return _from_rest(record, key, site, default) if found is None and record.rest else default
    if type(found) is Choice and ABSENT in options_of(found):
        return _or_default(found, default)
    if key == "content" and site.frame.code.sorts_by_role:
        found = as_spoken_by(record.get("role"), found, site)
    if (key in TEXT_KEYS or key == "description") and all(map(_may_be_text, options_of(found))):
        for name in marker_fields():
            place = record.places.get(name) if name in record.fields and record.get(name) is not ABSENT else None
            if place and not is_only_used_if(site, partial(_rules_out, name)):
                marked = Origin(None, place, name, via=(site.step("only the text is taken"),), tag=Tag.MARKED)
                return Text((Group((found,), origins=(marked,)),))
    return found


def _rules_out(marker: str, test: Site, holds: bool) -> bool:
    """Whether a test goes this way only for a block without the marker."""
    operands = [test.operand_site(at).node for at in range(len(test.node.args))]
    if test.node.data in ("is", "is not") and test.node.op == Op.COMPARE and test.operand_site(1).text == "None":
        return holds == (test.node.data == "is") and _rules_out(marker, test.operand_site(0), False)
    is_spelled = any(node.op == Op.CONST and node.data == marker for node in operands)
    return is_spelled and holds == (test.node.data == "not in") and test.node.data not in ("==", "!=")


def _may_be_text(value: Value) -> bool:
    return is_string(value) or type(value) in _BARE


def as_spoken_by(role: Value | None, content: Value, site: Site) -> Value:
    """A message's content, where code sorts messages by their roles."""
    return content if literal(role or _SYSTEM) in _SYSTEM_ROLES else _of_a_turn(content, site)


def _of_a_turn(content: Value, site: Site) -> Value:
    origin = site.origin(None, tag=Tag.TURN)
    if isinstance(content, Text):
        return Text((Group(content.parts, origins=(origin,)),))
    if isinstance(content, Choice):
        return Choice(tuple(_of_a_turn(option, site) for option in content.options), *fork_of(content))
    return with_origin(content, origin)


def _or_default(value: Value, default: Value) -> Value:
    if type(value) is Choice:
        return each_option(value, lambda option: _or_default(option, default))
    return force(default) if value is ABSENT else value


def _from_rest(record: Record, key: str, site: Site, default: Value) -> Value:
    unknown = next((part for part in reversed(record.rest) if isinstance(part, Unknown)), None)
    if unknown:
        return unknown_field(unknown, key, site, default)
    values = _known_only(_rest_values(record.rest))
    return join([*values, force(default)]) if values else Unknown(label=site.label, place=site.place)


def unknown_field(whole: Unknown, key: str, site: Site, default: Value) -> Value:
    part = part_of(whole, key, site)
    return part if default is MISSING else Opaque(lambda: part.origins, site, default)


def _rest_values(rest: Run) -> list[Value]:
    """The first few values under keys that are not known."""
    values: list[Value] = []
    for part in rest:
        if len(values) >= MAX_REST_VALUES:
            break
        if isinstance(part, Items):
            values += map(force, part.items[1:2])
        elif isinstance(part, (Group, Choice)):
            values += _rest_values(part.items if isinstance(part, Group) else part.options)
    return values[:MAX_REST_VALUES]


def _known_only(values: list[Value]) -> list[Value]:
    """A key that cannot be read is no evidence that one particular changing value is the one taken."""
    return [Unknown(label=v.label, place=v.place) if isinstance(v, Unknown) and type(v) in _BARE else v for v in values]


def any_field(record: Record, key: Value, site: Site, default: Value = MISSING) -> Value:
    """`record[key]` for a key that is not one constant: one of a few values, chosen by the key."""
    names = [key_of(option) for option in options_of(key)]
    if None not in names:
        found = [field(record, str(name), site, default) for name in names]
    else:
        found = [force(value) for value in list(record.fields.values())[:MAX_ENTRIES]] + _rest_values(record.rest)
        found = _known_only(found)
        found += [part_of(part, "*", site) for part in record.rest if isinstance(part, Unknown)]
        found.append(force(default))
    chosen = join([one for one in found if one is not ABSENT], Fork(None, lambda: _picking(key), site.place))
    return derived(site, key) if chosen is MISSING else chosen


def _picking(key: Value) -> tuple[Origin, ...]:
    """A model's reply keeps its tag, by which it is known to change between turns."""
    origins = origins_of(key)
    return (*controlling(origins), *(origin for origin in origins if origin.tag == Tag.REPLY))


def with_field(record: Record, key: Value, value: Value, site: Site, origins: tuple[Origin, ...] = ()) -> Record:
    name = key_of(key)
    origins = record.origins + origins
    if name is None:
        rest = (*record.rest, Items((key, value), "tuple"))
        return Record(record.fields, record.place, record.places, rest, origins, record.same)
    fields, places = {**record.fields, name: value}, {**record.places, name: site.place}
    return Record(fields, record.place, places, record.rest, origins, record.same)


def with_origins(record: Record, origins: tuple[Origin, ...]) -> Record:
    return Record(record.fields, record.place, record.places, record.rest, record.origins + origins, record.same)


def merged(record: Record, other: Value) -> Record:
    """The record after `record.update(other)`."""
    other = as_mapping(force(other))
    if other.place is not None and other.place == record.place:
        # The same code made both, so the keys are the same and keep their order.
        return record
    fields = dict(record.fields)
    for key, value in other.fields.items():
        old = fields.get(key)
        fields[key] = value if old is None or type(value) is Const else _overlaid(value, old)
    places = {**record.places, **other.places}
    return Record(fields, record.place, places, record.rest + other.rest, record.origins + other.origins, record.same)


def _overlaid(value: Value, old: Value) -> Value:
    return Lazy(lambda: _or_default(force(value), old))


def as_mapping(value: Value) -> Record:
    """One record for a value, with the keys of all its options."""
    if isinstance(value, Record):
        return value
    if isinstance(value, Items):
        return from_pairs(value.items)
    if not isinstance(value, Choice):
        return Record({}) if is_none(value) else as_record(value)
    fork = fork_of(value)
    first, *others = (as_mapping(option) for option in value.options)
    for other in others:
        rest = first.rest + tuple(part for part in other.rest if part not in first.rest)
        first = join_records(first, other, lambda a, b: join([a, b], fork if len(others) == 1 else Fork()), rest)
    return first


def from_pairs(pairs: Run) -> Record:
    fields: dict[str, Value] = {}
    rest: list[Value] = []
    origins: tuple[Origin, ...] = ()
    for pair in pairs:
        if isinstance(pair, Group) and pair.count == Count.ONCE:
            inner = from_pairs(pair.items)
            fields |= inner.fields
            rest += [Group(inner.rest, Count.ONCE, pair.origins)] if inner.rest else []
            origins += inner.origins + (pair.origins if inner.fields else ())
        elif isinstance(pair, Items) and len(pair.items) == 2 and (name := key_of(force(pair.items[0]))) is not None:
            fields[name] = pair.items[1]
        elif isinstance(pair, Choice) and len(kept := [o for o in pair.options if getattr(o, "items", 1)]) == 1:
            inner = from_pairs((kept[0],))
            fields |= {name: _optional(value, pair, kept[0]) for name, value in inner.fields.items()}
            rest += inner.rest
        elif not isinstance(pair, Items) or len(pair.items) == 2:
            rest.append(pair)
    return Record(fields, rest=tuple(rest), origins=origins)


def _optional(value: Value, choice: Choice, kept: Value) -> Value:
    return Lazy(lambda: join([force(value) if o is kept else ABSENT for o in choice.options], fork_of(choice)))


def entries(record: Record) -> Run:
    """The pairs of `record.items()`."""
    pairs: Run = tuple(
        Items((Const(key), value), "tuple") for key, value in record.fields.items() if value is not ABSENT
    )
    if record.origins and len(pairs) > 1:
        pairs = (Group(pairs, Count.ONCE, record.origins),)
    return pairs + tuple(map(_rest_entries, record.rest))


def _rest_entries(part: Value) -> Value:
    if isinstance(part, Unknown):
        return Group((Items((part_of(part, "*"), part_of(part, "*")), "tuple"),), Count.MANY)
    return part
