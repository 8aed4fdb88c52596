"""Subclasses of `list` and `UserList`. An object of one keeps its elements as `UserList` does, in an attribute."""

import re

from cachelint.evaluate.hierarchy import member, outside_bases, per_class
from cachelint.evaluate.objects import Class, Instance
from cachelint.model.values import Value

ELEMENTS = "data"
_FILLS_ITSELF = re.compile(r"\.__init__\((?!\))")


def is_a_list(cls: Class | None) -> bool:
    return cls is not None and bool(_list_bases(cls))


def elements_of(value: Value) -> Value:
    """The plain list that such an object stands for. Any other value is its own."""
    return (value.lookup(ELEMENTS) or value) if isinstance(value, Instance) and is_a_list(value.cls) else value


@per_class
def _list_bases(cls: Class) -> list[str]:
    """Empty where the constructor passes elements to its base, since that call is not followed."""
    names = [base.name for base in outside_bases(cls) if base.name in cls.outer.evaluator.library.list_classes]
    return [] if names and _FILLS_ITSELF.search(getattr(member(cls, "__init__"), "source", "")) else names
