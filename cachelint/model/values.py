"""Symbolic values: what is known of an expression without running it.

Values never change once made, and compare by identity. An edit in place makes a new value that
shares its untouched parts with the old one, which is how branches and loops are lined up again.
"""

from collections.abc import Callable, Hashable, Mapping
from enum import IntEnum
from types import MappingProxyType
from typing import NamedTuple, Protocol

from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Edit
from cachelint.model.places import Place, Step


class Moment(Protocol):
    """The activation of a function or of a loop's body in which a value was made."""


class Origin(NamedTuple):
    """Something that a value depends on and that may change.

    Without `change` it is a symbol: a parameter that no caller binds, or an element of a list of
    unknown content. `path` holds the keys and attributes through which the symbol was read.
    """

    change: Change | None
    place: Place
    label: str
    moment: Moment | None = None
    cadence: Cadence | None = None  # the fastest it can change; None leaves that to where it was made
    path: tuple[str, ...] = ()
    via: tuple[Step, ...] = ()
    assumption: str | None = None
    edit: Edit | None = None
    tag: str = ""


class Value:
    __slots__ = ()


class Const(Value):
    """A string, number, boolean or None."""

    __slots__ = ("place", "value")

    def __init__(self, value: str | float | bool | None, place: Place | None = None) -> None:
        self.value = value
        self.place = place


class Unknown(Value):
    """A value of unknown content and size. `lost` is set where the analysis gave up, rather than the code."""

    __slots__ = ("label", "lost", "origins", "place")

    def __init__(
        self, origins: tuple[Origin, ...] = (), label: str = "", place: Place | None = None, lost: bool = False
    ) -> None:
        self.origins = origins
        self.label = label
        self.place = place
        self.lost = lost


class Text(Value):
    """A string as its parts, in order."""

    __slots__ = ("parts",)

    def __init__(self, parts: tuple[Value, ...]) -> None:
        self.parts = parts


class Items(Value):
    """A list, tuple or set. A Group among the items stands for its own items, spliced in."""

    __slots__ = ("items", "kind", "place")

    def __init__(self, items: tuple[Value, ...], kind: str = "list", place: Place | None = None) -> None:
        self.items = items
        self.kind = kind
        self.place = place


class Count(IntEnum):
    """How many times the items of a Group occur."""

    ONCE = 0
    FEW = 1  # repeated, within a bound
    MANY = 2  # repeated, with no bound in sight
    GROWING = 3  # repeated, and more from one call to the next


class Group(Value):
    """A run of items or of text that share a count, causes of change, or a step of the trace."""

    __slots__ = ("count", "items", "origins", "step")

    def __init__(
        self,
        items: tuple[Value, ...],
        count: Count = Count.ONCE,
        origins: tuple[Origin, ...] = (),
        step: Step | None = None,
    ) -> None:
        self.items = items
        self.count = count
        self.origins = origins
        self.step = step


class Choice(Value):
    """One of several values. Choices with the same `key` were made by the same test, and go the same way."""

    __slots__ = ("key", "options", "origins", "place")

    def __init__(
        self,
        options: tuple[Value, ...],
        key: Hashable = None,
        origins: tuple[Origin, ...] = (),
        place: Place | None = None,
    ) -> None:
        self.options = options
        self.key = key
        self.origins = origins
        self.place = place


class Lazy(Value):
    """A field or an argument that is worked out only if something reads it."""

    __slots__ = ("_make", "_value")

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make: Callable[[], Value] | None = make
        self._value: Value = UNKNOWN

    def get(self) -> Value:
        make = self._make
        if make is not None:
            self._make = None  # a value that needs itself reads as unknown
            self._value = force(make())
        return self._value


class Record(Value):
    """A dict. `rest` holds mappings of unknown keys that were merged in; `places` says where each key was set."""

    __slots__ = ("fields", "origins", "place", "places", "rest")

    def __init__(
        self,
        fields: Mapping[str, Value],
        place: Place | None = None,
        places: Mapping[str, Place] = MappingProxyType({}),
        rest: tuple[Value, ...] = (),
        origins: tuple[Origin, ...] = (),
    ) -> None:
        self.fields = fields
        self.place = place
        self.places = places
        self.rest = rest
        self.origins = origins

    def get(self, key: str) -> Value | None:
        found = self.fields.get(key)
        return None if found is None else force(found)


UNKNOWN = Unknown()
NONE = Const(None)
ABSENT = Const(None)  # a key that one branch sets and another does not
TRUE = Const(True)
FALSE = Const(False)


def force(value: Value) -> Value:
    return value.get() if type(value) is Lazy else value
