"""Edits in place: stores, and the methods of lists, sets and dicts."""

import re
from functools import partial

from cachelint.evaluate.constants import integer, number
from cachelint.evaluate.effects import after_call
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import member
from cachelint.evaluate.kept_lists import as_started_earlier, is_kept_table
from cachelint.evaluate.list_classes import ELEMENTS, is_a_list
from cachelint.evaluate.loops import unrolling
from cachelint.evaluate.mappings import TEXT_KEYS, PresentKey, field, key_of, merged, with_field, with_origins
from cachelint.evaluate.merging import Run, as_record, each_option, is_spliced, is_string
from cachelint.evaluate.namespaces import as_object
from cachelint.evaluate.objects import MISSING, Arguments, Class, External, Instance, Module, Opaque, Super
from cachelint.evaluate.origins import origins_of
from cachelint.evaluate.races import as_tasks_finish
from cachelint.evaluate.ranking import by_rank
from cachelint.evaluate.rewrites import as_replacement, as_rewritten, loses_a_block, rewriting
from cachelint.evaluate.sequences import (
    Position,
    adopt,
    concatenate,
    items_of,
    last_few,
    leaves,
    plain_start,
    reverse,
    set_of,
    unordered,
    with_item,
)
from cachelint.evaluate.special_methods import with_attribute_set, with_item_set
from cachelint.evaluate.window_sizes import AN_OLDER_TURN, ROOM_FOR_FIVE_TURNS, distance_from_end
from cachelint.evaluate.windows import rewrite_origin, thresholds, trimming_origin, window_origin
from cachelint.knowledge.library import marker_fields
from cachelint.model.cadence import Change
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
    Unknown,
    Value,
    force,
)
from cachelint.syntax.graph import NO_NODE, Op

_DISPLAYS = (Op.LIST, Op.DICT)
_LIST_METHODS = ("append", "appendleft", "extend", "insert", "sort", "reverse", "popleft", "$delete", "$splice")


def set_attribute(site: Site) -> Value:
    return _with_attribute(site.operand(0), site.node.data[0], _stored(site, 1), site)


def _stored(store: Site, position: int) -> Value:
    """A list that is started once, in a session or under a key, also holds what earlier calls added to it."""
    nodes, index = store.frame.nodes, store.node.args[position]
    is_for_a_new_key = store.node.op == Op.SET_ITEM and nodes[index].op == Op.ONCE and not store.frame.parent
    is_written_out = is_for_a_new_key and (nodes[nodes[index].args[0]].op in _DISPLAYS or "maxlen" in store.text)
    is_started = is_written_out and is_kept_table(store.operand_site(0))
    if is_started or (nodes[index].op == Op.LIST and store.evaluator.library.session.match(store.text)):
        return Lazy(lambda: as_started_earlier(store.operand(position), store))
    return store.frame.lazy(index)


def _with_attribute(owner: Value, name: str, value: Value, site: Site) -> Value:
    if isinstance(owner, Instance):
        if name in TEXT_KEYS:
            value = as_rewritten(value, rewriting(site, name, site.node.args[1], NO_NODE))
        return with_attribute_set(owner, name, value, site)
    if isinstance(owner, Choice):
        return each_option(owner, lambda option: _with_attribute(option, name, value, site))
    if isinstance(owner, Record):
        origins = rewriting(site, name, site.node.args[1], NO_NODE) or loses_a_block(site, name)
        return with_field(owner, Const(name), value, site, origins)
    if type(owner) not in (Unknown, Opaque, External, Class, Module) or _is_only_an_effect(site):
        return owner
    if isinstance(owner, Class | Module):
        return as_object(owner, site).with_attribute(name, value)
    return Instance(None, lambda _: None, outside=owner).with_attribute(name, value)


def _is_only_an_effect(store: Site) -> bool:
    """Whether a store merely writes back what a call may have done to a part of the object."""
    while store.node.op in (Op.SET_ATTR, Op.SET_ITEM) and store.node.data[store.node.op == Op.SET_ATTR] is True:
        store = store.operand_site(-1)
    return store.node.op == Op.EFFECT


def set_item(site: Site) -> Value:
    return _with_item(site.operand(0), site.operand(1), _stored(site, 2), site)


def _with_item(owner: Value, key: Value, value: Value, site: Site) -> Value:
    in_place, guard = site.node.data
    if isinstance(owner, Choice):
        return each_option(owner, lambda option: _with_item(option, key, _for_option(value, owner, option), site))
    if isinstance(owner, Instance) and not in_place:
        return with_item_set(owner, key, value, site)
    is_index = integer(key) is not None or isinstance(key, Position)
    if isinstance(owner, Items) or (is_index and type(owner) in (Unknown, Opaque)):
        if in_place and _is_unchanged(site):
            return owner
        items = with_item(items_of(owner, site), integer(key), as_replacement(force(value), site), site)
        return Items(items, getattr(owner, "kind", "list"), owner.place if isinstance(owner, Items) else None)
    if isinstance(owner, Record) or type(owner) in (Unknown, Opaque, External):
        if in_place and key_of(key) is None:
            edit = site.operand_site(2)
            if isinstance(owner, Record) and edit.node.op == Op.MUTATE and edit.node.data[0] == "add":
                return with_field(owner, key, Lazy(lambda: _growing_set(edit)), site)
            # One of a few lists is added to, and it matters little which.
            is_table = (
                isinstance(owner, Record) and 0 < len(owner.fields) < 6 and site.operand_site(2).node.op == Op.MUTATE
            )
            return (
                with_field(owner, Const([*owner.fields][-1]), value, site)
                if isinstance(owner, Record) and is_table
                else owner
            )
        origins = (
            loses_a_block(site, key_of(key)) if in_place else rewriting(site, key_of(key), site.node.args[2], guard)
        )
        if key_of(key) is None and isinstance(owner, Record) and _replaces_a_value(owner, site):
            key = PresentKey(label=site.label, place=site.place)
        record = with_field(as_record(owner), key, value, site, origins)
        if key_of(key) is None:
            record.rest = record.rest[:-1] + as_tasks_finish(record.rest[-1:], site)
        return record
    return owner


def _replaces_a_value(table: Record, store: Site) -> bool:
    """Whether the key is there already: its value is added to, it is tested for, or a loop takes it from the table."""
    stored = store.operand_site(2).node
    if stored.op == Op.BINARY and stored.data.endswith("=") and stored.start == store.node.start:
        return bool(table.fields or table.rest)  # an empty table makes its own keys, as a `defaultdict` does
    name, _, key = store.text.partition("]")[0].partition("[")
    guard = store.frame.at(store.node.guard) if store.node.guard != NO_NODE else None
    if guard and (guard.operand_site(1) if guard.node.op == Op.AND else guard).node.data == "in":
        return f"{key} in {name}:" in store.frame.code.snippet.text
    loop = store.frame.at(store.node.scope).text if store.node.scope != NO_NODE else ""
    return (
        re.match(rf"for {re.escape(key)}(?:, \w+)? in (?:list\()?{re.escape(name)}(?:[:)]|\.(?:keys|items)\()", loop)
        is not None
    )


def _growing_set(add: Site) -> Items:
    """One of the sets in a table, to any of which any number of members may have been added."""
    return Items((Group(tuple(map(add.frame.value, add.node.args[1:])), Count.MANY),), "set", add.place)


def _for_option(value: Value, owner: Choice, option: Value) -> Value:
    """Of a value that was made from a choice, the side that belongs to one option."""

    def narrowed() -> Value:
        made = force(value)
        is_aligned = isinstance(made, Choice) and made.key is not None and made.key == owner.key
        return made.options[owner.options.index(option)] if is_aligned and isinstance(made, Choice) else made

    return Lazy(narrowed)


def _is_unchanged(site: Site) -> bool:
    edit = site.operand_site(2)
    return edit.node.op in (Op.EFFECT, Op.MUTATE, Op.ADOPT) and site.operand(2) is edit.operand(0)


def mutate(site: Site) -> Value:
    method, keywords, call, _ = site.node.data
    arguments = site.evaluator.arguments(site.frame, site.node.args[1:], keywords)
    return _mutated(site.operand(0), method, arguments, site, call)


def _mutated(owner: Value, method: str, arguments: Arguments, site: Site, call: int) -> Value:
    if isinstance(owner, Choice):
        return each_option(owner, lambda option: _mutated(option, method, arguments, site, call))
    if isinstance(owner, Super):
        return _mutated_object(owner.receiver, method, arguments, site, call, owner.after)
    if isinstance(owner, Instance):
        return _mutated_object(owner, method, arguments, site, call, None)
    is_open = type(owner) in (Unknown, Opaque, External)
    if isinstance(owner, Items) or (is_open and method in _LIST_METHODS):
        if getattr(owner, "kind", "") == "set":
            assert isinstance(owner, Items)
            return _mutated_set(owner, method, arguments, site)
        items = _mutated_list(items_of(owner, site), method, arguments, site)
        return Items(items, getattr(owner, "kind", "list"), getattr(owner, "place", None))
    if isinstance(owner, Record) or (is_open and method in ("update", "setdefault", "pop")):
        is_list_pop = is_open and method == "pop" and not isinstance(getattr(arguments.get(0), "value", 0), str)
        if is_list_pop:
            return Items(_mutated_list(items_of(owner, site), method, arguments, site))
        return _mutated_record(as_record(owner), method, arguments, site)
    return owner


def _mutated_object(
    owner: Value, method: str, arguments: Arguments, site: Site, call: int, after: Class | None
) -> Value:
    """`after` is the class past which `super()` looks for the method."""
    if not isinstance(owner, Instance) or owner.cls is None:
        return owner
    if is_a_list(owner.cls) and (call == NO_NODE or member(owner.cls, method, after) is MISSING):
        before = owner.lookup(ELEMENTS) or Unknown(label=site.label, place=site.place)
        return owner.with_attribute(ELEMENTS, Lazy(lambda: _mutated(before, method, arguments, site, call)))
    return owner if call == NO_NODE else after_call(owner, site.frame.at(call), 0)


def _mutated_set(owner: Items, method: str, arguments: Arguments, site: Site) -> Items:
    added = arguments.get(0) if method in ("add", "update") else None
    if added is None:
        return owner
    members = set_of(owner.items + ((added,) if method == "add" else items_of(added, site)), site).items
    return Items((*owner.items, *members[len(owner.items) :]), "set", owner.place)


def _mutated_list(items: Run, method: str, arguments: Arguments, site: Site) -> Run:
    if method == "sort":
        return by_rank(unordered(items), arguments, site)
    if method == "reverse":
        return reverse(items)
    if method == "clear":
        return ()
    first = arguments.get(0)
    if method in ("append", "write", "extend", "writelines") and first is not None:
        added = (first,) if method in ("append", "write") else items_of(first, site.operand_site(1))
        return _within_cap(concatenate(items, as_tasks_finish(added, site), site))
    if method == "appendleft" and first is not None:
        return (first, *items)
    if method == "insert" and (element := arguments.get(1)) is not None:
        moves_along = (integer(first) or 0) <= -AN_OLDER_TURN and any(map(is_spliced, items))
        is_amid_turns = moves_along or site.operand_site(1).text in ("1", "2")
        if isinstance(element, Record) and is_amid_turns and site.node.guard == NO_NODE:
            # Near the front, this counts only if the list is kept, and the message turns up in a later turn's history.
            element = with_origins(element, (site.origin(Change.REWRITE),))
        return _inserted(items, integer(first), element)
    if method == "$splice" and (new := arguments.get(2)) is not None and site.node.args[2] == NO_NODE:
        plain = plain_start(items)
        return items[: min(max(integer(first) or 0, 0), plain)] + items_of(new, site)
    if method == "$splice" and getattr(arguments.get(2), "items", None) == ():
        return _removed(items, "$delete", first, arguments, site)
    if method == "remove" and site.frame.aged and (rewrite := rewrite_origin(site, site.node.guard)):
        plain = plain_start(items)
        return (*items[:plain], last_few(items[plain:], None, rewrite._replace(change=Change.WINDOW)))
    if method == "remove" and first and type(first) in (Unknown, Opaque) and items and all(map(is_string, items)):
        return (Choice((Group(items), Group(items[1:])), None, partial(_replies_in, first), site.place),)
    if method in ("pop", "popleft", "$delete"):
        return _removed(items, method, first, arguments, site)
    return items


def _replies_in(value: Value) -> tuple[Origin, ...]:
    """What a model names for removal is gone by the next turn. It matters little which element that is."""
    return tuple(origin for origin in origins_of(value) if origin.tag == Tag.REPLY)


def _within_cap(items: Run) -> Run:
    """A deque with `maxlen` starts with an empty group that says so. What is added goes into it."""
    head = items[0] if items else None
    if type(head) is Group and head.count == Count.FEW and head.step and len(items) > 1 and head.limit:
        return (
            Group(tuple(dict.fromkeys((*head.items, *items[1:])))[-6:], Count.FEW, head.origins, head.step, head.limit),
        )
    return items


def _inserted(items: Run, index: int | None, element: Value) -> Run:
    plain = plain_start(items)
    at = len(items) if index is None else min(index, plain) if index >= 0 else index
    if at < 0 and any(map(is_spliced, items[at:])):
        at = len(items)
    return (*items[:at], element, *items[at:])


def _removed(items: Run, method: str, first: Value | None, arguments: Arguments, site: Site) -> Run:
    index = 0 if method == "popleft" else integer(first) if first else -1
    if method == "$delete":
        index = 0 if site.node.args[1] == NO_NODE else integer(first)
    spliced = next((at for at, item in enumerate(items) if is_spliced(item)), None)
    is_at_the_head = index is not None and 0 <= index <= 2
    if is_at_the_head and spliced is None and any(thresholds(site.frame, site.node.guard)):
        return items  # the first few messages are under any cap
    if index is not None and is_at_the_head and spliced is not None:
        is_large_cut = method == "$delete" and (number(arguments.get(1)) or 0) - index >= ROOM_FOR_FIVE_TURNS
        is_large_cut |= method == "$delete" and "//" in site.text
        window = None if is_large_cut else trimming_origin(site, site.node.guard)
        if method == "$delete" and (stop := number(arguments.get(1)) or 0) < 0:
            window = window_origin(site, None, -int(stop), site.node.guard)
        elif method == "$delete" and site.node.args[2] != NO_NODE and (keep := distance_from_end(site.operand_site(2))):
            window = window_origin(site, None, keep, site.node.guard)
        if window:
            kept = min(index, spliced)
            return (*items[:kept], last_few(items[kept:], None, window))
    if method != "$delete" and index is not None and -len(items) <= index < len(items):
        way = items[: index + 1] if index >= 0 else items[index:]
        if not any(map(is_spliced, way)):
            return (*items[:index], *(items[index + 1 :] if index != -1 else ()))
    return items


def _mutated_record(record: Record, method: str, arguments: Arguments, site: Site) -> Value:
    first = arguments.get(0)
    if method == "update":
        updated = merged(merged(record, first) if first else record, arguments.keywords(site.place))
        for keyword, node in zip(site.node.data[1], site.node.args[1:], strict=True):
            updated.origins += rewriting(site, keyword, node, site.node.guard)
        return updated
    if method == "clear":
        return Record({}, record.place, same=record.same)
    name = key_of(first) if first else None
    if method == "pop" and first and name is not None:
        if name in marker_fields():
            site.evaluator.clearings.add(_clears_every_element(site))
            site.evaluator.trims_markers |= site.frame.aged
        if name in record.fields or record.rest:
            fields = {**record.fields, name: ABSENT}
            return Record(fields, record.place, record.places, record.rest, record.origins, record.same)
    if method == "pop" and first and name is None and record.fields and not record.rest and _replies_in(first):
        key, held = [*record.fields.items()][-1]
        kept = Lazy(lambda: Choice((force(held), ABSENT), None, _replies_in(first), site.place))
        return Record({**record.fields, key: kept}, record.place, record.places, (), record.origins, record.same)
    if method == "setdefault" and first:
        default = arguments.positional[1] if len(arguments.positional) > 1 else Const(None)
        if name is None:
            return with_field(record, first, default, site)
        return with_field(record, first, Lazy(lambda: _kept_or(record, name, default, site)), site)
    return record


def _clears_every_element(site: Site) -> bool:
    loops = [frame for _, frame in zip(range(5), site.frame.outwards(), strict=False) if frame.parent]
    is_partial = any(loop.nodes[loop.scope].data[1] and loop.nodes[loop.scope].args[0] != NO_NODE for loop in loops[:2])
    return bool(loops) and not (
        is_partial or site.frame.aged or any(one.frame.parent for one in thresholds(site.frame, site.node.guard))
    )


def _kept_or(record: Record, name: str, default: Value, site: Site) -> Value:
    return field(record, name, site, force(default)) if name in record.fields else force(default)


def adopt_edits(site: Site) -> Value:
    return _adopted(site.operand(0), site.operand(1), site)


def _adopted(owner: Value, edited: Value, site: Site) -> Value:
    forms = items_of(edited, site) if isinstance(edited, Items | Choice) else ()
    if next(leaves(forms), None) is None or (isinstance(owner, External) and owner.name.startswith("itertools.")):
        return owner
    if isinstance(owner, Choice):
        return each_option(owner, lambda option: _adopted(option, edited, site))
    if isinstance(owner, Record):
        by_identity = {form.same: form for form in leaves(forms) if isinstance(form, Record)}
        fields = {key: by_identity.get(getattr(force(old), "same", None), old) for key, old in owner.fields.items()}
        return Record(fields, owner.place, owner.places, owner.rest, owner.origins, owner.same)
    if isinstance(owner, Items) or type(owner) in (Unknown, Opaque, External):
        items = adopt(items_of(owner, site), forms, site)
        return owner if items == getattr(owner, "items", None) else Items(items, "list", getattr(owner, "place", None))
    return owner


def edited_elements(site: Site) -> Value:
    loop, before, after, *member = site.node.args
    passes = unrolling(site.frame, loop)
    if not member:
        return Items(passes.edited(before, after))
    own_pass = None if passes.data.breaks else passes.pass_of.get((site.node.data,))
    return own_pass.value(after) if own_pass else site.operand(3)
