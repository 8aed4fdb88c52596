"""Joins the values of two branches, and widens a value over the passes of a loop."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from cachelint.evaluate.constants import has_marker
from cachelint.evaluate.flattening import simplified
from cachelint.evaluate.objects import MISSING, Class, Function, Instance, Module, Opaque, options_of
from cachelint.evaluate.origins import has_state, has_tag, origins_of, part_of, rewritten, without_order
from cachelint.evaluate.suspects import likeliest, promise
from cachelint.evaluate.thresholds import branch_test, is_seldom
from cachelint.evaluate.writers import first_write
from cachelint.model.cadence import Change
from cachelint.model.places import Place
from cachelint.model.values import (
    ABSENT,
    Choice,
    Const,
    Count,
    Group,
    Items,
    Lazy,
    Origin,
    Origins,
    Record,
    Tag,
    Text,
    Unknown,
    Value,
    force,
)

MAX_OPTIONS = 8
_MERGED = (Items, Text, Record)
_STORED_WHOLE = (Unknown, Opaque, Choice)
_IDENTIFYING_KEYS = ("role", "type", "name")
Run = tuple[Value, ...]
is_spliced: Callable[[Value], bool] = attrgetter("is_spliced")


class Fork(NamedTuple):
    """The test that chooses between values."""

    key: Hashable = None
    origins: Origins = ()
    place: Place | None = None


ANY = Fork()


def is_same(one: Value, other: Value) -> bool:
    return one is other or (type(one) is Const and _sameness(one) == _sameness(other))


def _sameness(value: Value) -> object:
    return (value.value, type(value.value)) if type(value) is Const and value is not ABSENT else value


def is_string(value: Value) -> bool:
    return type(value) is Text or (type(value) is Const and type(value.value) is str)


def parts_of(value: Value) -> Run:
    if isinstance(value, Text):
        return value.parts
    return () if type(value) is Const and value.value == "" else (value,)


def join(values: Sequence[Value], fork: Fork = ANY) -> Value:
    """One value that stands for any of these. What they share stays outside the choice."""
    if MISSING in values:
        values = [value for value in values if value is not MISSING]
    if not values:
        return MISSING
    first = values[0]
    for value in values:
        if value is not first and not is_same(value, first):
            break
    else:
        return first
    if len(values) == 2 and (merged := _join_two(first, values[1], fork)):
        return merged
    choice = Choice(tuple(values), *fork)
    if choice.size <= MAX_OPTIONS and (fork.key is not None or choice.size == 2):
        return choice
    distinct: dict[object, Value] = {}
    for leaf in options_of(choice):
        distinct.setdefault(_sameness(leaf), leaf)
    kept = list(distinct.values())
    if type(kept[-1]) is Text:  # a text that is built after a row of early returns is the usual way
        kept[:-1] = likeliest(kept[:-1], MAX_OPTIONS - 1, _claim)
    return Choice(tuple(likeliest(kept, MAX_OPTIONS, _claim)), None, partial(_with_inner_guards, choice), fork.place)


def _claim(option: Value) -> int:
    """To a place in a choice that is full. Only fixed texts, and functions that build none, give way."""
    return min(promise(option), 1) if type(option) is Function else not (type(option) is Const and is_string(option))


def _with_inner_guards(choice: Choice) -> tuple[Origin, ...]:
    """A flattened choice still shows that a marker in it is for only a few elements."""
    inner = (option for option in choice.options if type(option) is Choice and has_marker(option))
    guards = (one for option in inner for one in _with_inner_guards(option) if one.tag == Tag.POSITION)
    return (*choice.origins, *islice(guards, 1))


def each_option(choice: Choice, operation: Callable[[Value], Value]) -> Value:
    return join([operation(option) for option in choice.options], fork_of(choice))


def fork_of(choice: Choice) -> Fork:
    return Fork(choice.key, lambda: choice.origins, choice.place)


def _as_list_like(value: Value, edited: Value) -> Value:
    """An unknown list in the form that an edit of it has given it, so that the two line up."""
    head = edited.items[0] if isinstance(edited, Items) and edited.items else None
    if type(value) not in (Unknown, Opaque) or type(head) is not Group or len(head.items) != 1:
        return value
    place = getattr(value, "place", None)
    return Items((head,)) if place and getattr(head.items[0], "place", None) == place else value


def _as_object_like(value: Value, edited: Value) -> Value:
    """A class or a module in the form that a store to one of its attributes has given it."""
    is_edited = type(value) in (Class, Module) and isinstance(edited, Instance) and edited.outside is value
    return first if is_edited and isinstance(first := identity(edited), Instance) else value


def _join_two(one: Value, other: Value, fork: Fork) -> Value | None:
    if type(one) is not type(other):
        one, other = _as_object_like(one, other), _as_object_like(other, one)
    if type(one) not in _MERGED and type(other) not in _MERGED and not isinstance(one, Instance):
        return None
    if type(one) is not type(other):
        one, other = _as_list_like(one, other), _as_list_like(other, one)
    if isinstance(one, Items) and isinstance(other, Items):
        if one.kind != other.kind:
            return None
        return Items(simplified(_join_runs(one.items, other.items, fork, True)), one.kind, one.place)
    if is_string(one) and is_string(other) and (isinstance(one, Text) or isinstance(other, Text)):
        return Text(simplified(_join_runs(parts_of(one), parts_of(other), fork, False)))
    if isinstance(one, Instance) and isinstance(other, Instance) and one.same is other.same:
        sides = (one, other)
        return one.layered(lambda name: join_optional([side.lookup(name) for side in sides], fork))
    if isinstance(one, Record) and other is one.same:
        other = as_record(other)
    elif isinstance(other, Record) and one is other.same:
        one = as_record(one)
    if isinstance(one, Record) and isinstance(other, Record) and _are_alike(one, other):
        return join_records(one, other, lambda a, b: join([a, b], fork), _join_runs(one.rest, other.rest, fork, False))
    return None


def join_optional(values: Sequence[Value | None], fork: Fork = ANY) -> Value | None:
    present = [value for value in values if value is not None]
    return join(present, fork) if present else None


def as_record(value: Value) -> Record:
    return value if isinstance(value, Record) else Record({}, getattr(value, "place", None), {}, (value,), (), value)


def _are_alike(one: Record, other: Record) -> bool:
    if one.same is other.same:
        return True
    for key in _IDENTIFYING_KEYS:
        mine, theirs = one.get(key), other.get(key)
        if (mine or theirs) and not (mine and theirs and is_same(mine, theirs)):
            return False
    return bool(one.fields.keys() & other.fields.keys()) or not (one.fields and other.fields)


def join_records(one: Record, other: Record, merge: Callable[[Value, Value], Value], rest: Run) -> Record:
    def field(record: Record, key: str) -> Value:
        unknown = next((part for part in record.rest if isinstance(part, Unknown)), None)
        return record.get(key) or (part_of(unknown, key) if unknown else ABSENT)

    def merged(key: str) -> Value:
        return merge(field(one, key), field(other, key))

    fields = {**one.fields, **other.fields}
    for key in fields:
        if one.fields.get(key) is not other.fields.get(key):
            fields[key] = Lazy(partial(merged, key))
    origins = one.origins + (other.origins and tuple(origin for origin in other.origins if origin not in one.origins))
    return Record(fields, one.place, {**one.places, **other.places}, rest, origins, one.same)


def _common(one: Run, other: Run) -> tuple[int, int]:
    """How many items the runs share at their starts, and then at their ends."""
    most = min(len(one), len(other))
    head = tail = 0
    while head < most and is_same(one[head], other[head]):
        head += 1
    while tail < most - head and is_same(one[-1 - tail], other[-1 - tail]):
        tail += 1
    return head, tail


def _join_runs(one: Run, other: Run, fork: Fork, pairwise: bool) -> Run:
    head, tail = _common(one, other)
    mine, theirs = one[head : len(one) - tail], other[head : len(other) - tail]
    middle: list[Value] = []
    while pairwise and mine and theirs and (pair := _join_pair(mine[0], theirs[0], fork, len(mine) == len(theirs))):
        middle.append(pair)
        mine, theirs = mine[1:], theirs[1:]
    if mine or theirs:
        middle.append(Choice((Group(mine), Group(theirs)), *fork))
    return (*one[:head], *middle, *one[len(one) - tail :])


def _join_pair(one: Value, other: Value, fork: Fork, aligned: bool) -> Value | None:
    """Two items at one position, if they can be told to be two forms of the same."""
    if one is other:
        return one
    if isinstance(one, Group) and isinstance(other, Group):
        if (one.count, one.origins) != (other.count, other.origins):
            return None
        return Group(_join_runs(one.items, other.items, fork, True), one.count, one.origins, one.step, one.limit)
    if is_spliced(one) or is_spliced(other):
        return None
    return join([force(one), force(other)], fork) if aligned or identity(one) is identity(other) else None


def identity(value: Value) -> object:
    return value.same if isinstance(value, (Record, Instance)) else value


class Growth(NamedTuple):
    """How the passes of a loop, or the calls of a method, repeat."""

    times: int
    origins: tuple[Origin, ...]
    limit: int | None = None

    def group(self, items: Run) -> Run:
        origins = without_order(self.origins) if _is_stored_by_index(items) else self.origins
        return (Group(items, self.times, origins, None, self.limit),) if items else ()


def _is_stored_by_index(items: Run) -> bool:
    """Such an element stands where its index says, in whatever order it came."""
    only = items[0] if len(items) == 1 else None
    return type(only) is Group and (has_tag(only.origins, Tag.REVISIT) or _is_stored_by_index(only.items))


def widen(before: Value, after: Value, growth: Growth) -> Value:
    """The value once what led from `before` to `after` has happened any number of times."""
    if is_same(before, after) or before is MISSING:
        return after
    before = _as_object_like(before, after)
    if isinstance(after, Choice) and isinstance(before, Items | Text | Record):
        grown: list[Value] = [one for one in options_of(after) if type(one) is type(before) and one is not before]
        after = _as_one(grown, before) if grown else after
        if grown and isinstance(after, Choice) and growth.times == Count.ONCE:
            return each_option(after, lambda option: widen(before, option, growth))
    if isinstance(before, Instance) and isinstance(after, Instance) and before.same is after.same:
        return before.layered(partial(_widen_attribute, before, after, growth))
    if isinstance(after, Items) and isinstance(before, Items):
        return Items(simplified(_widen_run(before.items, after.items, growth)), after.kind, after.place)
    if isinstance(after, Items) and isinstance(before, Unknown) and after.items and is_spliced(after.items[0]):
        return Items((after.items[0], *growth.group(after.items[1:])), after.kind, after.place)
    if isinstance(after, Record) and (isinstance(before, Record) or after.same is before):
        return _widen_record(as_record(before), after, growth)
    if isinstance(after, Text) and (is_string(before) or after.parts[:1] == (before,)):
        old = parts_of(before)
        if sum(_common(old, after.parts)) == len(old):
            return Text(_widen_run(old, after.parts, growth))
    return after if growth.times == Count.ONCE else _toggled(before, after, growth)


def _as_one(grown: list[Value], before: Value) -> Value:
    """Lists that only add to an earlier one become one list, which `join` does for no more than two."""
    start = before.items if isinstance(before, Items) else None
    if start and all(isinstance(one, Items) and one.items[: len(start)] == start for one in grown):
        return reduce(lambda one, other: join([one, other]), grown)
    return join(grown)


def _widen_attribute(before: Instance, after: Instance, growth: Growth, name: str) -> Value | None:
    old, new = before.lookup(name), after.lookup(name)
    if not (old and new) or is_same(old, new):
        return new or old
    is_state = has_state(growth.origins)
    write = first_write(before.cls, name) if before.cls and is_state else None
    if write:
        origins = tuple(
            one._replace(place=write.place, label=f"{one.label}.{name}") if one.change == Change.STATE else one
            for one in growth.origins
        )
        growth = growth._replace(origins=origins)
        new = rewritten(new, lambda one: one._replace(via=(*one.via, write))) if type(new) in _STORED_WHOLE else new
    return widen(old, new, growth)


def _widen_record(before: Record, after: Record, growth: Growth) -> Record:
    def field(old: Value, new: Value) -> Value:
        return new if old is ABSENT else widen(old, new, growth)

    widened = join_records(before, after, field, _widen_run(before.rest, after.rest, growth))
    if any(key not in before.fields and value is not ABSENT for key, value in after.fields.items()):
        # An unknown mapping may have had the key, which then stands where it did.
        origins = without_order(growth.origins) if before.rest else growth.origins
        widened.origins += tuple(origin for origin in origins if origin.change != Change.STATE)
    return widened


def _widen_run(before: Run, after: Run, growth: Growth) -> Run:
    added = len(after) - len(before)
    head, tail = _common(before, after)
    if added < 0:
        return after
    is_last_replaced = not added and head == len(before) - 1 and not is_spliced(before[-1])
    if is_last_replaced and growth.times != Count.ONCE and (more := _added_on_one_side(after[-1])):
        return (*after, *growth.group(more))
    at = head if tail and head + tail == len(before) else len(before)
    kept = tuple(
        widen(old, new, growth) if type(new) is Record and identity(old) is identity(new) else new
        for old, new in zip(before[:at], after, strict=False)
    )
    return (*kept, *growth.group(after[at : at + added]), *after[at + added :])


def _added_on_one_side(last: Value) -> Run:
    """Where one side of a branch edits a list's last element and the other adds behind it, what is added."""
    if type(last) is Group:
        return last.items[1:] or (_added_on_one_side(last.items[0]) if last.items else ())
    sides = last.options if type(last) is Choice and is_spliced(last) else ()
    return next(filter(None, map(_added_on_one_side, sides)), ())


def _toggled(before: Value, after: Value, growth: Growth) -> Value:
    """A value that is replaced. It is a state of the loop only if it takes fixed values in turn."""
    if isinstance(before, Const) and isinstance(before.value, int | float) and not isinstance(before.value, bool):
        counting = tuple(o._replace(change=Change.COUNTER) for o in growth.origins if o.change == Change.STATE)
        place = getattr(after, "place", None)
        label = getattr(after, "label", "")
        counting = tuple(o._replace(place=place or o.place, label=label or o.label) for o in counting)
        return Unknown(lambda: counting + origins_of(after), label, place)
    if isinstance(after, Choice) and is_same(after.options[-1], before) and is_seldom(branch_test(after.key)):
        return after
    leaves = [leaf for leaf in options_of(after) if not is_same(leaf, before)]
    if leaves == [ABSENT] and type(after) is Choice:
        return after  # it keeps the reason for which the key goes
    is_flag = type(before) is Const and isinstance(before.value, bool)
    if leaves and (is_flag or all(type(leaf) is Const for leaf in (before, *leaves))):
        states = tuple(origin for origin in growth.origins if origin.change == Change.STATE)
        options = (before, *leaves[:MAX_OPTIONS])
        if states and all(map(is_string, options)):
            return Choice(options, None, lambda: states + _replies_behind(after), states[0].place)
        return Choice(options, None, states)
    return join([before, *leaves])


def _replies_behind(value: Value) -> tuple[Origin, ...]:
    """The answers of a model that decide a choice, or any choice inside it."""
    if type(value) is not Choice:
        return ()
    inner = (origin for option in value.options for origin in _replies_behind(option))
    return tuple(origin for origin in (*value.origins, *inner) if origin.tag == Tag.REPLY)


def settle(
    start: Value, step: Callable[[Value], Value], growth: Growth, last: Callable[..., Value] | None = None
) -> Value:
    """Like `widen`, with a second step for lists, to see what a turn does to what the turn before it added."""
    once = step(start)
    if _has_grown(start) and type(once) is type(start) and not _has_grown(once):
        return start  # a step that starts afresh does not undo the growth that comes after it
    primed = prime(start, once, growth)
    return (last or finish)(start, once, primed, step(primed), growth) if isinstance(primed, Items) else primed


def _has_grown(value: Value) -> bool:
    return any(map(is_spliced, value.items if isinstance(value, Items) else getattr(value, "rest", ())))


def prime(start: Value, once: Value, growth: Growth) -> Value:
    """The widened value, with a list's newest items standing by themselves at its end."""
    widened = widen(start, once, growth)
    last = widened.items[-1] if isinstance(widened, Items) and widened.items and widened.kind != "set" else None
    if isinstance(widened, Items) and type(last) is Group and last.origins is growth.origins:
        return Items((*widened.items, Group(last.items, Count.ONCE, growth.origins)), widened.kind, widened.place)
    return widened


def finish(start: Value, once: Value, primed: Value, twice: Value, growth: Growth) -> Value:
    if not (isinstance(primed, Items) and isinstance(twice, Items)):
        return primed
    known = len(primed.items) - 1
    if known < 1 or len(twice.items) <= known + 1 or type(previous := twice.items[known]) is not Group:
        return primed if isinstance(start, Items) and start.items and twice is once else twice
    newest = Group(twice.items[known + 1 :], Count.ONCE, growth.origins)
    return Items((*twice.items[:known], *growth.group(previous.items), newest), twice.kind, twice.place)
