"""The properties of a class, through which code reaches an attribute under another name."""

import re
from typing import NamedTuple, cast

from cachelint.evaluate.hierarchy import methods_of
from cachelint.evaluate.objects import Class, Function

_STORES = re.compile(r"\bself\.(\w+) = ")
_HANDS_OUT = re.compile(r"\breturn self\.(\w+)[\s#]*\Z")


class Property(NamedTuple):
    behind: str | None = None  # the attribute that the getter returns as it is, or else the setter stores
    setter: Function | None = None


def properties_of(cls: Class) -> dict[str, Property]:
    if Property not in cls.cache:
        found: dict[str, Property] = {}
        for method in methods_of(cls):
            if ".setter" in method.decorators:
                stored = _STORES.search(method.source)
                behind = found.get(method.name, Property()).behind or (stored[1] if stored else None)
                found[method.name] = Property(behind, method)
            elif "@property" in method.decorators:
                found[method.name] = Property(kept[1] if (kept := _HANDS_OUT.search(method.source)) else None)
        cls.cache[Property] = found
    return cast(dict[str, Property], cls.cache[Property])


def names_of(cls: Class | None, attribute: str) -> list[str]:
    """An attribute's own name, and those of the properties that hand it out."""
    if cls is None:
        return [attribute]
    if (Property, attribute) not in cls.cache:
        others = (name for name, found in properties_of(cls).items() if found.behind == attribute)
        cls.cache[Property, attribute] = [attribute, *others]
    return cast(list[str], cls.cache[Property, attribute])
