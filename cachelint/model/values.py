"""Symbolic values: what is known of an expression without running it.

Values never change once made, and compare by identity. An edit in place makes a new value that
shares its untouched parts with the old one, which is how branches and loops are lined up again.
"""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from cachelint.model.cadence import Cadence, Change
from cachelint.model.findings import Edit
from cachelint.model.places import Place, Step


class Tag:
    """What an origin means beyond its kind of change. Like `Count` it is no enum, for speed."""

    NONE = ""
    LITERAL = "literal"  # text in a prompt file that looks generated
    PASS = "pass"  # differs between the passes of a loop, and so matters only if the send is in that loop
    STORED = "stored"  # written to an attribute or a global, and so matters only if the writer runs between sends
    RETRIEVED = "retrieved"  # a search was made with it
    CONTROL = "control"  # it only picks one of a few fixed values
    POSITION = "position"  # a test that may hold for only a few elements of a list
    OLD = "old"  # the elements of a list but for its last few
    REVISIT = "revisit"  # elements that stand elsewhere in the list too, here in edited form
    MARKED = "marked"  # text that was read out of a block with a marker
    LOOP = "loop"  # the loop whose passes made a group
    COPIED = "copied"  # a stored list as it was when a copy was made of it
    SORTED = "sorted"  # made by a loop that picks the system messages out of a list
    EXAMPLES = "examples"  # made by a loop over examples, whose questions and answers are no conversation
    TURN = "turn"  # the text of a turn, where code sorts messages by role: it cannot be the system prompt
    USER = "user"  # comes with a web request, and so is the same through a conversation unless it is the question
    SHUFFLE = "shuffle"  # only the order is random, so sorting cures it
    REPLY = "reply"  # comes from a model


class Origin(NamedTuple):
    """Something that a value depends on and that may change.

    Without `change` it is a symbol: a parameter that no caller binds, or an element of a list of
    unknown content. `path` holds the keys and attributes through which the symbol was read.
    """

    change: Change | None
    place: Place
    label: str
    moment: Any = None  # the evaluator's frame in which it was made
    cadence: Cadence | None = None  # the fastest it can change; None leaves that to where it was made
    path: tuple[str, ...] = ()
    via: tuple[Step, ...] = ()
    assumption: str | None = None
    edit: Edit | None = None
    tag: str = Tag.NONE
    keeps: int | None = None  # of a window: how many messages


class Value:
    __slots__ = ()
    weight = 1  # how many values a walk through its groups and choices meets
    is_spliced = False  # whether, as an item of a list, it stands for any number of items rather than for one


class Const(Value):
    """A string, number, boolean or None."""

    __slots__ = ("place", "value")

    def __init__(self, value: str | float | bool | None, place: Place | None = None) -> None:
        self.value = value
        self.place = place


Origins = tuple[Origin, ...] | Callable[[], tuple[Origin, ...]]


class Dependent(Value):
    """A value whose origins are traced only if something asks for them. Most tests need only its truth."""

    __slots__ = ("_origins",)
    _origins: Origins

    @property
    def is_traced(self) -> bool:
        return type(self._origins) is tuple

    @property
    def origins(self) -> tuple[Origin, ...]:
        found = self._origins
        if not isinstance(found, tuple):
            self._origins = ()
            try:
                return (found := found())
            finally:
                self._origins = found
        return found


class Unknown(Dependent):
    """A value of unknown content and size. `lost` is set where the analysis gave up, rather than the code."""

    __slots__ = ("label", "lost", "place")

    def __init__(self, origins: Origins = (), label: str = "", place: Place | None = None, lost: bool = False) -> None:
        self._origins = origins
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


class Count:
    """How many times the items of a Group occur."""

    ONCE = 0
    FEW = 1  # repeated, within a bound
    MANY = 2  # repeated, with no bound in sight


class Passage(NamedTuple):
    """A step of the trace, with the evaluator's frame in which a value took it."""

    step: Step
    moment: Any


class Group(Value):
    """A run of items or of text that share a count, causes of change, or a step of the trace."""

    __slots__ = ("count", "items", "limit", "origins", "step", "weight")
    is_spliced = True

    def __init__(
        self,
        items: tuple[Value, ...],
        count: int = Count.ONCE,
        origins: tuple[Origin, ...] = (),
        step: Passage | None = None,
        limit: int | None = None,
    ) -> None:
        weight = 1
        for item in items:
            weight += item.weight
        self.weight = weight
        self.limit = limit  # the bound of FEW, where it is known
        self.items = items
        self.count = count
        self.origins = origins
        self.step = step


class Choice(Dependent):
    """One of several values. Choices with the same `key` were made by the same test, and go the same way."""

    __slots__ = ("is_spliced", "key", "options", "place", "size", "weight")

    def __init__(
        self,
        options: tuple[Value, ...],
        key: Hashable = None,
        origins: Origins = (),
        place: Place | None = None,
    ) -> None:
        self.options = options
        size, weight, is_spliced = 0, 1, False
        for option in options:
            size += option.size if type(option) is Choice else 1
            weight += option.weight
            is_spliced |= option.is_spliced
        self.size: int = size
        self.is_spliced = is_spliced
        self.weight = weight
        self.key = key
        self._origins = origins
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
            try:
                self._value = force(make())
            except BaseException:
                self._make = make
                raise
        return self._value


class Record(Value):
    """A dict. `rest` holds mappings of unknown keys that were merged in; `places` says where each key was set.

    `same` is shared by all edited forms of one object, and not by its copies.
    """

    __slots__ = ("fields", "origins", "place", "places", "rest", "same")

    def __init__(
        self,
        fields: Mapping[str, Value],
        place: Place | None = None,
        places: Mapping[str, Place] = frozendict(),
        rest: tuple[Value, ...] = (),
        origins: tuple[Origin, ...] = (),
        same: object = None,
    ) -> None:
        self.same = same or object()
        self.fields = fields
        self.place = place
        self.places = places
        self.rest = rest
        self.origins = origins

    def get(self, key: str) -> Value | None:
        found = self.fields.get(key)
        return found.get() if type(found) is Lazy else found


FURTHER_PARTS = "further parts"  # the label of what stands for many
UNKNOWN = Unknown()
NONE = Const(None)
ABSENT = Const(None)  # a key that one branch sets and another does not
TRUE = Const(True)
FALSE = Const(False)


def force(value: Value) -> Value:
    return value.get() if type(value) is Lazy else value
