"""Walks lists and texts, keeping track of the groups and choices around each element."""

from collections.abc import Iterator
from typing import NamedTuple

from cachelint.evaluate.frames import Frame
from cachelint.evaluate.list_classes import elements_of
from cachelint.evaluate.objects import External, Instance, Rendered
from cachelint.evaluate.origins import has_state, has_tag
from cachelint.knowledge.spellings import spellings
from cachelint.model.cadence import Change
from cachelint.model.places import Place, Step
from cachelint.model.values import (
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
from cachelint.requests.variants import Decisions, Picker

MAX_VISITS = 20_000


class Within(NamedTuple):
    origins: tuple[Origin, ...] = ()
    trail: tuple[Step, ...] = ()  # outermost first
    choices: tuple[Choice, ...] = ()
    way: Decisions = ()
    run: Group | None = None  # the outermost group that repeats or grows
    times: int = Count.ONCE
    limit: int | None = None
    endless: tuple[Group, ...] = ()  # the groups that repeat with no bound
    moments: tuple[Frame, ...] = ()  # in which the texts around it were put together

    def has(self, tag: str) -> bool:
        return has_tag(self.origins, tag)

    @property
    def fixed_in(self) -> list[Frame]:
        """The frames that took a value as it was then, into a text or into a copy of its list."""
        return [*self.moments, *(origin.moment for origin in self.origins if origin.tag == Tag.COPIED)]

    def through(self, place: Place | None) -> Within:
        note = "it is put in this field" if self.trail else "it goes into the request here"
        return self._replace(trail=(*self.trail, Step(place, note))) if place else self

    def inside(self, group: Group) -> Within:
        if not (group.origins or group.step or group.count):
            return self
        is_run = group.count != Count.ONCE or has_state(group.origins)
        # A bound on an outer group also bounds the repeats that it was cut from.
        count = self.times if self.times == Count.FEW else max(self.times, group.count)
        return Within(
            self.origins + group.origins,
            (*self.trail, group.step.step) if group.step else self.trail,
            self.choices,
            self.way,
            self.run or (group if is_run else None),
            count,
            self.limit or group.limit,
            (*self.endless, group) if group.count == Count.MANY else self.endless,
            (*self.moments, group.step.moment) if group.step else self.moments,
        )


class Walker:
    def __init__(self, picker: Picker) -> None:
        self.picker = picker
        self.visits = 0

    def one(self, value: Value | None, within: Within) -> tuple[Value | None, Within]:
        """A value with its choices made. None if that leaves nothing."""
        value = value.get() if type(value) is Lazy else value
        if type(value) is Choice:
            origins, trail, choices, way, run, times, limit, endless, moments = within
            while type(value) is Choice:
                choices += (value,)
                value, way = self.picker.pick(value, way, value.is_spliced and _is_of_turns(run))
                value = force(value)
            within = Within(origins, trail, choices, way, run, times, limit, endless, moments)
        if type(value) is Instance:
            elements = elements_of(value)
            return (value, within) if elements is value else self.one(elements, within)
        if type(value) is Const:
            return (None if value.value is None else value), within
        return (None if isinstance(value, External) and value.name.endswith(spellings("not-given")) else value), within

    def field(self, record: Record, key: str, within: Within) -> Value | None:
        return self.one(record.fields.get(key), within)[0]

    def each(self, whole: Value | None, within: Within, opened: type = Items) -> Iterator[tuple[Value, Within]]:
        """The elements of a list or, with `opened` as Text, the parts of a text. Any other value is its own."""
        pending = [(whole, within)]
        while pending:
            self.visits += 1
            if self.visits > MAX_VISITS:
                yield Unknown(label="the prompt has too many parts", lost=True), within
                return
            value, around = self.one(*pending.pop())
            if type(value) is Const:
                yield value, around
            elif opened is Text and type(value) is Rendered:
                pending.append((value.text.get(), around))
            elif type(value) is Group:
                inner = around.inside(value)
                pending += [(item, inner) for item in reversed(value.items)]
            elif type(value) is Text and opened is Text:
                pending += [(part, around) for part in reversed(value.parts)]
            elif type(value) is Items and opened is Items and (value.kind != "tuple" or not _is_pair(value)):
                pending += [(item, around) for item in reversed(value.items)]
            elif value is not None:
                yield value, around


def _is_of_turns(run: Group | None) -> bool:
    return run is not None and run.count == Count.MANY and (has_state(run.origins) or has_tag(run.origins, Tag.SORTED))


def _is_pair(value: Items) -> bool:
    """A message written as `(role, text)`."""
    first = force(value.items[0]) if len(value.items) == 2 else None
    return type(first) is Const and isinstance(first.value, str) and first.value.isalpha() and len(first.value) < 12


def is_doubtful(within: Within) -> bool:
    """Whether, for every group that repeats, a guard may hold for only a few of its elements."""
    guards = [
        origin
        for choice in within.choices
        for origin in choice.origins
        if origin.tag == Tag.POSITION or (origin.tag == Tag.PASS and origin.change != Change.DATA)
    ]
    if within.has(Tag.POSITION) or not within.endless:
        return within.has(Tag.POSITION) or any(origin.tag == Tag.POSITION for origin in guards)
    return all(any(_varies_within(guard, group) for guard in guards) for group in within.endless)


def _varies_within(guard: Origin, group: Group) -> bool:
    loops = [origin.place for origin in group.origins if origin.tag == Tag.LOOP]
    frames = list(guard.moment.outwards()) if isinstance(guard.moment, Frame) else []
    around = [frame.at(frame.scope).place for frame in frames if frame.parent]
    if guard.moment is None:
        return not loops or guard.place in loops
    # A flag of a loop that walks the finished list varies over all its elements, whichever loop made them.
    is_of_a_later_loop = guard.label.startswith("for ") and not any(frame.repeats for frame in frames)
    return not loops or is_of_a_later_loop or any(loop in around or loop.holds(guard.place) for loop in loops)
