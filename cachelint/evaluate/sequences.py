"""Reading and editing lists."""

import re
from collections.abc import Callable, Iterator

from cachelint.evaluate.constants import has_marker, integer, is_none, number
from cachelint.evaluate.first_turns import as_first_said
from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import field_names
from cachelint.evaluate.list_classes import elements_of
from cachelint.evaluate.mappings import PresentKey, entries, with_origins
from cachelint.evaluate.merging import Run, each_option, fork_of, identity, is_spliced, is_string, join
from cachelint.evaluate.objects import MISSING, FilePath, Instance, Opaque, options_of
from cachelint.evaluate.origins import ORDERS, derived, has_tag, origins_of, part_of, without_order
from cachelint.evaluate.window_sizes import AN_OLDER_TURN, LARGE_CAP, kept_from
from cachelint.evaluate.windows import trimming_origin, window_origin
from cachelint.knowledge.library import marker_fields
from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Edit, EditKind
from cachelint.model.places import Step
from cachelint.model.values import (
    ABSENT,
    Choice,
    Const,
    Count,
    Group,
    Items,
    Origin,
    Record,
    Tag,
    Text,
    Unknown,
    Value,
    force,
)
from cachelint.syntax.graph import Op
lazy from cachelint.evaluate.files import writes_to

MAX_ITEMS = 2000
_WHOLE_NUMBER = re.compile(r"(?:int|len)\(.*\)")
_NEWEST_FIRST = re.compile(r"reversed\(|\[::-1\]\[")
_PAST_THE_OPENING = ("[2:]", "[3:]", "[4:]")
LENGTH = "#"  # in a symbol's path


class Position(Unknown):
    """The index that `enumerate` gives an element of a list of unknown length."""

    __slots__ = ("element",)
    element: Value


def items_of(value: Value, site: Site) -> Run:
    """What iterating over a value gives."""
    value = force(value)
    if isinstance(value, Items):
        return _in_set_order(value, site) if value.kind == "set" else value.items
    if isinstance(value, Record):
        return keys_of(value, site)
    if isinstance(value, Choice):
        runs = [Items(items_of(option, site)) for option in value.options if not is_none(option)]
        joined = join(runs, fork_of(value))
        if isinstance(joined, Choice):
            return (Choice(tuple(Group(items_of(run, site)) for run in joined.options), *fork_of(joined)),)
        return joined.items if isinstance(joined, Items) else ()
    if is_none(value):
        return ()
    if getattr(value, "name", "") == "itertools.count()":
        return (Group((Unknown((site.origin(Change.COUNTER, tag=Tag.POSITION),), site.label, site.place),), Count.FEW),)
    if isinstance(value, Instance) and value.cls and (made := site.evaluator.call_method(value, "__iter__", site)):
        return items_of(made, site) if not isinstance(made, Instance) else ()
    if (elements := elements_of(value)) is not value:
        return items_of(elements, site)
    if isinstance(value, Opaque) and value.shape == "cut" and value.default:
        return items_of(value.default, site)
    whole = value if isinstance(value, Unknown) else derived(site, value)
    if isinstance(value, FilePath):
        # What a file holds does not follow from its name.
        whole = Unknown(lambda: writes_to(value, site), site.label, site.place)
    return (Group((part_of(whole, "*"),), Count.MANY),)


def keys_of(record: Record, site: Site) -> Run:
    def key(pair: Value) -> Value:
        found = item_at(pair, 0, site)
        return Group(()) if type(found) is PresentKey else found

    return map_items(entries(record), key)


def _in_set_order(value: Items, site: Site) -> Run:
    members = list(leaves(value.items))
    is_plain = not any(map(is_spliced, value.items))
    if not members or (is_plain and len(members) < 2) or all(map(_is_integer, members)):
        return value.items
    made = (Step(value.place, "the set is made here"),) if value.place and value.place != site.place else ()
    is_sortable = site.node.op == Op.USE and all(map(is_string, members))
    key = "" if site.evaluator.enum_members.isdisjoint(members) else "str"
    edit = Edit(EditKind.SORT_STRINGS, site.place, key) if is_sortable else None
    origin = site.origin(Change.SET_ORDER, Cadence.PROCESS)._replace(via=made, edit=edit)
    return (Group(unordered(value.items), Count.ONCE, (origin,)),)


def _is_integer(member: Value) -> bool:
    if isinstance(member, Position):
        return True
    if type(member) in (Unknown, Opaque) and isinstance(member, Unknown):
        if _WHOLE_NUMBER.fullmatch(member.label):
            return True
        return any(origin.label.startswith("range(") for origin in member.origins[:1])
    return integer(member) is not None


def leaves(items: Run) -> Iterator[Value]:
    """Every value that may be an element."""
    pending = list(reversed(items))
    for _ in range(MAX_ITEMS):
        if not pending:
            return
        item = pending.pop()
        if type(item) is Group:
            pending += reversed(item.items)
        elif type(item) is Choice and is_spliced(item):
            pending += reversed(item.options)
        else:
            yield item


def plain_start(items: Run) -> int:
    """How many items come ahead of the first run of unknown length."""
    return next((at for at, item in enumerate(items) if is_spliced(item)), len(items))


def map_items(items: Run, change: Callable[[Value], Value]) -> Run:
    """Change each element, and keep the groups around them."""

    def changed(item: Value) -> Value:
        if type(item) is Group:
            return regrouped(item, map_items(item.items, change))
        if type(item) is Choice and is_spliced(item):
            return Choice(tuple(map(changed, item.options)), *fork_of(item))
        return change(item)

    return tuple(map(changed, items))


def regrouped(group: Group, items: Run) -> Group:
    return group if items == group.items else Group(items, group.count, group.origins, group.step, group.limit)


def unordered(items: Run) -> Run:
    """The items with every cause of an unsteady order taken off."""

    def steady(item: Value) -> Value:
        if type(item) is Group:
            return Group(unordered(item.items), item.count, without_order(item.origins), item.step, item.limit)
        if type(item) is Choice and is_spliced(item):
            return Choice(tuple(map(steady, item.options)), *fork_of(item))
        if type(item) is Unknown:
            return Unknown(lambda: without_order(item.origins), item.label, item.place, item.lost)
        return item

    return tuple(map(steady, items))


def reverse(items: Run) -> Run:
    return tuple(regrouped(item, reverse(item.items)) if type(item) is Group else item for item in reversed(items))


def any_item(items: Run) -> Value:
    found = join([leaf for _, leaf in zip(range(8), leaves(items), strict=False)])
    return Unknown() if found is MISSING else found


def item_at(value: Value, index: int, site: Site) -> Value:
    if isinstance(value, Choice):
        return each_option(value, lambda option: item_at(option, index, site))
    if isinstance(value, Items):
        found = _item_of_run(value.items, index)
        plain = plain_start(value.items[: index + 1]) if index >= 0 else 0
        return as_first_said(found, value.items[plain:]) if index >= plain else found
    if is_none(value):
        return MISSING
    if isinstance(value, Instance) and value.cls and -len(names := field_names(value.cls)) <= index < len(names):
        return site.evaluator.attribute(value, names[index], site)
    if isinstance(value, Instance) and not value.cls and (field := value.lookup(str(index))):
        return field  # `namedtuple()` made its class
    return part_of(value, str(index), site) if isinstance(value, Unknown) else derived(site, value)


def _item_of_run(items: Run, index: int, depth: int = 0) -> Value:
    ordered = items if index >= 0 else items[::-1]
    ahead = index if index >= 0 else -1 - index
    for passed, item in enumerate(ordered):
        if not is_spliced(item):
            if passed == ahead:
                return force(item)
            continue
        if isinstance(item, Group) and any(origin.tag == Tag.REVISIT for origin in item.origins):
            ahead += 1
            continue
        rest = ordered[passed + 1 :] if index >= 0 else ordered[:passed:-1]
        left = index - passed if index >= 0 else index + passed
        if depth > 4:
            return any_item(items)
        if isinstance(item, Choice):
            runs = [(option, *rest) if index >= 0 else (*rest, option) for option in item.options]
            return join([_item_of_run(run, left, depth + 2) for run in runs], fork_of(item))
        assert isinstance(item, Group)
        if item.count == Count.ONCE:
            return _item_of_run((*item.items, *rest) if index >= 0 else (*rest, *item.items), left, depth + 1)
        found = _item_of_run(item.items, left, depth + 1) if left in (0, -1) else MISSING
        found = any_item(item.items) if found is MISSING else found
        return part_of(found, str(index)) if type(found) is Unknown else found
    return MISSING


def with_item(items: Run, index: int | None, value: Value, site: Site) -> Run:
    """The list after `items[index] = value`."""
    if index is not None and -len(items) <= index < len(items):
        way = items[: index + 1] if index >= 0 else items[index:]
        if not any(map(is_spliced, way)):
            return (*items[:index], value, *(items[index + 1 :] if index != -1 else ()))
        edge = items[index]
        if index in (0, -1) and type(edge) is Group and edge.count == Count.ONCE and edge.items:
            inner = regrouped(edge, with_item(edge.items, index, value, site))
            return (inner, *items[1:]) if index == 0 else (*items[:-1], inner)
        if index == 0:
            return (value, *items)
    return _revisited(items, (value,), Count.ONCE, None, site)


def _revisited(items: Run, edited: Run, count: int, limit: int | None, site: Site) -> Run:
    """Add elements that were edited somewhere in a run of unknown length."""
    changed = {identity(leaf): leaf for leaf in leaves(edited)}
    was_cleared = any(
        identity(old) in changed and not has_marker(changed[identity(old)]) and has_marker(old) for old in leaves(items)
    )
    if was_cleared or any(_lost_its_marker(leaf) for leaf in changed.values()):
        doubt = site.origin(None, tag=Tag.POSITION)
        items = tuple(Group(i.items, i.count, (*i.origins, doubt)) if type(i) is Group else i for i in items)
    return (*items, Group(edited, count, (site.origin(None, tag=Tag.REVISIT),), None, limit))


def _lost_its_marker(value: Value) -> bool:
    return isinstance(value, Record) and "role" not in value.fields and ABSENT in map(value.get, marker_fields())


def adopt(items: Run, edited: Run, site: Site) -> Run:
    """The list with those of its elements that `edited` holds in edited form."""
    waiting: dict[tuple[object, bool], list[Value]] = {}
    bounded: list[tuple[Value, Group]] = []

    def collect(run: Run, repeated: bool, few: Group | None) -> None:
        for item in run:
            if type(item) is Group:
                collect(item.items, repeated or item.count == Count.MANY, item if item.count == Count.FEW else few)
            elif type(item) is Choice and is_spliced(item):
                collect(item.options, repeated, few)
            elif type(item) in (Unknown, Opaque):
                continue  # an edit would have given it a shape
            elif few:
                bounded.append((item, few))
            else:
                waiting.setdefault((_first_identity(item), repeated), []).append(item)

    def replace(run: Run, repeated: bool) -> Run:
        return tuple(replaced(item, repeated) for item in run)

    def replaced(item: Value, repeated: bool) -> Value:
        if type(item) is Group:
            return regrouped(item, replace(item.items, repeated or item.count == Count.MANY))
        if type(item) is Choice and is_spliced(item):
            options = replace(item.options, repeated)
            return item if options == item.options else Choice(options, *fork_of(item))
        forms = waiting.get((_first_identity(item), repeated))
        return forms.pop(0) if forms else item

    collect(edited, False, None)
    result = replace(items, False)
    present = set(leaves(result))
    for (_, repeated), forms in waiting.items():
        if fresh := tuple(form for form in forms if form not in present):
            result = _revisited(result, fresh, Count.MANY if repeated else Count.ONCE, None, site)
    if fresh := tuple(form for form, _ in bounded if form not in present):
        result = _revisited(result, fresh, Count.FEW, bounded[0][1].limit, site)
    return result


def _first_identity(value: Value) -> object:
    while type(value) is Choice:
        value = value.options[0]
    return identity(value)


def sliced(items: Run, lower: Value | None, upper: Value | None, site: Site, guard: int) -> Run:
    start, stop = integer(lower), integer(upper)
    has_lower, has_upper = not is_none(lower), not is_none(upper)
    if not any(map(is_spliced, items)) and (start is not None) == has_lower and (stop is not None) == has_upper:
        return items[start:stop]
    if has_lower and start is not None and start >= 0:
        plain = plain_start(items)
        if 0 < start < 5 and not has_upper and _replaces_its_list(site) and (window := trimming_origin(site, guard)):
            return (last_few(items[min(start, plain) :], None, window),)
        items = items[min(start, plain) :]
        stop = stop - start if stop is not None and stop >= 0 else stop
    elif has_lower and not has_upper:
        assert lower is not None
        return _last(items, lower, site, guard)
    if not has_upper:
        return items
    if stop is not None and stop > 1 and not has_lower and _NEWEST_FIRST.search(site.text):
        return (last_few(reverse(items), stop, window_origin(site, None, stop, guard)),)
    if stop is not None and stop >= 0:
        return _first(items, stop)
    assert upper is not None
    if stop is None and (number(upper) or 0) > 0:
        return (Group(items, Count.FEW, limit=int(number(upper) or 0)),)
    if stop is not None and not any(map(is_spliced, items[stop:])):
        items = items[:stop]
    old = (site.origin(None, tag=Tag.OLD),) if stop is None or stop < -1 else ()
    return tuple(Group(i.items, i.count, i.origins + old, i.step, i.limit) if type(i) is Group else i for i in items)


def _replaces_its_list(cut: Site) -> bool:
    """Code that lifts out the system message does so too, but to a list that is made anew for each request."""
    lifts_the_system = cut.text.endswith("[1:]") and cut.frame.code.sorts_by_role and not cut.text.startswith("self.")
    name, text = cut.text.partition("[")[0], cut.frame.code.snippet.text
    ahead = text[text.rfind("\n", 0, cut.node.start) + 1 : cut.node.start].lstrip()
    keeps_its_opening = ahead.startswith(f"{name} = ") and ahead.endswith("] + ") and cut.text[-4:] in _PAST_THE_OPENING
    return keeps_its_opening or (cut.is_assigned_to(name) and not lifts_the_system)


def _first(items: Run, count: int) -> Run:
    plain = plain_start(items)
    if count <= plain:
        return items[:count]
    runs = (item for item in items if type(item) is Group)
    order = tuple(one for run in runs for one in run.origins if one.change in ORDERS or one.tag == Tag.RETRIEVED)
    heads = (
        part_of(leaf, "head") if type(leaf) in (Unknown, Opaque) and isinstance(leaf, Unknown) else leaf
        for leaf in leaves(items[plain:])
    )
    heads = (as_first_said(head, items[plain:]) for head in heads)
    return (*items[:plain], Group(tuple(heads), Count.FEW, order, None, count - plain))


def _last(items: Run, lower: Value, site: Site, guard: int) -> Run:
    bound = number(lower)
    keep = -int(bound) if bound is not None and -1e9 < bound < 0 else None
    if site.node.op == Op.SLICE:
        keep = keep or kept_from(site.operand_site(1), site)
    if keep and len(items) >= keep and not any(map(is_spliced, items[-keep:])):
        return items[-keep:]
    first = next((at for at, item in enumerate(items) if is_spliced(item)), 0)
    window = window_origin(site, lower, keep, guard)
    if keep is None and window is None and _is_near_the_start(lower):
        return items[first:]
    if window is None and not 0 < (keep or 0) < LARGE_CAP and site.node.op == Op.SLICE and _replaces_its_list(site):
        return items[first:]  # a seldom cut leaves a list that goes on growing
    return (last_few(items[first:], keep, window),)


def _is_near_the_start(index: Value) -> bool:
    """Whether on some branch it only skips the opening messages."""
    return any(integer(option) in (0, 1, 2) for option in options_of(index))


def last_few(items: Run, keep: int | None, window: Origin | None) -> Group:
    inherited = [o for item in items if type(item) is Group for o in item.origins if o.tag != Tag.REVISIT]
    origins = tuple({origin.place: origin for origin in [*inherited, *filter(None, [window])]}.values())
    return Group(tuple(dict.fromkeys(leaves(items))), Count.FEW, origins, None, keep)


def numbered(items: Run, start: int | None, site: Site) -> Run:
    """The pairs of `enumerate`."""

    def pair(element: Value) -> Value:
        position = Position((site.origin(Change.COUNTER, tag=Tag.POSITION),), site.label, site.place)
        position.element = element
        return Items((position, element), "tuple")

    plain = plain_start(items) if start is not None else 0
    known = tuple(Items((Const((start or 0) + at), item), "tuple") for at, item in enumerate(items[:plain]))
    return known + map_items(items[plain:], pair)


def concatenate(left: Run, right: Run, site: Site) -> Run:
    if len(left) + len(right) <= MAX_ITEMS:
        return _with_a_moving_message(left, right, site) or left + right
    return (Group((derived(site, *left[:9], *right[:9], lost=True),), Count.MANY),)


def _with_a_moving_message(left: Run, right: Run, site: Site) -> Run | None:
    """In `turns[:-4] + [reminder] + turns[-4:]` the reminder stands at another place on each turn."""
    message, recent = (left[-1], right[0]) if left and right else (None, None)
    if type(message) is not Record or type(recent) is not Group or (recent.limit or 0) < AN_OLDER_TURN:
        return None
    is_amid_turns = any(type(run) is Group and has_tag(run.origins, Tag.OLD) for run in left)
    if not is_amid_turns or message in recent.items or all(one.change != Change.WINDOW for one in recent.origins):
        return None
    return (*left[:-1], with_origins(message, (site.origin(Change.REWRITE),)), *right)


def set_of(items: Run, site: Site) -> Items:
    distinct = {item.value if type(item) is Const else item: item for item in unordered(items)}
    return Items(tuple(distinct.values()), "set", site.place)


def length(value: Value, site: Site) -> Value:
    if isinstance(value, Items) and not any(map(is_spliced, value.items)):
        return Const(len(value.items))
    if type(value) is Const and isinstance(value.value, str):
        return Const(len(value.value))

    def trace() -> tuple[Origin, ...]:
        if isinstance(value, Text | Unknown):
            inner = without_order(origins_of(part_of(value, LENGTH) if isinstance(value, Unknown) else value))
            # A time or an id is about as long as the one before.
            return tuple(one for one in inner if one.change not in (Change.CLOCK, Change.RANDOM, Change.KEY_ORDER))
        groups = [item for item in getattr(value, "items", ()) if type(item) is Group]
        groups += [one for group in groups if group.count == Count.ONCE for one in group.items if type(one) is Group]
        unread = [
            one for group in groups if group.count == Count.MANY for one in group.items if isinstance(one, Unknown)
        ]
        symbols = [one for one in origins_of(*unread) if one.change is None and one.path[-1:] == ("*",)]
        return (
            *(origin for group in groups for origin in group.origins if origin.change == Change.STATE),
            *(symbol._replace(path=(*symbol.path[:-1], LENGTH)) for symbol in symbols),
        )

    return Unknown(trace, site.label, site.place)
