"""Collects and rewrites the origins inside values."""

import re
from collections.abc import Callable, Iterable
from operator import attrgetter

from cachelint.evaluate.frames import Frame, Site
from cachelint.evaluate.objects import Arguments, Bound, External, FilePath, Instance, Opaque, Rendered, Test
from cachelint.knowledge.names import ends_with, is_named, mentions, words_for
from cachelint.knowledge.spellings import any_spelling
from cachelint.model.cadence import Cadence, Change
from cachelint.model.values import (
    Choice,
    Const,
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

MAX_ORIGINS = 24
MAX_VISITS = 400
ORDERS = (Change.SET_ORDER, Change.COMPLETION_ORDER, Change.LISTING_ORDER)
VOLATILE = (Change.CLOCK, Change.RANDOM, Change.COUNTER)
_WHOLE_VALUE = ("head", "hex", "text", "isoformat", "timestamp", "astimezone", "hexdigest", "datetime")
# A fresh id is only the key of what such a call finds. It may be run in a thread.
_LOOK_UP = re.compile(rf"(?:[\w.]*to_thread\( ?)?[\w.]*?(?<![a-z_])_?(?:{'|'.join(words_for('finding'))})_\w+[(,]")
_SCRATCH_PATH = re.compile(any_spelling("scratch-paths") + r"\(")
STRUCTURAL = (Tag.OLD, Tag.REVISIT, Tag.MARKED, Tag.LOOP, Tag.COPIED, Tag.SORTED, Tag.EXAMPLES)
_PLAIN_UNKNOWNS = (Unknown, Opaque, External, Test, FilePath)
_SLOTS = {kind: [slot for base in kind.__mro__[:-1] for slot in vars(base)["__slots__"]] for kind in _PLAIN_UNKNOWNS}
_tag_of = attrgetter("tag")


def origins_of(*values: Value) -> tuple[Origin, ...]:
    found: dict[tuple[object, ...], Origin] = {}
    seen: set[Value] = set()
    pending = list(reversed(values))
    while pending and len(seen) < MAX_VISITS and len(found) < MAX_ORIGINS:
        value = force(pending.pop())
        if type(value) is Const or value in seen:
            continue
        seen.add(value)
        own: Iterable[Origin] = ()
        if isinstance(value, Unknown):
            own = value.origins
        elif isinstance(value, Text):
            pending += value.parts
        elif isinstance(value, Items):
            pending += value.items
        elif isinstance(value, Group):
            own = value.origins
            pending += value.items
        elif isinstance(value, Record):
            own = value.origins
            pending += (*value.fields.values(), *value.rest)
        elif isinstance(value, Choice):
            pending += value.options
            if all(type(option) is Const for option in value.options):
                own = controlling(value.origins)
        for origin in own:
            if origin.tag not in STRUCTURAL:
                found.setdefault((origin.change, origin.place, origin.path, origin.tag, origin.cadence), origin)
    return tuple(found.values())


def controlling(origins: Iterable[Origin]) -> tuple[Origin, ...]:
    return tuple(origin if origin.change == Change.STATE else origin._replace(tag=Tag.CONTROL) for origin in origins
                 if origin.tag not in (Tag.PASS, Tag.USER) or origin.change == Change.STATE)  # fmt: skip


def derived(site: Site, *inputs: Value, lost: bool = False) -> Unknown:
    """An unknown value that changes whenever its inputs do."""
    return Unknown(lambda: origins_of(*inputs), site.label, site.place, lost)


def guessed(site: Site, inputs: list[Value], tag: str = "") -> Callable[[], tuple[Origin, ...]]:
    """The origins of what an unread call returns: those of its inputs, on the assumption that it uses them.

    `tag` goes on those of its arguments, which are the inputs but for the first.
    """

    def trace() -> tuple[Origin, ...]:
        note = f"the result of `{site.label}` depends on its arguments"
        step = site.step("it passes through this call")
        own = origins_of(inputs[0]) if tag else ()
        is_look_up = _LOOK_UP.match(site.label) is not None
        is_a_pick = is_look_up and ends_with(site.label.partition("(")[0].rpartition(".")[0], "fixed-table")
        return tuple(
            origin._replace(
                assumption=origin.assumption or note,
                via=(*origin.via, step),
                tag=tag if tag and origin.tag in (Tag.NONE, Tag.USER) and origin not in own else origin.tag,
            )
            for origin in origins_of(*(inputs if tag else map(_scalars, inputs)))
            if origin.change not in (Change.KEY_ORDER, Change.WINDOW, Change.REWRITE)
            and not (tag and origin.tag == Tag.TURN)
            and not (is_look_up and origin.change in (Change.RANDOM, *ORDERS))
            and not (is_a_pick and origin.change == Change.DATA and origin not in origins_of(*inputs[:1]))
            and not (origin.change == Change.RANDOM and _SCRATCH_PATH.search(origin.label))
            and not (origin.change in (*VOLATILE, *ORDERS) and (tag or len(origin.via) > 1))
        )

    return trace


def _scalars(value: Value) -> Value:
    """What changes in one field of a dict, or in one message, says nothing of what an unread call makes of them."""
    value = force(value)
    members = (*value.items[:2], *value.items[-1:]) if isinstance(value, Items) else (value,)
    members = tuple(leaf for one in members for leaf in getattr(one, "options", None) or getattr(one, "items", (one,)))
    if any(isinstance(member, Record | Instance) and len(getattr(member, "fields", "..")) > 1 for member in members):
        return Unknown(
            tuple(
                origin for origin in origins_of(value) if origin.change in (None, *ORDERS) and origin.tag != Tag.REPLY
            )
        )
    return value


def part_of(whole: Unknown, key: str, site: Site | None = None) -> Unknown:
    """An attribute, a key or an element of an unknown value."""

    def trace() -> tuple[Origin, ...]:
        # A record that is looked up by a fresh id need not hold it.
        is_field = key.isidentifier() and key not in _WHOLE_VALUE
        return tuple(
            _of_part(origin, key)
            for origin in whole.origins
            if not (is_field and origin.assumption and origin.change in (*VOLATILE, *ORDERS))
        )

    if site is None:
        return Unknown(trace, whole.label, whole.place, whole.lost)
    return Unknown(trace, site.label, site.place, whole.lost)


def _of_part(origin: Origin, key: str) -> Origin:
    if origin.change is None and len(origin.path) < 6:
        return origin._replace(path=(*origin.path, key))
    is_of_the_sender = origin.change == Change.DATA and origin.tag == Tag.NONE and is_named(key, "sender")
    return origin._replace(tag=Tag.USER) if is_of_the_sender else origin


def with_origin(value: Value, origin: Origin) -> Value:
    if isinstance(value, Unknown) and type(value) in _PLAIN_UNKNOWNS:
        return _with_origins(value, lambda: (*value.origins, origin))
    return value


def rewritten(value: Value, change: Callable[[Origin], Origin | None], depth: int = 0) -> Value:
    """The same value with each origin changed, or dropped where `change` gives None."""
    if type(value) is Const or depth > 24:
        return value

    def each(origins: Iterable[Origin]) -> tuple[Origin, ...]:
        return tuple(filter(None, map(change, origins)))

    def inner(values: Iterable[Value]) -> tuple[Value, ...]:
        return tuple([rewritten(one, change, depth + 1) for one in values])

    if isinstance(value, Lazy):
        return Lazy(lambda: rewritten(value.get(), change, depth))
    if isinstance(value, Text):
        return Text(inner(value.parts))
    if isinstance(value, Items):
        return Items(inner(value.items), value.kind, value.place)
    if isinstance(value, Group):
        return Group(inner(value.items), value.count, each(value.origins), value.step, value.limit)
    if isinstance(value, Choice):
        return Choice(inner(value.options), value.key, lambda: each(value.origins), value.place)
    if isinstance(value, Record):
        fields = dict(zip(value.fields, inner(value.fields.values()), strict=True))
        return Record(fields, value.place, value.places, inner(value.rest), each(value.origins), value.same)
    if isinstance(value, Bound):
        given = value.arguments
        named = dict(zip(given.named, inner(given.named.values()), strict=True))
        kept = Arguments(list(inner(given.positional)), named, given.spread, given.starred, given.places)
        return Bound(value.function, kept, value.assumption)
    if isinstance(value, Rendered):
        return rewritten(value.text.get(), change, depth)
    if type(value) in _PLAIN_UNKNOWNS:
        assert isinstance(value, Unknown)
        return _with_origins(value, lambda: each(value.origins))
    return value


def _with_origins(value: Unknown, origins: Callable[[], tuple[Origin, ...]]) -> Unknown:
    copy = object.__new__(type(value))
    for slot in _SLOTS[type(value)]:
        setattr(copy, slot, getattr(value, slot))
    copy._origins = origins
    return copy


def capped(value: Value, cadence: Cadence, made_in: Frame | None = None) -> Value:
    """The value as it is once kept, so that it changes no faster than `cadence`.

    With `made_in`, only what was made during a call of that function is kept: its arguments change as they did.
    """

    def cap(origin: Origin) -> Origin:
        frames = origin.moment.outwards() if isinstance(origin.moment, Frame) else ()
        if made_in and not any(frame.graph is made_in.graph for frame in frames):
            return origin
        return origin._replace(cadence=cadence if origin.cadence is None else min(origin.cadence, cadence))

    return rewritten(value, cap)


def without_order(origins: Iterable[Origin]) -> tuple[Origin, ...]:
    return tuple(origin for origin in origins if origin.change not in ORDERS and origin.tag != Tag.SHUFFLE)


def copy_origins(run: Group, site: Site) -> tuple[Origin, ...]:
    """Notes when a list that methods add to is copied, unless it is a history, which is judged in another way."""
    stored = (origin for origin in run.origins if origin.tag == Tag.STORED)
    is_state = any(not mentions(origin.label, "history", "messages") for origin in stored)
    return (site.origin(None, tag=Tag.COPIED),) if is_state else ()


def has_state(origins: Iterable[Origin]) -> bool:
    return any(origin.change == Change.STATE for origin in origins)


def has_tag(origins: Iterable[Origin], tag: str) -> bool:
    return tag in map(_tag_of, origins)
