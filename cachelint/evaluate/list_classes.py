"""Subclasses of `list`, `deque` and `UserList`. An object keeps its elements as `UserList` does, in an attribute."""

from cachelint.evaluate.frames import Site
from cachelint.evaluate.hierarchy import outside_bases, per_class
from cachelint.evaluate.objects import Arguments, Class, External, Instance
from cachelint.knowledge.spellings import spellings
from cachelint.model.values import Items, Value

ELEMENTS = "data"


def is_a_list(cls: Class | None) -> bool:
    return cls is not None and bool(_list_bases(cls))


def elements_of(value: Value) -> Value:
    """The plain list that such an object stands for. Any other value is its own."""
    return (value.lookup(ELEMENTS) or value) if isinstance(value, Instance) and is_a_list(value.cls) else value


def first_elements(cls: Class, arguments: Arguments, site: Site) -> Value:
    """What the base class makes of a constructor's arguments."""
    base = _list_bases(cls)[0]
    made = site.evaluator.call(base if base.name.endswith("deque") else External("list"), arguments, site)
    return Items(getattr(made, "items", ()), "list", site.place)


@per_class
def _list_bases(cls: Class) -> list[External]:
    return [base for base in outside_bases(cls) if base.name in spellings("list-classes")]
