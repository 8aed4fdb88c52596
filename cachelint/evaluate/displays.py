"""Nodes that build a value from their operands: literals, f-strings and comprehensions."""

from functools import reduce

from cachelint.evaluate.frames import Site
from cachelint.evaluate.mappings import from_pairs, key_of, merged
from cachelint.evaluate.merging import each_option, is_string, parts_of
from cachelint.evaluate.objects import MISSING
from cachelint.evaluate.rewrites import rewriting
from cachelint.evaluate.sequences import concatenate, item_at, items_of, leaves, set_of, sliced
from cachelint.evaluate.strings import embedded, shown, text_from
from cachelint.model.places import Place
from cachelint.model.values import Choice, Const, Items, Record, Text, Unknown, Value, force
from cachelint.syntax.graph import NO_NODE, Op


def constant(site: Site) -> Value:
    return Const(site.node.data, site.place)


def text(site: Site) -> Value:
    parts = [part for index in site.node.args for part in parts_of(_part(site.frame.at(index), site))]
    return text_from(tuple(parts), site) if parts else Const("", site.place)


def _part(part: Site, whole: Site) -> Value:
    """In `text = f"{text} more"` the old text keeps its parts, so that it can be lined up with its old self."""
    if part.node.op == Op.HOLE and whole.is_assigned_to(part.text) and is_string(old := part.operand(0)):
        return old
    return part.frame.value(part.index)


def hole(site: Site) -> Value:
    return Text(embedded(shown(site.operand(0), site), site, None, site.node.data))


def sequence(site: Site) -> Value:
    frame, kind = site.frame, site.node.data
    items: tuple[Value, ...] = ()
    for index in site.node.args:
        element = frame.at(index)
        if element.node.op == Op.STAR:
            items = concatenate(items, items_of(element.operand(0), element.operand_site(0)), site)
        else:
            # A function often returns several things of which a prompt needs one.
            items += (frame.lazy(index) if kind == "tuple" and element.node.op != Op.CONST else frame.value(index),)
    return set_of(items, site) if kind == "set" else Items(items, kind, site.place)


def mapping(site: Site) -> Value:
    frame, args = site.frame, site.node.args
    fields: dict[str, Value] = {}
    places: dict[str, Place] = {}
    record = Record({})
    for key, value in zip(args[::2], args[1::2], strict=True):
        if key == NO_NODE:
            record = merged(merged(record, Record(fields, places=places)), frame.value(value))
            fields, places = {}, {}
        elif (name := key_of(frame.value(key))) is None:
            record.rest += (Items((frame.value(key), frame.lazy(value)), "tuple"),)
        else:
            fields[name] = frame.lazy(value)
            # A variable's node stands where it was set, which is outside the dict.
            is_inline = frame.nodes[key].end < frame.nodes[value].end <= site.node.end
            places[name] = frame.code.place(frame.nodes[key].start, frame.nodes[value if is_inline else key].end)
            if (frame.parent or frame.aged) and (
                NO_NODE in args or not isinstance(fields.get("role") and force(fields["role"]), Const)
            ):
                record.origins += rewriting(site, name, value, site.node.data)
    return Record({**record.fields, **fields}, site.place, {**record.places, **places}, record.rest, record.origins)


def collect(site: Site) -> Value:
    items = items_of(site.operand(0), site)
    if site.node.data in ("dict", "merge"):
        made = from_pairs(items) if site.node.data == "dict" else reduce(merged, leaves(items), Record({}))
        return Record(made.fields, site.place, made.places, made.rest, made.origins)
    return set_of(items, site) if site.node.data == "set" else Items(items, "list", site.place)


def unpack(site: Site) -> Value:
    return _unpacked(site.operand(0), site)


def _unpacked(whole: Value, site: Site) -> Value:
    position = site.node.data
    if isinstance(position, int):
        found = item_at(whole, position, site)
        return Unknown(label=site.label, place=site.place) if found is MISSING and isinstance(whole, Items) else found
    if isinstance(whole, Choice):
        return each_option(whole, lambda option: _unpacked(option, site))
    return Items(sliced(items_of(whole, site), Const(position[0]), Const(position[1]), site, NO_NODE))
