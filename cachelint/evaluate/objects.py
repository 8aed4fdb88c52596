"""Values that exist only while code is evaluated. To everything else they are unknown values."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

from cachelint.evaluate.effort import remembered
from cachelint.evaluate.frames import Code, Frame, Site
from cachelint.model.places import Place
from cachelint.model.values import ABSENT, Choice, Lazy, Origins, Record, Unknown, Value, force
from cachelint.project.outline import Outline, Statement
from cachelint.project.searches import all_matches
from cachelint.syntax.graph import Graph
lazy from cachelint.evaluate.scopes import Scope

_CALLED = re.compile(r"\b(\w++)\(")
_DEFINED = re.compile(r"\bdef (\w++)")
_RETURNED = re.compile(r"\breturn ([\w, ]++)$", re.MULTILINE)
MISSING = Unknown(label="an undefined name")


class Arguments:
    """What a call passes. Nothing is evaluated until it is asked for."""

    __slots__ = ("named", "places", "positional", "spread", "starred")

    def __init__(
        self,
        positional: Sequence[Value] = (),
        named: Mapping[str, Value] | None = None,
        spread: Value | None = None,
        starred: Sequence[Value] = (),
        places: Mapping[str, Place] | None = None,
    ) -> None:
        self.positional = positional
        self.named = named or {}
        self.spread = spread  # the merged `**` mappings
        self.starred = starred  # the items of a `*` list of unknown length, and whatever follows it
        self.places = places or {}

    def get(self, position: int | None = None, *names: str) -> Value | None:
        if position is not None and position < len(self.positional):
            return force(self.positional[position])
        for name in names:
            if name in self.named:
                return force(self.named[name])
        for name in names if self.spread else ():
            found = self._spread.get(name)
            if found is not None and found is not ABSENT:
                return found
        return None

    @property
    def may_hold_more(self) -> bool:
        return bool(self.starred) or bool(self.spread and self._spread.rest)

    @property
    def _spread(self) -> Record:
        spread = force(self.spread) if self.spread else None
        return spread if isinstance(spread, Record) else Record({}, rest=(spread,) if spread else ())

    def keywords(self, place: Place | None = None) -> Record:
        spread = self._spread
        return Record({**spread.fields, **self.named}, place, {**spread.places, **self.places}, spread.rest)

    def all_positional(self) -> tuple[Value, ...]:
        return tuple(map(force, (*self.positional, *self.starred)))

    def values(self) -> list[Value]:
        return [*self.positional, *self.starred, *self.named.values(), *([self.spread] if self.spread else [])]

    def after(self, *leading: Value) -> Arguments:
        return Arguments([*leading, *self.positional], self.named, self.spread, self.starred, self.places)

    def without(self, count: int) -> Arguments:
        return Arguments(self.positional[count:], self.named, self.spread, self.starred, self.places)


class Opaque(Unknown):
    """An unknown value with a hint: the value that it has unless someone configures another."""

    __slots__ = ("default", "shape")

    def __init__(self, origins: Origins, site: Site, default: Value | None = None, shape: str = "") -> None:
        Unknown.__init__(self, origins, site.label, site.place)
        self.default = default
        self.shape = shape  # "mapping", "fixed" (its key order is), "text", "list" or ""


class Test(Unknown):
    """The unknown outcome of a test of an element's role or type."""

    __slots__ = ()


class Function(Unknown):
    """A function of the project. It is parsed only when its graph is needed."""

    def __init__(self, scope: Scope, statement: Statement, closure: Site | None = None) -> None:
        super().__init__()
        self.scope = scope
        self.statement = statement  # for a nested function, the statement around it
        self.closure = closure  # the node that made a nested function

    @cached_property
    def parsed(self) -> tuple[Code, Graph] | None:
        if self.closure:
            return self.closure.frame.code, self.closure.frame.graph.children[self.closure.node.data[0]]
        found = self.scope.evaluator.parse(self.scope.outline, self.statement)
        return (found[0], found[1].children[-1]) if found and found[1].children else None

    @cached_property
    def name(self) -> str:
        return self.parsed[1].name if self.closure and self.parsed else self.statement.name

    @cached_property
    def source(self) -> str:
        """Its text, with strings and comments masked unless it is nested."""
        if self.closure and self.parsed:
            return self.parsed[0].snippet.text[self.parsed[1].start : self.parsed[1].end]
        return self.scope.outline.code[self.statement.header : self.statement.end]

    @property
    def unmasked(self) -> str:
        """The text of its statement, strings included. For a nested function that is the outermost one's."""
        return self.scope.outline.text[self.statement.header : self.statement.end]

    @property
    def start(self) -> int:
        """Where `source` starts in its module."""
        if self.closure and self.parsed:
            return self.parsed[0].snippet.source_offset(self.parsed[1].start)
        return self.statement.header

    @cached_property
    def line_count(self) -> int:
        return self.source.count("\n")

    @cached_property
    def called_names(self) -> frozenset[str]:
        return called_in(self.source)

    @property
    def returned_names(self) -> list[str]:
        return " ".join(_RETURNED.findall(self.source)).replace(",", " ").split()

    @property
    def is_factory(self) -> bool:
        """Whether it returns a function that it defines, whose body it does not run."""
        return not set(_DEFINED.findall(self.source)[1:]).isdisjoint(self.returned_names)

    @cached_property
    def header(self) -> str:
        return (
            "" if self.closure else self.source[: self.scope.outline.header_end(self.statement) - self.statement.header]
        )

    @cached_property
    def decorators(self) -> str:
        if self.closure and self.parsed:
            return " ".join("@" + name for name in self.parsed[1].decorators)
        return self.scope.outline.code[self.statement.start : self.statement.header]

    @property
    def dotted_name(self) -> str:
        module = self.scope.outline.path.removesuffix(".py").removesuffix("/__init__").rpartition("src/")[2]
        return f"{module.replace('/', '.')}.{self.scope.outline.qualified_name(self.statement)}"

    @property
    def owner(self) -> Class | None:
        return None if self.closure else self.scope.owner


class Bound(Unknown):
    """A callable with some arguments given already: a method with its object, or a partial."""

    def __init__(self, function: Value, arguments: Arguments, assumption: str | None = None) -> None:
        super().__init__()
        self.function = function
        self.arguments = arguments
        self.assumption = assumption


class Class(Unknown):
    def __init__(self, outer: Scope, statement: Statement) -> None:
        super().__init__(label=statement.name)
        self.outer = outer
        self.outline: Outline = outer.outline
        self.statement = statement
        self.cache: dict[object, object] = {}


class Instance(Unknown):
    """An object. `lookup` gives the attributes that are set on it, and None for the others."""

    __slots__ = ("_known", "_lookup", "aged", "cls", "exact", "outside", "same")

    def __init__(
        self,
        cls: Class | None,
        lookup: Callable[[str], Value | None],
        like: Instance | None = None,
        outside: Value | None = None,
    ) -> None:
        self.cls = cls
        self._lookup = lookup
        self._known: dict[str, Value | None] = {}
        self.same: object = like.same if like else self
        self.outside: Value | None = like.outside if like else outside  # what it is where `lookup` is silent
        self.exact: bool = like.exact if like else True  # False if it may be of a subclass
        self.aged: bool = like.aged if like else False  # its methods may have run any number of times
        source = self.outside
        if isinstance(source, Unknown):
            Unknown.__init__(self, lambda: source.origins, source.label, source.place)
        else:
            Unknown.__init__(self)

    def lookup(self, name: str) -> Value | None:
        known = self._known
        return known[name] if name in known else remembered(known, name, None, self._lookup, name)

    def layered(self, lookup: Callable[[str], Value | None]) -> Instance:
        return Instance(self.cls, lookup, self)

    def after(self, run: Callable[[], Frame | None], may_set: Callable[[str], bool]) -> Instance:
        """As a method leaves it. `run` enters the method, and only for an attribute that it may set."""
        left = Lazy(lambda: ((frame := run()) and frame.left_in("self")) or self)

        def lookup(name: str) -> Value | None:
            made = left.get() if may_set(name) else self
            return (made if isinstance(made, Instance) else self).lookup(name)

        return self.layered(lookup)

    def with_attribute(self, name: str, value: Value) -> Instance:
        return self.layered(lambda asked: force(value) if asked == name else self.lookup(asked))


class Super(Unknown):
    def __init__(self, receiver: Value, after: Class) -> None:
        super().__init__()
        self.receiver = receiver
        self.after = after


class Module(Unknown):
    def __init__(self, path: str) -> None:
        super().__init__()
        self.path = path


class External(Unknown):
    """Something of a library, named by how it was reached: `openai.OpenAI().chat`."""

    __slots__ = ("arguments", "name", "parent", "site")

    def __init__(
        self,
        name: str,
        parent: External | None = None,
        arguments: Arguments | None = None,
        site: Site | None = None,
        origins: Origins = (),
    ) -> None:
        super().__init__(origins, site.label if site else name, site.place if site else None)
        self.name = name
        self.parent = parent
        self.arguments = arguments
        self.site = site

    def given(self, *names: str) -> Value | None:
        """A keyword argument of any call on the way to this value, the latest first."""
        link: External | None = self
        while link:
            if link.arguments and (found := link.arguments.get(None, *names)):
                return found
            link = link.parent
        return None


class Rendered(Unknown):
    """The text form of a value, made only if it goes into a prompt. An HTTP body stays `source`."""

    __slots__ = ("source", "text")

    def __init__(self, source: Value, text: Lazy, origins: Origins, site: Site) -> None:
        super().__init__(origins, site.label, site.place)
        self.source = source
        self.text = text


class FilePath(Unknown):
    """A path or an open file. `spelling` is how the code last named it."""

    __slots__ = ("spelling", "text")

    def __init__(self, text: Value, origins: Origins, site: Site, spelling: str = "") -> None:
        super().__init__(origins, site.label, site.place)
        self.text = text
        self.spelling = spelling


class Template(Unknown):
    __slots__ = ("environment", "is_jinja", "text")

    def __init__(self, text: Value, is_jinja: bool, environment: Value | None = None) -> None:
        super().__init__()
        self.text = text
        self.is_jinja = is_jinja
        self.environment = environment


def called_in(code: str) -> frozenset[str]:
    return all_matches(_CALLED, code)


def options_of(value: Value) -> list[Value]:
    """The alternatives of a value, with nested choices opened."""
    if type(value) is not Choice:
        return [value]
    found: list[Value] = []
    for option in value.options:
        found += options_of(option) if type(option) is Choice else (option,)
    return found


def frame_name(frame: Frame) -> str:
    return frame.function.name if frame.function else ""
